"""Fuzzing through the worker beside each runtime's own speed, and ONNX Runtime against OpenVINO."""

import os
import statistics
import subprocess
from pathlib import Path

from bench.harness import ROOT, Bench, table
from bench.models import CIFAR_SPEC
from tests.facilities import runtimes_python

CASES = [
    ("openvino", "resnet20.onnx", CIFAR_SPEC),
    ("openvino", "resnet20-int8.onnx", CIFAR_SPEC),
    ("litert", "litert/resnet8.tflite", "raw"),
]


def bare(bench: Bench, runtime: str, model: Path, batch: int, seconds: float) -> float:
    words = [runtimes_python(), ROOT / "bench/bare_worker.py", runtime, model, batch, seconds]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    processes = [subprocess.Popen([*map(str, words)], **pipes) for _ in range(bench.threads)]  # type: ignore[call-overload]
    return sum(float(process.communicate()[0]) for process in processes)


def speed_row(bench: Bench, runtime: str, name: str, spec: str) -> list[str]:
    model = bench.data / "models" / name
    batch = max([1, 4, 16], key=lambda size: bare(bench, runtime, model, size, 1))
    flags = [
        "--runtime",
        runtime,
        "--preprocess",
        spec,
        "--seeds",
        bench.data / "cifar10/seeds.npz",
    ]
    rest = ["--time", 4, "--sample", 0, "--out", "run", "--force"]
    pairs = [
        (
            bare(bench, runtime, model, batch, 3),
            bench.nnfuzz("fuzz", model, *flags, *rest)["inputs_per_second"],
        )
        for _ in range(5)
    ]
    own, fuzzed = (statistics.median(side) for side in zip(*pairs, strict=True))
    ratio = statistics.median(ours / theirs for theirs, ours in pairs)
    return [runtime, name, f"{own:,.0f}", str(batch), f"{fuzzed:,.0f}", f"{ratio:.2f}×"]


def platform_row(bench: Bench, int8: str) -> list[str]:
    model = bench.data / "models/resnet20-int8.onnx"
    pair = [model, "--against", model, "--against-runtime", "openvino", "--int8", int8]
    flags = ["--preprocess", CIFAR_SPEC, "--seeds", bench.data / "cifar10/test.npz", "--runs", 5000]
    [other] = bench.nnfuzz("fuzz", *pair, *flags, "--out", "run", "--force")["against"]
    counts = [
        f"{other[key]['disagreements']} of {other[key]['images']:,}"
        for key in ("clean", "unguided")
    ]
    return [int8, *counts, str(other["seeds"]), str(other["confident_seeds"])]


def run(bench: Bench) -> None:
    os.environ["NNFUZZ_PYTHON"] = str(runtimes_python())
    table(
        f"Margin search through the worker, {bench.threads} threads",
        ["runtime", "model", "bare images/s", "at batch", "inputs/s", "ratio"],
        (speed_row(bench, *case) for case in CASES),
    )
    table(
        "resnet20-int8.onnx on ONNX Runtime against OpenVINO",
        ["--int8", "clean", "unguided", "seeds searched out", "with a confident flip"],
        (platform_row(bench, int8) for int8 in ("native", "exact")),
    )
