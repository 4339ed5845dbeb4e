"""NLC as a measure and as a guide, against NumPy's covariance."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from graphs import node, save, tensor
from support import DEMO, call, export, refusal, run_nnfuzz, unit_nchw


def numpy_nlc(images, layers):
    """For each layer."""
    model = onnx.load(DEMO.model)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in layers[:-1])
    session = onnxruntime.InferenceSession(model.SerializeToString())
    outputs = session.run(layers, {model.graph.input[0].name: unit_nchw(images)})
    neurons = [one.reshape(*one.shape[:2], -1).mean(2) for one in outputs]
    return [abs(np.cov(one.T, bias=True)).sum() / one.shape[1] for one in neurons]


def measured(data, *flags):
    return run_nnfuzz("coverage", DEMO.model, "--data", data, *flags)


def nlc_of_corpus(run):
    layers = [layer["name"] for layer in measured(DEMO.seeds)["layers"]]
    return sum(numpy_nlc(export(run, "--what", "corpus")["x"], layers))


def fuzz(out, *flags, runs=3000):
    files = [DEMO.model, "--seeds", DEMO.seeds, "--sample", 0, "--out", out]
    return run_nnfuzz("fuzz", *files, "--runs", runs, *flags)


def test_coverage_gives_numpys_figure_on_any_threads():
    found = measured(DEMO.seeds, "--threads", 2)
    expected = numpy_nlc(np.load(DEMO.seeds)["x"], [layer["name"] for layer in found["layers"]])
    assert [layer["coverage"]["nlc"] for layer in found["layers"]] == pytest.approx(expected, 1e-4)
    assert found["coverage"]["nlc"] == pytest.approx(sum(expected), 1e-4)
    assert measured(DEMO.seeds, "--threads", 1)["coverage"] == found["coverage"]


def test_a_search_keeps_what_raises_it_and_needs_no_profile():
    found = fuzz("run", "--guide", "nlc")
    nlc = found["coverage"]["nlc"]
    assert list(found["coverage"]) == ["nlc"] and "profile" not in found
    assert nlc["final"] > 1.05 * nlc["initial"]
    assert found["seeds"]["used"] < found["corpus"] < found["inputs"] * 0.8
    assert nlc["final"] == pytest.approx(nlc_of_corpus("run"), 1e-4)
    line = next(line for line in call("report", "run").stdout.splitlines() if " -> " in line)
    assert "%" not in line and float(line.split()[-1]) == pytest.approx(nlc["final"], 1e-3)


def test_guiding_by_it_raises_it_further_than_tracking_it():
    tracked = fuzz("none", "--guide", "none", "--track", "nlc", runs=20000)["coverage"]["nlc"]
    assert fuzz("run", "--guide", "nlc", runs=20000)["coverage"]["nlc"]["final"] > tracked["final"]


def test_it_resumes_and_repeats_on_any_threads():
    whole = fuzz("whole", "--guide", "nlc,kmnc", "--threads", 2)
    fuzz("half", "--guide", "nlc,kmnc", "--threads", 1, runs=1000)
    resumed = run_nnfuzz("resume", "half", "--runs", 3000)
    assert (resumed["digest"], resumed["coverage"]) == (whole["digest"], whole["coverage"])


@pytest.mark.parametrize(
    "parts",
    [
        (["--shard", "1/2"], ["--shard", "2/2"]),
        (["--seed", 1], ["--seed", 2]),
        (["--seed", 1], ["--seed", 1]),
    ],
)
def test_a_merged_run_counts_each_test_once(parts):
    for name, flags in zip("ab", parts, strict=True):
        fuzz(name, "--guide", "nlc", *flags, runs=1000)
    merged = run_nnfuzz("merge", "a", "b", "--out", "both")
    assert merged["coverage"]["nlc"]["final"] == pytest.approx(nlc_of_corpus("both"), 2e-3)


def test_seeds_count_once_however_the_merged_runs_divide_them():
    for name, shard in {"a": "1/2", "b": "2/2", "whole": "1/1", "third": "1/3"}.items():
        fuzz(name, "--guide", "nlc", "--shard", shard, runs=1000)
    merged = run_nnfuzz("merge", "a", "whole", "b", "--out", "all")
    assert merged["coverage"]["nlc"]["final"] == pytest.approx(nlc_of_corpus("all"), 2e-3)
    assert "only some of its seeds" in refusal("merge", "a", "third", "--out", "part")


def test_merged_runs_that_overlap_in_part_are_refused():
    for seed in "123":
        fuzz(seed, "--guide", "nlc", "--seed", seed, runs=100)
    call("merge", "1", "2", "--out", "a")
    call("merge", "2", "3", "--out", "b")
    assert "count twice" in refusal("merge", "a", "b", "--out", "all")


def test_layers_that_are_too_wide_are_left_out_of_coverage_and_refused_for_a_search():
    nodes = [node("Flatten", ["x"], ["flat"]), node("Gemm", ["flat", "w"], ["y"])]
    weights = np.random.default_rng(0).normal(size=(64, 15000)).astype(np.float32)
    save("m.onnx", nodes, [tensor("x", ["n", 1, 8, 8])], [tensor("y", ["n", 15000])], w=weights)
    np.savez("x.npz", x=np.full((4, 8, 8), 99, np.uint8))
    assert run_nnfuzz("coverage", "m.onnx", "--data", "x.npz")["coverage"]["nlc"] is None
    flags = ["--seeds", "x.npz", "--guide", "nlc", "--out", "run"]
    assert "--layers" in refusal("fuzz", "m.onnx", *flags)
    assert "no neuron" in refusal("fuzz", "m.onnx", *flags, "--schedule", "frontier")
    assert not Path("run").exists()
