"""Fuzzing speed over bare ONNX Runtime inference, and memory over a long run."""

import statistics
import subprocess
from typing import Any

from bench.harness import BIN, Bench, table
from bench.models import CRITERIA, Subject, fuzz, subject

OTHER_GUIDES = [*(name for name in CRITERIA if name != "kmnc"), "margin"]


def bare(bench: Bench, each: Subject, batch: int, seconds: float) -> float:
    arguments = [each.model, bench.threads, batch, seconds, each.channels, each.side]
    cuda = ["cuda"] if bench.device != "cpu" else []
    return float(subprocess.check_output([str(BIN / "nnfuzz-bare"), *map(str, arguments), *cuda]))


def rate(bench: Bench, each: Subject, guide: str, seconds: float, *flags: object) -> Any:
    return fuzz(bench, each, "--guide", guide, "--time", seconds, *flags)


def against_bare(
    bench: Bench, name: str, batches: list[int], seconds: float, turns: int
) -> list[str]:
    each = subject(bench, name)
    batch = max(batches, key=lambda size: bare(bench, each, size, max(seconds / 8, 0.5)))
    # Turn about, so that both see the same machine.
    pairs = [
        (bare(bench, each, batch, seconds / 2), rate(bench, each, "kmnc", seconds))
        for _ in range(turns)
    ]
    yardstick = statistics.median(pair[0] for pair in pairs)
    fuzzing = statistics.median(run["inputs_per_second"] for _, run in pairs)
    ratio = statistics.median(run["inputs_per_second"] / bare_rate for bare_rate, run in pairs)
    last = pairs[-1][1]
    parallel = (last["seconds"] - last["serial_seconds"]) * bench.threads
    serial = last["serial_seconds"] / (last["serial_seconds"] + parallel)
    return [
        name,
        f"{yardstick:,.0f} ({batch})",
        f"{fuzzing:,.0f}",
        f"{ratio:.2f}×",
        f"{serial:.2%}",
        f"{1 / serial:,.0f}",
    ]


def ratio_table(rows: list[list[str]], threads: int) -> None:
    header = [
        "model",
        "bare images/s (best batch)",
        "KMNC inputs/s",
        "ratio",
        "serial share",
        "cores at half efficiency",
    ]
    table(f"KMNC-guided fuzzing over bare inference, {threads} threads", header, rows)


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
        against_bare(bench, "lenet5", [16, 32, 64, 128, 256], 4, 3),
        against_bare(bench, "resnet20", [2, 4, 8, 16, 32], 4, 3),
    ]
    ratio_table(rows, bench.threads)
    over_kmnc(bench, subject(bench, "lenet5"))
    growth(bench, subject(bench, "lenet5"), 1_000_000)
