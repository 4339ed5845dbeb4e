"""Notes which stored modules are this user's own. A module is code, so workers load no others."""

import functools
import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path


@functools.cache
def _spare_state() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="nnfuzz-state-")


def state_environment() -> dict[str, str]:
    """What a worker needs to find the records, where the usual folder could not be written."""
    return {"XDG_STATE_HOME": _spare_state().name} if _spare_state.cache_info().currsize else {}


def import_path() -> list[str]:
    return [os.path.abspath(folder) for folder in sys.path if isinstance(folder, str)]


def record(module: Path, state: Path, path: Sequence[str]) -> None:
    """The interpreter and its path are kept here, since in a run a stranger could choose them."""
    with module.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    folder = state / "nnfuzz/modules"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as note:
        json.dump({"python": sys.executable, "path": list(path)}, note)
    os.replace(note.name, folder / f"{digest}.json")


def vouch_for(module: Path) -> None:
    state = {**os.environ, **state_environment()}.get("XDG_STATE_HOME", "")
    try:
        folder = Path(state) if os.path.isabs(state) else Path.home() / ".local/state"
        record(module, folder, import_path())
    except (OSError, RuntimeError):
        record(module, Path(_spare_state().name), import_path())
