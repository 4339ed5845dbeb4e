"""Runs a fuzz as shards on a Ray cluster, and merges them. No file system is shared: inputs and
results travel through Ray's object store."""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ray

from . import _commands
from ._commands import Data, File, Model, gate_failure, shelf_of
from ._errors import InputError
from ._arguments import command_line, listed
from ._inputs import Stage
from ._process import execute
from ._results import Run
from ._shipping import Files, pack, unpack

__all__ = ["fuzz"]

_FILE_FLAGS = ("model", "seeds", "profile", "against", "referee", "classes")
_PROFILE_FLAGS = ("preprocess", "classes", "label_offset", "size", "layout", "output", "layers")
_GATE_FLAGS = ("max_broken", "max_disagreement")


def _run_shard(files: Files, flags: dict[str, Any]) -> bytes:
    """On a worker. The result depends only on the arguments, so Ray may run it again."""
    with tempfile.TemporaryDirectory(prefix="nnfuzz-") as folder:
        unpack(files, Path(folder))
        options = {**flags, "out": "shard", "quiet": True}
        execute(command_line("fuzz", options.pop("model"), options), folder, tethered=True)
        return (Path(folder) / "shard/run.sqlite").read_bytes()


def _check(out: File, shards: int, flags: dict[str, Any]) -> None:
    """Whatever can be refused before the cluster spends any time."""
    if shards < 1:
        raise InputError("shards: must be at least 1")
    for name in ("shard", "config"):
        if name in flags:
            raise InputError(f"{name}: does not apply on a cluster; give flags as keywords")
    if "runs" not in flags and any(name in flags for name in _GATE_FLAGS):
        raise InputError("a max_... gate needs runs=N")
    if os.path.isfile(out) or (os.path.isdir(out) and os.listdir(out) and not flags.get("force")):
        raise InputError(f"{os.fspath(out)}: exists; choose another out, or pass force=True")


def _share_profile(flags: dict[str, Any], folder: Path) -> None:
    """Profiles here, once: workers with other CPUs would each get slightly different ranges."""
    guides = ",".join(listed(flags.get("guide", []))).split(",")
    tracked = ",".join(listed(flags.get("track", [] if "guide" in flags else "all"))).split(",")
    if "profile" in flags or not {"kmnc", "nbc", "snac", "all"}.intersection(guides + tracked):
        return
    same = {name: flags[name] for name in (*_PROFILE_FLAGS, "quiet") if name in flags}
    flags["profile"] = folder / "profile.json"
    _commands.profile(
        flags["model"][0], flags.pop("train", flags["seeds"]), flags["profile"], **same
    )


def _gather(tasks: Sequence[Any], folder: Path, quiet: bool) -> list[Path]:
    pending, runs = list(tasks), list[Path]()
    try:
        while pending:
            [done], pending = ray.wait(pending, num_returns=1)
            runs.append(folder / f"shard-{tasks.index(done) + 1}")
            unpack({"run.sqlite": ray.get(done)}, runs[-1])
            if not quiet:
                print(f"{len(runs)} of {len(tasks)} shards done", file=sys.stderr, flush=True)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from None
    finally:
        for task in pending:
            ray.cancel(task)
    return sorted(runs)


def _merge(runs: list[Path], out: File, flags: dict[str, Any]) -> Run:
    models = [path for name in ("model", "against", "referee") for path in flags.get(name, [])]
    own = {name: flags[name] for name in (*_GATE_FLAGS, "force", "quiet") if name in flags}
    try:
        return _commands.merge(runs, out, model=models, check=False, **own)
    except InputError as error:
        kept = Path(tempfile.mkdtemp(prefix="nnfuzz-shards-"))
        for run in runs:
            shutil.move(run, kept)
        raise InputError(f"{error} (the shards are kept in {kept})") from None


def fuzz(
    model: Model,
    seeds: Data,
    out: File,
    *,
    shards: int,
    address: str = "auto",
    threads: int = 1,
    retries: int = 3,
    task_options: dict[str, Any] | None = None,
    **flags: Any,
) -> Run:
    """Like `nnfuzz.fuzz`, as `shards` tasks of `threads` CPUs each; `runs` and `time` are each
    shard's. A shard whose worker or node is lost starts again, up to `retries` times.

    Uses the cluster that this process is connected to, else the one at `address`; it starts none.
    """
    flags = {name: value for name, value in flags.items() if value is not None}
    check = flags.pop("check", True)
    _check(out, shards, flags)
    with tempfile.TemporaryDirectory(prefix="nnfuzz-") as name:
        folder = Path(name)
        stage = Stage(folder, shelf_of(out), flags.pop("input_shape", None))
        flags = stage.flags({"model": model, "seeds": seeds, **flags})
        _share_profile(flags, folder)
        flags.pop("train", None)
        files, sent = pack({name: flags[name] for name in _FILE_FLAGS if name in flags})
        sent = {**{k: v for k, v in flags.items() if k not in _GATE_FLAGS}, **sent}
        if not ray.is_initialized():
            ray.init(address=address)
        cuda = any(str(flags.get(k)).count("cuda") for k in ("device", "against_device"))
        options = {"num_cpus": threads, "num_gpus": int(cuda), "max_retries": retries}
        task = ray.remote(**{**options, **(task_options or {})})(_run_shard)
        inputs = ray.put(files)
        tasks = [
            task.remote(inputs, {**sent, "shard": f"{i + 1}/{shards}", "threads": threads})
            for i in range(shards)
        ]
        run = _merge(_gather(tasks, folder, bool(flags.get("quiet"))), out, flags)
    if check and not all(gate.passed for gate in run.gates):
        raise gate_failure(run)
    return run
