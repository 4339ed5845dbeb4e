"""Images of one tint each, models that name the nearest tint, and quick checks of such models."""

from pathlib import Path

import numpy as np
import onnx
from graphs import extended, node, save, tensor
from squares import save_image
from support import run_nnfuzz

NAMES = ["rose", "mint", "azure"]  # not in sorted order
TINTS = 70 + 110 * np.eye(3)


def tinted(labels, shape=(8, 8), seed=0):
    grain = np.random.default_rng(seed).integers(-9, 10, (len(labels), *shape, 3))
    return (TINTS[labels][:, None, None] + grain).astype(np.uint8)


def folders(root, images, labels):
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        save_image(f"{root}/{NAMES[label]}/{number:03}.png", image)
    return Path(root)


def with_metadata(path, **entries):
    model = onnx.load(path)
    onnx.helper.set_model_props(model, entries)
    onnx.save(model, path)
    return path


def tint_model(path, tints=TINTS, names=NAMES, side=8, ending="Identity", bias=0):
    nodes = [
        node("GlobalAveragePool", ["x"], ["pool"]),
        node("Flatten", ["pool"], ["means"]),
        node("Gemm", ["means", "weights", "bias"], ["logits"]),
        node(ending, ["logits"], ["y"]),
    ]
    ports = [tensor("x", ["n", 3, side, side])], [tensor("y", ["n", len(tints)])]
    biases = np.float32(np.zeros(len(tints)) + bias)
    save(path, nodes, *ports, weights=np.float32(tints.T / 25), bias=biases)
    return with_metadata(path, names=str(names)) if names else path


def scaled(source, path, factors):
    """A copy of a detector with YOLOv8's head, with each class's scores multiplied."""
    gain = np.float32([1, 1, 1, 1, *factors]).reshape(1, -1, 1)
    back = [node("Mul", ["inner", "gain"], ["y"])]
    return extended(source, path, back, [tensor("y", [1, 7, 84])], gain=gain)


def check(model, baseline, data, *flags, conditions="pixelate", code=0):
    """At a tolerance that some dozens of images can show."""
    quick = ["--conditions", conditions, "--severities", 0.5, "--tolerance", 10]
    pair = [model, "--baseline", baseline, "--data", data]
    return run_nnfuzz("check", *pair, *quick, "--out", "run", "--force", *flags, code=code)
