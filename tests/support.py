"""Runs the executable, and gives independent answers to check it against."""

import fcntl
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or importing onnxruntime reports to Microsoft

# NumPy comes first: it loads conda's C++ library, where ONNX Runtime would load an older one.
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
HANG = 600  # seconds after which a wait counts as a hang; no test may count on anything shorter
ENDLESS = 10**12  # inputs, for a search that only a signal ends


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


def commands_in_help():
    return re.findall(r"^  ([a-z][a-z-]+)  ", call("--help").stdout, re.M)


def wait_for(event):
    """Calls `event` until it gives something true, and returns that."""
    deadline = time.monotonic() + HANG
    while not (result := event()):
        assert time.monotonic() < deadline, f"still waiting after {HANG} s"
        time.sleep(0.05)
    return result


def saved_inputs(run):
    """How many inputs a run has committed, or None before it exists."""
    return run_nnfuzz("report", run)["inputs"] if Path(run, "run.sqlite").exists() else None


def wait_for_commit(process, run, inputs=1):
    def committed():
        assert process.poll() is None
        return (saved_inputs(run) or 0) >= inputs

    wait_for(committed)


def interrupt(*arguments, at):
    """Sends Ctrl-C at the first line of stderr that holds `at`, and gives the lines after it.

    The pipe has room for one line, so the command cannot get past the second of those before the
    signal arrives. It must have work left at that point.
    """
    ours, theirs = os.pipe2(os.O_DIRECT | os.O_CLOEXEC)
    fcntl.fcntl(theirs, fcntl.F_SETPIPE_SZ, 1)
    with subprocess.Popen(command(*arguments), stderr=theirs) as process, open(ours) as lines:
        os.close(theirs)
        assert any(at in line for line in lines)
        process.send_signal(signal.SIGINT)
        rest = lines.read()
    assert process.returncode == 130, rest
    return rest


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
