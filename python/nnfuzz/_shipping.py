"""Carries input files to a machine that cannot see them, where they keep their absolute paths under
a new root."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

# Far below gRPC's 2 GB for a message, and small enough for any node's object store.
PARCEL_BYTES = 64 << 20

# An absolute path and the next bytes of that file; None for a folder.
Parcel: TypeAlias = list[tuple[str, bytes | None]]


def _pieces(file: str, size: int) -> Iterator[bytes]:
    yield b""
    # A file that cannot be read arrives empty, and so is skipped there as it would be here.
    if os.access(file, os.R_OK):
        with open(file, "rb") as stream:
            yield from iter(lambda: stream.read(size), b"")


def pack(files: Iterable[str], given: Iterable[str], size: int = PARCEL_BYTES) -> Iterator[Parcel]:
    """`files` in parcels of at most `size` bytes, after the folders within any `given` path: an
    empty class folder still counts when classes are numbered."""
    parcel: Parcel = [
        (folder, None) for path in given for folder, _, _ in os.walk(path, followlinks=True)
    ]
    room = size
    for file in filter(os.path.isfile, files):
        for piece in _pieces(file, size):
            if len(piece) > room:
                yield parcel
                parcel, room = [], size
            parcel.append((file, piece))
            room -= len(piece)
    yield parcel


def unpack(parcels: Iterable[Parcel], root: Path) -> None:
    for parcel in parcels:
        for name, piece in parcel:
            path = root / os.path.abspath(name).lstrip("/")
            (path if piece is None else path.parent).mkdir(parents=True, exist_ok=True)
            if piece is not None:
                # Each file starts with an empty piece, and may come twice by two spellings.
                with path.open("ab" if piece else "wb") as stream:
                    stream.write(piece)
