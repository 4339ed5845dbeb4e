"""Ultralytics' LiteRT files as TensorFlow writes them: channels last, and boxes in shares."""

from functools import partial
from pathlib import Path

import numpy as np

from bench.exporting import from_ultralytics, kit
from bench.exporting.kit import Case, Export

HEADS: list[tuple[str, str, dict[str, object], str]] = [
    ("YOLOv8", "yolov8n", {}, "float32"),
    ("YOLOv8", "yolov8n", {"quantize": 8}, "full_integer_quant"),
    ("YOLOv8-seg", "yolov8n-seg", {}, "float32"),
    ("YOLO26, end to end", "yolo26n", {"nms": False}, "float32"),
]
FORMATS = {"float32": "LiteRT by onnx2tf", "full_integer_quant": "LiteRT by onnx2tf, int8 outputs"}


def make(name: str, given: dict[str, object], kind: str, folder: Path) -> Export:
    # onnx2tf tries its conversion on these images, and downloads some if there are none.
    samples = np.array([photo.resize((128, 128)) for photo in (kit.photos() * 2)[:20]]) / 255
    np.save(folder / "calibration_image_sample_data_20x128x128x3_float32", samples.astype("f4"))
    options = {"format": "saved_model", **given}
    return from_ultralytics.make(name, options, folder, f"{name}_{kind}.tflite")


if __name__ == "__main__":
    kit.export_all(
        "ultralytics",
        (
            Case(head, FORMATS[kind], partial(make, name, options, kind), trained=True)
            for head, name, options, kind in HEADS
        ),
    )
