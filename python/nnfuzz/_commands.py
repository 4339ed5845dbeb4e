"""A function for each command. Any flag is a keyword: `--max-broken 5` is `max_broken=5`."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from ._arguments import command_line, listed
from ._errors import GateFailed
from ._inputs import Stage
from ._models import stage_call
from ._process import GATE_FAILED, execute
from ._results import Result, Run
from ._shelf import is_module

File: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = Any  # a File, or a torch.nn.Module
Data: TypeAlias = Any  # a File, images, (images, labels), Findings, or a dataset or its loader
R = TypeVar("R", bound=Result)


def shelf_of(run: File) -> Path:
    """Where a run's modules stay: it needs them again to resume, replay and minimize."""
    return Path(f"{Path(run).absolute()}.models")


def passed(run: Result) -> bool:
    if "verdict" in run:
        return run.verdict in ("better", "no_worse")
    return all(gate.passed for gate in run.gates)


def gate_failure(result: Result) -> GateFailed:
    if "verdict" in result:
        return GateFailed(
            ". ".join([f"{result.verdict}: {result.answer}", *result.remarks]), result
        )
    return GateFailed("; ".join(gate.text for gate in result.gates if not gate.passed), result)


def _call(
    kind: type[R],
    command: str,
    flags: dict[str, Any],
    models: Sequence[Model] = (),
    paths: Sequence[File] = (),
) -> R:
    raises = flags.pop("check", True)
    with tempfile.TemporaryDirectory(prefix="nnfuzz-") as folder:
        out = flags.get("out") if kind is Run else None
        shelf = shelf_of(out) if out else Path(folder)
        stage = Stage(Path(folder), shelf, flags.pop("input_shape", None))
        staged = stage_call(command, {**flags, "model": models} if models else flags, stage)
        positionals = [*(staged.pop("model") if models else ()), *paths]
        code, fields = execute(command_line(command, positionals, staged))
    result = kind(fields)
    if code == GATE_FAILED and raises:
        raise gate_failure(result)
    return result


def demo(out: File | None = None, **flags: Any) -> Run:
    """Sweeps and fuzzes a built-in digit classifier."""
    return _call(Run, "demo", {"out": out, **flags})


def inspect(model: Model, data: Data = None, **flags: Any) -> Result:
    """A model's input, output and layers; with data, its accuracy and set-up advice."""
    return _call(Result, "inspect", {"data": data, **flags}, [model])


def profile(model: Model, data: Data, out: File, **flags: Any) -> Result:
    """Writes each neuron's range over the training data."""
    return _call(Result, "profile", {"data": data, "out": out, **flags}, [model])


def coverage(model: Model, data: Data, profile: File | None = None, **flags: Any) -> Result:
    """All six criteria, in total and by layer."""
    return _call(Result, "coverage", {"data": data, "profile": profile, **flags}, [model])


def fuzz(model: Model, seeds: Data, out: File, **flags: Any) -> Run:
    """Mutates the seeds until the model gets them wrong."""
    return _call(Run, "fuzz", {"seeds": seeds, "out": out, **flags}, [model])


def errors(model: Model, data: Data, out: File, **flags: Any) -> Result:
    """What the model gets wrong on labelled data: weak slices, confusions and suspect labels."""
    return _call(Result, "errors", {"data": data, "out": out, **flags}, [model])


def sweep(model: Model, data: Data, out: File, **flags: Any) -> Run:
    """Accuracy under each real condition and severity, weakest first."""
    return _call(Run, "sweep", {"data": data, "out": out, **flags}, [model])


def check(model: Model, baseline: Model, data: Data, out: File, **flags: Any) -> Run:
    """Raises GateFailed unless the model is shown to be no worse than the baseline."""
    return _call(Run, "check", {"baseline": baseline, "data": data, "out": out, **flags}, [model])


def diagnose(
    model: Model, baseline: Model, data: Data, out: File | None = None, **flags: Any
) -> Result:
    """Why the model answers otherwise than the baseline that it is a copy of."""
    return _call(
        Result, "diagnose", {"baseline": baseline, "data": data, "out": out, **flags}, [model]
    )


def resume(run: File, **flags: Any) -> Run:
    """Continues a run, to its own budget or to a new total."""
    return _call(Run, "resume", flags, paths=[run])


def report(run: File, **flags: Any) -> Run:
    """A run's summary again; writes its report.html."""
    return _call(Run, "report", flags, paths=[run])


def open_run(run: File) -> Run:
    """An existing run."""
    return report(run, quiet=True)


def export(run: File, out: File, **flags: Any) -> Result:
    """Writes a run's findings or corpus. `Run.load` gives them as arrays instead."""
    return _call(Result, "export", {"out": out, **flags}, paths=[run])


def replay(run: File, model: Model = None, **flags: Any) -> Result:
    """Runs a run's findings again, on its own model or another."""
    return _call(Result, "replay", {"model": model, **flags}, paths=[run])


def merge(runs: Sequence[File], out: File, **flags: Any) -> Run:
    """Unites shards, or runs with different random seeds."""
    # A module given as `model` is found by its hash, so it must take the form that it ran in.
    if any(map(is_module, listed(flags.get("model")))):
        first = open_run(listed(runs)[0])
        flags["compared"] = any(each.name == "pytorch" for each in first.runtimes)
    return _call(Run, "merge", {"out": out, **flags}, paths=listed(runs))


def compare(models: Sequence[Model], data: Data, **flags: Any) -> Result:
    """Ranks models on clean data, and with `suite=` on a run's passing tests."""
    return _call(Result, "compare", {"data": data, **flags}, listed(models))


def convert(data: Data, out: File, **flags: Any) -> Result:
    """Writes any data as an .npz; with `condition="fog:3"`, under that condition."""
    with tempfile.TemporaryDirectory(prefix="nnfuzz-") as name:
        path = Stage(Path(name), Path(name), None).data("data", data, bool(flags.get("classes")))
        return _call(Result, "convert", {"out": out, **flags}, paths=[path])


def quantize(model: Model, out: File, weights: str = "fp16", **flags: Any) -> Result:
    """Rounds a share of a model's weights."""
    return _call(Result, "quantize", {"out": out, "weights": weights, **flags}, [model])


def train(arch: str, data: Data, out: File, **flags: Any) -> Result:
    """Trains a built-in architecture."""
    return _call(Result, "train", {"arch": arch, "data": data, "out": out, **flags})


def train_generator(model: Model, data: Data, out: File, **flags: Any) -> Result:
    """Trains a FuzzGAN generator for a model."""
    return _call(Result, "train-generator", {"data": data, "out": out, **flags}, [model])


def generate(model: Model, generator: File, out: File, **flags: Any) -> Run:
    """Draws failing images from noise."""
    return _call(Run, "generate", {"generator": generator, "out": out, **flags}, [model])


def assess(model: Model, generator: File, data: Data, **flags: Any) -> Result:
    """A generator's quality, beside that of real data."""
    return _call(Result, "assess", {"generator": generator, "data": data, **flags}, [model])


def retrain(
    model: Model,
    data: Data,
    add: Data = None,
    test: Data = None,
    out: File | None = None,
    **flags: Any,
) -> Result:
    """Fine-tunes a model on hard mutants of its training data, with `search=True`, or on that data
    and `add`: a run, data, or a list of paths. `test` and `out` are required."""
    return _call(
        Result, "retrain", {"data": data, "add": add, "test": test, "out": out, **flags}, [model]
    )
