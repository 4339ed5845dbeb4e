"""DeepHunter's experiments on all its models, beside unguided and margin search."""

from collections.abc import Callable, Iterator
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
    "mobilenet": (10_000, 0),
    "resnet50": (10_000, 0),
}
# The same against float16 weights, where every input is run twice.
HALF_BUDGETS = {
    **dict.fromkeys(LENETS, (100_000, 0)),
    "resnet20": (20_000, 200),
    "vgg16": (5000, 50),
    "mobilenet-float": (10_000, 0),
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


def coverage_row(bench: Bench, each: Subject, criterion: str) -> list[str]:
    def level(guide: str, when: str) -> str:
        runs = runs_of(bench, each, guide)
        return spread((100 * run["coverage"][criterion][when] for run in runs), "{:.1f}")

    finals = [level(guide, "final") for guide in (criterion, "none", "margin")]
    return [criterion, each.name, level(criterion, "initial"), *finals]


def errors_row(bench: Bench, each: Subject, count: Callable[[Any], int]) -> list[str]:
    return [each.name, *(spread(map(count, runs_of(bench, each, guide))) for guide in GUIDES)]


def half_row(bench: Bench, each: Subject, ratio: float) -> list[str]:
    runs, most = HALF_BUDGETS[each.name]
    seeds = SEEDS if each.name in LENETS else SEEDS[:1]
    repeats = [
        [against_half(bench, each, ratio, guide, runs, seed, most) for seed in seeds]
        for guide in HALF_GUIDES
    ]
    cells = [spread(run["seeds"]["broken"] for run in found) for found in repeats]
    return [each.name, f"{repeats[0][0]['seeds']['used']:,}", f"{runs:,}", f"{ratio:.0%}", *cells]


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
    table(
        "Seeds broken",
        ["model", *GUIDES],
        (errors_row(bench, each, lambda run: run["seeds"]["broken"]) for each in subjects),
    )
    table(
        "Findings",
        ["model", *GUIDES],
        (errors_row(bench, each, lambda run: run["findings"]) for each in subjects),
    )
    table(
        "Coverage, %",
        ["criterion", "model", "seeds", "guided", "unguided", "margin"],
        (coverage_row(bench, each, criterion) for criterion in CRITERIA for each in subjects),
    )
    table(
        "Seeds that disagree with float16 weights",
        ["model", "seeds", "inputs", "weights rounded", *HALF_GUIDES],
        (half_row(bench, subject(bench, name), r) for name in HALF_BUDGETS for r in (0.01, 0.5, 1)),
    )
    table(
        f"KMNC in 30 s on {bench.threads} threads, wide ranges",
        ["model", "inputs", "KMNC", "the paper's, in 24 hours"],
        wide_rows(bench),
    )
