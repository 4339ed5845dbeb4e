"""Builds an ONNX graph from arithmetic on tensors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

INPUT = "image"


class Graph:
    def __init__(self, side: int) -> None:
        self.side = side
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[TensorProto] = []
        self.image = Tensor(self, INPUT)

    def name_of(self, operand: "Operand") -> str:
        """Stores a constant as int64 if it is whole by type, and otherwise as float32."""
        if isinstance(operand, Tensor):
            return operand.name
        values = np.asarray(operand)
        stored = values.astype(np.int64 if values.dtype.kind == "i" else np.float32)
        self.initializers.append(numpy_helper.from_array(stored, f"k{len(self.initializers)}"))
        return self.initializers[-1].name

    def model(self, outputs: "dict[str, Tensor]") -> onnx.ModelProto:
        ends = [helper.make_node("Identity", [end.name], [name]) for name, end in outputs.items()]
        shape: list[str | int] = ["n", 3, self.side, self.side]
        graph = helper.make_graph(
            self.nodes + ends,
            "verdicts",
            [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.initializers,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return onnx.shape_inference.infer_shapes(model, strict_mode=True)


@dataclass(frozen=True)
class Tensor:
    graph: Graph
    name: str

    def results(
        self, count: int, operator: str, *others: "Operand", **attributes: Any
    ) -> "list[Tensor]":
        inputs = [self.name, *map(self.graph.name_of, others)]
        names = [f"t{len(self.graph.nodes)}_{index}" for index in range(count)]
        self.graph.nodes.append(helper.make_node(operator, inputs, names, **attributes))
        return [Tensor(self.graph, name) for name in names]

    def op(self, operator: str, *others: "Operand", **attributes: Any) -> "Tensor":
        return self.results(1, operator, *others, **attributes)[0]

    def __add__(self, other: "Operand") -> "Tensor":
        return self.op("Add", other)

    def __sub__(self, other: "Operand") -> "Tensor":
        return self.op("Sub", other)

    def __mul__(self, other: "Operand") -> "Tensor":
        return self.op("Mul", other)

    def __truediv__(self, other: "Operand") -> "Tensor":
        return self.op("Div", other)

    def above(self, other: "Operand") -> "Tensor":
        """1 where this is the greater, and 0 elsewhere."""
        return self.op("Greater", other).op("Cast", to=TensorProto.FLOAT)

    def below(self, other: "Operand") -> "Tensor":
        return self.op("Less", other).op("Cast", to=TensorProto.FLOAT)

    def part(self, axis: int, start: int, end: int) -> "Tensor":
        return self.op("Slice", [start], [end], [axis])

    def most(self, *axes: int) -> "Tensor":
        return self.op("ReduceMax", axes=axes)

    def pooled(self, side: int) -> "Tensor":
        if side == 1:
            return self
        return self.op("AveragePool", kernel_shape=[side, side], strides=[side, side])


Operand = Tensor | ArrayLike
