"""PyTorch modules that are compared with something, and so run in PyTorch."""

import json
import os
import shutil
import subprocess
import sys
import threading
from collections import OrderedDict
from pathlib import Path
from types import SimpleNamespace

import nnfuzz
import numpy as np
import pytest
import squares
import torch
from support import ROOT, refusal, run_nnfuzz
from torch import nn

pytestmark = pytest.mark.filterwarnings("ignore")

COLOURS = np.array([[150, 30, 30], [30, 150, 30], [30, 30, 150], [90, 90, 20]])
Y = np.arange(200) % 4
X = (COLOURS[Y][:, None, None] + np.random.default_rng(0).integers(0, 9, (200, 8, 8, 3))).astype(
    "u1"
)
GLARE = np.where(np.arange(200)[:, None, None, None] < 80, 178 + 0.3 * X, X).astype("u1")
QUICK = {"conditions": "pixelate", "severities": 1, "threads": 1, "quiet": True}
MEAN, STD = (0.6, 0.1, 0.3), (0.2, 0.3, 0.25)


def nearest(colours):
    """Names the nearest of those colours, or else of a light grey."""
    centres = torch.tensor(np.vstack([colours, [200 / 255] * 3]), dtype=torch.float32)
    linear = nn.Linear(3, 5)
    linear.load_state_dict({"weight": 40 * centres, "bias": -20 * (centres**2).sum(1)})
    return linear


def plain(colours=COLOURS / 255):
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(), nearest(colours))


class Glare(nn.Module):
    """Undoes glare in a branch that tracing drops, or else without one."""

    def __init__(self, branches):
        super().__init__()
        self.branches, self.linear = branches, nearest(COLOURS / 255)

    def forward(self, images):
        means = images.mean((2, 3))
        glare = means.amin(1, keepdim=True) > 0.5
        if not self.branches or glare.any():
            means = torch.where(glare, (means - 0.7) / 0.3, means)
        return self.linear(means)


def exported(module, path="model.onnx"):
    axes = {"input_names": ["x"], "dynamic_axes": {"x": {0: "n"}}}
    torch.onnx.export(module.eval(), (torch.zeros(2, 3, 8, 8),), path, dynamo=False, **axes)
    return path


def accuracy(module, images=X, kind=torch.float32):
    with torch.no_grad():
        scores = module.eval()((torch.from_numpy(images).permute(0, 3, 1, 2) / 255).to(kind))
    return (scores.float().argmax(1).numpy() == Y).mean()


def inspect(module, data=(X, Y), **flags):
    return nnfuzz.inspect(module, data, **{"runtime": "pytorch", "threads": 1, **flags})


@pytest.mark.parametrize(("branches", "verdict"), [(True, "worse"), (False, "no_worse")])
def test_an_export_is_checked_against_the_module_itself(branches, verdict):
    module = Glare(branches)
    model = exported(module)
    module.train()
    run = nnfuzz.check(model, module, (GLARE, Y), "run", tolerance=5, check=False, **QUICK)
    assert run.verdict == verdict and module.training
    assert [each.name for each in run.runtimes] == ["onnxruntime", "pytorch"]


def test_coverage_takes_the_export_only_if_it_answers_as_the_module_does():
    flags = {"against": exported(plain()), "guide": "kmnc", "runs": 200, "threads": 1}
    with pytest.raises(nnfuzz.InputError, match="export, which answers differently"):
        nnfuzz.fuzz(Glare(True), (GLARE, Y), "run", **flags)
    assert nnfuzz.fuzz(Glare(False), (GLARE, Y), "run", **flags).coverage.kmnc.final > 0


def hooked():
    module, order = plain(), [1, 0, 2, 3, 4]
    nn.utils.parametrizations.weight_norm(module[3])
    module.register_forward_hook(lambda _, __, scores: scores[:, order])
    return module


def quantized():
    ao = torch.ao.quantization
    mix = nn.Conv2d(3, 3, 1, bias=False)
    mix.weight.data = torch.eye(3)[[1, 0, 2], :, None, None]
    module = nn.Sequential(ao.QuantStub(), mix, *plain(), ao.DeQuantStub()).eval()
    module.qconfig = ao.default_qconfig
    ao.prepare(module, inplace=True)
    accuracy(module)
    return ao.convert(module)


def overflowing(kind):
    module = plain()
    module.register_forward_hook(lambda _, __, scores: (scores + 3e4) - 3e4)
    return module.to(kind)


def compiled():
    def reversing(graph, _):
        return lambda *inputs: [scores.flip(1) for scores in graph(*inputs)]

    return torch.compile(plain(), backend=reversing)


@pytest.mark.parametrize(
    ("make", "kind", "precision"),
    [
        (hooked, torch.float32, "float32"),
        (lambda: nn.Sequential(torch.jit.script(Glare(True))), torch.float32, "float32"),
        (quantized, torch.float32, "quantized, with float32"),
        (lambda: overflowing(torch.bfloat16), torch.bfloat16, "bfloat16"),
        (lambda: overflowing(torch.float64), torch.float64, "float64"),
        (compiled, torch.float32, "float32, compiled"),
    ],
    ids=["hooks", "script", "quantized", "bfloat16", "float64", "compiled"],
)
def test_a_module_runs_as_it_ships(make, kind, precision):
    facts = inspect(module := make())
    assert (facts.accuracy, facts.runtime.precision) == (accuracy(module, X, kind), precision)


def test_a_module_that_cannot_be_stored_is_refused():
    module = plain()
    module.lock = threading.Lock()
    with pytest.raises(nnfuzz.InputError, match="cannot be stored.*lock"):
        nnfuzz.compare([module, exported(plain())], (X, Y))


class Gives(nn.Module):
    def __init__(self, inner, shape):
        super().__init__()
        self.inner, self.shape = inner, shape

    def forward(self, images):
        return self.shape(self.inner(images))


class ModelOutput(OrderedDict):
    def to_tuple(self):
        return tuple(self.values())


def detector(head, shape):
    return Gives(squares.Squares(head, 0.35, False), shape)


@pytest.mark.parametrize(
    ("module", "task"),
    [
        (Gives(plain()[:2], lambda means: (means, plain()[3](means))), "classify"),
        (Gives(plain(), lambda scores: scores.sigmoid()[:, :4]), "multilabel"),
        (detector("mask", lambda scores: {"out": scores.argmax(1)}), "segment"),
        (detector("detr", lambda two: ModelOutput(logits=two[0], pred_boxes=two[1])), "detect"),
        (
            detector("torchvision", lambda o: [{"boxes": o[0], "labels": o[1], "scores": o[2]}]),
            "detect",
        ),
    ],
    ids=["features", "sigmoid", "mask", "transformers", "torchvision"],
)
def test_outputs_show_the_task(module, task):
    facts = inspect(module, None, input_shape=(3, 64, 64))
    assert facts.task == task
    assert facts.classes == {"classify": 5, "segment": None}.get(task, facts.classes)


SHARD = """
import sys, numpy as np, torch, nnfuzz
sys.path.insert(0, "code")
from layers import Pool

class Net(torch.nn.Sequential):
    tags = {"one", "two", "three", "four"}

linear = torch.nn.Linear(3, 5)
linear.load_state_dict(torch.load("weights.pt"))
torch.nn.Identity.forward = lambda self, x: x / 2
flags = dict(against="other.onnx", runs=300, threads=1, quiet=True, shard=sys.argv[1] + "/2")
module = Net(Pool(), torch.nn.Identity(), linear)
nnfuzz.fuzz(module, dict(np.load("x.npz")), "s" + sys.argv[1], **flags)
"""
LAYERS = """
import torch

class Pool(torch.nn.Module):
    def forward(self, x):
        return 2 * x.mean((2, 3))
"""


def test_a_run_outlives_its_script_but_only_for_its_own_user():
    Path("code").mkdir()
    Path("code/layers.py").write_text(LAYERS)
    torch.save(plain()[3].state_dict(), "weights.pt")
    np.savez("x.npz", x=X, y=Y)
    exported(plain(COLOURS[[0, 1, 3, 2]] / 255), "other.onnx")
    for shard in "12":
        environment = {**os.environ, "PYTHONPATH": str(ROOT / "python"), "PYTHONHASHSEED": shard}
        subprocess.run([sys.executable, "-c", SHARD, shard], env=environment, check=True)
    shutil.rmtree("code")
    run = nnfuzz.merge(["s1", "s2"], "run", threads=1)
    assert run.against[0].clean.disagreement == 0.5 and run.findings > 0

    # Another interpreter, without NumPy or PyTorch, hands over to the one that stored the module.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    bare = {**os.environ, "NNFUZZ_PYTHON": "bare/bin/python"}
    assert run_nnfuzz("replay", "run", "--threads", 1, env=bare)["still_failing"] == run.findings

    stranger = {**os.environ, "XDG_STATE_HOME": str(Path("nothing").absolute())}
    assert "--runtime pytorch" in refusal("replay", "run", env=stranger)
    assert "--runtime pytorch" in refusal("inspect", run.model, env=stranger)
    replayed = run_nnfuzz("replay", "run", "--runtime", "pytorch", "--threads", 1, env=stranger)
    assert replayed["still_failing"] == run.findings


def normalised():
    return plain((COLOURS / 255 - MEAN) / STD)


def like_timm():
    module = normalised()
    module.pretrained_cfg = {"input_size": (3, 8, 8), "mean": MEAN, "std": STD, "crop_pct": 1.0}
    module.pretrained_cfg["label_names"] = list("edcba")
    return module


def like_transformers():
    Path("saved").mkdir()
    processor = {"size": {"height": 8, "width": 8}, "image_mean": MEAN, "image_std": STD}
    Path("saved/preprocessor_config.json").write_text(json.dumps(processor))
    module = normalised()
    module.config = SimpleNamespace(id2label=dict(enumerate("edcba")), name_or_path="saved")
    return module


@pytest.mark.parametrize("make", [like_timm, like_transformers])
def test_a_module_brings_its_own_preprocessing(make):
    module = make()
    np.savez("x.npz", x=X, y=Y)
    for runtime in ("pytorch", None):
        facts = inspect(module, "x.npz", runtime=runtime)
        assert (facts.accuracy, facts.class_names) == (1, list("edcba"))
    assert inspect(module, runtime=None, preprocess="unit").accuracy == accuracy(module) < 1


def test_a_missing_processor_is_not_guessed():
    module = like_transformers()
    shutil.rmtree("saved")
    with pytest.raises(nnfuzz.InputError, match="no image processor at 'saved'"):
        nnfuzz.inspect(module, (X, Y))
    assert nnfuzz.inspect(module, (X, Y), preprocess="unit").accuracy == accuracy(module)


def test_a_bare_export_is_fed_like_its_module(capsys):
    run = nnfuzz.check(exported(normalised()), like_timm(), (X, Y), "run", tolerance=5, **QUICK)
    assert run.verdict == "no_worse"
    assert "model.onnx: says nothing of its preprocessing" in capsys.readouterr().err


class TwoHeads(nn.Module):
    def __init__(self, gain):
        super().__init__()
        self.gain, self.linear = gain, nearest(COLOURS / 255)

    def forward(self, images):
        logits = self.linear(images.mean((2, 3)))
        depth = self.gain * images.mean((1, 2, 3))
        return {"logits": logits, "label": logits.argmax(1), "depth": depth}


def test_a_modules_other_outputs_are_compared():
    def checked(gain):
        flags = {"tolerance": 5, "force": True, "check": False, **QUICK}
        return nnfuzz.check(TwoHeads(gain), TwoHeads(1), (X, Y), "run", **flags)

    twin = checked(1.001)
    assert twin.verdict == "no_worse" and "'depth'" in twin.not_judged[0]
    assert "differ in the output 'depth'" in checked(-1).missing[0]
