"""Plants faults in copies of three real models, and asks `diagnose` for each one's cause."""

import statistics
import time
from pathlib import Path
from typing import Any

from bench.faults import cases
from bench.harness import Bench, table
from bench.models import CIFAR_SPEC, subject
from bench.speed import bare


def diagnosis(bench: Bench, own: cases.Reference, case: cases.Case) -> Any:
    copy, each = case.make(), own.subject
    began = time.monotonic()
    flags = ["--baseline", each.model, "--preprocess", each.preprocess, "--data", each.test]
    found = bench.nnfuzz("diagnose", copy, *flags)
    return {**found, "seconds": time.monotonic() - began}


def is_right(case: cases.Case, causes: list[Any]) -> bool:
    """The planted causes come first, in any order. A harmless copy has none."""
    first = causes[: len(case.causes)]
    return all(any(map(test, first)) for test in case.causes) if case.causes else not causes


def described(cause: Any) -> str:
    detail = cause.get("preprocess") or ", ".join(cause.get("nodes", [])[:3])
    return f"{cause['kind']} {detail} {cause['explains']:.2f}"


def model_row(bench: Bench, own: cases.Reference, all_cases: list[cases.Case]) -> list[object]:
    name, results, costs = own.subject.name, list[tuple[cases.Case, bool]](), list[float]()
    rate = max(bare(bench, own.subject, batch, 1) for batch in ([1] if name == "yolox" else [1, 8]))
    for case in all_cases:
        found = bench.saved(f"diagnose-{name}-{case.name}", diagnosis, bench, own, case)
        results.append((case, is_right(case, found["causes"])))
        costs.append(found["seconds"] * rate)
        if not results[-1][1]:
            named = "; ".join(map(described, found["causes"])) or "no cause"
            print(f"Wrong: {name}, {case.name}: {named}", flush=True)
    faults = [right for case, right in results if case.causes]
    twins = [right for case, right in results if not case.causes]
    return [
        name,
        f"{sum(faults)} of {len(faults)}",
        sum(case.int8 for case in all_cases if case.causes),
        f"{len(twins) - sum(twins)} of {len(twins)}",
        f"{statistics.median(costs):,.0f}",
        f"{max(costs):,.0f}",
    ]


def trained_apart(bench: Bench) -> list[list[str]]:
    models, digits = bench.data / "models", subject(bench, "lenet5")
    twins = [bench.work / f"lenet5-seed-{seed}.onnx" for seed in (1, 2)]
    for seed, twin in enumerate(twins, 1):
        if not twin.exists():
            flags = ["--arch", "lenet5", "--data", digits.train, "--epochs", 1, "--seed", seed]
            bench.learn(twin, "train", *flags)
    resnet18 = subject(bench, "resnet18")
    cifar = ["--preprocess", "unit", "--baseline-preprocess", CIFAR_SPEC]
    pairs: list[tuple[Path, Path, Path, list[str]]] = [
        (models / "lenet4.onnx", digits.model, digits.test, []),
        (models / "lenet1.onnx", digits.model, digits.test, []),
        (digits.model, models / "mnist-judge.onnx", digits.test, []),
        (twins[0], twins[1], digits.test, []),
        (
            models / "exported/tf2onnx_cifar10_nhwc.onnx",
            models / "resnet20.onnx",
            bench.data / "cifar10/test.npz",
            cifar,
        ),
        (
            models / "exported/mobilenetv2_qdq.onnx",
            resnet18.model,
            resnet18.test,
            ["--preprocess", "imagenet"],
        ),
        (
            models / "detect/yolov8n_int8.onnx",
            models / "detect/yolox_nano.onnx",
            bench.data / "coco",
            [],
        ),
    ]
    rows = []
    for copy, reference, data, given in pairs:
        call = ["diagnose", copy, "--baseline", reference, "--data", data, *given]
        found = bench.saved(f"diagnose-{copy.stem}-{reference.stem}", bench.nnfuzz, *call)
        rows.append([copy.stem, reference.stem, "; ".join(map(described, found["causes"]))])
    return rows


def run(bench: Bench) -> None:
    rows = [
        model_row(bench, *make(bench)) for make in (cases.resnet20, cases.resnet18, cases.yolox)
    ]
    header = [
        "reference",
        "faults named rightly",
        "of them in int8",
        "harmless copies given a cause",
    ]
    table("Planted faults", [*header, "median time, in bare inferences", "longest"], rows)
    table("Models that were trained apart", ["model", "reference", "causes"], trained_apart(bench))
