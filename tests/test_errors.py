"""`nnfuzz errors`: confusions, suspect labels, a detector's types of error, and other tasks."""

import csv
import json
from pathlib import Path

import nnfuzz
import numpy as np
import pytest
import squares
from mistaken import answers, boxed_set, errors, textures
from support import DEMO, call, predict, refusal, run_nnfuzz, scores

with np.load(DEMO.seeds) as digits:
    X, Y = digits["x"], digits["y"]
# Crowd workers rejected these labels of MNIST's test set (Northcutt, Athalye and Mueller, 2021).
MNIST_WRONG = {
    947,
    1621,
    1901,
    2130,
    2462,
    2597,
    2654,
    3520,
    3558,
    5937,
    6651,
    6783,
    8527,
    9679,
    9729,
}


def pairs(found):
    return {(one["label"], one["predicted"]): one["count"] for one in found["confusions"]}


def wrong_pairs(labels, predicted):
    cells, counts = np.unique([np.ravel(labels), np.ravel(predicted)], axis=1, return_counts=True)
    return {(a, b): n for (a, b), n in zip(cells.T, counts, strict=True) if a != b}


def table(name):
    with open(f"found/{name}.csv", newline="") as file:
        return list(csv.DictReader(file))


def test_confusions_and_suspects_are_those_of_the_scores():
    labels = Y.copy()
    flipped = np.arange(0, len(Y), 17)
    labels[flipped] = (labels[flipped] + 1 + flipped % 3) % 10
    np.savez("flipped.npz", x=X, y=labels)
    found = errors(DEMO.model, "flipped.npz")
    logits = np.float64(scores(DEMO.model, X))
    assert pairs(found) == wrong_pairs(labels, logits.argmax(1))
    assert list(pairs(found).values()) == sorted(pairs(found).values(), reverse=True)
    assert found["accuracy"] == (logits.argmax(1) == labels).mean()
    chances = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    suspects = found["suspect_labels"]
    rows = [one["image"] for one in suspects]
    beliefs = chances[rows, labels[rows]]
    assert [one["score"] for one in suspects] == pytest.approx(sorted(beliefs), rel=1e-2)
    assert [one["suggested"] for one in suspects] == list(logits.argmax(1)[rows])
    assert len(set(rows[: len(flipped)]) & set(flipped)) >= 0.9 * len(flipped)
    assert [int(line["row"]) for line in table("suspect_labels")] == rows
    assert len(table("mistakes")) == found["mistakes"] == len(rows)
    assert json.loads(Path("found/errors.json").read_text()) == found
    assert errors(DEMO.model, "flipped.npz", "--threads", 1) == found


def test_known_wrong_digits_are_among_the_first_suspects(shared_data):
    found = errors(
        shared_data / "models/lenet5.onnx", shared_data / "mnist/t10k-images-idx3-ubyte.gz"
    )
    assert len({one["image"] for one in found["suspect_labels"][:100]} & MNIST_WRONG) >= 10


def test_the_weakest_class_is_surely_below_the_whole():
    # Class 0 is large and above the whole, and class 3 is one unlucky image.
    labels = np.repeat([0, 1, 2, 3], [600, 300, 60, 1])
    np.savez("set.npz", x=textures(len(labels)), y=labels)
    answers(labels, np.array([0.85, 0.9, 0.4, 0])[labels], classes=4)
    found = errors("answers.npz", "set.npz")
    assert [one["class"] for one in found["by_class"][:2]] == [2, 3]
    assert [one["class"] for one in found["by_class"] if one["surely_weak"]] == [2]
    assert any("class 2" in one["title"] for one in found["weaknesses"] if one["kind"] == "class")


def test_each_type_of_error_is_told_apart_and_costs_what_fixing_it_gains():
    box, beside = (20, 20, 80, 80), (50, 20, 110, 80)
    detections = [
        [(0, *box, 0.9)],
        [(1, *box, 0.8)],
        [(0, *beside, 0.7)],
        [(0, *box, 0.6), (0, 22, 20, 82, 80, 0.55)],
        [(1, *beside, 0.5), (0, 130, 130, 190, 190, 0.95)],
    ]
    found = errors(*boxed_set([[(0, *box)]] * 5, detections))
    types = found["error_types"]
    assert {name: one["count"] for name, one in types.items()} == dict.fromkeys(
        ["class", "location", "both", "duplicate", "background", "missed"], 1
    )

    def precision(*hits, objects=5):
        """COCO's average, for hits from the surest on."""
        right = np.cumsum(hits)
        best = np.maximum.accumulate((right / np.arange(1, len(hits) + 1))[::-1])[::-1]
        return np.append(best, 0)[np.searchsorted(right / objects, np.linspace(0, 1, 101))].mean()

    now = precision(0, 1, 0, 1, 0)
    fixed = {
        "class": precision(0, 1, 1, 0, 1, 0),
        "location": precision(0, 1, 1, 1, 0),
        "background": precision(1, 0, 1, 0),
        "missed": precision(0, 1, 0, 1, 0, objects=4),
    }
    assert found["map50"] == pytest.approx(now)
    for name, one in types.items():
        assert one["map50_gain"] == pytest.approx(fixed.get(name, now) - now, abs=1e-6), name
    # COCO's results number the classes by their ids, from 1.
    assert pairs(found) == {(1, 2): 1}
    assert found["mistakes"] == len(table("mistakes")) == 6
    suspects = [(one["image"], one["label"], one["suggested"]) for one in found["suspect_labels"]]
    assert suspects[:2] == [(4, None, 1), (1, 1, 2)]
    assert found["suspect_labels"][0]["box"] == pytest.approx([130, 130, 190, 190], abs=0.1)


def test_the_gains_of_yolox_are_those_of_tide(shared_data):
    data = shared_data / "coco-mini/instances.json"
    found = errors(shared_data / "models/detect/yolox_nano.onnx", data)
    # From tidecv 1.0.1, with pycocotools' mean over the labelled classes.
    gains = {"class": 0.0564, "location": 0.0751, "both": 0.008, "duplicate": 0.0029}
    gains |= {"background": 0.0251, "missed": 0.0928}
    assert {k: v["map50_gain"] for k, v in found["error_types"].items()} == pytest.approx(
        gains, abs=0.002
    )
    assert "small objects" in found["answer"]


def test_the_best_threshold_is_the_one_that_parts_right_boxes_from_wrong():
    box, elsewhere = (0, 20, 20, 80, 80), (0, 120, 120, 180, 180)
    detections = [[(*box, 0.7 + i / 200), (*elsewhere, 0.3 + i / 200)] for i in range(40)]
    found = errors(*boxed_set([[box]] * 40, detections))
    current, best = (found["thresholds"][key] for key in ("current", "best"))
    assert (current["threshold"], current["precision"]["value"]) == (0.25, 0.5)
    assert 0.5 <= best["threshold"] <= 0.7 and best["f1"] == 1
    assert "threshold of 0.25 is too low" in found["answer"]
    point = next(one for one in found["thresholds"]["curve"] if one["threshold"] == 0.8)
    assert (point["precision"], point["recall"]) == (1, 0.5)


def test_a_segmenters_confusions_are_counted_in_pixels():
    photos, masks = [], []
    for number, (image, boxes) in enumerate(squares.scenes(6, (64, 64))):
        mask = squares.class_mask(image, boxes)
        mask[mask == 1] = 3 if number == 3 else 1
        squares.save_image(f"photos/{number}.png", image)
        squares.save_image(f"truth/{number}.png", mask)
        photos.append(image)
        masks.append(mask)
    model = squares.model("m.onnx", "mask")
    found = errors(model, "photos", "--masks", "truth")
    predicted = scores(model, np.stack(photos)).reshape(6, 4, 64, 64).argmax(1)
    assert pairs(found) == wrong_pairs(masks, predicted) != {}
    [suspect] = found["suspect_labels"]
    assert (suspect["image"], suspect["label"], suspect["suggested"]) == (3, 3, 1)
    [confusion] = [one for one in found["weaknesses"] if one["kind"] == "confusion"]
    assert "even in images that have none, which hold 100%" in confusion["text"]


def test_missing_and_spare_tags_are_suspects():
    lines = ["file,red,green,blue"]
    for number, (image, boxes) in enumerate(squares.scenes(9, (64, 64))):
        squares.save_image(f"{number}.png", image)
        lines.append(f"{number}.png,{int(number != 4)},1,{int(len(boxes) == 3 or number == 6)}")
    Path("tags.csv").write_text("\n".join(lines))
    found = errors(squares.model("m.onnx", "labels"), "tags.csv")
    suspects = {(one["image"], one["label"], one["suggested"]) for one in found["suspect_labels"]}
    assert suspects == {(4, None, 0), (6, 2, None)} and found["mistakes"] == 2


def test_outputs_that_are_not_numbers_come_first():
    labels = np.arange(100) % 5
    np.savez("set.npz", x=textures(100), y=labels)
    logits = np.float32(answers(labels, 0.9))
    logits[50] = np.nan
    np.savez("answers.npz", logits=logits)
    found = errors("answers.npz", "set.npz")
    assert "NaN or infinite for 1 image" in found["answer"] and pairs(found)[0, -1] == 1


def test_a_wrong_set_up_is_the_answer():
    np.savez("inverted.npz", x=255 - X, y=Y)
    found = errors(DEMO.model, "inverted.npz")
    assert found["weaknesses"][0]["kind"] == "set_up" and "invert" in found["advice"]["flags"]


def test_refusals_name_the_cause_and_lose_nothing(demo_run):
    np.savez("unlabelled.npz", x=X)
    assert "no labels" in refusal("errors", DEMO.model, "--data", "unlabelled.npz", "--out", "e")
    flags = [DEMO.model, "--data", DEMO.seeds, "--out"]
    assert "holds a run" in refusal("errors", *flags, demo_run[0], "--force")
    assert "has no conditions" in refusal("errors", *flags, "e", "--sweep", demo_run[0])
    call("errors", *flags, "e")
    assert "--force" in refusal("errors", *flags, "e")


def test_python_takes_arrays():
    found = nnfuzz.errors(DEMO.model, (X, (Y + 1) % 10 * (Y == 3) + Y * (Y != 3)), "found")
    assert (found.confusions[0].label, found.confusions[0].predicted) == (4, 3)
    assert found.confusions[0].count == (predict(DEMO.model, X[Y == 3]) == 3).sum()


def test_what_to_collect_joins_a_sweep_to_the_data():
    scenes = list(squares.scenes(80, (64, 64)))
    for image, _ in scenes[::4]:
        image[:] = image * 0.45
    data, model = squares.yolo_set("set", scenes), squares.model("m.onnx", dark=True)
    conditions = ["--conditions", "low_light,fog", "--severities", 3]
    run_nnfuzz("sweep", model, "--data", data, *conditions, "--out", "swept")
    dark, fog = errors(model, data, "--sweep", "swept")["collect"][:2]
    assert (dark["condition"], dark["scarce"]) == ("low_light", False) and "dark" in dark["slice"]
    assert (fog["condition"], fog["slice"]) == ("fog", None)
    light = squares.yolo_set("light", squares.scenes(40, (64, 64)))
    needs = {one["condition"]: one for one in errors(model, light, "--sweep", "swept")["collect"]}
    assert needs["low_light"]["scarce"] and needs["low_light"]["share"]["value"] == 0
    other = squares.model("other.onnx", fades_at=0.3)
    assert "is a sweep of" in refusal(
        "errors", other, "--data", data, "--sweep", "swept", "--out", "e"
    )
