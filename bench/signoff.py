"""Differential testing against float16 and int8 copies, and ranking snapshots of one training."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.findings import RUNS, SEEDS
from bench.harness import Bench, spread, table
from bench.models import Subject, fuzz, stored_preprocess, subject

SUITES = [("margin", "safe"), ("kmnc", "safe"), ("kmnc", "wide"), ("nbc", "wide")]


def against_half(
    bench: Bench, each: Subject, ratio: float, guide: str, runs: int, seed: int, most_seeds: int = 0
) -> Any:
    def measure() -> Any:
        bench.nnfuzz(
            "quantize",
            each.model,
            "--ratio",
            ratio,
            "--seed",
            seed,
            "--out",
            "half.onnx",
            "--force",
        )
        flags = ["--guide", guide, "--runs", runs, "--seed", seed, "--max-seeds", most_seeds]
        return fuzz(bench, each, "--against", "half.onnx", *flags)

    return bench.saved(f"{each.name}-half{ratio}-{guide}-{runs}-{seed}", measure)


def against_int8(bench: Bench, each: Subject, runs: int) -> list[str]:
    other = bench.data / f"models/{each.name}-int8.onnx"
    flags = ["--against", other, "--seeds", each.test, "--runs", runs, "--out", "run", "--force"]
    summary = bench.saved(f"{each.name}-int8", bench.nnfuzz, "fuzz", *each.flags, *flags)
    result = summary["against"][0]
    rates = [
        "{disagreement:.2%} ({low:.2%} to {high:.2%})".format(**result[part])
        for part in ("clean", "unguided")
    ]
    searched = f"{result['seeds']:,} of {summary['seeds']['used']:,}"
    worst = "{tensor}, {snr_db:.1f} dB".format(**result["blame"][0])
    return [each.name, f"{runs:,}", *rates, searched, f"{result['confident_seeds']:,}", worst]


def snapshots(bench: Bench, each: Subject, augment: str) -> list[Subject]:
    """After the first, second and last of four epochs, on the subject's training data."""
    final = bench.work / f"{each.name}-{augment}.onnx"
    if not final.exists():
        flags = ["--data", each.train, "--epochs", 4, "--augment", augment, "--snapshots"]
        bench.nnfuzz("train", "--arch", each.name, *flags, "--threads", 1, "--out", final)
    files = [final.with_suffix(".epoch-1.onnx"), final.with_suffix(".epoch-2.onnx"), final]
    return [
        replace(each, name=file.stem, model=file, preprocess=stored_preprocess(file))
        for file in files
    ]


def ranking(bench: Bench, name: str, augment: str = "none") -> list[list[str]]:
    trained = snapshots(bench, subject(bench, name), augment)
    files, best = [each.model for each in trained], trained[-1]

    def scores(guide: str, mutation: str) -> Any:
        fuzz(
            bench,
            best,
            "--guide",
            guide,
            "--mutation",
            mutation,
            "--track",
            "kmnc" if guide == "margin" else "none",
            "--runs",
            RUNS,
        )
        flags = ["--data", best.test, "--suite", "run", "--max-tests", 20_000]
        ranked = bench.nnfuzz("compare", *files, *flags)["models"]
        return sorted(ranked, key=lambda entry: files.index(Path(entry["model"])))

    def row(scored_on: str, entries: Any, key: str) -> list[str]:
        values = [entry[key] for entry in entries]
        width = 100 * (max(values) - min(values))
        return [
            f"{name}, {augment}",
            scored_on,
            *(f"{value:.1%}" for value in values),
            f"{width:.1f}",
        ]

    results = {
        ", ".join(suite): bench.saved(f"{best.name}-ranking-{suite}", scores, *suite)
        for suite in SUITES
    }
    rows = [row(suite, entries, "suite") for suite, entries in results.items()]
    return [row("test set", next(iter(results.values())), "clean"), *rows]


def ranking_table(rows: list[list[str]]) -> None:
    header = ["model, augmentation", "scored on", "epoch 1", "epoch 2", "epoch 4", "spread"]
    table("Three snapshots of one training; the suite is made on the last", header, rows)


def run(bench: Bench) -> None:
    lenet = subject(bench, "lenet5")
    rows = []
    for guide in ("none", "margin"):
        found = [against_half(bench, lenet, 1, guide, RUNS, seed) for seed in SEEDS]
        rows.append([guide, spread(each["seeds"]["broken"] for each in found)])
    table(
        "LeNet-5 against float16 weights, 300,000 inputs, 3 random seeds", ["guide", "seeds"], rows
    )
    table(
        "Against int8, on the test set",
        [
            "model",
            "inputs",
            "clean rate",
            "unguided rate",
            "seeds searched out",
            "with a confident flip",
            "worst layer",
        ],
        [against_int8(bench, lenet, RUNS), against_int8(bench, subject(bench, "resnet20"), 20_000)],
    )
    ranking_table(ranking(bench, "lenet5") + ranking(bench, "lenet5", "affine"))
