"""Runs a model on OpenVINO.

This is part of the worker's one program, after worker.py, whose names it shares.
"""

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from worker import Facts, Run, final_activation, need, port


def openvino_ending(output: Any) -> str | None:
    def steps() -> Any:
        node = output.get_node()
        while node.get_input_size():
            node = node.input_value(0).get_node()
            yield node.get_type_name()

    return final_activation(steps())


def openvino_metadata(model: Any) -> dict[str, str]:
    """From its rt_info, where a converted ONNX file keeps its own under `framework`."""

    def section(name: str) -> dict[str, str]:
        entries = model.get_rt_info(name).value if model.has_rt_info(name) else {}
        return {k: str(v) for k, v in entries.items()} if isinstance(entries, dict) else {}

    metadata, info = section("framework"), section("model_info")
    if labels := info.get("labels", "").split():
        metadata.setdefault("names", str(labels))
    if info.get("model_type") in ("YOLO", "YOLOv8"):  # as Ultralytics calls all of its models
        padded = info.get("resize_type") == "fit_to_window_letterbox"
        metadata["nnfuzz.values"] = "unit"
        metadata["nnfuzz.framing"] = ":letterbox" if padded else ":crop=1"
    return metadata


def openvino_ports(ends: Any, role: str) -> list[Facts]:
    def name(end: Any, place: int) -> Any:
        if role == "input" and end.get_node().get_friendly_name() in end.names:
            return end.get_node().get_friendly_name()
        return end.any_name if end.names else f"{role}{place}"

    def dims(shape: Any) -> list[int]:
        if shape.rank.is_dynamic:
            return [] if role == "input" else [-1, -1, -1]
        return [size.get_length() if size.is_static else -1 for size in shape]

    return [
        port(name(end, place), end.element_type.to_dtype(), dims(end.partial_shape))
        for place, end in enumerate(ends)
    ]


def openvino_places(ends: Any, ports: list[Facts]) -> dict[str, int]:
    """A tensor may have several names."""
    places = {one["name"]: i for i, one in enumerate(ports)}
    return places | {name: i for i, end in enumerate(ends) for name in end.names}


def open_openvino(request: Facts, np: Any) -> tuple[Facts, Run]:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # so it sends nothing
    ov = need("openvino", "openvino")
    core = ov.Core()
    model = core.read_model(request["model"])
    # One thread, as there is a worker for each; pinned, they would all take the same core.
    settings: Facts = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
    if request["option"] != "auto":
        settings["INFERENCE_PRECISION_HINT"] = request["option"] or "f32"

    ins, outs = openvino_ports(model.inputs, "input"), openvino_ports(model.outputs, "output")
    in_places, out_places = openvino_places(model.inputs, ins), openvino_places(model.outputs, outs)
    requests: dict[tuple[int, ...], Any] = {}

    def run(batch: Any, outputs: list[str], extras: Facts) -> list[Any]:
        given = {in_places[name]: extras[name] for name in extras if name in in_places}
        feed = {place: given.get(place, batch) for place in range(len(ins))}
        if batch.shape not in requests:  # it is quicker with every size fixed
            fixed = model.clone()
            if any(end.partial_shape.is_dynamic for end in fixed.inputs):
                fixed.reshape({i: ov.PartialShape(list(one.shape)) for i, one in feed.items()})
            requests[batch.shape] = core.compile_model(
                fixed, "CPU", settings
            ).create_infer_request()
        inference = requests[batch.shape]
        for place, values in feed.items():
            inference.set_input_tensor(place, ov.Tensor(values, shared_memory=True))
        results = inference.infer(share_outputs=True)
        return [results[out_places[output]] for output in outputs]

    # Asked of a compiled model, since a hint that this CPU cannot follow is passed over.
    blank = ov.opset13.parameter([1], np.float32)
    compiled = core.compile_model(ov.Model([ov.opset13.relu(blank)], [blank]), "CPU", settings)
    precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
    names = {"f32": "float32", "f16": "float16", "bf16": "bfloat16"}
    quantized = any(op.get_type_name() == "FakeQuantize" for op in model.get_ops())
    endings = {one["name"]: openvino_ending(model.output(i)) for i, one in enumerate(outs)}
    return {
        "inputs": ins,
        "outputs": outs,
        "endings": {name: op for name, op in endings.items() if op},
        "metadata": openvino_metadata(model),
        "version": ov.get_version(),
        "precision": ("int8, with " if quantized else "") + names.get(precision, precision),
    }, run
