"""Runs the graph of PP-OCR's recogniser in PyTorch, so that its weights can be trained."""

from collections.abc import Callable
from typing import Any

import onnx
import torch
from torch import Tensor
from torch.nn import functional


def _padded(x: Tensor, auto_pad: bytes) -> Tensor:
    """Pads for a 2 x 2 kernel, the only kind that this model pads automatically."""
    return functional.pad(x, (0, 1, 0, 1)) if auto_pad == b"SAME_UPPER" else x


def _convolution(x: Tensor, weights: Tensor, **given: Any) -> Tensor:
    x = _padded(x, given.get("auto_pad", b""))
    return functional.conv2d(x, weights, None, given["strides"], given.get("pads", [0, 0])[:2], 1, given["group"])


def _slice(x: Tensor, start: Tensor, end: Tensor, axis: Tensor, *_: Tensor) -> Tensor:
    return x.narrow(int(axis), int(start), int(end - start))


_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": torch.add,
    "AveragePool": lambda x, kernel_shape, strides, **_: functional.avg_pool2d(x, kernel_shape, strides),
    "BatchNormalization": lambda x, scale, bias, mean, variance, epsilon, **_: functional.batch_norm(
        x, mean, variance, scale, bias, eps=epsilon
    ),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Conv": _convolution,
    "Div": torch.div,
    "Gelu": functional.gelu,
    "HardSigmoid": lambda x, alpha, beta: (alpha * x + beta).clamp(0, 1),
    "Identity": lambda x: x,
    "MatMul": torch.matmul,
    "MaxPool": lambda x, auto_pad, **_: functional.max_pool2d(_padded(x, auto_pad), 2, 1),
    "Mul": torch.mul,
    "Pow": torch.pow,
    "ReduceMean": lambda x, axes, **_: x.mean(axes, keepdim=True),
    "Relu": torch.relu,
    "Reshape": lambda x, shape: x.reshape([side or x.shape[axis] for axis, side in enumerate(shape.tolist())]),
    "Shape": lambda x: torch.tensor(x.shape),
    "Sigmoid": torch.sigmoid,
    "Slice": _slice,
    "Softmax": lambda x, axis: x.softmax(axis),
    "Sqrt": torch.sqrt,
    "Squeeze": lambda x, axes: x.squeeze(axes),
    "Sub": torch.sub,
    "Transpose": lambda x, perm: x.permute(perm),
    "Unsqueeze": lambda x, axes: x.unsqueeze(*axes),
}


def weights_of(model: onnx.ModelProto) -> dict[str, Tensor]:
    """Returns a copy of each of a model's weights, by name."""
    return {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in model.graph.initializer}


def computed(model: onnx.ModelProto, known: dict[str, Tensor], wanted: str) -> Tensor:
    """Returns one value of a model's graph, given the weights and some earlier value by name."""
    needed, nodes = {wanted}, []
    for node in reversed(model.graph.node):
        if node.output[0] in needed and node.output[0] not in known:
            needed.update(node.input)
            nodes.append(node)
    values = dict(known)
    for node in reversed(nodes):
        settings = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
        values[node.output[0]] = _OPERATORS[node.op_type](*(values[name] for name in node.input), **settings)
    return values[wanted]
