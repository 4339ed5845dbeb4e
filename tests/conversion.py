"""Runs `nnfuzz convert`, which shows exactly what nnfuzz reads from any DATA."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from support import call, refusal


@dataclass
class Converted:
    x: np.ndarray
    y: list | None
    files: list | None
    summary: dict
    console: str


def convert(data, *flags):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out.npz"
        done = call("convert", data, "--out", out, "--json", *flags)
        with np.load(out) as arrays:
            y, files = (arrays[key].tolist() if key in arrays else None for key in ("y", "file"))
            return Converted(arrays["x"], y, files, json.loads(done.stdout), done.stderr)


def complaint(data, *flags, **options):
    """The message with which the data is refused, as bad input and with nothing written."""
    with tempfile.TemporaryDirectory() as folder:
        message = refusal("convert", data, "--out", Path(folder) / "out.npz", *flags, **options)
        assert not any(Path(folder).iterdir())
        return message


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def put_image(path, value=0):
    """Writes a flat grey PNG, whatever the file's name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (4, 4), value).save(path, "PNG")
