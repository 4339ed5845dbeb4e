"""Segmenters and multi-label models."""

import json
from pathlib import Path

import numpy as np
import pytest
import squares
from graphs import extended, node, tensor
from PIL import Image
from support import call, export, refusal, run_nnfuzz, scores

SQUARE = (squares.SIDE, squares.SIDE)


def masked_set(count=8, save=squares.save_image):
    for number, (image, boxes) in enumerate(squares.scenes(count, SQUARE)):
        squares.save_image(f"photos/{number}.png", image)
        save(f"truth/{number}.png", squares.class_mask(image, boxes))
    return ["photos", "--masks", "truth"]


def as_palette(path, mask):
    Path(path).parent.mkdir(exist_ok=True)
    image = Image.fromarray(mask).convert("P")
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0])
    image.save(path)


@pytest.mark.parametrize(
    "save",
    [
        squares.save_image,
        as_palette,
        lambda path, mask: squares.save_image(path, mask.astype(np.uint16)),
        lambda path, mask: squares.save_image(path.replace(".", "_mask."), np.dstack([mask] * 3)),
    ],
)
def test_masks_as_people_save_them(save):
    found = run_nnfuzz("inspect", squares.model("m.onnx", "mask"), "--data", *masked_set(3, save))
    assert (found["task"], found["iou"]) == ("segment", [1, 1, 1, 1])


def test_a_coarse_binary_mask_goes_with_white_on_black():
    back = [
        node("Gather", ["inner", "red"], ["colour"], axis=1),
        node("AveragePool", ["colour"], ["coarse"], kernel_shape=[2, 2], strides=[2, 2]),
        node("Sub", ["coarse", "cut"], ["y"]),
    ]
    constants = {"red": [1], "cut": np.float32(0.2)}
    extended(
        squares.model("all.onnx", "mask"),
        "m.onnx",
        back,
        [tensor("y", [1, 1, 32, 32])],
        **constants,
    )
    data = masked_set(3, lambda path, mask: squares.save_image(path, np.uint8(mask == 1) * 255))
    assert run_nnfuzz("inspect", "m.onnx", "--data", *data)["iou"][1] > 0.9


def test_a_region_breaks_by_a_large_drop_and_not_by_a_warp():
    data, model = masked_set(), squares.model("m.onnx", "mask")
    fuzz = ["fuzz", model, "--seeds", *data, "--runs", 500, "--out", "run", "--force"]
    assert run_nnfuzz(*fuzz)["objects"]["broken"] > 5
    found = export("run")
    answers = scores(model, found["x"]).reshape(-1, 4, *SQUARE).argmax(1)
    for answer, mask, label in zip(answers, found["mask"][..., 0], found["y"], strict=True):
        ours, theirs = (answer == label) & (mask != 255), mask == label
        assert (ours & theirs).sum() / (ours | theirs).sum() < 0.75
    call("export", "run", "--out", "found")
    sturdy = fuzz[1] = squares.model("sturdy.onnx", "mask", fades_at=0.18)
    assert run_nnfuzz("inspect", sturdy, "--data", "found")["mean_iou"] > 0.8
    assert (
        run_nnfuzz(*fuzz, "--transforms", "rotation,translation", "--shift", 0.3)["findings"] == 0
    )
    flags = ["--baseline", sturdy, "--data", *data, "--conditions", "fog", "--out", "check"]
    check = run_nnfuzz("check", model, *flags, code=1)
    assert check["measure"] == "mean_iou" and check["change"]["value"] < -0.1


def test_the_selfie_segmenter_gives_the_reference_iou(shared_data):
    model, coco = shared_data / "models/detect/selfie_segmentation.onnx", shared_data / "coco"
    found = run_nnfuzz("inspect", model, "--data", coco / "images", "--masks", coco / "masks")
    assert found["iou"][1] == pytest.approx(0.3194, abs=0.01)


def test_a_multi_label_finding_changes_the_set_of_labels():
    model = squares.model("m.onnx", "labels")
    np.savez("seeds.npz", x=[image for image, _ in squares.scenes(8, SQUARE)])
    fuzz = ["fuzz", model, "--seeds", "seeds.npz", "--runs", 500, "--out", "run", "--force"]
    summary = run_nnfuzz(*fuzz)
    assert summary["task"] == "multilabel" and "independent sigmoids" in summary["cautions"][0]
    found = export("run", "--per-bucket", 0)
    before = scores(model, np.load("seeds.npz")["x"][found["seed"]]) > 0.5
    changed = before != (scores(model, found["x"]) > 0.5)
    assert len(changed) > 5 and changed[np.arange(len(changed)), found["y"]].all()
    assert (found["label_set"] == before).all()
    assert run_nnfuzz(*fuzz, "--task", "classify")["task"] == "classify"
    assert run_nnfuzz("resume", "run", "--runs", 600)["task"] == "classify"
    assert "--task classify" in refusal("compare", model, "--data", "seeds.npz")


def test_a_multi_label_model_that_finds_no_label_passes_no_gate():
    model = squares.model("m.onnx", "labels")
    scenes = list(squares.scenes(40, SQUARE))
    hot = [
        [int(any(box[0] == label for box in boxes)) for label in range(3)] for _, boxes in scenes
    ]
    images = np.array([image for image, _ in scenes])
    np.savez("clear.npz", x=images, y=hot)
    np.savez("dim.npz", x=images // 16, y=hot)
    gate = [
        "fuzz",
        model,
        "--runs",
        2000,
        "--max-broken",
        100,
        "--force",
        "--out",
        "run",
        "--seeds",
    ]
    check = ["check", model, "--baseline", model, "--force", "--out", "run", "--data"]
    assert run_nnfuzz(*gate, "clear.npz")["gates"][0]["passed"]
    assert run_nnfuzz(*check, "clear.npz")["verdict"] == "no_worse"
    assert "were lost" in run_nnfuzz(*gate, "dim.npz", code=1)["gates"][0]["missing"][0]
    assert "were lost" in run_nnfuzz(*check, "dim.npz", code=1)["missing"][0]
    assert "too few to fuzz" in refusal(*gate, "dim.npz", "--min-accuracy", 50)
    sweep = run_nnfuzz("sweep", model, "--data", "dim.npz", "--runs", 200, "--out", "sweep")
    assert "gets nothing right" in sweep["answer"]


def test_sets_of_labels_as_people_keep_them_give_one_f1():
    model = squares.model("m.onnx", "labels")
    images = list(squares.scenes(6, SQUARE))
    sets = [[box[0] for box in boxes] for _, boxes in images]
    sets[0], sets[1] = [], [1, 2]  # so red has 4 of 6 right, green 5 of 6, and blue all 4
    expected = np.mean([2 * 4 / (4 + 6), 2 * 5 / (5 + 6), 1])
    hot = [[int(label in one) for label in range(3)] for one in sets]
    np.savez("sets.npz", x=[image for image, _ in images], y=hot)
    for number, (image, _) in enumerate(images):
        squares.save_image(f"{number}.png", image)
    names = [[squares.NAMES[label] for label in one] for one in sets]
    tables = {
        "hot.csv": ("file,red,green,blue", [",".join(map(str, row)) for row in hot]),
        "noted.csv": ("file,note,red,green,blue", [",".join(map(str, ["ok", *r])) for r in hot]),
        "spaces.csv": ("file,tags", map(" ".join, names)),
        "bars.csv": ("file,labels", map("|".join, names)),
        "lists.csv": ("file,labels", [f'"{one}"' for one in names]),
    }
    for name, (header, cells) in tables.items():
        Path(name).write_text("\n".join([header, *(f"{i}.png,{c}" for i, c in enumerate(cells))]))
    lines = [json.dumps({"file_name": f"{i}.png", "labels": one}) for i, one in enumerate(sets)]
    Path("sets.jsonl").write_text("\n".join(lines))
    Path("names.txt").write_text("\n".join(squares.NAMES))
    for data in ("sets.npz", "sets.jsonl", *tables):
        found = run_nnfuzz("inspect", model, "--data", data, "--classes", "names.txt")
        assert found["f1"] == pytest.approx(expected), data
