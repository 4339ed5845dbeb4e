"""Runs the executable, and gives independent answers to check it against."""

import json
import os
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnxruntime

ROOT = Path(__file__).resolve().parent.parent
NNFUZZ = Path(os.environ.get("NNFUZZ_BIN", ROOT / "build/bin")) / "nnfuzz"
SAMPLES = ROOT / "tests/samples"
DEMO = SimpleNamespace(
    model=ROOT / "assets/demo/lenet.onnx",
    seeds=ROOT / "assets/demo/seeds.npz",
    train=ROOT / "assets/demo/train.npz",
)
CIFAR_SPEC = "mean=0.4914,0.48216,0.44653:std=0.24703,0.24349,0.26159"


def command(*arguments):
    return [str(NNFUZZ), *map(str, arguments)]


def call(*arguments, code=0, **options):
    """The finished process, which must have ended with `code`."""
    done = subprocess.run(
        command(*arguments), capture_output=True, text=True, errors="replace", **options
    )
    assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def run_nnfuzz(*arguments, code=0, **options):
    """What the command prints with --json."""
    return json.loads(call(*arguments, "--json", code=code, **options).stdout)


def refusal(*arguments, **options):
    """The message with which the command exits 2."""
    return call(*arguments, code=2, **options).stderr


def snippets(page):
    """The Python examples of a page of the manual."""
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def export(run, *arguments):
    call("export", run, "--out", "exported.npz", "--force", *arguments)
    with np.load("exported.npz") as arrays:
        return dict(arrays)


def unit_nchw(images):
    images = images.reshape(*images.shape[:3], -1) if len(images) else images
    return np.ascontiguousarray(images.transpose(0, 3, 1, 2)).astype(np.float32) / 255


def scores(model, images, feed=unit_nchw):
    """The first output of Python's ONNX Runtime, one image at a time."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(model), options)
    name = session.get_inputs()[0].name
    return np.stack([session.run(None, {name: feed(x[None])})[0].ravel() for x in images])


def predict(model, images, feed=unit_nchw):
    return scores(model, images, feed).argmax(axis=1)


def meets_constraint(found, alpha=0.02, beta=0.2):
    change = np.abs(found["x"].astype(int) - found["reference"]).reshape(len(found["x"]), -1)
    return ((change > 0).sum(1) < alpha * change.shape[1]) | (change.max(1) < beta * 255)
