"""`retrain --search` beside its controls, and `quantize_int8` on ResNet-18."""

from typing import Any

from bench.harness import Bench, table
from bench.int8 import quantize_int8
from bench.models import subject

COLUMNS = ["broken", "clean", "conditions", "kept_out"]


def retrained(bench: Bench, name: str, mutation: str) -> None:
    each, out = subject(bench, name), f"{name}-repaired.onnx"
    flags = ["--data", each.train, "--test", each.test, "--search", "--mutation", mutation]
    found = bench.saved(out, bench.learn, out, "retrain", *each.flags, *flags, "--time", "10m")
    columns = [key for key in COLUMNS if found["before"].get(key) is not None]
    rows = [
        [
            row,
            *(
                "{value:.1%} ({low:.1%} to {high:.1%})".format(**found[row]["rates"][key])
                for key in columns
            ),
        ]
        for row in ("before", "control", "augmented", "after")
    ]
    table(f"{name}, --mutation {mutation}: {found['conclusion']}", ["row", *columns], rows)


def quantized(bench: Bench) -> Any:
    each = subject(bench, "resnet18")
    flags = [*each.flags, "--data", each.test, "--runs", 500, "--out", "resnet18-int8.onnx"]
    return quantize_int8(bench, *flags, "--quiet")


def int8_copy(bench: Bench) -> None:
    bench.saved("resnet18-int8", quantized, bench)
    print("\n### ResNet-18 in int8\n\n" + (bench.work / "resnet18-int8.onnx.md").read_text())


def run(bench: Bench) -> None:
    retrained(bench, "lenet5", "safe")
    retrained(bench, "resnet20", "real")
    int8_copy(bench)
