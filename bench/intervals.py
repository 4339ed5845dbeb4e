"""How often intervals hold the truth, and how often a check passes a loss of its tolerance."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from bench.harness import BIN, Bench, table

TRIALS = 400
WORLDS = [
    ("classify", 10),
    ("detect", 4),
    ("detect", 80),
    ("segment", 20),
    ("segment", 150),
    ("multilabel", 20),
    ("multilabel", 100),
]
HARMS = ["scattered", "images", "rare", "heavy"]
TITLES = {"classify": "accuracy", "detect": "mAP", "segment": "mean IoU", "multilabel": "F1"}


def simulate(*arguments: object) -> Any:
    command = [str(BIN / "nnfuzz-intervals"), str(TRIALS), *map(str, arguments)]
    return json.loads(subprocess.check_output(command))


def row(name: str, results: list[Any]) -> list[str]:
    def shares(key: str, images: int | None = None) -> list[float]:
        samples = [sample for result in results for sample in result["samples"]]
        return [sample[key] for sample in samples if images in (None, sample["images"])]

    held = [
        f"{min(shares(key, images)):.1%}"
        for key in ("value", "change")
        for images in (50, 200, 1000)
    ]
    return [name, *held, f"{max(shares('passes')):.1%}"]


def run(bench: Bench) -> None:
    def results(world: tuple[str, int]) -> list[Any]:
        name = "intervals-{}-{}".format(*world)
        return [bench.saved(f"{name}-{harm}", simulate, *world, harm) for harm in HARMS]

    with ThreadPoolExecutor(bench.threads) as pool:
        rows = [
            row(f"{TITLES[task]}, {classes} classes", each)
            for (task, classes), each in zip(WORLDS, pool.map(results, WORLDS), strict=True)
        ]
    header = ["measure", "50 images", "200", "1,000", "its change, 50", "200", "1,000", "passes"]
    table(
        f"Intervals that hold the truth, in {TRIALS} samples, for the worst kind of loss",
        header,
        rows,
    )
