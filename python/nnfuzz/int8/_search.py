"""Tries the quantizer's options, and then keeps blamed layers in float."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from .. import _commands
from .._errors import InputError
from .._results import Result
from ._clock import COMPARING, SEARCHED, Clock
from ._console import Console
from ._parts import Images, Parts
from ._runtime import CALIBRATIONS, Feeder, Options, Stopped, Watch, prepare, quantize, weight_bytes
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
        console: Console,
        clock: Clock,
    ) -> None:
        self.model, self.parts, self.folder = model, parts, folder
        self.console, self.clock = console, clock
        self.flags = {**flags, "preprocess": facts.preprocess}
        self.feeder = Feeder(facts)
        self.bytes = onnx.load(model).ByteSize()
        watch = self._watch("Running the model")
        self.expected, self.seconds = self.feeder.run(model, parts["choose"][0], watch)
        self.prepared = folder / "prepared.onnx"
        self.tried: list[Copy] = []
        self.quickest = math.inf  # the seconds that a copy took
        self.cut_short = False

    def run(self, fixed: Mapping[str, Any], tolerance: float, max_size: float) -> Copy:
        def enough(copy: Copy) -> bool:
            # One more than was seen, so that a few lucky images do not end the search.
            close = 100 * (copy.disagreements + 1) <= tolerance * copy.images
            return close or not self._has_time(1)

        self.console.note("Preparing the model for the quantizer")
        try:
            prepare(self.model, self.prepared)
            # With no copy there would be nothing to check, so this one is never cut short.
            best = self._measure(Options(**fixed), math.inf)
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
        for nodes, added in [] if enough(best) or not self._has_time(3) else self._blame(best):
            if enough(best) or misses == PATIENCE:
                break
            if best.size + added <= max_size:
                kept = replace(best.options, float_nodes=(*best.options.float_nodes, *nodes))
                earlier, best = best, self._better(best, kept, max_size)
                misses = misses + 1 if best is earlier else 0
        return best

    def disagreement(self, copy: Path, images: Images) -> dict[str, Any]:
        """On all the images, or on as many as there is time for, taken at random."""
        if self.clock.limited:
            images = images[np.random.default_rng(0).permutation(len(images))]
        start = self.clock.elapsed() / self.clock.limit
        halfway, end = start + COMPARING / 2, start + COMPARING
        watch = self._watch("Running the model on held-out images", halfway)
        theirs, _ = self.feeder.run(self.model, images, watch)
        ours, _ = self.feeder.run(copy, images[: len(theirs)], self._watch("Running the copy", end))
        return rate(int((ours.argmax(1) != theirs[: len(ours)].argmax(1)).sum()), len(ours))

    def _watch(self, task: str, until: float = math.inf) -> Watch:
        def watch(done: int, total: int) -> bool:
            self.console.progress(task, done, total)
            return self.clock.left(until) > 0

        return watch

    def _has_time(self, copies: int) -> bool:
        self.cut_short |= self.clock.left(SEARCHED) < copies * self.quickest
        return not self.cut_short

    def _measure(self, options: Options, until: float) -> Copy:
        file, name = self.folder / f"copy-{len(self.tried)}.onnx", f"copy {len(self.tried) + 1}"
        began, watch = self.clock.elapsed(), self._watch(f"Calibrating {name}", until)
        quantize(self.prepared, file, self.feeder, self.parts["calibrate"][0], options, watch)
        watch = self._watch(f"Running {name}", until)
        found, seconds = self.feeder.run(file, self.parts["choose"][0], watch)
        if len(found) < len(self.expected):
            raise Stopped
        self.quickest = min(self.quickest, self.clock.elapsed() - began)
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
        self.console.note(
            f"{describe(copy.json())}: differs on {copy.disagreements} of {copy.images}, "
            f"drift {copy.drift:.4f}"
        )
        return copy

    def _better(self, best: Copy, options: Options, max_size: float = math.inf) -> Copy:
        try:
            copy = self._measure(options, SEARCHED)
        except Stopped:
            self.cut_short = True
            return best
        except Exception as error:  # its calibrators fail on some tensors, such as constant ones
            self.console.note(f"{options}: the quantizer failed ({error})")
            return best
        helps = copy.drift < best.drift * (1 - LEAST_GAIN) and copy.size <= max_size
        (best if helps else copy).file.unlink()
        return copy if helps else best

    def _blame(self, copy: Copy) -> list[tuple[list[str], float]]:
        """Each layer's nodes, noisiest first, with what keeping them in float adds to the size."""
        images, seeds = self.parts["choose"]
        self.console.note("Looking for the layers that add the most noise")
        run = _commands.fuzz(
            self.prepared,
            seeds,
            self.folder / "blame",
            against=copy.file,
            guide="margin",
            runs=max(BLAME_INPUTS_AN_IMAGE * len(images), 200),
            time=self.clock.flag(self.clock.left(SEARCHED) / 3),
            sample=0,
            min_accuracy=0,
            **self.flags,
        )
        layers = [layer.nodes for layer in run.against[0].blame if layer.nodes]
        # An int8 weight takes a quarter of the room.
        added = [0.75 * size / self.bytes for size in weight_bytes(self.prepared, layers)]
        return list(zip(layers, added, strict=True))
