"""The detector of squares.py, with each head as its makers' code lays it out."""

import warnings
from pathlib import Path

import onnx
import torch
from squares import SIDE, Squares

CLASSES = torch.arange(3.0)[:, None]
PYRAMID = [(8, [8]), (16, [16]), (32, [32])]


def cells(stride, sizes, centre):
    """x, y and size for each anchor of a level."""
    places = [(i + centre) * stride for i in range(SIDE // stride)]
    return torch.tensor([[x, y, size] for y in places for x in places for size in sizes]).float()


def logits(scores):
    return torch.logit(scores, 1e-4)


class Heads(Squares):
    """Each method takes centres with sizes in pixels, and a score, for the three colours."""

    def ranked(self, *columns, rows=20):
        return self.padded(torch.cat(columns, 1), rows)

    def queries(self, boxes, scores, spare=0):
        table = torch.cat([scores * torch.eye(3), torch.zeros(3, spare)], 1)
        return self.padded(boxes / SIDE - 0.2, 60) + 0.2, logits(self.padded(table, 60))

    def yolov8_shares(self, boxes, scores):
        return self.yolov8(boxes / SIDE, scores)

    def yolov8_logits(self, boxes, scores):
        table = self.yolov8(boxes, 0.55 * scores)
        return torch.cat([table[:, :4], logits(table[:, 4:])], 1)

    def yolov8_corners(self, boxes, scores):
        return self.yolov8(self.corners(boxes), scores)

    def yolov8_pose(self, boxes, scores):
        table = self.yolov8(boxes, scores)
        return torch.cat([table, table[:, :2] + 9, table[:, 4:5]], 1)

    def yolov5_seg(self, boxes, scores):
        table = self.yolov5(boxes, scores)
        prototypes = torch.ones(1, 32, SIDE // 4, SIDE // 4) * scores[0]
        return torch.cat([table, torch.full((1, table.shape[1], 32), 0.5)], 2), prototypes

    def nms(self, boxes, scores):
        return self.ranked(self.corners(boxes), scores[:, None], CLASSES) * self.padded(
            (scores[:, None] > 0.25).float(), 20
        )

    def nms_shares(self, boxes, scores):
        return self.nms(boxes / SIDE, scores)

    def rtdetr_end2end(self, boxes, scores):
        return self.ranked(boxes / SIDE, scores[:, None], CLASSES)

    def yolov7(self, boxes, scores):
        table = torch.cat([0 * CLASSES, self.corners(boxes), CLASSES, scores[:, None]], 1)
        return table[scores > 0.25]

    def yolo_nas_flat(self, boxes, scores):
        return self.yolov7(boxes, scores)[:, [0, 1, 2, 3, 4, 6, 5]]

    def paddle(self, boxes, scores):
        return self.yolov7(boxes, scores)[:, [5, 6, 1, 2, 3, 4]]

    def openvino(self, boxes, scores):
        rows = torch.cat([0 * CLASSES, CLASSES + 1, scores[:, None], self.corners(boxes) / SIDE], 1)
        stale = torch.tensor([[-1.0, 0, 0, 0, 0, 0, 0], [0, 1, 1, 0.1, 0.1, 0.9, 0.9]])
        return torch.cat([rows, stale])[None, None]

    def mmdeploy(self, boxes, scores):
        labels = self.padded(CLASSES + 0 * scores[:, None], 20)[..., 0].long()
        return self.ranked(self.corners(boxes), scores[:, None]), labels

    def litert(self, boxes, scores):
        """In the order of TensorFlow 2's converter. The last row is past the count."""
        places = torch.cat(
            [self.corners(boxes)[:, [1, 0, 3, 2]] / SIDE, torch.eye(4)[2:].sum(0)[None]]
        )
        classes = torch.tensor([[0.0, 1, 2, 0]]) + 0 * scores[0]
        count = 3 + 0 * scores[:1]
        return torch.cat([scores, torch.ones(1)])[None], places[None], count, classes

    def d_fine(self, boxes, scores):
        return (CLASSES.T + 0 * scores).long(), self.corners(boxes)[None], scores[None]

    def yolo_nas(self, boxes, scores):
        return self.padded(self.corners(boxes), 84), self.padded(scores * torch.eye(3), 84)

    def rf_detr(self, boxes, scores):
        return self.queries(boxes, scores, spare=1)

    def rf_detr_by_ids(self, boxes, scores):
        places, table = self.queries(boxes, scores, spare=1)
        return places, table[..., [3, 0, 1, 2]]

    def rtdetr(self, boxes, scores):
        return self.queries(boxes, scores)

    def levels(self, boxes, scores, grid, centre):
        """For each level: its anchors, the box that each lies in, and their scores by class."""
        for stride, sizes in grid:
            anchors = cells(stride, sizes, centre)
            inside = ((anchors[:, None, :2] - boxes[:, :2]).abs() < boxes[:, 2:] / 2).all(2)
            own = inside * scores
            unused = anchors[:, [0, 1, 2, 2]] + 3 * torch.sin(torch.arange(len(own) * 4.0)).view(
                -1, 4
            )
            yield anchors, torch.where(inside.any(1)[:, None], boxes[own.argmax(1)], unused), own

    def distances(self, anchors, boxes, bins=0):
        corners = self.corners(boxes)
        sides = torch.cat([anchors[:, :2] - corners[:, :2], corners[:, 2:] - anchors[:, :2]], 1)
        sides = sides / anchors[:, 2:]
        if not bins:
            return sides
        weights = (1 - (sides[..., None] - torch.arange(bins)).abs()).relu()
        return (weights + 1e-9).log().flatten(1)

    def nanodet(self, boxes, scores):
        levels = list(self.levels(boxes, scores, PYRAMID, 0.5))
        return [own[None] for *_, own in levels] + [
            self.distances(anchors, found, 8)[None] for anchors, found, _ in levels
        ]

    def yolov8_raw(self, boxes, scores):
        return [
            torch.cat([self.distances(anchors, found, 16), logits(own)], 1).T.reshape(
                1, 67, SIDE // stride, SIDE // stride
            )
            for (stride, _), (anchors, found, own) in zip(
                PYRAMID, self.levels(boxes, scores, PYRAMID, 0.5), strict=True
            )
        ]

    def scrfd(self, boxes, scores):
        levels = list(self.levels(boxes, scores, [(s, [s, s]) for s, _ in PYRAMID], 0))
        return [own.amax(1, True) for *_, own in levels] + [
            self.distances(anchors, found) for anchors, found, _ in levels
        ]

    def dbface(self, boxes, scores):
        [(anchors, found, own)] = self.levels(boxes, scores, [(4, [4])], 0)
        maps = self.distances(anchors, found), own.amax(1, True)
        return [one.reshape(1, SIDE // 4, SIDE // 4, -1) for one in maps]

    def mediapipe(self, boxes, scores):
        levels = self.levels(boxes, scores, [(8, [8] * 2), (16, [16] * 6)], 0.5)
        anchors, found, own = map(torch.cat, zip(*levels, strict=True))
        offsets = torch.cat([found[:, :2] - anchors[:, :2], found[:, 2:], found, found, found], 1)
        return offsets[None], logits(own.amax(1, True))[None]

    def priors(self, boxes, scores, grid):
        levels = self.levels(boxes, scores, grid, 0.5)
        anchors, found, own = map(torch.cat, zip(*levels, strict=True))
        size, best = anchors[:, 2:], own.amax(1, True)
        offsets = [(found[:, :2] - anchors[:, :2]) / size / 0.1, (found[:, 2:] / size).log() / 0.2]
        return torch.cat(offsets, 1)[None], torch.cat([1 - best, best], 1)[None]

    def retinaface(self, boxes, scores):
        return self.priors(boxes, scores, [(8, [16, 32]), (16, [64, 128]), (32, [256, 512])])

    def yunet_2022(self, boxes, scores):
        grid = [(8, [10, 16, 24]), (16, [32, 48]), (32, [64, 96]), (64, [128, 192, 256])]
        [places], [both] = self.priors(boxes, scores, grid)
        return torch.cat([places, places.repeat(1, 3)[:, :10]], 1), both, 1.1 * both[:, 1:]

    def unknown_anchors(self, boxes, scores):
        return self.priors(boxes, scores, [(8, [20]), (16, [30, 50, 70])])

    def yunet(self, boxes, scores):
        levels = list(self.levels(boxes, scores, PYRAMID, 0))
        best = [own.amax(1, True)[None] for *_, own in levels]
        places = [
            torch.cat([(found[:, :2] - at[:, :2]) / at[:, 2:], (found[:, 2:] / at[:, 2:]).log()], 1)
            for at, found, _ in levels
        ]
        return best + [one + 0 for one in best] + [one[None] for one in places]

    def centre_net(self, boxes, scores):
        """A heat map for each class, and maps of sizes and of offsets, at a stride of 4."""
        corners = cells(4, [4], 0)[:, :2]
        offsets = (boxes[:, None, :2] - corners) / 4
        peaks = ((offsets >= 0) & (offsets < 1)).all(2) * (scores[:, None] > 0.25)
        maps = (
            peaks * scores[:, None],
            boxes[:, 2:].T @ peaks.float() / 4,
            (peaks[..., None] * offsets).sum(0).T,
        )
        return [one.reshape(1, -1, SIDE // 4, SIDE // 4) for one in maps]

    def one_off(self, boxes, scores):
        """As `torchvision`, with its classes counted from 0."""
        places, labels, kept = self.torchvision(boxes, scores)
        return places, labels - 1, kept

    def silent(self, boxes, scores):
        return self.yolov8(boxes, 0 * scores)


NAMES = {
    "mmdeploy": ["dets", "labels"],
    "rf_detr": ["dets", "labels"],
    "rf_detr_by_ids": ["dets", "labels"],
    "ssd": ["scores", "boxes"],
    "mediapipe": ["regressors", "classificators"],
    "d_fine": ["labels", "boxes", "scores"],
    "torchvision": ["boxes", "labels", "scores"],
    "one_off": ["boxes", "labels", "scores"],
    "yunet": [f"{kind}_{stride}" for kind in ("cls", "obj", "bbox") for stride in (8, 16, 32)],
    **{head: ["output0"] for head in ("yolov8", "yolov8_logits", "yolov8_shares", "silent")},
    **{head: ["output"] for head in ("yolov7", "yolo_nas_flat")},
}


def model(path, head, /, fades_at=0.35, **metadata):
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Heads(head, fades_at, False).eval(),
            (torch.rand(1, 3, SIDE, SIDE),),
            str(path),
            input_names=["images"],
            output_names=NAMES.get(head),
            dynamo=False,
        )
    saved = onnx.load(path)
    onnx.helper.set_model_props(saved, {key: str(value) for key, value in metadata.items()})
    onnx.save(saved, path)
    return Path(path)
