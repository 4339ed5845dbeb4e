"""A sweep's memory, folder and report at 500 and 5,000 photos, with quick models."""

import itertools
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from bench.harness import Bench, table

COUNTS = [int(count) for count in os.environ.get("NNFUZZ_BENCH_PHOTOS", "500,5000").split(",")]
CLASSES = 10
FLAGS = {
    "classify": [],
    "detect": ["--decode", "yolov8"],
    "segment": [],
}
# By the models' side: large ones run each photo clean and once changed, and small ones 61 times.
CONDITIONS: dict[int, list[object]] = {640: ["--conditions", "contrast", "--severities", 2], 64: []}


def cut_shares(number: int) -> NDArray[np.float64]:
    """What that crop loses of its photo, at the left, top, right and bottom."""
    return np.random.default_rng(number).uniform(0, 0.1, 4)


def coco_photos(bench: Bench) -> list[Path]:
    return sorted((bench.data / "coco-mini/images").glob("*.jpg"))


def make_photos(bench: Bench, count: int) -> Path:
    return make_crops(bench, coco_photos(bench), count, f"streaming-photos-{count}")


def make_crops(bench: Bench, sources: list[Path], count: int, name: str) -> Path:
    """Each is of its own, at the size and about the bytes of the originals."""
    folder = bench.work / name
    folder.mkdir(exist_ok=True)

    def make(number: int) -> None:
        with Image.open(sources[number % len(sources)]) as photo:
            left, top, right, bottom = cut_shares(number)
            width, height = photo.size
            box = (left * width, top * height, (1 - right) * width, (1 - bottom) * height)
            crop = photo.resize(photo.size, Image.Resampling.BILINEAR, box)
        crop.save(folder / f"{number:05}.jpg", quality=95)

    if len(list(folder.iterdir())) != count:
        with ThreadPoolExecutor(bench.threads) as pool:
            list(pool.map(make, range(count)))
    return folder


def make_model(path: Path, task: str, side: int) -> Path:
    """Scores each cell of a grid by how near its colour is to that of each class."""
    colours = np.random.default_rng(0).uniform(0.1, 0.9, (CLASSES, 3))
    sharpness, stride = 300, min(32, side // 8)
    cells = side // stride
    constants: dict[str, Any] = {
        "weights": np.float32(2 * sharpness * colours).reshape(CLASSES, 3, 1, 1),
        "bias": np.float32(-sharpness * (colours**2).sum(1)),
    }
    node = helper.make_node
    nodes = [
        node("AveragePool", ["x"], ["cells"], kernel_shape=[stride] * 2, strides=[stride] * 2),
        node("Conv", ["cells", "weights", "bias"], ["logits"]),
    ]
    if task == "classify":
        shape = [1, CLASSES]
        nodes += [node("GlobalAveragePool", ["logits"], ["mean"]), node("Flatten", ["mean"], ["y"])]
    elif task == "segment":
        shape = [1, CLASSES, 4 * cells, 4 * cells]
        constants["scales"] = np.array([1, 1, 4, 4], np.float32)
        nodes += [node("Resize", ["logits", "", "scales"], ["y"], mode="linear")]
    else:
        shape = [1, 4 + CLASSES, cells**2]
        y, x = (np.indices((cells, cells)).reshape(2, -1) + 0.5) * stride
        size = np.full_like(x, 3 * stride)
        constants["boxes"] = np.array([[x, y, size, size]], np.float32)
        constants["flat"] = np.array([1, CLASSES, -1])
        # Only one cell in twenty reports, for about as many boxes as a real detector gives.
        constants["reports"] = np.float32(np.random.default_rng(0).random(cells**2) < 0.05)
        nodes += [
            node("Reshape", ["logits", "flat"], ["rows"]),
            node("Softmax", ["rows"], ["chances"], axis=1),
            node("Mul", ["chances", "reports"], ["scores"]),
            node("Concat", ["boxes", "scores"], ["y"], axis=1),
        ]
    graph = helper.make_graph(
        nodes,
        task,
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 3, side, side])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, shape)],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), path)
    return path


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.iterdir()) / 1e6


def measure(bench: Bench, task: str, side: int, count: int) -> dict[str, float]:
    photos = make_photos(bench, count)
    model = make_model(bench.work / f"streaming-{task}.onnx", task, side)
    out = bench.work / "streaming-run"
    flags = ["--task", task, *FLAGS[task], "--preprocess", "unit:letterbox", *CONDITIONS[side]]
    swept = bench.nnfuzz("sweep", model, *flags, "--data", photos, "--out", out, "--force")
    start = time.perf_counter()
    bench.nnfuzz("report", out)
    result = {
        "report_seconds": time.perf_counter() - start,
        "peak_mb": swept["peak_mb"],
        "inputs": swept["inputs"],
        "run_mb": megabytes(out),
        "photos_mb": megabytes(photos),
    }
    shutil.rmtree(out)
    return result


def run(bench: Bench) -> None:
    rows = []
    for side, task in itertools.product(CONDITIONS, FLAGS):
        results = [
            bench.saved(f"streaming-{task}-{side}-{n}", measure, bench, task, side, n)
            for n in COUNTS
        ]
        rows += [
            [
                task,
                side,
                f"{count:,}",
                f"{one['inputs']:,}",
                f"{one['peak_mb']:,.0f} MB",
                f"{one['peak_mb'] / results[0]['peak_mb']:.2f}×",
                f"{one['run_mb']:,.0f} MB",
                f"{one['run_mb'] / one['photos_mb']:.2f}×",
                f"{one['report_seconds']:.1f} s",
            ]
            for count, one in zip(COUNTS, results, strict=True)
        ]
    header = ["task", "side", "photos", "inputs", "peak memory", "growth", "run folder"]
    table("Sweeps of photos", [*header, "over the photos' files", "`report`"], rows)
