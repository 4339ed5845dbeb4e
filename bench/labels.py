"""How long large sets of labels take to open: COCO's against json.load, and the others by size.

Each figure is the CPU time of a whole command, with a model that is too small to cost much. With
`--list-inputs`, a sweep chooses the model's head, opens its data and stops. With `--runs 1` it also
tries other set-ups for its advice, since these models get everything wrong, and writes its report.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bench import label_sets
from bench.harness import BIN, Bench, table
from bench.label_sets import NAMES, OTHER_FORMATS, Writer

# NNFUZZ_LABEL_SIZES=500,5000 gives a quicker look.
SIZES = [int(size) for size in os.environ.get("NNFUZZ_LABEL_SIZES", "5000,50000").split(",")]
SIDE = 32
REPEATS = 3
OPENING = "sweep --list-inputs"
LOAD = """
import json, sys, time
start = time.process_time()
labels = json.load(open(sys.argv[1]))
print(time.process_time() - start)
"""


def save_model(path: Path, task: str) -> Path:
    """One convolution, with the outputs of YOLOv8, of a segmenter or of a classifier."""
    names = ["background", *NAMES] if task == "segmenter" else NAMES
    channels = len(names) + 4 * (task == "detector")
    random = np.random.default_rng(0)
    weights = random.normal(size=(channels, 3, 1, 1)).astype(np.float32)
    values: dict[str, np.ndarray] = {"weights": weights}
    nodes = [helper.make_node("Conv", ["x", "weights"], ["maps"])]
    shape = [1, channels, SIDE, SIDE]
    if task == "detector":
        shape = [1, channels, 21]  # the cells at strides 8, 16 and 32
        values["cells"] = np.arange(21) * 48
        values["flat"] = np.array([1, channels, -1])
        values["scale"] = np.array([SIDE] * 4 + [0.3] * len(names), np.float32)[:, None]
        nodes += [
            helper.make_node("Reshape", ["maps", "flat"], ["rows"]),
            helper.make_node("Gather", ["rows", "cells"], ["some"], axis=2),
            helper.make_node("Sigmoid", ["some"], ["shares"]),
            helper.make_node("Mul", ["shares", "scale"], ["y"]),
        ]
    elif task == "classifier":
        shape = [1, channels]
        nodes += [
            helper.make_node("GlobalAveragePool", ["maps"], ["means"]),
            helper.make_node("Flatten", ["means"], ["y"]),
        ]
    graph = helper.make_graph(
        nodes,
        task,
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 3, SIDE, SIDE])],
        [helper.make_tensor_value_info(nodes[-1].output[0], onnx.TensorProto.FLOAT, shape)],
        [numpy_helper.from_array(value, name) for name, value in values.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {"names": json.dumps(names)})
    onnx.save(model, path)
    return path


def written(bench: Bench, writer: Writer, count: int) -> Path:
    """The set's DATA. A finished set is kept for the next run."""
    folder = bench.work / "labels" / f"{writer.__name__}-{count}"
    mark = folder.with_suffix(".done")
    if not mark.exists():
        shutil.rmtree(folder, ignore_errors=True)
        mark.write_text(str(writer(folder, count).relative_to(folder)))
    return folder / mark.read_text()


def command_seconds(bench: Bench, command: str, task: str, data: Path) -> float:
    model = save_model(bench.work / f"labels-{task}.onnx", task)
    rival = ["--baseline", model] if command.startswith("check") else []
    line = [BIN / "nnfuzz", *command.split(), model, *rival, "--data", data, "--threads", 1]
    line += ["--out", bench.work / "labels-run", "--force"]
    times = []
    for _ in range(REPEATS):
        start = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(list(map(str, line)), capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):  # one image does not let a check pass
            raise RuntimeError(done.stderr)
        end = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(end.ru_utime + end.ru_stime - start.ru_utime - start.ru_stime)
    return min(times)


def load_seconds(file: Path) -> float:
    command = [sys.executable, "-c", LOAD, str(file)]
    return min(float(subprocess.check_output(command)) for _ in range(REPEATS))


def coco_row(bench: Bench, count: int, command: str, task: str) -> list[str]:
    file = written(bench, label_sets.coco, count)
    load = load_seconds(file)
    ways = [command_seconds(bench, command, task, data) for data in (file, file.parents[1])]
    size = f"{file.stat().st_size / 1e6:.0f} MB"
    ratios = [f"{seconds / load:.2f}×" for seconds in ways]
    return [f"{count:,}", size, f"{load:.2f} s", f"`{command}`, {task}", *ratios]


def format_row(bench: Bench, name: str, writer: Writer, task: str) -> list[str]:
    times = [command_seconds(bench, OPENING, task, written(bench, writer, n)) for n in SIZES]
    growth = f"{times[-1] / times[0]:.1f}×"
    return [name, task, *(f"{seconds:.2f} s" for seconds in times), growth]


def run(bench: Bench) -> None:
    table(
        "A whole command on a COCO file, as a multiple of `json.load`",
        ["images", "file", "`json.load`", "command", "naming the file", "naming its folder"],
        (
            bench.saved(
                f"labels coco {count} {command} {task}", coco_row, bench, count, command, task
            )
            for count in SIZES
            for command in (OPENING, "sweep --runs 1", "check --runs 1")
            for task in ("detector", "segmenter")
        ),
    )
    table(
        f"`{OPENING}` on other formats",
        ["format", "model", *(f"{count:,} images" for count in SIZES), "growth"],
        (
            bench.saved(f"labels {name} {task} {SIZES}", format_row, bench, name, writer, task)
            for name, writer, tasks in OTHER_FORMATS
            for task in tasks
        ),
    )
