"""`retrain --search` and `quantize_int8`."""

import subprocess
import sys
from pathlib import Path

import nnfuzz
import numpy as np
import onnx
import pytest
import squares
from support import DEMO, ROOT, call, interrupt, predict, refusal, run_nnfuzz

SEARCH = ["retrain", DEMO.model, "--data", DEMO.train, "--test", DEMO.seeds, "--search"]


def test_the_search_pays_and_each_row_is_what_a_fresh_search_finds():
    flags = ["--epochs", 6, "--runs", 10000, "--save", "augmented", "--out", "new.onnx"]
    table = run_nnfuzz(*SEARCH, *flags)
    assert table["after"]["broken"] < 0.7 * table["before"]["broken"]
    # `augmented` trains for a time, so how well it does is for bench/repair.py to say.
    assert table["augmented"]["seconds"] >= table["after"]["seconds"]
    assert table["control"]["steps"] == table["after"]["steps"]
    assert table["after"]["broken"] < table["control"]["broken"]
    with np.load(DEMO.seeds) as test:
        for row, file in [("after", "new.onnx"), ("augmented", "new.augmented.onnx")]:
            right = predict(file, test["x"]) == test["y"]
            assert table[row]["clean"] == pytest.approx(right.mean())
    fuzz = ["--seeds", DEMO.seeds, "--runs", 10000, "--seed", 9, "--out", "run"]
    seeds = run_nnfuzz("fuzz", "new.onnx", *fuzz)["seeds"]
    assert 1 - (seeds["used"] - seeds["broken"]) / len(right) == pytest.approx(
        table["after"]["broken"], abs=0.06
    )


def test_real_conditions_keep_some_out_of_training():
    flags = ["--mutation", "real", "--epochs", 1, "--max-images", 200, "--max-seeds", 40]
    table = run_nnfuzz(*SEARCH, *flags, "--runs", 200, "--no-controls", "--out", "new.onnx")
    assert "snow" in table["kept_out_conditions"] and "fog" not in table["kept_out_conditions"]
    assert 0.5 < table["before"]["kept_out"] < table["before"]["clean"]
    assert table.get("augmented") is None


def test_an_interrupted_search_resumes_to_the_same_file():
    flags = [*SEARCH, "--epochs", 4, "--runs", 200, "--no-controls", "--threads", 1]
    call(*flags, "--out", "whole.onnx")
    interrupt(*flags, "--out", "parts.onnx", at="after, epoch 1/")
    call(*flags, "--out", "parts.onnx", "--resume")
    assert Path("parts.onnx").read_bytes() == Path("whole.onnx").read_bytes()


def test_retrain_needs_something_to_train_on():
    assert "--search" in refusal(*SEARCH[:-1], "--out", "new.onnx")


def test_the_int8_copy_is_small_agrees_and_is_judged_on_other_images():
    made = nnfuzz.quantize_int8(DEMO.model, DEMO.train, "int8.onnx", tolerance=5, runs=3000)
    assert made.verdict in ("no_worse", "better")
    with np.load(DEMO.train) as train, np.load(DEMO.seeds) as unseen:
        assert sum(made.images.to_dict().values()) <= len(train["y"])
        assert (predict("int8.onnx", unseen["x"]) != predict(DEMO.model, unseen["x"])).mean() < 0.02
    assert made.size == pytest.approx(
        Path("int8.onnx").stat().st_size / DEMO.model.stat().st_size, rel=0.02
    )
    assert made.verdict in Path(made.table).read_text().replace("no worse", "no_worse")
    with pytest.raises(nnfuzz.InputError, match="exists"):
        nnfuzz.quantize_int8(DEMO.model, DEMO.train, "int8.onnx")


def test_a_detectors_copy_keeps_its_decoding_in_float_and_is_judged_on_other_photos():
    data = squares.yolo_set("photos", squares.scenes(40))
    model = squares.model("model.onnx")
    options = {"tolerance": 50, "max_size": 2, "conditions": "none"}
    made = nnfuzz.quantize_int8(model, data, "int8.onnx", check=False, **options)
    assert (
        made.images.judge == made.check.labelled == 40 - made.images.calibrate - made.images.choose
    )
    assert made.kept_float and min(made.latency.float, made.latency.int8) > 0
    assert "QuantizeLinear" in [each.op_type for each in onnx.load("int8.onnx").graph.node]
    assert nnfuzz.inspect("int8.onnx", data).map50 > 0.9


def test_a_verdict_without_evidence_fails_the_command_and_still_leaves_the_copy():
    flags = ["--data", DEMO.seeds, "--out", "int8.onnx", "--tolerance", "0.01", "--runs", "300"]
    program = [sys.executable, "-m", "nnfuzz.int8", DEMO.model, *flags]
    done = subprocess.run(program, env={"PYTHONPATH": str(ROOT / "python")}, capture_output=True)
    assert done.returncode == 1 and b"inconclusive" in (done.stdout + done.stderr).lower()
    assert Path("int8.onnx").exists() and Path("int8.onnx.md").exists()
