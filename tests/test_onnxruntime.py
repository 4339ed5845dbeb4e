"""Which ONNX Runtime runs a model: the default, one that the user names, and two at once."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from facilities import installed
from support import DEMO, call, predict, refusal, run_nnfuzz

OLDEST, TOO_OLD = "1.20.0", "1.19.2"
CLEAN = ["--data", DEMO.seeds, "--conditions", "none", "--out", "run"]


def packages_with(version):
    return installed(f"onnxruntimes/{version}", f"onnxruntime=={version}", "--no-deps")


@pytest.fixture(scope="module")
def oldest():
    [library] = packages_with(OLDEST).glob("onnxruntime/capi/libonnxruntime.so*")
    return library


def versions(summary):
    return [one["version"] for one in summary["runtimes"]]


def version_used(*flags, **options):
    [version] = versions(run_nnfuzz("sweep", DEMO.model, *CLEAN, "--force", *flags, **options))
    return version


def environment_with(package, folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    if package:
        (next(Path(folder).glob("lib/*/site-packages")) / "onnxruntime").symlink_to(package)
    return Path(folder)


def test_the_default_is_the_package_that_was_installed_with_it():
    assert version_used() == onnxruntime.__version__
    assert f"ONNX Runtime {onnxruntime.__version__}" in call("--version").stdout


def test_it_may_be_named_by_its_library_its_python_or_a_folder(oldest):
    package = oldest.parents[1]
    environment = environment_with(package, "my [old] env")
    programs = environment / "bin"
    for place in (oldest, programs / "python", programs, environment, package, package.parent):
        assert version_used("--onnxruntime", place) == OLDEST, place
    path = {**os.environ, "PATH": f"{environment.resolve()}/bin"}
    assert version_used("--onnxruntime", "python3", env=path) == OLDEST
    named = {**os.environ, "NNFUZZ_ONNXRUNTIME": str(oldest)}
    assert version_used(env=named) == OLDEST
    assert version_used("--onnxruntime", sys.executable, env=named) == onnxruntime.__version__


def test_a_named_runtime_is_the_only_one_that_is_loaded(oldest):
    broken = {**os.environ, "NNFUZZ_ONNXRUNTIME": "nowhere"}
    call("quantize", DEMO.model, "--out", "half.onnx", env=broken)
    flags = ["--seeds", DEMO.seeds, "--train", DEMO.train, "--runs", 3000, "--onnxruntime", oldest]
    for more in (["--guide", "kmnc"], ["--against", "half.onnx"]):
        summary = run_nnfuzz(
            "fuzz", DEMO.model, *flags, *more, "--out", "run", "--force", env=broken
        )
        assert set(versions(summary)) == {OLDEST}


def test_a_check_runs_two_versions_and_records_both(oldest):
    arguments = ["check", DEMO.model, "--baseline", DEMO.model, *CLEAN, "--tolerance", "5%"]
    text = call(*arguments, "--baseline-onnxruntime", oldest).stdout
    assert OLDEST in text and onnxruntime.__version__ in text
    # One file on two runtimes is not known to be harmless before it has been run.
    assert "identical" not in text
    assert versions(run_nnfuzz("report", "run")) == [onnxruntime.__version__, OLDEST]
    assert versions(run_nnfuzz(*arguments, "--force", "--onnxruntime", oldest)) == [OLDEST] * 2


def test_a_replacement_is_not_replayed_on_another_version_unasked(oldest):
    flags = ["--seeds", DEMO.seeds, "--runs", 2000, "--out", "run", "--onnxruntime", oldest]
    findings = run_nnfuzz("fuzz", DEMO.model, *flags)["findings"]
    again = ["replay", "run", "--model", DEMO.model]
    assert f"ran on ONNX Runtime {OLDEST}" in refusal(*again)
    assert run_nnfuzz(*again, "--onnxruntime", oldest)["still_failing"] == findings > 0


def test_a_merged_run_tells_of_its_shards_versions(oldest):
    flags = ["--data", DEMO.seeds, "--conditions", "none"]
    call("sweep", DEMO.model, *flags, "--shard", "1/2", "--out", "one", "--onnxruntime", oldest)
    call("sweep", DEMO.model, *flags, "--shard", "2/2", "--out", "two")
    [caution] = run_nnfuzz("merge", "one", "two", "--out", "run")["cautions"]
    assert OLDEST in caution and onnxruntime.__version__ in caution


def test_a_run_goes_on_only_with_the_versions_that_it_named(oldest):
    flags = ["--seeds", DEMO.seeds, "--against", DEMO.model, "--runs", 200, "--out", "run"]
    call("fuzz", DEMO.model, *flags, "--against-onnxruntime", oldest)
    message = refusal("resume", "run", "--runs", 400)
    assert f"ran on ONNX Runtime {OLDEST}" in message
    assert f"give --against-onnxruntime {oldest}" in message
    assert f"not on {OLDEST}" in refusal("resume", "run", "--runs", 400, "--onnxruntime", oldest)
    again = run_nnfuzz("resume", "run", "--runs", 400, "--against-onnxruntime", oldest)
    assert again["inputs"] == 400
    call("replay", "run", "--against-onnxruntime", sys.executable)


def test_a_run_that_named_none_goes_on_with_another_and_says_so(oldest):
    call("fuzz", DEMO.model, "--seeds", DEMO.seeds, "--runs", 200, "--out", "run")
    assert f"goes on with {OLDEST}" in call("replay", "run", "--onnxruntime", oldest).stderr
    warned = call("resume", "run", "--runs", 400, "--onnxruntime", oldest).stderr
    [caution] = run_nnfuzz("report", "run")["cautions"]
    assert f"goes on with {OLDEST}" in caution and caution in warned


def test_the_summary_names_the_version_and_its_hints_can_be_run(oldest):
    flags = ["--seeds", DEMO.seeds, "--runs", 2000, "--out", "run", "--onnxruntime", oldest]
    text = call("fuzz", DEMO.model, *flags).stdout
    assert f"onnxruntime {OLDEST}" in text
    assert "still fail" in call(*text.split("Replay:")[1].splitlines()[0].split()[1:]).stdout
    assert "only if you trust that path" in call("report", "run").stdout


def test_the_newest_ir_version_runs_and_an_old_runtime_says_why_not(oldest):
    model = onnx.load(DEMO.model)
    model.ir_version = 14
    onnx.save(model, "new.onnx")
    with np.load(DEMO.seeds) as seeds:
        expected = (predict(DEMO.model, seeds["x"]) == seeds["y"]).mean()
    assert run_nnfuzz("inspect", "new.onnx", "--data", DEMO.seeds)["accuracy"] == expected
    message = refusal("inspect", "new.onnx", "--onnxruntime", oldest)
    assert f"has IR version 14, and ONNX Runtime {OLDEST} reads up to 10" in message


def test_a_wrong_place_gets_its_cause():
    Path("empty").mkdir()
    Path("libonnxruntime.so").write_text("not a library")
    causes = {
        "gone/libonnxruntime.so": "no such file",
        "empty": "holds no ONNX Runtime",
        "libonnxruntime.so": "cannot be loaded as ONNX Runtime",
        DEMO.model: "cannot be loaded as ONNX Runtime",
        Path(sys.prefix) / "lib/libz.so.1": "OrtGetApiBase",
        environment_with(None, "bare") / "bin/python": "is not a Python with the onnxruntime",
        packages_with(TOO_OLD): f"is ONNX Runtime {TOO_OLD}, and nnfuzz needs 1.20 or later",
    }
    for place, cause in causes.items():
        message = refusal("sweep", DEMO.model, *CLEAN, "--onnxruntime", place)
        assert cause in message and message.count("\n") == 1, message
        assert not Path("run").exists()


def test_a_gpu_needs_the_gpu_package():
    assert "onnxruntime-gpu" in refusal("inspect", DEMO.model, "--device", "cuda")


def test_the_runtime_keeps_no_telemetry():
    home = Path("home").resolve()
    home.mkdir()
    call("inspect", DEMO.model, env={"HOME": str(home), "TMPDIR": str(home)})
    assert list(home.iterdir()) == []
