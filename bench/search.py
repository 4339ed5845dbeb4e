"""Guided search beside random mutation at equal budgets, as medians over random seeds."""

import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bench import charts
from bench.harness import Bench, table
from bench.models import CRITERIA, Subject, fuzz, judge_keeps, subject
from bench.speed import bare

SEEDS = range(5)
SCHEDULES = ["deephunter", "uniform", "tensorfuzz", "deeptest", "frontier"]
GUIDES = ["none", "margin", "gradient"]
PHOTO_INPUTS = [800, 3200]  # 5 and 20 for each of ResNet-18's seeds
PHOTO_SECONDS = [40, 160]
DRIVEN = [("lenet5", 10_000), ("lenet5", 100_000), ("resnet20", 10_000)]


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


def by_schedule(
    bench: Bench, name: str, runs: int, criterion: str, schedules: list[str]
) -> dict[str, tuple[float, float]]:
    """Seeds broken and coverage in percent, for random mutation and for each schedule."""

    def point(*flags: str) -> tuple[float, float]:
        found = repeats(bench, subject(bench, name), runs, *flags)
        level = median(found, lambda run: 100 * run["coverage"][criterion]["final"])
        return median(found, broken), level

    guided = {one: point("--guide", criterion, "--schedule", one) for one in schedules}
    return {"none": point("--guide", "none", "--track", "all"), **guided}


def compare_schedules(bench: Bench) -> None:
    panels = {
        f"LeNet-5, {one.upper()}": by_schedule(bench, "lenet5", 100_000, one, SCHEDULES)
        for one in CRITERIA
    } | {
        f"ResNet-20, {one.upper()}": by_schedule(bench, "resnet20", 20_000, one, ["frontier"])
        for one in ("nbc", "snac")
    }
    table(
        "Schedules",
        ["model, criterion", "schedule", "seeds broken", "coverage, %"],
        (
            [title, schedule, f"{count:.0f}", f"{level:.1f}"]
            for title, points in panels.items()
            for schedule, (count, level) in points.items()
        ),
    )
    charts.coverage_against_broken(bench.work / "schedules.svg", panels)


def digit_row(bench: Bench, guide: str, runs: int, *more: str) -> list[str]:
    def measure(seed: int) -> Any:
        flags = ["--guide", guide, "--runs", runs, "--seed", seed, *more]
        return {**fuzz(bench, subject(bench, "lenet5"), *flags), "kept": judge_keeps(bench)}

    name = " ".join([guide, *more])
    found = [bench.saved(f"search-digits-{name}-{runs}-{seed}", measure, seed) for seed in SEEDS]
    kept = median(found, lambda run: run["kept"])
    return [name, f"{runs:,}", f"{median(found, broken):.0f}", f"{kept:.1%}"]


def photo_row(bench: Bench, guide: str) -> list[str]:
    def measure(seed: int) -> Any:
        flags = ["--guide", guide, "--runs", PHOTO_INPUTS[0], "--seed", seed]
        out = f"photos-{guide}-{seed}"
        first = fuzz(bench, subject(bench, "resnet18"), *flags, out=out)
        return [first, bench.nnfuzz("resume", out, "--runs", PHOTO_INPUTS[1])]

    runs = [bench.saved(f"search-photos-{guide}-{seed}", measure, seed) for seed in SEEDS]
    counts = [median([run[i] for run in runs], broken) for i in range(len(PHOTO_INPUTS))]
    return [guide, *(f"{count:.0f} of {runs[0][0]['seeds']['used']}" for count in counts)]


def timed_rows(bench: Bench, seconds: int) -> Iterator[list[str]]:
    """The guides take turns, since the machine's speed drifts."""
    runs: dict[str, list[Any]] = {"none": [], "gradient": []}
    for seed in SEEDS:
        for guide, found in runs.items():
            flags = ["--guide", guide, "--seed", seed, "--max-seeds", 0, "--threads", 1]
            flags += ["--time", f"{seconds}s"]
            name = f"search-timed-{seconds}-{guide}-{seed}"
            found.append(bench.saved(name, fuzz, bench, subject(bench, "resnet18"), *flags))
    for guide, found in runs.items():
        yield [
            f"{seconds}s",
            guide,
            f"{median(found, lambda run: run['cpu_seconds']):.1f}",
            f"{median(found, lambda run: run['inputs']):,.0f}",
            f"{median(found, broken):.0f} of {found[0]['seeds']['used']}",
        ]


def median_distance(bench: Bench, *flags: str) -> float:
    """Of the last run's exported findings from their seeds, in grey levels."""
    bench.nnfuzz("export", "run", "--what", "corpus", "--out", "corpus.npz", "--force")
    bench.nnfuzz("export", "run", "--out", "findings.npz", "--force", *flags)
    with np.load(bench.work / "corpus.npz") as corpus:
        # A corpus begins with the seeds.
        seeds = dict(zip(corpus["seed"][::-1], corpus["x"][::-1], strict=True))
    with np.load(bench.work / "findings.npz") as found:
        change = found["x"] - np.array([seeds[row] for row in found["seed"]], float)
    return float(np.median(np.sqrt((change**2).mean((1, 2, 3)))))


def distance_row(bench: Bench, guide: str) -> list[str]:
    def measure(seed: int) -> Any:
        flags = ["--guide", guide, "--seed", seed, "--max-seeds", 28, "--runs", 500]
        found = fuzz(bench, subject(bench, "resnet18"), *flags)
        return {
            **found,
            "distances": [median_distance(bench), median_distance(bench, "--minimize")],
        }

    runs = [bench.saved(f"search-distance-{guide}-{seed}", measure, seed) for seed in SEEDS]
    distances = zip(*(run["distances"] for run in runs), strict=True)
    return [
        guide,
        f"{median(runs, broken):.0f} of {runs[0]['seeds']['used']}",
        *(f"{statistics.median(each):.0f}" for each in distances),
    ]


def driven_row(bench: Bench, name: str, runs: int) -> list[str]:
    cells = []
    for guide in ("snac", "snac,gradient"):
        found = repeats(
            bench, subject(bench, name), runs, "--guide", guide, "--schedule", "frontier"
        )
        cells.append(f"{median(found, lambda run: run['coverage']['snac']['final']):.1%}")
    return [name, f"{runs:,}", *cells]


def nlc_row(bench: Bench, guide: str) -> list[str]:
    found = repeats(bench, subject(bench, "lenet5"), 100_000, "--guide", guide, "--track", "nlc")
    levels = zip(*(run["coverage"]["nlc"].values() for run in found), strict=True)
    cells = [f"{statistics.median(each):.1f}" for each in levels]
    return [guide, *cells, f"{median(found, broken):.0f}"]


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
    compare_schedules(bench)
    table(
        "SNAC of frontier search",
        ["model", "inputs", "alone", "with gradients"],
        (driven_row(bench, *each) for each in DRIVEN),
    )
    table(
        "NLC of LeNet-5, 100,000 inputs",
        ["guide", "seeds", "final", "seeds broken"],
        (nlc_row(bench, guide) for guide in ("none", "nlc")),
    )
    table(
        "LeNet-5",
        ["guide", "inputs", "seeds broken", "label kept"],
        [
            *(digit_row(bench, guide, 100_000) for guide in GUIDES),
            digit_row(bench, "margin", 100_000, "--no-softening"),
            digit_row(bench, "margin", 500_000),
        ],
    )
    table(
        "ResNet-18, seeds broken",
        ["guide", *(f"{count:,} inputs" for count in PHOTO_INPUTS)],
        (photo_row(bench, guide) for guide in GUIDES),
    )
    table(
        "ResNet-18, in the same time on one thread",
        ["--time", "guide", "CPU seconds", "inputs", "seeds broken"],
        (row for seconds in PHOTO_SECONDS for row in timed_rows(bench, seconds)),
    )
    table(
        "ResNet-18, 500 inputs: grey levels from a finding to its seed",
        ["guide", "seeds broken", "as exported", "minimized"],
        (distance_row(bench, guide) for guide in GUIDES),
    )
    table(
        "ResNet-18, as whole commands",
        ["--runs 250, over bare inference on those and the seeds", "--time 20s"],
        [whole_command(bench)],
    )
