"""Searches, sweeps and checks of detectors, on planted faults."""

import gzip
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import squares
from support import call, export, refusal, run_nnfuzz, scores, snippets


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("squares")
    return SimpleNamespace(
        data=squares.yolo_set(folder / "data", squares.scenes(36)),
        frail=squares.model(folder / "frail.onnx"),
        sturdy=squares.model(folder / "sturdy.onnx", fades_at=0.03),
        dark=squares.model(folder / "dark.onnx", fades_at=0.03, dark=True),
    )


def fuzz(model, seeds, *flags, out="run", runs=1000, **options):
    common = ["--seeds", seeds, "--runs", runs, "--out", out]
    return run_nnfuzz("fuzz", model, *common, *flags, **options)


def class_scores(model, found):
    """The highest score of each finding's class, by ONNX Runtime."""
    table = scores(model, found["x"]).reshape(-1, 7, squares.CELLS)
    return table[np.arange(len(table)), 4 + found["y"]].max(axis=1)


def test_missed_objects_are_missed_and_their_boxes_have_moved_with_them(planted):
    summary = fuzz(planted.frail, planted.data, "--speckles", 0)  # which fool the sturdy one too
    found = export("run")
    assert summary["objects"]["broken"] == summary["buckets"] == len(found["x"]) > 20
    assert set(found["kind"]) == {"missed"} and class_scores(planted.frail, found).max() < 0.15
    for image, label, box in zip(found["x"].astype(int), found["y"], found["box"], strict=True):
        rows, columns = np.nonzero(image[..., label] - np.delete(image, label, 2).max(2) > 45)
        centre = [np.median(columns) + 0.5, np.median(rows) + 0.5]
        assert np.abs((box[:2] + box[2:]) / 2 - centre).max() < 2
    assert run_nnfuzz("replay", "run")["still_failing"] == summary["findings"]
    assert run_nnfuzz("replay", "run", "--model", planted.sturdy)["still_failing"] == 0
    milder = export("run", "--minimize")
    assert class_scores(planted.frail, milder).max() < 0.15
    assert sum(map(len, milder["recipe"])) < sum(map(len, found["recipe"]))
    unguided = fuzz(planted.frail, planted.data, "--speckles", 0, "--guide", "none", out="none")
    assert summary["objects"]["broken"] > unguided["objects"]["broken"]


@pytest.mark.parametrize(
    "flags",
    [
        ["--transforms", "rotation,translation,scaling", "--shift", 0.4, "--rotation", 40],
        ["--mutation", "real", "--conditions", "tilt,off_centre,occlusion"],
    ],
)
def test_what_we_move_out_of_view_or_cover_is_no_finding(planted, flags):
    assert fuzz(planted.sturdy, planted.data, *flags)["objects"]["broken"] == 0


def test_every_guide_runs_with_or_without_labels_and_repeats(planted):
    photos = Path("photos")
    for number, (image, _) in enumerate(squares.scenes(8)):
        squares.save_image(photos / f"{number}.png", image)
    for guide in (["kmnc"], ["snac", "--schedule", "frontier"], ["margin", "--mutation", "real"]):
        flags = ["--guide", *guide, "--force"]
        assert fuzz(planted.frail, photos, *flags, runs=300)["objects"]["counted"] == 21
    whole = fuzz(planted.frail, photos, "--threads", 1, out="whole")
    fuzz(planted.frail, photos, "--force", runs=300)
    assert run_nnfuzz("resume", "run", "--runs", 1000)["digest"] == whole["digest"]
    gate = fuzz(planted.frail, photos, "--max-broken", 5, "--force", code=1)["gates"][0]
    assert gate["complete"] and not gate["passed"]


def test_a_copy_disagrees_and_the_model_itself_does_not(planted):
    same = fuzz(planted.frail, planted.data, "--against", planted.frail, "--sample", 100, runs=300)
    assert same["findings"] == same["against"][0]["unguided"]["disagreements"] == 0
    fuzz(planted.sturdy, planted.data, "--against", planted.frail, "--sample", 100, "--force")
    found = export("run")
    assert set(found["kind"]) == {"disagreement"}
    low, high = class_scores(planted.frail, found), class_scores(planted.sturdy, found)
    assert low.max() < 0.25 <= high.min()
    assert (high / (1 - high) > 3.99 * low / (1 - low)).all()


def test_a_class_that_is_lost_in_low_light_is_caught(planted):
    flags = ["--data", planted.data, "--conditions", "low_light,gaussian_noise", "--force"]
    sweep = run_nnfuzz("sweep", planted.dark, *flags, "--severities", "1,3", "--out", "sweep")
    assert sweep["measure"] == "map" and "red under low light" in sweep["answer"]
    assert [(one["name"], one["condition"]) for one in sweep["stand_outs"]] == [
        ("red", "low_light")
    ]
    assert (
        sweep["clean"]["value"]
        == run_nnfuzz("inspect", planted.dark, "--data", planted.data)["map"]
    )

    flags += ["--baseline", planted.sturdy, "--out", "check"]
    check = run_nnfuzz("check", planted.dark, *flags, code=1)
    assert (check["verdict"], check["by_class"][0]["name"]) == ("worse", "red")
    assert check["worse_pairs"][0]["condition"] == "low_light"
    assert set(export("check")["y"]) == {0}
    assert run_nnfuzz("check", planted.sturdy, *flags)["verdict"] == "no_worse"


def test_a_sweep_resumes_and_its_shards_merge(planted):
    sweep = ["sweep", planted.frail, "--data", planted.data, "--conditions", "fog,tilt", "--out"]
    whole = run_nnfuzz(*sweep, "whole")
    run_nnfuzz(*sweep, "part", "--runs", 30)
    for shard in (1, 2):
        run_nnfuzz(*sweep, f"shard{shard}", "--shard", f"{shard}/2")
    for other in (
        run_nnfuzz("resume", "part", "--runs", 9999),
        run_nnfuzz("merge", "shard1", "shard2", "--out", "merged"),
    ):
        assert (other["digest"], other["conditions"]) == (whole["digest"], whole["conditions"])


def test_an_export_is_a_yolo_set_and_a_coco_set(planted):
    fuzz(planted.frail, planted.data, runs=300)
    for force in ([], ["--force"]):
        count = run_nnfuzz("export", "run", "--out", "found", *force)["images"]
    assert len(list(Path("found/labels").iterdir())) == count > 0
    coco = json.loads(Path("found/annotations.json").read_text())
    assert [one["name"] for one in coco["categories"]] == squares.NAMES
    for data in ("found", "found/annotations.json"):
        assert run_nnfuzz("inspect", planted.sturdy, "--data", data)["map50"] > 0.9


def test_a_function_with_several_outputs_is_a_detector(planted, monkeypatch):
    monkeypatch.setenv("NNFUZZ_PYTHON", sys.executable)
    model = squares.model("model.onnx", "torchvision")
    Path("runner.py").write_text(
        "import onnxruntime\nOUTPUTS = ['boxes', 'labels', 'scores']\n"
        "session = onnxruntime.InferenceSession(MODEL)\n"
        "def run(images): return session.run(None, {'images': images})\n"
    )
    flags = ["--preprocess", "unit:letterbox", "--guide", "margin", "--max-seeds", 8, "--force"]
    own = fuzz(model, planted.data, *flags, runs=100)
    other = fuzz(model, planted.data, *flags, "--runtime", "python:runner.py:run", runs=100)
    assert other["objects"] == own["objects"] and own["findings"] > 0


def test_commands_for_classifiers_refuse_a_detector(planted):
    data = ["--data", planted.data]
    for command in (
        ["retrain", *data, "--test", planted.data, "--search", "--out", "out.onnx"],
        ["train-generator", *data, "--out", "out.onnx"],
    ):
        assert "is a detector" in refusal(command[0], planted.frail, *command[1:])


def test_the_how_to_gives_a_plain_copy_of_yolov8_whose_last_nodes_are_blamed(shared_data):
    packed = shared_data / "models/detect/yolov8n_float.onnx.gz"
    Path("yolo.onnx").write_bytes(gzip.decompress(packed.read_bytes()))
    Path("calibration").mkdir()
    for photo in sorted((shared_data / "coco16").glob("*.jpg"))[:2]:
        Path("calibration", photo.name).symlink_to(photo)
    [snippet] = snippets("detector-sign-off.md")
    exec(snippet, {})
    flags = ["--against", "plain.onnx", "--max-seeds", 2, "--sample", 0, "--guide", "margin"]
    [other] = fuzz("yolo.onnx", shared_data / "coco", *flags, runs=1)["against"]
    assert other["findings"] > 0 and other["blame"][0]["tensor"] == "output0"
    assert f"{other['findings']} of {other['findings']} finding" in call("replay", "run").stdout
