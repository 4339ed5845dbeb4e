"""Runs one model for nnfuzz.

nnfuzz holds this file and the module_*.py joined as one program, and calls `main` with `python -c`.
"""

from __future__ import annotations

import sys

# With -c the working folder comes first, and no file there may stand in for a package.
sys.path[:] = [folder for folder in sys.path if folder]

import importlib
import inspect
import json
import os
import runpy
import signal
import socket
import struct
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from module_backend import open_pytorch
    from module_file import read_trusted

SOCKET, LIFELINE = 3, 4
LENGTHS = struct.Struct("<QQ")
# ONNX's numbers.
TYPES = {1: "float32", 2: "uint8", 3: "int8", 6: "int32", 7: "int64", 10: "float16", 11: "float64"}

Facts = dict[str, Any]
# Takes a batch and the names of outputs, and gives those.
Run = Callable[[Any, list[str]], list[Any]]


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


def open_openvino(request: Facts, np: Any) -> tuple[Facts, Run]:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # so it sends nothing
    ov = need("openvino", "openvino")
    core = ov.Core()
    model = core.read_model(request["model"])
    # One thread, as there is a worker for each; pinned, they would all take the same core.
    settings: Facts = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
    if request["option"] != "auto":
        settings["INFERENCE_PRECISION_HINT"] = request["option"] or "f32"

    def describe(ends: Any, role: str) -> list[Facts]:
        return [
            port(
                end.any_name if end.names else f"{role}{i}",
                end.element_type.to_dtype(),
                [size.get_length() if size.is_static else -1 for size in end.partial_shape],
            )
            for i, end in enumerate(ends)
        ]

    facts = {
        "inputs": describe(model.inputs, "input"),
        "outputs": describe(model.outputs, "output"),
    }
    places = {one["name"]: i for i, one in enumerate(facts["outputs"])}
    places.update({name: i for i, end in enumerate(model.outputs) for name in end.names})
    requests: dict[tuple[int, ...], Any] = {}

    def run(batch: Any, outputs: list[str]) -> list[Any]:
        if batch.shape not in requests:  # it is quicker with every size fixed
            fixed = model.clone()
            if fixed.is_dynamic():
                fixed.reshape(list(batch.shape))
            requests[batch.shape] = core.compile_model(
                fixed, "CPU", settings
            ).create_infer_request()
        inference = requests[batch.shape]
        inference.set_input_tensor(ov.Tensor(batch, shared_memory=True))
        results = inference.infer(share_outputs=True)
        return [results[places[output]] for output in outputs]

    # Asked of a compiled model, since a hint that this CPU cannot follow is passed over.
    blank = ov.opset13.parameter([1], np.float32)
    compiled = core.compile_model(ov.Model([ov.opset13.relu(blank)], [blank]), "CPU", settings)
    precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
    names = {"f32": "float32", "f16": "float16", "bf16": "bfloat16"}
    quantized = any(op.get_type_name() == "FakeQuantize" for op in model.get_ops())
    precision = ("int8, with " if quantized else "") + names.get(precision, precision)
    return {**facts, "version": ov.get_version(), "precision": precision}, run


def open_litert(request: Facts, np: Any) -> tuple[Facts, Run]:
    litert = need("ai_edge_litert.interpreter", "ai-edge-litert")
    kernels = "BUILTIN_WITHOUT_DEFAULT_DELEGATES" if request["option"] else "AUTO"
    interpreter = litert.Interpreter(
        request["model"],
        num_threads=1,
        experimental_op_resolver_type=litert.OpResolverType[kernels],
    )
    interpreter.allocate_tensors()
    ins = interpreter.get_input_details()
    outs = {one["name"]: one for one in interpreter.get_output_details()}
    # A model for one image takes a batch here, one image at a time, as it would on a device.
    single = len(ins[0]["shape"]) > 1 and ins[0]["shape"][0] == 1

    def describe(one: Facts, kind: Any) -> Facts:
        dims = one["shape_signature"] if single else one["shape"]
        return port(one["name"], np.dtype(kind), [-1, *dims[1:]] if single else dims)

    ins[0]["shape"] = tuple(map(int, ins[0]["shape"]))

    def read(out: Facts) -> Any:
        values, (scale, zero) = interpreter.get_tensor(out["index"]), out["quantization"]
        return (values.astype(np.float32) - zero) * scale if scale else values

    def once(batch: Any, outputs: list[str]) -> list[Any]:
        if batch.shape != ins[0]["shape"]:
            interpreter.resize_tensor_input(ins[0]["index"], batch.shape)
            interpreter.allocate_tensors()
            ins[0]["shape"] = batch.shape
        interpreter.set_tensor(ins[0]["index"], batch)
        interpreter.invoke()
        return [read(outs[output]) for output in outputs]

    def run(batch: Any, outputs: list[str]) -> list[Any]:
        parts = batch[:, None] if single else [batch]
        results = [once(part, outputs) for part in parts]
        return [np.concatenate(each) for each in zip(*results)]  # noqa: B905 (for Python 3.9)

    kinds = {np.dtype(one["dtype"]).name for one in interpreter.get_tensor_details()}
    precision = next((kind for kind in ("int8", "uint8", "float16") if kind in kinds), "float32")
    scale, zero = ins[0]["quantization"]
    return {
        "inputs": [describe(one, one["dtype"]) for one in ins],
        "outputs": [
            describe(one, "float32" if one["quantization"][0] else one["dtype"])
            for one in outs.values()
        ],
        "scale": float(scale),
        "zero_point": int(zero),
        # LiteRT fixes this scale for a quantized softmax or sigmoid.
        "probabilities": all(one["quantization"][0] == 1 / 256 for one in outs.values()),
        "version": need("ai_edge_litert", "ai-edge-litert").__version__,
        "precision": precision
        + (", on its built-in kernels" if request["option"] else ", with XNNPACK"),
    }, run


def input_dims(request: Facts, scope: Facts, run: Run, np: Any) -> list[int]:
    if "INPUT_SHAPE" in scope:
        return [-1, *scope["INPUT_SHAPE"]]
    size = [request["height"], request["width"]]
    if not all(size):
        raise Refusal("the size of its images is unknown; give --size, or set INPUT_SHAPE there")
    colour, grey = ([*size, n] if request["layout"] == "nhwc" else [n, *size] for n in (3, 1))
    try:
        run(np.zeros([1, *colour], np.float32), [])
    except Exception:
        return [-1, *grey]
    return [-1, *colour]


def open_python(request: Facts, np: Any) -> tuple[Facts, Run]:
    sys.path.insert(0, os.path.dirname(os.path.abspath(request["file"])))
    scope = runpy.run_path(request["file"], {"MODEL": request["model"]}, "nnfuzz_runtime")
    function = scope.get(request["option"])
    if not callable(function):
        raise Refusal(f"that file has no function named {request['option']!r}; check the name")
    named = inspect.isfunction(function) and "model" in inspect.signature(function).parameters
    keywords = {"model": request["model"]} if named else {}
    names = list(scope.get("OUTPUTS", ["scores"]))

    def run(batch: Any, outputs: list[str]) -> list[Any]:
        scores = function(batch, **keywords)
        if scores is None:
            raise Refusal("the function returned nothing; return a row of scores for each image")
        if "OUTPUTS" not in scope:
            scores = [scores]
        found = scores if hasattr(scores, "keys") else {n: scores[i] for i, n in enumerate(names)}
        wanted = [found[output] for output in outputs]
        return [v.detach().cpu().float().numpy() if hasattr(v, "detach") else v for v in wanted]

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


def serve(link: socket.socket, request: Facts) -> None:
    # There is a worker for each thread, so libraries should not start threads of their own.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    facts, run = open_model(request)
    np = need("numpy", "numpy")
    kind = None if facts.pop("whole_numbers", False) else np.float32
    answer(link, facts)
    while True:
        request, data = listen(link)
        batch = np.frombuffer(data, TYPES[request["type"]]).reshape(request["dims"])
        tensors = [np.asarray(one, kind) for one in run(batch, request["outputs"])]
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
