"""`fuzz --guide gradient`, on a model whose weak spot is planted and on the demo's."""

import shutil
from pathlib import Path

import nnfuzz
import numpy as np
import pytest
from graphs import extended, node, refitted, save, tensor
from onnx import TensorProto
from onnxruntime.quantization import quantize_dynamic
from support import DEMO, NNFUZZ, call, export, meets_constraint, predict, refusal, run_nnfuzz

NO_WARPS = ["--transforms", "noise,brightness,contrast,blur"]


def fuzz(out, *flags, runs=2000, model=DEMO.model, seeds=DEMO.seeds):
    files = [model, "--seeds", seeds, "--sample", 0, "--out", out]
    return run_nnfuzz("fuzz", *files, "--runs", runs, *flags)


def chequered(path, channels=1, nhwc=False):
    """Only light and shade in one pattern of 7x7, at two thirds of full strength, make it fail.

    Each seed has a pattern of its own, so that nothing can be borrowed from another.
    """
    random = np.random.default_rng(0)
    signs = random.choice([-1.0, 1.0], (10, 7, 7))
    hats = np.maximum(1 - abs(np.arange(28) * 6 / 27 - np.arange(7)[:, None]), 0)
    patterns = np.einsum("nij,iy,jx->nyx", signs, hats, hats)
    patterns -= patterns.mean((1, 2), keepdims=True)
    patterns /= (patterns**2).sum((1, 2), keepdims=True)
    x = np.full((10, 28, 28, channels), 128.0) + (patterns / patterns.std() * 12)[..., None]
    np.savez("seeds.npz", x=x.round().astype(np.uint8), y=np.arange(10))
    # Class 10 wins once an image's own pattern is gone.
    weights = np.zeros((channels, 28, 28, 11), np.float32)
    weights[0, ..., :10] = 255 * patterns.transpose(1, 2, 0)
    own = np.einsum("nyx,nyx->n", x[..., 0], patterns)
    bias = np.float32([*(20 - own), 0])
    if nhwc:
        weights = weights.transpose(1, 2, 0, 3)
    nodes = [node("Flatten", ["x"], ["flat"]), node("Gemm", ["flat", "w", "b"], ["y"])]
    image = tensor("x", ["n", *weights.shape[:3]])
    return save(path, nodes, [image], [tensor("y", ["n", 11])], w=weights.reshape(-1, 11), b=bias)


@pytest.mark.parametrize(("channels", "nhwc"), [(1, False), (3, True)])
def test_it_finds_a_pattern_of_light_that_the_other_guides_miss(channels, nhwc):
    files = {"model": chequered("m.onnx", channels, nhwc), "seeds": "seeds.npz", "runs": 100}
    broken = {
        guide: fuzz(guide, "--guide", guide, *NO_WARPS, **files)["seeds"]["broken"]
        for guide in ("none", "margin", "gradient")
    }
    assert broken["gradient"] == 10
    assert broken["none"] <= broken["margin"] <= 3


def test_its_findings_are_recipes_like_any_other():
    found = fuzz("run", "--guide", "gradient", "--brightness", "0:5", "--shift", 0)
    assert found["guide"] == ["gradient"] and found["inputs"] == 2000
    for flags in (["--per-bucket", 0], ["--minimize"]):
        images = export("run", *flags)
        assert len(images["x"]) > 20 and meets_constraint(images).all()
        assert (predict(DEMO.model, images["x"]) != images["y"]).all()
        steps = [step.split() for recipe in images["recipe"] for step in recipe.split(", ")]
        assert all(0 <= int(step[1]) <= 5 for step in steps if step[0] == "brightness")
        assert not any(step[0] == "shift" for step in steps)
    assert run_nnfuzz("replay", "run")["rate"]["value"] == 1


def test_a_backward_pass_counts_as_two_inputs():
    """The first turn of a seed is six passes and the mutant that they lead to: 13 inputs."""
    np.savez("one.npz", **{key: np.load(DEMO.seeds)[key][:1] for key in "xy"})
    nodes = [node("Mul", ["inner", "k"], ["small"]), node("Add", ["small", "b"], ["y"])]
    lead = np.float32(np.arange(10) == np.load("one.npz")["y"][0])
    extended(DEMO.model, "m.onnx", nodes, [tensor("y", ["n", 10])], k=np.float32(1e-3), b=lead)
    flags = ["--track", "kmnc", "--kmnc-sections", 1_000_000, "--layers", "conv1"]
    files = {"model": "m.onnx", "seeds": "one.npz", "runs": 50}
    flags += ["--train", DEMO.train]
    # Nearly every mutant that is run adds a section, and so joins the seed in the corpus.
    assert fuzz("margin", "--guide", "none", *flags, **files)["corpus"] > 47
    corpus = fuzz("run", "--guide", "gradient", *flags, **files)["corpus"]
    assert 35 < corpus <= 1 + 1 + (50 - 13)


@pytest.mark.parametrize("guide", ["gradient", "kmnc,gradient", "snac,gradient"])
def test_it_resumes_and_repeats_on_any_threads(guide):
    call("profile", DEMO.model, "--data", DEMO.train, "--layers", "conv2", "--out", "p.json")
    flags = ["--guide", guide, "--profile", "p.json", "--max-seeds", 100]
    flags += ["--schedule", "frontier"] if "snac" in guide else []
    whole = fuzz("whole", *flags, "--threads", 2)
    fuzz("half", *flags, "--threads", 1, runs=1000)
    assert run_nnfuzz("resume", "half", "--runs", 2000)["digest"] == whole["digest"]


def test_it_drives_neurons_further_for_the_frontier():
    flags = ["--schedule", "frontier", "--train", DEMO.train, "--max-seeds", 50, *NO_WARPS]
    plain = fuzz("plain", "--guide", "snac", *flags, runs=3000)
    driven = fuzz("run", "--guide", "snac,gradient", *flags, runs=3000)
    assert driven["guide"] == ["snac", "gradient"]
    assert driven["coverage"]["snac"]["final"] > plain["coverage"]["snac"]["final"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamic", [False, True])
def test_it_follows_a_transformer_that_puts_its_tokens_before_the_batch(dynamic):
    import torch
    from torch import nn

    class Encoder(nn.Module):
        def __init__(self):
            super().__init__()
            self.patches = nn.Conv2d(1, 16, 7, 7)
            self.block = nn.TransformerEncoderLayer(16, 2, 32, 0.0, batch_first=True)
            self.head = nn.Linear(16, 10)

        def forward(self, x):
            return self.head(self.block(self.patches(x).flatten(2).transpose(1, 2)).mean(1))

    torch.manual_seed(0)
    example = (torch.zeros(2 if dynamic else 1, 1, 28, 28),)
    axes = {"input_names": ["x"], "dynamic_axes": {"x": {0: "n"}} if dynamic else None}
    torch.onnx.export(Encoder().eval(), example, "m.onnx", dynamo=False, **axes)
    x = np.load(DEMO.seeds)["x"][:21]
    np.savez("seeds.npz", x=x, y=predict("m.onnx", x))
    files = {"model": "m.onnx", "seeds": "seeds.npz", "runs": 400}
    assert fuzz("run", "--guide", "gradient", **files)["seeds"]["broken"] > 0
    driven = fuzz("driven", "--guide", "snac,gradient", "--schedule", "frontier", **files)
    assert driven["coverage"]["snac"]["final"] > 0.5


@pytest.mark.parametrize("flag", ["--train", "--layers"])
def test_it_says_when_a_flag_for_coverage_goes_unused(flag):
    layer = run_nnfuzz("inspect", DEMO.model)["layers"][0]["name"]
    command = ["fuzz", DEMO.model, "--seeds", DEMO.seeds, "--guide", "gradient", "--runs", 50]
    command += [flag, DEMO.train if flag == "--train" else layer, "--out", "run", "--force"]
    assert f"{flag} is not" in call(*command).stderr
    assert f"{flag} is not" not in call(*command, "--track", "all").stderr


def test_python_takes_it_for_a_guide():
    run = nnfuzz.fuzz(DEMO.model, DEMO.seeds, guide="gradient", runs=500, out="run")
    assert run.seeds.broken > 0


def rounds_its_pixels():
    rounding = [
        node("Mul", ["x", "levels"], ["grey"]),
        node("Cast", ["grey"], ["whole"], to=TensorProto.UINT8),
        node("Cast", ["whole"], ["real"], to=TensorProto.FLOAT),
        node("Div", ["real", "levels"], ["inner"]),
    ]
    image = tensor("x", ["n", 1, 28, 28])
    return refitted(DEMO.model, "rounds.onnx", image, rounding, levels=np.float32(255))


@pytest.mark.parametrize(
    "command",
    [
        ["train-generator", "--steps", 5],
        ["train-generator", "--steps", 5, "--recipe", "paper"],
        ["retrain", "--search", "--test", DEMO.seeds, "--no-controls", "--epochs", 1, "--runs", 20],
    ],
)
def test_training_that_needs_the_gradient_says_when_there_is_none(command):
    files = [rounds_its_pixels(), "--data", DEMO.train, "--out", "out.onnx"]
    assert "no gradient leads back to its pixels" in refusal(*command, *files)


def test_where_it_cannot_run_it_says_why_and_names_margin():
    quantize_dynamic(DEMO.model, "int8.onnx")
    nodes = [node("Sigmoid", ["inner"], ["y"])]
    extended(DEMO.model, "tags.onnx", nodes, [tensor("y", ["n", 10])])
    for model, flags, cause in [
        (rounds_its_pixels(), [], "no gradient leads back to its pixels"),
        ("int8.onnx", [], "float model"),
        ("tags.onnx", ["--task", "multilabel"], "only for classifiers"),
        (DEMO.model, ["--mutation", "real"], "--mutation real"),
        (DEMO.model, ["--against", "int8.onnx"], "--against"),
    ]:
        command = ["fuzz", model, "--seeds", DEMO.seeds, "--guide", "gradient", "--out", "run"]
        message = refusal(*command, *flags)
        assert cause in message and "--guide margin" in message
        assert not Path("run").exists()


def test_without_the_second_program_a_run_still_opens_but_does_not_go_on(monkeypatch):
    fuzz("run", "--guide", "gradient", runs=500)
    runtime = call("--version").stdout.split("from ")[-1].strip()
    monkeypatch.setattr("support.NNFUZZ", shutil.copy(NNFUZZ, Path.cwd()))
    alone = {"env": {"PATH": "", "NNFUZZ_ONNXRUNTIME": runtime}}
    assert run_nnfuzz("report", "run", **alone)["inputs"] == 500
    assert "nnfuzz-learn" in refusal("resume", "run", "--runs", 1000, **alone)
    command = ["fuzz", DEMO.model, "--seeds", DEMO.seeds, "--guide", "gradient", "--out", "new"]
    assert "--guide margin" in refusal(*command, **alone)
