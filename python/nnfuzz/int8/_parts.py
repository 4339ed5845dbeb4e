"""Splits the images, so that no copy is chosen or judged on those that it was fitted to."""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError

Images: TypeAlias = NDArray[np.uint8]
# By use: its images, and a file that has them with their labels.
Parts: TypeAlias = dict[str, tuple[Images, Path]]

FEWEST_IMAGES = 20
# Every copy is calibrated and measured anew, and more images would hardly change the choice.
MOST_CALIBRATED, MOST_CHOSEN_ON = 200, 1000


def split(name: str, arrays: dict[str, NDArray[Any]], seed: int, folder: Path) -> Parts:
    x = arrays["x"].reshape(*arrays["x"].shape[:3], -1)
    # Of several copies of an image only one is kept, or it could be on two sides.
    distinct = list({hash(image.tobytes()): row for row, image in enumerate(x)}.values())
    if len(distinct) < FEWEST_IMAGES:
        raise InputError(
            f"{name}: has {len(distinct)} distinct images, too few to calibrate, choose and judge "
            f"apart; give {FEWEST_IMAGES} or more, and about 1,000 for a verdict"
        )
    order = np.random.default_rng(seed).permutation(distinct)
    sizes = [min(len(order) // 4, most) for most in (MOST_CALIBRATED, MOST_CHOSEN_ON)]
    parts = {}
    for part, rows in zip(
        ("calibrate", "choose", "judge"), np.split(order, np.cumsum(sizes)), strict=True
    ):
        rows.sort()
        columns: dict[str, Any] = {key: arrays[key][rows] for key in ("x", "y") if key in arrays}
        np.savez(folder / f"{part}.npz", **columns)
        parts[part] = (x[rows], folder / f"{part}.npz")
    return parts
