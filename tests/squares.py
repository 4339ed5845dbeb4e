"""Images of red, green and blue squares, and small models that find them by their colour."""

import json
import warnings
from pathlib import Path

import numpy as np
import torch
from PIL import Image

SIDE = 64
NAMES = ["red", "green", "blue"]
CELLS = 84  # at strides 8, 16 and 32


def scenes(count=12, shape=(96, 128), seed=0):
    """Each image with its (class, x1, y1, x2, y2); every third lacks the blue square."""
    random = np.random.default_rng(seed)
    height, width = shape
    for number in range(count):
        image = np.full((*shape, 3), 100, np.uint8) + random.integers(0, 6, (*shape, 1), np.uint8)
        boxes = []
        for label, column in enumerate(random.permutation(3)[: 2 + (number % 3 > 0)]):
            side = int(random.integers(width // 5, width // 4))
            x = int(width * (0.1 + 0.27 * column))
            y = int(random.integers(height // 6, height * 5 // 6 - side))
            image[y : y + side, x : x + side, label] += int(random.integers(104, 124))
            boxes.append((label, x, y, x + side, y + side))
        yield image, boxes


def save_image(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def yolo_set(folder, images):
    folder = Path(folder)
    (folder / "labels").mkdir(parents=True)
    for number, (image, boxes) in enumerate(images):
        save_image(folder / f"images/{number:02}.png", image)
        h, w = image.shape[:2]
        rows = [
            f"{c} {(x1 + x2) / 2 / w} {(y1 + y2) / 2 / h} {(x2 - x1) / w} {(y2 - y1) / h}\n"
            for c, x1, y1, x2, y2 in boxes
        ]
        (folder / f"labels/{number:02}.txt").write_text("".join(rows))
    (folder / "data.yaml").write_text(f"val: images\nnames: {NAMES}\n")
    return folder


def coco_set(folder, images, ids=(1, 2, 3)):
    """A sixth number in a box marks a crowd."""
    categories = [{"id": id, "name": name} for id, name in zip(ids, NAMES, strict=True)]
    coco = {"info": {}, "images": [], "annotations": [], "categories": categories}
    for number, (image, boxes) in enumerate(images):
        save_image(f"{folder}/{number:02}.png", image)
        size = {"height": image.shape[0], "width": image.shape[1]}
        coco["images"].append({"id": number, "file_name": f"{number:02}.png", **size})
        for c, x1, y1, x2, y2, *crowd in boxes:
            box = {"bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1)}
            place = {"id": len(coco["annotations"]) + 1, "image_id": number, "category_id": ids[c]}
            coco["annotations"].append({**place, **box, "iscrowd": sum(crowd)})
    Path(folder, "labels.json").write_text(json.dumps(coco))
    return Path(folder, "labels.json")


def voc_set(folder, images):
    Path(folder, "Annotations").mkdir(parents=True)
    for number, (image, boxes) in enumerate(images):
        save_image(f"{folder}/JPEGImages/{number:02}.png", image)
        size = "<size><height>{}</height><width>{}</width></size>".format(*image.shape)
        corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
        objects = "".join(
            f"<object><name>{NAMES[c]}</name><bndbox>{corners.format(*box)}</bndbox></object>"
            for c, *box in boxes
        )
        text = f"<annotation>{size}{objects}</annotation>"
        Path(folder, f"Annotations/{number:02}.xml").write_text(text)
    return Path(folder)


def class_mask(image, boxes):
    mask = np.zeros(image.shape[:2], np.uint8)
    for c, x1, y1, x2, y2 in boxes:
        mask[y1:y2, x1:x2] = c + 1
    return mask


class Squares(torch.nn.Module):
    """Loses a square whose colour fades below `fades_at`; with `dark`, red ones in dim images."""

    def __init__(self, head, fades_at, dark):
        super().__init__()
        self.head, self.fades_at, self.dark = head, fades_at, dark
        self.colour = torch.nn.Conv2d(3, 3, 1, bias=False)
        self.colour.weight.data = (1.5 * torch.eye(3) - 0.5).view(3, 3, 1, 1)

    def forward(self, x):
        colour = self.colour(x).relu()
        if self.head == "mask":
            return torch.cat([torch.full_like(colour[:, :1], self.fades_at), colour], 1)
        for sign in (1, -1, -1, 1):  # which wipes out single pixels
            colour = sign * torch.max_pool2d(sign * colour, 3, 1, 1)
        inside = torch.sigmoid(200 * (colour - 0.6 * colour.amax((2, 3), keepdim=True) - 0.01))
        mass = inside.sum((2, 3)) + 1e-3
        logit = 60 * ((inside * colour).sum((2, 3)) / mass - self.fades_at)
        logit = logit.clamp(max=4) - 20 * torch.sigmoid(40 - mass)
        if self.dark:
            dim = (x.mean((1, 2, 3)) < 0.33)[:, None]
            logit = logit - 20 * dim * torch.tensor([1.0, 0, 0])
        if self.head == "labels":
            return logit.sigmoid()
        places = torch.arange(SIDE) + 0.5
        centre = [(inside.sum(axis) * places).sum(2) / mass for axis in (2, 3)]
        boxes = torch.stack([*centre, mass.sqrt(), mass.sqrt()], 2)[0]
        return getattr(self, self.head)(boxes, logit[0].sigmoid())

    @staticmethod
    def padded(rows, count):
        return torch.cat([rows, torch.zeros(count - 3, rows.shape[1])])[None]

    @staticmethod
    def corners(boxes):
        return torch.cat([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2], 1)

    def yolov8(self, boxes, scores):
        return self.padded(torch.cat([boxes, scores * torch.eye(3)], 1), CELLS).transpose(1, 2)

    def yolov5(self, boxes, scores):
        return self.padded(torch.cat([boxes, scores[:, None], torch.eye(3)], 1), 3 * CELLS)

    def yolox(self, boxes, scores):
        cells = torch.tensor([[0.0, 0], [1, 0], [2, 0]])
        raw = [boxes[:, :2] / 8 - cells, (boxes[:, 2:] / 8).log()]
        return self.padded(torch.cat([*raw, scores[:, None], torch.eye(3)], 1), CELLS)

    def end2end(self, boxes, scores):
        rows = [self.corners(boxes), scores[:, None], torch.arange(3.0)[:, None]]
        return self.padded(torch.cat(rows, 1), 10)

    def ssd(self, boxes, scores):
        classes = torch.cat([1 - scores[:, None], scores * torch.eye(3)], 1)
        return classes[None], self.corners(boxes)[None] / SIDE

    def torchvision(self, boxes, scores):
        kept = scores > 0.02
        return self.corners(boxes)[kept], torch.arange(1, 4)[kept], scores[kept]

    def detr(self, boxes, scores):
        classes = torch.cat([scores * torch.eye(3), 1 - scores[:, None]], 1)
        return (classes + 1e-9).log()[None] + 5, boxes[None] / SIDE


OUTPUTS = {
    "ssd": ["scores", "boxes"],
    "torchvision": ["boxes", "labels", "scores"],
    "detr": ["logits", "pred_boxes"],
}


def model(path, head="yolov8", fades_at=0.35, dark=False):
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Squares(head, fades_at, dark).eval(),
            (torch.rand(1, 3, SIDE, SIDE),),
            str(path),
            input_names=["images"],
            output_names=OUTPUTS.get(head, ["output"]),
            dynamo=False,
        )
    return Path(path)
