"""Decodes and scores a detector's boxes by COCO's rules, for all photos at once."""

import numpy as np

from bench.verdicts.photos import Array, Photos

LEAST_SCORE, NMS_IOU = 0.01, 0.65
IOUS = np.linspace(0.5, 0.95, 10)


def overlap(box: Array, others: Array) -> Array:
    """The IoU of each photo's one box with its other boxes."""
    one = box[:, None]
    shared = np.minimum(one[..., 2:], others[..., 2:]) - np.maximum(one[..., :2], others[..., :2])
    both, first, second = (
        sides[..., 0] * sides[..., 1]
        for sides in (
            shared.clip(0),
            one[..., 2:] - one[..., :2],
            others[..., 2:] - others[..., :2],
        )
    )
    iou: Array = both / (first + second - both + 1e-12)
    return iou


def best_first(boxes: Array, scores: Array, labels: Array) -> tuple[Array, Array, Array]:
    longest = max(1, (scores >= LEAST_SCORE).sum(axis=1).max())
    kept = np.arange(len(scores))[:, None], np.argsort(-scores, kind="stable")[:, :longest]
    return boxes[kept], scores[kept] * (scores[kept] >= LEAST_SCORE), labels[kept]


def decode(head: str, table: Array) -> tuple[Array, Array, Array]:
    """Corners, scores and classes, best first. An end-to-end head gets no suppression."""
    if head == "end2end":
        return best_first(table[..., :4], table[..., 4], table[..., 5].astype(int))
    rows = table.swapaxes(1, 2) if head == "yolov8" else table
    rows = rows[:, rows.any(axis=(0, 2))]
    by_class = rows[..., 4:] if head == "yolov8" else rows[..., 5:] * rows[..., 4:5]
    centre, half = rows[..., :2], rows[..., 2:4] / 2
    corners = np.concatenate([centre - half, centre + half], axis=2)
    boxes, scores, labels = best_first(corners, by_class.max(axis=2), by_class.argmax(axis=2))
    for rank in range(scores.shape[1] - 1):
        rest = np.s_[:, rank + 1 :]
        rivals = (labels[rest] == labels[:, rank, None]) & (scores[:, rank, None] > 0)
        scores[rest] *= ~(rivals & (overlap(boxes[:, rank], boxes[rest]) > NMS_IOU))
    return best_first(boxes, scores, labels)


def hits(boxes: Array, labels: Array, photos: Photos) -> Array:
    """IoU limit x photo x box: whether the box takes an object that no better box took."""
    found = np.zeros((len(IOUS), *labels.shape), bool)
    free = np.ones((len(IOUS), *photos.labels.shape), bool)
    for rank in range(labels.shape[1]):
        same = (photos.labels == labels[:, rank, None]) & (photos.labels >= 0)
        iou = overlap(boxes[:, rank], photos.boxes) * same * free
        found[..., rank] = iou.max(axis=2) >= IOUS[:, None]
        limit, photo = np.nonzero(found[..., rank])
        free[limit, photo, iou[limit, photo].argmax(axis=1)] = False
    return found


def average_precision(ranked_hits: Array, objects: int) -> float:
    right = ranked_hits.cumsum()
    precision = np.append(right / np.arange(1, len(right) + 1), 0)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return float(envelope[np.searchsorted(right / objects, np.linspace(0, 1, 101))].mean())


def score(
    boxes: Array, scores: Array, labels: Array, threshold: float, photos: Photos
) -> dict[str, float]:
    """`boxes` and `labels` are in the terms of `photos`. Precision and recall are at IoU 0.5."""
    found = hits(boxes, labels, photos)
    precisions = []
    for label in np.unique(photos.labels[photos.labels >= 0]):
        own = (labels == label) & (scores > 0)
        ranked = found[:, own][:, np.argsort(-scores[own], kind="stable")]
        precisions += [average_precision(row, (photos.labels == label).sum()) for row in ranked]
    reported = found[0][scores >= threshold]
    return {
        "mAP": float(np.mean(precisions)),
        "precision": reported.sum() / max(1, len(reported)),
        "recall": reported.sum() / (photos.labels >= 0).sum(),
    }
