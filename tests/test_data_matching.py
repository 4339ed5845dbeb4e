"""Which classes, and which split, a dataset's labels are taken for."""

import json
from pathlib import Path

import labelling
import numpy as np
import pytest
import squares
from graphs import extended, node, tensor
from labelling import NAMES, SCENES, coco, photos, with_names, write
from support import call, refusal, run_nnfuzz

TEN = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "owl", "yak"]


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    path = tmp_path_factory.mktemp("detector") / "model.onnx"
    return with_names(squares.model(path), NAMES, path)


@pytest.fixture(scope="module")
def segmenter(tmp_path_factory):
    return squares.model(tmp_path_factory.mktemp("segmenter") / "model.onnx", "mask", 0.22)


def inspect(model, data, *flags):
    done = call("inspect", model, "--data", data, "--json", *flags)
    return json.loads(done.stdout), done.stderr


def with_third_class(detector, ours, theirs):
    """What is said of a set whose third class is `ours`, where the model's is `theirs`."""
    photos()
    labels = coco()
    labels["categories"][2]["name"] = ours
    return inspect(with_names(detector, [*NAMES[:2], theirs]), write("set/a.json", labels))[1]


@pytest.mark.parametrize(
    "pair",
    ["horse bird", "boat goat", "horse house", "plane planet", "atypical typical", "gradea gradeb"],
)
def test_boxes_of_another_class_are_passed_over(detector, pair):
    ours, theirs = pair.split()
    said = with_third_class(detector, ours, theirs)
    assert f'the model does not have, such as "{ours}"' in said and "takes" not in said


@pytest.mark.parametrize("pair", ["gray grey", "yelow yellow", "hairdrier hairdryer"])
def test_another_spelling_is_the_same_class(detector, pair):
    ours, theirs = pair.split()
    assert f'takes "{ours}" for "{theirs}"' in with_third_class(detector, ours, theirs)


def classifier(names):
    back = [node("Flatten", ["inner"], ["flat"]), node("MatMul", ["flat", "weights"], ["wide"])]
    back.append(node("Softmax", ["wide"], ["y"]))
    weights = np.ones((3, len(names)), np.float32)
    model = squares.model("labels.onnx", "labels")
    extended(model, "m.onnx", back, [tensor("y", [1, len(names)])], weights=weights)
    return with_names(Path("m.onnx"), names)


def class_folders(names):
    for name in names:
        write(f"set/{name}/0.png", SCENES[0][0])
    return "set"


def test_a_classifier_refuses_another_class():
    model = classifier(["cat", "dog", "bird"])
    data = class_folders(["cat", "dog", "horse"])
    assert '"horse" is not among' in refusal("inspect", model, "--data", data)


def test_a_long_list_with_a_few_other_names_goes_by_place():
    data = class_folders([*TEN[:3], "doe", *TEN[4:8], "ox", "yak"])
    assert '"doe" for "dog", "ox" for "owl"' in inspect(classifier(TEN), data)[1]
    model = classifier(["ape", *TEN[1:]])
    assert "is not among" in refusal("inspect", model, "--data", data)


@pytest.mark.parametrize(
    ("photo", "mask", "splits"),
    [
        ("{}/{}.png", "{}/{}_mask.png", ["valid", "test", "train"]),
        ("images/{}/{}.png", "annotations/{}/{}.png", ["validation", "training"]),
        ("images/{}/{}.png", "masks/{}/{}.png", ["test", "train"]),
        (
            "leftImg8bit/{}/ulm/{}_leftImg8bit.png",
            "gtFine/{}/ulm/{}_gtFine_labelTrainIds.png",
            ["val", "test", "train"],
        ),
    ],
)
def test_one_split_of_masks_is_read(segmenter, photo, mask, splits):
    for split in splits:
        for number, scene in enumerate(SCENES):
            write(Path("set", photo.format(split, number)), scene[0])
            truth = squares.class_mask(*scene)
            write(Path("set", mask.format(split, number)), truth * (split == splits[0]))
    found, said = inspect(segmenter, "set")
    assert found["images"] == len(SCENES) and min(found["iou"]) > 0.85
    assert f"reading the split `{splits[0]}`" in said


def test_one_split_of_boxes_is_read_and_every_unlabelled_photo(detector):
    for split in ("train", "valid"):
        photos(f"plain/{split}/{{}}.png")
    assert inspect(detector, "plain")[0]["images"] == 2 * len(SCENES)
    squares.voc_set("set/train", SCENES)
    squares.voc_set("set/valid", SCENES[:3])
    found, said = inspect(detector, "set")
    assert (found["images"], found["map50"]) == (3, 1) and "reading the split `valid`" in said


def test_changed_labels_name_both_causes(detector):
    data = squares.yolo_set("set", SCENES)
    call("sweep", detector, "--data", data, "--conditions", "fog", "--runs", 6, "--out", "run")
    # Copies count towards a set's identity, as they do in the runs of earlier releases.
    labels = data / "labels/00.txt"
    write(labels, labels.read_text() * 2)
    assert "or an earlier nnfuzz made the run" in refusal("resume", "run", "--runs", 99)


@pytest.mark.parametrize("first", [0, 1])
def test_a_tables_class_numbers(detector, first):
    table = labelling.box_table()
    text = table.read_text()
    for number, name in enumerate(NAMES, first):
        text = text.replace(name, str(number))
    write(table, text)
    found, said = inspect(detector, table, f"--label-offset={-first}")
    assert found["map50"] == 1 and "classes go by their numbers" in said
    assert "no box has the class 0" not in said
    if first:
        write(table, "\n".join(row for row in text.splitlines() if row.split(",")[3] != "3"))
        assert "no box has the class 0" in inspect(detector, table)[1]


def test_other_json_files_give_the_line_of_an_error(detector):
    data = squares.yolo_set("set", SCENES)
    model = with_names(detector, NAMES)
    run_nnfuzz("fuzz", model, "--seeds", data, "--runs", 50, "--out", "run")
    bad = write("config.json", '{\n"a": 1\n"b": 2}')
    cause = "config.json: line 3 is not valid JSON"
    assert cause in inspect(model, data)[1]
    assert cause in refusal("export", "run", "--marks", bad, "--out", "found")
    assert cause in refusal("merge", "run", "--inputs", bad, "--out", "merged")
