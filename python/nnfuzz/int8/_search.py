"""Tries the quantizer's options, and then keeps blamed layers in float."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from .. import _commands
from .._errors import InputError
from .._results import Result
from ._parts import Images, Parts
from ._runtime import CALIBRATIONS, Feeder, Options, prepare, quantize, weight_bytes
from ._table import describe

CHOICES: dict[str, list[Any]] = {
    "reduce_range": [False, True],
    "per_channel": [True, False],
    "calibration": CALIBRATIONS,
}
# A change must lower the drift by this share to be kept: less is noise, and float layers are slow.
LEAST_GAIN = 0.03
# The search for layers ends after this many tries in a row that did not help.
PATIENCE = 3
BLAME_INPUTS_AN_IMAGE = 4


def fixed_options(options: Mapping[str, Any]) -> dict[str, Any]:
    for name, value in options.items():
        if value not in CHOICES.get(name, []):
            raise InputError(f"options: {name}={value!r} is unknown; choose from {CHOICES}")
    return dict(options)


def rate(events: int, images: int) -> dict[str, Any]:
    """With Clopper and Pearson's 95% interval, as nnfuzz's other rates have."""

    def upper(count: int) -> float:
        seen = np.arange(count + 1)
        ways = np.concatenate([[0], np.cumsum(np.log((images - seen[:-1]) / seen[1:]))])
        low, high = count / images, 1.0
        while high - low > 1e-9:
            middle = (low + high) / 2
            logs = ways + seen * math.log(middle) + (images - seen) * math.log1p(-middle)
            low, high = (middle, high) if np.exp(logs).sum() > 0.025 else (low, middle)
        return high

    low = 1 - upper(images - events)
    return {"value": events / images, "low": low, "high": upper(events), "images": images}


@dataclass
class Copy:
    options: Options
    file: Path
    size: float  # over the model's
    speed: float  # the same
    disagreements: int
    images: int
    # The mean total variation between its probabilities and the model's. Copies are ranked by this,
    # since on a few hundred images a count of disagreements is mostly luck.
    drift: float

    def json(self) -> dict[str, Any]:
        return {
            "options": {name: getattr(self.options, name) for name in CHOICES},
            "float_nodes": list(self.options.float_nodes),
            "size": self.size,
            "speed": self.speed,
            "disagreement": rate(self.disagreements, self.images),
            "drift": self.drift,
        }


class CopySearch:
    def __init__(
        self,
        model: Path,
        facts: Result,
        parts: Parts,
        folder: Path,
        flags: Mapping[str, Any],
        say: Callable[[str], None],
    ) -> None:
        self.model, self.parts, self.folder, self.say = model, parts, folder, say
        self.flags = {**flags, "preprocess": facts.preprocess}
        self.feeder = Feeder(facts)
        self.bytes = onnx.load(model).ByteSize()
        self.expected, self.seconds = self.feeder.run(model, parts["choose"][0])
        self.prepared = folder / "prepared.onnx"
        self.tried: list[Copy] = []

    def run(self, fixed: Mapping[str, Any], tolerance: float, max_size: float) -> Copy:
        def enough(copy: Copy) -> bool:
            # One more than was seen, so that a few lucky images do not end the search.
            return 100 * (copy.disagreements + 1) <= tolerance * copy.images

        try:
            prepare(self.model, self.prepared)
            best = self._measure(Options(**fixed))
        except Exception as error:
            raise InputError(
                f"{self.model}: ONNX Runtime's quantizer cannot take it ({error}); export it "
                "again with standard operators, at opset 13 or later"
            ) from error
        for name, values in CHOICES.items():
            for value in [] if name in fixed else values[1:]:
                if not enough(best):
                    best = self._better(best, replace(best.options, **{name: value}))

        misses = 0
        for nodes, added in [] if enough(best) else self._blame(best):
            if enough(best) or misses == PATIENCE:
                break
            if best.size + added <= max_size:
                kept = replace(best.options, float_nodes=(*best.options.float_nodes, *nodes))
                earlier, best = best, self._better(best, kept, max_size)
                misses = misses + 1 if best is earlier else 0
        return best

    def disagreement(self, copy: Path, images: Images) -> dict[str, Any]:
        ours, theirs = (self.feeder.run(one, images)[0].argmax(1) for one in (copy, self.model))
        return rate(int((ours != theirs).sum()), len(images))

    def _measure(self, options: Options) -> Copy:
        file = self.folder / f"copy-{len(self.tried)}.onnx"
        quantize(self.prepared, file, self.feeder, self.parts["calibrate"][0], options)
        found, seconds = self.feeder.run(file, self.parts["choose"][0])
        copy = Copy(
            options,
            file,
            size=file.stat().st_size / self.bytes,
            speed=self.seconds / seconds,
            disagreements=int((found.argmax(1) != self.expected.argmax(1)).sum()),
            images=len(found),
            drift=float(np.nan_to_num(np.abs(found - self.expected).sum(1) / 2, nan=1).mean()),
        )
        self.tried.append(copy)
        self.say(
            f"{describe(copy.json())}: differs on {copy.disagreements} of {copy.images}, "
            f"drift {copy.drift:.4f}"
        )
        return copy

    def _better(self, best: Copy, options: Options, max_size: float = math.inf) -> Copy:
        try:
            copy = self._measure(options)
        except Exception as error:  # its calibrators fail on some tensors, such as constant ones
            self.say(f"{options}: the quantizer failed ({error})")
            return best
        helps = copy.drift < best.drift * (1 - LEAST_GAIN) and copy.size <= max_size
        (best if helps else copy).file.unlink()
        return copy if helps else best

    def _blame(self, copy: Copy) -> list[tuple[list[str], float]]:
        """Each layer's nodes, noisiest first, with what keeping them in float adds to the size."""
        images, seeds = self.parts["choose"]
        run = _commands.fuzz(
            self.prepared,
            seeds,
            self.folder / "blame",
            against=copy.file,
            guide="margin",
            runs=max(BLAME_INPUTS_AN_IMAGE * len(images), 200),
            sample=0,
            min_accuracy=0,
            **self.flags,
        )
        layers = [layer.nodes for layer in run.against[0].blame if layer.nodes]
        # An int8 weight takes a quarter of the room.
        added = [0.75 * size / self.bytes for size in weight_bytes(self.prepared, layers)]
        return list(zip(layers, added, strict=True))
