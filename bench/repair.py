"""`retrain --search` beside its controls, and `quantize_int8` on ResNet-18."""

import json
import os
import subprocess
import sys
from typing import Any

from bench.harness import BIN, ROOT, Bench, table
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
    done = subprocess.run(
        [sys.executable, "-m", "nnfuzz.int8", *map(str, flags), "--force", "--json", "--quiet"],
        env={**os.environ, "PYTHONPATH": str(ROOT / "python"), "NNFUZZ_BIN": str(BIN)},
        cwd=bench.work,
        stdout=subprocess.PIPE,
    )
    return json.loads(done.stdout)


def int8_copy(bench: Bench) -> None:
    bench.saved("resnet18-int8", quantized, bench)
    print("\n### ResNet-18 in int8\n\n" + (bench.work / "resnet18-int8.onnx.md").read_text())


def run(bench: Bench) -> None:
    retrained(bench, "lenet5", "safe")
    retrained(bench, "resnet20", "real")
    int8_copy(bench)
