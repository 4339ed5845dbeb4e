"""Labelled images: synthetic photos of coloured patches, or a sample of MNIST."""

import gzip
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]

# A class is a hue, in degrees. No photo has the class ABSENT.
HUES = {"rose": 0, "amber": 60, "lime": 120, "teal": 180, "azure": 240, "violet": 300}
ABSENT = "slate"
# Two orthonormal colour directions that leave the brightness unchanged.
CHROMA = np.array([[2, -1, -1], [0, 1, -1]]) / np.sqrt([[6], [2]])
ASPECTS = [(1, 1), (1, 0.75), (1, 0.75), (1, 0.56), (0.75, 1), (0.6, 1)]
MOST_OBJECTS = 5
# An object's key points, as shares of its box: one in the middle, and then pairs of left and right.
POSE = np.array([[0.5, 0.1], *([x, y] for y in np.linspace(0.1, 0.9, 8) for x in (0.8, 0.2))])


@dataclass(frozen=True)
class Scenes:
    """How to draw photos. `shares` are the frequencies of the classes, in the order of HUES."""

    count: int
    one_subject: bool = False
    shares: tuple[float, ...] = (0.3, 0.24, 0.17, 0.13, 0.1, 0.06)
    empty: float = 0.12
    lists_absent: bool = False


@dataclass(frozen=True)
class Digits:
    count: int


@dataclass(frozen=True, eq=False)
class Photos:
    names: list[str]
    images: list[Image.Image]
    labels: Array  # photo x object, with -1 for no object
    boxes: Array  # photo x object x (left, top, right, bottom), as shares of the photo's sides

    def tags(self) -> Array:
        present: Array = (self.labels[..., None] == np.arange(len(self.names))).any(axis=1)
        return present

    def points(self, row: int, index: int) -> Array:
        """As shares of the photo's sides."""
        start, end = self.boxes[row, index].reshape(2, 2)
        places: Array = start + (end - start) * POSE
        return places

    def mask(self, row: int, width: int, height: int) -> Array:
        """Class numbers from 1, with 0 for the background."""
        mask = np.zeros((height, width), np.uint8)
        corners = np.rint(self.boxes[row] * [width, height, width, height]).astype(int)
        for label, (left, top, right, bottom) in zip(self.labels[row], corners, strict=True):
            mask[top:bottom, left:right] = label + 1
        return mask


def colour(hue: float) -> Array:
    direction: Array = np.array([np.cos(np.radians(hue)), np.sin(np.radians(hue))]) @ CHROMA
    return direction


def free_place(
    rng: np.random.Generator, size: tuple[int, int], extent: tuple[float, float], taken: list[Array]
) -> Array | None:
    """The corners of a patch that touches no other, or None if a few tries find no room."""
    for draw in rng.random((6, 4)):
        sides = np.rint((extent[0] + draw[:2] * (extent[1] - extent[0])) * max(size))
        start = np.floor(draw[2:] * (np.array(size) - sides + 1))
        box: Array = np.concatenate([start, start + sides]).astype(int)
        if all(
            (box[:2] > other[2:] + 2).any() or (other[:2] > box[2:] + 2).any() for other in taken
        ):
            return box
    return None


def draw_scenes(scenes: Scenes, rng: np.random.Generator) -> Photos:
    """Hues stray towards other classes, some objects are faint, and clutter has no label."""
    hues = list(HUES.values())
    shares = np.array(scenes.shares) / sum(scenes.shares)
    classes = rng.choice(len(hues), (scenes.count, MOST_OBJECTS), p=shares)
    labels = np.full((scenes.count, MOST_OBJECTS), -1)
    boxes = np.zeros((scenes.count, MOST_OBJECTS, 4))
    extent = (0.26, 0.46) if scenes.one_subject else (0.14, 0.3)
    images = []
    for row in range(scenes.count):
        long_side = rng.integers(36, 61) + (0 if scenes.one_subject else 30)
        width, height = (round(long_side * part) for part in ASPECTS[rng.integers(len(ASPECTS))])
        grey = rng.uniform(105, 140)
        pixels = rng.random((height, width, 3), np.float32) * 24 + (grey - 12)
        wanted = 0 if rng.random() < scenes.empty else rng.integers(1, MOST_OBJECTS + 1)
        wanted = 1 if scenes.one_subject else wanted
        taken: list[Array] = []
        for index in range(wanted + int(rng.random() < 0.4)):
            labelled = index < wanted
            box = free_place(rng, (width, height), extent if labelled else (0.12, 0.24), taken)
            if box is None:
                continue
            if labelled:
                labels[row, index] = classes[row, index]
                boxes[row, index] = box / [width, height, width, height]
                tint = colour(rng.normal(hues[labels[row, index]], 15)) * rng.uniform(0.2, 0.62)
            else:
                tint = colour(rng.uniform(0, 360)) * rng.uniform(0.12, 0.34)
            pixels[box[1] : box[3], box[0] : box[2]] += grey * tint
            taken.append(box)
        images.append(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)))
    return Photos([*HUES, ABSENT] if scenes.lists_absent else [*HUES], images, labels, boxes)


def draw_digits(digits: Digits, rng: np.random.Generator, data: Path) -> Photos:
    def read(name: str, header: int) -> Array:
        packed = (data / f"mnist/t10k-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    pixels, labels = read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)
    rows = rng.choice(len(labels), digits.count, replace=False)
    return Photos(
        [str(digit) for digit in range(10)],
        [Image.fromarray(image) for image in pixels[rows]],
        labels[rows, None].astype(int),
        np.zeros((digits.count, 1, 4)),
    )


def draw(source: Scenes | Digits, seed: int, data: Path) -> Photos:
    rng = np.random.default_rng(seed)
    return (
        draw_scenes(source, rng) if isinstance(source, Scenes) else draw_digits(source, rng, data)
    )
