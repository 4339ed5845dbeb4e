"""Runs a model on LiteRT.

This is part of the worker's one program, after worker.py, whose names it shares.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from litert_file import LiteRtFile, described_in_tflite, packed_metadata
    from worker import Facts, Run, final_activation, need, port

POST_PROCESS = "TFLite_Detection_PostProcess"
# Its outputs, by the names that TensorFlow's detectors have for them.
DETECTIONS = ("detection_boxes", "detection_classes", "detection_scores", "num_detections")


def post_processed(details: list[Facts], file: LiteRtFile) -> dict[str, Facts]:
    """That operator's four outputs in its own order, which converters do not keep; or none."""
    found = {}
    for one in details:
        steps = file.steps(one["index"])
        op, place = next((s for s in steps if s[0] not in ("QUANTIZE", "DEQUANTIZE")), ("", 0))
        if op == POST_PROCESS:
            found[place] = one
    whole = sorted(found) == [0, 1, 2, 3]
    return {name: found[place] for place, name in enumerate(DETECTIONS)} if whole else {}


def signed_names(interpreter: Any, chosen: str) -> dict[int, str]:
    """A detector's outputs by the names in its signature, which say more than its tensors' do."""
    signatures = interpreter.get_signature_list()
    if len(signatures) != 1 or any(o["name"] == chosen for o in interpreter.get_output_details()):
        return {}
    outputs = interpreter.get_signature_runner().get_output_details()
    boxes = any("box" in name.lower() for name in outputs)
    return {one["index"]: name for name, one in outputs.items()} if boxes else {}


def is_scaled(tensor: Facts) -> bool:
    """A map of class numbers may have a scale that changes nothing."""
    numbers = tensor["quantization"] == (1, 0) and len(tensor["shape"]) > 2
    return bool(tensor["quantization"][0]) and not numbers


def litert_metadata(path: str, file: LiteRtFile, takes_pixels: bool) -> Facts:
    try:
        metadata, label_files = described_in_tflite(file.description())
        # Apps do not normalise a uint8 input, so what its metadata says of that is often untrue.
        return {"metadata": ({} if takes_pixels else metadata) | packed_metadata(path, label_files)}
    except Exception as error:  # each of the parsers has errors of its own
        cause = f"{type(error).__name__}: {error}"[:200]
        fix = "export it again, or give --classes and --preprocess"
        return {"cautions": [f"passed over its metadata, which cannot be read ({cause}); {fix}"]}


class LiteRtModel:
    def __init__(self, interpreter: Any, file: LiteRtFile, chosen: str, np: Any) -> None:
        self.interpreter, self.np = interpreter, np
        self.inputs = {one["name"]: one for one in interpreter.get_input_details()}
        self.image = max(self.inputs.values(), key=lambda one: len(one["shape"]))
        # A model for one image takes a batch here, one image at a time, as it would on a device.
        self.single = len(self.image["shape"]) > 1 and self.image["shape"][0] == 1
        self.shape: tuple[int, ...] | None = None
        details = interpreter.get_output_details()
        self.detections = post_processed(details, file)
        taken = {one["index"] for one in self.detections.values()}
        names = {} if taken else signed_names(interpreter, chosen)
        self.outputs = self.detections | {
            names.get(one["index"], one["name"]): one
            for one in details
            if one["index"] not in taken
        }

    def describe(self, name: str, one: Facts) -> Facts:
        open_sizes = self.single and len(one["shape_signature"]) == len(one["shape"])
        dims = list(one["shape_signature"] if open_sizes else one["shape"])
        is_extra = one is not self.image and self.inputs.get(name) is one
        if self.single and dims[:1] == [1] and not is_extra:
            dims[0] = -1
        as_floats = is_scaled(one) and one is not self.image
        return port(name, self.np.dtype("float32" if as_floats else one["dtype"]), dims)

    def write(self, feed: Facts) -> None:
        if feed[self.image["name"]].shape != self.shape:
            for name, values in feed.items():
                if self.shape or values.shape != tuple(self.inputs[name]["shape"]):
                    self.interpreter.resize_tensor_input(self.inputs[name]["index"], values.shape)
            self.interpreter.allocate_tensors()
            self.shape = feed[self.image["name"]].shape
        for name, values in feed.items():
            one = self.inputs[name]
            if one is not self.image and is_scaled(one):
                (scale, zero), limits = one["quantization"], self.np.iinfo(one["dtype"])
                levels = (values / scale).round() + zero
                values = levels.clip(limits.min, limits.max).astype(one["dtype"])
            self.interpreter.set_tensor(one["index"], values)

    def read(self, name: str) -> Any:
        one = self.outputs[name]
        try:
            values = self.interpreter.get_tensor(one["index"])
        except ValueError:  # a tensor with no rows has no memory
            now = next(
                o for o in self.interpreter.get_output_details() if o["index"] == one["index"]
            )
            if now["shape"].all():
                raise
            values = self.np.zeros(now["shape"], one["dtype"])
        if is_scaled(one):
            scale, zero = one["quantization"]
            values = (values.astype(self.np.float32) - zero) * scale
        if self.detections and name in DETECTIONS[:3]:
            # The operator leaves in the other rows whatever was there before.
            values[:, round(self.read(DETECTIONS[3]).item(0)) :] = 0
        return values

    def run(self, batch: Any, outputs: list[str], extras: Facts) -> list[Any]:
        results = []
        for part in batch[:, None] if self.single else [batch]:
            self.write({name: extras.get(name, part) for name in self.inputs})
            self.interpreter.invoke()
            results.append([self.read(name) for name in outputs])
        if len(results) == 1:
            return results[0]
        columns = zip(*results)  # noqa: B905 (for Python 3.9)
        return [self.np.concatenate([*map(self.np.atleast_1d, each)]) for each in columns]


def open_litert(request: Facts, np: Any) -> tuple[Facts, Run]:
    litert = need("ai_edge_litert.interpreter", "ai-edge-litert")
    kernels = "BUILTIN_WITHOUT_DEFAULT_DELEGATES" if request["option"] else "AUTO"
    interpreter = litert.Interpreter(
        request["model"],
        num_threads=1,
        experimental_op_resolver_type=litert.OpResolverType[kernels],
    )
    try:
        interpreter.allocate_tensors()
    except RuntimeError as error:
        if request["option"] or "XNNPack" not in str(error):
            raise
        return open_litert({**request, "option": "builtin"}, np)
    file = LiteRtFile(request["model"])
    model = LiteRtModel(interpreter, file, request["output"], np)
    endings = {
        name: final_activation(op for op, _ in file.steps(one["index"]))
        for name, one in model.outputs.items()
    }
    kinds = {np.dtype(one["dtype"]).name for one in interpreter.get_tensor_details()}
    precision = next((kind for kind in ("int8", "uint8", "float16") if kind in kinds), "float32")
    scale, zero = model.image["quantization"]
    facts = litert_metadata(request["model"], file, model.image["dtype"] == np.uint8)
    if model.detections:
        facts.setdefault("metadata", {})["nnfuzz.postprocess"] = POST_PROCESS
    return {
        **facts,
        "inputs": [model.describe(*each) for each in model.inputs.items()],
        "outputs": [model.describe(*each) for each in model.outputs.items()],
        "scale": float(scale),
        "zero_point": int(zero),
        "endings": {name: op for name, op in endings.items() if op},
        "version": need("ai_edge_litert", "ai-edge-litert").__version__,
        "precision": precision
        + (", on its built-in kernels" if request["option"] else ", with XNNPACK"),
    }, model.run
