"""Beside another, each model keeps its own framing, size, classes and threshold."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import squares
from graphs import node, refitted, tensor
from support import call, export, refusal, run_nnfuzz
from tints import NAMES, TINTS, check, folders, scaled, tint_model, tinted, with_metadata

LABELS = np.arange(240) % 3


@pytest.fixture
def framed():
    """Wide photos. The middle of every third has the tint of the next class."""
    images = tinted(LABELS, (16, 64))
    images[::3, :, 22:42] = tinted((LABELS[::3] + 1) % 3, (16, 20))
    return folders("wide", images, LABELS)


def clean_accuracy(model, data, *flags):
    return run_nnfuzz("inspect", model, "--data", data, *flags)["accuracy"]


def test_a_crop_and_a_stretch_are_each_run_as_they_are_alone(framed):
    model = tint_model("model.onnx")
    alone = [clean_accuracy(model, framed, "--preprocess", spec) for spec in ("unit:crop", "unit")]
    assert alone == [pytest.approx(2 / 3), 1]
    both = ["--preprocess", "unit:crop", "--baseline-preprocess", "unit"]
    summary = check(model, model, framed, *both, code=1)
    assert summary["verdict"] == "worse"
    assert summary["clean"]["change"]["value"] == pytest.approx(-1 / 3)
    assert summary["by_condition"][0]["change"]["value"] == pytest.approx(-1 / 3)
    assert run_nnfuzz("replay", "run")["still_failing"] == summary["findings"]
    # An export holds what the main model was given.
    found = export("run")
    assert found["x"].shape[1:] == (8, 8, 3)
    assert (found["x"].mean((1, 2)).argmax(1) == found["predicted"]).all()
    twin = ["--preprocess", "unit:bicubic", "--baseline-preprocess", "unit"]
    assert check(model, model, framed, *twin)["verdict"] == "no_worse"


def test_a_resumed_run_of_whole_photos_equals_one_that_never_stopped(framed):
    model = tint_model("model.onnx")
    flags = [model, "--against", model, "--against-preprocess", "unit:crop", "--data", framed]
    flags += ["--conditions", "tilt", "--severities", 2]
    whole = run_nnfuzz("sweep", *flags, "--out", "whole")
    run_nnfuzz("sweep", *flags, "--runs", 100, "--out", "part")
    resumed = run_nnfuzz("resume", "part", "--runs", 1000)
    assert resumed["against"] == whole["against"] and resumed["digest"] == whole["digest"]


def test_a_search_and_a_replay_frame_the_photo_for_each_model(framed):
    model = tint_model("model.onnx")
    search = ["fuzz", model, "--seeds", framed, "--runs", 300, "--sample", 30, "--force"]
    summary = run_nnfuzz(
        *search, "--against", model, "--against-preprocess", "unit:crop", "--out", "a"
    )
    assert summary["against"][0]["clean"]["disagreement"] == pytest.approx(1 / 3)
    assert run_nnfuzz("replay", "a")["still_failing"] == summary["findings"]
    assert run_nnfuzz("replay", "a", "--model", model, "--preprocess", "unit")["still_failing"] == 0


def test_a_resize_filter_that_aliases_is_seen_on_large_photos():
    images = tinted(LABELS[:60], (32, 640))
    images[:, :, 40::80] = tinted((LABELS[:60] + 1) % 3, (32, 8))  # the columns that it picks
    data, model = folders("large", images, LABELS[:60]), tint_model("model.onnx")
    both = ["--preprocess", "unit:nearest", "--baseline-preprocess", "unit"]
    assert check(model, model, data, *both, code=1)["clean"]["change"]["value"] == -1
    replayed = run_nnfuzz("replay", "run")
    assert replayed["still_failing"] == replayed["replayed"]


def test_a_baseline_of_any_size_takes_its_own():
    data = folders("set", tinted(LABELS), LABELS)
    new = tint_model("new.onnx")
    old = with_metadata(tint_model("old.onnx", side="side"), imgsz="[12, 12]")
    assert (
        "frame photos in different ways"
        in call(
            "check", new, "--baseline", old, "--data", data, "--runs", 10, "--out", "a", code=1
        ).stderr
    )
    assert (
        "different ways"
        not in call(
            "check",
            new,
            "--baseline",
            old,
            "--baseline-size",
            8,
            "--data",
            data,
            "--runs",
            10,
            "--out",
            "b",
            code=1,
        ).stderr
    )


@pytest.mark.parametrize("head", ["yolov8", "mask"])
def test_boxes_and_masks_come_back_from_another_framing(head):
    scenes = list(squares.scenes(20))
    data = squares.yolo_set("set", scenes)
    for number, scene in enumerate(scenes):
        squares.save_image(f"set/masks/{number:02}.png", squares.class_mask(*scene))
    model = squares.model("model.onnx", head, fades_at=0.2)
    specs = ["unit:letterbox", "unit:letterbox=corner"]
    flags = [model, "--data", data, "--preprocess", specs[0]]
    other = ["--against", model, "--against-preprocess", specs[1]]
    both = run_nnfuzz("sweep", *flags, *other, "--conditions", "none", "--out", "run")
    for spec, figures in zip(specs, (both, both["against"][0]), strict=True):
        alone = run_nnfuzz("inspect", model, "--data", data, "--preprocess", spec)
        assert figures["clean"]["value"] == pytest.approx(alone[both["measure"]], abs=0.06)
        assert figures["clean"]["value"] > 0.7


@pytest.mark.parametrize("form", ["names", "old numbers", "new numbers"])
def test_classes_go_by_name_whichever_model_the_labels_follow(form):
    order = [2, 0, 1]
    old = tint_model("old.onnx")
    new = tint_model("new.onnx", TINTS[order], [NAMES[i] for i in order])
    data = folders("set", tinted(LABELS), LABELS) if form == "names" else "set.npz"
    np.savez("set.npz", x=tinted(LABELS), y=LABELS if form == "old numbers" else (LABELS + 1) % 3)
    summary = check(new, old, data)
    assert summary["change"]["value"] == 0 and summary["seeds"]["used"] == len(LABELS)
    ranked = run_nnfuzz("compare", new, old, "--data", data)["models"]
    assert [one["clean"] for one in ranked] == [1, 1]
    # These names do not fit its scores.
    wrong = tint_model("wrong.onnx", names=[NAMES[i] for i in order])
    assert check(wrong, old, data, code=1)["clean"]["change"]["value"] == -1


def test_a_file_names_a_baselines_classes_and_a_guess_that_looks_wrong_cannot_pass():
    labels = np.repeat([0, 1, 2], [50, 50, 200])
    data = folders("set", tinted(labels), labels)
    new, old = tint_model("new.onnx"), tint_model("old.onnx", TINTS[[1, 0, 2]], None)
    summary = check(new, old, data, code=1)
    assert summary["verdict"] == "inconclusive" and "--baseline-classes" in summary["missing"][0]
    check(new, old, data, "--runs", 4, code=1)
    assert run_nnfuzz("resume", "run", "--runs", 1000, code=1)["missing"] == summary["missing"]
    Path("old.txt").write_text("\n".join(NAMES[i] for i in (1, 0, 2)))
    assert check(new, old, data, "--baseline-classes", "old.txt")["change"]["value"] == 0


def test_a_baseline_that_does_better_when_fed_otherwise_cannot_be_beaten():
    labels = np.repeat([0, 1, 2], [30, 240, 30])
    data = folders("set", tinted(labels), labels)
    old = tint_model("old.onnx")
    front = [node("Gather", ["bgr", "order"], ["inner"], axis=1)]
    refitted(
        tint_model("new.onnx"),
        "new.onnx",
        tensor("bgr", ["n", 3, 8, 8]),
        front,
        order=np.int64([2, 1, 0]),
    )
    summary = check("new.onnx", old, data, "--preprocess", "unit:bgr", code=1)
    assert summary["verdict"] == "inconclusive" and "--baseline-preprocess" in summary["missing"][0]
    stated = ["--preprocess", "unit:bgr", "--baseline-preprocess", "unit"]
    assert check("new.onnx", old, data, *stated)["change"]["value"] == 0


def test_a_copy_that_lost_its_names_takes_the_baselines():
    data = folders("set", tinted(LABELS), LABELS)
    summary = check(tint_model("new.onnx", names=None), tint_model("old.onnx"), data)
    assert summary["seeds"]["used"] == len(LABELS)


def test_a_class_that_only_the_baseline_has_is_lost_and_a_renamed_one_is_not():
    data, old = folders("set", tinted(LABELS), LABELS), tint_model("old.onnx")
    summary = check(tint_model("fewer.onnx", TINTS[:2], NAMES[:2]), old, data, code=1)
    assert (summary["by_class"][0]["name"], summary["by_class"][0]["verdict"]) == (
        NAMES[2],
        "worse",
    )
    renamed = check(tint_model("renamed.onnx", names=[*NAMES[:2], "navy"]), old, data)
    assert renamed["change"]["value"] == 0 and "navy" in renamed["cautions"][0]
    assert "3 classes, not 2" in refusal(
        "check",
        tint_model("bare.onnx", TINTS[:2], None),
        "--baseline",
        old,
        "--data",
        data,
        "--out",
        "x",
    )


def test_a_detectors_lost_class_counts_after_a_resume_too():
    data = squares.yolo_set("set", squares.scenes(60))
    old = with_metadata(squares.model("old.onnx"), names=str(squares.NAMES))
    new = with_metadata(scaled(old, "new.onnx", [1, 1, 0]), names=str(["red", "green", "pink"]))
    check(new, old, data, "--runs", 20, code=1)
    worst = run_nnfuzz("resume", "run", "--runs", 500, code=1)["by_class"][0]
    assert (worst["name"], worst["verdict"], worst["change"]["images"]) == ("blue", "worse", 40)


def test_a_replay_goes_by_name():
    faint = (tinted(LABELS[:30]) // 8 + 110).astype(np.uint8)
    old = tint_model("old.onnx")
    flags = ["--seeds", folders("set", faint, LABELS[:30]), "--mutation", "real", "--runs", 1000]
    found = run_nnfuzz("fuzz", old, *flags, "--out", "run")["findings"]
    reversed_ = tint_model("new.onnx", TINTS[::-1], NAMES[::-1])
    assert run_nnfuzz("replay", "run", "--model", reversed_)["still_failing"] >= 0.95 * found > 0


def test_each_detector_has_its_own_threshold():
    data, old = squares.yolo_set("set", squares.scenes(60)), squares.model("old.onnx")
    new = scaled(old, "new.onnx", [0.2] * 3)
    assert check(new, old, data, code=1)["verdict"] == "worse"
    own = ["--score-threshold", 0.05, "--baseline-score-threshold", 0.25]
    assert check(new, old, data, *own)["verdict"] == "no_worse"


def test_a_sigmoid_is_a_classifier_where_each_image_has_one_label():
    data, model = folders("set", tinted(LABELS), LABELS), tint_model("s.onnx", ending="Sigmoid")
    assert run_nnfuzz("inspect", model, "--data", data)["task"] == "classify"
    assert check(model, model, data)["measure"] == "accuracy"
    assert run_nnfuzz("compare", model, "--data", data)["models"][0]["clean"] == 1
    assert (
        run_nnfuzz("inspect", model, "--data", data, "--task", "multilabel")["task"] == "multilabel"
    )
    shutil.copy(next(data.rglob("*.png")), "two.png")
    Path("tags.csv").write_text(f"file,labels\ntwo.png,{NAMES[0]};{NAMES[1]}\n")
    assert run_nnfuzz("inspect", model, "--data", "tags.csv")["task"] == "multilabel"
