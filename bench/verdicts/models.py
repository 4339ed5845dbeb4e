"""A model as it ships, and its ONNX file. The synthetic models recognise patches by their hue."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from bench.verdicts.graph import Graph, Tensor
from bench.verdicts.photos import ABSENT, CHROMA, HUES, POSE, Array, colour

Change = Callable[[Tensor], Tensor]

MAIN, SECOND, PROTOTYPES = "output", "quadrant", "prototypes"
# The side at which each task's layers work. A larger input is pooled down to it.
SIDES = {"classify": 16, "multilabel": 16, "segment": 32, "detect": 64}
SIDES |= {"instances": 64, "pose": 64, "embed": 16}
BOXED = ("detect", "instances", "pose")
FEATURES = 64
STRIDE, REACH = 8, 20
CELLS = (SIDES["detect"] // STRIDE) ** 2
COARSE_CELLS = CELLS // 4 + CELLS // 16  # YOLO's levels at strides 16 and 32, which stay silent


def unchanged(tensor: Tensor) -> Tensor:
    return tensor


@dataclass(frozen=True)
class Model:
    task: str
    preprocess: str = "unit:stretch"
    threshold: float | None = None  # None for the task's usual one
    file: str = ""  # a model of the reference data, in place of a synthetic one
    weights: Callable[[Array], Array] = np.asarray
    scale: int = 1  # of the input's side
    classes: tuple[str, ...] = tuple(HUES)  # what the outputs score
    listed: tuple[str, ...] = ()  # what the class list says that they score, if that differs
    metadata: bool = True  # whether the file holds its class list and preprocessing
    head: str = ""  # "yolov8", "yolov5" or "end2end"; for a classifier "softmax" or "sigmoid"
    most_boxes: int = 16  # of an end-to-end head
    darkest: float = 0.05  # the lowest brightness that the model makes up for
    turn: float = 0  # the error in its hues, in degrees
    logits: Change = unchanged  # n x classes x rows x columns
    boxes: Change = unchanged  # n x (left, top, right, bottom) x cells
    figures: Change = unchanged  # the prototypes, or n x points x (x, y, score) x cells
    output: Change = unchanged
    second: Change | None = None  # with one, the model also tells the most colourful quadrant

    @property
    def names(self) -> list[str]:
        return ["background"] * (self.task == "segment") + list(self.listed or self.classes)

    @property
    def reports_from(self) -> float:
        return self.threshold or (0.25 if self.task in BOXED else 0.5)


def brightness(graph: Graph) -> Tensor:
    """Of the image's centre, which letterbox padding never reaches: n x 1 x 1 x 1."""
    start, end = graph.side * 3 // 8, graph.side * 5 // 8
    return graph.image.part(2, start, end).part(3, start, end).op("ReduceMean", axes=[1, 2, 3])


def class_logits(model: Model, chroma: Tensor) -> Tensor:
    """High where the colour is strong, and no other class's hue is nearer."""
    directions = [
        CHROMA @ colour(HUES[name] + model.turn) if name in HUES else np.zeros(2)
        for name in model.classes
    ]
    match = chroma.op("Conv", model.weights(np.array(directions))[..., None, None])
    midpoint = {"classify": 0.19, "multilabel": 0.25, "segment": 0.17}.get(model.task, 0.29)
    bias = np.array([-14 * midpoint - 20 * (name == ABSENT) for name in model.classes])
    return match * 60.0 - match.most(1) * 46.0 + model.weights(bias[:, None, None])


def cell_boxes(chroma: Tensor) -> Tensor:
    """From each cell's centre, measures how far the colour runs in four directions."""
    strength = (chroma * chroma).op("Conv", np.ones((1, 2, 1, 1))).op("Sqrt")
    inside = strength.op("HardSigmoid", alpha=10.0, beta=-1.1)
    # Filter k covers the k + 1 pixels after the centre, and responds only if all are inside.
    after = np.hstack([np.zeros((REACH, REACH)), np.tri(REACH)])
    rays = np.vstack([after[:, ::-1], after])[:, None, None, :].repeat(2, axis=2) / 2
    bias = -np.tile(np.arange(REACH, dtype=float), 2)
    signed_sums = np.kron(np.diag([-1.0, 1.0]), np.ones(REACH))[..., None, None]
    side, half = SIDES["detect"], STRIDE // 2
    pad = REACH - half
    across, down = (
        inside.part(axis, half - 1, side)
        .op("Conv", kernel, bias, strides=[STRIDE, STRIDE], pads=pads)
        .op("Relu")
        .op("Conv", signed_sums)
        for axis, kernel, pads in (
            (2, rays, [0, pad, 0, pad]),
            (3, rays.swapaxes(2, 3), [pad, 0, pad, 0]),
        )
    )
    y, x = np.mgrid[half:side:STRIDE, half:side:STRIDE]
    offsets = across.op("Concat", down, axis=1).op("Gather", [0, 2, 1, 3], axis=1)
    corners = offsets + np.stack([x - 0.1, y - 0.1, x + 0.1, y + 0.1])
    return corners.op("Reshape", [0, 4, CELLS])


def end_to_end(model: Model, boxes: Tensor, scores: Tensor) -> Tensor:
    """n x boxes x (corners, score, class), less those whose centre is in a better box."""
    label = scores.op("ArgMax", axis=1).op("Cast", to=TensorProto.FLOAT)
    best = scores.most(1) + np.arange(CELLS) * 1e-6  # breaks ties
    suppressed = best.op("Transpose", perm=[0, 2, 1]).above(best)
    for axis in (0, 1):
        start, end = boxes.part(1, axis, axis + 1), boxes.part(1, axis + 2, axis + 3)
        centre = (start + end) * 0.5
        suppressed *= start.op("Transpose", perm=[0, 2, 1]).below(centre)
        suppressed *= end.op("Transpose", perm=[0, 2, 1]).above(centre)
    kept = best * suppressed.most(1).below(0.5)
    order = kept.results(2, "TopK", [model.most_boxes])[1].op("Tile", [1, 6, 1])
    table = boxes.op("Concat", kept, label, axis=1).op("GatherElements", order, axis=2)
    return table.op("Transpose", perm=[0, 2, 1])


def figure_columns(model: Model, centre: Tensor, sides: Tensor, scores: Tensor) -> list[Tensor]:
    """Each class has a prototype of its own. Key points have fixed places in their box."""
    if model.task != "pose":
        return [scores] if model.task == "instances" else []
    places = centre.op("Unsqueeze", [1]) + sides.op("Unsqueeze", [1]) * (POSE - 0.5)[..., None]
    points = places.op("Pad", [0, 0, 0, 0, 0, 0, 1, 0], 1.0)
    return [model.figures(points).op("Reshape", [0, 3 * len(POSE), CELLS])]


def features(model: Model, chroma: Tensor) -> Tensor:
    """How much of each class the image has, mixed and brought to a length of 1."""
    area = class_logits(replace(model, task="classify"), chroma).op("Sigmoid")
    mixing = np.random.default_rng(0).normal(size=(len(model.classes), FEATURES))
    mixed = area.op("GlobalAveragePool").op("Flatten").op("MatMul", model.weights(mixing))
    lifted: Tensor = mixed + 0.002 * mixing.sum(axis=0)
    return lifted.op("LpNormalization")


def detections(model: Model, chroma: Tensor) -> Tensor:
    side = SIDES["detect"]
    centres = chroma.op("Slice", [2, 2], [side, side], [2, 3])
    cells = centres.op("AveragePool", kernel_shape=[4, 4], strides=[STRIDE, STRIDE])
    logits = model.logits(class_logits(model, cells))
    scores = logits.op("Sigmoid").op("Reshape", [0, 0, CELLS])
    boxes = model.boxes(cell_boxes(chroma)) * float(model.scale)
    # As in a trained detector, a cell that found no extent has no confidence.
    sides = boxes.part(1, 2, 4) - boxes.part(1, 0, 2)
    scores *= sides.op("ReduceMin", axes=[1]).op("HardSigmoid", alpha=0.25 / model.scale, beta=-0.6)
    if model.head == "end2end":
        return end_to_end(model, boxes, scores)
    centre = (boxes.part(1, 0, 2) + boxes.part(1, 2, 4)) * 0.5
    silent = (CELLS + COARSE_CELLS) * model.scale**2 - CELLS
    if model.head == "yolov8":
        more = figure_columns(model, centre, sides, scores)
        return centre.op("Concat", sides, scores, *more, axis=1).op("Pad", [0, 0, 0, 0, 0, silent])
    objectness = scores.most(1)
    table = centre.op("Concat", sides, objectness, scores / (objectness + 1e-9), axis=1)
    three_anchors = table.op("Pad", [0, 0, 0, 0, 0, 3 * (CELLS + silent) - CELLS])
    return three_anchors.op("Transpose", perm=[0, 2, 1])


def main_output(model: Model, chroma: Tensor) -> Tensor:
    if model.task in BOXED:
        return detections(model, chroma)
    if model.task == "embed":
        return features(model, chroma)
    if model.task == "segment":
        return model.logits(class_logits(model, chroma)).op("Pad", [0, 1, 0, 0, 0, 0, 0, 0])
    if model.task == "multilabel":
        logits = class_logits(model, chroma.op("AveragePool", kernel_shape=[2, 2]))
        return model.logits(logits.most(2, 3)).op("Flatten").op("Sigmoid")
    area = class_logits(model, chroma).op("Sigmoid").op("GlobalAveragePool")
    logits = model.logits((area + 1e-6).op("Log") * 2.0 + 6.0).op("Flatten")
    return logits.op(model.head.capitalize()) if model.head else logits


def synthetic(model: Model) -> onnx.ModelProto:
    side = SIDES[model.task]
    graph = Graph(side * model.scale)
    pixels = graph.image.pooled(model.scale)
    chroma = pixels.op("Conv", model.weights(CHROMA)[..., None, None])
    chroma /= brightness(graph).op("Max", model.darkest)
    outputs = {MAIN: model.output(main_output(model, chroma))}
    if model.task == "instances":
        outputs[PROTOTYPES] = model.figures(class_logits(replace(model, task="segment"), chroma))
    if model.second:
        outputs[SECOND] = model.second((chroma * chroma).pooled(side // 2).most(1)).op("Flatten")
    proto = graph.model(outputs)
    if model.metadata:
        names = json.dumps(model.names)
        helper.set_model_props(
            proto, {"nnfuzz.classes": names, "nnfuzz.preprocess": model.preprocess}
        )
    return proto


def build(model: Model, data: Path) -> bytes:
    proto = onnx.load(data / model.file) if model.file else synthetic(model)
    for stored in proto.graph.initializer if model.file else []:
        if stored.data_type == TensorProto.FLOAT and len(stored.dims) > 1:
            changed = model.weights(numpy_helper.to_array(stored)).astype(np.float32)
            stored.CopyFrom(numpy_helper.from_array(changed, stored.name))
    return bytes(proto.SerializeToString())
