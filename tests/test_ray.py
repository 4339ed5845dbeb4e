import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
import squares
from facilities import installed, lacking, requirements
from graphs import damaged, weighted_nodes
from nnfuzz._shipping import pack, unpack
from PIL import Image
from support import DEMO, ENDLESS, HANG, NNFUZZ, ROOT, refusal, run_nnfuzz

ISOLATE = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
RUNS = 30000


@pytest.fixture
def ray_python():
    tools = all(map(shutil.which, ["unshare", "ip", "mount"]))
    if not tools or subprocess.run([*ISOLATE, "true"]).returncode != 0:
        lacking("no network namespace can be made here")
    return installed("ray", requirements("ray"), "--no-compile", venv=True) / "bin/python"


def test_a_cluster_that_loses_a_worker_and_a_node_gives_the_digest_of_local_shards(ray_python):
    for file in vars(DEMO).values():
        shutil.copy(file, ".")
    onnx.save(onnx.load(DEMO.model), "lenet.onnx", save_as_external_data=True, location="w.data")
    damaged(DEMO.model, weighted_nodes(DEMO.model)[1], "other.onnx")
    Path("names.txt").write_text("\n".join("abcdefghij"))
    environment = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(ROOT / "python"),
        "NNFUZZ_BIN": str(NNFUZZ.parent),
    }
    script = [ray_python, ROOT / "tests/ray_cluster.py", str(RUNS), str(ENDLESS)]
    subprocess.run([*ISOLATE, *script], env=environment, check=True, timeout=2 * HANG)
    outcome = json.loads(Path("outcome.json").read_text())
    assert outcome["nodes"] == ["127.0.0.1"] * 2
    assert len(outcome["killed"]) == 2
    assert Counter(outcome["starts"]) >= Counter(["1/3", "2/3", "3/3", *outcome["killed"]])
    assert outcome["check"]["clean"]["change"]["images"] == 500
    assert outcome["check"]["verdict"] in Path("check.md").read_text()
    assert "wild" in outcome["error"]

    flags = ["--seeds", DEMO.seeds, "--train", DEMO.train, "--guide", "kmnc", "--runs", RUNS]
    flags += ["--against", "other.onnx", "--classes", "names.txt", "--sample", 300]
    for shard in "123":
        run_nnfuzz("fuzz", DEMO.model, *flags, "--shard", f"{shard}/3", "--out", shard)
    local = run_nnfuzz("merge", *"123", "--out", "local")
    assert local["findings"] > 0
    for key in ("digest", "findings", "inputs", "coverage"):
        assert outcome["run"][key] == local[key]
    assert run_nnfuzz("replay", "run")["still_failing"] == local["findings"]
    assert outcome["run"]["against"][0]["clean"]["by_class"][0]["name"] == "a"
    assert "an input" in refusal("export", "run", "--force", "--out", "seeds.npz")


@pytest.mark.parametrize(
    "data",
    ["classes", "labels.csv", "lists/up.csv", "lists/absolute.csv", "x_test.npy", "parts.npz:test"],
)
def test_inputs_travel_with_the_files_that_they_need(data):
    seeds = np.load(DEMO.seeds)
    x, y = seeds["x"][::10].squeeze(), seeds["y"][::10]
    rows = ["file,label"]
    for i, (image, label) in enumerate(zip(x, y, strict=True)):
        Path(f"classes/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"classes/{label}/{i}.png")
        rows.append(f"classes/{label}/{i}.png,{label}")
    Path("labels.csv").write_text("\n".join(rows))
    np.save("x_test.npy", x)
    np.save("y_test.npy", y)
    np.savez("parts.npz", x_test=x, y_test=y, x_train=x[:2], y_train=y[:2])
    Path("unrelated.txt").write_text("stays here")
    onnx.save(onnx.load(DEMO.model), "split.onnx", save_as_external_data=True, location="w.data")

    Path("lists").mkdir()
    Path("lists/up.csv").write_text("\n../".join(rows))
    Path("lists/absolute.csv").write_text(f"\n{Path.cwd()}/".join(rows))

    def fuzz(root, *flags, **options):
        model, seeds = (f"{root}{Path.cwd()}/{name}" for name in ("split.onnx", data))
        return run_nnfuzz("fuzz", model, "--seeds", seeds, "--runs", 100, *flags, **options)

    files = fuzz("", "--out", "near", "--list-inputs")["inputs"]
    assert not any("unrelated" in name for name in files)
    parcels = list(pack(files, [os.path.abspath(data)], size=5000))
    assert max(sum(len(piece or b"") for _, piece in parcel) for parcel in parcels) <= 5000
    near = fuzz("", "--out", "near")
    unpack(parcels, Path("far"))
    shutil.rmtree("classes")
    far = fuzz("far", "--out", "run", env={"NNFUZZ_FILE_ROOT": "far"})
    assert far["seeds"]["given"] == len(x) and far["digest"] == near["digest"]


def test_a_detectors_labels_travel_with_its_photos():
    model, data = squares.model("model.onnx"), squares.yolo_set("data", squares.scenes(4))

    def sweep(root, *flags, **options):
        files = [f"{root}{model.absolute()}", "--data", f"{root}{data.absolute()}"]
        return run_nnfuzz("sweep", *files, "--conditions", "fog", *flags, **options)

    files = sweep("", "--out", "near", "--list-inputs")["inputs"]
    near = sweep("", "--out", "near")
    unpack(pack(files, [os.path.abspath(data)]), Path("far"))
    shutil.rmtree(data)
    far = sweep("far", "--out", "run", env={"NNFUZZ_FILE_ROOT": "far"})
    assert far["measure"] == "map" and far["conditions"] == near["conditions"]
