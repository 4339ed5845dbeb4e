"""Differential testing, rates, blame, ranking and the gates."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from graphs import damaged, node, refitted, save, tensor, weighted_nodes
from onnxruntime import quantization
from support import DEMO, call, export, meets_constraint, predict, run_nnfuzz, unit_nchw

LAYERS = weighted_nodes(DEMO.model)


def against(*others, flags=(), runs=3000, seeds=DEMO.seeds, code=0):
    pairs = [word for other in others for word in ("--against", other)]
    common = ["--runs", runs, "--sample", 1000, "--out", "run", "--force"]
    return run_nnfuzz("fuzz", DEMO.model, "--seeds", seeds, *pairs, *common, *flags, code=code)


def int8(form):
    if form == "dynamic":
        quantization.quantize_dynamic(
            DEMO.model, "int8.onnx", weight_type=quantization.QuantType.QUInt8
        )
        return "int8.onnx"

    class Calibration(quantization.CalibrationDataReader):
        name = onnx.load(DEMO.model).graph.input[0].name
        batches = iter([{name: unit_nchw(np.load(DEMO.train)["x"][::10])}])

        def get_next(self):
            return next(self.batches, None)

    kind = quantization.QuantType["QInt8" if form == "signed" else "QUInt8"]
    quantization.quantize_static(
        DEMO.model,
        "int8.onnx",
        Calibration(),
        quantization.QuantFormat["QDQ" if form == "signed" else form],
        reduce_range=form == "signed",
        activation_type=kind,
        weight_type=kind,
    )
    return "int8.onnx"


def test_a_model_against_itself_has_no_disagreements():
    summary = against(DEMO.model, runs=30000)
    other = summary["against"][0]
    assert (
        summary["findings"]
        == other["clean"]["disagreement"]
        == other["unguided"]["disagreement"]
        == 0
    )
    assert other["blame"] == []


def test_margin_search_finds_what_chance_does_not():
    call("quantize", DEMO.model, "--weights", "fp16", "--out", "half.onnx")
    unguided = against("half.onnx", flags=["--guide", "none"], runs=50000)["seeds"]["broken"]
    summary = against("half.onnx", runs=50000)
    assert summary["seeds"]["broken"] >= 20 * max(unguided, 1)
    found = export("run")
    assert (predict(DEMO.model, found["x"]) != predict("half.onnx", found["x"])).all()
    assert meets_constraint(found).all()
    assert summary["against"][0]["near_ties"] == summary["findings"]
    assert run_nnfuzz("replay", "run")["still_failing"] == summary["findings"]
    assert run_nnfuzz("replay", "run", "--model", DEMO.model)["still_failing"] == 0


@pytest.mark.parametrize("form", ["QDQ", "QOperator", "dynamic"])
def test_int8_disagreements_hold_at_batch_size_one(form):
    other = against(int8(form), runs=20000)["against"][0]
    found = export("run")
    assert len(found["x"]) > 0
    assert (predict(DEMO.model, found["x"]) == found["predicted"]).all()
    assert (predict("int8.onnx", found["x"]) == found["against_predicted"]).all()
    assert (found["predicted"] != found["against_predicted"]).all()
    harms = [layer["harm"] for layer in other["blame"]]
    assert len(harms) == 7 and harms == sorted(harms, reverse=True)
    assert 15 < min(layer["snr_db"] for layer in other["blame"]) < 60


@pytest.mark.parametrize("form", ["QDQ", "QOperator", "dynamic", "signed"])
def test_an_int8_copy_has_nearly_the_float_models_neurons(form):
    means = []
    for model in (DEMO.model, int8(form)):
        call("profile", model, "--data", DEMO.seeds, "--out", "p.json", "--force")
        means.append(
            np.concatenate([x["mean"] for x in json.loads(Path("p.json").read_text())["layers"]])
        )
    assert means[1] == pytest.approx(means[0], abs=0.2)


@pytest.mark.parametrize("layer", LAYERS, ids=lambda layer: layer.name)
def test_blame_names_the_damaged_layer(layer):
    worst, *rest = against(damaged(DEMO.model, layer, "bad.onnx"))["against"][0]["blame"]
    assert layer.name in worst["nodes"]
    assert worst["snr_db"] < 40 < 100 < rest[0]["snr_db"]


def test_rates_and_splits_match_an_independent_count():
    bad = damaged(DEMO.model, LAYERS[1], "bad.onnx", 0.8)
    summary = against(DEMO.model, bad)
    same, other = summary["against"]
    seeds = np.load(DEMO.seeds)
    ours, theirs = predict(DEMO.model, seeds["x"]), predict(bad, seeds["x"])
    clean = other["clean"]
    assert clean["low"] < clean["disagreement"] == (ours != theirs).mean() < clean["high"]
    change = (theirs == seeds["y"]).mean() - (ours == seeds["y"]).mean()
    assert clean["accuracy_change"]["value"] == pytest.approx(change)
    assert clean["by_class"][3]["disagreement"] == (ours != theirs)[seeds["y"] == 3].mean()
    assert len(other["unguided"]["by_transform"]) == 8
    assert (summary["inputs"], other["unguided"]["images"], same["findings"]) == (3000, 1000, 0)
    found = export("run", "--per-bucket", 0)
    assert other["regressions"] == (found["predicted"] == found["y"]).sum()
    assert other["fixes"] == (found["against_predicted"] == found["y"]).sum()
    assert other["confident_flips"] == found["confident_flip"].sum() > 0


def test_a_copy_inherits_the_layout_and_output_that_its_file_leaves_open():
    random = np.random.default_rng(0)
    np.savez("rgb.npz", x=random.integers(0, 256, (50, 8, 8, 3), np.uint8))
    weights = {name: random.normal(size=(192, 4)).astype(np.float32) for name in ("v", "w")}
    heads = [node("MatMul", ["x", "v"], ["first"]), node("MatMul", ["x", "w"], ["second"])]
    outputs = [tensor("first", ["n", 4]), tensor("second", ["n", 4])]
    model = onnx.load(save("copy.onnx", heads, [tensor("x", ["n", 192])], outputs, **weights))
    model.producer_name = "pytorch"
    onnx.save(model, "main.onnx")

    def disagreement(*flags):
        pair = ["main.onnx", "--output", "second", "--against", "copy.onnx", *flags]
        rest = ["--seeds", "rgb.npz", "--runs", 100, "--sample", 10, "--out", "run", "--force"]
        return run_nnfuzz("fuzz", *pair, *rest)["against"][0]["clean"]["disagreement"]

    assert disagreement() == 0
    assert disagreement("--against-layout", "nhwc") > 0.1


def test_another_toolchains_layout_and_unlabelled_seeds():
    bad = damaged(DEMO.model, LAYERS[2], "bad.onnx")
    front = [
        node("Transpose", ["x"], ["planar"], perm=[0, 3, 1, 2]),
        node("Div", ["planar", "k"], ["inner"]),
    ]
    refitted(bad, "nhwc.onnx", tensor("x", [1, 28, 28, 1]), front, k=np.float32(255))
    unfit = call(
        "fuzz",
        DEMO.model,
        "--seeds",
        DEMO.seeds,
        "--against",
        "nhwc.onnx",
        "--runs",
        0,
        "--out",
        "run",
    )
    assert "--against-preprocess raw" in unfit.stderr
    np.save("images.npy", np.load(DEMO.seeds)["x"])
    other = against("nhwc.onnx", flags=["--against-preprocess", "raw"], seeds="images.npy")[
        "against"
    ][0]
    assert other["clean"]["disagreement"] < 0.02 and "regressions" not in other
    assert LAYERS[2].name in other["blame"][0]["nodes"]
    found = export("run")
    assert (predict(DEMO.model, np.load("images.npy")[found["seed"]]) == found["y"]).all()


def test_blame_says_when_tensors_cannot_be_matched(shared_data):
    other = against(shared_data / "models/mnist-judge.onnx")["against"][0]
    assert other["blame"] == [] and "cannot be matched" in other["blame_note"]


def test_the_referee_marks_findings_without_steering():
    referee = damaged(DEMO.model, LAYERS[0], "referee.onnx", 0.5)
    plain = against(runs=10000)
    summary = against(flags=["--referee", referee], runs=10000)
    assert summary["digest"] == plain["digest"]
    found = export("run", "--per-bucket", 0)
    keeps = predict(referee, found["x"]) == found["y"]
    assert (keeps == found["referee_keeps"]).all()
    assert (summary["referee"]["kept"], summary["referee"]["doubted"]) == (
        keeps.sum(),
        (~keeps).sum(),
    )
    assert len(export("run", "--per-bucket", 0, "--referee-kept")["x"]) == keeps.sum() > 0


def test_gates_exit_1_and_are_written_as_junit():
    bad = shutil.move(damaged(DEMO.model, LAYERS[1], "bad.onnx", 0.8), '<b&"d\x01>.onnx')
    against(bad, flags=["--max-broken", 100, "--max-disagreement", "50%"])
    against(bad, flags=["--max-broken", 100, "--max-disagreement", 0.1], code=1)
    call("report", "run", "--junit", "junit.xml")
    cases = ElementTree.parse("junit.xml").findall(".//testcase")
    failed = [case.get("name") for case in cases if case.find("failure") is not None]
    assert (len(cases), failed) == (3, ['max-disagreement <b&"d\\x01>.onnx'])
    call("report", "run", "--max-broken", 0, "--max-disagreement", 100, code=1)


def test_replay_is_a_regression_suite(demo_run):
    run, summary = demo_run
    call("replay", run, "--max-still-failing", 99, code=1)
    successor = damaged(DEMO.model, LAYERS[0], "next.onnx")
    result = run_nnfuzz("replay", run, "--model", successor, "--max-still-failing", 99)
    found = export(run, "--per-bucket", 0)
    assert result["replayed"] == summary["findings"]
    assert result["still_failing"] == (predict(successor, found["x"]) != found["y"]).sum()


def test_compare_ranks_models_and_owns_up_to_its_bias(demo_run):
    worse, worst = (damaged(DEMO.model, LAYERS[1], f"{s}.onnx", s) for s in (0.4, 1.2))
    flags = ["--data", DEMO.seeds, "--suite", demo_run[0], "--max-tests", 2000]
    result = run_nnfuzz("compare", worst, DEMO.model, worse, *flags)
    assert [entry["model"] for entry in result["models"]] == [str(DEMO.model), worse, worst]
    best, second, _ = result["models"]
    seeds = np.load(DEMO.seeds)
    assert second["clean"] == (predict(worse, seeds["x"]) == seeds["y"]).mean()
    assert best["suite"] == 1 and second["suite_low"] < second["suite"] < second["suite_high"]
    assert "favours" in result["note"]
