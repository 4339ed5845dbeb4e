"""The task of "Adding a task", in a program that new_task/CMakeLists.txt builds from that page."""

import numpy as np
import pytest
import support
from graphs import node, save, tensor
from PIL import Image
from support import export, refusal, run_nnfuzz, scores

SIDE, SPOT = 32, 6
TASK = ["--task", "count"]


@pytest.fixture(autouse=True)
def with_the_new_task(monkeypatch, tmp_path):
    monkeypatch.setattr(support, "NNFUZZ", support.NNFUZZ.parents[1] / "unit/nnfuzz-new-task")
    random = np.random.default_rng(0)
    for number in range(240):
        image = random.integers(20, 40, (SIDE, SIDE), np.uint8)
        count = number % 4
        for top, left in random.permutation([(6, 6), (6, 20), (20, 6), (20, 20)])[:count]:
            image[top : top + SPOT, left : left + SPOT] = random.integers(200, 240)
        (tmp_path / f"photos/{count}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(tmp_path / f"photos/{count}/{number}.png")


def counter(path, bright):
    """Counts the spots by the area that is brighter than `bright`."""
    nodes = [
        node("Sub", ["x", "bright"], ["above"]),
        node("Mul", ["above", "steep"], ["logit"]),
        node("Sigmoid", ["logit"], ["lit"]),
        node("GlobalAveragePool", ["lit"], ["share"]),
        node("Flatten", ["share"], ["flat"]),
        node("Mul", ["flat", "spots"], ["count"]),
    ]
    constants = {"bright": bright, "steep": 80, "spots": (SIDE / SPOT) ** 2}
    ends = [tensor("x", ["n", 1, SIDE, SIDE])], [tensor("count", ["n", 1])]
    return save(path, nodes, *ends, **{name: np.float32(v) for name, v in constants.items()})


def test_it_is_swept():
    flags = ["--data", "photos", "--conditions", "low_light,jpeg", "--severities", "1,5"]
    summary = run_nnfuzz("sweep", counter("m.onnx", 0.7), *TASK, *flags, "--out", "run")
    assert (summary["task"], summary["clean"]["value"]) == ("count", 1)
    weakest = summary["conditions"][0]
    # In the dark it sees no spot, which is right for a quarter of the images.
    assert (weakest["name"], weakest["severities"][-1]["accuracy"]["value"]) == ("low_light", 0.25)


@pytest.mark.parametrize(("bright", "verdict"), [(0.75, "worse"), (0.501, "no_worse")])
def test_it_is_checked(bright, verdict):
    models = [counter("new.onnx", bright), "--baseline", counter("old.onnx", 0.5)]
    flags = ["--data", "photos", "--conditions", "low_light", "--tolerance", 5, "--out", "run"]
    summary = run_nnfuzz("check", *models, *TASK, *flags, code=int(verdict == "worse"))
    assert summary["verdict"] == verdict


def test_it_is_fuzzed_exported_replayed_and_resumed():
    model = counter("m.onnx", 0.7)
    summary = run_nnfuzz("fuzz", model, *TASK, "--seeds", "photos", "--runs", 5000, "--out", "run")
    assert summary["seeds"]["used"] == 240 and summary["seeds"]["broken"] > 100
    found = export("run")
    counts = np.round(scores(model, found["x"])).ravel()
    assert (counts == found["predicted"]).all() and (counts != found["y"]).all()
    assert run_nnfuzz("replay", "run")["still_failing"] == summary["findings"]
    assert run_nnfuzz("resume", "run", "--runs", 6000)["task"] == "count"


def test_its_errors_are_shown():
    found = run_nnfuzz("errors", counter("m.onnx", 0.86), *TASK, "--data", "photos", "--out", "e")
    assert found["confusions"] and all(
        one["predicted"] < one["label"] for one in found["confusions"]
    )


def test_other_models_are_left_to_the_other_tasks():
    assert run_nnfuzz("inspect", support.DEMO.model)["task"] == "classify"
    assert "not one count" in refusal("inspect", support.DEMO.model, *TASK)
