"""The installs that are cheap to check. packaging/check does the others in full."""

import shutil
import subprocess
import sys
from pathlib import Path

from support import DEMO, NNFUZZ, ROOT


def test_cmake_installs_programs_that_need_no_checkout_or_environment(tmp_path):
    subprocess.run(["cmake", "--install", NNFUZZ.parent.parent, "--prefix", "prefix"], check=True)
    bare = {"PATH": str(tmp_path / "prefix/bin")}
    subprocess.run(["nnfuzz", "demo", "--out", "demo"], env=bare, check=True)
    fuzz = ["fuzz", DEMO.model, "--seeds", DEMO.seeds, "--runs", "1000", "--out", "run"]
    subprocess.run(["nnfuzz", *fuzz], env=bare, check=True)
    assert Path("run/report.html").exists()
    for program in Path("prefix/bin").iterdir():
        libraries = subprocess.check_output(["ldd", program], text=True)
        assert "not found" not in libraries and f"{ROOT}/" not in libraries
        assert ("libtorch" in libraries) == (program.name == "nnfuzz-learn")
    shutil.rmtree("prefix")  # a gigabyte, if the libraries came along


def test_the_conda_package_requires_what_is_linked_and_no_libtorch():
    ask = "from conda_packages import *; print(*linked_packages(Path(sys.argv[1])), sep='\\n')"
    printed = subprocess.check_output([sys.executable, "-c", ask, NNFUZZ], cwd=ROOT / "packaging")
    names = {line.split()[0] for line in printed.decode().splitlines()}
    assert {"onnxruntime-cpp", "libsqlite", "libpng"} <= names
    assert not any("torch" in name for name in names)


def test_the_wheel_is_small_and_runs_in_a_plain_venv(tmp_path):
    subprocess.run([sys.executable, ROOT / "packaging/wheel_package.py", "dist"], check=True)
    (wheel,) = Path("dist").glob("nnfuzz-*-py3-none-manylinux_*.whl")
    assert wheel.stat().st_size < 60e6
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", "venv/bin/python"]
    subprocess.run([*pip, "install", "--quiet", wheel], check=True)
    bare = {"env": {"PATH": str(tmp_path / "venv/bin")}, "capture_output": True, "text": True}
    subprocess.run(["python", "-c", "import nnfuzz; nnfuzz.demo('demo')"], check=True, **bare)
    assert list(Path("demo").glob("*/report.html")) or Path("demo/report.html").exists()
    libraries = subprocess.check_output(["ldd", "venv/bin/nnfuzz"], text=True)
    assert "not found" not in libraries and sys.prefix not in libraries
    training = subprocess.run(["nnfuzz", "train"], **bare)
    assert training.returncode == 2 and "nnfuzz-learn conda package" in training.stderr
