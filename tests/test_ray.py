import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from facilities import lacking
from nnfuzz._shipping import pack, unpack
from PIL import Image
from support import DEMO, NNFUZZ, ROOT, run_nnfuzz

ISOLATE = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
RUNS = 30000


@pytest.fixture
def ray_python():
    """Made on first use, in build/ray."""
    tools = all(map(shutil.which, ["unshare", "ip", "mount"]))
    if not tools or subprocess.run([*ISOLATE, "true"]).returncode != 0:
        lacking("no network namespace can be made here")
    folder = ROOT / "build/ray"
    if not (folder / "bin/ray").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        install = ["-m", "pip", "install", "--quiet", "--no-compile", "--requirement"]
        wanted = ROOT / "tests/requirements-ray.txt"
        subprocess.run([folder / "bin/python", *install, wanted], check=True)
    return folder / "bin/python"


def test_a_cluster_that_loses_a_worker_gives_the_digest_of_local_shards(ray_python):
    for file in vars(DEMO).values():
        shutil.copy(file, ".")
    environment = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(ROOT / "python"),
        "NNFUZZ_BIN": str(NNFUZZ.parent),
    }
    script = [ray_python, ROOT / "tests/ray_cluster.py", str(RUNS)]
    subprocess.run([*ISOLATE, *script], env=environment, check=True, timeout=400)
    outcome = json.loads(Path("outcome.json").read_text())
    assert outcome["nodes"] == ["127.0.0.1"] * 2
    assert len(outcome["killed"]) == 1
    assert sorted(outcome["starts"]) == sorted(["1/3", "2/3", "3/3", *outcome["killed"]])
    assert "wild" in outcome["error"]

    flags = ["--seeds", DEMO.seeds, "--train", DEMO.train, "--guide", "kmnc", "--runs", RUNS]
    for shard in "123":
        run_nnfuzz("fuzz", DEMO.model, *flags, "--shard", f"{shard}/3", "--out", shard)
    local = run_nnfuzz("merge", *"123", "--out", "local")
    assert local["findings"] > 0
    for key in ("digest", "findings", "inputs", "coverage"):
        assert outcome["run"][key] == local[key]
    assert run_nnfuzz("replay", "run")["still_failing"] == local["findings"]


@pytest.mark.parametrize("data", ["classes", "labels.csv", "x_test.npy", "parts.npz:test"])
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

    files, places = pack({"model": "split.onnx", "seeds": data})
    assert not any("unrelated" in name for name in files)
    unpack(files, Path("far"))
    there = run_nnfuzz("inspect", *places["model"], "--data", *places["seeds"], cwd="far")
    assert there["images"] == len(x)
    assert (
        there["accuracy"] == run_nnfuzz("inspect", "split.onnx", "--data", data)["accuracy"] > 0.9
    )
