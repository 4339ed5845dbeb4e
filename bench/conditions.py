"""The conditions' speed beside `imagecorruptions`, and a sweep's beside bare inference."""

import os
import statistics
import subprocess
import time
from pathlib import Path

from bench.harness import BIN, ROOT, Bench, table
from bench.models import subject
from bench.speed import bare

NAMES = [
    *["gaussian_noise", "shot_noise", "impulse_noise", "defocus_blur", "glass_blur", "motion_blur"],
    *["zoom_blur", "snow", "frost", "fog", "brightness", "contrast", "elastic_transform"],
    *["pixelate", "jpeg_compression", "speckle_noise", "gaussian_blur", "spatter", "saturate"],
]
SWEPT_INPUTS = 1500


def beside_the_peer(bench: Bench) -> None:
    def milliseconds(name: str, *program: Path) -> float:
        words = [*map(str, program), str(bench.data / "imagenet/eight.npz"), "1", name]
        quiet = {"OMP_NUM_THREADS": "1", "PYTHONWARNINGS": "ignore"}
        return float(subprocess.check_output(words, env={**os.environ, **quiet}))

    peer = [bench.python_with("peer"), ROOT / "bench/peer.py"]
    times = [
        (milliseconds(name, *peer), milliseconds(name, BIN / "nnfuzz-conditions")) for name in NAMES
    ]
    rows = [
        [name, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}×"]
        for name, (theirs, ours) in zip(NAMES, times, strict=True)
    ]
    mean = statistics.geometric_mean(theirs / ours for theirs, ours in times)
    table(
        "Milliseconds for a 224×224 photo, on one thread",
        ["condition", "imagecorruptions", "nnfuzz", "ratio"],
        [*rows, ["geometric mean", "", "", f"{mean:.0f}×"]],
    )


def sweep_over_bare(bench: Bench) -> None:
    each = subject(bench, "resnet18")
    batch = max([1, 4], key=lambda size: bare(bench, each, size, 2))

    def turn() -> list[str]:
        before = bare(bench, each, batch, 8)
        start = time.perf_counter()
        flags = ["--data", each.test, "--runs", SWEPT_INPUTS, "--out", "run", "--force"]
        swept = bench.nnfuzz("sweep", *each.flags, *flags)["inputs"] / (time.perf_counter() - start)
        yardstick = (before + bare(bench, each, batch, 8)) / 2
        return [f"{yardstick:.1f}", f"{swept:.1f}", f"{swept / yardstick:.2f}×"]

    table(
        f"A ResNet-18 sweep of {SWEPT_INPUTS:,} inputs, as a whole command",
        ["bare images/s", "swept inputs/s", "ratio"],
        (turn() for _ in range(3)),
    )


def run(bench: Bench) -> None:
    beside_the_peer(bench)
    sweep_over_bare(bench)
