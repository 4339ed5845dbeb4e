"""Turns data and class names in memory into the files that the executable takes."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import is_path, listed
from ._errors import InputError
from ._parquet import parquet_files, unpack
from ._results import Findings

DATA_FLAGS = ("seeds", "data", "test", "train", "add")
CLASS_FLAGS = ("classes", "against_classes", "baseline_classes")


def _array(value: Any) -> NDArray[Any]:
    if getattr(value, "mode", None) in ("P", "CMYK", "LA"):  # Pillow's, where NumPy sees no colours
        value = value.convert("RGB")
    return np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)


def _items(dataset: Any) -> Iterator[Any]:
    # A dataset that is indexed need not raise IndexError at its end.
    if hasattr(dataset, "__iter__"):
        return iter(dataset)
    return (dataset[i] for i in range(len(dataset)))


def _dataset_arrays(name: str, dataset: Any) -> dict[str, NDArray[Any]]:
    items = [item if isinstance(item, tuple | list) else [item] for item in _items(dataset)]
    columns = [[_array(value) for value in column] for column in zip(*items, strict=True)]
    batched = hasattr(dataset, "batch_sampler") and dataset.batch_sampler is not None
    try:
        arrays = [(np.concatenate if batched else np.stack)(column) for column in columns[:2]]
    except ValueError:
        raise InputError(f"{name}: its images differ in size; resize them to one") from None
    if not arrays:
        raise InputError(f"{name}: holds no images")
    return dict(zip("xy", arrays, strict=False))


def as_arrays(name: str, data: Any) -> dict[str, NDArray[Any]]:
    """`x`, and `y` if there are labels."""
    if isinstance(data, Findings):
        data = (data.x, data.y)
    if isinstance(data, Mapping):
        arrays = {key: _array(value) for key, value in data.items()}
    elif hasattr(data, "__array__"):
        arrays = {"x": _array(data)}
    elif isinstance(data, tuple) and len(data) == 2 and not isinstance(data[0], tuple):
        arrays = {"x": _array(data[0]), "y": _array(data[1])}
    elif hasattr(data, "__iter__") or hasattr(data, "__getitem__"):
        arrays = _dataset_arrays(name, data)
    else:
        raise InputError(f"{name}: is no data; give a path, (images, labels) or a dataset")
    x = arrays.get("x")
    if x is not None and x.dtype.kind == "f" and x.size > 0 and x.min() < -0.01:
        raise InputError(
            f"{name}: has negative values, so it is normalised already; give plain images, and the "
            'normalisation as preprocess="mean=...:std=..."'
        )
    return arrays


def image_shape(images: NDArray[Any]) -> tuple[int, ...] | None:
    """Channels, height and width."""
    if images.ndim == 3:
        return (1, *images.shape[1:])
    if images.ndim != 4:
        return None
    _, first, second, last = images.shape
    return (min(last, 3), first, second) if last in (1, 3, 4) else (min(first, 3), second, last)


def _is_file_or_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (is_path(value) and os.path.isfile(value))


class Stage:
    """Writes in-memory inputs into the folder, and gives their paths. The shelf is for modules."""

    def __init__(self, folder: Path, shelf: Path, input_shape: Sequence[int] | None) -> None:
        self.folder = folder
        self.input_shape = input_shape
        self.data_shape: Sequence[int] | None = None
        self.shelf = shelf

    def data(self, name: str, data: Any, by_name: bool = False) -> Any:
        """`by_name` is for labels that are to be looked up in a list of classes."""
        paths = listed(data)
        if paths and all(map(is_path, paths)):
            files = parquet_files(paths)
            return unpack(files, self.folder / name, by_name) if files else data
        arrays: dict[str, Any] = as_arrays(name, data)
        if self.data_shape is None and "x" in arrays:
            self.data_shape = image_shape(arrays["x"])
        path = self.folder / f"{name}.npz"
        np.savez(path, **arrays)
        return path

    def classes(self, name: str, classes: Any) -> Any:
        if is_path(classes):
            return classes
        items = list(classes)
        # The other models may each have a file or a list of their own.
        if name != "classes" and all(map(_is_file_or_list, items)):
            return [self.classes(f"{name}-{i}", each) for i, each in enumerate(items)]
        path = self.folder / f"{name}.json"
        path.write_text(json.dumps([str(item) for item in items]))
        return path

    def flags(self, flags: Mapping[str, Any]) -> dict[str, Any]:
        staged = {name: value for name, value in flags.items() if value is not None}
        for name in DATA_FLAGS:
            if name in staged:
                staged[name] = self.data(name, staged[name], "classes" in staged)
        for name in CLASS_FLAGS:
            if name in staged:
                staged[name] = self.classes(name, staged[name])
        return staged
