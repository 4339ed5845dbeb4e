"""The installs that are cheap to check. packaging/check does the others in full."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from support import DEMO, NNFUZZ, ROOT

PINNED = re.findall(r"onnxruntime==(\S+)", (ROOT / "environment.yml").read_text())[0]


def loaded_runtime(command, environment):
    """The file that the loader opens. The build's own is still there, and must not be the one."""
    traced = {**environment, "LD_DEBUG": "libs"}
    done = subprocess.run(command, env=traced, capture_output=True, text=True, check=True)
    (library,) = re.findall(r"calling init: (.*/libonnxruntime\.so.*)", done.stderr)
    return Path(library).resolve()


def test_the_environment_has_the_pinned_runtime_and_takes_any_order_of_imports():
    script = "import onnxruntime, onnx, onnxruntime.quantization; print(onnxruntime.__version__)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == PINNED
    assert not list(Path(sys.prefix).glob("conda-meta/onnxruntime-[0-9]*"))


def test_dev_replaces_condas_runtime_with_the_pinned_one_and_only_once(tmp_path):
    for folder in ("tools", "env/bin", "env/conda-meta"):
        Path(folder).mkdir(parents=True)
    for tool in map(Path, ["tools/micromamba", "env/bin/python"]):
        tool.write_text(f'#!/bin/sh\necho {tool.name} "$@" >>calls\n')
        tool.chmod(0o755)
    Path("env/conda-meta/onnxruntime-1.26.0-py311_cpu.json").touch()
    Path("env/installed.txt").write_text("cmake\npip:onnxruntime==1.1\n")
    listed = "dependencies:\n  - cmake\n  - pip:\n      - onnxruntime==1.2\n  - numpy  # a note\n"
    Path("wanted.yml").write_text(listed)
    environment = {"PATH": f"{tmp_path}/tools:{os.environ['PATH']}", "NNFUZZ_PREFIX": "env"}
    environment["NNFUZZ_ENVIRONMENT"] = "wanted.yml"
    for _ in range(2):
        subprocess.run([ROOT / "dev", "run", "true"], env=environment, check=True)
    added, removed, piped = (line.split() for line in Path("calls").read_text().splitlines())
    assert (added[1], added[-2:]) == ("install", ["conda-forge", "numpy"])
    assert (removed[1], removed[-1]) == ("remove", "onnxruntime")
    assert (piped[0], piped[-1]) == ("python", "onnxruntime==1.2")
    assert "1.1" not in Path("env/installed.txt").read_text()


def test_cmake_installs_programs_that_need_no_checkout_or_environment(tmp_path):
    Path("prefix/lib/nnfuzz").mkdir(parents=True)
    Path("prefix/lib/nnfuzz/libonnxruntime.so.9.0.0").write_text("from an earlier install")
    subprocess.run(["cmake", "--install", NNFUZZ.parent.parent, "--prefix", "prefix"], check=True)
    bare = {"PATH": str(tmp_path / "prefix/bin")}
    subprocess.run(["nnfuzz", "demo", "--out", "demo"], env=bare, check=True)
    fuzz = ["fuzz", DEMO.model, "--seeds", DEMO.seeds, "--runs", "1000", "--out", "run"]
    subprocess.run(["nnfuzz", *fuzz], env=bare, check=True)
    assert Path("run/report.html").exists()
    carried = tmp_path.resolve() / "prefix/lib/nnfuzz"
    loaded = loaded_runtime(["nnfuzz", "inspect", DEMO.model], bare)
    assert loaded == carried / f"libonnxruntime.so.{PINNED}"
    assert "MIT License" in (carried / "onnxruntime-licence/LICENSE").read_text()
    for program in Path("prefix/bin").iterdir():
        libraries = subprocess.check_output(["ldd", program], text=True)
        assert "not found" not in libraries and f"{ROOT}/" not in libraries
        assert ("libtorch" in libraries) == (program.name == "nnfuzz-learn")
    shutil.rmtree("prefix")  # a gigabyte, if the libraries came along


def test_the_conda_package_requires_what_is_linked_and_no_libtorch():
    ask = "from conda_packages import *; print(*linked_packages(Path(sys.argv[1])), sep='\\n')"
    printed = subprocess.check_output([sys.executable, "-c", ask, NNFUZZ], cwd=ROOT / "packaging")
    names = {line.split()[0] for line in printed.decode().splitlines()}
    assert {"libsqlite", "libpng"} <= names
    assert not any("torch" in name or "onnxruntime" in name for name in names)


def test_the_wheel_is_small_and_runs_in_a_plain_venv(tmp_path):
    subprocess.run([sys.executable, ROOT / "packaging/wheel_package.py", "dist"], check=True)
    (wheel,) = Path("dist").glob("nnfuzz-*-py3-none-manylinux_*.whl")
    assert wheel.stat().st_size < 60e6
    assert not any("libonnxruntime" in name for name in zipfile.ZipFile(wheel).namelist())
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", "venv/bin/python"]
    subprocess.run([*pip, "install", "--quiet", wheel], check=True)
    bare = {"env": {"PATH": str(tmp_path / "venv/bin")}, "capture_output": True, "text": True}
    subprocess.run(["python", "-c", "import nnfuzz; nnfuzz.demo('demo')"], check=True, **bare)
    assert list(Path("demo").glob("*/report.html")) or Path("demo/report.html").exists()
    loaded = loaded_runtime(["nnfuzz", "inspect", DEMO.model], bare["env"])
    assert loaded.is_relative_to(tmp_path.resolve() / "venv")
    libraries = subprocess.check_output(["ldd", "venv/bin/nnfuzz"], text=True)
    assert "not found" not in libraries and sys.prefix not in libraries
    training = subprocess.run(["nnfuzz", "train"], **bare)
    assert training.returncode == 2 and "nnfuzz-learn conda package" in training.stderr
