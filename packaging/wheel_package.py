"""Packs build/bin/nnfuzz, its libraries and the Python package as a wheel.

ONNX Runtime is not among those libraries: the program loads it from the onnxruntime package.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PREFIX = Path(sys.prefix)


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def copy_program(program: Path, prefix: Path) -> list[Path]:
    """With the environment's libraries that it loads, in lib/nnfuzz/."""
    libraries = prefix / "lib/nnfuzz"
    copies = {program: prefix / "bin/nnfuzz"}
    for name in re.findall(r"(\S+) =>", output("ldd", program)):
        if (PREFIX / "lib" / name).exists():
            copies[PREFIX / "lib" / name] = libraries / name
    for source, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
        copy.chmod(0o755)
        output(PREFIX / "bin/x86_64-conda-linux-gnu-strip", "--strip-unneeded", copy)
    # An RPATH, unlike a RUNPATH, comes before LD_LIBRARY_PATH and serves the libraries too.
    output("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib/nnfuzz", copies[program])
    return list(copies.values())


def platform_tag(files: list[Path]) -> str:
    versions = re.findall(r"GLIBC_2\.(\d+)", output("readelf", "--version-info", *files))
    return f"manylinux_2_{max(map(int, versions))}_x86_64"


def metadata(version: str) -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = ["Metadata-Version: 2.1", "Name: nnfuzz", f"Version: {version}"]
    lines += [
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
    ]
    lines += [f"Requires-Dist: {needed}" for needed in project["dependencies"]]
    for extra, packages in project["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {needed}; extra == "{extra}"' for needed in packages]
    return "\n".join(lines) + "\n"


def pack(out: Path) -> None:
    program = ROOT / "build/bin/nnfuzz"
    version = output(program, "--version").split()[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / "python/nnfuzz", folder / "nnfuzz", ignore=caches)
        files = copy_program(program, folder / f"nnfuzz-{version}.data/data")
        info = folder / f"nnfuzz-{version}.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(metadata(version))
        (info / "WHEEL").write_text(
            "Wheel-Version: 1.0\nGenerator: nnfuzz\nRoot-Is-Purelib: false\n"
            f"Tag: py3-none-{platform_tag(files)}\n"
        )
        out.mkdir(exist_ok=True)
        print(output(sys.executable, "-m", "wheel", "pack", folder, "--dest-dir", out), end="")


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
