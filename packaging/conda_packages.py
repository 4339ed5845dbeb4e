"""Packs programs from build/ as conda packages, with rattler-build.

They are the very programs that the tests ran. Each package's requirements are read off its program,
so they cannot drift from what it was linked with. ONNX Runtime is not linked: the nnfuzz package
carries the pinned build, in lib/nnfuzz/.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SUMMARIES = {
    "nnfuzz": "A fuzzer for vision models",
    "nnfuzz-learn": "nnfuzz's train, retrain and train-generator commands, on LibTorch",
}
BACKWARD_COMPATIBLE = {"libgcc", "libgomp", "libsqlite", "libstdcxx", "libzlib"}


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def requirement(package: dict[str, Any]) -> str:
    name, version = package["name"], package["version"]
    if name in BACKWARD_COMPATIBLE:
        return f"{name} >={version}"
    variant = next((f" *{kind}*" for kind in ("cpu", "cuda") if kind in package["build"]), "")
    return f"{name} {version}.*{variant}"


def linked_packages(program: Path) -> list[str]:
    """Requirements for this environment's packages whose libraries the program names."""
    needed = re.findall(r"\(NEEDED\).*\[(.+)\]", output("readelf", "--dynamic", program))
    files = {f"lib/{library}" for library in needed}
    installed = (
        json.loads(path.read_text()) for path in Path(sys.prefix).glob("conda-meta/*.json")
    )
    return sorted(requirement(each) for each in installed if files.intersection(each["files"]))


def recipe(name: str) -> dict[str, Any]:
    version = output(ROOT / "build/bin/nnfuzz", "--version").split()[1]
    root = shlex.quote(str(ROOT))
    cmake = shlex.quote(f"{sys.prefix}/bin/cmake")
    script = [f'{cmake} --install {root}/build --component {name} --prefix "$PREFIX" --strip']
    build: dict[str, Any] = {"script": script}
    requirements: dict[str, Any] = {"run": linked_packages(ROOT / "build/bin" / name)}
    if name == "nnfuzz":
        for package in ("nnfuzz", "nnfuzz/int8"):
            script.append(f'install -D -m 644 -t "$SP_DIR/{package}" {root}/python/{package}/*.*')
        build["python"] = {"version_independent": True}
        requirements["host"] = ["python 3.11.*"]
        requirements["ignore_run_exports"] = {"from_package": ["python"]}
        requirements["run"] += ["python >=3.11", "numpy >=1.24"]
    else:
        requirements["run"].append(f"nnfuzz =={version}")
    return {
        "package": {"name": name, "version": version},
        "build": build,
        "requirements": requirements,
        "about": {"summary": SUMMARIES[name]},
    }


def pack(name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "recipe.yaml"
        path.write_text(json.dumps(recipe(name), indent=2))  # JSON is YAML
        command = ["rattler-build", "build", "--channel", "conda-forge", "--test", "skip"]
        subprocess.run([*command, "--recipe", path, "--output-dir", ROOT / "dist"], check=True)


if __name__ == "__main__":
    for wanted in sys.argv[1:]:
        pack(wanted)
