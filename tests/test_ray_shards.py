"""What nnfuzz.ray asks of its shards, with a stand-in for Ray that runs them here, in turn."""

import importlib
import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import figures
import nnfuzz
import numpy as np
import onnxruntime
import pytest
import squares
from support import DEMO, NNFUZZ

INCIDENTAL = {"run", "profile", "seconds", "serial_seconds", "inputs_per_second"}
OWN = onnxruntime.__version__
OTHER = re.sub(r"\d$", lambda digit: str((int(digit[0]) + 1) % 10), OWN)


@pytest.fixture
def cluster(monkeypatch):
    """`nodes` holds the environment variables of each shard's node, where they differ."""
    nodes = []

    def run(function, *arguments):
        with monkeypatch.context() as node:
            for name, value in (nodes.pop(0) if nodes else {}).items():
                node.setenv(name, str(value))
            return SimpleNamespace(value=function(*arguments), identity=object())

    ray = SimpleNamespace(
        is_initialized=lambda: True,
        put=lambda value: SimpleNamespace(value=value),
        get=lambda reference: reference.value,
        wait=lambda pending, num_returns: (pending[:1], pending[1:]),
        remote=lambda **_: lambda task: SimpleNamespace(remote=lambda *given: run(task, *given)),
    )
    monkeypatch.setitem(sys.modules, "ray", ray)
    module = importlib.import_module("nnfuzz.ray")
    yield SimpleNamespace(nodes=nodes, **{name: getattr(module, name) for name in module.__all__})
    del sys.modules["nnfuzz.ray"], nnfuzz.ray


@pytest.fixture(scope="module")
def subjects(tmp_path_factory):
    """For each task, a model and its data."""
    folder = tmp_path_factory.mktemp("subjects")
    scenes = list(squares.scenes(8, (squares.SIDE, squares.SIDE)))
    images = np.array([image for image, _ in scenes])
    hot = [[int(any(box[0] == c for box in boxes)) for c in range(3)] for _, boxes in scenes]
    np.savez(folder / "tags.npz", x=images, y=hot)
    for number, (image, boxes) in enumerate(scenes):
        squares.save_image(folder / f"photos/{number}.png", image)
        squares.save_image(folder / f"truth/{number}.png", squares.class_mask(image, boxes))
    with np.load(DEMO.seeds) as seeds:
        np.savez(folder / "digits.npz", x=seeds["x"][::10], y=seeds["y"][::10])
    made = {
        head: squares.model(folder / f"{head}.onnx", head) for head in ("yolov8", "mask", "labels")
    }
    drawn = figures.coco_set(folder / "figures", scenes)
    return {
        "instances": (figures.model(folder / "seg.onnx", "seg"), drawn, {}),
        "pose": (figures.model(folder / "pose.onnx", "pose"), drawn, {}),
        "embed": (DEMO.model, folder / "digits.npz", {"task": "embed", "min_similarity": 0.9}),
        "classify": (DEMO.model, folder / "digits.npz", {}),
        "detect": (made["yolov8"], squares.yolo_set(folder / "boxes", scenes), {}),
        "segment": (made["mask"], folder / "photos", {"masks": folder / "truth"}),
        "multilabel": (made["labels"], folder / "tags.npz", {}),
    }


@pytest.fixture(scope="module")
def other_version(tmp_path_factory):
    """A package with this library, changed to state another version."""
    (library,) = Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so*")
    package = tmp_path_factory.mktemp("site") / "onnxruntime"
    (package / "capi").mkdir(parents=True)
    (package / "__init__.py").write_text("raise SystemExit('imported')")
    changed = library.read_bytes().replace(f"{OWN}\0".encode(), f"{OTHER}\0".encode())
    (package / f"capi/libonnxruntime.so.{OTHER}").write_bytes(changed)
    return package


def comparable(value):
    """Without what names a place or a time."""
    if isinstance(value, list):
        return [comparable(each) for each in value]
    if isinstance(value, dict):
        return {key: comparable(each) for key, each in value.items() if key not in INCIDENTAL}
    return re.sub(r"\S*/", "", value) if isinstance(value, str) else value


@pytest.mark.parametrize(
    "task, flags",
    [
        ("classify", {}),
        ("classify", {"max_seeds": 10}),
        ("classify", {"schedule": "frontier", "track": "nc", "train": DEMO.train}),
        ("classify", {"guide": "kmnc", "against": DEMO.model, "optimization": "none"}),
        ("detect", {}),
        ("detect", {"track": "all"}),
        ("segment", {}),
        ("multilabel", {}),
        ("instances", {}),
        ("pose", {}),
        ("embed", {}),
    ],
)
def test_one_shard_searches_as_one_machine_does(cluster, subjects, task, flags):
    model, data, own = subjects[task]
    flags = {"runs": 100, "sample": 20, "threads": 1, "quiet": True, **own, **flags}
    near = nnfuzz.fuzz(model, data, "near", **flags)
    far = cluster.fuzz(model, data, "far", shards=1, **flags)
    assert comparable(far.to_dict()) == comparable(near.to_dict())
    assert bool(far.coverage) == (task in ("classify", "multilabel", "embed") or "track" in flags)


@pytest.mark.parametrize(
    "task", ["classify", "detect", "segment", "multilabel", "instances", "pose", "embed"]
)
def test_shards_sweep_and_check_as_one_machine_does(cluster, subjects, task):
    model, data, own = subjects[task]
    flags = {"conditions": "fog", "threads": 1, "quiet": True, **own}
    near = nnfuzz.sweep(model, data, "near", **flags)
    far = cluster.sweep(model, data, "far", shards=2, **flags)
    assert comparable(far.to_dict()) == comparable(near.to_dict())
    near = nnfuzz.check(model, model, data, "near-check", check=False, **flags)
    far = cluster.check(model, model, data, "far-check", shards=2, check=False, **flags)
    assert comparable(far.to_dict()) == comparable(near.to_dict())


def versions(run):
    return [each.version for each in run.runtimes]


def test_a_call_runs_on_this_pythons_package_and_does_not_import_it(other_version, monkeypatch):
    monkeypatch.delitem(sys.modules, "onnxruntime")
    monkeypatch.syspath_prepend(other_version.parent)
    assert nnfuzz.inspect(DEMO.model).runtime.version == OTHER
    own = Path(onnxruntime.__file__).parent
    flags = {"conditions": "none", "baseline_onnxruntime": own, "check": False}
    assert versions(nnfuzz.check(DEMO.model, DEMO.model, DEMO.seeds, "run", **flags)) == [
        OTHER,
        OWN,
    ]
    monkeypatch.setenv("NNFUZZ_ONNXRUNTIME", str(own))
    assert nnfuzz.inspect(DEMO.model).runtime.version == OWN


def test_a_package_without_a_library_gets_a_warning(monkeypatch, capsys):
    Path("onnxruntime").mkdir()
    Path("onnxruntime/__init__.py").touch()
    monkeypatch.delitem(sys.modules, "onnxruntime")
    monkeypatch.syspath_prepend(os.getcwd())
    assert nnfuzz.inspect(DEMO.model).runtime.version == OWN
    assert "has no libonnxruntime.so" in capsys.readouterr().err


def test_nodes_with_another_version_or_none_run_on_the_drivers(cluster, other_version, capsys):
    cluster.nodes += [{"NNFUZZ_ONNXRUNTIME": other_version}, {"NNFUZZ_ONNXRUNTIME": "/absent"}, {}]
    run = cluster.sweep(DEMO.model, DEMO.seeds, "run", shards=3, conditions="none")
    assert versions(run) == [OWN] and "differ" not in capsys.readouterr().err


def test_a_named_version_reaches_a_node_that_lacks_it(cluster, other_version, monkeypatch):
    Path("linked").symlink_to(other_version)
    sys.modules["ray"].put = lambda value: (
        Path("linked").unlink(missing_ok=True),
        SimpleNamespace(value=value),
    )[1]
    flags = {"conditions": "none", "baseline_onnxruntime": Path("linked"), "check": False}
    run = cluster.check(DEMO.model, DEMO.model, DEMO.seeds, "run", shards=2, **flags)
    assert versions(run) == [OWN, OTHER]


def test_gpu_nodes_keep_their_own_versions_and_the_user_is_told(cluster, other_version):
    Path("nnfuzz").write_text(
        f"#!{sys.executable}\nimport os, sys\n"
        f"os.execv({str(NNFUZZ)!r}, [word for word in sys.argv if word != '--device=cuda'])"
    )
    Path("nnfuzz").chmod(0o755)
    no_gpu = {"NNFUZZ_BIN": os.getcwd()}
    cluster.nodes += [no_gpu, {**no_gpu, "NNFUZZ_ONNXRUNTIME": other_version}]
    flags = {"shards": 2, "conditions": "none", "device": "cuda"}
    [caution] = cluster.sweep(DEMO.model, DEMO.seeds, "run", **flags).cautions
    assert OWN in caution and OTHER in caution
