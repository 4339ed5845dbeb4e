"""Advice on feeding comes from paired scores for every task, and a score near zero has a cause."""

from pathlib import Path

import numpy as np
import pytest
import squares
import tints
from graphs import node, refitted, save, tensor
from support import DEMO, call, refusal, run_nnfuzz

SQUARE = (squares.SIDE, squares.SIDE)


def advice(model, *flags):
    return run_nnfuzz("inspect", model, "--data", *flags).get("advice")


def masked(scenes, relabel=lambda mask: mask):
    for number, (image, boxes) in enumerate(scenes):
        squares.save_image(f"photos/{number:02}.png", image)
        squares.save_image(f"truth/{number:02}.png", relabel(squares.class_mask(image, boxes)))
    return ["photos", "--masks", "truth"]


def relabelled(scenes, classes):
    return [(image, [(classes[c], *box) for c, *box in boxes]) for image, boxes in scenes]


def test_scores_show_a_wrong_feed_that_changes_no_answer():
    # Red tells the class, too faintly for a tenth of the images. Blue gives the same answers, but
    # with a confidence that says nothing of which are wrong.
    random = np.random.default_rng(0)
    y = np.arange(200) % 2
    wrong = np.arange(200) % 20 < 2
    sign = np.where(wrong, -1, 1) * (2 * y - 1)
    x = np.zeros((200, 8, 8, 3), np.uint8)
    x[..., 0] = (128 + sign * np.where(wrong, 4, 80))[:, None, None]
    x[..., 2] = (128 + sign * random.integers(4, 80, 200))[:, None, None]
    np.savez("data.npz", x=x, y=y)
    nodes = [
        node("GlobalAveragePool", ["x"], ["pool"]),
        node("Flatten", ["pool"], ["means"]),
        node("Gemm", ["means", "weights", "bias"], ["y"]),
    ]
    ports = [tensor("x", ["n", 3, 8, 8])], [tensor("y", ["n", 2])]
    weights = np.float32([[0, 20], [0, 0], [0, 0]])
    model = save("m.onnx", nodes, *ports, weights=weights, bias=np.float32([0, -20 * 128 / 255]))
    right = run_nnfuzz("inspect", model, "--data", "data.npz")
    swapped = run_nnfuzz("inspect", model, "--data", "data.npz", "--preprocess", "unit:bgr")
    assert right["accuracy"] == swapped["accuracy"] == 0.9
    assert "advice" not in right and swapped["advice"]["flags"] == "--preprocess unit:rgb"


def test_a_feed_that_only_makes_a_model_surer_is_not_advised():
    labels = np.arange(300) % 3
    noisy = np.where(np.arange(300) % 10 == 0, (labels + 1) % 3, labels)
    np.savez("data.npz", x=tints.tinted(labels), y=noisy)
    assert advice(tints.tint_model("m.onnx", tints.TINTS / 4), "data.npz") is None


@pytest.mark.parametrize(
    ("head", "key"), [("yolov8", "map50"), ("mask", "mean_iou"), ("labels", "f1")]
)
@pytest.mark.parametrize("fault", ["channels", "values"])
def test_every_task_gets_the_flag_that_mends_it(head, key, fault):
    model = squares.model("m.onnx", head)
    scenes = list(squares.scenes(24, SQUARE))
    data = masked(scenes) if head == "mask" else [squares.yolo_set("data", scenes)]
    right = run_nnfuzz("inspect", model, "--data", *data)
    assert "advice" not in right and right[key] > 0.9
    spec = "unit:bgr" if fault == "channels" else "mean=0:std=255"
    flags = advice(model, *data, "--preprocess", spec)["flags"].split()
    assert run_nnfuzz("inspect", model, "--data", *data, *flags)[key] >= right[key] - 0.01


@pytest.mark.parametrize("shape", [(64, 160), (400, 1000)])
def test_a_stretched_detector_is_told_to_letterbox(shape):
    # The second photos are too large to be kept as they are.
    scenes = [(image, boxes[:2]) for image, boxes in squares.scenes(16, (shape[0], shape[0] * 2))]
    model, data = squares.model("m.onnx"), squares.yolo_set("data", scenes)
    assert "letterbox" in advice(model, data, "--preprocess", "unit:stretch")["flags"]


def test_a_detector_whose_classes_are_in_another_order():
    scenes = relabelled(squares.scenes(24), [1, 0, 2])
    found = advice(squares.model("m.onnx"), squares.yolo_set("data", scenes))
    assert '"red" is its class 1, "green" is its class 0' in found["text"] and not found["flags"]


def test_a_segmenter_whose_classes_are_in_another_order():
    data = masked(squares.scenes(24, SQUARE), lambda mask: np.uint8([0, 2, 3, 1])[mask])
    assert "another order" in advice(squares.model("m.onnx", "mask"), *data)["text"]


def test_a_detector_with_the_labels_of_other_photos():
    scenes = list(squares.scenes(24))
    others = squares.scenes(24, seed=1)
    mixed = [(image, boxes) for (image, _), (_, boxes) in zip(scenes, others, strict=True)]
    model, data = squares.model("m.onnx"), squares.yolo_set("data", mixed)
    text = advice(model, data)["text"]
    assert "other photos" in text and "tried" in text
    swept = run_nnfuzz("sweep", model, "--data", data, "--conditions", "none", "--out", "run")
    assert "other photos" in swept["advice"]


def test_labels_that_have_slipped_by_a_row():
    seeds = np.load(DEMO.seeds)
    order = np.random.default_rng(0).permutation(len(seeds["y"]))
    np.savez("data.npz", x=seeds["x"][order], y=np.roll(seeds["y"][order], 1))
    assert "fits the labels of the next one" in advice(DEMO.model, "data.npz")["text"]


def test_a_detector_that_finds_nothing_with_or_without_labels():
    model = squares.model("m.onnx", fades_at=1000)
    data = squares.yolo_set("data", squares.scenes(12))
    Path("bare").mkdir()
    for file in (data / "images").iterdir():
        Path("bare", file.name).write_bytes(file.read_bytes())
    for images in (data, "bare"):
        assert "sure of hardly anything" in advice(model, images)["text"]


@pytest.mark.parametrize("images", [2, 100])
def test_no_command_gives_a_score_near_zero_without_a_cause(images):
    seeds = np.load(DEMO.seeds)
    wrong = (seeds["y"] + np.random.default_rng(0).integers(1, 10, len(seeds["y"]))) % 10
    np.savez("data.npz", x=seeds["x"][:images], y=wrong[:images])
    cause, run = "sure of other classes", ["--runs", 500, "--out", "run", "--force"]
    data = ["--data", "data.npz"]
    assert cause in call("inspect", DEMO.model, *data).stdout
    assert cause in call("compare", DEMO.model, DEMO.model, *data).stdout
    assert cause in call("sweep", DEMO.model, *data, *run).stdout
    check = run_nnfuzz("check", DEMO.model, "--baseline", DEMO.model, *data, *run, code=1)
    assert cause in check["advice"]
    assert cause in refusal("fuzz", DEMO.model, "--seeds", "data.npz", *run)


def test_compare_advises_only_the_model_that_is_fed_wrongly():
    front = [node("Div", ["x", "k"], ["inner"])]
    raw = refitted(DEMO.model, "raw.onnx", tensor("x", ["n", 1, 28, 28]), front, k=np.float32(255))
    first, second = run_nnfuzz("compare", raw, DEMO.model, "--data", DEMO.seeds)["models"]
    assert "advice" not in first and second["advice"]["flags"] == "--preprocess raw"


@pytest.mark.parametrize("spec", ["raw:letterbox=corner", "raw:bgr"])
def test_yolox_fed_rgb_or_stretched(shared_data, spec):
    model = shared_data / "models/detect/yolox_nano.onnx"
    found = advice(model, shared_data / "coco", "--preprocess", spec)
    assert found["flags"] == "--preprocess raw:bgr:letterbox=corner"


def test_copies_of_a_photo_are_no_evidence_of_another_class_order(shared_data):
    coco, photos = shared_data / "coco", sorted((shared_data / "coco/images").iterdir())
    for kind, suffix in (("images", ".jpg"), ("labels", ".txt")):
        Path("set", kind).mkdir(parents=True)
        for number in range(40):
            original = coco / kind / photos[25 * (number % 2)].with_suffix(suffix).name
            Path("set", kind, f"{number:02}{suffix}").symlink_to(original)
    found = advice(shared_data / "models/detect/yolox_nano.onnx", "set", "--preprocess", "unit")
    assert "another order" not in found["text"]


def test_the_selfie_segmenter_fed_raw(shared_data):
    model, coco = shared_data / "models/detect/selfie_segmentation.onnx", shared_data / "coco"
    data = [coco / "images", "--masks", coco / "masks"]
    assert advice(model, *data, "--preprocess", "raw")["flags"] == "--preprocess unit"
    assert advice(model, *data) is None
