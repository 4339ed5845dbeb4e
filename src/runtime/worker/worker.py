"""Runs one model for nnfuzz.

nnfuzz holds this file and the others here joined as one program, and calls `main` with `python -c`.
"""

from __future__ import annotations

import sys

# With -c the working folder comes first, and no file there may stand in for a package.
sys.path[:] = [folder for folder in sys.path if folder]

import importlib
import inspect
import json
import math
import os
import runpy
import signal
import socket
import struct
import traceback
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from litert_backend import open_litert
    from module_backend import open_pytorch
    from module_file import read_trusted
    from openvino_backend import open_openvino

SOCKET, LIFELINE = 3, 4
LENGTHS = struct.Struct("<QQ")
# ONNX's numbers.
TYPES = {1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64"}
TYPES |= {9: "bool", 10: "float16", 11: "float64"}
ACTIVATIONS = {"softmax": "Softmax", "logsoftmax": "LogSoftmax"}
ACTIVATIONS |= {"sigmoid": "Sigmoid", "logistic": "Sigmoid"}
KEEP_VALUES = {"reshape", "squeeze", "unsqueeze", "expanddims", "slice", "stridedslice", "gather"}
KEEP_VALUES |= {"identity", "convert", "cast", "quantize", "dequantize", "fakequantize"}

Facts = dict[str, Any]
# Takes a batch, the names of outputs and the model's other inputs by name, and gives those outputs.
Run = Callable[[Any, list[str], Facts], list[Any]]


class Refusal(Exception):
    """Its message is all that the user needs."""


def need(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Refusal(
            f"{error}; run `{sys.executable} -m pip install {package}`, or set NNFUZZ_PYTHON"
        ) from None


def port(name: str, kind: Any, dims: Any) -> Facts:
    number = {text: number for number, text in TYPES.items()}.get(str(kind), 0)
    return {"name": name, "type": number, "dims": [int(size) for size in dims]}


def final_activation(steps: Iterable[str]) -> str | None:
    """ONNX's name for the softmax or sigmoid that an output comes from, if it does.

    `steps` are the operators that lead to it, last first, by OpenVINO's or LiteRT's names.
    """
    names = (step.replace("_", "").lower() for step in steps)
    telling = (name for name in names if name not in KEEP_VALUES)
    last = next(telling, "")
    return ACTIVATIONS.get(last + next(telling, "") if last == "log" else last)


def sendable(values: Any, np: Any) -> Any:
    """Whole numbers stay whole, and all others become float32."""
    array = np.asarray(values)
    if array.dtype.kind not in "biu":
        return np.asarray(array, np.float32)
    return array if str(array.dtype) in TYPES.values() else array.astype(np.int64)


def input_dims(request: Facts, scope: Facts, run: Run, np: Any) -> list[int]:
    if "INPUT_SHAPE" in scope:
        return [-1, *scope["INPUT_SHAPE"]]
    size = [request["height"], request["width"]]
    if not all(size):
        raise Refusal("the size of its images is unknown; give --size, or set INPUT_SHAPE there")
    colour, grey = ([*size, n] if request["layout"] == "nhwc" else [n, *size] for n in (3, 1))
    try:
        run(np.zeros([1, *colour], np.float32), [], {})
    except Exception:
        return [-1, *grey]
    return [-1, *colour]


def from_torch(values: Any) -> Any:
    if not hasattr(values, "detach"):
        return values
    return (values.float() if values.is_floating_point() else values).detach().cpu().numpy()


def open_python(request: Facts, np: Any) -> tuple[Facts, Run]:
    sys.path.insert(0, os.path.dirname(os.path.abspath(request["file"])))
    scope = runpy.run_path(request["file"], {"MODEL": request["model"]}, "nnfuzz_runtime")
    function = scope.get(request["option"])
    if not callable(function):
        raise Refusal(f"that file has no function named {request['option']!r}; check the name")
    named = inspect.isfunction(function) and "model" in inspect.signature(function).parameters
    keywords = {"model": request["model"]} if named else {}
    names = list(scope.get("OUTPUTS", ["scores"]))

    def run(batch: Any, outputs: list[str], extras: Facts) -> list[Any]:
        scores = function(batch, **keywords)
        if scores is None:
            raise Refusal("the function returned nothing; return a row of scores for each image")
        if "OUTPUTS" not in scope:
            scores = [scores]
        found = scores if hasattr(scores, "keys") else {n: scores[i] for i, n in enumerate(names)}
        return [from_torch(found[output]) for output in outputs]

    dims = [] if request["known_input"] else input_dims(request, scope, run, np)
    return {
        "inputs": [port("images", np.dtype(scope.get("INPUT_TYPE", "float32")), dims)],
        "outputs": [port(name, "float32", [-1] * min(len(names) + 1, 3)) for name in names],
        "version": str(scope.get("VERSION", f"Python {sys.version.split()[0]}")),
        "precision": str(scope.get("PRECISION", "unknown")),
        **({"workers": max(int(scope["WORKERS"]), 1)} if "WORKERS" in scope else {}),
    }, run


def end_with_nnfuzz() -> None:
    """By a process of its own, since no thread runs while a hung library holds the interpreter."""
    if os.fork() == 0:
        os.close(SOCKET)
        os.read(LIFELINE, 1)
        os.killpg(0, signal.SIGKILL)
    os.close(LIFELINE)


def restart_in(python: str, request: Facts) -> None:
    """Starts again in that interpreter, unless this is it or it is gone."""
    if python == sys.executable or len(sys.argv) > 1 or not os.access(python, os.X_OK):
        return
    with open("/proc/self/cmdline", "rb") as file:
        program = os.fsdecode(file.read().split(b"\0")[-2])
    os.set_inheritable(SOCKET, True)
    os.execv(python, [python, "-c", program, json.dumps(request)])


def receive(link: socket.socket, size: int) -> bytearray:
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        rest = rest[link.recv_into(rest) or os._exit(0) :]
    return data


def listen(link: socket.socket) -> tuple[Facts, bytearray]:
    text, data = (receive(link, size) for size in LENGTHS.unpack(receive(link, LENGTHS.size)))
    return json.loads(text), data


def answer(link: socket.socket, facts: Facts, data: bytes = b"") -> None:
    text = json.dumps(facts).encode()
    sys.stdout.flush()
    link.sendall(LENGTHS.pack(len(text), len(data)) + text + data)


def open_model(request: Facts) -> tuple[Facts, Run]:
    if request["runtime"] == "pytorch":
        return open_pytorch(request, read_trusted(request))
    backends = {"openvino": open_openvino, "litert": open_litert, "python": open_python}
    return backends[request["runtime"]](request, need("numpy", "numpy"))


def unpack_inputs(ports: list[Facts], data: bytearray, np: Any) -> list[tuple[str, Any]]:
    """The images come first. The others are copied, which aligns them."""
    inputs, used = [], 0
    for one in ports:
        values = np.frombuffer(data, TYPES[one["type"]], math.prod(one["dims"]), used)
        inputs.append((one["name"], (values.copy() if used else values).reshape(one["dims"])))
        used += values.nbytes
    return inputs


def serve(link: socket.socket, request: Facts) -> None:
    # There is a worker for each thread, so libraries should not start threads of their own.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    facts, run = open_model(request)
    np = need("numpy", "numpy")
    answer(link, facts)
    while True:
        request, data = listen(link)
        (_, batch), *extras = unpack_inputs(request["inputs"], data, np)
        tensors = [sendable(one, np) for one in run(batch, request["outputs"], dict(extras))]
        values = b"".join(one.tobytes() for one in tensors)
        answer(link, {"outputs": [port("", one.dtype, one.shape) for one in tensors]}, values)


def main() -> None:
    restarted = len(sys.argv) > 1
    if not restarted:
        end_with_nnfuzz()
    os.set_inheritable(SOCKET, False)
    link = socket.socket(fileno=SOCKET)
    try:
        serve(link, json.loads(sys.argv[1]) if restarted else listen(link)[0])
    except Refusal as refusal:
        answer(link, {"error": str(refusal)})
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename[0] != "<"]
        place = f", at line {frames[0].lineno} of {frames[0].filename}" if frames else ""
        text = " ".join(f"{type(error).__name__}: {error}".split())
        answer(link, {"error": f"it raised {text[:600]}{place}"})
