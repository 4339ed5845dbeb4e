"""A head's reading is chosen on the user's images."""

import sys
from pathlib import Path
from types import SimpleNamespace

import heads
import numpy as np
import pytest
import squares
from graphs import node, save, tensor
from support import ROOT, call, refusal, run_nnfuzz, snippets

FED = ["--preprocess", "unit:letterbox"]
READINGS = {
    "yolov8_shares": "yolov8:shares:centres:scores:classes=3",
    "yolov8_logits": "yolov8:pixels:centres:sigmoid:classes=3",
    "yolov8_corners": "yolov8:pixels:corners:scores:classes=3",
    "yolov8_pose": "yolov8:pixels:centres:scores:classes=3",
    "yolov5_seg": "yolov5:pixels:centres:scores:classes=3",
    "nms": "end2end:pixels:corners:from0",
    "nms_shares": "end2end:shares:corners:from0",
    "rtdetr_end2end": "rtdetr-end2end:shares",
    "yolov7": "yolov7:pixels",
    "yolo_nas_flat": "yolo-nas-flat",
    "paddle": "paddle",
    "openvino": "openvino:shares:from1",
    "mmdeploy": "mmdeploy:pixels:from0",
    "litert": "litert:from0:outputs=1,3,0,2",
    "d_fine": "torchvision:pixels:corners:from0",
    "yolo_nas": "yolo-nas:pixels:corners:scores",
    "rf_detr_by_ids": "rf-detr:all",
    "rtdetr": "rtdetr:shares:centres:sigmoid:all",
    "nanodet": "nanodet:scores",
    "yolov8_raw": "yolov8-raw:sigmoid",
}
OF_ONE_CLASS = ["scrfd", "mediapipe", "retinaface", "yunet", "yunet_2022", "dbface"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heads")
    scenes = list(squares.scenes(8))
    for number, (image, _) in enumerate(scenes):
        squares.save_image(folder / f"photos/{number}.png", image)
    alike = [(image, [(0, *box[1:]) for box in boxes]) for image, boxes in scenes]
    one_class = squares.yolo_set(folder / "one", alike)
    (one_class / "data.yaml").write_text("val: images\nnames: [square]\n")
    return SimpleNamespace(
        labelled=squares.yolo_set(folder / "labelled", scenes),
        photos=folder / "photos",
        one_class=one_class,
    )


def inspect(model, images, *flags):
    return run_nnfuzz("inspect", model, "--data", images, *FED, *flags)


@pytest.mark.parametrize("head", READINGS)
def test_each_head_is_read_with_labels_and_without(data, head):
    model = heads.model("model.onnx", head)
    found = inspect(model, data.labelled)
    assert found["map50"] == 1 and found["map"] > 0.6
    assert bool(found["not_judged"]) == (head in ("yolov8_pose", "yolov5_seg"))
    assert found["reading"]["decode"].startswith(READINGS[head])
    assert inspect(model, data.photos)["reading"]["decode"] == found["reading"]["decode"]
    assert inspect(model, data.labelled, "--decode", found["reading"]["decode"])["map50"] == 1


@pytest.mark.parametrize("head", OF_ONE_CLASS)
def test_face_detectors_are_read_from_their_anchors(data, head):
    model = heads.model("model.onnx", head)
    found = inspect(model, data.one_class)
    assert (found["decode"], found["map50"]) == (head.replace("_", "-"), 1) and found["map"] > 0.6
    assert inspect(model, data.photos)["decode"] == found["decode"]


def test_only_labels_show_where_rf_detrs_spare_class_is(data):
    found = inspect(heads.model("model.onnx", "rf_detr"), data.labelled)
    assert (found["map50"], found["classes"]) == (1, 3) and "labels" in found["reading"]["reason"]


def test_names_without_a_background_fit_classes_that_count_from_1(data):
    Path("names.txt").write_text("\n".join(squares.NAMES))
    model = heads.model("model.onnx", "torchvision")
    assert inspect(model, data.labelled, "--classes", "names.txt")["map50"] == 1


def test_a_list_that_starts_with_a_placeholder_moves_classes_that_count_from_0(data):
    Path("names.txt").write_text("\n".join(["???", *squares.NAMES]))
    found = inspect(heads.model("model.onnx", "litert"), data.photos, "--classes", "names.txt")
    assert found["reading"]["decode"].startswith("litert:plus1")


def test_a_detector_of_few_classes_is_told_to_name_them():
    scenes = [
        (image, [(c + 3 * number, *box) for c, *box in boxes])
        for number, (image, boxes) in enumerate(squares.scenes(12))
    ]
    data = squares.yolo_set("data", scenes)
    (data / "data.yaml").write_text(f"val: images\nnames: {[f'kind{i}' for i in range(36)]}\n")
    model = heads.model("model.onnx", "nms")
    assert "it reports only 3 classes" in inspect(model, data)["advice"]["text"]
    Path("names.txt").write_text("\n".join(squares.NAMES))
    flags = ["--data", data, "--classes", "names.txt"]
    assert "more classes than the 3" in refusal("inspect", model, *flags)


def test_ultralytics_rtdetr_is_stretched(data):
    facts = {"task": "detect", "imgsz": [64, 64], "names": dict(enumerate(squares.NAMES))}
    model = heads.model("model.onnx", "rtdetr_end2end", head="RTDETRDecoder", **facts)
    found = run_nnfuzz("inspect", model)
    assert (found["decode"], found["preprocess"]) == ("rtdetr-end2end", "unit:stretch")


def test_a_head_that_fits_no_reading_is_refused_with_what_was_tried(data):
    model = heads.model("model.onnx", "unknown_anchors")
    for images in (data.photos, data.one_class):
        message = refusal("inspect", model, "--data", images, *FED)
        assert "no reading" in message and " ssd:" in message and "Python" in message
    check = ["check", model, "--baseline", model, "--data", data.one_class, "--out", "run"]
    assert "no reading" in refusal(*check, *FED)
    assert "a detector's maps" in refusal("inspect", heads.model("maps.onnx", "centre_net"))


def test_a_run_keeps_the_reading_that_its_images_chose(data):
    model = heads.model("model.onnx", "nms_shares")
    sweep = ["sweep", model, "--data", data.labelled, "--conditions", "fog", "--out"]
    whole = run_nnfuzz(*sweep, "whole")
    run_nnfuzz(*sweep, "part", "--runs", 10)
    assert run_nnfuzz("resume", "part", "--runs", 999)["digest"] == whole["digest"]
    assert whole["clean"]["value"] > 0.6


@pytest.mark.parametrize(
    ("new", "old", "verdict"),
    [
        ("one_off", "torchvision", "worse"),
        ("yolov8_logits", "yolov8", "worse"),
        ("silent", "yolov8", "worse"),
        ("yolo_nas_flat", "yolov7", "worse"),
        ("rf_detr_by_ids", "rf_detr_by_ids", "no_worse"),
        ("yolov8_shares", "yolov8", "no_worse"),
        ("d_fine", "torchvision", "no_worse"),
        ("torchvision", "yolov8", "no_worse"),
        ("rf_detr", "ssd", "no_worse"),
    ],
)
def test_a_reading_does_not_mend_a_broken_copy(new, old, verdict):
    flags = ["--data", squares.yolo_set("data", squares.scenes(40)), "--conditions", "none", *FED]
    models = [heads.model("new.onnx", new), "--baseline", heads.model("old.onnx", old)]
    check = ["check", *models, *flags, "--baseline-preprocess", FED[1], "--tolerance", 15]
    found = run_nnfuzz(*check, "--out", "run", code=int(verdict == "worse"))
    assert found["verdict"] == verdict and found["change"]["value"] < 0.01


def test_naming_the_head_does_not_mend_a_broken_copy(data):
    models = [
        heads.model("new.onnx", "one_off"),
        "--baseline",
        heads.model("old.onnx", "torchvision"),
    ]
    check = ["check", *models, "--data", data.labelled, "--conditions", "none", *FED, "--force"]
    found = run_nnfuzz(*check, "--decode", "torchvision", "--out", "run", code=1)
    assert found["change"]["value"] < -0.5 and "is read as old.onnx" in found["cautions"][0]
    meant = run_nnfuzz(*check, "--decode", "torchvision:from0", "--out", "run", code=1)
    assert meant["change"]["value"] == 0


def test_a_replay_reads_a_copy_as_the_run_did(data):
    model = heads.model("model.onnx", "nms_shares")
    found = run_nnfuzz(
        "fuzz", model, "--seeds", data.labelled, "--runs", 300, "--speckles", 0, "--out", "run"
    )
    sturdy = heads.model("sturdy.onnx", "nms_shares", fades_at=0.03)
    replayed = run_nnfuzz("replay", "run", "--model", sturdy)
    assert found["findings"] > 0 and replayed["still_failing"] == 0


def test_a_wrong_word_gets_the_right_ones():
    model = heads.model("model.onnx", "yolov8")
    assert ":shares" in refusal("inspect", model, "--decode", "yolov8:normalised")
    assert "not a known head" in refusal("inspect", model, "--decode", "yolov99")


def map_model(*nodes, name="y", **constants):
    """Of each pixel's excess of red over green, which is 0 for grey."""
    red = [node("Conv", ["x", "weights"], ["red"]), *nodes]
    weights = np.float32([1, -1, 0]).reshape(1, 3, 1, 1)
    red[-1].output[0] = name
    ends = [tensor("x", [1, 3, 48, 64])], [tensor(name, [1, 1, 48, 64])]
    save("model.onnx", red, *ends, weights=weights, **constants)
    return "model.onnx"


def test_a_depth_map_is_not_a_mask(data):
    nodes = node("Abs", ["red"], ["far"]), node("Add", ["far", "near"], ["y"])
    model = map_model(*nodes, near=np.float32(5.5))
    assert "depth map" in refusal("inspect", model, "--data", data.photos)
    model = map_model(node("Sigmoid", ["red"], ["y"]), name="disparity")
    assert run_nnfuzz("inspect", model)["task"] == "embed"
    assert run_nnfuzz("inspect", model, "--task", "segment")["task"] == "segment"


def test_class_numbers_as_floats_show_only_on_real_images(data):
    nodes = [
        node("AveragePool", ["red"], ["mean"], kernel_shape=[9, 9], pads=[4] * 4),
        node("Greater", ["mean", "cut"], ["is_red"]),
        node("Cast", ["is_red"], ["ones"], to=1),
        node("Mul", ["ones", "number"], ["y"]),
    ]
    model = map_model(*nodes, cut=np.float32(0.3), number=np.float32(3))
    assert run_nnfuzz("inspect", model)["reading"]["decode"] == "mask:probability"
    found = run_nnfuzz("inspect", model, "--data", data.photos)
    assert found["reading"]["decode"] == "mask:classes"


def test_a_map_of_classes_needs_no_batch_axis(data):
    nodes = [node("ArgMax", ["x"], ["best"], axis=1), node("Squeeze", ["best"], ["y"])]
    save("model.onnx", nodes, [tensor("x", [1, 3, 48, 64])], [tensor("y", [48, 64], 7)])
    found = run_nnfuzz("inspect", "model.onnx", "--data", data.photos)
    assert found["reading"]["decode"] == "mask:classes" and found["images"] == 8


def test_a_flattened_mask_is_not_a_row_of_classes(data):
    nodes = [node("ReduceMean", ["x"], ["grey"], axes=[1]), node("Flatten", ["grey"], ["y"])]
    save("model.onnx", nodes, [tensor("x", [1, 3, 192, 192])], [tensor("y", [1, 192 * 192])])
    assert run_nnfuzz("inspect", "model.onnx", "--data", data.photos)["task"] == "segment"


def test_a_segmenter_of_any_size_gets_one_with_a_warning(data):
    ends = [tensor("x", [1, 3, "h", "w"])], [tensor("y", [1, 3, "h", "w"])]
    save("model.onnx", [node("Softmax", ["x"], ["y"], axis=1)], *ends)
    assert "tested at 640x640" in call("inspect", "model.onnx", "--data", data.photos).stderr
    assert "--size" in refusal("inspect", "model.onnx")


def test_sigmoids_with_no_background_leave_it_where_all_are_low():
    for number, (image, boxes) in enumerate(squares.scenes(6, (48, 64))):
        squares.save_image(f"set/images/{number}.png", image)
        squares.save_image(f"set/masks/{number}.png", squares.class_mask(image, boxes))
    tints = np.float32(150 * np.eye(3) - 50)[..., None, None]
    for weights, bias, reading in [
        (tints, [-20] * 3, "mask:sigmoids"),
        (np.concatenate([0 * tints[:1], tints]), [2, -20, -20, -20], "mask:scores"),
    ]:
        nodes = [node("Conv", ["x", "w", "b"], ["logits"]), node("Sigmoid", ["logits"], ["y"])]
        ends = [tensor("x", [1, 3, 48, 64])], [tensor("y", [1, len(bias), 48, 64])]
        save("model.onnx", nodes, *ends, w=weights, b=np.float32(bias))
        found = run_nnfuzz("inspect", "model.onnx", "--data", "set")
        assert (found["reading"]["decode"], found["mean_iou"]) == (reading, 1)


def test_the_manuals_python_head_reads_what_no_row_does(data, monkeypatch):
    monkeypatch.setenv("NNFUZZ_PYTHON", sys.executable)
    [snippet] = snippets("heads.md")
    Path("head.py").write_text(snippet)
    model = heads.model("model.onnx", "centre_net")
    found = inspect(model, data.labelled, "--runtime", "python:head.py:run")
    assert found["map50"] == 1


def test_the_manual_has_every_head():
    names = call("inspect", "m", "--help-all").stdout.partition("Heads:")[2].partition("--masks")[0]
    manual = (ROOT / "docs/heads.md").read_text()
    assert "yolov8" in names
    assert [name for name in names.replace(",", " ").split() if f"`{name}`" not in manual] == []
