"""Ultralytics' exports. The reference is its own `predict` on the exported file."""

import json
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import onnx
import torch
from ultralytics import RTDETR, YOLO
from ultralytics.nn.modules import Conv
from ultralytics.nn.tasks import PoseModel
from ultralytics.utils import ROOT, USER_CONFIG_DIR, YAML
from ultralytics.utils.export.tensorflow import tf_wrapper

from bench.exporting import kit
from bench.exporting.kit import SCORE, Case, Export

COCO = YAML.load(ROOT / "cfg/datasets/coco.yaml")["names"]
# The reference data has these models' published weights, in quantized ONNX files.
TRAINED = ["yolov8n", "yolov8n-seg", "yolo26n"]
FORMATS: dict[str, dict[str, Any]] = {
    "ONNX": {"format": "onnx"},
    "ONNX int8": {"format": "onnx", "quantize": 8},
    "OpenVINO": {"format": "openvino"},
    "OpenVINO int8": {"format": "openvino", "quantize": 8},
    "LiteRT": {"format": "litert"},
    "LiteRT int8": {"format": "litert", "quantize": 8},
}
FLOAT = ["ONNX", "OpenVINO", "LiteRT"]
HEADS: list[tuple[str, str, dict[str, Any], list[str]]] = [
    ("YOLOv8", "yolov8n", {}, list(FORMATS)),
    ("YOLOv8, `nms=True`", "yolov8n", {"nms": True}, ["ONNX", "OpenVINO"]),
    ("YOLOv8-seg", "yolov8n-seg", {}, FLOAT),
    ("YOLOv8-seg, `nms=True`", "yolov8n-seg", {"nms": True}, ["ONNX"]),
    ("YOLOv10, end to end", "yolov10n", {"nms": False}, ["ONNX"]),
    ("YOLO11, not square", "yolo11n", {"imgsz": (224, 256)}, ["ONNX", "LiteRT"]),
    ("YOLO11, `dynamic=True`", "yolo11n", {"dynamic": True}, ["ONNX"]),
    ("YOLO11-pose", "yolo11n-pose", {}, FLOAT),
    ("YOLO11-pose, `nms=True`", "yolo11n-pose", {"nms": True}, ["ONNX"]),
    ("YOLO26, end to end", "yolo26n", {"nms": False}, FLOAT),
    ("YOLO26-seg, end to end", "yolo26n-seg", {"nms": False}, ["ONNX"]),
    ("YOLO26-pose, end to end", "yolo26n-pose", {"nms": False}, ["ONNX"]),
    ("RT-DETR", "yolov8n-rtdetr", {}, FLOAT),
    ("YOLO26-sem", "yolo26n-sem", {"imgsz": (kit.HEIGHT, kit.WIDTH)}, FLOAT),
]


def load_published(network: Any, name: str) -> None:
    file = kit.reference_data() / f"models/detect/{name}_int8.onnx"
    stored = {
        tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)).float()
        for tensor in onnx.load(file).graph.initializer
    }
    for key in [key for key in stored if key.endswith(".weight_quantized")]:
        stem = key.removesuffix("_quantized")
        stored[stem] = (stored[key] - stored[f"{stem}_zero_point"]) * stored[f"{stem}_scale"]
    # The file has each batch normalisation folded into its convolution, so it only adds the bias.
    for path, block in network.named_modules():
        if isinstance(block, Conv) and f"{path}.conv.bias" in stored:
            bias = stored[f"{path}.conv.bias"]
            stored[f"{path}.bn.bias"] = bias
            stored[f"{path}.bn.running_mean"] = torch.zeros_like(bias)
            stored[f"{path}.bn.running_var"] = torch.ones_like(bias) - block.bn.eps
    network.load_state_dict(stored, strict=False)


def last_layers(head: Any) -> dict[Any, list[kit.Spread]]:
    if hasattr(head, "classifier"):
        return {head.classifier[-1]: [(0, 2)]}
    if hasattr(head, "dec_score_head"):
        return {
            head.dec_score_head[-1]: [SCORE],
            head.dec_bbox_head[-1].layers[-1]: [(0, 0.3), (0, 0.3), (1, 0.5), (1, 0.5)],
        }
    sides: kit.Spread = (0, 2) if head.reg_max > 1 else (2.5, 0.5)
    branches = {"cv2": sides, "cv3": SCORE, "one2one_cv2": sides, "one2one_cv3": SCORE}
    return {
        level[-1]: [spread]
        for branch, spread in branches.items()
        for level in getattr(head, branch, None) or []
    }


def blur_kernels(layers: Any) -> None:
    """RT-DETR's photos are stretched, and OpenCV's rounding of them must not move its boxes."""
    for layer in layers.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.weight.data.copy_(layer.weight.data.mean((2, 3), keepdim=True))


def build(name: str) -> Any:
    model = (RTDETR if "rtdetr" in name else YOLO)(f"{name}.yaml")
    if name.endswith("-pose"):  # the published ones find only people
        default, model.model = model.model, PoseModel(f"{name}.yaml", nc=1, verbose=False)
        model.model.args, model.model.task = default.args, default.task
    network = model.model
    network.names = {label: COCO[label] for label in range(network.yaml["nc"])}
    if name in TRAINED:
        load_published(network, name)
        return model
    if "rtdetr" in name:
        blur_kernels(network.model[:4])
    kit.liven(network, framed(name), last_layers(network.model[-1]))
    return model


def framed(name: str) -> Any:
    """The photos as the model will be given them."""
    if "rtdetr" in name:
        return torch.nn.functional.interpolate(kit.pixels(), kit.WIDTH, mode="bilinear")
    return kit.pixels() if name.endswith("-sem") else kit.letterboxed()


def calibration_data(folder: Path) -> str:
    (USER_CONFIG_DIR / "Arial.ttf").touch()  # or it downloads one, though it draws nothing
    kit.save_photos(folder / "calibration/images")
    file = folder / "calibration/data.yaml"
    file.write_text(json.dumps({"train": "images", "val": "images", "names": [*COCO.values()]}))
    return str(file)


def make(name: str, given: dict[str, Any], folder: Path, inner: str = "") -> Export:
    """`inner` names the model among the files of an export that has several."""
    model = build(name)
    options = {"imgsz": kit.WIDTH, "conf": kit.CONFIDENCE, "iou": kit.NMS_IOU, **given}
    if given["format"] == "saved_model":
        # Its Edge TPU export does this. Without it boxes are in pixels, which `predict` misreads.
        tf_wrapper(model.model)
    data = {"data": calibration_data(folder.parent)} if "quantize" in given else {}
    with chdir(folder):
        path = folder / model.export(**options, **data) / inner
    exported = type(model)(str(path))
    shared = {key: options[key] for key in ("imgsz", "conf", "iou")}
    results = [exported.predict(photo, rect=False, **shared)[0] for photo in kit.photos()]
    found = [
        each.semantic_mask.data if each.boxes is None else kit.rows(each.boxes.xyxy, each.boxes.cls)
        for each in results
    ]
    file = next(path.glob("*.xml")) if path.is_dir() else path
    return Export(file, found, [*model.names.values()])


if __name__ == "__main__":
    kit.export_all(
        "ultralytics",
        (
            Case(
                head,
                form,
                partial(make, name, options | FORMATS[form]),
                task="segment" if name.endswith("-sem") else "detect",
                trained=name in TRAINED,
            )
            for head, name, options, forms in HEADS
            for form in forms
        ),
    )
