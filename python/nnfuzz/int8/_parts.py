"""Reads and splits the images, so that no copy is chosen or judged on those it was fitted to."""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _commands
from .._errors import InputError
from .._results import Result
from ._clock import READ, Clock

Images: TypeAlias = NDArray[np.uint8]
# By use: its images, and a file that has them with their labels.
Parts: TypeAlias = dict[str, tuple[Images, Path]]

FEWEST_IMAGES = 20
# Every copy is calibrated and measured anew, and more images would hardly change the choice.
MOST_CALIBRATED, MOST_CHOSEN_ON = 200, 1000
# The share of a time limit that one pass of the model over either of those parts may take.
PASS_SHARE = 0.015
FIRST_READ = 4 * FEWEST_IMAGES


def read(data: Any, file: Path, clock: Clock, flags: dict[str, Any]) -> tuple[Result, bool]:
    """Converts the data, and says whether the time limit left some out. How long an image takes is
    known only by reading some, so it reads a larger sample for as long as one fits."""
    most = FIRST_READ if clock.limited else None
    while True:
        before = clock.elapsed()
        done = _commands.convert(data, file, max_images=most, force=True, **flags)
        if most is None or done.images + done.skipped_images < most:
            return done, False
        growth = 0.8 * clock.left(READ) / (clock.elapsed() - before)
        if growth < 1.5:
            return done, True
        most = int(most * min(growth, 100))


def split(
    name: str, arrays: dict[str, NDArray[Any]], seed: int, folder: Path, affordable: float
) -> Parts:
    """`affordable` is how many images the model could run in the whole time limit."""
    x = arrays["x"].reshape(*arrays["x"].shape[:3], -1)
    # Of several copies of an image only one is kept, or it could be on two sides.
    distinct = list({hash(image.tobytes()): row for row, image in enumerate(x)}.values())
    if len(distinct) < FEWEST_IMAGES:
        raise InputError(
            f"{name}: has {len(distinct)} distinct images, too few to calibrate, choose and judge "
            f"apart; give {FEWEST_IMAGES} or more, and about 1,000 for a verdict"
        )
    order = np.random.default_rng(seed).permutation(distinct)
    timely = max(PASS_SHARE * affordable, FEWEST_IMAGES // 2)
    sizes = [int(min(len(order) // 4, most, timely)) for most in (MOST_CALIBRATED, MOST_CHOSEN_ON)]
    parts = {}
    for part, rows in zip(
        ("calibrate", "choose", "judge"), np.split(order, np.cumsum(sizes)), strict=True
    ):
        rows.sort()
        columns: dict[str, Any] = {key: arrays[key][rows] for key in ("x", "y") if key in arrays}
        np.savez(folder / f"{part}.npz", **columns)
        parts[part] = (x[rows], folder / f"{part}.npz")
    return parts
