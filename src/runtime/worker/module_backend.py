"""Runs a stored module in PyTorch.

This is part of the worker's one program, after worker.py, whose names it shares.
"""

import contextlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from module_file import load_module
    from module_outputs import ONNX_ENDINGS, Lineage, is_inner_state, named_outputs
    from worker import Facts, Refusal, Run, need, port


def float_types(module: Any) -> list[Any]:
    """Those of its weights, in their order."""
    tensors = [*module.parameters()] or [*module.buffers()]
    return [*dict.fromkeys(one.dtype for one in tensors if one.is_floating_point())]


def precision_of(module: Any, fed: Any) -> str:
    names = [str(kind).removeprefix("torch.") for kind in float_types(module) or [fed]]
    # TorchScript keeps the path of a class in a name of its own.
    places = [
        str(one._c._type()) if hasattr(one, "_c") else type(one).__module__
        for one in module.modules()
    ]
    quantized = any(".quantized." in place for place in places)
    return ", with ".join(["quantized"] * quantized + names)


def first_batch(request: Facts, header: Facts, module: Any, torch: Any) -> tuple[Any, Any]:
    """One image of a shape and type that the module takes, and its result."""
    size = [request["height"], request["width"]]
    if not header["shape"] and not all(size):
        raise Refusal(
            "the size of its images is unknown; give input_shape=(channels, height, width)"
        )
    # A module may convert its input by itself, and frozen TorchScript shows no weights.
    own = float_types(module)[:1]
    kinds = (
        [*own, torch.float32] if own else [torch.float32, torch.half, torch.bfloat16, torch.double]
    )
    failures = []
    for shape in [header["shape"]] if header["shape"] else [[3, *size], [1, *size]]:
        for kind in dict.fromkeys(kinds):
            batch = torch.rand(1, *shape).to(request["device"], kind)
            try:
                with torch.inference_mode():
                    return batch, module(batch.clone())
            except Exception as error:
                cause = " ".join(f"{type(error).__name__}: {error}".split())
                failures.append(f"it fails on input of shape {tuple(shape)} ({cause[-600:]})")
    raise Refusal(f"{failures[0]}; check input_shape=, and that it takes one batch of images")


def open_pytorch(request: Facts, stored: bytes) -> tuple[Facts, Run]:
    header, module = load_module(stored)
    torch = need("torch", "torch")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    on_gpu = request["device"] != "cpu"
    if on_gpu:
        if not torch.cuda.is_available():
            raise Refusal(f"PyTorch {torch.__version__} finds no GPU; leave out the device")
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = request["tf32"]
        module.to(request["device"])
    module.eval()

    trial, result = first_batch(request, header, module, torch)
    outputs = named_outputs(result)
    if not outputs:
        raise Refusal(f"it returns a {type(result).__name__} with no tensor; return its scores")
    compiled = any(hasattr(one, "_orig_mod") for one in module.modules())
    endings, kept, restated = {}, [], []
    # Some kernels cannot be watched; the outputs' values and shapes then have to do.
    with contextlib.suppress(Exception), torch.no_grad():
        lineage = Lineage(lambda: getattr(module, "_orig_mod", module)(trial.clone()))
        endings = {name: ONNX_ENDINGS.get(lineage.ending(name)) for name in outputs}
        kept = lineage.scores()
        restated = lineage.restatements(kept[0]) if kept else []
    if hasattr(result, "to_tuple") and "logits" in outputs:  # of transformers
        kept = [name for name in ("logits", "pred_boxes") if name in outputs]
        outputs = {
            n: one for n, one in outputs.items() if n == request["output"] or not is_inner_state(n)
        }
    if not kept or request["output"]:
        kept = [*outputs]

    def plain(tensor: Any) -> Any:
        tensor = tensor.dequantize() if tensor.is_quantized else tensor
        return tensor.to(
            "cpu", torch.float32 if tensor.is_floating_point() else torch.int64
        ).numpy()

    def run(batch: Any, wanted: list[str], extras: Facts) -> list[Any]:
        torch.default_generator.manual_seed(0)  # so that a run can be repeated
        with torch.inference_mode():
            found = named_outputs(module(torch.from_numpy(batch).to(trial.device, trial.dtype)))
            return [plain(found[name].detach()) for name in wanted]

    if compiled:  # for any batch size, while the longer timeout of loading holds
        with contextlib.suppress(Exception):
            run(torch.rand(2, *trial.shape[1:]).numpy(), [], {})
    return {
        "inputs": [port("images", "float32", [-1, *trial.shape[1:]])],
        "outputs": [
            port(name, plain(outputs[name].detach()).dtype, [-1, *outputs[name].shape[1:]])
            for name in kept
        ],
        "other_outputs": {name: name in restated for name in outputs if name not in kept},
        "endings": {name: op for name, op in endings.items() if op},
        "version": str(torch.__version__),
        "precision": precision_of(module, trial.dtype) + ", compiled" * compiled,
        **({"workers": 1} if on_gpu else {}),
    }, run
