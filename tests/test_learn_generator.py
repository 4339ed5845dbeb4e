"""FuzzGAN from end to end: `train-generator`, `assess`, `generate` and `retrain`."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from PIL import Image
from support import DEMO, SAMPLES, call, export, interrupt, predict, refusal, run_nnfuzz, scores

ONE_THREAD = ["--threads", 1]
TRAIN = ["train-generator", DEMO.model, "--data", DEMO.train, *ONE_THREAD]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A generator after a minute's training, and a judge that had no part in it."""
    folder = tmp_path_factory.mktemp("generator")
    generator, judge = folder / "G.onnx", folder / "judge.onnx"
    budget = ["--steps", 900, "--batch-size", 20, "--precision", "float32"]
    summary = run_nnfuzz(*TRAIN, *budget, "--out", generator)
    options = ["--epochs", 20, "--seed", 5, *ONE_THREAD]
    call("train", "--arch", "referee", "--data", DEMO.train, "--out", judge, *options)
    return SimpleNamespace(folder=folder, generator=generator, judge=judge, summary=summary)


def assess(generator, *more):
    return ["assess", DEMO.model, "--generator", generator, "--data", DEMO.seeds, *more]


def test_a_short_training_learns_to_draw_valid_errors(trained):
    onnx.checker.check_model(trained.generator, full_check=True)
    assert trained.summary["warnings"] == []
    assert [stage["steps"] for stage in trained.summary["stages"]] == [450, 450, 900]
    assert Image.open(trained.folder / "G.png").width > 280
    assert len(list((trained.folder / "G.progress").iterdir())) == 4

    options = ["--judge", trained.judge, "--images", 500, "--tests", 50, "--grid", "grid.png"]
    ours = run_nnfuzz(*assess(trained.generator, *options))
    real = ours["real"]
    assert ours["error_rate"] >= ours["valid_error_rate"] > 5 * real["error_rate"]
    assert ours["judge_agreement"] > 0.7
    assert ours["inception_score"] > 0.7 * real["inception_score"]
    assert ours["frechet_distance"] > real["frechet_distance"] > 0
    assert ours["nearest_neighbour"] > 0.25 * real["nearest_neighbour"]  # below is a collapse
    curve = ours["coverage_by_tests"]
    assert curve == sorted(curve) and curve[-1] == ours["coverage"] and len(curve) <= 50
    half = ours["tests_to_cover"][1]
    assert curve[half["tests"] - 1] >= half["coverage"] > [0, *curve][half["tests"] - 1]
    assert ours["target_value"] > real["target_value"]
    assert Image.open("grid.png").width > 280


def test_assess_measures_real_images_as_numpy_does(trained):
    real = run_nnfuzz(*assess(trained.generator, "--judge", trained.judge, "--tests", 5))["real"]
    with np.load(DEMO.seeds) as arrays:
        x, y = arrays["x"], arrays["y"]
    wrong, kept = predict(DEMO.model, x) != y, predict(trained.judge, x) == y
    flat = x.reshape(len(x), -1) / 255
    squares = (flat**2).sum(1)
    distances = squares[:, None] + squares - 2 * flat @ flat.T
    distances[(y[:, None] != y) | np.eye(len(y), dtype=bool)] = np.inf
    assert real["error_rate"] == pytest.approx(wrong.mean())
    assert real["valid_error_rate"] == pytest.approx((wrong & kept).mean())
    assert real["nearest_neighbour"] == pytest.approx(np.sqrt(distances.min(1)).mean())


def test_generated_findings_fail_and_retraining_on_them_helps(trained):
    call("generate", DEMO.model, "--generator", trained.generator, "--runs", 3000, "--out", "run")
    found = export("run")
    assert (predict(DEMO.model, found["x"]) != found["y"]).all()
    files = ["--data", DEMO.train, "--add", "run", "--test", DEMO.seeds, "--out", "new.onnx"]
    result = run_nnfuzz("retrain", DEMO.model, *files, "--runs", 20, *ONE_THREAD)
    assert result["added"] + result["held_out"] == len(found["y"])
    assert result["before"]["held_out"] == 0
    assert result["after"]["held_out"] > result["control"]["held_out"] + 0.15


def test_assess_says_when_it_has_no_independent_judge(trained):
    quick = ["--images", 50, "--tests", 5]
    assert run_nnfuzz(*assess(trained.generator, *quick))["valid_error_rate"] is None
    shutil.copy(trained.folder / "G.referee.onnx", "renamed.onnx")
    for judge, warned in [("renamed.onnx", True), (trained.judge, False)]:
        done = call(*assess(trained.generator, *quick, "--judge", judge))
        assert ("took part" in done.stderr) == warned


def test_a_mismatch_is_refused(trained):
    other = ["assess", trained.judge, "--generator", trained.generator, "--data", DEMO.seeds]
    assert "another model" in refusal(*other)
    assert "--layers" in refusal(*assess(trained.generator, "--layers", "conv1"))
    assert "--preprocess" in refusal(*assess(trained.generator, "--preprocess", "signed"))
    assert "no generator" in refusal(*assess(DEMO.model))
    assert "own errors" in refusal(*TRAIN, "--referee", DEMO.model, "--out", "G.onnx")
    assert "each layer" in refusal(*TRAIN, "--neuron-weight", "1,2", "--out", "G.onnx")


def test_the_papers_recipe_runs_and_its_untrained_images_are_called_out(trained):
    options = ["--recipe", "paper", "--steps", 7, "--batch-size", 8, "--referee", trained.judge]
    weights = ["--layers", "conv1,logits", "--neuron-weight", "0.1,0.5"]
    done = call(*TRAIN, *options, *weights, "--out", "G.onnx")
    assert "not valid" in done.stderr
    assert run_nnfuzz(*assess("G.onnx", "--images", 50, "--tests", 5))["neurons"] == 16


def test_an_interrupted_generator_resumes_to_the_same_file(trained):
    arguments = [*TRAIN, "--steps", 40, "--batch-size", 8, "--referee", trained.judge]
    call(*arguments, "--out", "whole.onnx")
    arguments += ["--out", "G.onnx"]
    interrupt(*arguments, at="1.png")
    call(*arguments, "--resume")
    assert Path("G.onnx").read_bytes() == Path("whole.onnx").read_bytes()


def test_colour_images_of_another_size_with_bf16_and_a_time_limit():
    rng = np.random.default_rng(0)
    np.savez("data.npz", x=rng.integers(256, size=(24, 18, 22, 3), dtype=np.uint8), y=[0, 1] * 12)
    data = ["--data", "data.npz", "--batch-size", 4, "--precision", "bf16", *ONE_THREAD]
    call("train", "--arch", "lenet1", *data, "--preprocess", "caffe", "--out", "M.onnx")
    result = run_nnfuzz("train-generator", "M.onnx", *data, "--time", "2s", "--out", "G.onnx")
    assert [stage["name"] for stage in result["stages"]] == ["referee", "warm-up", "GAN"]
    call("generate", "M.onnx", "--generator", "G.onnx", "--runs", 100, "--out", "run")
    assert export("run")["x"].shape[1:] == (18, 22, 3)


def test_the_papers_recipe_trains_on_colour_images(monkeypatch):
    """Its discriminator has a strided 1x1 convolution of the image, which oneDNN gets wrong."""
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    rng = np.random.default_rng(0)
    np.savez("data.npz", x=rng.integers(256, size=(24, 32, 32, 3), dtype=np.uint8), y=[0, 1] * 12)
    data = ["--data", "data.npz", "--batch-size", 8, "--precision", "float32", *ONE_THREAD]
    call("train", "--arch", "lenet1", *data, "--out", "M.onnx")
    command = ["train-generator", "M.onnx", *data, "--recipe", "paper", "--steps", 3]
    result = run_nnfuzz(*command, "--out", "G.onnx")
    assert result["stages"][-1]["steps"] == 3


def test_the_printed_recipe_has_table_3s_error_weight_and_a_neuron_weight_for_each_layer(trained):
    options = ["--recipe", "printed", "--steps", 3, "--batch-size", 8, "--referee", trained.judge]
    result = run_nnfuzz(*TRAIN, *options, "--layers", "conv1,logits", "--out", "G.onnx")
    assert (result["recipe"], result["error_weight"]) == ("printed", 0.5)
    logits = scores(DEMO.model, np.load(DEMO.train)["x"][::10])
    first, last = result["neuron_weights"]
    assert 0.07 < last * np.ptp(logits, axis=1).mean() < 0.15 and first > 4 * last


def test_a_pretrained_network_of_another_size_helps_the_discriminator(trained):
    rng = np.random.default_rng(0)
    np.savez("photos.npz", x=rng.integers(256, size=(8, 48, 48, 3), dtype=np.uint8), y=[0, 1] * 4)
    call("train", "--arch", "referee", "--data", "photos.npz", "--epochs", 1, "--out", "F.onnx")
    arguments = [*TRAIN, "--steps", 40, "--batch-size", 8]
    call(*arguments, "--features", "F.onnx", "--out", "whole/G.onnx")
    assert run_nnfuzz(*assess("whole/G.onnx", "--images", 50, "--tests", 5))["images"] == 50
    arguments += ["--out", "G.onnx"]
    interrupt(*arguments, "--features", "F.onnx", at="1.png")
    assert "--features" in refusal(*arguments, "--resume")
    call(*arguments, "--features", "F.onnx", "--resume")
    assert Path("G.onnx").read_bytes() == Path("whole/G.onnx").read_bytes()

    arguments += ["--force", "--features"]
    assert "feature maps" in refusal(*arguments, DEMO.model)
    assert "--recipe valid" in refusal(*arguments, "F.onnx", "--recipe", "paper")


def test_a_generator_of_the_first_format_still_works():
    sample = [SAMPLES / "generator-v1-model.onnx", "--generator", SAMPLES / "generator-v1.onnx"]
    result = run_nnfuzz("assess", *sample, "--data", DEMO.seeds, "--images", 100, "--tests", 5)
    assert result["neurons"] == 10
    assert 0 < result["error_rate"] < 1
