"""Published models and values, from the folder that NNFUZZ_DATA names."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from support import (
    CIFAR_SPEC,
    call,
    export,
    meets_constraint,
    predict,
    refusal,
    run_nnfuzz,
    unit_nchw,
)

TRAIN = "mnist/train-images-idx3-ubyte.gz"
DIGITS = "mnist/t10k-images-idx3-ubyte.gz"
PHOTOS = "imagenet/labels.csv"


def published_ranges(data, name):
    return list(csv.DictReader((data / f"profiles/{name}.csv").read_text().splitlines()))


def imagenet_accuracy_on_this_cpu(model, data):
    """For int8 weights, whose kernels saturate without VNNI: 71.0% with it, and 66.5% on AVX2."""
    call("convert", data, "--size", 224, "--crop", "--channels", 3, "--out", "photos.npz")
    photos = np.load("photos.npz")
    mean, deviation = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    labels = predict(model, photos["x"], lambda x: (unit_nchw(x) - mean) / deviation)
    return (labels == photos["y"]).mean()


def our_ranges(key):
    return np.concatenate(
        [layer[key] for layer in json.loads(Path("p.json").read_text())["layers"]]
    )


@pytest.mark.parametrize("name", ["lenet1", "lenet4", "lenet5"])
def test_profiles_match_deephunters(shared_data, name):
    call(
        "profile",
        shared_data / f"models/{name}.onnx",
        "--data",
        shared_data / TRAIN,
        "--out",
        "p.json",
    )
    rows = published_ranges(shared_data, name)
    for key in ("min", "max", "mean"):
        assert our_ranges(key) == pytest.approx([float(row[key]) for row in rows], abs=1e-4)


def test_resnet_ranges_lie_inside_deephunters(shared_data):
    rows = published_ranges(shared_data, "resnet20")
    layers = ",".join(dict.fromkeys(row["layer"] for row in rows))
    call(
        "profile",
        shared_data / "models/resnet20.onnx",
        "--data",
        shared_data / "cifar10/train.npz",
        "--preprocess",
        CIFAR_SPEC,
        "--layers",
        layers,
        "--out",
        "p.json",
    )
    assert (our_ranges("min") >= np.array([float(row["min"]) for row in rows]) - 1e-3).all()
    assert (our_ranges("max") <= np.array([float(row["max"]) for row in rows]) + 1e-3).all()


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], {"kmnc": 0.2429}),
        (
            [
                "--layers",
                "conv2d_1_linear,conv2d_2_linear,dense_1_linear,dense_2_linear,dense_3_linear",
            ],
            {"nc": 0.8475, "kmnc": 0.4465, "nbc": 0.0106, "snac": 0.0169, "tknc": 0.75},
        ),
    ],
)
def test_coverage_matches_other_peoples_code(shared_data, flags, expected):
    model = shared_data / "models/lenet5.onnx"
    call("profile", model, "--data", shared_data / TRAIN, "--out", "p.json", *flags)
    result = run_nnfuzz(
        "coverage", model, "--data", shared_data / "mnist/seeds.npz", "--profile", "p.json"
    )
    assert {name: result["coverage"][name] for name in expected} == pytest.approx(
        expected, abs=0.001
    )


def test_deephunter_on_lenet5_finds_valid_failures(shared_data):
    model = shared_data / "models/lenet5.onnx"
    summary = run_nnfuzz(
        "fuzz",
        model,
        "--seeds",
        shared_data / "mnist/seeds.npz",
        "--train",
        shared_data / TRAIN,
        "--guide",
        "kmnc",
        "--runs",
        1_500_000,
        "--out",
        "run",
    )
    assert summary["seeds"]["broken"] >= 80 and summary["coverage"]["kmnc"]["final"] > 0.784
    found = export("run")
    assert (predict(model, found["x"]) != found["y"]).all() and meets_constraint(found).all()
    assert (
        predict(shared_data / "models/mnist-judge.onnx", found["x"]) == found["y"]
    ).mean() >= 0.9


@pytest.mark.parametrize(
    ("name", "spec", "data", "accuracy"),
    [
        ("cntk_mnist12", "raw", DIGITS, 0.9891),
        ("mnist12_fp16", "raw", DIGITS, 0.9892),
        ("mnist12_int8_qoperator", "raw", DIGITS, 0.9892),
        ("tf2onnx_mnist_flat784", "raw", DIGITS, 0.9745),
        ("torch_lenet_bn_batch10", "unit", DIGITS, 0.9919),
        ("torch_mnist_external/mnist", "mean=0.1307:std=0.3081", DIGITS, 0.9466),
        ("winmltools_mnist_zipmap", "unit", DIGITS, 0.9891),
        ("tf2onnx_cifar10_nhwc", "unit", "cifar10/test.npz", 0.671),
        ("squeezenet_fp16", "caffe", PHOTOS, 0.645),
        ("mobilenetv2_qdq", "imagenet", PHOTOS, None),
        ("mobilenetv2_dynamic_quant", "imagenet", PHOTOS, 0.81),
    ],
)
def test_exported_models_give_their_accuracy_and_can_be_fuzzed(
    shared_data, name, spec, data, accuracy
):
    model = [shared_data / f"models/exported/{name}.onnx", "--preprocess", spec]
    inspected = run_nnfuzz("inspect", *model, "--data", shared_data / data)
    if accuracy is None:
        accuracy = imagenet_accuracy_on_this_cpu(model[0], shared_data / data)
    # Of only 200 photos, a few lie close enough to a boundary for rounding to move them.
    assert inspected["accuracy"] == pytest.approx(accuracy, abs=0.0151 if data == PHOTOS else 0.001)
    assert len(inspected["layers"]) >= 3
    flags = ["--guide", "kmnc", "--max-seeds", 20, "--runs", 100, "--out", "run"]
    summary = run_nnfuzz("fuzz", *model, "--seeds", shared_data / data, *flags)
    assert summary["coverage"]["kmnc"]["final"] > summary["coverage"]["kmnc"]["initial"]
    assert run_nnfuzz("replay", "run")["still_failing"] == summary["findings"]


def test_opset_1_is_refused_with_the_fix(shared_data):
    message = refusal("inspect", shared_data / "models/exported/cntk_mnist1_opset1.onnx")
    assert "opset 1," in message and "export it again" in message


def test_swapped_channels_are_advised(shared_data):
    test = np.load(shared_data / "cifar10/test.npz")
    np.savez("bgr.npz", x=test["x"][::4, ..., ::-1], y=test["y"][::4])
    model = shared_data / "models/resnet20.onnx"
    advice = run_nnfuzz("inspect", model, "--data", "bgr.npz", "--preprocess", CIFAR_SPEC)["advice"]
    assert advice["flags"].endswith(":bgr")


def test_resnet20_signs_off_against_its_int8_copy(shared_data):
    summary = run_nnfuzz(
        "fuzz",
        shared_data / "models/resnet20.onnx",
        "--against",
        shared_data / "models/resnet20-int8.onnx",
        "--seeds",
        shared_data / "cifar10/test.npz",
        "--preprocess",
        CIFAR_SPEC,
        "--runs",
        500,
        "--sample",
        200,
        "--track",
        "none",
        "--out",
        "run",
    )
    other = summary["against"][0]
    assert other["clean"]["low"] < 25 / 2000 < other["clean"]["high"]
    assert len(other["blame"]) == 21 and other["blame_note"] == ""
    assert run_nnfuzz("replay", "run")["still_failing"] == summary["findings"] > 0
