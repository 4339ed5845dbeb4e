"""Fuzzing speed over bare ONNX Runtime inference, and memory over a long run."""

import functools
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from bench.harness import BIN, Bench, table
from bench.models import CRITERIA, Subject, fuzz, subject

OTHER_GUIDES = [*(name for name in CRITERIA if name != "kmnc"), "margin"]


@functools.cache
def newest_runtime(bench: Bench) -> Path:
    """The library of the newest ONNX Runtime on PyPI, whichever nnfuzz itself runs."""
    package = "onnxruntime" if bench.device == "cpu" else "onnxruntime-gpu"
    folder = bench.work / f"newest-{package}"
    options = [
        "--quiet",
        "--root-user-action=ignore",
        "--no-deps",
        "--upgrade",
        "--target",
        str(folder),
    ]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, package], check=True)
    [library] = folder.glob("onnxruntime/capi/libonnxruntime.so*")
    print(f"Bare inference is {library.name}.")
    return library


def bare(bench: Bench, each: Subject, batch: int, seconds: float, threads: int = 0) -> float:
    arguments = [each.model, threads or bench.threads, batch, seconds, each.channels, each.side]
    cuda = ["cuda"] if bench.device != "cpu" else []
    command = [BIN / "nnfuzz-bare", newest_runtime(bench), *arguments, *cuda]
    return float(subprocess.check_output(list(map(str, command))))


def rate(bench: Bench, each: Subject, guide: str, seconds: float, *flags: object) -> Any:
    return fuzz(bench, each, "--guide", guide, "--time", seconds, "--max-seeds", 0, *flags)


def against_bare(
    bench: Bench, name: str, batches: list[int], seconds: float, turns: int
) -> list[str]:
    each = subject(bench, name)
    tries: dict[int, list[float]] = {size: [] for size in batches}
    for size in batches * 3:
        tries[size].append(bare(bench, each, size, max(seconds / 8, 0.3), 1))
    batch = max(batches, key=lambda size: statistics.median(tries[size]))

    def turn(threads: int) -> tuple[float, Any]:
        """One after the other, so that both see the same machine."""
        yardstick = bare(bench, each, batch, seconds, threads)
        runs = float(f"{yardstick * seconds:.1g}")
        return yardstick, fuzz(
            bench, each, "--guide", "kmnc", "--runs", int(runs), "--threads", threads
        )

    pairs = [(turn(1), turn(bench.threads)) for _ in range(turns)]
    alone, together = (
        statistics.median(pair[i][1]["inputs_per_second"] / pair[i][0] for pair in pairs)
        for i in (0, 1)
    )
    last = pairs[-1][1][1]
    parallel = (last["seconds"] - last["serial_seconds"]) * bench.threads
    return [
        name,
        f"{pairs[-1][0][1]['inputs']:,}",
        f"{statistics.median(pair[0][0] for pair in pairs):,.0f} ({batch})",
        f"{alone:.2f}×",
        f"{together:.2f}×",
        f"{together / alone:.2f}",
        f"{last['serial_seconds'] / (last['serial_seconds'] + parallel):.2%}",
    ]


def ratio_table(rows: list[list[str]], threads: int) -> None:
    header = ["model", "inputs on one thread", "bare images/s on one thread (batch)"]
    header += ["one thread", f"{threads} threads"]
    table("KMNC-guided fuzzing over bare inference", [*header, "scaling", "serial share"], rows)


def whole_commands(bench: Bench) -> None:
    """From the start of the process to its end. The file takes one image at a time."""
    photos = bench.data / "coco"
    model = bench.data / "models/detect/yolox_nano.onnx"
    each = Subject("yolox", model, "", photos, photos, photos, 3, 416)
    copy = bench.work / "yolox-float16-weights.onnx"
    bench.nnfuzz("quantize", model, "--out", copy, "--force")
    reframed = ["--baseline", model, "--baseline-preprocess", "raw:bgr:letterbox=corner:bicubic"]

    def turn(command: str, models: int, *flags: object) -> tuple[float, int, float]:
        before = bare(bench, each, 1, 3)
        began = time.monotonic()
        summary = bench.nnfuzz(
            command, model, "--data", photos, "--out", "run", "--force", *flags, allowed=[1]
        )
        seconds = time.monotonic() - began
        yardstick = (before + bare(bench, each, 1, 3)) / 2
        return models * summary["inputs"] / seconds / yardstick, summary["inputs"], seconds

    def ratio(name: str, command: str, models: int, *flags: object) -> list[str]:
        low, (share, inputs, seconds), high = sorted(
            turn(command, models, *flags) for _ in range(3)
        )
        return [
            name,
            f"{inputs:,}",
            f"{seconds:.1f}",
            f"{share:.2f}×",
            f"{low[0]:.2f}–{high[0]:.2f}",
        ]

    table(
        f"YOLOX-nano from start to report, on {bench.threads} threads",
        ["command", "inputs", "seconds", "over bare inference", "range of three"],
        [
            ratio("`sweep`", "sweep", 1),
            ratio("`check` against a copy with rounded weights", "check", 2, "--baseline", copy),
            ratio("`check` of two models that frame photos differently", "check", 2, *reframed),
        ],
    )


def over_kmnc(bench: Bench, each: Subject) -> None:
    def speed(guide: str, *flags: object) -> float:
        return float(rate(bench, each, guide, 2, *flags)["inputs_per_second"])

    def ratio(guide: str, *flags: object) -> float:
        """Each run beside a KMNC run of its own, since the machine drifts between them."""
        return statistics.median(speed(guide, *flags) / speed("kmnc") for _ in range(3))

    row = [*map(ratio, OTHER_GUIDES), 1 / ratio("kmnc", "--threads", 1)]
    header = [*OTHER_GUIDES, f"{bench.threads} threads over one"]
    table("LeNet-5: other guides over KMNC", header, [[f"{value:.2f}×" for value in row]])


def growth(bench: Bench, each: Subject, runs: int) -> None:
    """The last tenth of a long run is timed on its own, by resuming."""
    rows = []
    summary = fuzz(bench, each, "--guide", "kmnc", "--runs", runs)
    earlier = {"inputs": 0, "seconds": 0}
    for total in (runs, 9 * runs, 10 * runs):
        if total > runs:
            earlier, summary = summary, bench.nnfuzz("resume", "run", "--runs", total)
        speed = (summary["inputs"] - earlier["inputs"]) / (summary["seconds"] - earlier["seconds"])
        size = sum(file.stat().st_size for file in (bench.work / "run").iterdir()) / 2**20
        rows.append(
            [
                f"{earlier['inputs']:,} to {total:,}",
                f"{speed:,.0f}",
                f"{summary['peak_mb']:.0f}",
                f"{size:.0f}",
            ]
        )
    table(
        f"{each.name} with KMNC, as a run grows",
        ["inputs", "inputs/s", "peak memory, MB", "run folder, MB"],
        rows,
    )


def run(bench: Bench) -> None:
    rows = [
        against_bare(bench, "lenet5", [16, 32, 64, 128, 256], 2, 9),
        # Early on, most mutants add coverage and are stored.
        against_bare(bench, "lenet5", [32, 64], 12, 3),
        against_bare(bench, "resnet20", [2, 4, 8, 16, 32], 2, 9),
    ]
    ratio_table(rows, bench.threads)
    whole_commands(bench)
    over_kmnc(bench, subject(bench, "lenet5"))
    growth(bench, subject(bench, "lenet5"), 1_000_000)
