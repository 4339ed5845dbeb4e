"""Carries input files to a machine that cannot see them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from ._errors import InputError
from ._arguments import listed

Files: TypeAlias = dict[str, bytes]  # by relative path


def _tree(folder: Path) -> list[Path]:
    walk = os.walk(folder, followlinks=True)
    return [Path(parent, name) for parent, _, names in walk for name in names]


def _companions(path: Path, content: bytes) -> Iterable[Path]:
    """The files that are read along with this one."""
    if path.suffix.lower() in (".npz", ".json", ".txt"):
        return []
    if path.suffix.lower() in (".csv", ".tsv"):
        return [file for file in _tree(path.parent) if os.fsencode(file.name) in content]
    beside = [file for file in path.parent.iterdir() if file.is_file()]
    if path.suffix.lower() == ".onnx":  # external weights are named in the model
        return [file for file in beside if len(file.name) > 4 and os.fsencode(file.name) in content]
    # Labels are found by name: beside IDX and .npy images, and CIFAR batches.
    words = ("label", "target", "meta")
    return [
        file
        for file in beside
        if any(word in file.name.lower() for word in words)
        or file.name.lower() == path.name.lower().replace("x", "y", 1)
    ]


def _split_part(given: str) -> tuple[Path, str]:
    """`mnist.npz:test` is the file and `:test`, unless a file has that whole name."""
    file, colon, part = given.rpartition(":")
    if colon and not os.path.exists(given) and os.path.exists(file):
        return Path(file), colon + part
    return Path(given), ""


def pack(inputs: Mapping[str, Any]) -> tuple[Files, dict[str, list[str]]]:
    """The files behind each flag's paths, and those paths as they are once unpacked."""
    files: Files = {}
    places: dict[str, list[str]] = {}
    for flag, paths in inputs.items():
        for index, given in enumerate(listed(paths)):
            path, part = _split_part(os.path.abspath(given))
            if not path.exists():
                raise InputError(f"{os.fspath(given)}: does not exist; check the path")
            home = Path(f"{flag}-{index + 1}")
            members = (
                _tree(path) if path.is_dir() else [path, *_companions(path, path.read_bytes())]
            )
            for member in members:
                files[str(home / member.relative_to(path.parent))] = member.read_bytes()
            if path.is_dir():  # an empty class folder still counts when classes are numbered
                for folder in filter(Path.is_dir, path.iterdir()):
                    files[f"{home / path.name / folder.name}/"] = b""
            places.setdefault(flag, []).append(f"{home / path.name}{part}")
    return files, places


def unpack(files: Files, folder: Path) -> None:
    for name, content in files.items():
        path = folder / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(content)
