"""Tries the quantizer's options, and keeps the most harmful layers in float."""

import contextlib
import math
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import onnx

from .. import _commands
from .._errors import InputError
from .._results import Result
from ._clock import COMPARING, SEARCHED, Clock
from ._console import Console
from ._nodes import Nodes
from ._parts import Parts
from ._runtime import OPERATORS, PERCENTILES, Feeder, Options, Stopped, prepare, quantize
from ._table import describe

CHOICES: dict[str, list[Any]] = {
    "reduce_range": [False, True],
    "operators": list(OPERATORS),
    "per_channel": [True, False],
    "calibration": list(PERCENTILES),
}
# These are slow to try and seldom help much, so they wait until some layers are in float.
LATE_CHOICES = ("per_channel", "calibration")
# A change must lower the drift by this share to be kept: less is noise, and float layers are slow.
LEAST_GAIN = 0.03
# Leaving all but the weighted operators in float makes a copy much slower, so that must gain more.
LEAST_GAIN_BY_OPERATORS = 0.2
SPARE_SIZE = 0.1  # for a model so small that its scales take much of the file
MOST_STEPS = 4  # that keep more layers in float
# Boxes, masks and tags with this much drift have lost well under a point, on the models tried.
DRIFT_A_POINT = 0.06
# These have no boxes or masks to decode, and a copy has each image either right or wrong.
WHOLE = ("classify", "embed")
MOST_HELD_OUT = {"classify": 10_000, "multilabel": 10_000}


def fixed_options(options: Mapping[str, Any], console: Console) -> dict[str, Any]:
    for name, value in options.items():
        if (name, value) == ("calibration", "entropy"):
            console.warn("ONNX Runtime's entropy calibration gives about the same copy as minmax")
        elif value not in CHOICES.get(name, []):
            raise InputError(f"options: {name}={value!r} is unknown; choose from {CHOICES}")
    return dict(options)


@dataclass
class Copy:
    options: Options
    file: Path
    size: float  # over the model's
    speed: float  # the same
    disagreement: Result
    # How far its scores are from the model's, as `diagnose` gives it. Copies are ranked by this,
    # since on a few hundred images a count of disagreements is mostly luck.
    drift: float

    def json(self) -> dict[str, Any]:
        return {
            "options": {name: getattr(self.options, name) for name in CHOICES},
            "float_nodes": list(self.options.float_nodes),
            "size": self.size,
            "speed": self.speed,
            "disagreement": self.disagreement.to_dict(),
            "drift": self.drift,
        }


class CopySearch:
    """`out` always holds the best copy so far."""

    def __init__(
        self,
        model: Path,
        out: Path,
        facts: Result,
        parts: Parts,
        flags: Mapping[str, Any],
        console: Console,
        clock: Clock,
    ) -> None:
        self.model, self.out, self.task, self.parts = model, out, facts.task, parts
        self.console, self.clock = console, clock
        self.flags = {**flags, "baseline_decode": flags.get("decode"), "quiet": True}
        self.feeder = Feeder(facts)
        self.bytes = onnx.load(model).ByteSize()
        self.prepared = parts.choose_file.with_name("prepared.onnx")
        self.tried: list[Copy] = []
        self.best: Copy | None = None
        self.quickest = math.inf  # the seconds that a copy took
        self.cut_short = False

    def run(self, fixed: Mapping[str, Any], tolerance: float, max_size: float) -> Copy:
        def enough(copy: Copy) -> bool:
            rate = copy.disagreement
            # One more than was seen, so that a few lucky images do not end the search.
            agrees = 100 * (rate.value + 1 / rate.images) <= tolerance
            close = agrees if self.task in WHOLE else copy.drift <= DRIFT_A_POINT * tolerance
            return close or not self._has_time(1)

        def try_options(best: Copy, late: bool) -> Copy:
            for name, values in CHOICES.items():
                for value in [] if name in fixed or (name in LATE_CHOICES) != late else values[1:]:
                    if not enough(best):
                        options = replace(best.options, **{name: value})
                        best = self._better(best, options, max_size)
            return best

        self.console.note("Preparing the model for the quantizer")
        with self._blaming_the_quantizer():
            prepare(self.model, self.prepared)
        nodes = Nodes(self.prepared)
        tail = () if self.task in WHOLE else nodes.decoding_tail()
        # With no copy there would be nothing to check, so this one is never cut short.
        first = Options(**fixed, float_nodes=tail)
        try:
            best = self._measure(first, math.inf)
        except InputError:
            if "per_channel" in fixed:
                raise
            # The quantizer cannot give some old exporters' weights a scale for each channel.
            fixed = {**fixed, "per_channel": False}
            best = self._measure(replace(first, per_channel=False), math.inf)
        if best.size > max_size:
            self.console.warn(
                f"even the plainest copy has {best.size:.2f} of the model's size, which is over "
                f"--max-size; copies of up to {best.size + SPARE_SIZE:.2f} are tried"
            )
            max_size = best.size + SPARE_SIZE
        best = try_options(self._keep(best), late=False)
        for _ in range(MOST_STEPS):
            if enough(best) or best.size >= max_size or not self._has_time(3):
                break
            self.console.note("Looking for the layers that do the most harm")
            blame = self._diagnose(best.file, self.parts.choose_file, "layers", 8).blame
            kept = best.options.float_nodes
            more = nodes.most_harmful(blame, kept, (max_size - best.size) * self.bytes)
            options = replace(best.options, float_nodes=(*kept, *more))
            earlier, best = best, self._better(best, options, max_size) if more else best
            if best is earlier:
                break
        return try_options(best, late=True)

    @contextlib.contextmanager
    def telling_of_interruption(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            if self.best:
                self.console.warn(
                    f"interrupted; {self.out} is the best copy so far, and has not been checked "
                    f"({describe(self.best.json())})"
                )
            raise

    def held_out(self, latency: float) -> dict[str, Any]:
        """The best copy's disagreement on as many other images as there is time for."""
        self.console.note("Comparing the copy with the model on other images")
        most = MOST_HELD_OUT.get(self.task, 200)
        timely = COMPARING * self.clock.limit / (2 * latency)
        images = int(max(min(self.parts.held_out, most, timely), 1))
        found = self._diagnose(self.out, self.parts.held_out_file, "difference", images)
        return dict(found.disagreement)

    def _diagnose(self, copy: Path, images: Path, only: str, most: int) -> Result:
        return _commands.diagnose(
            copy, self.prepared, images, only=only, max_images=most, **self.flags
        )

    def _has_time(self, copies: int) -> bool:
        self.cut_short |= self.clock.left(SEARCHED) < copies * self.quickest
        return not self.cut_short

    @contextlib.contextmanager
    def _blaming_the_quantizer(self) -> Iterator[None]:
        try:
            yield
        except (Stopped, OSError, MemoryError):
            raise
        except Exception as error:
            raise InputError(
                f"{self.model}: ONNX Runtime's quantizer cannot take it ({error}); export it "
                "again with standard operators, at opset 13 or later"
            ) from error

    def _measure(self, options: Options, until: float) -> Copy:
        def watch(done: int, total: int) -> bool:
            self.console.progress(f"Calibrating copy {len(self.tried) + 1}", done, total)
            return self.clock.left(until) > 0

        began, file = self.clock.elapsed(), self.prepared.with_name(f"copy-{len(self.tried)}.onnx")
        with self._blaming_the_quantizer():
            quantize(self.prepared, file, self.feeder, self.parts.calibrate, options, watch)
        found = self._diagnose(file, self.parts.choose_file, "difference", len(self.parts.choose))
        theirs, ours = self.feeder.latencies([self.model, file], self.parts.choose, 0.2)
        self.quickest = min(self.quickest, self.clock.elapsed() - began)
        size = file.stat().st_size / self.bytes
        copy = Copy(options, file, size, theirs / ours, found.disagreement, found.drift)
        self.tried.append(copy)
        self.console.note(
            f"{describe(copy.json())}: differs on {copy.disagreement.value:.1%} of "
            f"{found.images:,} images, drift {copy.drift:.4f}"
        )
        return copy

    def _keep(self, copy: Copy) -> Copy:
        partial = self.out.with_name(f".{self.out.name}.partial")
        try:
            shutil.copyfile(copy.file, partial)
            partial.replace(self.out)
        finally:
            partial.unlink(missing_ok=True)
        self.best = copy
        return copy

    def _better(self, best: Copy, options: Options, max_size: float) -> Copy:
        try:
            copy = self._measure(options, SEARCHED)
        except Stopped:
            self.cut_short = True
            return best
        except Exception as error:  # its calibrators fail on some tensors, such as constant ones
            self.console.note(f"{options}: the quantizer failed ({error.__cause__ or error})")
            return best
        same = options.operators == best.options.operators
        least = LEAST_GAIN if same else LEAST_GAIN_BY_OPERATORS
        helps = copy.drift < best.drift * (1 - least) and copy.size <= max_size
        (best if helps else copy).file.unlink()
        return self._keep(copy) if helps else best
