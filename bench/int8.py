"""`quantize_int8` on two detectors, judged on photos that it never saw."""

import gzip
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from bench.harness import BIN, ROOT, Bench, table


def quantize_int8(bench: Bench, *flags: object) -> Any:
    began = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-m", "nnfuzz.int8", *map(str, flags), "--force", "--json"],
        env={**os.environ, "PYTHONPATH": str(ROOT / "python"), "NNFUZZ_BIN": str(BIN)},
        cwd=bench.work,
        stdout=subprocess.PIPE,
    )
    return {**json.loads(done.stdout), "seconds": time.monotonic() - began}


def yolov8n(bench: Bench) -> Path:
    out = bench.work / "yolov8n_float.onnx"
    out.write_bytes(gzip.decompress((bench.data / f"models/detect/{out.name}.gz").read_bytes()))
    return out


def measure(bench: Bench, model: Path) -> Any:
    out = f"{model.stem}-mended.onnx"
    made = quantize_int8(bench, model, "--data", bench.data / "coco", "--out", out)
    unseen = ["--data", bench.data / "coco-mini/instances.json"]
    return {
        **made,
        "maps": [bench.nnfuzz("inspect", each, *unseen)["map"] for each in (model, out)],
    }


def row(bench: Bench, model: Path) -> list[str]:
    made = bench.saved(f"int8-{model.stem}", measure, bench, model)
    return [
        model.stem,
        *(f"{100 * value:.1f}" for value in made["maps"]),
        f"{made['size']:.2f}",
        str(len(made["kept_float"])),
        *(f"{1000 * made['latency'][key]:.1f} ms" for key in ("float", "int8")),
        f"{made['seconds']:.0f} s",
    ]


def run(bench: Bench) -> None:
    header = ["model", "mAP, float", "int8", "size", "nodes in float", "float", "int8", "made in"]
    models = [bench.data / "models/detect/yolox_nano.onnx", yolov8n(bench)]
    table(
        "Made on coco/, and measured on coco-mini/", header, (row(bench, each) for each in models)
    )
