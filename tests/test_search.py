"""Guided search against random mutation, on planted faults and on the demo's model."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from graphs import node, save, tensor
from onnxruntime.transformers.float16 import convert_float_to_float16
from support import DEMO, call, export, refusal, run_nnfuzz


def fuzz(out, *flags, runs=20000):
    files = [DEMO.model, "--seeds", DEMO.seeds, "--train", DEMO.train, "--sample", 0]
    return run_nnfuzz("fuzz", *files, "--runs", runs, "--out", out, *flags)


def test_the_frontier_covers_more_than_random_and_its_corpus_shows_it():
    unguided = fuzz("none", "--guide", "none", "--track", "all")["coverage"]
    frontier = fuzz("run", "--guide", "snac", "--schedule", "frontier")["coverage"]["snac"]
    assert frontier["final"] > unguided["snac"]["final"] + 0.15
    export("run", "--what", "corpus")
    again = run_nnfuzz("coverage", DEMO.model, "--data", "exported.npz", "--train", DEMO.train)
    assert again["coverage"]["snac"] == pytest.approx(frontier["final"])


@pytest.mark.parametrize("schedule", ["frontier", "uniform", "tensorfuzz", "deeptest"])
def test_a_schedule_resumes_and_repeats_on_any_threads(schedule):
    flags = ["--guide", "nbc,tknc,kmnc", "--schedule", schedule]
    whole = fuzz("whole", *flags, "--threads", 2, runs=4000)
    fuzz("half", *flags, "--threads", 1, runs=2000)
    assert run_nnfuzz("resume", "half", "--runs", 4000)["digest"] == whole["digest"]


def test_a_schedule_needs_a_criterion():
    flags = ["--guide", "margin", "--schedule", "frontier", "--out", "run"]
    assert "--guide kmnc" in refusal("fuzz", DEMO.model, "--seeds", DEMO.seeds, *flags)


def test_margin_search_beats_random_with_a_quarter_of_its_inputs():
    broken = fuzz("none", "--guide", "none", runs=8000)["seeds"]["broken"]
    assert fuzz("margin", "--guide", "margin", runs=2000)["seeds"]["broken"] > broken


def test_the_frontier_finds_an_overflow_far_past_the_profile_and_random_does_not():
    """One neuron answers to a pattern of light and shade that random mutants come nowhere near."""
    random = np.random.default_rng(0)
    np.savez("seeds.npz", x=random.integers(100, 156, (40, 28, 28), np.uint8), y=[0] * 40)
    signs = np.kron(random.permutation([1, -1] * 8).reshape(4, 4), np.ones((7, 7)))
    nodes = [
        node("Flatten", ["x"], ["flat"]),
        node("Gemm", ["flat", "w"], ["drive"]),
        node("Relu", ["drive"], ["neuron"]),
        node("Gemm", ["neuron", "v", "b"], ["scores"]),
    ]
    weights = {"w": 2200 * signs.reshape(784, 1), "v": [[1e-3, 0]], "b": [5, 0]}
    weights = {name: np.float32(value) for name, value in weights.items()}
    save("m.onnx", nodes, [tensor("x", ["n", 1, 28, 28])], [tensor("scores", ["n", 2])], **weights)
    onnx.save(convert_float_to_float16(onnx.load("m.onnx"), keep_io_types=True), "half.onnx")
    command = ["fuzz", "m.onnx", "--against", "half.onnx", "--seeds", "seeds.npz", "--sample", 0]
    command += ["--runs", 20000, "--force", "--out", "run"]
    assert run_nnfuzz(*command, "--guide", "none")["findings"] == 0
    for flags in (["--guide", "snac", "--schedule", "frontier"], []):
        found = run_nnfuzz(*command, *flags)
        assert found["findings"] > 0
        assert max(layer["reached"] for layer in found["headroom"]) > 3
    assert (
        "65,504" in call("report", "run").stdout and "65,504" in Path("run/report.html").read_text()
    )


def test_on_colour_images_the_smooth_field_changes_light_and_not_hue():
    random = np.random.default_rng(0)
    grey = np.repeat(random.integers(90, 160, (8, 16, 16, 1), np.uint8), 3, axis=3)
    np.savez("seeds.npz", x=grey)
    nodes = [node("Flatten", ["x"], ["flat"]), node("Gemm", ["flat", "w"], ["y"])]
    w = random.normal(size=(768, 4)).astype(np.float32)
    save("m.onnx", nodes, [tensor("x", ["n", 3, 16, 16])], [tensor("y", ["n", 4])], w=w - w.mean(0))
    flags = [
        "--transforms",
        "noise",
        "--noise",
        0,
        "--smooth-noise",
        30,
        "--runs",
        2000,
        "--out",
        "run",
    ]
    call("fuzz", "m.onnx", "--seeds", "seeds.npz", *flags)
    x = export("run")["x"]
    assert len(x) > 0 and (x == x[..., :1]).all()


def mildest_changes(run):
    """For each broken seed, the size of its mildest exported finding, as the manual defines it."""
    found = export(run)
    x = found["x"].astype(float)
    far = np.sqrt(((x[..., 0] - np.load(DEMO.seeds)["x"][found["seed"]]) ** 2).mean((1, 2)))
    sizes = far + abs(x - found["reference"]).mean((1, 2, 3)) / 2
    return {seed: sizes[found["seed"] == seed].min() for seed in found["seed"]}


@pytest.mark.parametrize("guide", ["none", "snac", "margin"])
def test_softening_makes_findings_milder(guide):
    fuzz("soft", "--guide", guide, runs=40000)
    fuzz("raw", "--guide", guide, "--no-softening", runs=40000)
    soft, raw = mildest_changes("soft"), mildest_changes("raw")
    both = soft.keys() & raw.keys()
    assert len(both) > 10
    ratios = np.array([soft[seed] / raw[seed] for seed in both])
    assert (ratios < 0.95).sum() > 2 * (ratios > 1.05).sum()
    # Random mutation gives up only the tries of seeds that are already broken.
    assert guide != "none" or soft.keys() == raw.keys()


def test_merge_says_when_runs_differ_only_in_softening():
    fuzz("soft", runs=500)
    fuzz("raw", "--no-softening", runs=500)
    fuzz("other", "--no-softening", "--seed", 1, runs=500)
    for other, cautioned in {"raw": True, "other": False}.items():
        merged = run_nnfuzz("merge", "soft", other, "--out", "both", "--force")
        assert any("softens" in text for text in merged["cautions"]) == cautioned


def test_softening_takes_the_long_recipes_of_a_deep_corpus():
    flags = ["--guide", "kmnc", "--schedule", "deeptest", "--speckles", 0, "--smooth-noise", 1]
    fuzz("run", *flags, runs=60000)
    assert any(recipe.count(",") == 7 for recipe in export("run", "--per-bucket", 0)["recipe"])


def test_softening_keeps_to_a_range_that_does_not_include_zero():
    flags = ["--transforms", "rotation,brightness", "--rotation", "10:15", "--brightness", "8:20"]
    fuzz("run", *flags, runs=5000)
    recipes = export("run", "--per-bucket", 0)["recipe"]
    steps = [step.rstrip("°").split() for recipe in recipes for step in recipe.split(", ")]
    assert {name for name, _ in steps} == {"rotate", "brightness"}
    assert all(float(amount) >= (10 if name == "rotate" else 8) for name, amount in steps)
