"""Differential testing against float16 and int8 copies."""

from typing import Any

from bench.findings import RUNS, SEEDS
from bench.harness import Bench, spread, table
from bench.models import Subject, fuzz, subject


def against_half(
    bench: Bench, each: Subject, ratio: float, guide: str, runs: int, seed: int, most_seeds: int = 0
) -> Any:
    def measure() -> Any:
        share = ["--ratio", ratio, "--seed", seed]
        bench.nnfuzz("quantize", each.model, *share, "--out", "half.onnx", "--force")
        flags = ["--guide", guide, "--runs", runs, "--seed", seed, "--max-seeds", most_seeds]
        return fuzz(bench, each, "--against", "half.onnx", *flags)

    return bench.saved(f"{each.name}-half{ratio}-{guide}-{runs}-{seed}", measure)


def against_int8(bench: Bench, each: Subject, runs: int) -> list[str]:
    other = bench.data / f"models/{each.name}-int8.onnx"
    flags = ["--against", other, "--seeds", each.test, "--runs", runs, "--out", "run", "--force"]
    flags += ["--device", bench.device]
    summary = bench.saved(f"{each.name}-int8", bench.nnfuzz, "fuzz", *each.flags, *flags)
    result = summary["against"][0]
    rates = [
        form.format(**result[part])
        for part in ("clean", "unguided")
        for form in ("{disagreement:.2%}", "{low:.2%} to {high:.2%}")
    ]
    searched = f"{result['seeds']:,} of {summary['seeds']['used']:,}"
    worst = "{tensor}, {snr_db:.1f} dB".format(**result["blame"][0])
    return [each.name, f"{runs:,}", *rates, searched, f"{result['confident_seeds']:,}", worst]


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
            "95% interval",
            "unguided rate",
            "95% interval",
            "seeds searched out",
            "with a confident flip",
            "worst layer",
        ],
        [against_int8(bench, lenet, RUNS), against_int8(bench, subject(bench, "resnet20"), 20_000)],
    )
