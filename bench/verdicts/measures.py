"""Scores a model's outputs against the true labels, without nnfuzz. Higher is better."""

import numpy as np

from bench.verdicts import detection, figures
from bench.verdicts.feeding import Framed
from bench.verdicts.models import Model
from bench.verdicts.photos import Array, Photos

GRID = 64  # masks are compared at this many points along each side of a photo
# What a harmless copy must keep.
OVERALL = {
    "classify": ["accuracy"],
    "detect": ["mAP", "precision", "recall"],
    "segment": ["mean IoU", "pixel accuracy"],
    "multilabel": ["F1", "precision", "recall"],
    "instances": ["mask mAP"],
    "pose": ["point mAP"],
    "embed": ["unchanged", "recall at 1"],
}
MIN_SIMILARITY = 0.98


def numbers(names: list[str], known: list[str]) -> Array:
    """Each name's place among those known, or one past their end."""
    return np.array([known.index(name) if name in known else len(known) for name in names])


def classify(model: Model, scores: Array, framed: Framed, photos: Photos) -> dict[str, float]:
    truth = photos.labels[:, 0]
    right = numbers(model.names, photos.names)[scores.argmax(axis=1)] == truth
    return {"accuracy": right.mean()} | {
        f"accuracy on {photos.names[label]}": right[truth == label].mean()
        for label in np.unique(truth)
    }


def multilabel(model: Model, scores: Array, framed: Framed, photos: Photos) -> dict[str, float]:
    truth = photos.tags()
    said = np.zeros_like(truth)
    said[:, numbers(model.names, photos.names)] = scores >= model.reports_from
    right, held = (said & truth).sum(axis=0), truth.any(axis=0)
    return {
        "F1": (2 * right[held] / (said.sum(axis=0) + truth.sum(axis=0))[held]).mean(),
        "precision": right.sum() / max(1, said.sum()),
        "recall": right.sum() / truth.sum(),
    }


def segment(model: Model, logits: Array, framed: Framed, photos: Photos) -> dict[str, float]:
    """What the framing cuts off counts as background."""
    names = ["background", *photos.names]
    maps = np.pad(numbers(model.names, names)[logits.argmax(axis=1)], [(0, 0), (1, 1), (1, 1)])
    side = logits.shape[-1]
    points = (
        framed.places[:, :2, None] + framed.places[:, 2:, None] * (np.arange(GRID) + 0.5) / GRID
    )
    x, y = (np.floor(points * side).clip(-1, side).astype(int) + 1).swapaxes(0, 1)
    said = maps[np.arange(len(maps))[:, None, None], y[:, :, None], x[:, None, :]]
    truth = np.stack([photos.mask(row, GRID, GRID) for row in range(len(maps))])
    count = len(names) + 1
    pairs = np.bincount((said * count + truth).ravel(), minlength=count**2).reshape(count, count)
    union, held = pairs.sum(axis=0) + pairs.sum(axis=1) - pairs.diagonal(), pairs.any(axis=0)
    return {
        "mean IoU": (pairs.diagonal()[held] / union[held]).mean(),
        "pixel accuracy": pairs.trace() / pairs.sum(),
    }


def detect(model: Model, table: Array, framed: Framed, photos: Photos) -> dict[str, float]:
    boxes, scores, labels = detection.decode(model.head, np.nan_to_num(table))
    start, extent = (np.tile(part, 2)[:, None] for part in np.hsplit(framed.places, 2))
    in_photo = ((boxes / framed.pixels.shape[1] - start) / extent).clip(0, 1)
    named = numbers(model.names, photos.names)[labels]
    return detection.score(in_photo, scores, named, model.reports_from, photos)


def embed(vectors: Array, reference: Array, photos: Photos) -> dict[str, float]:
    ours, theirs = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (vectors, reference))
    nearest = (ours @ ours.T - 3 * np.eye(len(ours))).argmax(axis=1)
    return {
        "unchanged": ((ours * theirs).sum(axis=1) >= MIN_SIMILARITY).mean(),
        "recall at 1": (photos.labels[nearest, 0] == photos.labels[:, 0]).mean(),
    }


def quadrant_accuracy(scores: Array, photos: Photos) -> float:
    """How often the second output names a quadrant that holds the centre of an object."""
    x, y = np.moveaxis(photos.boxes[..., :2] + photos.boxes[..., 2:] > 1, 2, 0)
    right = (2 * y + x == scores.argmax(axis=1)[:, None]) & (photos.labels >= 0)
    return float(right.any(axis=1).mean())


def measure(model: Model, outputs: list[Array], framed: Framed, photos: Photos) -> dict[str, float]:
    """Every measure of the model's task, in points. An embedder's reference comes last."""
    by_task = {"classify": classify, "detect": detect, "segment": segment, "multilabel": multilabel}
    if model.task in by_task:
        shares = by_task[model.task](model, outputs[0], framed, photos)
    elif model.task == "embed":
        shares = embed(outputs[0], outputs[-1], photos)
    else:
        side = framed.pixels.shape[1]
        shares = {OVERALL[model.task][0]: figures.mean_average_precision(outputs, photos, side)}
    shares["finite outputs"] = np.isfinite(outputs[0]).reshape(len(outputs[0]), -1).all(1).mean()
    if model.second:
        shares["second output"] = quadrant_accuracy(outputs[1], photos)
    return {name: 100 * float(share) for name, share in shares.items()}
