"""Runs and quantizes models on ONNX Runtime, fed as nnfuzz feeds them."""

import contextlib
import io
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnxruntime import quantization

from .._errors import InputError
from .._results import Result
from ._parts import Images

PER_CHANNEL_OPSET = 13
# The share of each tensor's values that its range holds; None for all of them.
PERCENTILES = {"minmax": None, "99.999%": 99.999, "99.99%": 99.99, "99.9%": 99.9}
# What each choice of `operators` quantizes; None for all that the quantizer can.
OPERATORS = {"all": None, "weighted": ["Conv", "ConvTranspose", "Gemm", "MatMul"]}
# A histogram calibrator holds every tensor of the images that it is given at once.
CALIBRATED_PIXELS = 2**20

# Told the images done and their total, before each batch. It says whether to go on.
Watch: TypeAlias = Callable[[int, int], bool]


class Stopped(Exception):
    """A Watch ended work that is of no use in part."""


@dataclass(frozen=True)
class Options:
    per_channel: bool = True
    reduce_range: bool = False
    calibration: str = "minmax"
    operators: str = "all"
    float_nodes: tuple[str, ...] = ()


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    """The quantizer prints, and logs to the root logger."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(level)


class Feeder:
    """From the `feed` that `inspect` gives."""

    def __init__(self, facts: Result) -> None:
        if len(facts.inputs) > 1:
            raise InputError(
                f"{facts.model}: has inputs beside the image; export it with those as constants"
            )
        if facts.feed.faulty:
            raise InputError(
                f"preprocess: {facts.preprocess} describes a faulty copy; give the model's own"
            )
        self.feed = facts.feed
        self.raw = facts.inputs[0].type == "uint8"
        self.batch: int = self.feed.shape[0] if self.feed.batched else 1

    def batches(self, images: Images) -> Iterator[dict[str, NDArray[Any]]]:
        """The last is filled up from the first images."""
        for first in range(0, len(images), self.batch):
            x: NDArray[Any] = images.take(range(first, first + self.batch), axis=0, mode="wrap")
            x = x[..., ::-1] if self.feed.bgr else x
            x = x.swapaxes(1, 2) if self.feed.transposed else x
            if not self.raw:
                x = ((x / self.feed.divisor - self.feed.mean) / self.feed.std).astype(np.float32)
            x = x.transpose(0, 3, 1, 2) if self.feed.channels_first else x
            yield {self.feed.input: np.ascontiguousarray(x).reshape(self.feed.shape)}

    def latencies(self, models: Sequence[Path], images: Images, seconds: float) -> list[float]:
        """For each model, the median seconds an image on one thread. They take turns for about so
        many seconds, since a machine's speed drifts."""
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = 1, 4
        sessions = [
            onnxruntime.InferenceSession(str(model), settings, ["CPUExecutionProvider"])
            for model in models
        ]
        batch = next(self.batches(images))
        turns = list[list[float]]()
        # The first turn allocates.
        while len(turns) < 4 or (len(turns) < 200 and np.sum(turns) < seconds):
            turns.append([])
            for session in sessions:
                start = time.perf_counter()
                session.run(None, batch)
                turns[-1].append(time.perf_counter() - start)
        return [float(median) / self.batch for median in np.median(turns[1:], axis=0)]


class _Reader:
    """A CalibrationDataReader that can be read a stretch at a time."""

    def __init__(self, feeder: Feeder, images: Images, watch: Watch) -> None:
        self.feeder, self.images, self.watch, self.done = feeder, images, watch, 0
        batches = -(-len(images) // feeder.batch)
        self.stride = min(max(CALIBRATED_PIXELS // (images[0].size * feeder.batch), 1), batches)
        self.count: int = -(-batches // self.stride) * self.stride
        self.set_range(0, self.count)

    def __len__(self) -> int:
        return self.count

    def set_range(self, start_index: int, end_index: int) -> None:
        rows = range(start_index * self.feeder.batch, end_index * self.feeder.batch)
        self.batches = self.feeder.batches(self.images.take(rows, axis=0, mode="wrap"))

    def get_next(self) -> dict[str, NDArray[Any]] | None:
        if not self.watch(min(self.done, len(self.images)), len(self.images)):
            raise Stopped
        batch = next(self.batches, None)
        self.done += self.feeder.batch if batch else 0
        return batch


def prepare(model: Path, out: Path) -> None:
    """With batch normalisation folded in, a name for every node, and an opset that has scales by
    channel."""
    graph = onnx.load(model)
    opset = max(entry.version for entry in graph.opset_import if entry.domain in ("", "ai.onnx"))
    if opset < PER_CHANNEL_OPSET:
        graph = onnx.version_converter.convert_version(graph, PER_CHANNEL_OPSET)
    # Old exporters list the weights as inputs, which keeps the runtime from folding them.
    weights = {tensor.name for tensor in graph.graph.initializer}
    inputs = [entry for entry in graph.graph.input if entry.name not in weights]
    del graph.graph.input[:]
    graph.graph.input.extend(inputs)
    graph.ir_version = max(
        graph.ir_version, onnx.helper.find_min_ir_version_for(graph.opset_import, True)
    )
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    settings.optimized_model_filepath, settings.log_severity_level = str(out), 4
    onnxruntime.InferenceSession(graph.SerializeToString(), settings, ["CPUExecutionProvider"])
    graph = onnx.load(out)
    for number, node in enumerate(graph.graph.node):
        node.name = node.name or f"{node.op_type}_nnfuzz_{number}"
    onnx.save(graph, out)


def quantize(
    model: Path, out: Path, feeder: Feeder, images: Images, options: Options, watch: Watch
) -> None:
    reader = _Reader(feeder, images, watch)
    methods = quantization.CalibrationMethod
    method, extra = methods.MinMax, dict[str, Any](CalibStridedMinMax=reader.stride)
    if options.calibration == "entropy":
        method = methods.Entropy
    elif percentile := PERCENTILES[options.calibration]:
        method, extra["CalibPercentile"] = methods.Percentile, percentile
    with _silence():
        quantization.quantize_static(
            model,
            out,
            reader,
            op_types_to_quantize=OPERATORS[options.operators],
            per_channel=options.per_channel,
            reduce_range=options.reduce_range,
            # The type that the runtime's x86 kernels take.
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=list(options.float_nodes),
            calibrate_method=method,
            extra_options=extra,
        )
