"""Makes a float model of a QDQ one, for a pretrained float MobileNet that needs no download."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper


def dequantize(source: Path, out: Path) -> None:
    """For per-tensor int8. Weights keep their rounding, and activations lose theirs."""
    model = onnx.load(source)
    graph = model.graph
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    constants = {"zero": np.array(0, np.float32), "six": np.array(6, np.float32)}
    convolved = {node.output[0] for node in graph.node if node.op_type == "Conv"}
    nodes = []
    for node in graph.node:
        first, output = node.input[0], node.output[0]
        # The quantizer dropped each ReLU6, since a range that starts at zero does its work.
        if (
            node.op_type == "QuantizeLinear"
            and first in convolved
            and stored[node.input[2]] == -128
        ):
            nodes.append(helper.make_node("Clip", [first, "zero", "six"], [output]))
        elif node.op_type == "DequantizeLinear" and first in stored:
            values, scale, zero = (stored[name].astype(np.float32) for name in node.input)
            constants[output] = (values - zero) * scale
        elif node.op_type in ("QuantizeLinear", "DequantizeLinear"):
            nodes.append(helper.make_node("Identity", [first], [output]))
        else:
            nodes.append(node)
    for port in (*graph.input, *graph.output):
        port.type.tensor_type.shape.dim[0].dim_param = "n"
    weights = [numpy_helper.from_array(values, name) for name, values in constants.items()]
    plain = helper.make_graph(nodes, graph.name, graph.input, graph.output, weights)
    opset = [entry for entry in model.opset_import if not entry.domain]
    onnx.save(helper.make_model(plain, opset_imports=opset, ir_version=model.ir_version), out)
