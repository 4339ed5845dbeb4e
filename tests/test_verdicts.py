"""A check judges what a deployed model does, on real evidence, and says what it has not judged."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import squares
from graphs import extended, node, save, tensor
from support import call, refusal, run_nnfuzz
from tints import NAMES, check, folders, scaled, tint_model, tinted, with_metadata

LABELS = np.arange(240) % 3


@pytest.fixture
def photos():
    return folders("set", tinted(LABELS), LABELS)


@pytest.fixture
def scenes():
    return squares.yolo_set("scenes", squares.scenes(60))


def measures(summary):
    return {one["name"]: one for one in summary["measures"]}


def every_format(*arguments, code):
    """The text, Markdown, JUnit and HTML of a check."""
    files = ["--markdown", "check.md", "--junit", "check.xml", "--out", "shown", "--force"]
    text = call("check", *arguments, *files, code=code).stdout
    junit = ElementTree.tostring(ElementTree.parse("check.xml").getroot()[0], "unicode")
    return [text, Path("check.md").read_text(), junit, Path("shown/report.html").read_text()]


def with_false_box(source, path, score, label=0):
    extra = np.zeros((1, 7, 84), np.float32)
    extra[0, :4, -1], extra[0, 4 + label, -1] = (4, 51, 8, 8), score
    back = [node("Add", ["inner", "extra"], ["y"])]
    return extended(source, path, back, [tensor("y", [1, 7, 84])], extra=extra)


def test_scores_under_the_threshold_lose_recall_though_map_holds(scenes):
    old = squares.model("old.onnx")
    found = measures(check(scaled(old, "new.onnx", [1, 0.2, 1]), old, scenes, code=1))
    assert found["map"]["change"]["value"] == 0 and found["recall"]["verdict"] == "worse"
    assert found["recall"]["clean"]["change"]["value"] == pytest.approx(-60 / 160)
    assert check(scaled(old, "twin.onnx", [0.9] * 3), old, scenes)["verdict"] == "no_worse"


def test_false_boxes_lose_precision_only_over_the_threshold(scenes):
    old = squares.model("old.onnx")
    found = measures(check(with_false_box(old, "new.onnx", 0.3), old, scenes, code=1))
    assert found["map"]["change"]["value"] == 0
    assert found["precision"]["clean"]["change"]["value"] == pytest.approx(160 / 220 - 1)
    assert check(with_false_box(old, "twin.onnx", 0.2), old, scenes)["verdict"] == "no_worse"


def test_doubled_boxes_count_unless_the_pipeline_suppresses_them(scenes):
    old = squares.model("old.onnx", "end2end")
    twice = [node("Concat", ["inner", "inner"], ["y"], axis=1)]
    new = extended(old, "new.onnx", twice, [tensor("y", [1, 20, 6])])
    found = measures(check(new, old, scenes, "--decode", "end2end", code=1))
    assert found["precision"]["change"]["value"] == -0.5
    raw = squares.model("raw.onnx")
    again = [node("Gather", ["inner", "anchors"], ["y"], axis=2)]
    anchors = np.arange(84) % 42
    twin = extended(raw, "twin.onnx", again, [tensor("y", [1, 7, 84])], anchors=anchors)
    assert check(twin, raw, scenes)["verdict"] == "no_worse"


def test_precision_goes_by_the_users_own_suppression(scenes):
    old = squares.model("old.onnx")
    # Each box again, a quarter wider, which is an IoU of 0.8.
    gain = np.ones((1, 7, 84), np.float32)
    gain[0, 2, 42:], gain[0, 4:, 42:] = 1.25, 0.9
    back = [
        node("Gather", ["inner", "anchors"], ["all"], axis=2),
        node("Mul", ["all", "gain"], ["y"]),
    ]
    new = extended(
        old, "new.onnx", back, [tensor("y", [1, 7, 84])], anchors=np.arange(84) % 42, gain=gain
    )
    assert check(new, old, scenes, "--iou-threshold", 0.7)["verdict"] == "no_worse"
    found = measures(check(new, old, scenes, "--iou-threshold", 0.9, code=1))
    assert (found["map"]["change"]["value"], found["precision"]["change"]["value"]) == (0, -0.5)


def test_boxes_past_the_models_own_count_are_not_reported(scenes):
    def with_count(path, count):
        outputs = [
            tensor("boxes", ["k", 4]),
            tensor("labels", ["k"], 7),
            tensor("scores", ["k"]),
            tensor("num_detections", [1]),
        ]
        back = [node("Identity", ["count"], ["num_detections"])]
        return extended(
            squares.model(path, "torchvision"), path, back, outputs, count=np.float32([count])
        )

    found = measures(check(with_count("new.onnx", 1), with_count("old.onnx", 3), scenes, code=1))
    assert found["recall"]["clean"]["change"]["value"] == pytest.approx(-100 / 160)


def test_a_class_that_no_label_has_may_not_be_reported_more_often():
    plain = [(image, boxes) for image, boxes in squares.scenes(180) if len(boxes) == 2]
    data, old = squares.yolo_set("set", plain), squares.model("old.onnx")
    summary = check(with_false_box(old, "new.onnx", 0.3, label=2), old, data, code=1)
    assert measures(summary)["specificity"]["change"]["value"] == -1
    assert "class blue: no image" in summary["not_judged"]


def test_without_labels_every_box_that_the_baseline_reports_counts(scenes):
    shutil.rmtree(scenes / "labels")
    sure = squares.model("sure.onnx")
    old, images = scaled(sure, "old.onnx", [0.35] * 3), scenes / "images"
    summary = check(scaled(sure, "new.onnx", [0.35, 0, 0]), old, images, code=1)
    assert measures(summary)["recall"]["clean"]["change"]["value"] == pytest.approx(-100 / 160)
    assert check(scaled(sure, "twin.onnx", [0.33] * 3), old, images)["verdict"] == "no_worse"


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("fault", ["lost", "second", "false"])
def test_detectors_disagree_whichever_of_them_is_at_fault(scenes, fault, labelled):
    if not labelled:
        shutil.rmtree(scenes / "labels")
    sound = squares.model("sound.onnx")
    mix = np.eye(7, dtype=np.float32)
    mix[4:, 6] = (0.8, 0, 0.6) if fault == "second" else 0  # of blue, which two in three have
    back = [node("MatMul", ["mix", "inner"], ["y"])]
    faulty = extended(sound, "faulty.onnx", back, [tensor("y", [1, 7, 84])], mix=mix)
    if fault == "false":
        with_false_box(sound, faulty, 0.9)
    for main, other in (sound, faulty), (faulty, sound):
        flags = ["--seeds", scenes / "images", "--runs", 10, "--sample", 10, "--force"]
        run = ["fuzz", main, "--against", other, *flags, "--max-disagreement", 20, "--out", "run"]
        clean = run_nnfuzz(*run, code=1)["against"][0]["clean"]
        assert clean["disagreement"] == pytest.approx(1 if fault == "false" else 2 / 3)


def test_a_detector_whose_scores_stay_just_under_the_threshold_disagrees(scenes):
    old = squares.model("old.onnx")
    for factor, code in (0.23, 1), (0.6, 0):
        flags = ["--seeds", scenes, "--runs", 10, "--sample", 100, "--max-disagreement", 20]
        copy = scaled(old, "copy.onnx", [factor] * 3)
        call("fuzz", old, "--against", copy, *flags, "--out", f"run{code}", code=code)


def test_nan_under_one_condition_is_worse_in_every_format(photos):
    old = tint_model("old.onnx")
    back = [
        node("ReduceMax", ["x"], ["brightest"], axes=[1, 2, 3], keepdims=0),
        node("Sub", ["brightest", "half"], ["over"]),
        node("Sqrt", ["over"], ["root"]),
        node("Unsqueeze", ["root", "axis"], ["column"]),
        node("Add", ["inner", "column"], ["z"]),
    ]
    constants = {"half": np.float32(0.5), "axis": np.int64([1])}
    new = extended(old, "new.onnx", back, [tensor("z", ["n", 3])], **constants)
    flags = [new, "--baseline", old, "--data", photos, "--tolerance", 100, "--severities", 5]
    for text in every_format(*flags, "--conditions", "low_light,pixelate", code=1):
        assert "NaN or infinite for 240 inputs, under low light" in text
    assert run_nnfuzz("report", "shown")["verdict"] == "worse"
    call("check", *flags, "--conditions", "pixelate", "--out", "twin")


def with_second_output(path, gain, name="depth"):
    back = [node("Mul", ["means", "gain"], [name]), node("Softmax", ["inner"], ["chances"])]
    outputs = [tensor("chances", ["n", 3]), tensor(name, ["n", 3])]
    extended(tint_model(path), path, back, outputs, gain=np.float32(gain))
    return with_metadata(path, names=str(NAMES))


def test_a_copy_that_differs_in_an_output_that_is_passed_over_cannot_pass(photos):
    old, chosen = with_second_output("old.onnx", 1), ["--output", "chances"]
    twin = check(with_second_output("twin.onnx", 1.001, "renamed"), old, photos, *chosen)
    assert twin["not_judged"] == ["the output 'renamed': nnfuzz has no measure for it"]
    new = with_second_output("new.onnx", -1)
    flags = [new, "--baseline", old, "--data", photos, *chosen, "--conditions", "none"]
    for text in every_format(*flags, "--tolerance", 10, code=1):
        assert "on 240 inputs the models differ in the output" in text and "no measure" in text
    assert run_nnfuzz("report", "shown", "--ignore-output", "depth")["verdict"] == "no_worse"
    assert "names no output" in refusal("check", *flags, "--ignore-output", "x", "--out", "x")
    dropped = check(tint_model("plain.onnx"), old, photos, "--baseline-output", "chances", code=1)
    assert "only the baseline has the output 'depth'" in dropped["missing"][0]


def test_a_label_beside_the_scores_is_judged_with_them_only_if_both_models_make_it_alike(photos):
    def with_label(path, bias, largest=1):
        back = [
            node("Softmax", ["inner"], ["p"]),
            node("TopK", ["p", "one"], ["best", "label"], largest=largest),
        ]
        outputs = [tensor("p", ["n", 3]), tensor("label", ["n", 1], 7)]
        extended(tint_model(path, bias=bias), path, back, outputs, one=np.int64([1]))
        return with_metadata(path, names=str(NAMES))

    old = with_label("old.onnx", 0)
    assert check(with_label("twin.onnx", [0.5, 0, 0]), old, photos)["not_judged"] == []
    assert "'label'" in check(with_label("new.onnx", 0, 0), old, photos, code=1)["missing"][0]
    assert "'label'" in check(tint_model("plain.onnx"), old, photos)["not_judged"][0]


def test_key_points_beside_boxes_must_agree_unless_only_boxes_are_asked_for(scenes):
    def with_points(path, value):
        back = [node("Concat", ["inner", "points"], ["y"], axis=1)]
        points = np.full((1, 6, 84), value, np.float32)
        extended(squares.model(path), path, back, [tensor("y", [1, 13, 84])], points=points)
        return with_metadata(path, names=str(squares.NAMES))

    new, old = with_points("new.onnx", 0), with_points("old.onnx", 9)
    assert "the last 6 values for each box" in check(new, old, scenes, code=1)["missing"][0]
    assert "the last 6 values" in check(new, old, scenes, "--task", "detect")["not_judged"][0]


def test_classes_and_conditions_with_few_images_are_named():
    labels = np.repeat([0, 1], [100, 4])
    data, old = folders("set", tinted(labels), labels), tint_model("old.onnx")
    new = tint_model("new.onnx", bias=0.1)
    assert check(new, old, data, conditions="none")["not_judged"] == [
        f"class {NAMES[1]}: fewer than 30 images",
        f"class {NAMES[2]}: no image",
        "conditions: only clean images were run",
    ]
    few = check(new, old, data, "--max-images", 20, code=1)["not_judged"]
    assert "condition pixelate: fewer than 30 images" in few


def test_an_output_that_may_be_features_needs_a_word_from_the_user():
    def model(ending, width):
        nodes = [
            node("Flatten", ["x"], ["flat"]),
            node("MatMul", ["flat", "weights"], ["mixed"]),
            node(ending, ["mixed"], ["y"]),
        ]
        weights = np.float32(np.random.default_rng(0).normal(size=(192, width)))
        ports = [tensor("x", ["n", 3, 8, 8])], [tensor("y", ["n", width])]
        return save("features.onnx", nodes, *ports, weights=weights)

    np.savez("bare.npz", x=tinted(LABELS))
    pair = [model("Identity", 128), "--baseline", "features.onnx"]
    assert "feature vector" in refusal("check", *pair, "--data", "bare.npz", "--out", "run")
    model("Relu", 100)
    assert "feature vector" in refusal("check", *pair, "--data", "bare.npz", "--out", "run")


def test_copies_of_an_image_count_once_even_across_shards():
    np.savez("set.npz", x=np.tile(tinted(LABELS[:6]), (40, 1, 1, 1)), y=LABELS)
    new, old = tint_model("new.onnx", bias=0.1), tint_model("old.onnx")
    summary = check(new, old, "set.npz", code=1)
    assert (summary["copies"], summary["change"]["images"]) == (234, 6)
    for shard in "12":
        check(new, old, "set.npz", "--shard", f"{shard}/2", code=1)
        shutil.move("run", shard)
    assert run_nnfuzz("merge", "1", "2", "--out", "run")["change"] == summary["change"]


def test_copies_settle_no_ranking_and_narrow_no_interval():
    np.savez("set.npz", x=np.tile(tinted(LABELS[:6]), (40, 1, 1, 1)), y=LABELS)
    models = tint_model("a.onnx"), tint_model("b.onnx", bias=[-9, 0, 0])
    assert not run_nnfuzz("compare", *models, "--data", "set.npz")["settled"]
    search = ["--against", models[0], "--seeds", "set.npz", "--runs", 10, "--out", "run"]
    clean = run_nnfuzz("fuzz", models[0], *search)["against"][0]["clean"]
    assert clean["high"] == pytest.approx(1 - 0.025 ** (1 / 6), abs=0.01)


def test_empty_images_are_no_evidence_of_recall():
    grey = np.random.default_rng(0).integers(100, 106, (80, 96, 128, 1), np.uint8).repeat(3, 3)
    data = squares.yolo_set("set", [*squares.scenes(3), *((image, []) for image in grey)])
    old = squares.model("old.onnx")
    summary = check(scaled(old, "new.onnx", [0.9] * 3), old, data, code=1)
    assert summary["verdict"] == "inconclusive" and summary["change"]["images"] == 3


def test_a_small_budget_does_not_pass_before_each_class_of_the_masks_is_met():
    scenes = [scene for scene in squares.scenes(240) if len(scene[1]) == 2]
    for number, scene in enumerate([*scenes, list(squares.scenes(2))[1]]):
        squares.save_image(f"set/images/{number:02}.png", scene[0])
        squares.save_image(f"set/masks/{number:02}.png", squares.class_mask(*scene))
    new, old = squares.model("new.onnx", "mask", 0.21), squares.model("old.onnx", "mask", 0.2)
    flags = [new, old, "set/images", "--seed", 1]
    cut = check(*flags, "--runs", 40, conditions="none", code=1)
    assert "only 3 of the data's 4 classes" in cut["missing"][0]
    assert check(*flags, conditions="none")["verdict"] == "no_worse"


def test_shards_and_resumes_of_other_images_or_seeds_are_refused(photos):
    model = tint_model("model.onnx")

    def part(out, *flags):
        quick = ["--conditions", "pixelate", "--severities", 1, *flags]
        return run_nnfuzz("sweep", model, "--data", photos, *quick, "--out", out)

    part("first", "--shard", "1/2")
    part("reseeded", "--shard", "2/2", "--seed", 1)
    assert "in its --seed" in refusal("merge", "first", "reseeded", "--out", "merged")
    part("fewer", "--shard", "2/2", "--max-images", 100)
    assert "--max-images" in refusal("merge", "first", "fewer", "--out", "merged")
    part("begun", "--runs", 20)
    part("again", "--seed", 1)
    call("merge", "begun", "again", "--out", "both")

    changed = sorted(photos.rglob("*.png"))[-1]
    before = changed.read_bytes()
    squares.save_image(changed, tinted([0], seed=1)[0])
    part("stale", "--shard", "2/2")
    assert "in its images" in refusal("merge", "first", "stale", "--out", "merged")
    part("later")
    assert "in its images" in refusal("merge", "again", "later", "--out", "merged")
    assert "has changed" in refusal("resume", "begun", "--runs", 1000)
    changed.write_bytes(before)
    assert run_nnfuzz("resume", "begun", "--runs", 1000)["stopped"] == "done"


def test_an_outage_is_not_blamed_on_an_image(photos):
    Path("board.py").write_text(
        "from pathlib import Path\n"
        "WORKERS, log = 1, Path('log')\n"
        "def scores(images):\n"
        "    log.write_text(log.read_text() + '.' * len(images))\n"
        "    assert len(log.read_text()) < 300 or Path('back').exists(), 'no board'\n"
        "    return images.mean((2, 3))\n"
    )
    Path("log").touch()
    runtime = ["--runtime", "python:board.py:scores"]
    flags = ["--data", photos, "--conditions", "pixelate", "--severities", 1, "--out", "run"]
    failed = call("sweep", tint_model("model.onnx"), *runtime, *flags, code=3)
    assert "no input is to blame" in failed.stderr and not list(Path("run").rglob("crash-*"))
    Path("back").touch()
    assert run_nnfuzz("resume", "run", *runtime)["findings"] == 0


def test_no_conditions_means_clean_images_alone(photos):
    model = tint_model("model.onnx")
    swept = run_nnfuzz("sweep", model, "--data", photos, "--conditions", "None", "--out", "sweep")
    assert (swept["inputs"], swept["conditions"], swept["clean"]["value"]) == (240, [], 1)
    summary = check(
        tint_model("new.onnx", bias=[-9, 0, 0]), model, photos, conditions="none", code=1
    )
    assert summary["change"] == summary["clean"]["change"] and summary["by_condition"] == []
    assert summary["change"]["value"] == pytest.approx(-1 / 3)
    assert "no other name" in refusal(
        "sweep", model, "--data", photos, "--conditions", "none,fog", "--out", "x"
    )
