"""Runs clang-tidy, on every core, over all C++ sources or those named.

As in the build, a folder's sources are joined, since most of the time goes into the libraries'
headers. What passed is passed over until it, one of its project headers, or the checks change.
"""

import functools
import hashlib
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PREFIX = Path(os.environ["CONDA_PREFIX"])
PASSED = ROOT / "build/tidy"
INCLUDE_ROOTS = [ROOT / "src", ROOT / "tests"]
# The build's own commands are GCC's, with precompiled headers that clang cannot use.
FLAGS = [
    "-std=c++20",
    f"--gcc-toolchain={PREFIX}",
    f"--sysroot={PREFIX}/x86_64-conda-linux-gnu/sysroot",
    *(f"-I{root}" for root in INCLUDE_ROOTS),
    f"-isystem{PREFIX}/include",
    f"-isystem{PREFIX}/include/eigen3",
    f"-isystem{PREFIX}/include/onnxruntime/core/session",
    "-DONNX_ML",
    "-DONNX_NAMESPACE=onnx",
    "-DHWY_COMPILE_ONLY_STATIC",
    '-DNNFUZZ_VERSION="0"',
    '-DNNFUZZ_SOURCE_DIR=""',
]
COMMON = ["algorithm", "filesystem", "functional", "map", "optional", "span", "fmt/format.h"]
LARGE = ["nlohmann/json.hpp", "gtest/gtest.h", "onnx/onnx_pb.h", "ATen/core/Tensor.h"]
PRECOMPILING = threading.Lock()


def with_headers(source: Path) -> list[Path]:
    files = [source]
    for file in files:
        for name in re.findall(r'#include "(.+)"', file.read_text()):
            places = (root / name for root in [*INCLUDE_ROOTS, file.parent])
            files += [place for place in places if place.is_file() and place not in files][:1]
    return files


@functools.cache
def precompiled(libraries: tuple[str, ...]) -> Path:
    """Parsing these again for each source would be a third of the time."""
    header = PASSED / f"headers-{'-'.join(name.split('/')[0] for name in libraries)}.h"
    header.write_text("".join(f"#include <{name}>\n" for name in [*COMMON, *libraries]))
    result = header.with_suffix(".pch")
    options = ["-x", "c++-header", "-fpch-instantiate-templates", *FLAGS]
    subprocess.run(["clang-22", *options, header, "-o", result], check=True)
    return result


def unit_of(source: Path) -> str:
    """Highway's kernels include themselves, and a program's own file has its own `main`."""
    parts = source.relative_to(ROOT).parts
    if parts[0] != "src" or source.name == "main.cpp" or "foreach_target" in source.read_text():
        return "-".join(parts)
    kind = "test" if source.stem.endswith("_test") else "torch" if "torch" in parts else "all"
    return f"{parts[1]}-{kind}.cpp"


def joined(sources: list[Path]) -> Path:
    """Without the includes that an earlier one has, which would pass for repeats."""
    text, included = "", set[str]()
    for source in sources:
        lines = source.read_text().splitlines()
        text += f'#line 1 "{source}"\n'
        text += "".join("\n" if line in included else f"{line}\n" for line in lines)
        included |= {line for line in lines if line.startswith("#include")}
    unit = PASSED / unit_of(sources[0])
    unit.write_text(text)
    return unit


def in_source(place: re.Match[str]) -> str:
    """A line of a joined unit, as the line of its own source."""
    above = Path(place[1]).read_text().splitlines()[: int(place[2])]
    start = max(number for number, line in enumerate(above) if line.startswith("#line 1 "))
    return f"{above[start][9:-1]}:{len(above) - start - 1}"


def tidy(sources: list[Path]) -> bool:
    files = sorted({file for source in sources for file in with_headers(source)})
    inputs = [*files, ROOT / ".clang-tidy", Path(__file__)]
    stamp = PASSED / hashlib.sha256(b"".join(file.read_bytes() for file in inputs)).hexdigest()
    if stamp.exists():
        return True
    source = joined(sources) if len(sources) > 1 else sources[0]
    text = "".join(file.read_text() for file in files)
    with PRECOMPILING:
        headers = precompiled(tuple(name for name in LARGE if f"<{name}>" in text))
    command = ["clang-tidy", "--quiet", str(source), "--", *FLAGS, "-include-pch", str(headers)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        stamp.touch()
    else:
        place = f"({re.escape(str(PASSED))}/[\\w-]+\\.cpp):(\\d+)"
        print(re.sub(place, in_source, done.stdout + done.stderr), flush=True)
    return done.returncode == 0


def main() -> int:
    sources = [Path(name).resolve() for name in sys.argv[1:]] or sorted(
        source for folder in ("src", "bench", "tests") for source in (ROOT / folder).rglob("*.cpp")
    )
    PASSED.mkdir(parents=True, exist_ok=True)
    units: dict[str, list[Path]] = {}
    for source in sources:
        units.setdefault(unit_of(source), []).append(source)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(tidy, sorted(units.values(), key=len, reverse=True)))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} units are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
