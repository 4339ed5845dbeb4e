"""A row of the benchmark: a baseline, a changed copy, and how they are checked."""

from collections.abc import Callable
from dataclasses import dataclass

from bench.verdicts.models import Model
from bench.verdicts.photos import Digits, Photos, Scenes


def every_photo(photos: Photos) -> list[int]:
    return list(range(len(photos.images)))


@dataclass(frozen=True)
class Kind:
    name: str
    old: Model
    new: Model
    source: Scenes | Digits
    harms: str = ""  # the measure that a fault lowers; empty for a harmless copy
    only_under: str = ""  # the condition in which it does so; empty for clean images
    conditions: tuple[str, ...] = ("low_light", "white_balance")
    severity: int = 1
    tolerance: float = 1
    labelled: bool = True  # whether the check gets the labels; the cost always uses them
    shown: Callable[[Photos], list[int]] = every_photo  # to the check; the cost uses every photo
    enough_images: bool = True  # for a definite verdict
    flags: tuple[str, ...] = ()

    @property
    def task(self) -> str:
        return self.old.task
