"""Turns the modules of a call into files, and decides how each is run and fed."""

import contextlib
import re
import sys
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._arguments import command_line, is_path, listed
from ._description import Description, describe
from ._errors import InputError
from ._inputs import Stage
from ._process import execute
from ._shelf import is_module, name_of, on_one_device, shelve

MODEL_FLAGS = ("model", "against", "baseline", "referee", "judge")
_NEURON_FLAGS = ("track", "profile", "train", "layers", "schedule")
_READING_FLAGS = (
    "size",
    "layout",
    "task",
    "decode",
    "score_threshold",
    "iou_threshold",
    "min_similarity",
    "onnxruntime",
)
_SEED_FLAGS = ("seeds", "preprocess", "classes", "label_offset", "images", "masks", "threads")
_CONFIRMED_IMAGES = 1000
_CONFIRMED_MUTANTS = 200


def _configured(command: str, flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags in the call's config file. The program reports any fault in it."""
    if "config" in flags:
        with contextlib.suppress(OSError, TypeError, ValueError):
            table = tomllib.loads(Path(flags["config"]).read_text())
            plain = {key: value for key, value in table.items() if not isinstance(value, dict)}
            own = {**plain, **table.get(command, {})}
            return {key.lower().replace("-", "_"): value for key, value in own.items()}
    return {}


class _Call:
    def __init__(self, command: str, flags: dict[str, Any], stage: Stage) -> None:
        self.command, self.flags, self.stage = command, flags, stage
        self.compares = flags.pop("compared", command in ("check", "compare", "diagnose", "replay"))
        self.given = {**_configured(command, flags), **flags}
        self.described: list[Path] = []  # the compared modules that bring their preprocessing

    def option(self, role: str, name: str, index: int = 0) -> Any:
        """A flag for one model, where it may be given once for all or once for each."""
        values = listed(self.given.get(name if role == "model" else f"{role}_{name}")) or [None]
        return values[index % len(values)]

    def subset(self, names: Sequence[str]) -> dict[str, Any]:
        return {name: self.given[name] for name in names if name in self.given}

    def say(self, text: str) -> None:
        print(f"warning: {text}", file=sys.stderr, flush=True)

    def is_compared(self, role: str) -> bool:
        if role == "model":
            return self.compares or bool(self.given.get("against"))
        return role in ("against", "baseline")

    def needs_neurons(self) -> bool:
        guides = set(",".join(listed(self.given.get("guide", "margin"))).split(","))
        asked = guides - {"margin", "none"} or self.subset(_NEURON_FLAGS)
        return self.command == "fuzz" and bool(asked)

    def shape(self, role: str, index: int, module: Any, own: Description) -> Sequence[int] | None:
        data = self.stage.data_shape
        if self.stage.input_shape or not own.shape:
            return self.stage.input_shape or data
        if sides := re.findall(r"\d+", str(self.option(role, "size", index) or "")):
            return own.shape[0], int(sides[0]), int(sides[-1])
        if data and "preprocess" in self.given and not own.fixed_size:
            return own.shape[0], *data[1:]
        if data and data[1] < own.shape[1] and data[2] < own.shape[2]:
            self.say(
                f"{name_of(module)}: its config asks for {own.shape[1]}x{own.shape[2]} images, so "
                "these are enlarged; give input_shape= if it was trained at another size"
            )
        return own.shape

    def require_processor(self, role: str, index: int, module: Any, own: Description) -> None:
        if own.no_processor is None or self.option(role, "preprocess", index):
            return
        flag = "preprocess" if role == "model" else f"{role}_preprocess"
        fix = f"give {flag}="
        if own.no_processor and role == "model" and self.command not in ("merge", "replay"):
            raise InputError(
                f"{name_of(module)}: found no image processor at {own.no_processor!r}, so its "
                f"preprocessing is unknown; save the processor there, or {fix}"
            )
        if role == "model" or "preprocess" not in self.given:
            self.say(
                f"{name_of(module)}: found no image processor to take preprocessing from; {fix}"
            )

    def file(self, role: str, index: int, model: Any) -> Any:
        if is_path(model):
            return model
        if not is_module(model):
            raise InputError(f"a {type(model).__name__} is no model; give a path or a torch Module")
        module = on_one_device(model)
        own = describe(module)
        self.require_processor(role, index, module, own)
        shape = self.shape(role, index, module, own)
        runtime = str(self.option(role, "runtime", index) or "").lower()
        in_pytorch = runtime == "pytorch" if runtime else self.is_compared(role)
        if in_pytorch and not runtime and role == "model" and self.needs_neurons():
            export = shelve(self.stage.shelf, module, own, shape, exported=True)
            self.confirm(export, shelve(self.stage.folder, module, own, shape, False), module)
            return export
        path = shelve(self.stage.shelf, module, own, shape, exported=not in_pytorch)
        if own.preprocesses and self.is_compared(role):
            self.described.append(path)
        return path

    def confirm(self, export: Path, stored: Path, module: Any) -> None:
        """Only a graph has neurons. The export may stand in if it answers as the module does."""
        name, flags = name_of(module), self.subset((*_READING_FLAGS, *_SEED_FLAGS))
        flags |= {"against": stored, "out": self.stage.folder / "confirmation", "quiet": True}
        flags |= {"guide": "none", "runs": 1, "min_accuracy": 0, "sample": _CONFIRMED_MUTANTS}
        flags["max_seeds"] = self.given.get("max_seeds", _CONFIRMED_IMAGES)
        [rates] = execute(command_line("fuzz", [export], flags))[1]["against"]
        parts = [part for key in ("clean", "unguided") if (part := rates.get(key))]
        differ, images = (sum(part[key] for part in parts) for key in ("disagreements", "images"))
        if differ:
            raise InputError(
                f"{name}: this search needs its ONNX export, which answers differently from it on "
                f"{differ} of {images} seeds and mutants; to run it in PyTorch, leave out guide=, "
                + ", ".join(f"{flag}=" for flag in _NEURON_FLAGS)
            )
        self.say(
            f"{name}: this search needs a graph, so it tests the ONNX export, which answered as "
            f"the module does on {images} seeds and mutants"
        )

    def inspect(self, model: Any, **flags: Any) -> dict[str, Any]:
        return execute(command_line("inspect", [model], {**flags, "quiet": True}))[1]

    def lend_preprocessing(self, files: Sequence[Any]) -> None:
        """A file that says nothing of its preprocessing is fed like the module beside it. The
        program does that for every model but the main one."""
        if not self.described or "preprocess" in self.given or self.command == "merge":
            return
        for file in files:
            own = self.inspect(file, **self.subset((*_READING_FLAGS, "output", "runtime")))
            if (own["preprocess"], own["preprocess_from"]) != ("unit", "the default"):
                continue
            module = self.described[0]
            spec = self.inspect(module, task=own["task"])["preprocess"]
            cause = f"{file}: says nothing of its preprocessing, so it is fed"
            if self.command == "compare":
                self.say(f"{cause} as unit, and {module.stem} as {spec}; give preprocess= for all")
            else:
                self.flags["preprocess"] = spec
                self.say(f"{cause} like {module.stem}, as {spec}; give preprocess= to change that")


def stage_call(command: str, flags: Mapping[str, Any], stage: Stage) -> dict[str, Any]:
    """The flags, with a path for everything that was in memory."""
    call = _Call(command, stage.flags(flags), stage)
    files = [model for model in listed(call.flags.get("model", [])) if is_path(model)]
    for role in MODEL_FLAGS:
        if role in call.flags:
            models = enumerate(listed(call.flags[role]))
            call.flags[role] = [call.file(role, index, model) for index, model in models]
    call.lend_preprocessing(files)
    return call.flags
