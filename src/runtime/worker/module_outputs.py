"""Names a PyTorch module's outputs, and finds out what a graph would have shown of them.

This is part of the worker's one program, after worker.py, whose names it shares.
"""

import importlib
from collections.abc import Callable, Mapping
from typing import Any

# PyTorch's operators, without the underscores around their names.
SAME_VALUES = {"alias", "clone", "dequantize", "detach", "flatten", "reshape", "select", "slice"}
SAME_VALUES |= {"squeeze", "to", "to_copy", "unsafe_view", "unsqueeze", "view", "contiguous"}
ONNX_ENDINGS = {"sigmoid": "Sigmoid", "softmax": "Softmax", "log_softmax": "LogSoftmax"}
LAYERS = {*ONNX_ENDINGS, "addmm", "convolution", "linear", "linear_dynamic", "mm"}


def tensors_in(value: Any, name: str = "") -> dict[str, Any]:
    """By their keys and places, as in `boxes`, `output1` or `aux.0`."""
    if hasattr(value, "is_floating_point"):
        return {name or "output": value}
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif hasattr(value, "__dataclass_fields__") and not isinstance(value, Mapping):
        value = vars(value)
    if isinstance(value, Mapping):
        parts = {f"{name}.{key}" if name else str(key): part for key, part in value.items()}
    elif isinstance(value, (list, tuple)):
        parts = {f"{name}.{i}" if name else f"output{i}": part for i, part in enumerate(value)}
    else:
        return {}
    return {key: one for at, part in parts.items() for key, one in tensors_in(part, at).items()}


def is_by_image(result: Any) -> bool:
    """Whether it is a list with a dict for its one image, as torchvision's detectors give."""
    return isinstance(result, list) and len(result) == 1 and isinstance(result[0], Mapping)


def named_outputs(result: Any) -> dict[str, Any]:
    # Under TorchScript, those detectors give their losses first.
    if isinstance(result, tuple) and len(result) == 2 and is_by_image(result[1]):
        result = result[1]
    return tensors_in(result[0] if is_by_image(result) else result)


def is_inner_state(name: str) -> bool:
    """Whether transformers gives it only for study, so that exports leave it out."""
    return any(part in name for part in ("hidden", "attention", "intermediate", "enc_", "init_"))


class Lineage:
    """Which operator made each tensor during one call, and from which others."""

    def __init__(self, call: Callable[[], Any]) -> None:
        # Each entry holds its tensor, so that no other takes its id.
        made: dict[int, tuple[str, list[Any], Any]] = {}
        self.made = made
        mode: Any = importlib.import_module("torch.utils._python_dispatch").TorchDispatchMode

        class Watch(mode):  # type: ignore[misc]
            def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), named: Any = None) -> Any:
                result = op(*args, **(named or {}))
                name, sources = op.__name__.split(".")[0].strip("_"), [*tensors_in(args).values()]
                for tensor in tensors_in(result).values():
                    if not any(tensor is source for source in sources):
                        made[id(tensor)] = name, sources, tensor
                    elif name not in SAME_VALUES:
                        earlier = made.get(id(tensor), ("", [], None))[1]
                        made[id(tensor)] = name, earlier + sources, tensor
                return result

        with Watch():
            self.outputs = named_outputs(call())

    def ending(self, output: str) -> str:
        """The last operator that changed its values."""
        name, sources, _ = self.made.get(id(self.outputs.get(output)), ("", [], None))
        while name in SAME_VALUES and sources:
            name, sources, _ = self.made.get(id(sources[0]), ("", [], None))
        return name

    def feeds(self, earlier: str, later: str) -> bool:
        seen, rest = set(), [self.outputs[later]]
        while rest:
            if (key := id(rest.pop())) not in seen:
                seen.add(key)
                rest += self.made.get(key, ("", [], None))[1]
        return id(self.outputs[earlier]) in seen

    def scores(self) -> list[str]:
        """The output that holds a classifier's scores, beside features or labels; else none."""
        if any(sum(size > 1 for size in one.shape) > 1 for one in self.outputs.values()):
            return []
        layers = [name for name in self.outputs if self.ending(name) in LAYERS]
        return [last for last in layers if all(self.feeds(name, last) for name in layers)][:1]

    def restatements(self, scores: str) -> list[str]:
        """The outputs that rank the classes as that one does, or that name its best class."""
        order = self.outputs[scores].flatten().argsort(descending=True).tolist()

        def restates(one: Any) -> bool:
            if one.is_floating_point():
                return bool(one.flatten().argsort(descending=True).tolist() == order)
            return bool(one.flatten().tolist() == order[:1])

        return [
            name
            for name, one in self.outputs.items()
            if restates(one) and (self.feeds(name, scores) or self.feeds(scores, name))
        ]
