"""How often `errors` finds a planted slice, and how often it reports one where there is none.

The images are CIFAR-10's. The answers are made up, so that a slice costs exactly what is planted.
"""

import json
import shutil
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from bench.harness import Bench, table

SIZES = (2000, 1000)  # images; a detector gets half as many
SHARE, COST, USUAL = 0.1, 0.25, 0.9
TRIES, TRIES_AT_RANDOM = 40, 200

Pixels = NDArray[Any]
Flags = NDArray[np.bool_]
Trial = Callable[[Bench, str, int, int, float], tuple[list[Any], Flags]]


def blurred(x: Pixels) -> Pixels:
    return np.array([Image.fromarray(one).filter(ImageFilter.GaussianBlur(1)) for one in x])


PLANTS: dict[str, Callable[[Pixels], Pixels]] = {
    "light": lambda x: x * 0.35,
    "contrast": lambda x: 0.35 * x + 0.65 * x.mean((1, 2, 3), keepdims=True),
    "sharpness": blurred,
    "colour": lambda x: x * np.array([0.6, 0.9, 1.4]),
    "a column": lambda x: x,
    "photo size": lambda x: x,
}


def slices_of(bench: Bench, *arguments: object) -> list[Any]:
    return list(bench.nnfuzz("errors", *arguments, "--out", "sliced", "--force")["slices"])


def is_found(slices: list[Any], planted: Flags) -> bool:
    """Most of the planted images are in one slice, and are most of it."""
    both = [(planted[one["members"]].sum(), one["images"]) for one in slices]
    return any(2 * shared > max(size, planted.sum()) for shared, size in both)


def classifier_slices(
    bench: Bench, measure: str, count: int, seed: int, cost: float
) -> tuple[list[Any], Flags]:
    random = np.random.default_rng(seed)
    with np.load(bench.data / "cifar10/test.npz") as arrays:
        rows = random.permutation(len(arrays["y"]))[:count]
        x, y = arrays["x"][rows], arrays["y"][rows]
    planted = random.permutation(count) < SHARE * count
    x[planted] = np.clip(PLANTS[measure](x[planted]), 0, 255)
    wrong = random.random(count) > USUAL - cost * planted
    logits = 5 * np.eye(10)[(y + wrong) % 10] + random.normal(size=(count, 10)) / 2
    np.savez(bench.work / "answers.npz", logits=logits.astype(np.float32))
    cameras = np.where(planted, 0, random.integers(1, 10, count))
    hours = random.uniform(0, 24, count)
    if measure != "a column":
        random.shuffle(cameras)
    lines = [f"{row},camera {cameras[row]},{hours[row]:.2f}\n" for row in range(count)]
    (bench.work / "facts.csv").write_text("row,camera,hour\n" + "".join(lines))
    data = "sliced.npz"
    np.savez(bench.work / data, x=x, y=y)
    if measure == "photo size":
        data = "sliced-photos/labels.csv"
        sides = np.where(planted, random.integers(33, 44, count), random.integers(44, 64, count))
        save_photos(bench, x, sides)
        lines = [f"{row}.png,{label}\n" for row, label in enumerate(y)]
        (bench.work / data).write_text("file,label\n" + "".join(lines))
    return slices_of(bench, "answers.npz", "--data", data, "--columns", "facts.csv"), planted


def save_photos(bench: Bench, x: Pixels, sides: NDArray[np.int64]) -> None:
    folder = bench.work / "sliced-photos"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for row, (image, side) in enumerate(zip(x, sides, strict=True)):
        Image.fromarray(image).resize((side, side)).save(folder / f"{row}.png", compress_level=0)


def detector_slices(
    bench: Bench, measure: str, count: int, seed: int, cost: float
) -> tuple[list[Any], Flags]:
    """Each photo has a difficulty of its own, so its objects tend to be lost together."""
    random = np.random.default_rng(seed)
    photos = count // 2
    planted = random.permutation(photos) < SHARE * photos
    images, truths, results = [], list[Any](), []
    for row in range(photos):
        images.append({"id": row, "file_name": f"{row}.png", "width": 64, "height": 64})
        crowded, small = (planted[row] and measure == name for name in ("crowding", "object size"))
        chance = random.beta(4 * USUAL, 4 * (1 - USUAL)) * (1 - cost / USUAL * planted[row])
        for cell in range(random.integers(9, 16) if crowded else random.integers(1, 9)):
            sides = random.uniform(3, 6, 2) if small else random.uniform(6, 15, 2)
            box = [16 * (cell % 4), 16 * (cell // 4), *sides]
            one = {"image_id": row, "category_id": 1 + cell % 3, "bbox": box}
            truths.append({**one, "id": len(truths) + 1})
            if random.random() < chance:
                results.append({**one, "score": random.uniform(0.3, 1)})
        for _ in range(random.poisson(random.exponential(0.5))):
            false = {"category_id": 1, "bbox": [50, 50, 12, 12], "score": random.uniform(0.3, 0.6)}
            results.append({"image_id": row, **false})
    categories = [{"id": 1 + i, "name": name} for i, name in enumerate("abc")]
    labels = {"images": images, "annotations": truths, "categories": categories}
    (bench.work / "sliced-photos/labels.json").write_text(json.dumps(labels))
    (bench.work / "results.json").write_text(json.dumps(results))
    return slices_of(bench, "results.json", "--data", "sliced-photos/labels.json"), planted


def row(bench: Bench, trial: Trial, model: str, measure: str) -> list[str]:
    def found(count: int) -> int:
        return sum(is_found(*trial(bench, measure, count, seed, COST)) for seed in range(TRIES))

    counts = [bench.saved(f"slices-{measure}-{count}", found, count) for count in SIZES]
    return [model, measure, *(f"{count} of {TRIES}" for count in counts)]


def random_row(bench: Bench, trial: Trial, model: str, measure: str) -> list[str]:
    def reported(count: int) -> int:
        tries = (trial(bench, measure, count, seed, 0) for seed in range(TRIES_AT_RANDOM))
        return sum(len(slices) > 0 for slices, _ in tries)

    counts = [bench.saved(f"slices-random-{model}-{count}", reported, count) for count in SIZES]
    return [model, "nothing", *(f"{count} of {TRIES_AT_RANDOM}" for count in counts)]


def rows(bench: Bench) -> Iterator[list[str]]:
    yield from (row(bench, classifier_slices, "classifier", measure) for measure in PLANTS)
    yield random_row(bench, classifier_slices, "classifier", "a column")
    photos = max(SIZES) // 2
    with np.load(bench.data / "cifar10/test.npz") as arrays:
        save_photos(bench, arrays["x"][:photos], np.full(photos, 64))
    yield from (
        row(bench, detector_slices, "detector", name) for name in ("object size", "crowding")
    )
    yield random_row(bench, detector_slices, "detector", "")


def run(bench: Bench) -> None:
    header = ["model", "planted by", *(f"{count:,} images" for count in SIZES)]
    table(
        "Tries that give the planted slice, or any slice where nothing is planted",
        header,
        rows(bench),
    )
