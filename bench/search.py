"""Guided search beside random mutation at equal budgets, as medians over random seeds."""

import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

from bench.harness import Bench, table
from bench.models import CRITERIA, Subject, fuzz, judge_keeps, subject
from bench.speed import bare

SEEDS = range(5)
SCHEDULES = ["deephunter", "uniform", "tensorfuzz", "deeptest", "frontier"]
PHOTO_INPUTS = [800, 3200]  # 5 and 20 for each of ResNet-18's seeds


def repeats(bench: Bench, each: Subject, runs: int, *flags: str) -> list[Any]:
    name = f"search-{each.name}-{runs}-{'-'.join(flags)}"
    return [
        bench.saved(f"{name}-{seed}", fuzz, bench, each, "--runs", runs, "--seed", seed, *flags)
        for seed in SEEDS
    ]


def median(runs: list[Any], value: Callable[[Any], float]) -> float:
    return statistics.median(map(value, runs))


def broken(run: Any) -> int:
    return int(run["seeds"]["broken"])


def coverage_row(
    bench: Bench, each: Subject, runs: int, criterion: str, schedules: list[str]
) -> list[str]:
    def cell(*flags: str) -> str:
        found = repeats(bench, each, runs, *flags)
        level = median(found, lambda run: 100 * run["coverage"][criterion]["final"])
        return f"{level:.1f} ({median(found, broken):.0f})"

    guided = [
        cell("--guide", criterion, "--schedule", name) if name in schedules else ""
        for name in SCHEDULES
    ]
    return [each.name, criterion.upper(), cell("--guide", "none", "--track", "all"), *guided]


def coverage_rows(bench: Bench) -> Iterator[list[str]]:
    lenet, resnet = subject(bench, "lenet5"), subject(bench, "resnet20")
    for criterion in CRITERIA:
        yield coverage_row(bench, lenet, 100_000, criterion, SCHEDULES)
    for criterion in ("nbc", "snac"):
        yield coverage_row(bench, resnet, 20_000, criterion, ["frontier"])


def digit_row(bench: Bench, guide: str) -> list[str]:
    def measure(seed: int) -> Any:
        flags = ["--guide", guide, "--runs", 100_000, "--seed", seed]
        return {**fuzz(bench, subject(bench, "lenet5"), *flags), "kept": judge_keeps(bench)}

    runs = [bench.saved(f"search-digits-{guide}-{seed}", measure, seed) for seed in SEEDS]
    return [guide, f"{median(runs, broken):.0f}", f"{median(runs, lambda run: run['kept']):.1%}"]


def photo_row(bench: Bench, guide: str) -> list[str]:
    def measure(seed: int) -> Any:
        flags = ["--guide", guide, "--runs", PHOTO_INPUTS[0], "--seed", seed]
        out = f"photos-{guide}-{seed}"
        first = fuzz(bench, subject(bench, "resnet18"), *flags, out=out)
        return [first, bench.nnfuzz("resume", out, "--runs", PHOTO_INPUTS[1])]

    runs = [bench.saved(f"search-photos-{guide}-{seed}", measure, seed) for seed in SEEDS[:3]]
    counts = [median([run[i] for run in runs], broken) for i in range(len(PHOTO_INPUTS))]
    return [guide, *(f"{count:.0f} of {runs[0][0]['seeds']['used']}" for count in counts)]


def whole_command(bench: Bench) -> list[str]:
    each = subject(bench, "resnet18")

    def seconds(*flags: object) -> tuple[float, Any]:
        start = time.perf_counter()
        found = bench.nnfuzz(
            "fuzz", *each.flags, "--seeds", each.seeds, "--out", "run", "--force", *flags
        )
        return time.perf_counter() - start, found

    ratios = []
    for _ in range(3):
        rate = bare(bench, each, 1, 3)
        took, found = seconds("--runs", 250)
        ratios.append(took * rate / (found["inputs"] + found["seeds"]["given"]))
    return [f"{statistics.median(ratios):.2f}×", f"{seconds('--time', '20s')[0]:.1f} s"]


def run(bench: Bench) -> None:
    header = ["model", "criterion", "none", *SCHEDULES]
    table("Coverage in percent, and seeds broken", header, coverage_rows(bench))
    guides = ("none", "margin")
    table(
        "LeNet-5, 100,000 inputs",
        ["guide", "seeds broken", "label kept"],
        (digit_row(bench, guide) for guide in guides),
    )
    table(
        "ResNet-18, seeds broken, three random seeds",
        ["guide", *(f"{count:,} inputs" for count in PHOTO_INPUTS)],
        (photo_row(bench, guide) for guide in guides),
    )
    table(
        "ResNet-18, as whole commands",
        ["--runs 250, over bare inference on those and the seeds", "--time 20s"],
        [whole_command(bench)],
    )
