"""Writes photos in the format that is usual for each task."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from bench.verdicts.photos import Photos


def save(image: Image.Image, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    image.save(file, compress_level=0)


def yolo_lines(photos: Photos, row: int) -> str:
    return "".join(
        f"{label} {(left + right) / 2} {(top + bottom) / 2} {right - left} {bottom - top}\n"
        for label, (left, top, right, bottom) in zip(
            photos.labels[row], photos.boxes[row], strict=True
        )
        if label >= 0
    )


def write(photos: Photos, rows: Sequence[int], task: str | None, folder: Path) -> list[object]:
    """Returns the flags that name the data. With no task, the images have no labels."""
    files = [f"{place:05}.png" for place in range(len(rows))]
    for file, row in zip(files, rows, strict=True):
        parent = photos.names[photos.labels[row, 0]] if task == "classify" else ""
        save(photos.images[row], folder / "images" / parent / file)
    if task == "detect":
        (folder / "labels").mkdir()
        for file, row in zip(files, rows, strict=True):
            (folder / "labels" / file).with_suffix(".txt").write_text(yolo_lines(photos, row))
        (folder / "data.yaml").write_text(f"names: [{', '.join(photos.names)}]\nval: images\n")
        return ["--data", folder / "data.yaml"]
    if task == "segment":
        for file, row in zip(files, rows, strict=True):
            mask = photos.mask(row, *photos.images[row].size)
            save(Image.fromarray(mask), folder / "masks" / file)
        return ["--data", folder / "images", "--masks", folder / "masks"]
    if task == "multilabel":
        tags = photos.tags().astype(int)
        lines = [["file", *photos.names]]
        lines += [[f"images/{file}", *tags[row]] for file, row in zip(files, rows, strict=True)]
        (folder / "tags.csv").write_text("".join(",".join(map(str, x)) + "\n" for x in lines))
        return ["--data", folder / "tags.csv"]
    return ["--data", folder / "images"]
