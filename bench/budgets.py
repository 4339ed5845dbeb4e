"""How long whole commands take, over their --time."""

import gzip
import time
from pathlib import Path

from bench.harness import Bench, table
from bench.models import CIFAR_SPEC

SECONDS, PHOTOS = 20, 5000


def float_yolo(bench: Bench) -> Path:
    out = bench.work / "yolov8n_float.onnx"
    if not out.exists():
        packed = bench.data / "models/detect/yolov8n_float.onnx.gz"
        out.write_bytes(gzip.decompress(packed.read_bytes()))
    return out


def many_photos(bench: Bench, labelled: bool) -> Path:
    """COCO's 50 under many names, as links."""
    coco, out = bench.data / "coco", bench.work / f"many-{'boxes' if labelled else 'photos'}"
    if out.exists():
        return out
    partial, photos = out.with_suffix(".partial"), sorted((coco / "images").iterdir())
    for number in range(PHOTOS):
        photo = photos[number % len(photos)]
        boxes = coco / "labels" / f"{photo.stem}.txt"
        for file in [photo, boxes] if labelled and boxes.exists() else [photo]:
            link = partial / file.parent.name / f"{number:05}{file.suffix}"
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(file)
    partial.replace(out)
    return out


def commands(bench: Bench) -> dict[str, list[object]]:
    data, models = bench.data, bench.data / "models"
    yolox, int8 = (models / f"detect/{name}.onnx" for name in ("yolox_nano", "yolov8n_int8"))
    coco, whole = data / "coco", float_yolo(bench)
    boxes, photos = many_photos(bench, True), many_photos(bench, False)
    lenets = [models / "lenet5-int8.onnx", "--against", models / "lenet5.onnx"]
    resnets = [models / "resnet20.onnx", "--against", models / "resnet20-int8.onnx"]
    cifar = ["--seeds", data / "cifar10/train.npz", "--preprocess", CIFAR_SPEC]
    segmenter = models / "detect/selfie_segmentation.onnx"
    digits = ["--data", data / "mnist/train-images-idx3-ubyte.gz"]
    misfed = ["--preprocess", "unit:letterbox"]
    gate = ["--runs", 100_000, "--max-broken", 50]
    return {
        "sweep, two LeNets, 60,000 digits": ["sweep", *lenets, *digits],
        "fuzz, ResNet-20 against int8, 10,000 seeds": ["fuzz", *resnets, *cifar],
        "check, YOLOv8n int8 against float": ["check", int8, "--baseline", whole, "--data", coco],
        "fuzz, YOLOv8n against int8": ["fuzz", whole, "--against", int8, "--seeds", coco],
        "fuzz, YOLOv8n int8, 5,000 photos, no labels": ["fuzz", int8, "--seeds", photos],
        "sweep, YOLOX fed wrongly, 5,000 photos": ["sweep", yolox, "--data", boxes, *misfed],
        "fuzz, YOLOX with a gate, 5,000 photos": ["fuzz", yolox, "--seeds", boxes, *gate],
        "fuzz, a segmenter, 5,000 photos, no labels": ["fuzz", segmenter, "--seeds", photos],
    }


def measure(bench: Bench, arguments: list[object]) -> list[str]:
    start = time.monotonic()
    budget = ["--time", SECONDS, "--out", "run", "--force"]
    summary = bench.nnfuzz(*arguments, *budget, allowed=[1])
    seconds = time.monotonic() - start
    return [f"{seconds / SECONDS:.2f}×", f"{summary['inputs']:,}", summary["stopped"]]


def run(bench: Bench) -> None:
    table(
        f"Whole commands with --time {SECONDS}s",
        ["command", "elapsed over --time", "inputs", "stopped by"],
        (
            [name, *bench.saved(f"budget-{name}", measure, bench, arguments)]
            for name, arguments in commands(bench).items()
        ),
    )
