"""Turns keywords into a command line."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ._errors import InputError


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _word(value: Any) -> str:
    return os.fsdecode(value) if is_path(value) else str(value)


def command_line(command: str, positionals: Sequence[Any], flags: Mapping[str, Any]) -> list[str]:
    """True is a switch, False and None are left out, and a list repeats its flag."""
    words = [command]
    for word in map(_word, positionals):
        words.append(f"./{word}" if word.startswith("-") else word)
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        limit = name.startswith("max_") or name == "tolerance"
        if limit and (value is False or not listed(value)):
            raise InputError(f"{name}: is {value!r}; give a number, or None for no limit")
        if value is True:
            words.append(flag)
        elif value is not False and value is not None:
            words += [f"{flag}={_word(each)}" for each in listed(value)]
    return words
