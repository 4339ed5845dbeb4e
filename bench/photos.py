"""Two ImageNet models under ImageNet-C's corruptions, and the search for the mildest condition."""

from typing import Any

from bench.harness import Bench, table
from bench.models import fuzz, subject

MODELS = ["resnet50", "resnet18"]
# Each condition meets every photo about twice, at two of its five severities.
SWEPT_INPUTS = 6200
SEARCHED_INPUTS = [500, 1500]
SEARCHED_SEEDS = 100


def percents(rate: Any) -> list[str]:
    return [f"{100 * rate['value']:.1f}", f"{100 * rate['low']:.0f}–{100 * rate['high']:.0f}"]


def imagenet_c(bench: Bench) -> None:
    first, second = (subject(bench, name) for name in MODELS)
    flags = ["--against", second.model, "--data", first.test, "--conditions", "imagenet-c"]
    words = [
        "sweep",
        *first.flags,
        *flags,
        "--runs",
        SWEPT_INPUTS,
        "--out",
        "imagenet-c",
        "--force",
    ]
    found = bench.saved("imagenet-c", bench.nnfuzz, *words)
    models = [found, *found["against"]]
    rates = [
        {
            "clean": model["clean"],
            **{one["name"]: one["accuracy"] for one in model["conditions"]},
            "all 15": model["accuracy"],
        }
        for model in models
    ]
    rows = [[name, *(cell for own in rates for cell in percents(own[name]))] for name in rates[0]]
    mce = ["mCE", *(cell for model in models for cell in (f"{100 * model['mce']:.1f}", ""))]
    header = ["condition", *(cell for name in MODELS for cell in (name, "95% interval"))]
    table("Accuracy, %", header, [*rows, mce])


def mildest_row(bench: Bench, runs: int, guide: str) -> list[object]:
    flags = ["--mutation", "real", "--guide", guide, "--runs", runs, "--max-seeds", SEARCHED_SEEDS]
    found = bench.saved(f"real-{guide}-{runs}", fuzz, bench, subject(bench, "resnet18"), *flags)
    seeds = found["seeds"]
    return [
        f"{runs:,}",
        guide,
        f"{seeds['broken']} of {seeds['used']}",
        f"{found['median_severity']:g}",
    ]


def run(bench: Bench) -> None:
    table(
        "ResNet-18 under --mutation real",
        ["inputs", "guide", "seeds broken", "median severity"],
        (
            mildest_row(bench, runs, guide)
            for runs in SEARCHED_INPUTS
            for guide in ("none", "margin")
        ),
    )
    imagenet_c(bench)
