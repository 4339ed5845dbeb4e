"""Detectors' heads, their data, and mAP."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import squares
from graphs import node, save, tensor
from support import call, refusal, run_nnfuzz

HEADS = ["yolov5", "yolov8", "end2end", "yolox", "ssd", "torchvision", "detr"]
FED = ["--preprocess", "unit:letterbox"]


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    return squares.model(tmp_path_factory.mktemp("detector") / "model.onnx")


def measured(model, data, *flags):
    return run_nnfuzz("inspect", model, "--data", data, *flags)


@pytest.mark.parametrize("head", HEADS)
def test_each_head_is_told_from_its_outputs_and_finds_the_squares(head):
    data = squares.yolo_set("data", squares.scenes(6))
    found = measured(squares.model("model.onnx", head), data, *FED)
    assert (found["task"], found["decode"], found["map50"]) == ("detect", head, 1)
    assert found["sure"] == 16 and found["map"] > 0.6


def test_a_head_that_could_be_either_asks_for_decode():
    rows = np.tile(np.float32([30, 30, 10, 10, 0.9, 0.8, 0.1]), (1, 50, 1))
    nodes = [node("ReduceMean", ["x"], ["m"], keepdims=0), node("Add", ["m", "rows"], ["y"])]
    save("m.onnx", nodes, [tensor("x", [1, 3, 64, 64])], [tensor("y", [1, 50, 7])], rows=rows)
    assert "--decode" in refusal("inspect", "m.onnx")
    assert run_nnfuzz("inspect", "m.onnx", "--decode", "yolov5")["classes"] == 2
    assert "not what --decode detr reads" in refusal("inspect", "m.onnx", "--decode", "detr")


def test_detrs_pixel_mask_is_filled_in():
    model = onnx.load(squares.model("plain.onnx", "detr"))
    model.graph.input.append(tensor("pixel_mask", ["n", 64, 64], onnx.TensorProto.INT64))
    for each in model.graph.node:
        each.input[:] = ["masked" if name == "images" else name for name in each.input]
    model.graph.node.insert(0, node("Mul", ["images", "ones"], ["masked"]))
    model.graph.node.insert(0, node("Cast", ["pixel_mask"], ["ones"], to=1))
    onnx.save(model, "model.onnx")
    assert measured("model.onnx", squares.yolo_set("data", squares.scenes(3)), *FED)["map50"] == 1


def test_the_three_formats_give_one_figure(detector):
    images = list(squares.scenes(6))
    Path("names.txt").write_text("\n".join(squares.NAMES))
    yolo, voc = squares.yolo_set("yolo", images), squares.voc_set("voc", images)
    coco = squares.coco_set("coco", images, ids=(3, 17, 90))
    archive = shutil.make_archive("set", "zip", ".", "yolo")
    expected = measured(detector, yolo)["map"]
    for data in (yolo / "data.yaml", yolo / "images", coco, coco.parent, archive):
        assert measured(detector, data)["map"] == pytest.approx(expected), data
    assert measured(detector, voc, "--classes", "names.txt")["map"] == pytest.approx(expected)
    Path("far/away").mkdir(parents=True)
    assert "--images" in refusal("inspect", detector, "--data", shutil.move(coco, "far/away"))


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: "\ufeff\r\n" + text.replace("\n", " \r\n\r\n"),
        lambda text: text.replace(" ", "\t"),
        lambda text: "class,x,y,w,h\n" + text.replace(" ", ","),
        lambda text: text.replace(".", ","),
        lambda text: text.replace("\n", " 0.9\n"),
    ],
)
def test_yolo_labels_as_people_save_them(detector, respell):
    data = squares.yolo_set("data", squares.scenes(3))
    expected = measured(detector, data)["map"]
    for file in data.glob("labels/*"):
        file.write_bytes(respell(file.read_text()).encode())
    (data / "data.yaml").write_text(
        "path: ../datasets/x\nval: ../images\nnames: {0: a, 1: b, 2: c}"
    )
    assert measured(detector, data)["map"] == expected


def test_bad_labels_name_their_line(detector):
    data = squares.yolo_set("data", squares.scenes(3))
    for text, cause in [("0 20 30 10 10", "as shares"), ("0 0.5 0.5", "a centre and a size")]:
        (data / "labels/01.txt").write_text(f"\n{text}\n")
        message = refusal("inspect", detector, "--data", data)
        assert "01.txt: line 2" in message and cause in message


def test_a_wrong_channel_order_gets_advice_and_the_right_one_none(detector):
    data = squares.yolo_set("data", squares.scenes(12))
    assert "advice" not in measured(detector, data)
    advice = measured(detector, data, "--preprocess", "unit:bgr:letterbox")["advice"]
    assert measured(detector, data, *advice["flags"].split())["map50"] == 1


def test_advice_compares_framings_that_show_different_classes(shared_data):
    model = shared_data / "models/detect/yolox_nano.onnx"
    cropped = measured(model, shared_data / "coco", "--preprocess", "imagenet")
    assert "raw" in cropped["advice"]["flags"]


PYCOCOTOOLS = """
import json, sys
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
labels = COCO(sys.argv[1])
scoring = COCOeval(labels, labels.loadRes("detections.json"), "bbox")
scoring.evaluate(), scoring.accumulate(), scoring.summarize()
print(json.dumps(list(scoring.stats[:2])))
"""


def overlap(a, b):
    both = np.prod(np.clip(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0, None))
    return both / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - both)


@pytest.mark.parametrize("seed", range(3))
def test_map_is_that_of_pycocotools_on_random_boxes(extra_python, seed):
    """The model reads its detections out of the first pixels of each image."""
    nodes = [
        node("Reshape", ["x", "flat"], ["pixels"]),
        node("Slice", ["pixels", "start", "end"], ["first"]),
        node("Reshape", ["first", "table"], ["rows"]),
        node("Mul", ["rows", "scale"], ["y"]),
    ]
    shapes = {"flat": [-1], "start": [0], "end": [240], "table": [1, 40, 6]}
    scale = np.float32([0.25, 0.25, 0.25, 0.25, 1 / 256, 1])
    ends = [tensor("x", [1, 1, 64, 64])], [tensor("y", [1, 40, 6])]
    save("model.onnx", nodes, *ends, scale=scale, **shapes)

    random = np.random.default_rng(seed)
    images, detections = [], []
    for number in range(30):
        corners = random.uniform(0, 40, (8, 2))
        truths = np.hstack([corners, corners + random.uniform(6, 23, (8, 2))])
        labels = random.integers(3, size=8)
        rows = []
        for i in random.integers(8, size=40):
            box = np.clip(np.round(4 * (truths[i] + random.normal(0, 1.2, 4))), 0, 255)
            label = labels[i] if random.random() < 0.8 else random.integers(3)
            apart = all(row[5] != label or overlap(box, np.array(row[:4])) < 0.6 for row in rows)
            if apart and min(box[2:] - box[:2]) > 0:
                rows.append([*box, random.integers(3, 256), label])
        image = np.zeros(64 * 64, np.uint8)
        image[: 6 * len(rows)] = np.ravel(rows)
        crowds = random.random(8) < 0.1
        boxes = [
            (c, *box, int(crowd)) for c, box, crowd in zip(labels, truths, crowds, strict=True)
        ]
        images.append((image.reshape(64, 64), boxes))
        for x1, y1, x2, y2, score, label in (np.array(rows) * scale).tolist():
            place = {"image_id": number, "category_id": int(label) + 1}
            detections.append({**place, "bbox": [x1, y1, x2 - x1, y2 - y1], "score": score})
    data = squares.coco_set("data", images)
    Path("detections.json").write_text(json.dumps(detections))
    script = f"import sys; sys.path.insert(0, {str(extra_python)!r})\n{PYCOCOTOOLS}"
    printed = subprocess.check_output([sys.executable, "-c", script, data], text=True)
    expected = json.loads(printed.splitlines()[-1])
    found = measured("model.onnx", data, "--preprocess", "raw", "--decode", "end2end")
    assert 0.05 < expected[0] < expected[1] < 0.95
    assert [found["map"], found["map50"]] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "map50", "whole"),
    [
        ("yolox_nano", 0.5126, 0.3553),
        ("yolov8n_int8", 0.5509, 0.4017),
        ("yolo26n_int8", 0.6156, 0.4203),
    ],
)
def test_published_detectors_give_the_reference_map_with_no_flags(shared_data, name, map50, whole):
    found = measured(shared_data / f"models/detect/{name}.onnx", shared_data / "coco")
    assert [found["map50"], found["map"]] == pytest.approx([map50, whole], abs=0.01)
    assert "advice" not in found


def test_a_face_detector_is_fuzzed_on_photos_whose_labels_are_not_its_own(shared_data):
    model, photos = shared_data / "models/detect/ultraface_rfb320.onnx", shared_data / "coco/images"
    assert "classes are 0 to 1" in refusal("inspect", model, "--data", photos.parent)
    done = call("fuzz", model, "--seeds", photos, "--runs", 100, "--out", "run", "--json")
    assert "Passed over the labels" in done.stderr
    assert json.loads(done.stdout)["objects"]["counted"] >= 5
