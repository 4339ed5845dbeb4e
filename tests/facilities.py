import fcntl
import os
import subprocess
import sys
from pathlib import Path

import pytest

BUILD = Path(__file__).resolve().parents[1] / "build"


def lacking(what):
    """Skips the test on a machine that lacks something; CI must lack nothing."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{what}; .ci/setup prepares the machine")
    pytest.skip(what)


def installed(name, requirements, *options, venv=False):
    """The folder build/NAME with these packages, which pip installs on first use. Tests run side by
    side, so one waits while another installs them."""
    folder = BUILD / name
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "installed.txt", "a+") as done:
        fcntl.flock(done, fcntl.LOCK_EX)
        if Path(done.name).read_text() != requirements:
            if venv:
                subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            python = folder / "bin/python" if venv else sys.executable
            options += () if venv else ("--upgrade", "--target", folder)
            (folder / "wanted.txt").write_text(requirements)
            install = ["-m", "pip", "install", "--quiet", "--requirement", folder / "wanted.txt"]
            subprocess.run([python, *install, *options], check=True)
            done.truncate(0)
            done.write(requirements)
    return folder


def requirements(name):
    return Path(__file__).with_name(f"requirements-{name}.txt").read_text()


def runtimes_python():
    """One with OpenVINO and LiteRT."""
    folder = installed("runtimes", requirements("runtimes"), "--no-deps", venv=True)
    return folder / "bin/python"
