"""Gives a shard on another machine the versions of ONNX Runtime that this one would use."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ._arguments import listed
from ._process import environment_for, executable

DEFAULT = ""  # the place of the one that no flag names


class Build(NamedTuple):
    version: str
    file: str


Builds: TypeAlias = dict[str, Build]  # by place


def _build_at(place: str) -> Build | None:
    """What the program loads from that place on this machine, if anything."""
    environment = environment_for(None, place)
    printed = subprocess.check_output([executable(), "--version"], env=environment)
    found = re.search(r"^ONNX Runtime (\S+) .*\nfrom (.+)", os.fsdecode(printed), re.MULTILINE)
    return Build(*found.groups()) if found else None


def named_places(flags: Mapping[str, Any]) -> dict[str, list[str]]:
    """The flags that name an ONNX Runtime, in a form that holds in any working folder."""
    return {
        name: [os.path.abspath(p) if os.path.exists(p) else os.fspath(p) for p in listed(value)]
        for name, value in flags.items()
        if name.endswith("onnxruntime")
    }


def builds_for(flags: Mapping[str, Any]) -> Builds:
    places = {place for each in named_places(flags).values() for place in each}
    if not flags.get("onnxruntime"):
        places.add(DEFAULT)
    return {place: build for place in sorted(places) if (build := _build_at(place))}


def stand_ins(builds: Builds, root: Path) -> dict[str, str]:
    """The copy under `root` for each place where this machine has another version, or none. Its
    own is better where it will do: that has its dependencies at hand."""
    return {
        place: f"{root}{wanted.file}"
        for place, wanted in builds.items()
        if not (own := _build_at(place)) or own.version != wanted.version
    }
