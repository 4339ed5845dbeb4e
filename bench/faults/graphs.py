"""Puts a fault into a model's graph."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bench.faults.feeding import Array


def convolutions(model: Path) -> list[str]:
    nodes = onnx.load(model).graph.node
    return [node.name or node.output[0] for node in nodes if node.op_type == "Conv"]


def with_node(model: Path, out: Path, last: bool, op: str, *constants: Any, **options: Any) -> Path:
    """With one more node after its output, or else on its input."""
    proto = onnx.load(model)
    graph, names = proto.graph, [f"planted_{op}_{i}" for i in range(len(constants))]
    graph.initializer.extend(map(numpy_helper.from_array, map(np.asarray, constants), names))
    outer, inner = (graph.output if last else graph.input)[0].name, f"planted_{op}"
    for node in graph.node:
        for tensors in (node.input, node.output):
            tensors[:] = [inner if name == outer else name for name in tensors]
    source, result = (inner, outer) if last else (outer, inner)
    added = helper.make_node(op, [source, *names], [result], **options)
    graph.node.insert(len(graph.node) if last else 0, added)
    onnx.save(proto, out)
    return out


def with_weights(model: Path, out: Path, node: str, change: Callable[[Array], Array]) -> Path:
    """The weights may be quantized."""
    proto = onnx.load(model)
    makers = {each.output[0]: each for each in proto.graph.node}
    [own] = [each for each in proto.graph.node if node in (each.name, each.output[0])]
    name = makers[own.input[1]].input[0] if own.input[1] in makers else own.input[1]
    [tensor] = [each for each in proto.graph.initializer if each.name == name]
    weights = numpy_helper.to_array(tensor)
    tensor.CopyFrom(numpy_helper.from_array(change(weights).astype(weights.dtype), name))
    onnx.save(proto, out)
    return out
