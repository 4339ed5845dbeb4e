"""A runtime's own speed on one thread: bare_worker.py RUNTIME MODEL BATCH SECONDS"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def openvino(path: str, batch: int) -> Callable[[], Any]:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino as ov

    core = ov.Core()
    model = core.read_model(path)
    model.reshape([batch, 3, 32, 32])
    settings = {
        "INFERENCE_NUM_THREADS": 1,
        "ENABLE_CPU_PINNING": False,
        "INFERENCE_PRECISION_HINT": "f32",
    }
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    images = np.random.default_rng(0).random((batch, 3, 32, 32), np.float32)
    return lambda: request.infer([images], share_inputs=True, share_outputs=True)


def litert(path: str, batch: int) -> Callable[[], Any]:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(path, num_threads=1)
    [image] = interpreter.get_input_details()
    interpreter.resize_tensor_input(image["index"], [batch, 32, 32, 3])
    interpreter.allocate_tensors()
    interpreter.set_tensor(image["index"], np.ones([batch, 32, 32, 3], image["dtype"]))
    return lambda: interpreter.invoke()


def main() -> None:
    runtime, path, batch, seconds = sys.argv[1:]
    infer = {"openvino": openvino, "litert": litert}[runtime](path, int(batch))
    infer()
    start, done = time.perf_counter(), 0
    while time.perf_counter() - start < float(seconds):
        infer()
        done += int(batch)
    print(done / (time.perf_counter() - start))


if __name__ == "__main__":
    main()
