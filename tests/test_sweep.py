"""`sweep` and `check`, on models with planted faults."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import nnfuzz
import numpy as np
import pytest
from graphs import extended, never_says, node, save, tensor
from PIL import Image
from support import DEMO, call, export, predict, refusal, run_nnfuzz, scores
from tints import tint_model, tinted

with np.load(DEMO.seeds) as arrays:
    X, Y = arrays["x"].squeeze(), arrays["y"]


def sweep(*flags, model=DEMO.model, data=DEMO.seeds, out="run"):
    return run_nnfuzz("sweep", model, "--data", data, "--out", out, "--force", *flags)


def check(model, *flags, baseline=DEMO.model, data=DEMO.seeds, out="run", code=0):
    pair = [model, "--baseline", baseline, "--data", data]
    return run_nnfuzz("check", *pair, "--out", out, "--force", *flags, code=code)


def cells(summary):
    return {
        (one["name"], level["severity"]): level["accuracy"]
        for one in summary["conditions"]
        for level in one["severities"]
    }


def fog_detector(path, blind):
    """Class 0, unless `blind` and a grey image's two halves differ in brightness, but gently."""
    halves = np.repeat(np.float32([1, -1]), 32 * 16)[:, None] / 512
    nodes = [
        node("Flatten", ["x"], ["flat"]),
        node("MatMul", ["flat", "halves"], ["slope"]),
        node("Abs", ["slope"], ["uneven"]),
        node("MatMul", ["uneven", "gain"], ["scaled"]),
        node("Add", ["scaled", "bias"], ["y"]),
    ]
    constants = {"gain": np.float32([[0, 100 * blind]]), "bias": np.float32([1, 0])}
    ports = [tensor("x", ["n", 1, 32, 32])], [tensor("y", ["n", 2])]
    return save(path, nodes, *ports, halves=halves, **constants)


@pytest.fixture
def grain():
    x = np.random.default_rng(0).integers(120, 130, (400, 32, 32), np.uint8)
    np.savez("grain.npz", x=x, y=np.zeros(400, int))
    return "grain.npz"


def test_a_model_that_fails_only_in_fog(grain):
    blind, sound = fog_detector("blind.onnx", True), fog_detector("sound.onnx", False)
    some = ["--conditions", "tilt,pixelate,fog,low_light,motion_blur,jpeg_compression"]
    summary = sweep(*some, "--against", sound, model=blind, data=grain)
    fog, *rest = summary["conditions"]
    assert fog["name"] == "fog" and fog["holds_until"] < 3
    assert all(one["holds_until"] >= 3 for one in rest)
    assert summary["against"][0]["mean_accuracy"] == 1 > summary["mean_accuracy"]
    result = check(blind, *some, baseline=sound, data=grain, code=1)
    assert [one["name"] for one in result["by_condition"] if one["verdict"] == "worse"] == ["fog"]
    assert check(sound, *some, baseline=blind, data=grain)["verdict"] == "better"


def test_a_budget_spreads_evenly_and_resumes_to_the_whole():
    flags = ["--max-images", 200, "--seed", 5]
    whole = sweep(*flags, "--threads", 1, out="whole")
    assert (whole["inputs"], whole["stopped"], len(whole["conditions"])) == (200 * 61, "done", 12)
    assert {rate["images"] for rate in cells(whole).values()} == {200}
    means = [one["accuracy"]["value"] for one in whole["conditions"]]
    assert means == sorted(means) and whole["mean_accuracy"] == pytest.approx(np.mean(means))
    part = sweep(*flags, "--runs", 601)
    counts = [rate["images"] for rate in cells(part).values()]
    assert part["inputs"] == 601 and max(counts) - min(counts) <= 1 and len(part["classes"]) == 10
    call("resume", "run", "--runs", 5003, "--threads", 3)
    resumed = run_nnfuzz("resume", "run", "--time", "1h")
    assert resumed["digest"] == whole["digest"] and cells(resumed) == cells(whole)
    assert run_nnfuzz("replay", "run")["still_failing"] == whole["findings"] > 0
    for shard in "12":
        sweep(*flags, "--shard", f"{shard}/2", out=shard)
    merged = run_nnfuzz("merge", "2", "1", "2", "--out", "merged")
    assert merged["digest"] == whole["digest"] and cells(merged) == cells(whole)


def test_without_labels_it_measures_agreement():
    np.save("images.npy", X[::5])
    copy = never_says(DEMO.model, 3, "copy.onnx")
    summary = sweep("--against", copy, "--conditions", "pixelate", data="images.npy")
    assert summary["measure"] == "agreement" and summary["mean_accuracy"] > 0.9
    assert summary["clean"]["value"] == summary["against"][0]["clean"]["value"] == 1
    assert "no labels" in call("report", "run").stdout


def test_a_folder_with_unreadable_files_resumes_unless_it_has_changed():
    for i, (image, label) in enumerate(zip(X[::5], Y[::5], strict=True)):
        Path(f"images/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"images/{label}/{i}.png")
    for file in Path("images").glob("*/*[0-5].png"):
        file.write_text("no image")
    sweep("--runs", 50, data="images")
    shutil.copytree("run", "later")
    summary = run_nnfuzz("resume", "run", "--runs", 10**6)
    assert (summary["skipped_images"], summary["clean"]["images"]) == (60, 40)
    result = check(DEMO.model, data="images", code=1)
    assert result["verdict"] == "inconclusive" and "--max-lost" in result["missing"][0]
    next(Path("images").glob("*/*.png")).unlink()
    assert "has changed" in refusal("resume", "later", "--runs", 500)


def test_mce_is_the_error_over_alexnets():
    nodes = [
        node("GlobalAveragePool", ["x"], ["p"]),
        node("Flatten", ["p"], ["f"]),
        node("Gemm", ["f", "w", "b"], ["y"]),
    ]
    weights = {"w": np.zeros((3, 1000), np.float32), "b": np.eye(1000, dtype=np.float32)[0]}
    save("zero.onnx", nodes, [tensor("x", ["n", 3, 16, 16])], [tensor("y", ["n", 1000])], **weights)
    np.savez(
        "half.npz",
        x=np.random.default_rng(0).integers(0, 256, (4, 16, 16, 3), np.uint8),
        y=[0, 0, 1, 2],
    )
    # The mean of 1 / AlexNet's error over the 15 is 1.2966, by RobustBench's figures.
    assert sweep("--conditions", "imagenet-c", model="zero.onnx", data="half.npz")[
        "mce"
    ] == pytest.approx(0.5 * 1.2966, abs=2e-3)
    assert "mce" not in sweep(model="zero.onnx", data="half.npz")


def test_a_copy_that_lost_a_class_is_worse():
    copy = never_says(DEMO.model, 3, "[a]|<b>.onnx")
    Path("names.txt").write_text("\n".join(f"|<i>*{n}*" for n in range(10)))
    result = check(copy, "--classes", "names.txt", "--markdown", "c.md", "--junit", "c.xml", code=1)
    assert (result["verdict"], result["stopped"]) == ("worse", "settled")
    assert [one["class"] for one in result["by_class"] if one["verdict"] == "worse"] == [3]
    assert result["change"]["low"] < -0.08 < result["change"]["high"] < 0
    found = export("run", "--per-bucket", 0)
    assert (predict(DEMO.model, found["x"]) == found["y"]).all() and set(found["y"]) == {3}
    assert run_nnfuzz("replay", "run", "--model", DEMO.model)["still_failing"] == 0
    markdown = Path("c.md").read_text()
    assert r"| class \|&lt;i&gt;\*3\* |" in markdown and "<b>" not in markdown
    cases = ElementTree.parse("c.xml").findall(".//testcase[failure]")
    assert {"check", "class |<i>*3*"} <= {case.get("name") for case in cases}
    assert run_nnfuzz("resume", "run", code=1)["inputs"] == result["inputs"]
    with pytest.raises(nnfuzz.GateFailed, match="worse"):
        nnfuzz.check(copy, DEMO.model, (X, Y), "python")


def test_a_model_is_no_worse_than_itself_or_its_float16_weights():
    call("quantize", DEMO.model, "--out", "half.onnx")
    for model in (DEMO.model, "half.onnx"):
        assert check(model, "--max-images", 100)["verdict"] == "no_worse"
    assert check(DEMO.model, "--max-images", 10, code=1)["verdict"] == "inconclusive"


def test_too_few_images_are_inconclusive_until_there_are_as_many_as_it_asks_for():
    same = extended(
        DEMO.model, "same.onnx", [node("Identity", ["inner"], ["y"])], [tensor("y", ["n", 10])]
    )
    few = check(same, "--runs", 400, code=1)
    assert few["verdict"] == "inconclusive" and not few["complete"]
    call("report", "run")
    call("report", "run", "--tolerance", 1, code=1)
    call("report", "run", "--tolerance", 10)
    enough = 4 * (few["clean"]["change"]["images"] + few["more_images"])
    assert run_nnfuzz("resume", "run", "--runs", enough)["verdict"] == "no_worse"


def test_a_check_passes_nothing_that_is_set_up_wrongly():
    wrong = [
        "--preprocess",
        "mean=0:std=255",
        "--baseline-preprocess",
        "mean=0:std=255",
        "--runs",
        4000,
    ]
    result = check(DEMO.model, *wrong, code=1)
    assert result["verdict"] == "inconclusive" and "--preprocess unit" in result["advice"]
    np.save("images.npy", X)
    assert "same answer" in check(DEMO.model, *wrong, data="images.npy", code=1)["missing"][0]
    check(DEMO.model, "--shard", "1/2", "--runs", 1000)
    merged = run_nnfuzz("merge", "run", "--tolerance", 1, "--out", "merged", code=1)
    assert merged["verdict"] == "inconclusive" and "2/2" in merged["missing"][0]


def test_nan_on_a_few_clean_images_or_a_class_never_run_is_no_pass():
    back = [
        node("Sub", ["inner", "limit"], ["over"]),
        node("Neg", ["over"], ["under"]),
        node("Sqrt", ["under"], ["root"]),
        node("Sub", ["root", "root"], ["zero"]),
        node("Add", ["inner", "zero"], ["y"]),
    ]
    # Few enough images that the check meets them all before it can settle.
    np.savez("few.npz", x=X[::3], y=Y[::3])
    limit = np.float32(np.sort(scores(DEMO.model, X[::3]).max(axis=1))[-3:-1].mean())
    rare = extended(DEMO.model, "nan.onnx", back, [tensor("y", ["n", 10])], limit=limit)
    flags = ["--conditions", "jpeg", "--tolerance", 5]
    assert "NaN or infinite" in check(rare, *flags, data="few.npz", code=1)["answer"]

    kept = np.flatnonzero((Y != 3) | (np.cumsum(Y == 3) == 1))
    np.savez("rare.npz", x=X[kept], y=Y[kept])
    same = never_says(DEMO.model, 99, "same.onnx")
    result = check(same, *flags, "--runs", 400, data="rare.npz", code=1)
    assert "9 of the data's 10 classes" in result["missing"][0]
    assert run_nnfuzz("resume", "run", "--runs", 10**5)["verdict"] == "no_worse"


def test_a_sweep_knows_its_own_model_data_and_files():
    np.savez("parts.npz", x_test=X, y_test=Y)
    sweep(
        "--against",
        DEMO.model,
        "--against-preprocess",
        "signed",
        "--runs",
        800,
        data="parts.npz:test",
    )
    replayed = run_nnfuzz("replay", "run", "--model", DEMO.model)
    assert replayed["still_failing"] == replayed["replayed"] > 0
    np.savez("parts.npz", x_test=255 - X, y_test=Y)
    assert "has changed" in refusal("resume", "run", "--runs", 5000)
    assert "own files" in check(DEMO.model, "--junit", "new/run.sqlite", out="new", code=2)["error"]


def test_the_weakest_class_is_below_the_mean_however_wide_its_interval():
    # Class 0 is above the mean, and has so many images that its upper bound is the lowest.
    labels = np.repeat([0, 1, 2], [900, 8, 8])
    right = np.concatenate([np.arange(900) < 540, np.arange(8) < 4, np.arange(8) < 4])
    np.savez("set.npz", x=tinted(np.where(right, labels, (labels + 1) % 3)), y=labels)
    flags = ["--data", "set.npz", "--conditions", "pixelate", "--severities", 1, "--out", "run"]
    classes = run_nnfuzz("sweep", tint_model("m.onnx"), *flags)["classes"]
    assert [one["class"] for one in classes] == [1, 2, 0]
    assert classes[2]["accuracy"]["high"] < classes[0]["accuracy"]["high"]
    assert "class rose" not in call("report", "run").stdout
