"""Differential testing against float16 and int8 copies, and ranking snapshots of one training."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.findings import RUNS, SEEDS
from bench.harness import Bench, spread, table
from bench.models import Subject, fuzz, stored_preprocess, subject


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


def snapshots(bench: Bench, each: Subject) -> list[Subject]:
    """After the first, second and last of four epochs, on the subject's training data."""
    final = bench.work / f"{each.name}-trained.onnx"
    if not final.exists():
        flags = ["--data", each.train, "--epochs", 4, "--snapshots", "--device", bench.device]
        bench.nnfuzz("train", "--arch", each.name, *flags, "--out", final)
    files = [*sorted(bench.work.glob(f"{final.stem}?epoch*.onnx"))[:2], final]
    return [
        replace(each, name=file.stem, model=file, preprocess=stored_preprocess(file))
        for file in files
    ]


def ranking(bench: Bench, name: str, guides: list[str], runs: int) -> list[list[str]]:
    trained = snapshots(bench, subject(bench, name))
    files = [each.model for each in trained]

    def scores(guide: str) -> Any:
        fuzz(bench, trained[-1], "--guide", guide, "--runs", runs)
        ranked = bench.nnfuzz(
            "compare", *files, "--data", trained[-1].test, "--suite", "run", "--max-tests", 20_000
        )
        return sorted(ranked["models"], key=lambda entry: files.index(Path(entry["model"])))

    def cells(entries: Any, key: str) -> list[str]:
        values = [entry[key] for entry in entries]
        return [*(f"{value:.1%}" for value in values), f"{100 * (values[1] - values[0]):.1f}"]

    results = {guide: bench.saved(f"{name}-ranking-{guide}", scores, guide) for guide in guides}
    rows = [
        [name, f"{guide} suite", *cells(entries, "suite")] for guide, entries in results.items()
    ]
    return [[name, "test set", *cells(results[guides[0]], "clean")], *rows]


def ranking_table(rows: list[list[str]]) -> None:
    header = ["model", "scored on", "epoch 1", "epoch 2", "epoch 4", "points from 1 to 2"]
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
    ranking_table(ranking(bench, "lenet5", ["kmnc", "nbc", "margin"], RUNS))
