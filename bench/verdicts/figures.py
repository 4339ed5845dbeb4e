"""Decodes and scores masks and key points by COCO's rules, for a model fed stretched photos."""

import numpy as np
from PIL import Image

from bench.verdicts.detection import IOUS, LEAST_SCORE, NMS_IOU, average_precision, overlap
from bench.verdicts.photos import Array, Photos

FILL = 0.53  # the share of its box that Ultralytics takes for the area of an object with points
SIGMAS = np.repeat([0.026, 0.025, 0.035, 0.079, 0.072, 0.062, 0.107, 0.087, 0.089], 2)[1:]


def survivors(rows: Array, classes: int) -> list[tuple[Array, int, float, Array]]:
    """Of one photo's table: corners, class, score and the remaining columns, after suppression."""
    scores = rows[:, 4 : 4 + classes]
    kept: list[tuple[Array, int, float, Array]] = []
    for row in np.argsort(-scores.max(axis=1), kind="stable"):
        label, (centre, sides) = int(scores[row].argmax()), rows[row, :4].reshape(2, 2)
        if scores[row, label] < LEAST_SCORE:
            break
        box = np.concatenate([centre - sides / 2, centre + sides / 2])
        rivals = np.reshape([one[0] for one in kept if one[1] == label], (1, -1, 4))
        if not (overlap(box[None], rivals) > NMS_IOU).any():
            kept.append((box, label, float(scores[row, label]), rows[row, 4 + classes :]))
    return kept


def inside(box: Array, size: tuple[int, int]) -> Array:
    """The pixels whose centres lie in a box that is given in shares."""
    x, y = ((np.arange(side) + 0.5) / side for side in size)
    return np.outer((y >= box[1]) & (y < box[3]), (x >= box[0]) & (x < box[2]))


def mask_overlaps(plane: Array, box: Array, photos: Photos, row: int) -> Array:
    """With each of the photo's objects."""
    size = photos.images[row].size
    enlarged = np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BILINEAR))
    mask = (enlarged > 0) & inside(box, size)
    truths = np.stack([inside(own, size) for own in photos.boxes[row]])
    iou: Array = (mask & truths).sum(axis=(1, 2)) / (mask | truths).sum(axis=(1, 2)).clip(1)
    return iou


def point_similarities(points: Array, photos: Photos, row: int) -> Array:
    size, boxes = np.array(photos.images[row].size), photos.boxes[row]
    truths = np.stack([photos.points(row, index) for index in range(len(boxes))])
    areas = FILL * ((boxes[:, 2:] - boxes[:, :2]) * size).prod(axis=1, keepdims=True) + 1e-9
    squared = (((points - truths) * size) ** 2).sum(axis=2)
    oks: Array = np.exp(-squared / (8 * SIGMAS**2 * areas)).mean(axis=1)
    return oks


def mean_average_precision(outputs: list[Array], photos: Photos, side: int) -> float:
    """A second output holds prototypes; without one, the table ends in key points."""
    hits: dict[int, list[tuple[float, Array]]] = {label: [] for label in range(len(photos.names))}
    for row, labels in enumerate(photos.labels):
        free = np.ones((len(IOUS), len(labels)), bool)
        for box, label, score, more in survivors(outputs[0][row].T, len(photos.names)):
            if len(outputs) > 1:
                fits = mask_overlaps(
                    np.tensordot(more, outputs[1][row], 1), box / side, photos, row
                )
            else:
                fits = point_similarities(more.reshape(-1, 3)[:, :2] / side, photos, row)
            by_limit = fits * (labels == label) * free
            found = by_limit.max(axis=1) >= IOUS
            free[found, by_limit.argmax(axis=1)[found]] = False
            hits[label].append((score, found))
    precisions = []
    for label in np.unique(photos.labels[photos.labels >= 0]):
        ranked = [found for _, found in sorted(hits[label], key=lambda hit: -hit[0])]
        count = (photos.labels == label).sum()
        precisions += [average_precision(row, count) for row in np.reshape(ranked, (-1, 10)).T]
    return float(np.mean(precisions))
