"""The exports of transformers. The reference is the module with its processor's post-processing."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import transformers as hf
from transformers.exporters.exporter_onnx import OnnxConfig, OnnxExporter
from transformers.exporters.exporter_openvino import OpenVINOConfig, OpenVINOExporter

from bench.exporting import kit
from bench.exporting.kit import SCORE, ZERO, Case, Export

SIZE = {"height": kit.HEIGHT, "width": kit.WIDTH}
LABELS = {"id2label": dict(enumerate(kit.NAMES))}
EXPORTERS = {
    "ONNX": (OnnxExporter, OnnxConfig, "*.onnx"),
    "OpenVINO": (OpenVINOExporter, OpenVINOConfig, "*.xml"),
}


def livened(model: Any, processor: Any, last_layers: Any) -> tuple[Any, Any]:
    kit.liven(model, processor(kit.photos(), return_tensors="pt")["pixel_values"], last_layers)
    return model, processor


def detr() -> tuple[Any, Any]:
    name = "facebook/detr-resnet-50"
    model = hf.DetrForObjectDetection.from_pretrained(name).eval().requires_grad_(False)
    return model, hf.DetrImageProcessor.from_pretrained(name, size=SIZE)


def yolos() -> tuple[Any, Any]:
    small = dict(hidden_size=96, num_hidden_layers=3, num_attention_heads=3, intermediate_size=192)
    size = [kit.HEIGHT, kit.WIDTH]
    config = hf.YolosConfig(**small, **LABELS, image_size=size, initializer_range=0.2)
    model = hf.YolosForObjectDetection(config)
    model.vit.embeddings.detection_tokens.data.normal_()
    last = {
        model.class_labels_classifier.layers[-1]: [*[SCORE] * len(kit.NAMES), ZERO],
        model.bbox_predictor.layers[-1]: [(0, 0.7), (0, 0.7), (-1.3, 0.5), (-1.3, 0.5)],
    }
    return livened(model, hf.YolosImageProcessor(size=SIZE), last)


def rtdetr() -> tuple[Any, Any]:
    widths = [32, 64, 128, 256]
    backbone = hf.RTDetrResNetConfig(
        embedding_size=widths[0],
        depths=[1] * 4,
        hidden_sizes=widths,
        layer_type="basic",
        out_indices=[2, 3, 4],
    )
    small = dict(encoder_in_channels=widths[1:], decoder_layers=2, hidden_expansion=0.25)
    config = hf.RTDetrConfig(
        backbone_config=backbone, freeze_backbone_batch_norms=False, **small, **LABELS
    )
    model = hf.RTDetrForObjectDetection(config)
    decoder = model.model.decoder
    last = {
        decoder.class_embed[-1]: [SCORE],
        decoder.bbox_embed[-1].layers[-1]: [(0, 0.3), (0, 0.3), (1, 0.5), (1, 0.5)],
    }
    return livened(model, hf.RTDetrImageProcessor(size=SIZE), last)


def segformer() -> tuple[Any, Any]:
    model = hf.SegformerForSemanticSegmentation(hf.SegformerConfig(**LABELS, depths=[1] * 4))
    last = {model.decode_head.classifier: [(0, 2)]}
    return livened(model, hf.SegformerImageProcessor(size=SIZE), last)


def predict(model: Any, processor: Any, photo: Any) -> Any:
    outputs = model(**processor(photo, return_tensors="pt"))
    sizes = [(kit.HEIGHT, kit.WIDTH)]
    if "pred_boxes" not in outputs:
        return processor.post_process_semantic_segmentation(outputs, target_sizes=sizes)[0]
    [found] = processor.post_process_object_detection(outputs, kit.CONFIDENCE, target_sizes=sizes)
    return kit.rows(found["boxes"], found["labels"])


def make(build: Callable[[], tuple[Any, Any]], form: str, folder: Path) -> Export:
    model, processor = build()
    found = [predict(model, processor, photo) for photo in kit.photos()]
    exporter, config, pattern = EXPORTERS[form]
    example = dict(processor(kit.photos()[0], return_tensors="pt"))
    exporter().export(model, example, config=config()).save_pretrained(folder)
    processor.save_pretrained(folder)
    names = [name for _, name in sorted(model.config.id2label.items())]
    return Export(next(folder.glob(pattern)), found, names)


def cases() -> list[Case]:
    heads = [
        ("DETR, with `pixel_mask`", detr, ["ONNX", "OpenVINO"]),
        ("YOLOS", yolos, ["ONNX"]),
        ("RT-DETR", rtdetr, ["ONNX", "OpenVINO"]),
        ("SegFormer", segformer, ["ONNX", "OpenVINO"]),
    ]
    return [
        Case(
            head,
            form,
            partial(make, build, form),
            task="segment" if build is segformer else "detect",
            trained=build is detr,
        )
        for head, build, forms in heads
        for form in forms
    ]


if __name__ == "__main__":
    kit.export_all("transformers", cases())
