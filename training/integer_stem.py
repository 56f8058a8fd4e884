"""Makes the first convolutions of the recogniser work on bytes throughout, by static quantisation.

They have few channels and large pictures, so the dynamic quantisation of `faster_model` would gain nothing.
"""

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnx_in_torch import computed, weights_of
from torch import Tensor

from parsefleet_strike.scan.faster_model import WEIGHT_LIMIT


def quantise_stem(model: onnx.ModelProto, strips: Tensor) -> None:
    """Rewrites the stem. Each channel's range is what it reaches on `strips`."""
    graph, weights = model.graph, weights_of(model)
    nodes, source = list(graph.node), graph.input[0].name
    first, second, third, joining, following = [index for index, node in enumerate(nodes) if node.op_type == "Conv"][:5]
    stem: list[onnx.NodeProto] = []

    def constant(value: object, kind: type) -> str:
        name = f"stem.{len(graph.initializer)}"
        graph.initializer.append(numpy_helper.from_array(np.asarray(value, kind), name))
        return name

    def add(operator: str, inputs: list[str], like: onnx.NodeProto | None = None) -> str:
        stem.append(helper.make_node(operator, inputs, [f"stem.node.{len(stem)}"]))
        stem[-1].attribute.extend(like.attribute if like else [])
        return str(stem[-1].output[0])

    one, zero, middle = constant(1, np.float32), constant(0, np.uint8), constant(128, np.uint8)

    def layer(index: int, value: str, units: Tensor, offset: str = zero) -> tuple[str, Tensor]:
        """Adds a convolution with its bias and ReLU. `units` is what 1 stands for in each channel, in and out."""
        convolution, bias, _, relu = nodes[index : index + 4]
        reached = computed(model, weights | {source: strips}, relu.output[0]).amax((0, 2, 3))
        own_units = reached.clamp(min=1e-3) / 255
        kernels = weights[convolution.input[1]] * units[:, None, None]
        scales = kernels.abs().amax((1, 2, 3)).clamp(min=1e-8) / WEIGHT_LIMIT
        inputs = [value, one, offset, constant((kernels / scales[:, None, None, None]).round(), np.int8)]
        inputs += [constant(scales / own_units, np.float32), constant(np.zeros(len(scales)), np.int8), one, zero]
        inputs.append(constant((weights[bias.input[1]].flatten() / scales).round(), np.int32))
        return add("QLinearConv", inputs, convolution), own_units

    pixels = add("QuantizeLinear", [source, constant(1 / 127, np.float32), middle])
    edges, edge_units = layer(first, pixels, torch.full((3,), 1 / 127), middle)
    shapes, shape_units = layer(third, *layer(second, edges, edge_units))
    pool, concat = (next(node for node in nodes if node.op_type == kind) for kind in ("MaxPool", "Concat"))
    joined = add("Concat", [add("MaxPool", [edges], pool), shapes], concat)
    result, units = layer(joining, joined, torch.cat([edge_units, shape_units]))
    nodes[following].input[0] = add("DequantizeLinear", [result, one, zero])
    nodes[following].input[1] = constant(weights[nodes[following].input[1]] * units[:, None, None], np.float32)
    del graph.node[:]
    graph.node.extend(stem + nodes[following:])
    model.opset_import[0].version = 12  # The first that pools bytes.
