"""Made-up data with files of predictions, whose mistakes fall where a test wants them."""

import json
from pathlib import Path

import numpy as np
import squares
from support import run_nnfuzz


def textures(count, seed=0, side=16):
    """Grainy images that vary in light, contrast and colour."""
    random = np.random.default_rng(seed)
    grain = random.normal(size=(count, side, side, 1)) * random.uniform(20, 40, (count, 1, 1, 1))
    light = random.uniform(90, 170, (count, 1, 1, 1)) * random.uniform(0.85, 1.15, (count, 1, 1, 3))
    return np.uint8(np.clip(light + grain, 0, 255))


def answers(labels, accuracy, seed=0, classes=5):
    """Saves logits that are right with that chance, which may be one for each image."""
    random = np.random.default_rng(seed + 1000)
    right = random.random(len(labels)) < accuracy
    predicted = (labels + ~right * random.integers(1, classes, len(labels))) % classes
    logits = random.normal(size=(len(labels), classes)) / 2 + 5 * np.eye(classes)[predicted]
    np.savez("answers.npz", logits=np.float32(logits))
    return logits


def errors(model, data, *flags, out="found"):
    return run_nnfuzz("errors", model, "--data", data, "--out", out, "--force", *flags)


def boxed_set(truths, detections, side=200):
    """A truth is (class, x1, y1, x2, y2), and a detection has its score too. Returns the arguments
    of `errors`."""
    photos = textures(len(truths), side=side)
    labels = squares.coco_set("photos", zip(photos, truths, strict=True))
    results = [
        {"image_id": i, "category_id": c + 1, "bbox": [x1, y1, x2 - x1, y2 - y1], "score": score}
        for i, own in enumerate(detections)
        for c, x1, y1, x2, y2, score in own
    ]
    Path("results.json").write_text(json.dumps(results))
    return "results.json", labels


def small_objects_lost(count=60, seed=0):
    """Each photo has eight objects, and most of those under 16 pixels are missed."""
    random = np.random.default_rng(seed)
    truths, detections = [], []
    for _ in range(count):
        sides = random.integers(8, 44, 8).tolist()
        corners = [(50 * (i % 4), 100 * (i // 4)) for i in range(8)]
        own = [
            (i % 3, x, y, x + side, y + side)
            for i, (side, (x, y)) in enumerate(zip(sides, corners, strict=True))
        ]
        found = [random.random() < (0.3 if side < 16 else 0.9) for side in sides]
        truths.append(own)
        detections.append(
            [(*box, random.uniform(0.3, 1)) for box, kept in zip(own, found, strict=True) if kept]
        )
    return boxed_set(truths, detections)
