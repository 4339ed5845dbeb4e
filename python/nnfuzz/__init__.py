"""Fuzzes ONNX and PyTorch image classifiers: a function for each command of `nnfuzz`."""

from ._commands import (
    assess,
    compare,
    coverage,
    demo,
    export,
    fuzz,
    generate,
    inspect,
    merge,
    open_run,
    profile,
    quantize,
    replay,
    report,
    resume,
    retrain,
    train,
    train_generator,
)
from ._errors import Error, GateFailed, InputError
from ._process import executable
from ._results import Findings, Result, Run

__all__ = [
    "Error",
    "Findings",
    "GateFailed",
    "InputError",
    "Result",
    "Run",
    "assess",
    "compare",
    "coverage",
    "demo",
    "executable",
    "export",
    "fuzz",
    "generate",
    "inspect",
    "merge",
    "open_run",
    "profile",
    "quantize",
    "replay",
    "report",
    "resume",
    "retrain",
    "train",
    "train_generator",
]
