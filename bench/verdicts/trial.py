"""Under one random seed, measures what a kind costs and asks `nnfuzz check` for its verdict."""

import functools
import subprocess
from collections.abc import Callable
from pathlib import Path

from bench.harness import Bench
from bench.verdicts import datasets, feeding, measures
from bench.verdicts.kind import Kind
from bench.verdicts.models import MAIN, Model, build
from bench.verdicts.photos import Array, Digits, Photos, Scenes, draw

FAILED_GATE, BAD_INPUT = 1, 2


class Trial:
    """Keeps the photos, datasets and scores that kinds share. Its files go in `folder`."""

    def __init__(self, bench: Bench, seed: int, folder: Path) -> None:
        self.bench = bench
        self.seed = seed
        self.folder = folder
        self.photos = functools.lru_cache(2)(self._photos)
        self.framed = functools.lru_cache(3)(feeding.frame)
        self.scores = functools.cache(self._scores)
        self.dataset = functools.cache(self._dataset)

    def _photos(self, source: Scenes | Digits) -> Photos:
        return draw(source, self.seed, self.bench.data)

    def _scores(
        self, model: Model, source: Scenes | Digits, condition: str, severity: int
    ) -> dict[str, float]:
        photos = self.photos(source)

        def run(one: Model) -> tuple[list[Array], feeding.Framed]:
            runner = feeding.Runner(build(one, self.bench.data))
            framed = self.framed(photos, one.preprocess, runner.side)
            return runner.outputs(framed, one.preprocess, condition, severity), framed

        outputs, framed = run(model)
        reference = run(Model("embed"))[0] if model.task == "embed" else []
        return measures.measure(model, outputs + reference, framed, photos)

    def _dataset(
        self, source: Scenes | Digits, shown: Callable[[Photos], list[int]], task: str | None
    ) -> list[object]:
        photos = self.photos(source)
        folder = self.folder / f"data{self.dataset.cache_info().currsize}"
        return datasets.write(photos, shown(photos), task, folder)

    def cost(self, kind: Kind) -> float:
        """A fault's loss in points. For a copy, the largest loss in any measure and condition."""
        losses = []
        for condition in [kind.only_under] if kind.harms else ["", *kind.conditions]:
            severity = kind.severity if condition else 0
            old, new = (
                self.scores(x, kind.source, condition, severity) for x in (kind.old, kind.new)
            )
            names = [kind.harms] if kind.harms else measures.OVERALL[kind.task]
            losses += [old[name] - new[name] for name in names]
        return max(losses)

    def ship(self, model: Model, name: str, prefix: str, with_threshold: bool) -> list[object]:
        """Writes the model, and returns its file and the flags for what the file does not say."""
        file = self.folder / f"{name}.onnx"
        file.write_bytes(build(model, self.bench.data))
        flags: list[object] = [file]
        if not model.metadata:
            flags += [f"{prefix}preprocess", model.preprocess]
        if not model.metadata and not model.file:
            file.with_suffix(".txt").write_text("\n".join(model.names))
            flags += [f"{prefix}classes", file.with_suffix(".txt")]
        if model.second:
            flags += [f"{prefix}output", MAIN]
        if with_threshold:
            flags += [f"{prefix}score-threshold", model.reports_from]
        return flags

    def verdict(self, kind: Kind) -> str:
        """The check's verdict, or `refused` if it rejects its input."""
        thresholds = kind.old.threshold != kind.new.threshold
        flags = [
            *self.ship(kind.new, "new", "--", thresholds),
            "--baseline",
            *self.ship(kind.old, "old", "--baseline-", thresholds),
            *self.dataset(kind.source, kind.shown, kind.task if kind.labelled else None),
            *("--conditions", ",".join(kind.conditions) or "none"),
            *(("--severities", kind.severity) if kind.conditions else ()),
            *("--tolerance", kind.tolerance, "--seed", self.seed, "--threads", 1),
            *("--out", self.folder / "run", "--force", *kind.flags),
        ]
        try:
            return str(self.bench.nnfuzz("check", *flags, allowed=[FAILED_GATE])["verdict"])
        except subprocess.CalledProcessError as error:
            if error.returncode != BAD_INPUT:
                raise
            return "refused"
