"""Data in zip, tar and Parquet files."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from conversion import complaint, convert, put_image
from support import DEMO, ENDLESS, NNFUZZ, ROOT, command, wait_for


@pytest.fixture(autouse=True)
def nothing_stays_unpacked(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    yield
    assert not list((tmp_path / "scratch").glob("nnfuzz-*"))


def tar_of(*members):
    with tarfile.open("a.tar.gz", "w:gz") as archive:
        for name, content, link in members:
            info = tarfile.TarInfo(name)
            info.size, info.linkname = len(content), link
            info.type = tarfile.SYMTYPE if link else tarfile.REGTYPE
            archive.addfile(info, io.BytesIO(content))
    return "a.tar.gz"


@pytest.mark.parametrize("kind", ["zip", "gztar", "tar", "xztar"])
def test_an_archive_reads_as_its_folder_does(kind):
    for part in ("train", "test"):
        for level, name in enumerate(["cat", "żółw"]):
            put_image(Path(f"all/set/{part}/{name}/é.png"), level + len(part))
    one = convert(shutil.make_archive("one", kind, "all/set", "test"))
    assert one.summary["class_names"] == ["cat", "żółw"] and one.x[:, 0, 0, 0].tolist() == [4, 5]
    both = Path(shutil.make_archive("both", kind, "all")).name
    assert f"{both}:set/test" in complaint(both)
    for part in ("test", "set/test"):
        np.testing.assert_array_equal(convert(f"{both}:{part}").x, one.x)
    assert "holds no" in complaint(f"{both}:val")


def test_nothing_is_written_outside(tmp_path):
    put_image(Path("a.png"))
    image, outside = Path("a.png").read_bytes(), tmp_path / "outside"
    outside.mkdir()
    for name in ("../../../outside/a.png", f"{outside}/a.png"):
        assert "lies outside" in complaint(tar_of((name, image, "")))
    found = convert(tar_of(("link", b"", str(outside)), ("link/a.png", image, "")))
    assert "1 link" in found.console
    assert not any(outside.iterdir())


def test_unpacking_is_bounded_and_damage_is_named():
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.png", bytes(300 << 20))
    assert "more than its limit" in complaint("a.zip")
    whole = Path(tar_of(("a.png", os.urandom(200_000), ""))).read_bytes()
    Path("a.tar.gz").write_bytes(whole[:100_000])
    assert "a.tar.gz: is cut short" in complaint("a.tar.gz")


def test_an_error_names_its_true_cause():
    put_image(Path("set/a.png"))
    image = Path("set/a.png").read_bytes()
    whole = Path(shutil.make_archive("whole", "zip", "set")).read_bytes()
    locked = bytearray(whole)
    locked[6] = locked[whole.index(b"PK\1\2") + 8] = 1
    for content, cause in [
        (whole[:-30], "incomplete zip archive"),
        (locked, "password"),
        (b"<!DOCTYPE html><p>Sign in", "web page"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        (b"7z\xbc\xaf\x27\x1c", "7z or RAR"),
        (b"", "is empty"),
    ]:
        Path("a.zip").write_bytes(content)
        assert cause in complaint("a.zip")
    assert "too long a name" in complaint(tar_of(("a" * 300 + ".png", image, "")))
    assert "a file and a folder" in complaint(tar_of(("a", image, ""), ("a/b.png", image, "")))
    found = convert(tar_of(("a.png", image, ""), ("b.png", image[:40], "")))
    assert "skipped a.tar.gz:b.png" in found.console
    assert "a.tar.gz:b.png: is a damaged PNG" in complaint(tar_of(("b.png", image[:40], "")))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGHUP])
def test_a_killed_run_leaves_no_unpacked_copy(how):
    archive = tar_of(("seeds.npz", DEMO.seeds.read_bytes(), ""))
    flags = ["--seeds", archive, "--runs", ENDLESS, "--threads", 1, "--out", "run"]
    with subprocess.Popen(command("fuzz", DEMO.model, *flags), start_new_session=True) as process:
        wait_for(lambda: process.poll() is not None or list(Path("scratch").glob("*/data/*")))
        os.killpg(process.pid, how)
    assert process.returncode == -how
    wait_for(lambda: not list(Path("scratch").glob("nnfuzz-*")))


PARQUET = """
import sys, pyarrow, pyarrow.parquet, nnfuzz
images = [{"bytes": open(f"{i}.png", "rb").read(), "path": None} for i in range(3)]
table = pyarrow.table({"img": images, "kind": [1, 0, 1]}, metadata={"huggingface": sys.argv[1]})
for shard in (0, 1):
    pyarrow.parquet.write_table(table, f"data/test-0000{shard}-of-00002.parquet")
nnfuzz.convert("data", "numbers.npz")
nnfuzz.convert("data/test-00000-of-00002.parquet", "names.npz", classes=["dog", "cat"])
"""


def test_parquet_through_python(extra_python):
    Path("data").mkdir()
    for i in range(3):
        put_image(Path(f"{i}.png"), i)
    stated = json.dumps({"info": {"features": {"kind": {"names": ["cat", "dog"]}}}})
    paths = {"PYTHONPATH": f"{ROOT}/python:{extra_python}", "NNFUZZ_BIN": str(NNFUZZ.parent)}
    subprocess.run([sys.executable, "-c", PARQUET, stated], env=os.environ | paths, check=True)
    assert np.load("numbers.npz")["y"].tolist() == [1, 0, 1] * 2
    assert np.load("names.npz")["y"].tolist() == [0, 1, 0]
    assert np.load("names.npz")["x"][:, 0, 0, 0].tolist() == [0, 1, 2]
    assert "Python package" in complaint("data/test-00000-of-00002.parquet")
