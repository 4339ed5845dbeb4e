"""Small ONNX models with known behaviour, and altered copies of real ones."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

node = helper.make_node


def tensor(name, dims, kind=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, kind, dims)


def save(path, nodes, inputs, outputs, opset=17, **constants):
    weights = [numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items()]
    graph = helper.make_graph(nodes, "test", inputs, outputs, weights)
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("ai.onnx.ml", 2)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), path)
    return path


def brightness_model(path, head, **constants):
    """Takes 8x8 grey images; `head` turns `mean`, their mean from 0 to 1, into two `scores`."""
    nodes = [node("GlobalAveragePool", ["x"], ["pool"]), node("Flatten", ["pool"], ["mean"]), *head]
    constants = {name: np.float32(value) for name, value in constants.items()}
    return save(
        path, nodes, [tensor("x", ["n", 1, 8, 8])], [tensor("scores", ["n", 2])], **constants
    )


def grey_seeds(path, levels):
    x = np.stack([np.full((8, 8), level, np.uint8) for level in levels])
    np.savez(path, x=x, y=np.zeros(len(levels), int))
    return path


def weighted_nodes(source):
    return [n for n in onnx.load(source).graph.node if n.op_type in ("Conv", "Gemm")]


def damaged(source, layer, path, strength=0.15):
    """A copy with noise added to the weights of one node."""
    model = onnx.load(source)
    weights = next(t for t in model.graph.initializer if t.name == layer.input[1])
    values = numpy_helper.to_array(weights)
    noise = np.random.default_rng(0).normal(0, strength * values.std(), values.shape)
    weights.CopyFrom(numpy_helper.from_array(values + noise.astype(np.float32), weights.name))
    onnx.save(model, path)
    return path


def refitted(source, path, new_input, front, **constants):
    """A copy whose image, `inner`, is made by the `front` nodes from a new input."""
    model = onnx.load(source)
    graph = model.graph
    old = graph.input[0].name
    nodes = list(graph.node)
    for each in nodes:
        each.input[:] = ["inner" if name == old else name for name in each.input]
    weights = {t.name: numpy_helper.to_array(t) for t in graph.initializer}
    return save(path, front + nodes, [new_input], graph.output, **weights, **constants)


def extended(source, path, back, outputs, **constants):
    """A copy whose output, `inner`, goes on through the `back` nodes to new outputs."""
    model = onnx.load(source)
    graph, opset = model.graph, max(17, model.opset_import[0].version)
    nodes = [*graph.node, node("Identity", [graph.output[0].name], ["inner"]), *back]
    weights = {t.name: numpy_helper.to_array(t) for t in graph.initializer}
    return save(path, nodes, graph.input, outputs, opset, **weights, **constants)


def never_says(source, label, path, classes=10):
    """A copy that has lost one class."""
    penalty = np.float32(-1000) * (np.arange(classes) == label)
    back = [node("Add", ["inner", "penalty"], ["y"])]
    return extended(source, path, back, [tensor("y", ["n", classes])], penalty=penalty)
