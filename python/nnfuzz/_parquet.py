"""Unpacks Hugging Face's Parquet files into a folder of images and a table of labels."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ._errors import InputError

LABEL_COLUMNS = ("label", "labels", "fine_label", "class", "target", "y")
ROWS_AT_ONCE = 64
# As for archives: Parquet's compression can hide any amount.
MOST_EXPANSION, FREE_BYTES = 200, 2**28


def parquet_files(paths: Sequence[Any]) -> list[Path]:
    """Those that the paths are, or that the one folder holds alone; else none."""
    files = [Path(path) for path in paths]
    if len(files) == 1 and files[0].is_dir():
        folder = files[0]
        files = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        splits = {re.split(r"-\d+-of-", path.name)[0] for path in files if "-of-" in path.name}
        if len(splits) > 1 and all(path.suffix == ".parquet" for path in files):
            raise InputError(
                f"{folder}: holds several parts ({', '.join(sorted(splits))}); give one's files"
            )
    return files if all(path.suffix.lower() == ".parquet" for path in files) else []


def _columns(path: Path, schema: Any) -> tuple[str, str | None, list[str]]:
    """That of the images, that of any labels, and the names of those."""
    images = [field.name for field in schema if "binary" in str(field.type)]
    if len(images) > 1:
        images = [name for name in images if name.lower() in ("image", "img")]
    if len(images) != 1:
        raise InputError(
            f"{path}: none of its columns ({', '.join(schema.names)}) is plainly the images; save "
            'it with their bytes in one named "image"'
        )
    stated = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    features = stated.get("info", {}).get("features", {})
    named = {key: f["names"] for key, f in features.items() if isinstance(f, dict) and "names" in f}
    by_heading = {name.lower(): name for name in schema.names}
    labels = [by_heading[name] for name in LABEL_COLUMNS if name in by_heading][:1] or list(named)
    if len(labels) > 1:
        raise InputError(f'{path}: {" or ".join(labels)} could be the labels; name one "label"')
    label = labels[0] if labels else None
    return images[0], label, named.get(label, [])


def _rows(path: Path, by_name: bool) -> Iterator[tuple[bytes, Any]]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(f"{path}: reading Parquet needs a package; pip install pyarrow") from None
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            image, label, names = _columns(path, file.schema_arrow)
            columns = [image, label] if label else [image]
            for batch in file.iter_batches(ROWS_AT_ONCE, columns=columns):
                for row in batch.to_pylist():
                    cell, given = row[image], row.get(label)
                    if by_name and isinstance(given, int) and 0 <= given < len(names):
                        given = names[given]
                    yield (cell.get("bytes") if isinstance(cell, dict) else cell) or b"", given
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"{path}: cannot be read as Parquet ({error}); fetch it again") from None


def unpack(files: Sequence[Path], folder: Path, by_name: bool) -> Path:
    """The table's path. With `by_name`, it has the classes' names in place of their numbers."""
    folder.mkdir()
    rows: list[tuple[str, Any]] = []
    for path in files:
        left = max(FREE_BYTES, MOST_EXPANSION * path.stat().st_size if path.exists() else 0)
        for image, label in _rows(path, by_name):
            left -= len(image) + 1
            if left < 0:
                raise InputError(f"{path}: unpacks to over {MOST_EXPANSION} times its size")
            rows.append((f"{len(rows):08}.png", label))  # the format is told by content
            (folder / rows[-1][0]).write_bytes(image)
    if not rows:
        raise InputError(f"{files[0]}: holds no images; check the file")
    # A test set whose labels are secret has -1 throughout.
    width = 1 if all(label in (None, -1) for _, label in rows) else 2
    table = folder / ("labels.csv" if by_name else "index.csv")
    with table.open("w", newline="", encoding="utf-8") as text:
        csv.writer(text).writerows(row[:width] for row in [("file", "label"), *rows])
    return table
