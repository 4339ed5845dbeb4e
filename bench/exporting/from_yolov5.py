"""YOLOv5's exports. The reference is the module with its own suppression and scaling of boxes."""

from functools import partial
from pathlib import Path

import torch
import yolov5
from yolov5.export import export_onnx
from yolov5.models.yolo import DetectionModel, SegmentationModel
from yolov5.utils.general import non_max_suppression, scale_boxes

from bench.exporting import kit
from bench.exporting.kit import SCORE, Case, Export


def make(masks: int, folder: Path) -> Export:
    name = "segment/yolov5n-seg.yaml" if masks else "yolov5n.yaml"
    config = Path(yolov5.__file__).parent / "models" / name
    model = (SegmentationModel if masks else DetectionModel)(str(config), nc=len(kit.NAMES))
    model.names = dict(enumerate(kit.NAMES))
    head, images = model.model[-1], kit.letterboxed()
    anchor = [*[(0, 0.5)] * 4, SCORE, *[(-5, 4)] * len(kit.NAMES), *[(0, 1)] * masks]
    kit.liven(model, images, dict.fromkeys(head.m, anchor))
    found = []
    for image in images:
        [kept] = non_max_suppression(model(image[None])[0], kit.CONFIDENCE, kit.NMS_IOU, nm=masks)
        boxes = scale_boxes(image.shape[1:], kept[:, :4], (kit.HEIGHT, kit.WIDTH))
        found.append(kit.rows(boxes, kept[:, 5]))
    head.export, head.inplace = True, False
    file, _ = export_onnx(
        model.fuse(), torch.zeros_like(images[:1]), folder / "model.pt", 18, False, False
    )
    return Export(file, found, kit.NAMES)


if __name__ == "__main__":
    heads = {"YOLOv5": 0, "YOLOv5-seg": 32}
    kit.export_all("yolov5", (Case(head, "ONNX", partial(make, heads[head])) for head in heads))
