"""nnfuzz's boxes and masks against those of the libraries that exported the models.

The modules of `bench.exporting` run in an environment of their own. Each export gets a folder with
the model, the library's predictions as labels, and a `case.json` that describes them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from bench.harness import BIN, ROOT, Bench, table
from tests.facilities import runtimes_python

LIBRARIES = ["ultralytics", "onnx2tf", "yolov5", "torchvision", "transformers", "rfdetr"]
SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "YOLO_OFFLINE": "true",
    "YOLO_AUTOINSTALL": "false",
    "YOLOv5_AUTOINSTALL": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


def exporters_python(work: Path) -> Path:
    wanted, folder = ROOT / "bench/exporting/requirements.txt", work / "venv"
    done = folder / "installed.txt"
    if not done.exists() or done.read_text() != wanted.read_text():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        install = ["install", "--quiet", "--no-deps", "--no-compile", "--requirement", str(wanted)]
        subprocess.run([folder / "bin/pip", *install], check=True)
        done.write_text(wanted.read_text())
    return folder / "bin/python"


def exports(bench: Bench, library: str) -> list[Path]:
    """The folders of the library's exports, which are made on first use."""
    work = bench.work / "exporters"
    folder, settings = work / library, work / "settings"
    if bench.fresh and folder.exists():
        shutil.rmtree(folder)
    if not (folder / "index.json").exists():
        settings.mkdir(parents=True, exist_ok=True)
        module = [str(exporters_python(work)), "-m", f"bench.exporting.from_{library}"]
        places = {"YOLO_CONFIG_DIR": str(settings), "YOLOV5_CONFIG_DIR": str(settings)}
        subprocess.run(
            ["nice", *module, bench.data.resolve(), folder],
            env={**os.environ, **SETTINGS, **places},
            cwd=ROOT,
            stdout=sys.stderr,
            check=True,
        )
    return [folder / name for name in json.loads((folder / "index.json").read_text())]


def inspect(folder: Path, case: Any, data: str) -> Any:
    """What `inspect` prints, or None if it refuses, in which case it has said why on stderr."""
    words = [BIN.resolve() / "nnfuzz", "inspect", case["model"], *case["flags"], "--data", data]
    done = subprocess.run([*words, "--json", "--quiet"], cwd=folder, stdout=subprocess.PIPE)
    if done.returncode < 0:
        done.check_returncode()
    return json.loads(done.stdout) if done.returncode == 0 else None


def reading(result: Any) -> str:
    return "refused" if result is None else f"`{result.get('decode', result['task'])}`"


def agreement(result: Any, task: str) -> str:
    if result is None or result["task"] != task:
        return "none"
    return f"mAP {result['map']:.2f}" if task == "detect" else f"mean IoU {result['mean_iou']:.2f}"


def library_rows(bench: Bench, library: str) -> list[list[str]]:
    """A row for each head, or several if its formats give different results."""
    formats: dict[tuple[str, ...], list[str]] = {}
    for folder in exports(bench, library):
        case = json.loads((folder / "case.json").read_text())
        labelled, unlabelled = (inspect(folder, case, data) for data in ("labelled", "unlabelled"))
        model = case["library"], case["head"], "published" if case["trained"] else "random"
        result = reading(labelled), reading(unlabelled), agreement(labelled, case["task"])
        formats.setdefault((*model, *result), []).append(case["format"])
    return [[*cells[:3], ", ".join(names), *cells[3:]] for cells, names in formats.items()]


def run(bench: Bench) -> None:
    os.environ["NNFUZZ_PYTHON"] = str(runtimes_python())
    table(
        "Exports against their own libraries' predictions",
        ["library", "head", "weights", "format", "reading", "without labels", "agreement"],
        (row for library in LIBRARIES for row in library_rows(bench, library)),
    )
