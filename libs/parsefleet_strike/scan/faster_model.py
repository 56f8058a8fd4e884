"""Rewrites PP-OCR's recogniser, as it is loaded, to take about half the time."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from parsefleet_strike.scan.pixels import Pixels

_ROW_HEIGHT = 16  # Pixels of the picture to a row of the model's last features.
_SMALLEST_WORTH_QUANTISING = 48 * 96
WEIGHT_LIMIT = 63  # Larger weights overflow the 16-bit sums of x86 processors without VNNI.
_RUNTIME_OPERATORS = helper.make_opsetid("com.microsoft", 1)


def set_input_height(model: onnx.ModelProto, height: int) -> None:
    """Makes the model take lines of this height.

    It is made for lines 48 pixels high, but only its pooling depends on that.
    """
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_value = height
    del model.graph.value_info[:]
    for node in model.graph.node:
        for attribute in node.attribute:
            if node.op_type == "AveragePool" and attribute.name in ("kernel_shape", "strides"):
                attribute.ints[0] = height // _ROW_HEIGHT


def quantise(model: onnx.ModelProto) -> None:
    """Turns the model's large layers into products of 8-bit matrices, by dynamic quantisation.

    Most of its work is 1 x 1 convolutions, which ONNX Runtime's own quantiser would keep as slower convolutions.
    """
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    nodes: list[onnx.NodeProto] = []
    for node in graph.node:
        is_bias = bool(nodes) and node.op_type == "Add" and node.input[1] in weights
        if not (is_bias and node.input[0] in nodes[-1].output and _is_large_product(nodes[-1], weights)):
            nodes.append(node)
            continue
        product = nodes.pop()
        matrix = numpy_helper.to_array(weights[product.input[1]]).squeeze()
        biases = numpy_helper.to_array(weights[node.input[1]]).squeeze()
        if product.op_type == "MatMul":
            nodes.append(_quantised_product(graph, matrix, biases, product.input[0], node.output[0]))
        else:
            before, after = f"{node.output[0]}.before", f"{node.output[0]}.after"
            nodes += [
                helper.make_node("Transpose", product.input[:1], [before], perm=[0, 2, 3, 1]),
                _quantised_product(graph, matrix.T, biases, before, after),
                helper.make_node("Transpose", [after], node.output, perm=[0, 3, 1, 2]),
            ]
    del graph.node[:]
    graph.node.extend(nodes)
    used = {name for node in nodes for name in node.input}
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in used:
            del graph.initializer[index]
    model.opset_import.append(_RUNTIME_OPERATORS)


def _is_large_product(node: onnx.NodeProto, weights: dict[str, onnx.TensorProto]) -> bool:
    """Whether a node is a large product of matrices, or a convolution that only mixes the channels of each pixel."""
    if node.op_type not in ("Conv", "MatMul") or len(node.input) != 2 or node.input[1] not in weights:
        return False
    settings = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    rows, columns, *kernel = weights[node.input[1]].dims
    plain = settings.get("group", 1) == 1 and {*kernel, *settings.get("strides", [])} <= {1}
    return bool(plain and rows * columns >= _SMALLEST_WORTH_QUANTISING)


def _quantised_product(
    graph: onnx.GraphProto, matrix: Pixels, biases: Pixels, source: str, result: str
) -> onnx.NodeProto:
    """Adds a layer's 8-bit weights to the graph, and returns the node that applies them."""
    scales = np.maximum(abs(matrix).max(0), 1e-12) / np.float32(WEIGHT_LIMIT)
    names = [f"{result}.{part}" for part in ("weights", "scales", "biases")]
    values = np.rint(matrix / scales).astype(np.int8), scales, biases
    graph.initializer.extend(map(numpy_helper.from_array, values, names))
    inputs = [source, *names[:2], "", names[2]]
    return helper.make_node("DynamicQuantizeMatMul", inputs, [result], domain=_RUNTIME_OPERATORS.domain)
