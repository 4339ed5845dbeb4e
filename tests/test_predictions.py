"""A file of predictions is a model, on the clean images."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import squares
from support import DEMO, call, refusal, run_nnfuzz, scores, snippets, unit_nchw
from test_detection_data import PYCOCOTOOLS

with np.load(DEMO.seeds) as digits:
    X, Y = digits["x"], digits["y"]
OUT = ["--out", "run", "--force"]


@pytest.fixture(scope="module")
def logits():
    return scores(DEMO.model, X)


def accuracy(*flags, **arrays):
    np.savez("board.npz", **arrays)
    return run_nnfuzz("inspect", "board.npz", "--data", DEMO.seeds, *flags)["accuracy"]


def test_outputs_are_read_however_they_were_saved(logits):
    wrong = np.where(np.arange(len(Y))[:, None] % 4, logits, logits[:, ::-1])
    expected, order = (wrong.argmax(1) == Y).mean(), np.random.default_rng(0).permutation(len(Y))
    chances = np.exp(wrong - wrong.max(1, keepdims=True))
    chances /= chances.sum(1, keepdims=True)
    assert accuracy(out=wrong) == expected < 0.8
    assert accuracy(out=np.float64(wrong[:, None]), answer=wrong.argmax(1), y=Y) == expected
    assert accuracy(out=wrong[order], row=order) == expected
    assert accuracy(out=wrong[order], row=order + 1) == expected
    assert accuracy(out=np.int8(np.round(chances * 255) - 128)) == expected
    assert run_nnfuzz("inspect", "board.npz")["scores"]["kind"] == "probabilities"


@pytest.mark.parametrize("data", ["digits", "inputs.npz"])
def test_shuffled_outputs_go_by_the_names_of_their_images(data, logits):
    names = np.array([f"{label}/{row}.png" for row, label in enumerate(Y[:50])])
    for name, image in zip(names, X, strict=False):
        squares.save_image(f"digits/{name}", image.squeeze())
    call("convert", "digits", "--model", DEMO.model, "--out", "inputs.npz")
    order = np.random.default_rng(0).permutation(50)
    # The board also ran other images, which have the same names in another folder.
    others = [f"other/{row}.png" for row in order]
    out = np.concatenate([logits[order], -logits[order]])
    for key in ("files", "paths", "names"):
        np.savez("board.npz", out=out, **{key: [*np.char.add("/sd/", names[order]), *others]})
        found = run_nnfuzz("inspect", "board.npz", "--data", data)
        assert found["accuracy"] == (logits.argmax(1) == Y)[:50].mean()
    np.savez("board.npz", out=out, files=[*names, *names])
    assert "for one image of the data" in refusal("inspect", "board.npz", "--data", data)


def test_results_for_a_few_of_the_images_get_a_caution():
    labels = squares.coco_set("photos", squares.scenes(20))
    boxes = json.loads(labels.read_text())["annotations"][:3]
    Path("results.json").write_text(json.dumps([{**each, "score": 1} for each in boxes]))
    pair = ["results.json", "--baseline", squares.model("model.onnx"), "--data", labels]
    assert "has nothing for 1" in str(run_nnfuzz("check", *pair, *OUT, code=1)["cautions"])


def test_a_file_that_is_not_about_the_data_is_refused(logits):
    for arrays, cause in [
        ({"out": logits[1:]}, f"has outputs for {len(Y) - 1} images"),
        ({"out": logits[1:], "row": np.arange(1, len(Y))}, "no outputs for the image in row 0"),
        ({"out": logits, "row": np.arange(len(Y)) // 2}, "has 0 twice"),
        ({"answer": Y}, "not only its class"),
        ({"x": X, "y": Y}, "holds images"),
    ]:
        np.savez("board.npz", **arrays)
        assert cause in refusal("inspect", "board.npz", "--data", DEMO.seeds)


def test_a_check_takes_clean_images_says_so_and_resumes(logits):
    np.savez("board.npz", out=logits[::-1], row=np.arange(len(Y))[::-1])
    pair = ["board.npz", "--baseline", DEMO.model, "--data", DEMO.seeds, "--tolerance", 5, *OUT]
    run_nnfuzz("check", *pair, "--runs", 20, code=1)
    found = run_nnfuzz("resume", "run", "--runs", 10_000)
    assert (found["verdict"], found["change"]["value"], found["inputs"]) == ("no_worse", 0, len(Y))
    assert "clean images alone" in found["cautions"][0]
    assert "no outputs for changed images" in refusal("check", *pair, "--conditions", "fog")
    assert "no outputs for changed" in refusal("fuzz", "board.npz", "--seeds", DEMO.seeds, *OUT)


def test_the_how_to_takes_a_detector_from_convert_to_a_verdict():
    data, model = squares.yolo_set("photos", squares.scenes(60)), squares.model("model.onnx")
    call("convert", data, "--model", model, "--out", "inputs.npz")
    session = onnxruntime.InferenceSession(str(model))
    pair = ["board.npz", "--baseline", model, "--data", data]
    [snippet] = snippets("device.md")
    for step, code in ((1, 0), (-1, 1)):

        def device(image, step=step):
            return session.run(None, {"images": unit_nchw(image[None, ..., ::step])})[0]

        exec(snippet, {"run_on_device": device})
        run_nnfuzz("check", *pair, "--tolerance", 30, *OUT, code=code)
    assert run_nnfuzz("diagnose", *pair)["causes"][0]["kind"] in ("preprocess", "class_order")


@pytest.mark.parametrize("ids", ["of the labels", "file names"])
def test_cocos_results_score_as_pycocotools_scores_them(ids, extra_python):
    labels = squares.coco_set("photos", squares.scenes(20), ids=(1, 5, 9))
    coco, random = json.loads(labels.read_text()), np.random.default_rng(0)
    for image in coco["images"]:
        image["id"] += 100
    for each in coco["annotations"]:
        each["image_id"] += 100
    labels.write_text(json.dumps(coco))
    results = [
        {
            **{key: each[key] for key in ("image_id", "category_id")},
            "bbox": list(each["bbox"] + random.normal(0, 1.5, 4)),
            "score": random.uniform(0.1, 1),
        }
        for each in coco["annotations"][5:]
    ]
    Path("detections.json").write_text(json.dumps(results))
    program = [sys.executable, "-c", PYCOCOTOOLS, labels]
    printed = subprocess.check_output(program, env={"PYTHONPATH": str(extra_python)}, text=True)
    for each in results if ids == "file names" else []:
        each["image_id"] = f"{each['image_id'] - 100:02}"
    Path("results.json").write_text(json.dumps(results))
    found = run_nnfuzz("inspect", "results.json", "--data", labels)
    assert [found["map"], found["map50"]] == pytest.approx(
        json.loads(printed.splitlines()[-1])[:2], abs=1e-4
    )
    ranked = run_nnfuzz("compare", "results.json", squares.model("model.onnx"), "--data", labels)
    assert ranked["measure"] == "map"
    assert [each["model"] for each in ranked["models"]] == ["model.onnx", "results.json"]
    assert ranked["models"][1]["clean"] == pytest.approx(found["map"])
