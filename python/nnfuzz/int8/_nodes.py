"""Which of a graph's nodes to keep in float."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from .._results import Result
from ._runtime import OPERATORS

# One step keeps the layers that do this share of the harm, and no more than so many.
STEP_SHARE, STEP_LAYERS = 0.8, 8


class Nodes:
    def __init__(self, model: Path) -> None:
        self.graph = onnx.load(model).graph
        self.weights = {tensor.name: math.prod(tensor.dims) for tensor in self.graph.initializer}
        self.by_name = {node.name: node for node in self.graph.node}

    def _weights_of(self, node: onnx.NodeProto) -> int:
        return sum(self.weights.get(name, 0) for name in node.input)

    def _is_learned(self, node: onnx.NodeProto) -> bool:
        """YOLOv8 decodes its boxes with a convolution whose weights are 0, 1, 2 and so on."""
        if node.op_type not in (OPERATORS["weighted"] or []):
            return False
        own = [each for each in self.graph.initializer if each.name == node.input[1]]
        weights = onnx.numpy_helper.to_array(own[0]).ravel() if own else np.ones(1)
        return not np.array_equal(weights, np.arange(len(weights)))

    def decoding_tail(self) -> tuple[str, ...]:
        """The nodes between the last learned layers and the outputs. There, boxes in pixels and
        scores under 1 would share one scale, which rounds every score to zero."""
        wanted, tail = {output.name for output in self.graph.output}, []
        for node in reversed(self.graph.node):
            if not self._is_learned(node) and wanted.intersection(node.output):
                tail.append(node.name)
                wanted.update(node.input)
        return tuple(reversed(tail))

    def most_harmful(
        self, blame: Sequence[Result], kept: Sequence[str], room: float
    ) -> tuple[str, ...]:
        """Those of the worst layers that are not kept yet, within `room` more bytes."""
        chosen, layers, harm = list[str](), 0, 0.0
        for layer in blame:
            nodes = [name for name in layer.nodes if name in self.by_name and name not in kept]
            # A float32 weight takes three bytes more than an int8 one.
            added = 3 * sum(self._weights_of(self.by_name[name]) for name in nodes)
            if harm >= STEP_SHARE or layers == STEP_LAYERS or layer.harm == 0:
                break
            if nodes and added <= room:
                chosen, layers, harm = chosen + nodes, layers + 1, harm + layer.harm
                room -= added
        return tuple(chosen)
