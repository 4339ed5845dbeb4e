"""The detector of squares.py with a mask or 17 key points for each square, and their labels."""

import json
import warnings

import numpy as np
import squares
import torch
from squares import SIDE, Squares
from tints import with_metadata

# As shares of the box: one point in the middle, and then pairs of left and right.
POSE = np.array([[0.5, 0.1], *([x, y] for y in np.linspace(0.1, 0.9, 8) for x in (0.8, 0.2))])
MIRRORED = [0, *(point + 1 if point % 2 else point - 1 for point in range(1, 17))]
RCNN = ["boxes", "labels", "scores"]
OUTPUTS = {
    "seg": ["output0", "output1"],
    "seg_nhwc": ["output0", "output1"],
    "seg_end2end": ["output0", "output1"],
    "mask_rcnn": [*RCNN, "masks"],
    "mask_rcnn_28": [*RCNN, "masks"],
    "keypoint_rcnn": [*RCNN, "keypoints"],
}


class Figures(Squares):
    """`change` edits the planes that masks are made of, or the points; both get the image too."""

    def __init__(self, head, change):
        super().__init__(head, 0.35, False)
        self.change = change

    def forward(self, x):
        self.image = x
        return super().forward(x)

    def planes(self):
        return self.change(20 * (self.colour(self.image) - 0.2), self.image)

    def points(self, boxes):
        places = boxes[:, None, :2] + boxes[:, None, 2:] * torch.tensor(POSE - 0.5).float()
        return self.change(torch.cat([places, torch.ones(3, 17, 1)], 2), self.image)

    def table(self, boxes, scores, more):
        rows = torch.cat([boxes, scores * torch.eye(3), more], 1)
        return self.padded(rows, squares.CELLS).transpose(1, 2)

    def listed(self, boxes, scores, more):
        rows = [self.corners(boxes), scores[:, None], torch.arange(3.0)[:, None], more]
        return self.padded(torch.cat(rows, 1), 100)

    def seg(self, boxes, scores):
        return self.table(boxes, scores, torch.eye(3)), self.planes()

    def seg_nhwc(self, boxes, scores):
        return self.table(boxes / SIDE, scores, torch.eye(3)), self.planes().permute(0, 2, 3, 1)

    def seg_end2end(self, boxes, scores):
        return self.listed(boxes, scores, torch.eye(3)), self.planes()

    def mask_rcnn(self, boxes, scores):
        chances = self.planes().transpose(0, 1).sigmoid()
        return *self.torchvision(boxes, scores), chances[scores > 0.02]

    def mask_rcnn_28(self, boxes, scores):
        chances = torch.ones(3, 1, 28, 28) * scores.view(3, 1, 1, 1)
        return *self.torchvision(boxes, scores), chances[scores > 0.02]

    def pose(self, boxes, scores):
        return self.table(boxes, scores, self.points(boxes).flatten(1))

    def pose_shares(self, boxes, scores):
        return self.pose(boxes / SIDE, scores)

    def pose_end2end(self, boxes, scores):
        return self.listed(boxes, scores, self.points(boxes).flatten(1))

    def keypoint_rcnn(self, boxes, scores):
        return *self.torchvision(boxes, scores), self.points(boxes)[scores > 0.02]


def model(path, head, change=lambda values, image: values):
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Figures(head, change).eval(),
            (torch.rand(1, 3, SIDE, SIDE),),
            str(path),
            input_names=["images"],
            output_names=OUTPUTS.get(head, ["output0"]),
            dynamo=False,
        )
    names = {} if "rcnn" in head else {"names": str(squares.NAMES)}
    return with_metadata(path, **names, **{"nnfuzz.preprocess": "unit:letterbox"})


def run_lengths(mask):
    edges = np.flatnonzero(np.diff(np.r_[0, mask.T.ravel() > 0, 2]))
    return {"size": mask.shape, "counts": np.diff(np.r_[0, edges]).tolist()}


def decoded(runs):
    values = np.arange(len(runs["counts"])) % 2
    return np.repeat(values, runs["counts"]).reshape(runs["size"][::-1]).T.astype(np.uint8)


def points_of(x1, y1, x2, y2):
    return [x1, y1] + POSE * [x2 - x1, y2 - y1]


def coco_set(folder, scenes):
    """With both masks and key points."""
    file = squares.coco_set(folder, scenes)
    coco = json.loads(file.read_text())
    for one in coco["annotations"]:
        image, (x, y, width, height) = coco["images"][one["image_id"]], one["bbox"]
        mask = np.zeros((image["height"], image["width"]))
        mask[y : y + height, x : x + width] = 1
        points = np.c_[points_of(x, y, x + width, y + height), np.full(17, 2)]
        one |= {"segmentation": run_lengths(mask), "keypoints": points.ravel().tolist()}
    file.write_text(json.dumps(coco))
    return file
