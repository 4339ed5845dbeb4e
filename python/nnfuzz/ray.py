"""Runs a fuzz, sweep or check as shards on a Ray cluster, and merges them. No file system is
shared: inputs and results travel through Ray's object store."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ray

from . import _commands
from ._arguments import command_line, listed
from ._commands import Data, File, Model, gate_failure, passed, shelf_of
from ._errors import InputError
from ._inputs import CLASS_FLAGS, Stage
from ._models import MODEL_FLAGS, stage_call
from ._module_file import SUFFIX
from ._onnxruntime import DEFAULT, Builds, builds_for, named_places, stand_ins
from ._process import execute, state_beside
from ._results import Run
from ._shipping import pack, unpack
from ._trust import import_path, record

__all__ = ["check", "fuzz", "sweep"]

_ROOT = "driver"  # of the driver's files, in a shard's folder
_FILE_FLAGS = (
    "model",
    "seeds",
    "data",
    "profile",
    "against",
    "baseline",
    "referee",
    *CLASS_FLAGS,
    "images",
    "masks",
    "labels",
    "skip_images",
)
_GATE_FLAGS = ("max_broken", "max_disagreement", "max_lost", "tolerance")
_VERDICT_FILES = ("junit", "markdown", "to_label")


def _run_shard(command: str, parcels: list[Any], builds: Builds, flags: dict[str, Any]) -> bytes:
    """On a worker. The database depends only on the arguments, so Ray may run it again."""
    with tempfile.TemporaryDirectory(prefix="nnfuzz-") as folder:
        root = Path(folder, _ROOT)
        unpack(map(ray.get, parcels), root)
        options = {**flags, "out": "shard", "quiet": True}
        copies = stand_ins(builds, root)
        for name, places in named_places(flags).items():
            options[name] = [copies.get(place, place) for place in places]
        # The driver has loaded each of these, so its user trusts them.
        for model in (path for name in MODEL_FLAGS for path in flags.get(name, [])):
            if model.endswith(SUFFIX):
                record(Path(folder, model), state_beside(root), import_path())
        arguments = command_line(command, options.pop("model"), options)
        execute(arguments, folder, root, copies.get(DEFAULT, ""))
        return Path(folder, "shard/run.sqlite").read_bytes()


def _ask(command: str, out: File, flags: dict[str, Any], **question: Any) -> dict[str, Any]:
    """Has the program set the run up here, on the CPU, and stop at a flag that asks about it."""
    here = {name: value for name, value in flags.items() if not name.endswith("device")}
    options = {**here, "out": out, **question}
    return execute(command_line(command, options.pop("model"), options))[1]


def _inputs(command: str, out: File, flags: dict[str, Any]) -> list[str]:
    """Every file that the program reads for these flags, which it checks on the way."""
    return list(_ask(command, out, flags, list_inputs=True, quiet=True)["inputs"])


def _shipped(runtime: str) -> str:
    """A runtime as a worker finds it."""
    kind, _, rest = runtime.partition(":")
    return f"{kind}:{_ROOT}{os.path.abspath(rest)}" if kind.lower() == "python" else runtime


def _check(shards: int, flags: dict[str, Any]) -> None:
    if shards < 1:
        raise InputError("shards: must be at least 1")
    for name in ("shard", "config", "list_inputs", "write_profile"):
        if name in flags:
            raise InputError(f"{name}: does not apply on a cluster; give flags as keywords")


def _share_profile(out: File, flags: dict[str, Any], folder: Path) -> None:
    """Profiles here, once: workers with other CPUs would each get slightly different ranges."""
    if profile := _ask("fuzz", out, flags, write_profile=folder / "profile.json")["profile"]:
        flags["profile"] = profile
    flags.pop("train", None)


def _gather(tasks: Sequence[Any], folder: Path, quiet: bool) -> list[Path]:
    pending, runs = list(tasks), list[Path]()
    try:
        while pending:
            [done], pending = ray.wait(pending, num_returns=1)
            number = tasks.index(done) + 1
            database = ray.get(done)
            runs.append(folder / f"shard-{number}")
            runs[-1].mkdir()
            (runs[-1] / "run.sqlite").write_bytes(database)
            if not quiet:
                print(f"{len(runs)} of {len(tasks)} shards done", file=sys.stderr, flush=True)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from None
    finally:
        for task in pending:
            ray.cancel(task)
    return sorted(runs)


def _merge(runs: list[Path], out: File, flags: dict[str, Any], inputs: list[str]) -> Run:
    listing = runs[0].parent / "inputs.json"
    listing.write_text(json.dumps(inputs))
    models = [path for name in MODEL_FLAGS for path in flags.get(name, [])]
    own = {name: flags[name] for name in (*_GATE_FLAGS, "force", "quiet") if name in flags}
    own |= {name: value for name, value in flags.items() if name.endswith("runtime")}
    try:
        return _commands.merge(runs, out, model=models, inputs=listing, check=False, **own)
    except InputError as error:
        kept = Path(tempfile.mkdtemp(prefix="nnfuzz-shards-"))
        for run in runs:
            shutil.move(run, kept)
        raise InputError(f"{error} (the shards are kept in {kept})") from None


def _spread(
    command: str,
    out: File,
    *,
    shards: int,
    address: str = "auto",
    threads: int = 1,
    retries: int = 3,
    task_options: dict[str, Any] | None = None,
    **flags: Any,
) -> Run:
    flags = {name: value for name, value in flags.items() if value is not None}
    raises = flags.pop("check", True)
    _check(shards, flags)
    with tempfile.TemporaryDirectory(prefix="nnfuzz-") as name:
        folder = Path(name)
        stage = Stage(folder, shelf_of(out), flags.pop("input_shape", None))
        flags = stage_call(command, flags, stage)
        inputs = needed = _inputs(command, out, flags)
        verdict_files = {name: flags.pop(name) for name in _VERDICT_FILES if name in flags}
        if command == "fuzz":
            _share_profile(out, flags, folder)
            needed = _inputs(command, out, flags)
        paths = {k: [*map(os.path.abspath, listed(flags[k]))] for k in _FILE_FLAGS if k in flags}
        sent = {**flags, **{k: [_ROOT + path for path in each] for k, each in paths.items()}}
        sent |= {
            k: [*map(_shipped, listed(v))]
            for k, v in flags.items()
            if k.split("_")[-1] == "runtime"
        }
        sent |= named_places(flags)
        if not ray.is_initialized():
            ray.init(address=address)
        cuda = any("cuda" in str(value) for k, value in flags.items() if k.endswith("device"))
        options = {"num_cpus": threads, "num_gpus": int(cuda), "max_retries": retries}
        task = ray.remote(**{**options, **(task_options or {})})(_run_shard)
        given = [path for each in paths.values() for path in each]
        # A GPU's build is of no use without the CUDA libraries that are installed beside it.
        builds = {} if cuda else builds_for(flags)
        files = dict.fromkeys([*needed, *(build.file for build in builds.values())])
        parcels = [ray.put(parcel) for parcel in pack(files, given)]
        tasks = [
            task.remote(
                command, parcels, builds, {**sent, "shard": f"{i + 1}/{shards}", "threads": threads}
            )
            for i in range(shards)
        ]
        run = _merge(_gather(tasks, folder, bool(flags.get("quiet"))), out, flags, inputs)
    if verdict_files:
        _commands.report(run, quiet=True, **verdict_files)
    if raises and not passed(run):
        raise gate_failure(run)
    return run


def fuzz(model: Model, seeds: Data, out: File, *, shards: int, **flags: Any) -> Run:
    """Like `nnfuzz.fuzz`, as `shards` tasks of `threads` CPUs each; `runs` and `time` are each
    shard's. A shard whose worker or node is lost starts again, up to `retries` times, and
    `task_options` go to `ray.remote`.

    Uses the cluster that this process is connected to, else the one at `address`; it starts none.
    """
    return _spread("fuzz", out, shards=shards, model=model, seeds=seeds, **flags)


def sweep(model: Model, data: Data, out: File, *, shards: int, **flags: Any) -> Run:
    """Like `nnfuzz.sweep`, with the keywords of `fuzz` here."""
    return _spread("sweep", out, shards=shards, model=model, data=data, **flags)


def check(
    model: Model, baseline: Model, data: Data, out: File, *, shards: int, **flags: Any
) -> Run:
    """Like `nnfuzz.check`, with the keywords of `fuzz` here. Shards do not stop early."""
    return _spread("check", out, shards=shards, model=model, baseline=baseline, data=data, **flags)
