import os
import subprocess
import sys
from pathlib import Path

import pytest


def lacking(what):
    """Skips the test on a machine that lacks something; CI must lack nothing."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{what}; .ci/setup prepares the machine")
    pytest.skip(what)


def runtimes_python():
    """One with OpenVINO and LiteRT, made on first use in build/runtimes."""
    wanted = Path(__file__).with_name("requirements-runtimes.txt")
    folder = wanted.resolve().parents[1] / "build/runtimes"
    done = folder / "installed.txt"
    if not done.exists() or done.read_text() != wanted.read_text():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        install = ["-m", "pip", "install", "--quiet", "--no-deps", "--requirement", wanted]
        subprocess.run([folder / "bin/python", *install], check=True)
        done.write_text(wanted.read_text())
    return folder / "bin/python"
