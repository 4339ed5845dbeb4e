"""DeepHunter's experiments on all its models, beside unguided and margin search."""

from collections.abc import Iterator
from typing import Any

from bench.findings import RUNS, SEEDS, judged_run
from bench.harness import Bench, spread, table
from bench.models import CRITERIA, LENETS, Subject, fuzz, subject
from bench.signoff import against_half

GUIDES = [*CRITERIA, "none", "margin"]
# Inputs a run, and the most seeds to take (0 for all).
BUDGETS = {
    **dict.fromkeys(LENETS, (RUNS, 0)),
    "resnet20": (50_000, 0),
    "vgg16": (15_000, 200),
    "mobilenet": (5000, 0),
    "resnet50": (1000, 40),
}
# The same against float16 weights, where every input is run twice.
HALF_BUDGETS = {
    **dict.fromkeys(LENETS, (100_000, 0)),
    "resnet20": (20_000, 200),
    "vgg16": (5000, 50),
    "mobilenet-float": (3000, 20),
    "resnet50": (500, 5),
}
HALF_GUIDES = ["kmnc", "none", "margin"]
PAPER_KMNC = {"lenet1": 0.922, "lenet4": 0.759, "lenet5": 0.784}


def runs_of(bench: Bench, each: Subject, guide: str) -> list[Any]:
    runs, most = BUDGETS[each.name]
    if each.name in LENETS:
        return [judged_run(bench, each, guide, runs, seed) for seed in SEEDS]
    flags = ["--guide", guide, "--track", "all", "--runs", runs, "--max-seeds", most]
    return [bench.saved(f"{each.name}-{guide}-{runs}", fuzz, bench, each, *flags)]


def model_row(bench: Bench, each: Subject) -> list[str]:
    flags = [*each.flags, "--data", each.test, "--device", bench.device]
    found = bench.saved(f"{each.name}-inspect", bench.nnfuzz, "inspect", *flags)
    used = runs_of(bench, each, "none")[0]["seeds"]["used"]
    accuracy = f"{found['accuracy']:.1%} of {found['images']:,}"
    return [each.name, f"{found['neurons']:,}", accuracy, f"{used:,}", f"{BUDGETS[each.name][0]:,}"]


def coverage_row(bench: Bench, each: Subject) -> list[str]:
    def level(guide: str, criterion: str, when: str) -> str:
        return spread(
            (100 * run["coverage"][criterion][when] for run in runs_of(bench, each, guide)),
            "{:.1f}",
        )

    def cell(name: str) -> str:
        others = "; ".join(level(guide, name, "final") for guide in ("none", "margin"))
        return f"{level(name, name, 'initial')} → {level(name, name, 'final')} ({others})"

    return [each.name, *map(cell, CRITERIA)]


def errors_row(bench: Bench, each: Subject) -> list[str]:
    def cell(runs: list[Any]) -> str:
        broken = spread(run["seeds"]["broken"] for run in runs)
        findings = spread(run["findings"] for run in runs)
        return f"{broken} ({findings})"

    return [each.name, *(cell(runs_of(bench, each, guide)) for guide in GUIDES)]


def half_row(bench: Bench, each: Subject) -> list[str]:
    runs, most = HALF_BUDGETS[each.name]
    seeds = SEEDS if each.name in LENETS else SEEDS[:1]

    def repeats(ratio: float, guide: str) -> list[Any]:
        return [against_half(bench, each, ratio, guide, runs, seed, most) for seed in seeds]

    def cell(ratio: float) -> str:
        return " / ".join(
            spread(run["seeds"]["broken"] for run in repeats(ratio, guide)) for guide in HALF_GUIDES
        )

    cells = [cell(ratio) for ratio in (0.01, 0.5, 1)]
    used = repeats(1, "none")[0]["seeds"]["used"]
    return [each.name, f"{used:,}", f"{runs:,}", *cells]


def wide_rows(bench: Bench) -> Iterator[list[str]]:
    for name, paper in PAPER_KMNC.items():
        flags = ["--guide", "kmnc", "--mutation", "wide", "--time", "30s"]
        found = bench.saved(f"{name}-wide", fuzz, bench, subject(bench, name), *flags)
        yield [
            name,
            f"{found['inputs']:,}",
            f"{found['coverage']['kmnc']['final']:.1%}",
            f"{paper:.1%}",
        ]


def run(bench: Bench) -> None:
    subjects = [subject(bench, name) for name in BUDGETS]
    table(
        "Models",
        ["model", "neurons", "accuracy", "seeds used", "inputs a run"],
        (model_row(bench, s) for s in subjects),
    )
    title = "Coverage, %: seeds → guided by that criterion (unguided; margin)"
    table(title, ["model", *CRITERIA], (coverage_row(bench, each) for each in subjects))
    table(
        "Seeds broken (findings)",
        ["model", *GUIDES],
        (errors_row(bench, each) for each in subjects),
    )
    table(
        "Seeds that disagree with float16 weights: " + " / ".join(HALF_GUIDES),
        ["model", "seeds", "inputs", "1%", "50%", "100%"],
        (half_row(bench, subject(bench, name)) for name in HALF_BUDGETS),
    )
    table(
        f"KMNC in 30 s on {bench.threads} threads, wide ranges",
        ["model", "inputs", "KMNC", "the paper's, in 24 hours"],
        wide_rows(bench),
    )
