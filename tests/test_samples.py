"""What earlier releases stored still opens. Samples are never made again; a new format adds one."""

import shutil

import pytest
from support import SAMPLES, export, predict, run_nnfuzz

RUN_DIGESTS = {"mutation": "75a3c4be9c6b1742", "against": "38a1a7982a253111"}


@pytest.fixture
def stored():
    return shutil.copytree(SAMPLES / "format-1", "stored")


@pytest.mark.parametrize("name", RUN_DIGESTS)
def test_a_stored_run_reports_exports_replays_and_resumes(stored, name):
    run = f"{stored}/{name}"
    summary = run_nnfuzz("report", run)
    assert summary["digest"] == RUN_DIGESTS[name]
    found = export(run, "--per-bucket", 0)
    assert len(found["x"]) == summary["findings"] > 0
    assert (predict(f"{stored}/model.onnx", found["x"]) == found["predicted"]).all()
    assert len(export(run, "--what", "corpus")["x"]) == summary["corpus"]
    assert run_nnfuzz("replay", run)["still_failing"] == summary["findings"]
    assert run_nnfuzz("resume", run, "--runs", 2000)["findings"] > summary["findings"]


def test_stored_marks_are_honoured(stored):
    everything = export(f"{stored}/mutation", "--per-bucket", 0)["id"]
    marked = export(f"{stored}/mutation", "--per-bucket", 0, "--marks", f"{stored}/marks.json")[
        "id"
    ]
    assert list(marked) == list(everything[1:])


def test_a_stored_profile_still_measures(stored):
    flags = [f"{stored}/model.onnx", "--data", f"{stored}/seeds.npz"]
    then = run_nnfuzz("coverage", *flags, "--profile", f"{stored}/profile.json")["coverage"]
    now = run_nnfuzz("coverage", *flags, "--train", f"{stored}/seeds.npz")["coverage"]
    assert then["kmnc"] == pytest.approx(now["kmnc"], abs=1e-3) and then["kmnc"] > 0
