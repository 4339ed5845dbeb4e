"""The conditions' pixels, against published values and other libraries."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
import squares
from PIL import Image
from support import DEMO, call, export, predict, refusal, run_nnfuzz

DRAWN = {"frost", "fog", "snow", "spatter", "motion_blur"}


def under(data, condition, *flags):
    call("convert", data, "--condition", condition, "--out", "under.npz", "--force", *flags)
    return np.load("under.npz")["x"]


@pytest.fixture
def photo():
    """Smooth, in colour, and of a size that nothing divides."""
    coarse = np.random.default_rng(0).integers(0, 256, (12, 15, 3), np.uint8)
    image = Image.fromarray(coarse).resize((251, 227), Image.BICUBIC)
    image.save("photo.png")
    return image


def test_change_and_edges_are_those_of_imagecorruptions(shared_data):
    page = (shared_data.parent / "design/conditions.md").read_text()
    rows = re.findall(r"^\| (\w+) \| ([\d.; ]+) \| ([\d.; ]+) \| [\d.]+ \|$", page, re.M)
    assert len(rows) == 19
    data = shared_data / "imagenet/eight.npz"
    clean = np.load(data)["x"].astype(float)
    for name, changes, edges in rows:
        for severity, wanted in enumerate(
            zip(changes.split(";"), edges.split(";"), strict=True), 1
        ):
            x = under(data, f"{name}:{severity}").astype(float)
            change = np.sqrt(((x - clean) ** 2).mean(axis=(1, 2, 3))).mean()
            edge = sum(np.abs(np.diff(x, axis=axis)).mean() for axis in (1, 2)) / 2
            close = pytest.approx([*map(float, wanted)], rel=0.3 if name in DRAWN else 0.1)
            assert [change, edge] == close, (name, severity)


def test_jpeg_and_pixelate_are_pillows(photo):
    photo.save(saved := io.BytesIO(), "JPEG", quality=15)
    assert (under("photo.png", "jpeg_compression:3")[0] == np.asarray(Image.open(saved))).all()
    coarse = photo.resize((100, 90), Image.BOX).resize(photo.size, Image.NEAREST)
    assert np.abs(under("photo.png", "pixelate:3")[0] - np.asarray(coarse, int)).mean() < 0.5


def test_lengths_scale_with_the_image(photo):
    photo.resize((502, 454), Image.BICUBIC).save("large.png")
    for name in ("defocus_blur", "motion_blur", "fog", "occlusion", "tilt"):
        small = under("photo.png", f"{name}:4")[0].astype(int)
        large = np.asarray(Image.fromarray(under("large.png", f"{name}:4")[0]).resize(photo.size))
        assert np.abs(large - small).mean() < 0.25 * np.abs(small - np.asarray(photo)).mean(), name


def test_a_seed_gives_the_same_images_on_any_threads_and_in_a_sweep():
    rain = under(DEMO.seeds, "rain:4.5", "--seed", 3, "--threads", 1)
    assert (rain == under(DEMO.seeds, "Rain:4.5", "--seed", 3, "--threads", 3)).all()
    assert (rain != under(DEMO.seeds, "rain:4.5", "--seed", 4)).any()
    flags = ["--conditions", "rain", "--severities", 4.5, "--seed", 3, "--out", "run"]
    swept = run_nnfuzz("sweep", DEMO.model, "--data", DEMO.seeds, *flags)
    right = predict(DEMO.model, rain) == np.load(DEMO.seeds)["y"]
    assert swept["conditions"][0]["severities"][0]["accuracy"]["value"] == right.mean() < 1
    found = export("run")
    assert (found["x"] == rain[found["seed"]]).all()
    assert set(found["condition"]) == {"rain"} and set(found["severity"]) == {4.5}


@pytest.mark.parametrize(
    ("condition", "words"),
    [("mist:3", "choose from"), ("fog", "fog:3"), ("fog:6", "0 to 5"), ("all:1", "one condition")],
)
def test_a_bad_condition_is_refused(condition, words):
    assert words in refusal("convert", DEMO.seeds, "--condition", condition, "--out", "x.npz")


def real(*flags, out="run", runs=5000):
    common = ["--seeds", DEMO.seeds, "--mutation", "real", "--max-seeds", 100, "--runs", runs]
    return run_nnfuzz("fuzz", DEMO.model, *common, "--out", out, "--force", *flags)


def test_margin_search_finds_milder_conditions_than_chance():
    chance, climbed = (real("--guide", guide, "--max-severity", 4) for guide in ("none", "margin"))
    assert climbed["seeds"]["broken"] >= chance["seeds"]["broken"] > 20
    found = export("run")
    assert (predict(DEMO.model, found["x"]) != found["y"]).all() and found["severity"].max() <= 4
    step = r"[a-zA-Z ]+ \d(\.\d)?"
    assert all(re.fullmatch(f"{step}(, {step})?", recipe) for recipe in found["recipe"])
    mildest = {seed: found["severity"][found["seed"] == seed].min() for seed in found["seed"]}
    real("--guide", "none", "--max-severity", 4)
    found = export("run")
    gains = [
        found["severity"][found["seed"] == seed].min() - mildest.get(seed, 5)
        for seed in set(found["seed"])
    ]
    assert np.median(gains) > 0


@pytest.mark.parametrize("guide", ["margin", "kmnc", "nbc,margin"])
def test_real_mutation_repeats_resumes_and_minimises(guide):
    flags = ["--guide", guide, "--conditions", "fog,tilt,JPEG", "--referee", DEMO.model]
    whole = real(*flags, "--threads", 1)
    call(
        *["fuzz", DEMO.model, "--seeds", DEMO.seeds, "--mutation", "real", "--max-seeds", 100],
        *flags,
        "--runs",
        2000,
        "--out",
        "pieces",
    )
    assert run_nnfuzz("resume", "pieces", "--runs", 5000)["digest"] == whole["digest"]
    found, milder = export("run"), export("run", "--minimize")
    assert set(found["condition"]) <= {"fog", "tilt", "jpeg_compression"}
    assert milder["severity"].mean() <= found["severity"].mean() <= 3
    assert (predict(DEMO.model, milder["x"]) != milder["y"]).all()


def test_real_mutation_finds_disagreements_and_feeds_retraining():
    call("quantize", DEMO.model, "--out", "half.onnx")
    flags = ["--against", "half.onnx", "--sample", 100, "--max-severity", 5]
    assert real(*flags, runs=20000)["findings"] > 0
    found = export("run")
    assert (predict("half.onnx", found["x"]) != predict(DEMO.model, found["x"])).all()
    real()
    flags = ["--data", DEMO.train, "--test", DEMO.seeds, "--epochs", 1, "--out", "fixed.onnx"]
    assert run_nnfuzz("retrain", DEMO.model, "--add", "run", "--runs", 20, *flags)["added"] > 0


def test_flags_of_the_other_mutation_are_refused():
    fuzz = ["fuzz", DEMO.model, "--seeds", DEMO.seeds, "--out", "run"]
    assert "--mutation real" in refusal(*fuzz, "--conditions", "fog")
    assert "--max-severity" in refusal(*fuzz, "--mutation", "real", "--rotation", 5)


@pytest.mark.parametrize(("spec", "top"), [("letterbox", 8), ("letterbox=corner", 0)])
def test_conditions_leave_a_letterboxs_bars_alone(spec, top):
    data = squares.yolo_set("set", squares.scenes(2))
    model = ["--model", squares.model("m.onnx"), "--preprocess", f"unit:{spec}"]
    clean = under(data, "fog:0", *model)
    photo = slice(top, top + 48)
    for name in ["low_light", "rain", "tilt", "off_centre", "occlusion", "motion_blur", "jpeg"]:
        changed = under(data, f"{name}:4", *model)
        assert (changed[:, photo] != clean[:, photo]).any(), name
        assert (np.delete(changed, photo, axis=1) == 114).all(), name


@pytest.mark.parametrize(
    "command", [["sweep", "--data"], ["fuzz", "--mutation", "real", "--seeds"]]
)
def test_a_folder_export_has_the_photos_without_bars_and_their_labels(command):
    data, model = squares.yolo_set("set", squares.scenes(6)), squares.model("m.onnx")
    conditions = ["--conditions", "low_light,tilt,off_centre,fog", "--runs", 120]
    summary = run_nnfuzz(command[0], model, *command[1:], data, *conditions, "--out", "run")
    assert run_nnfuzz("replay", "run")["still_failing"] == summary["findings"] > 0
    found = export("run")
    assert (found["photo_box"] == [0, 8, 64, 56]).all() and (found["x"][:, :8] == 114).all()
    call("export", "run", "--out", "folder")
    for image, key in zip(found["x"], found["id"], strict=True):
        [file] = Path("folder/images").glob(f"*{key}.png")
        assert (np.asarray(Image.open(file)) == image[8:56]).all()


@pytest.mark.parametrize("condition", ["tilt", "off_centre"])
def test_labels_follow_a_photo_that_moves_within_its_bars(condition):
    data, model = squares.yolo_set("set", squares.scenes(12)), squares.model("m.onnx")
    flags = ["--preprocess", "unit:letterbox=corner", "--conditions", condition, "--severities", 3]
    found = run_nnfuzz("sweep", model, "--data", data, *flags, "--out", "run")
    assert [size["found"]["value"] for size in found["by_size"]] == [1]


def test_a_severity_is_described_in_units_that_its_pixels_bear_out():
    conditions = ["--conditions", "low_light,jpeg,tilt", "--severities", 3]
    np.savez("grey.npz", x=np.full((2, 28, 28, 1), 200, np.uint8), y=[1, 1])
    found = run_nnfuzz("sweep", DEMO.model, "--data", "grey.npz", *conditions, "--out", "run")
    texts = {one["name"]: one["severities"][0]["in_units"] for one in found["conditions"]}
    stops = -2.2 * np.log2(under("grey.npz", "low_light:3").mean() / 200)
    assert float(texts["low_light"].split(" stops darker")[0]) == pytest.approx(stops, abs=0.1)
    assert (texts["jpeg_compression"], texts["tilt"]) == ("JPEG quality 58", "tilted by 14 degrees")
