"""What earlier releases stored still opens. Samples are never made again; a new format adds one."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import SAMPLES, export, predict, run_nnfuzz
from tints import tinted

RUN_DIGESTS = {
    "format-1/mutation": "75a3c4be9c6b1742",
    "format-1/against": "38a1a7982a253111",
    "format-2/mutation": "75a3c4be9c6b1742",
    "format-2/against": "38a1a7982a253111",
    "format-2/real": "89c6dac1e40bbf77",
    "format-2/sweep": "1b2769a98ed49fc1",
    "format-2/check": "19f6f14304954c8b",
    "format-4/mutation": "b4c816df80592e9a",
    "format-4/check": "19f6f14304954c8b",
}
TARGET_DIGESTS = {
    "format-3/detect": "290fc61617746698",
    "format-3/segment": "346c5535631a8dae",
    "format-3/multilabel": "ade613c10a81ffe2",
    "format-3/sweep": "d3d86081824f1b96",
    "format-4/detect": "2dd6f98a37ec61f2",
    "format-4/segment": "aacfad1150bdc80f",
    "format-4/multilabel": "c8660529a4e4cc9c",
    "format-4/photos": "05bb99501356f377",
    # Their photos are JPEG, WebP and PNG files, which must keep decoding to the same pixels.
    "format-5/sweep": "07c2da6ba699408f",
    "format-5/segment": "c9e47f28052d1c93",
    # The first has the earlier rain, and changes its letterboxes' bars; the second has neither.
    "format-5/rain": "7babc3737611eff6",
    "format-6/rain": "1fc9f67c04595da1",
}
# Each with its main measure, and the mean of that.
FIGURE_DIGESTS = {
    "instances": ("404909de2232992d", "mask_map", 0.505),
    "pose": ("404909de2232992d", "keypoint_map", 0.505),
    "depth": ("a788e3ec6ce015b0", "similarity", 0.9509),
}


@pytest.fixture
def stored():
    """The folder of format 1, whose model and seeds the later samples use too."""
    return shutil.copytree(SAMPLES, "stored") + "/format-1"


@pytest.mark.parametrize("name", RUN_DIGESTS)
def test_a_stored_run_reports_exports_replays_and_resumes(stored, name):
    run = Path("stored", name)
    before = (run / "run.sqlite").read_bytes()
    summary = run_nnfuzz("report", run)
    assert summary["digest"] == RUN_DIGESTS[name]
    found = export(run, "--per-bucket", 0)
    assert len(found["x"]) == summary["findings"] > 0
    model = Path(stored, Path(summary["model"]).name)
    assert (predict(model, found["x"]) == found["predicted"]).all()
    if "corpus" in summary:
        assert len(export(run, "--what", "corpus")["x"]) == summary["corpus"]
    assert run_nnfuzz("replay", run)["still_failing"] == summary["findings"]
    assert (run / "run.sqlite").read_bytes() == before
    resumed = run_nnfuzz("resume", run, "--runs", 2000, code=int("verdict" in summary))
    assert resumed["findings"] >= summary["findings"] + (summary["stopped"] != "done")
    assert set(found["id"]) <= set(export(run, "--per-bucket", 0)["id"])


@pytest.mark.parametrize(
    ("release", "name"),
    [("release-1", name) for name in ["kmnc", "margin", "against", "colour", "generated"]]
    + [("release-2", name) for name in ["frontier", "margin", "against", "real", "sweep", "check"]]
    + [("release-2", name) for name in ["generated", "detect", "detect-sweep", "segment"]],
)
def test_the_runs_of_earlier_releases_open_whole(shared_data, release, name):
    for folder in {"release-1", release}:
        shutil.copytree(shared_data.parent / folder, folder, copy_function=shutil.copyfile)
    Path("data").symlink_to(shared_data)
    run = Path(release, name)
    run.chmod(0o755)
    expected = json.loads(Path(release, "expected.json").read_text())[name]
    summary = run_nnfuzz("report", run)
    assert summary["digest"] == expected["digest"]
    images = sorted(x.tobytes() for x in export(run, "--per-bucket", 0)["x"])
    assert hashlib.sha256(b"".join(images)).hexdigest() == expected["pixels"]
    replayed = run_nnfuzz("replay", run)
    # How many of an int8 model's findings replay depends on the CPU's kernels.
    assert replayed["replayed" if name == "against" else "still_failing"] == len(images)
    total = summary["inputs"] + 100
    resumed = run_nnfuzz("resume", run, "--runs", total, code=int("verdict" in summary))
    assert resumed["inputs"] >= total or resumed["stopped"] == "done"
    assert set(images) <= {x.tobytes() for x in export(run, "--per-bucket", 0)["x"]}


@pytest.mark.parametrize("name", FIGURE_DIGESTS)
def test_stored_masks_points_and_values_still_open(stored, name):
    run, (digest, measure, value) = Path("stored/format-6", name), FIGURE_DIGESTS[name]
    summary = run_nnfuzz("report", run)
    assert (summary["digest"], summary["measure"]) == (digest, measure)
    assert summary["mean_accuracy"] == pytest.approx(value, abs=1e-4)
    assert run_nnfuzz("replay", run)["still_failing"] == summary["findings"] > 0
    run_nnfuzz("export", run, "--out", "found")
    if name != "depth":
        labels = json.loads(Path("found/annotations.json").read_text())["annotations"]
        assert all({"segmentation", "keypoints"} & one.keys() for one in labels) and labels


@pytest.mark.parametrize("name", TARGET_DIGESTS)
def test_stored_boxes_masks_and_tags_still_open(stored, name):
    run = Path("stored", name)
    summary = run_nnfuzz("report", run)
    assert summary["digest"] == TARGET_DIGESTS[name]
    found = export(run, "--per-bucket", 0)
    assert len(found["label_set" if "multilabel" in name else "box"]) == summary["findings"] > 0
    assert run_nnfuzz("replay", run)["still_failing"] == summary["findings"]
    # The first write upgrades the run, and must change none of its results.
    code = int("verdict" in summary)
    upgraded = run_nnfuzz("resume", run, "--runs", summary["inputs"], code=code)
    for key in ("digest", "kinds", "buckets", "objects", "change", "clean"):
        assert upgraded.get(key) == summary.get(key)
    more = summary["inputs"] + 6
    resumed = run_nnfuzz("resume", run, "--runs", more, code=code)
    assert resumed["inputs"] >= (summary["inputs"] if summary["stopped"] == "done" else more)


@pytest.mark.parametrize(
    ("name", "changes_bars"), [("format-5/rain", True), ("format-6/rain", False)]
)
def test_a_resumed_sweep_keeps_its_own_conditions(stored, name, changes_bars):
    run = Path("stored", name)
    summary = run_nnfuzz("resume", run, "--runs", 1000)
    assert (summary["stopped"], summary["digest"]) == (
        "done",
        "6dcf4abeedfa843a" if changes_bars else "0321ae65e3364f06",
    )
    assert {one["name"] for one in summary["conditions"]} == {"rain", "tilt", "low_light"}
    bars = export(run, "--per-bucket", 0)["x"][:, :8]
    assert (bars != 114).any() == changes_bars


def test_stored_marks_are_honoured(stored):
    everything = export(f"{stored}/mutation", "--per-bucket", 0)["id"]
    marked = export(f"{stored}/mutation", "--per-bucket", 0, "--marks", f"{stored}/marks.json")
    assert list(marked["id"]) == list(everything[1:])


def test_a_stored_profile_still_measures(stored):
    flags = [f"{stored}/model.onnx", "--data", f"{stored}/seeds.npz"]
    then = run_nnfuzz("coverage", *flags, "--profile", f"{stored}/profile.json")["coverage"]
    now = run_nnfuzz("coverage", *flags, "--train", f"{stored}/seeds.npz")["coverage"]
    assert then["kmnc"] == pytest.approx(now["kmnc"], abs=1e-3) and then["kmnc"] > 0


def test_a_stored_module_still_runs():
    np.savez("set.npz", x=tinted([0, 1, 2]), y=[0, 1, 2])
    flags = [SAMPLES / "means-v1.module", "--runtime", "pytorch", "--data", "set.npz"]
    assert run_nnfuzz("inspect", *flags)["accuracy"] == 1
