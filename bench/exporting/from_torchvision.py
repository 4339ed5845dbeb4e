"""torchvision's models through PyTorch's exporters. The reference is the module itself."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import openvino
import torch
from torchvision.models import detection, segmentation
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.ops.feature_pyramid_network import LastLevelP6P7
from torchvision.transforms.functional import normalize

from bench.exporting import kit
from bench.exporting.kit import SCORE, ZERO, Case, Export

NAMES = ["__background__", *kit.NAMES]
CLASSES = [ZERO, *[SCORE] * len(kit.NAMES)]
SIGMOIDS: list[kit.Spread] = [(-12, 0.01), *CLASSES[1:]]
UNTRAINED = {"weights_backbone": None, "num_classes": len(NAMES)}
SMALL = {"num_classes": len(NAMES), "min_size": kit.HEIGHT, "max_size": kit.WIDTH}


def pyramid(**options: Any) -> Any:
    return resnet_fpn_backbone(
        backbone_name="resnet18", weights=None, norm_layer=torch.nn.BatchNorm2d, **options
    )


def ssdlite() -> Any:
    model = detection.ssdlite320_mobilenet_v3_large(**UNTRAINED)
    scores = {level[-1]: CLASSES for level in model.head.classification_head.module_list}
    boxes = {level[-1]: [(0, 1)] for level in model.head.regression_head.module_list}
    kit.liven(model, kit.pixels(), {**scores, **boxes})
    return model


def two_stages(model: Any) -> Any:
    last = model.roi_heads.box_predictor
    kit.liven(model, kit.pixels(), {last.cls_score: CLASSES, last.bbox_pred: [(0, 1)]})
    return model


def faster_rcnn() -> Any:
    return two_stages(
        detection.fasterrcnn_mobilenet_v3_large_320_fpn(**UNTRAINED, rpn_post_nms_top_n_test=50)
    )


def mask_rcnn() -> Any:
    few = {"rpn_post_nms_top_n_test": 50, "box_detections_per_img": 10}
    return two_stages(detection.MaskRCNN(pyramid(), **SMALL, **few))


def retinanet() -> Any:
    levels = pyramid(returned_layers=[2, 3, 4], extra_blocks=LastLevelP6P7(256, 256))
    model = detection.RetinaNet(levels, **SMALL)
    scores, boxes = model.head.classification_head.cls_logits, model.head.regression_head.bbox_reg
    kit.liven(model, kit.pixels(), {scores: SIGMOIDS, boxes: [(0, 0.2)]})
    return model


def export(model: Any, example: Any, form: str, folder: Path, dynamo: bool) -> Path:
    if form == "LiteRT":
        import litert_torch

        litert_torch.convert(model, (example,)).export(str(folder / "model.tflite"))
        return folder / "model.tflite"
    file = folder / "model.onnx"
    torch.onnx.export(model, (example,), file, dynamo=dynamo)
    if form == "ONNX":
        return file
    openvino.save_model(openvino.convert_model(file), folder / "model.xml", compress_to_fp16=False)
    return folder / "model.xml"


def detector(build: Callable[[], Any], listed: bool, form: str, folder: Path) -> Export:
    model, images = build(), kit.pixels()
    found = [
        kit.rows(each["boxes"], each["labels"])[each["scores"].numpy() >= kit.CONFIDENCE]
        for each in model(images)
    ]
    example = [images[0]] if listed else images[:1]
    return Export(export(model, example, form, folder, dynamo=False), found, NAMES, "unit")


def segmenter(name: str, form: str, folder: Path) -> Export:
    images = normalize(kit.pixels(), [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    if name == "lraspp":
        model = segmentation.lraspp_mobilenet_v3_large(**UNTRAINED)
        last = [model.classifier.low_classifier, model.classifier.high_classifier]
    else:
        model = segmentation.deeplabv3_mobilenet_v3_large(**UNTRAINED, aux_loss=True)
        last = [model.classifier[-1], model.aux_classifier[-1]]
    kit.liven(model, images, {layer: [(0, 2)] for layer in last})
    masks = model(images)["out"].argmax(1)
    file = export(model, images[:1], form, folder, dynamo=True)
    return Export(file, masks, NAMES, "imagenet:stretch")


def cases() -> list[Case]:
    detectors = [
        ("SSDlite", ssdlite, False, ["ONNX", "OpenVINO"]),
        ("RetinaNet", retinanet, False, ["ONNX"]),
        ("Faster R-CNN", faster_rcnn, False, ["ONNX", "OpenVINO"]),
        ("Faster R-CNN, no batch axis", faster_rcnn, True, ["ONNX"]),
        ("Mask R-CNN", mask_rcnn, False, ["ONNX"]),
    ]
    segmenters = [
        ("LR-ASPP", "lraspp", ["ONNX", "OpenVINO", "LiteRT"]),
        ("DeepLabV3, with `aux`", "deeplab", ["ONNX"]),
    ]
    return [
        Case(head, form, partial(detector, build, listed, form))
        for head, build, listed, forms in detectors
        for form in forms
    ] + [
        Case(head, form, partial(segmenter, name, form), task="segment")
        for head, name, forms in segmenters
        for form in forms
    ]


if __name__ == "__main__":
    kit.export_all("torchvision", cases())
