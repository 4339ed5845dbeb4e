import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import nnfuzz
import numpy as np
import pytest
import torch
from support import DEMO, HANG, ROOT, commands_in_help, predict, refusal, run_nnfuzz

with np.load(DEMO.seeds) as arrays:
    X, Y = arrays["x"][::5].reshape(-1, 28, 28), arrays["y"][::5]
UNIT = torch.from_numpy(X)[:, None] / 255
DATASET = torch.utils.data.TensorDataset(UNIT, torch.from_numpy(Y))


def python(code, **options):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    return subprocess.Popen([sys.executable, "-c", code], env=environment, text=True, **options)


def test_every_command_has_a_function():
    commands = commands_in_help()
    assert len(commands) >= 16
    assert {name.replace("-", "_") for name in commands} <= set(nnfuzz.__all__)


def test_importing_needs_neither_torch_nor_ray():
    assert python("import sys, nnfuzz; assert not {'torch', 'ray'} & set(sys.modules)").wait() == 0


@pytest.mark.parametrize(
    "seeds",
    [(X, Y), (UNIT, list(Y)), DATASET, torch.utils.data.DataLoader(DATASET, 32), {"x": X, "y": Y}],
    ids=["arrays", "tensor", "dataset", "loader", "mapping"],
)
def test_data_in_memory_gives_the_run_that_its_file_does(seeds):
    np.savez("seeds.npz", x=X, y=Y)
    flags = ["--runs", 2000, "--guide", "nc,margin", "--rotation=-9:20"]
    expected = run_nnfuzz("fuzz", DEMO.model, "--seeds", "seeds.npz", *flags, "--out", "theirs")
    run = nnfuzz.fuzz(DEMO.model, seeds, "run", runs=2000, guide=["nc", "margin"], rotation="-9:20")
    assert (run.digest, run.seeds.used) == (expected["digest"], expected["seeds"]["used"])


def test_findings_are_arrays_that_fail_and_are_data_again():
    nnfuzz.fuzz(DEMO.model, (X, Y), "run", runs=5000, classes=list("abcdefghij"))
    run = nnfuzz.open_run("run")
    found = run.load(per_bucket=0)
    assert len(found) == run.findings > 0 and found.x.dtype == np.uint8
    assert (predict(DEMO.model, found.x) == found.predicted).all()
    assert (found.y == Y[found.seed]).all()
    assert nnfuzz.inspect(DEMO.model, found).accuracy == 0
    assert nnfuzz.replay(run).still_failing == run.findings
    assert nnfuzz.resume(run, runs=6000).inputs == 6000
    assert nnfuzz.merge([run, run], "both").digest == nnfuzz.report(run).digest
    assert pickle.loads(pickle.dumps(run)) == run
    assert run._repr_html_().count("<") == 2 and "nnfuzz report" in run._repr_html_()


def test_the_other_commands_take_their_flags():
    assert nnfuzz.profile(DEMO.model, (X, Y), "p.json").images == len(X)
    assert nnfuzz.coverage(DEMO.model, X, "p.json", kmnc_sections=1).coverage.nbc < 0.01
    nnfuzz.convert(DATASET, "same.npz")
    assert (np.load("same.npz")["x"].squeeze() == X).all()
    nnfuzz.quantize(DEMO.model, "half.onnx", ratio=0.5)
    assert len(nnfuzz.compare([DEMO.model, "half.onnx"], (X, Y)).models) == 2


def test_retrain_takes_several_runs_and_needs_a_referee_to_go_by():
    runs = [nnfuzz.fuzz(DEMO.model, DEMO.seeds, f"r{i}", runs=2000, seed=i) for i in (1, 2)]
    files = DEMO.model, DEMO.seeds, runs, DEMO.seeds, "m.onnx"
    with pytest.raises(nnfuzz.InputError, match="has no referee"):
        nnfuzz.retrain(*files, referee_kept=True)
    result = nnfuzz.retrain(*files, epochs=1, runs=20, threads=1)
    assert result.added + result.held_out == sum(run.buckets for run in runs)


def test_a_module_is_exported_left_alone_and_kept_for_the_run():
    means = torch.stack([UNIT[torch.from_numpy(Y) == k].mean(0).ravel() for k in range(10)])
    module = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Dropout(), torch.nn.Linear(784, 10))
    module[2].load_state_dict({"weight": means, "bias": -(means**2).sum(1) / 2})
    run = nnfuzz.fuzz(module, DATASET, "run", runs=2000)
    assert module.training
    found = run.load(minimize=True)
    answers = module.eval()(torch.from_numpy(found.x).reshape(-1, 784) / 255).argmax(1).numpy()
    assert len(found) > 0 and (answers == found.predicted).all()
    with pytest.raises(nnfuzz.InputError, match="input_shape"):
        nnfuzz.inspect(module, DEMO.seeds)
    assert nnfuzz.inspect(module, DEMO.seeds, input_shape=(1, 28, 28)).accuracy > 0.5


def test_errors_carry_the_message_of_the_executable():
    with pytest.raises(nnfuzz.InputError) as raised:
        nnfuzz.inspect("absent.onnx")
    assert refusal("inspect", "absent.onnx") == f"nnfuzz: {raised.value}\n"
    with pytest.raises(nnfuzz.InputError, match="--no-such"):
        nnfuzz.inspect(DEMO.model, no_such=1)
    with pytest.raises(nnfuzz.InputError, match="normalised already"):
        nnfuzz.inspect(DEMO.model, (UNIT - 0.5, Y))


def test_a_failed_gate_raises_with_the_run():
    with pytest.raises(AssertionError, match="max-broken") as raised:
        nnfuzz.fuzz(DEMO.model, (X, Y), "run", runs=5000, max_broken=0)
    assert raised.value.result.seeds.broken > 0
    assert not nnfuzz.replay("run", max_still_failing=0, check=False).passed


def test_progress_shows_and_ctrl_c_saves_the_run():
    files = str(DEMO.model), str(DEMO.seeds), "run"
    code = f"import nnfuzz; nnfuzz.fuzz(*{files}, time={HANG})"
    # A job in the background inherits an ignored SIGINT.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    with python(listen + code, stderr=subprocess.PIPE) as process:
        assert any("seeds broken" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.stderr.read()
    assert Path("run/report.html").exists()
    assert nnfuzz.open_run("run").stopped == "interrupted"
