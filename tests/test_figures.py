"""Instance masks and key points: their heads, labels, measures, verdicts, findings and exports."""

import json
import subprocess
import sys
from pathlib import Path

import figures
import nnfuzz
import numpy as np
import pytest
import squares
import torch
from PIL import Image, ImageDraw
from support import call, refusal, run_nnfuzz

MEASURES = {"seg": "mask_map", "pose": "keypoint_map"}
HEADS = {
    **dict.fromkeys(["seg", "seg_nhwc", "seg_end2end", "mask_rcnn", "mask_rcnn_28"], "instances"),
    **dict.fromkeys(["pose", "pose_shares", "pose_end2end", "keypoint_rcnn"], "pose"),
}
FAULTS = {
    "zeroed": ("seg", lambda planes, image: 0 * planes, "prototypes are all zero"),
    "negated": ("seg", lambda planes, image: -planes, "the other sign"),
    "shifted": (
        "seg",
        lambda planes, image: torch.nn.functional.pad(planes, (3, -3)),
        "moved 3 pixels to the right",
    ),
    "swapped": ("pose", lambda points, image: points[:, figures.MIRRORED], "left and right"),
}


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return figures.coco_set(tmp_path_factory.mktemp("few"), list(squares.scenes(8)))


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    return figures.coco_set(tmp_path_factory.mktemp("many"), list(squares.scenes(200)))


def inspect(model, data, *flags):
    return run_nnfuzz("inspect", model, "--data", data, *flags)


def check(new, old, data, *flags, code):
    flags = ["--data", data, "--conditions", "none", "--tolerance", 5, *flags]
    return run_nnfuzz("check", new, "--baseline", old, *flags, "--out", "run", "--force", code=code)


@pytest.mark.parametrize("head", HEADS)
def test_each_head_is_recognised_and_read(few, head):
    found = inspect(figures.model("model.onnx", head), few)
    key = "mask_map" if HEADS[head] == "instances" else "keypoint_map"
    assert found["task"] == HEADS[head] and found["not_judged"] == []
    assert found[key + "50"] == found["map50"] == 1 and found[key] > 0.6
    assert {"ap", key.replace("map", "ap")} <= found["by_class"][0].keys()


def blob(random, size):
    """A random polygon, as COCO's list of numbers."""
    angles = np.sort(random.uniform(0, 2 * np.pi, 9))
    reach = random.uniform(6, 30) * random.uniform(0.5, 1, 9)
    corners = (
        random.uniform(25, np.array(size) - 25)
        + np.c_[np.cos(angles), np.sin(angles)] * reach[:, None]
    )
    return corners.clip(0, size)


def rasterised(corners, size):
    image = Image.new("L", size)
    ImageDraw.Draw(image).polygon((corners - 0.5).ravel().tolist(), 1)
    return np.asarray(image)


def random_shapes(seed):
    """Labels with polygons, run lengths, crowds and hidden points; and results that stray."""
    random, size = np.random.default_rng(seed), (150, 100)
    images, labels, results = [], [], []
    for number in range(30):
        squares.save_image(f"set/{number}.png", random.integers(0, 255, (100, 150, 3), np.uint8))
        images.append({"id": number, "file_name": f"{number}.png", "width": 150, "height": 100})
        for _ in range(random.integers(0, 5)):
            corners, crowd = blob(random, size), int(random.random() < 0.1)
            mask, place = (
                rasterised(corners, size),
                {"image_id": number, "category_id": int(random.integers(1, 4))},
            )
            start, end = corners.min(0), corners.max(0)
            points = random.uniform(start, end, (17, 2))
            seen = random.integers(0, 3, 17) * (not crowd and random.random() < 0.8)
            labels.append(
                place
                | {"id": len(labels) + 1, "iscrowd": crowd, "area": int(mask.sum())}
                | {"bbox": [*start, *(end - start)], "num_keypoints": int((seen > 0).sum())}
                | {"keypoints": np.c_[points * (seen > 0)[:, None], seen].ravel().tolist()}
                | {
                    "segmentation": figures.run_lengths(mask)
                    if crowd or number % 2
                    else [corners.ravel().tolist()]
                }
            )
            for stray in random.uniform(0.2, 3, random.integers(0, 4)):
                guess = rasterised((corners + random.normal(0, stray, (9, 2))).clip(0, size), size)
                guessed = np.c_[points + random.normal(0, stray, (17, 2)), np.ones(17)]
                results.append(
                    place
                    | {"score": random.uniform(0.05, 1), "segmentation": figures.run_lengths(guess)}
                    | {"keypoints": guessed.ravel().tolist()}
                )
    classes = [{"id": id + 1, "name": name} for id, name in enumerate(squares.NAMES)]
    coco = {"info": {}, "images": images, "annotations": labels, "categories": classes}
    Path("set/labels.json").write_text(json.dumps(coco))
    return results


# It also saves the results with their masks packed, as users' files have them.
COCO_SCORES = """
import json, sys
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
results = json.load(open("results.json"))
for one in results if sys.argv[1] == "segm" else []:
    packed = mask.frPyObjects(one["segmentation"], *one["segmentation"]["size"])
    one["segmentation"]["counts"] = packed["counts"].decode()
open("results.json", "w").write(json.dumps(results))
truth = COCO("set/labels.json")
scoring = COCOeval(truth, truth.loadRes(results), sys.argv[1])
scoring.evaluate(), scoring.accumulate(), scoring.summarize()
print(*scoring.stats[:2])
"""


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    ("kind", "key", "dropped", "slack"),
    [("segm", "mask_map", "keypoints", 0.01), ("keypoints", "keypoint_map", "segmentation", 1e-4)],
)
def test_the_measures_are_those_of_pycocotools(extra_python, seed, kind, key, dropped, slack):
    results = [{k: v for k, v in one.items() if k != dropped} for one in random_shapes(seed)]
    Path("results.json").write_text(json.dumps(results))
    script = f"import sys; sys.path.insert(0, {str(extra_python)!r})\n{COCO_SCORES}"
    printed = subprocess.check_output([sys.executable, "-c", script, kind], text=True)
    expected = [float(word) for word in printed.split()[-2:]]
    assert 0.05 < expected[0] < 0.9
    for framing in ("unit:letterbox", "unit:stretch"):
        found = inspect("results.json", "set/labels.json", "--preprocess", framing)
        assert [found[key], found[key + "50"]] == pytest.approx(expected, abs=slack)


def yolo_set(folder, numbers, more=""):
    squares.yolo_set(folder, scenes := list(squares.scenes(8)))
    for number, (image, boxes) in enumerate(scenes):
        size = np.array(image.shape[1::-1])
        rows = [
            " ".join(map(str, [label, *numbers(np.reshape(box, (2, 2)) / size)]))
            for label, *box in boxes
        ]
        Path(f"{folder}/labels/{number:02}.txt").write_text("\n".join(rows))
    config = Path(folder, "data.yaml")
    config.write_text(config.read_text() + more)
    return folder


def test_yolo_labels_give_the_figures_of_cocos(few):
    def outline(box):
        (x1, y1), (x2, y2) = box
        return [x1, y1, x2, y1, x2, y2, x1, y2]

    seg = figures.model("seg.onnx", "seg")
    done = call("inspect", seg, "--data", yolo_set("outlines", outline), "--json")
    assert json.loads(done.stdout)["mask_map"] == inspect(seg, few)["mask_map"]
    assert "all rectangles" in done.stderr

    def with_points(seen):
        return lambda box: [
            *box.mean(0), *(box[1] - box[0]),
            *(number for point in figures.points_of(*box.ravel()) for number in (*point, *seen)),
        ]  # fmt: skip

    pose = figures.model("pose.onnx", "pose")
    scored = inspect(pose, yolo_set("three", with_points([2])))["keypoint_map"]
    plain = yolo_set("two", with_points([]), "kpt_shape: [17, 2]\n")
    assert inspect(pose, plain)["keypoint_map"] == scored > 0.6


@pytest.mark.parametrize("head", MEASURES)
def test_figures_follow_an_exif_turn(few, head):
    """The photos are stored on their side, and labelled so."""
    scenes = list(squares.scenes(8))
    figures.coco_set("set", scenes)
    coco = json.loads(Path("set/labels.json").read_text())
    for entry, (image, _) in zip(coco["images"], scenes, strict=True):
        exif = Image.Exif()
        exif[0x0112] = 6
        Image.fromarray(np.rot90(image)).save(f"set/{entry['file_name']}", exif=exif)
        entry["width"], entry["height"] = entry["height"], entry["width"]
    for one in coco["annotations"]:
        x, y, width, height = one["bbox"]
        points = np.reshape(one["keypoints"], (17, 3))
        one["bbox"] = [y, 128 - x - width, height, width]
        one["segmentation"] = figures.run_lengths(np.rot90(figures.decoded(one["segmentation"])))
        one["keypoints"] = np.c_[points[:, 1], 128 - points[:, 0], points[:, 2]].ravel().tolist()
    Path("set/labels.json").write_text(json.dumps(coco))
    model, key = figures.model("model.onnx", head), MEASURES[head]
    assert inspect(model, "set/labels.json")[key] == pytest.approx(inspect(model, few)[key])


@pytest.mark.parametrize("head", MEASURES)
def test_boxes_are_judged_alone_when_asked_or_when_nothing_else_can_be(few, head):
    model, boxes = figures.model("model.onnx", head), squares.yolo_set("set", squares.scenes(8))
    whole = inspect(model, few)
    for found in (inspect(model, few, "--task", "detect"), inspect(model, boxes)):
        assert found["task"] == "detect" and MEASURES[head] not in found
        assert found["map"] == pytest.approx(whole["map"]) and found["not_judged"]
    assert "has boxes, but not" in refusal("inspect", model, "--data", boxes, "--task", HEADS[head])
    plain = squares.model("plain.onnx")
    assert "for each box" in refusal("inspect", plain, "--task", HEADS[head])
    assert check(model, plain, few, code=1)["task"] == "detect"
    assert run_nnfuzz("compare", model, plain, "--data", few)["measure"] == "map"


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_figures_is_worse_and_is_explained(many, fault):
    head, change, cause = FAULTS[fault]
    old, new = figures.model("old.onnx", head), figures.model("new.onnx", head, change)
    found = check(new, old, many, code=1)
    verdicts = {one["name"]: one["verdict"] for one in found["measures"]}
    assert verdicts[MEASURES[head]] == found["verdict"] == "worse" and verdicts["map"] == "no_worse"
    Path("photos").mkdir()
    for photo in many.parent.glob("*.png"):
        Path("photos", photo.name).symlink_to(photo)
    assert check(new, old, "photos", code=1)["verdict"] == "worse"
    first = run_nnfuzz("diagnose", new, "--baseline", old, "--data", many)["causes"][0]
    assert first["kind"] == "decode" and cause in first["text"]


@pytest.mark.parametrize("head", MEASURES)
def test_a_harmless_twin_passes(many, head):
    old = figures.model("old.onnx", head)
    new = figures.model("new.onnx", head, lambda values, image: values + 0.003)
    assert check(new, old, many, code=0)["verdict"] == "no_worse"
    assert run_nnfuzz("diagnose", new, "--baseline", old, "--data", many)["causes"] == []


def test_a_devices_key_points_need_no_boxes_or_scores(many):
    def results(order, *more):
        entries = [
            {key: one[key] for key in ("image_id", "category_id", *more)}
            | {
                "score": 0.9,
                "keypoints": np.reshape(one["keypoints"], (17, 3))[order].ravel().tolist(),
            }
            for one in json.loads(many.read_text())["annotations"]
        ]
        Path("device.json").write_text(json.dumps(entries))
        return "device.json"

    old = figures.model("old.onnx", "pose")
    found = check(results(range(17)), old, many, code=0)
    assert [one["name"] for one in found["measures"]] == ["keypoint_map"]
    assert "measure map: the file of predictions has no data for it" in found["not_judged"]
    swapped = results(figures.MIRRORED, "bbox")
    assert check(swapped, old, many, code=1)["verdict"] == "worse"
    causes = run_nnfuzz("diagnose", swapped, "--baseline", old, "--data", many)["causes"]
    assert "left and right" in causes[0]["text"]


def test_points_that_have_lost_their_scores_are_worse(many):
    mute = figures.model(
        "new.onnx", "pose", lambda points, image: points * torch.tensor([1.0, 1, 0])
    )
    found = check(mute, figures.model("old.onnx", "pose"), many, code=1)
    assert [one["name"] for one in found["measures"] if one["verdict"] == "worse"] == [
        "point_scores"
    ]


def test_broken_masks_of_a_class_that_has_no_outlines_do_not_pass():
    file = figures.coco_set("set", list(squares.scenes(200)))
    coco = json.loads(file.read_text())
    for one in coco["annotations"]:
        one["segmentation"] = [] if one["category_id"] == 3 else one["segmentation"]
    file.write_text(json.dumps(coco))
    keep = torch.tensor([1.0, 1, 0]).view(3, 1, 1)
    old = figures.model("old.onnx", "seg")
    new = figures.model("new.onnx", "seg", lambda planes, image: planes * keep)
    assert "output1" in " ".join(check(new, old, file, code=1)["missing"])
    assert 'class "blue"' in call("inspect", old, "--data", file, "--task", "instances").stderr


def in_the_dark(broken):
    def change(values, image):
        dark = (image[..., 24:40, :].mean() < 0.36).float()
        return values + dark * (broken(values) - values)

    return change


FRAGILE = {
    "seg": (in_the_dark(lambda planes: planes - 20), "broken_mask"),
    "pose": (in_the_dark(lambda points: points.flip(1)), "wrong_pose"),
}


@pytest.mark.parametrize("head", MEASURES)
def test_a_figure_that_falls_apart_is_a_finding(few, head):
    change, kind = FRAGILE[head]
    model = figures.model("model.onnx", head, change)
    flags = ["--conditions", "low_light", "--severities", 1, "--out", "sweep"]
    swept = run_nnfuzz("sweep", model, "--data", few, *flags)
    assert swept["measure"] == MEASURES[head] and swept["map"]["clean"]["value"] > 0.6
    found = run_nnfuzz("fuzz", model, "--seeds", few, "--runs", 600, "--out", "run")
    assert found["kinds"][kind] > 0
    call("export", "run", "--minimize", "--out", "found")
    boxes_alone = run_nnfuzz("replay", "run", "--model", squares.model("plain.onnx"))
    assert boxes_alone["still_failing"] >= found["kinds"][kind]
    assert run_nnfuzz("replay", "run")["still_failing"] == found["findings"]
    assert (
        run_nnfuzz("replay", "run", "--model", figures.model("sound.onnx", head))["still_failing"]
        < found["findings"]
    )


@pytest.mark.parametrize("head", MEASURES)
def test_figures_follow_a_warp_into_an_export(few, head):
    """A sound model finds the exported labels in the exported images, in either format."""
    model, key = figures.model("model.onnx", head), MEASURES[head] + "50"
    warps = ["--transforms", "translation,scaling", "--guide", "none"]
    found = run_nnfuzz("fuzz", model, "--seeds", few, *warps, "--runs", 3000, "--out", "run")
    assert found["kinds"][FRAGILE[head][1]] == 0
    call("export", "run", "--what", "corpus", "--out", "kept")
    assert inspect(model, "kept/annotations.json")[key] > 0.95
    assert inspect(model, "kept/data.yaml")[key] > 0.9


def test_an_exported_polygon_has_the_pixels_of_its_mask():
    """The mask has a hole and a second part."""
    file = figures.coco_set("set", scenes := list(squares.scenes(4, (64, 64))))
    coco = json.loads(file.read_text())
    for one in coco["annotations"]:
        mask, (x, y, width, _) = figures.decoded(one["segmentation"]), one["bbox"]
        mask[y + 4 : y + 6, x + 4 : x + 6] = mask[:, x + width - 3] = 0
        one["segmentation"] = figures.run_lengths(mask)
    file.write_text(json.dumps(coco))
    flags = ["--conditions", "low_light", "--severities", 5, "--out", "run"]
    call("sweep", figures.model("model.onnx", "seg"), "--data", file, *flags)
    call("export", "run", "--out", "found")
    exported = json.loads(Path("found/annotations.json").read_text())
    given = {figures.decoded(one["segmentation"]).tobytes() for one in coco["annotations"]}
    entries = [one for one in exported["annotations"] if one["image_id"] == 1]
    rows = Path("found/labels", Path(exported["images"][0]["file_name"]).stem + ".txt")
    assert len(entries) >= len(scenes[0][1])
    for entry, row in zip(entries, rows.read_text().splitlines(), strict=True):
        mask = figures.decoded(entry["segmentation"])
        large = Image.new("L", (512, 512))
        ImageDraw.Draw(large).polygon((np.array(row.split()[1:], float) * 512).round().tolist(), 1)
        assert mask.tobytes() in given
        assert np.array_equal(np.asarray(large)[3::8, 5::8], mask)


@pytest.mark.parametrize("fault", ["shifted", "swapped"])
def test_errors_go_by_the_figures(few, fault):
    head, change, _ = FAULTS[fault]
    change = change if head == "pose" else lambda planes, image: torch.roll(planes, 9, 3)
    types = run_nnfuzz(
        "errors", figures.model("model.onnx", head, change), "--data", few, "--out", "e"
    )["error_types"]
    assert types["location"]["count"] > 15 and types["background"]["count"] == 0
    assert types["location"]["map50_gain"] > 0.8


@pytest.mark.parametrize("head", MEASURES)
def test_an_int8_copy_is_judged_by_its_figures(many, head):
    model = figures.model("model.onnx", head)
    made = nnfuzz.quantize_int8(
        model, many, "int8.onnx", conditions="none", check=False, quiet=True
    )
    assert made.check.measure == MEASURES[head] and made.check.verdict != "worse"
