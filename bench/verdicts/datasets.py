"""Writes photos in the format that is usual for each task."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from bench.verdicts.models import BOXED
from bench.verdicts.photos import Photos


def save(image: Image.Image, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    image.save(file, compress_level=0)


def yolo_numbers(photos: Photos, row: int, index: int, task: str) -> list[float]:
    left, top, right, bottom = photos.boxes[row, index]
    if task == "instances":
        # The fifth corner, on an edge, marks it as an outline and not a box.
        return [left, top, (left + right) / 2, top, right, top, right, bottom, left, bottom]
    box = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
    points = [number for x, y in photos.points(row, index) for number in (x, y, 2)]
    return box + points if task == "pose" else box


def yolo_lines(photos: Photos, row: int, task: str) -> str:
    return "".join(
        " ".join(map(str, [label, *yolo_numbers(photos, row, index, task)])) + "\n"
        for index, label in enumerate(photos.labels[row])
        if label >= 0
    )


def write(photos: Photos, rows: Sequence[int], task: str | None, folder: Path) -> list[object]:
    """Returns the flags that name the data. With no task, the images have no labels."""
    files = [f"{place:05}.png" for place in range(len(rows))]
    for file, row in zip(files, rows, strict=True):
        parent = photos.names[photos.labels[row, 0]] if task in ("classify", "embed") else ""
        save(photos.images[row], folder / "images" / parent / file)
    if task in BOXED:
        (folder / "labels").mkdir()
        for file, row in zip(files, rows, strict=True):
            lines = yolo_lines(photos, row, task)
            (folder / "labels" / file).with_suffix(".txt").write_text(lines)
        (folder / "data.yaml").write_text(f"names: [{', '.join(photos.names)}]\nval: images\n")
        return ["--data", folder / "data.yaml"]
    if task == "segment":
        for file, row in zip(files, rows, strict=True):
            mask = photos.mask(row, *photos.images[row].size)
            save(Image.fromarray(mask), folder / "masks" / file)
        return ["--data", folder / "images", "--masks", folder / "masks"]
    if task == "multilabel":
        tags = photos.tags().astype(int)
        table = [["file", *photos.names]]
        table += [[f"images/{file}", *tags[row]] for file, row in zip(files, rows, strict=True)]
        (folder / "tags.csv").write_text("".join(",".join(map(str, x)) + "\n" for x in table))
        return ["--data", folder / "tags.csv"]
    return ["--data", folder / "images"]
