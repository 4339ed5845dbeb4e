"""Margin search on YOLOX beside random mutation, checked by a decoder of its own."""

import statistics
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from bench.harness import Bench, table
from bench.models import Subject, fuzz
from bench.search import SEEDS, median
from bench.speed import bare

INPUTS, SIDE = 1000, 416


def yolox(bench: Bench) -> Subject:
    model, photos = bench.data / "models/detect/yolox_nano.onnx", bench.data / "coco"
    return Subject("yolox", model, "raw:bgr:letterbox=corner", photos, photos, photos, 3, SIDE)


def finds(session: Any, image: NDArray[np.uint8], label: int, box: NDArray[np.float32]) -> bool:
    """Whether any anchor has the class at a score of 0.25 and an IoU of 0.5."""
    pixels = image[None, :, :, ::-1].transpose(0, 3, 1, 2).astype(np.float32)
    rows = session.run(None, {"images": pixels})[0][0]
    cells = np.array(
        [(x, y, s) for s in (8, 16, 32) for y in range(SIDE // s) for x in range(SIDE // s)]
    )
    centres, sizes = (
        (rows[:, :2] + cells[:, :2]) * cells[:, 2:],
        np.exp(rows[:, 2:4]) * cells[:, 2:],
    )
    shared = np.minimum(centres + sizes / 2, box[2:]) - np.maximum(centres - sizes / 2, box[:2])
    both = shared.clip(0).prod(1)
    overlap = both / (sizes.prod(1) + (box[2:] - box[:2]).prod() - both)
    return bool(((rows[:, 4] * rows[:, 5 + label] >= 0.25) & (overlap >= 0.5)).any())


def measure(bench: Bench, guide: str, seed: int) -> Any:
    each, out = yolox(bench), f"yolox-{guide}-{seed}"
    summary = fuzz(bench, each, "--guide", guide, "--runs", INPUTS, "--seed", seed, out=out)
    bench.nnfuzz("export", out, "--out", "findings.npz", "--force")
    found = dict(np.load(bench.work / "findings.npz"))
    session = onnxruntime.InferenceSession(str(each.model))
    missed = np.flatnonzero(found["kind"] == "missed")
    seen = sum(finds(session, found["x"][i], found["y"][i], found["box"][i]) for i in missed)
    return {**summary, "missed": len(missed), "confirmed": len(missed) - seen}


def search_row(bench: Bench, guide: str) -> list[str]:
    runs = [bench.saved(f"yolox-{guide}-{seed}", measure, bench, guide, seed) for seed in SEEDS]
    objects, seeds = runs[0]["objects"]["counted"], runs[0]["seeds"]["used"]
    return [
        guide,
        f"{median(runs, lambda run: run['objects']['broken']):.0f} of {objects}",
        f"{median(runs, lambda run: run['objects']['phantoms']):.0f}",
        f"{median(runs, lambda run: run['seeds']['broken']):.0f} of {seeds}",
        f"{sum(run['confirmed'] for run in runs)} of {sum(run['missed'] for run in runs)}",
    ]


def speed(bench: Bench, *flags: str) -> str:
    each = yolox(bench)
    ratios = [
        fuzz(bench, each, "--runs", 300, *flags)["inputs_per_second"] / bare(bench, each, 1, 3)
        for _ in range(3)
    ]
    return f"{statistics.median(ratios):.2f}×"


def run(bench: Bench) -> None:
    table(
        f"YOLOX-nano, {INPUTS:,} inputs",
        ["guide", "objects broken", "phantoms", "seeds broken", "misses confirmed"],
        (search_row(bench, guide) for guide in ("none", "margin")),
    )
    table(
        "Over bare inference",
        ["margin search", "with all six criteria tracked"],
        [[speed(bench, "--guide", "margin"), speed(bench, "--track", "all")]],
    )
