"""Reads and splits the images, so that no copy is chosen or judged on those it was fitted to."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _commands
from .._errors import InputError
from .._results import Result
from ._clock import READ, Clock

Images: TypeAlias = NDArray[np.uint8]

FEWEST_IMAGES = 12
# Every copy is calibrated and measured anew, and more images would hardly change the choice. A
# photo's boxes or masks say far more of a copy than its class does.
MOST_CALIBRATED, MOST_CHOSEN_ON, MOST_PHOTOS = 200, 1000, 32
# With fewer, the ranges are too narrow. So a small set gives up to half of its images for them.
FEWEST_CALIBRATED = 16
# The share of a time limit that one pass of the model over either of those parts may take.
PASS_SHARE = 0.015
FIRST_READ = 80
MOST_READ_BYTES = 2**29


@dataclass
class Parts:
    calibrate: Images
    choose: Images
    choose_file: Path
    # Other images that were read, and all the images that the check has.
    held_out: int
    held_out_file: Path
    judged: int
    used_list: Path  # the rows of the first two parts, and of their copies

    def sizes(self) -> dict[str, int]:
        return {"calibrate": len(self.calibrate), "choose": len(self.choose), "judge": self.judged}


def read(data: Any, file: Path, clock: Clock, flags: dict[str, Any]) -> Result:
    """Converts as many images as the time and the memory allow. What an image takes of each is
    known only by reading some, so it reads a larger sample for as long as one fits."""
    most = FIRST_READ
    while True:
        before = clock.elapsed()
        done = _commands.convert(data, file, max_images=most, force=True, **flags)
        room = MOST_READ_BYTES / (done.images * np.prod(done.shape))
        growth = min(room, 0.8 * clock.left(READ) / max(clock.elapsed() - before, 1e-9))
        if most >= done.rows or growth < 1.5:
            return done
        most, flags = int(most * min(growth, 100)), {**flags, "quiet": True}


def split(name: str, file: Path, converted: Result, seed: int, affordable: float) -> Parts:
    """`affordable` is how many images the model could run in the whole time limit."""
    with np.load(file) as arrays:
        x = arrays["x"].reshape(*arrays["x"].shape[:3], -1)
        rows = arrays["row"] if "row" in arrays else np.arange(len(x))
    # Of several copies of an image only one is kept, or it could be on two sides.
    hashes = np.array([hash(image.tobytes()) for image in x])
    distinct = np.unique(hashes, return_index=True)[1]
    if len(distinct) < FEWEST_IMAGES:
        raise InputError(
            f"{name}: has {len(distinct)} distinct images, too few to calibrate, choose and judge "
            f"apart; give {FEWEST_IMAGES} or more, and about 1,000 for a verdict"
        )
    order = np.random.default_rng(seed).permutation(np.sort(distinct))
    count, timely = len(order), max(PASS_SHARE * affordable, 10)
    located = converted.model.task not in ("classify", "multilabel")
    most = (MOST_PHOTOS, MOST_PHOTOS) if located else (MOST_CALIBRATED, MOST_CHOSEN_ON)
    wanted = max(count // 4, min(count // 2, FEWEST_CALIBRATED)), count // 4
    sizes = [int(min(*limits, timely)) for limits in zip(wanted, most, strict=True)]
    calibrate, choose, held_out = map(np.sort, np.split(order, np.cumsum(sizes)))

    files = [file.with_name(each) for each in ("choose.npz", "held-out.npz", "used.csv")]
    np.savez(files[0], x=x[choose])
    np.savez(files[1], x=x[held_out])
    used = rows[np.isin(hashes, hashes[order[: sum(sizes)]])]
    files[2].write_text("\n".join(["row", *map(str, used)]))
    judged = converted.rows - len(used)
    return Parts(x[calibrate], x[choose], files[0], len(held_out), files[1], judged, files[2])
