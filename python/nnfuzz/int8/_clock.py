"""Shares a time limit among reading the images, trying copies and checking the best."""

import math
import re
import time
from typing import Any

from .._errors import InputError

# The shares of the limit by which the reading and the search end, and the share that counting the
# chosen copy's disagreements then takes. The check has the rest.
READ, SEARCHED, COMPARING = 0.15, 0.55, 0.08

_UNITS = {"": 1, "s": 1, "sec": 1, "ms": 0.001, "m": 60, "min": 60, "h": 3600, "d": 86400}
_PART = r"\s*((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*([a-z]*)\s*"


def parse_seconds(value: Any) -> float:
    """As the program reads --time."""
    text = str(value).lower()
    parts = re.findall(_PART, text)
    seconds = sum(float(number) * _UNITS.get(unit, math.nan) for number, unit in parts)
    if re.sub(_PART, "", text) or not 0 < seconds < math.inf:
        raise InputError(f"time: '{value}' is no length of time; write it like 90s, 10m or 1h30m")
    return seconds


class Clock:
    def __init__(self, limit: Any) -> None:
        self.start = time.monotonic()
        self.limited = limit is not None
        self.limit = parse_seconds(limit) if self.limited else math.inf

    def elapsed(self) -> float:
        return time.monotonic() - self.start

    def left(self, share: float = 1) -> float:
        """The seconds until that share of the limit has passed."""
        return share * self.limit - self.elapsed()

    def flag(self, seconds: float) -> str | None:
        """The --time for a command that may take that long."""
        return f"{max(seconds, 1):.3f}s" if self.limited else None
