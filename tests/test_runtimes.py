"""Models on OpenVINO, LiteRT and the user's own function, and workers that misbehave."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from facilities import runtimes_python
from PIL import Image
from support import (
    CIFAR_SPEC,
    DEMO,
    HANG,
    call,
    command,
    export,
    predict,
    refusal,
    run_nnfuzz,
    snippets,
    wait_for,
)

FUNCTION = """
import os, subprocess, sys, time
import numpy, onnxruntime
session = onnxruntime.InferenceSession(MODEL)
def scores(images):
    {}
    return session.run(None, {{session.get_inputs()[0].name: images}})[0]
"""
OWN = ["--runtime", "python:own.py:scores"]
SMALL = ["--seeds", DEMO.seeds, "--max-seeds", 50, "--sample", 0, "--out", "run"]


@pytest.fixture
def makers(monkeypatch):
    monkeypatch.setenv("NNFUZZ_PYTHON", str(runtimes_python()))
    return runtimes_python()


@pytest.fixture(autouse=True)
def this_python(monkeypatch):
    monkeypatch.setenv("NNFUZZ_PYTHON", sys.executable)


def own(first_line="pass"):
    Path("own.py").write_text(FUNCTION.format(first_line))


def test_litert_gives_what_it_gives_when_called_directly(makers, shared_data):
    models = [shared_data / f"models/litert/resnet8{kind}.tflite" for kind in ("", "-int8")]
    np.savez(
        "data.npz", **{k: v[::4] for k, v in np.load(shared_data / "cifar10/test.npz").items()}
    )
    flags = ["--preprocess", "raw", "--seeds", "data.npz", "--runs", 1000, "--sample", 0]
    summary = run_nnfuzz("fuzz", models[0], "--against", models[1], *flags, "--out", "run")
    found = export("run")
    script = """
import json, sys, numpy as np
from ai_edge_litert.interpreter import Interpreter
model = Interpreter(sys.argv[1]); model.allocate_tensors()
[image], [scores] = model.get_input_details(), model.get_output_details()
def label(x):
    levels = x[None] + np.int32(image["quantization"][1])
    model.set_tensor(image["index"], levels.astype(image["dtype"]))
    model.invoke()
    return int(model.get_tensor(scores["index"]).argmax())
print(json.dumps([label(x) for x in np.load(sys.argv[2])["x"]]))
"""

    def direct(file):
        return [
            np.array(json.loads(subprocess.check_output([makers, "-c", script, model, file])))
            for model in models
        ]

    ours, theirs = direct("data.npz")
    assert summary["seeds"]["used"] == (ours == np.load("data.npz")["y"]).sum() > 400
    assert summary["against"][0]["clean"]["disagreements"] == (ours != theirs).sum() > 0
    ours, theirs = direct("exported.npz")
    assert (ours == found["predicted"]).all() and (theirs == found["against_predicted"]).all()
    assert [one["precision"].split(",")[0] for one in summary["runtimes"]] == ["float32", "int8"]
    assert run_nnfuzz("inspect", models[1])["preprocess"] == "raw"


def test_openvino_runs_onnx_and_its_own_format_alike_on_any_threads(makers):
    save = """
import sys
sys.modules["openvino_telemetry"] = None
import openvino
openvino.save_model(openvino.Core().read_model(sys.argv[1]), "m.xml", compress_to_fp16=False)
"""
    subprocess.run([makers, "-c", save, DEMO.model], check=True)
    flags = [*SMALL, "--runs", 3000, "--force"]
    runs = [
        run_nnfuzz("fuzz", DEMO.model, "--runtime", "OpenVINO", *flags, "--threads", 1),
        run_nnfuzz("fuzz", "m.xml", *flags, "--threads", 3),
    ]
    assert runs[0]["digest"] == runs[1]["digest"] and runs[1]["findings"] > 0
    assert (runs[1]["runtimes"][0]["name"], runs[1]["runtimes"][0]["precision"]) == (
        "openvino",
        "float32",
    )
    found = export("run", "--minimize")
    assert (predict(DEMO.model, found["x"]) != found["y"]).mean() > 0.9
    assert "an input" in refusal("report", "run", "--junit", "m.bin")
    pair = ["m.xml", "--baseline", DEMO.model, "--data", DEMO.seeds, "--runs", 2000]
    assert run_nnfuzz("check", *pair, "--out", "check")["verdict"] == "no_worse"
    for words in (
        ["fuzz", "m.xml", *flags, "--guide", "kmnc"],
        ["profile", "m.xml", "--data", DEMO.train, "--out", "p.json"],
        [
            "retrain",
            "m.xml",
            "--data",
            DEMO.train,
            "--add",
            "run",
            "--test",
            DEMO.seeds,
            "--out",
            "x.onnx",
        ],
    ):
        assert "cannot see inside a model on openvino" in refusal(*words)


def test_gradients_come_from_the_onnx_file_while_another_runtime_runs_it(makers):
    flags = ["--runtime", "openvino", "--guide", "gradient", "--max-seeds", 50, "--sample", 0]
    command = ["fuzz", DEMO.model, "--seeds", DEMO.seeds, *flags, "--runs", 500, "--out", "run"]
    summary = run_nnfuzz(*command)
    assert summary["runtimes"][0]["name"] == "openvino"
    replayed = run_nnfuzz("replay", "run")
    assert replayed["still_failing"] == replayed["replayed"] > 0


def test_one_int8_file_differs_between_two_runtimes(makers, shared_data):
    model = shared_data / "models/resnet20-int8.onnx"
    flags = [
        "--preprocess",
        CIFAR_SPEC,
        "--seeds",
        shared_data / "cifar10/test.npz",
        "--max-seeds",
        50,
    ]
    pair = [model, "--against", model, "--against-runtime", "openvino"]
    summary = run_nnfuzz("fuzz", *pair, *flags, "--runs", 1500, "--sample", 0, "--out", "run")
    assert run_nnfuzz("replay", "run")["still_failing"] == summary["findings"] > 0
    assert "cannot be read on openvino" in summary["against"][0]["blame_note"]


def test_an_ort_file_runs():
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = "m.ort"
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    onnxruntime.InferenceSession(str(DEMO.model), options)
    seeds = np.load(DEMO.seeds)
    right = (predict(DEMO.model, seeds["x"]) == seeds["y"]).mean()
    assert run_nnfuzz("inspect", "m.ort", "--data", DEMO.seeds)["accuracy"] == right
    assert run_nnfuzz("fuzz", "m.ort", *SMALL, "--runs", 3000)["findings"] > 0


def test_what_is_missing_is_named(monkeypatch):
    assert "pip install openvino" in refusal("inspect", DEMO.model, "--runtime", "openvino")
    own()
    assert "no function named 'other'" in refusal(
        "inspect", DEMO.model, "--runtime", "python:own.py:other"
    )
    assert "is no runtime" in refusal("inspect", DEMO.model, "--runtime", "python:own.py")
    own("1 / 0")
    assert "ZeroDivisionError: division by zero, at line 6 of own.py" in refusal(
        "inspect", DEMO.model, *OWN
    )
    monkeypatch.setenv("NNFUZZ_PYTHON", "no-such-python")
    assert "NNFUZZ_PYTHON" in refusal("inspect", DEMO.model, *OWN)


def test_a_stored_run_starts_no_python_file_by_itself():
    own("print('chatter'); open('started', 'w')")
    Path("json.py").write_text("raise SystemExit('the working folder was imported from')")
    pair = ["--against", DEMO.model, "--against-runtime", OWN[1]]
    run_nnfuzz("fuzz", DEMO.model, *pair, *SMALL[:-1], "other", "--runs", 100)
    summary = run_nnfuzz("fuzz", DEMO.model, *OWN, *SMALL, "--runs", 3000)
    Path("started").unlink()
    for words in (
        ["resume", "run"],
        ["resume", "other"],
        ["replay", "run"],
        ["export", "run", "--minimize", "--out", "x.npz"],
    ):
        assert "never starts a Python file" in refusal(*words)
    call("report", "run")
    call("merge", "run", "--out", "merged")
    assert not Path("started").exists()
    shutil.move("own.py", "moved.py")
    moved = ["--runtime", "python:moved.py:scores"]
    assert run_nnfuzz("replay", "run", *moved)["still_failing"] == summary["findings"] > 0
    assert run_nnfuzz("resume", "run", "--runs", 4000, *moved)["inputs"] == 4000


@pytest.mark.parametrize(
    ("fault", "words", "limits"),
    [
        ("os.abort()", "killed by signal 6", [HANG]),
        (f"time.sleep({HANG})", "hung", [2, 10, 60]),
        ("1 / 0", "ZeroDivisionError", [HANG]),
    ],
    ids=["abort", "hang", "exception"],
)
def test_an_input_that_kills_the_worker_is_kept_and_the_run_goes_on(fault, words, limits):
    flags = [*SMALL, "--runs", 3000, "--force"]
    own()
    call("fuzz", DEMO.model, *OWN, *flags)
    fatal = export("run")["x"][0]
    np.save("fatal.npy", fatal.squeeze())
    own(f"[{fault} for x in images if ((255 * x[0]).round() == numpy.load('fatal.npy')).all()]")
    # Harmless inputs have the same limit, so it grows until this machine can meet it.
    for limit in limits:
        done = subprocess.run(
            command("fuzz", DEMO.model, *OWN, *flags),
            env=os.environ | {"NNFUZZ_WORKER_TIMEOUT": str(limit)},
            capture_output=True,
            text=True,
        )
        kept = [Image.open(file).tobytes() for file in Path("run").glob("nnfuzz-crashes/*")]
        if kept == [fatal.tobytes()]:
            break
    assert done.returncode == 3 and words in done.stderr
    assert kept == [fatal.tobytes()]
    summary = run_nnfuzz("resume", "run", *OWN)
    assert (summary["inputs"], summary["kinds"]["non_finite"]) == (3000, 1)


def test_what_kills_one_model_still_runs_on_the_other():
    np.save("fatal.npy", np.load(DEMO.seeds)["x"][0].squeeze())
    own("[1 / 0 for x in images if ((255 * x[0]).round() == numpy.load('fatal.npy')).all()]")
    flags = [
        "--baseline",
        DEMO.model,
        "--data",
        DEMO.seeds,
        "--conditions",
        "fog",
        "--severities",
        1,
    ]
    call("check", DEMO.model, *OWN, *flags, "--out", "run", code=3)
    summary = run_nnfuzz("resume", "run", *OWN, code=1)
    assert summary["kinds"]["non_finite"] == 1 and summary["clean"]["change"]["value"] < 0


def test_no_worker_or_child_of_one_outlives_a_killed_nnfuzz():
    child = f"subprocess.Popen(['sleep', '{2 * HANG}'])"
    own(f"c = {child}; print(os.getpid(), c.pid, flush=True); c.wait()")
    with subprocess.Popen(
        command("inspect", DEMO.model, *OWN), stderr=subprocess.PIPE, text=True
    ) as process:
        ids = process.stderr.readline().split()
        process.kill()

    def running(id):
        try:
            return ") Z " not in Path(f"/proc/{id}/stat").read_text()
        except OSError:
            return False

    assert len(ids) == 2 and all(map(str.isdigit, ids))
    wait_for(lambda: not any(map(running, ids)))


def test_the_examples_of_the_manual_run():
    torch = pytest.importorskip("torch")
    on_torch, on_device, _ = snippets("runtimes.md")
    Path("on_torch.py").write_text(on_torch)
    network = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())
    sizes = [{0: torch.export.Dim("batch")}]
    torch.export.save(
        torch.export.export(network, (torch.zeros(2, 3, 224, 224),), dynamic_shapes=sizes), "m.pt2"
    )
    np.savez(
        "colours.npz",
        x=np.tile(np.eye(3, dtype=np.uint8)[:, None, None] * 200, (1, 8, 8, 1)),
        y=[0, 1, 2],
    )
    flags = ["--runtime", "python:on_torch.py:scores", "--data", "colours.npz", "--threads", 1]
    assert run_nnfuzz("inspect", "m.pt2", *flags)["accuracy"] == 1

    Path("on_device.py").write_text(on_device)
    Path("device").write_text(
        f"#!{sys.executable}\nimport io, sys, numpy as np\n"
        "x = np.load(io.BytesIO(sys.stdin.buffer.read()))\n"
        "np.save(out := io.BytesIO(), x.mean(axis=(2, 3)))\nsys.stdout.buffer.write(out.getvalue())"
    )
    os.chmod("device", 0o755)
    flags = ["--runtime", "python:on_device.py:scores", "--data", "colours.npz", "--size", 8]
    assert run_nnfuzz("inspect", "device", *flags)["accuracy"] == 1
