import os
import shutil
from pathlib import Path

import pytest
from browser import Browser
from facilities import installed, lacking, requirements
from support import DEMO, run_nnfuzz


@pytest.fixture(scope="session")
def shared_data():
    """The folder of reference data; skips the test where there is none."""
    folder = os.environ.get("NNFUZZ_DATA")
    if not folder:
        pytest.skip("NNFUZZ_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """Keeps the records of stored modules out of the user's home."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory):
    """A finished run on the demo's model, and its summary. Tests must not change it."""
    out = tmp_path_factory.mktemp("demo") / "run"
    summary = run_nnfuzz(
        "fuzz",
        DEMO.model,
        "--seeds",
        DEMO.seeds,
        "--train",
        DEMO.train,
        "--runs",
        30000,
        "--out",
        out,
    )
    return out, summary


@pytest.fixture(scope="session")
def extra_python():
    """A folder for Python's path, with the packages of requirements-extra.txt."""
    return installed("extra-packages", requirements("extra"), "--no-deps")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        lacking("Chromium is not installed")
    browser = Browser(program, tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()
