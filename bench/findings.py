"""What each guide finds on LeNet-5 at one budget, and whether a judge keeps the labels."""

from typing import Any

from bench.harness import Bench, spread, table
from bench.models import CRITERIA, Subject, fuzz, judge_keeps, subject

SEEDS = (0, 1, 2)
GUIDES = ["none", *CRITERIA, "margin", "kmnc,margin"]
RUNS = 300_000


def judged_run(bench: Bench, each: Subject, guide: str, runs: int, seed: int) -> Any:
    """A saved run of a LeNet that tracks every criterion, with the judge's share as `kept`."""

    def measure() -> Any:
        summary = fuzz(
            bench, each, "--guide", guide, "--track", "all", "--runs", runs, "--seed", seed
        )
        return {**summary, "kept": judge_keeps(bench)}

    return bench.saved(f"{each.name}-{guide}-{runs}-{seed}", measure)


def row(bench: Bench, each: Subject, guide: str, runs: int) -> list[str]:
    found = [judged_run(bench, each, guide, runs, seed) for seed in SEEDS]
    return [
        guide,
        f"{runs:,}",
        spread(run["seeds"]["broken"] for run in found),
        spread(run["findings"] for run in found),
        spread((run["kept"] for run in found), "{:.0%}"),
        spread((run["coverage"]["kmnc"]["final"] for run in found), "{:.1%}"),
    ]


def run(bench: Bench) -> None:
    each = subject(bench, "lenet5")
    budgets = [*((guide, RUNS) for guide in GUIDES), ("kmnc", 1_500_000)]
    table(
        "LeNet-5, 1,000 seeds, safe ranges, 3 random seeds",
        ["guide", "inputs", "seeds broken", "findings", "label kept by the judge", "KMNC"],
        (row(bench, each, guide, runs) for guide, runs in budgets),
    )
