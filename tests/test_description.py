"""What a model says of itself is believed, and advice finds what it leaves unsaid."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from graphs import extended, node, refitted, save, tensor
from PIL import Image
from support import DEMO, call, predict, run_nnfuzz, scores

WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


@pytest.fixture(scope="module")
def digits():
    with np.load(DEMO.seeds) as arrays:
        rows = np.concatenate([np.flatnonzero(arrays["y"] == y)[:6] for y in range(10)])
        return arrays["x"][rows].reshape(-1, 28, 28), arrays["y"][rows]


def folders(x, y, name=str):
    for i, (image, label) in enumerate(zip(x, y, strict=True)):
        Path(f"data/{name(label)}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"data/{name(label)}/{i}.png")
    return "data"


def plain(path, side=28, **metadata):
    """The demo's model for colour images, without its own metadata."""
    front = [node("ReduceMean", ["x"], ["inner"], axes=[1])]
    model = onnx.load(refitted(DEMO.model, path, tensor("x", ["n", 3, side, side]), front))
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def test_ultralytics_metadata(digits):
    said = {"task": "classify", "imgsz": "[28, 28]", "names": str(dict(enumerate(WORDS)))}
    data = folders(*digits, WORDS.__getitem__)
    found = run_nnfuzz("inspect", plain("m.onnx", "side", **said), "--data", data)
    assert found["accuracy"] > 0.95 and found["class_names"] == WORDS
    assert (found["preprocess"], found["preprocess_from"]) == (
        "unit:crop=1",
        "the model's metadata",
    )


TIMM = {"input_size": [3, 28, 28], "mean": [0.5] * 3, "std": [0.25] * 3, "crop_pct": 0.9}
CLIP = {"size": {"shortest_edge": 32}, "crop_size": 28, "do_center_crop": True, "resample": 0}


@pytest.mark.parametrize(
    ("name", "config", "spec"),
    [
        ("config.json", {"pretrained_cfg": TIMM}, "mean=0.5:std=0.25:crop=0.9:bicubic"),
        ("preprocessor_config.json", CLIP, "unit:crop=0.875:nearest"),
        ("preprocessor_config.json", {"size": 28, "image_mean": 0.5}, "signed:stretch"),
    ],
)
def test_a_config_beside_the_model_gives_size_and_preprocessing(name, config, spec):
    Path(name).write_text(json.dumps(config))
    found = run_nnfuzz("inspect", plain("m.onnx", "side"))
    assert (found["preprocess"], found["preprocess_from"]) == (spec, name)
    assert found["image"]["height"] == 28
    assert run_nnfuzz("inspect", "m.onnx", "--preprocess", "raw")["preprocess"] == "raw"


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"num_classes": 1000, "pretrained_cfg": TIMM}),
        json.dumps({"pretrained_cfg": TIMM | {"mean": "grey"}}),
        "{",
    ],
)
def test_a_config_that_cannot_be_this_models_is_passed_over_with_a_word(text):
    Path("config.json").write_text(text)
    done = call("inspect", plain("m.onnx"), "--json")
    assert json.loads(done.stdout)["preprocess"] == "unit" and "config.json" in done.stderr


def test_a_copy_beside_a_config_follows_the_flag_that_corrects_it(digits):
    Path("config.json").write_text(json.dumps({"pretrained_cfg": TIMM | {"std": [-1]}}))
    models = [plain("m.onnx"), "--against", plain("copy.onnx"), "--preprocess", "unit"]
    run = run_nnfuzz("fuzz", *models, "--seeds", folders(*digits), "--runs", 50, "--out", "run")
    assert run["findings"] == 0


def test_the_hugging_face_cache_with_external_weights(digits):
    Path("blobs").mkdir()
    Path("snapshot/onnx").mkdir(parents=True)
    options = {"save_as_external_data": True, "location": "m.onnx_data", "size_threshold": 200}
    onnx.save(onnx.load(plain("m.onnx")), "m.onnx", **options)
    Path("config.json").write_text(json.dumps({"id2label": dict(enumerate(WORDS))}))
    for i, link in enumerate(map(Path, ["onnx/m.onnx", "onnx/m.onnx_data", "config.json"])):
        Path(link.name).rename(f"blobs/{i}")
        ("snapshot" / link).symlink_to("../" * len(link.parts) + f"blobs/{i}")
    flags = ["--seeds", folders(*digits, WORDS.__getitem__), "--runs", 500, "--out", "run"]
    assert run_nnfuzz("fuzz", "snapshot/onnx/m.onnx", *flags)["seeds"]["used"] >= 58
    call("replay", "run")


def test_names_that_the_data_does_not_use_give_way_to_sorted_order(digits):
    model = plain("m.onnx", names=str(WORDS))
    done = call("inspect", model, "--data", folders(*digits, "n0{}".format), "--json")
    assert json.loads(done.stdout)["accuracy"] > 0.95 and "sorted order" in done.stderr


def test_scores_that_the_label_output_shows_to_be_swapped():
    labels = {"classlabels_strings": ["light", "dark"], "coefficients": [-1.0, 0], "rho": [0.3]}
    svm = node(
        "SVMClassifier",
        ["x"],
        ["label", "scores"],
        domain="ai.onnx.ml",
        vectors_per_class=[1, 1],
        support_vectors=[1 / 64] * 128,
        kernel_params=[1.0, 0.0, 1.0],
        **labels,
    )
    outputs = [tensor("label", ["n"], onnx.TensorProto.STRING), tensor("scores", ["n", 2])]
    save("m.onnx", [svm], [tensor("x", ["n", 64])], outputs)
    x = np.stack([np.full((8, 8), level, np.uint8) for level in (10, 20, 200, 250)])
    own = scores("m.onnx", x, lambda image: image.reshape(1, 64).astype(np.float32) / 255)[:, 0]
    assert len(set(own)) == 2
    assert run_nnfuzz("inspect", "m.onnx", "--data", folders(x, own))["accuracy"] == 1


@pytest.mark.parametrize(
    ("dims", "shape"),
    [([1, 784, 1], [1, 1, 28, 28]), (["n", 1, 784], [-1, 1, 28, 28]), (["n", 784], [3, 1, 28, 28])],
)
def test_columns_and_a_batch_that_is_built_in(digits, dims, shape):
    front = [node("Reshape", ["x", "shape"], ["inner"])]
    refitted(DEMO.model, "m.onnx", tensor("x", dims), front, shape=np.array(shape))
    np.savez("data.npz", x=digits[0], y=predict(DEMO.model, digits[0]))
    assert run_nnfuzz("inspect", "m.onnx", "--data", "data.npz")["accuracy"] == 1


def framed(x):
    wide = np.random.default_rng(0).integers(0, 256, (len(x), 28, 84), np.uint8)
    wide[:, :, 28:56] = x
    return wide


@pytest.mark.parametrize(
    ("spoil", "part"),
    [
        (lambda x: 255 - x, ":invert"),
        (lambda x: x.transpose(0, 2, 1), ":transpose"),
        (lambda x: np.stack([0 * x, x], -1), ":alpha"),
        (framed, ":crop"),
    ],
)
def test_advice_names_a_flag_that_works(digits, spoil, part):
    inspect = ["inspect", DEMO.model, "--data", folders(spoil(digits[0]), digits[1])]
    flags = run_nnfuzz(*inspect)["advice"]["flags"]
    assert part in flags
    assert run_nnfuzz(*inspect, *flags.split())["accuracy"] > 0.9


def test_advice_on_the_order_of_folders(digits):
    text = run_nnfuzz("inspect", plain("m.onnx"), "--data", folders(*digits, WORDS.__getitem__))
    assert '"eight" is its class 8' in text["advice"]["text"] and not text["advice"]["flags"]


@pytest.mark.parametrize("seed", range(3))
def test_labels_that_are_merely_noisy_get_no_advice(digits, seed):
    x, y = digits
    random = np.random.default_rng(seed)
    np.savez("data.npz", x=x, y=np.where(random.random(60) < 0.3, random.integers(0, 10, 60), y))
    np.savez("bare.npz", x=x[y <= 1 + 4 * seed])
    for data in ("data.npz", "bare.npz"):
        assert "advice" not in run_nnfuzz("inspect", DEMO.model, "--data", data)


def test_retrain_takes_a_split(digits):
    back = [
        node("Split", ["inner", "sizes"], ["a", "b"], axis=1),
        node("Concat", ["a", "b"], ["y"], axis=1),
    ]
    extended(DEMO.model, "m.onnx", back, [tensor("y", ["n", 10])], sizes=np.array([3, 7]))
    np.savez("data.npz", x=digits[0], y=digits[1])
    files = ["--data", "data.npz", "--add", "data.npz", "--test", "data.npz", "--out", "new.onnx"]
    call("retrain", "m.onnx", *files, "--epochs", 1, "--no-controls", "--runs", 100)
    assert (predict("new.onnx", digits[0]) == digits[1]).mean() > 0.9
