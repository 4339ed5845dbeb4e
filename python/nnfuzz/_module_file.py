"""Stores a PyTorch module for a worker to run; src/runtime/worker/module_file.py reads it.

The file is a line of JSON, and then a `torch.save` of the module's pickle and its storages. One
program gives the same bytes each time it runs, so that its shards can be merged.
"""

import contextlib
import copyreg
import functools
import io
import json
import re
import sys
import types
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ._errors import InputError

SUFFIX = ".module"
# These are imported again even from a checkout, as no copy of them would work.
_LIBRARIES = {"cloudpickle", "numpy", "timm", "torch", "torchvision", "transformers"}


def _own_code() -> dict[str, types.ModuleType]:
    """The imported files and packages that were not installed, and so may change or go."""

    @functools.cache
    def holds_packages(folder: Path) -> bool:
        return folder.name.endswith("-packages") or any(folder.glob("*.dist-info"))

    own = {}
    for name, code in list(sys.modules.items()):
        file = vars(code).get("__file__") if type(code) is types.ModuleType else None
        top = name.partition(".")[0]
        if not isinstance(file, str) or top in _LIBRARIES or top in sys.stdlib_module_names:
            continue
        places = Path(file).absolute().parents
        if code.__name__ == name and file.endswith(".py") and not any(map(holds_packages, places)):
            own[name] = code
    return own


@contextlib.contextmanager
def _by_value(cloudpickle: Any, files: Sequence[types.ModuleType]) -> Iterator[None]:
    known = cloudpickle.list_registry_pickle_by_value()
    added = [code for code in files if code.__name__ not in known]
    for code in added:
        cloudpickle.register_pickle_by_value(code)
    try:
        yield
    finally:
        for code in added:
            cloudpickle.unregister_pickle_by_value(code)


def _patches(module: Any, own: set[str]) -> list[tuple[type, str, Any]]:
    """The user's functions that replace methods of a library's layers, which an import restores."""
    classes = dict.fromkeys(base for layer in module.modules() for base in type(layer).__mro__)
    return [
        (owner, name, method)
        for owner in classes
        if owner.__module__ not in own
        for name, method in vars(owner).items()
        if isinstance(method, types.FunctionType)
        and method.__globals__.get("__name__") in own
        and method.__code__.co_filename != "<string>"
    ]


def _pickle(cloudpickle: Any, value: Any) -> tuple[bytes, list[Any]]:
    torch = sys.modules["torch"]
    storages: list[Any] = []

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: Any) -> Any:
            if type(part) in (torch.TypedStorage, torch.UntypedStorage):
                storages.append(part)
                return len(storages) - 1
            # Their order differs between processes.
            if type(part) is set and len(part) > 1 and all(type(one) is str for one in part):
                return sorted(part)
            return None

        def reducer_override(self, part: Any) -> Any:
            if issubclass(type(part), torch.jit.ScriptModule | torch.jit.ScriptFunction):
                return torch.jit.load, (io.BytesIO(part.save_to_buffer()), "cpu")
            if issubclass(type(part), torch.nn.Module) and (
                "_packed_params" in vars(part) or torch.nn.utils.parametrize.is_parametrized(part)
            ):
                # Their own pickling drops attributes, or refuses.
                make = copyreg.__newobj__  # type: ignore[attr-defined]
                return make, (type(part),), vars(part), None, None, torch.nn.Module.__setstate__
            reduced = super().reducer_override(part)
            if issubclass(type(part), type) and reduced is not NotImplemented:
                # cloudpickle gives each class that it copies a random id, which may be left out.
                make, arguments, *rest = reduced
                return make, tuple(None if _is_random_id(one) else one for one in arguments), *rest
            return reduced

    Pickler(pickled := io.BytesIO()).dump(value)
    return pickled.getvalue(), storages


def _is_random_id(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch("[0-9a-f]{32}", value) is not None


def store_module(module: Any, shape: Sequence[int] | None, path: Path) -> None:
    """With the user's own code inside it if that can be copied, and else with its names."""
    torch, name = sys.modules["torch"], type(module).__name__
    try:
        import cloudpickle
    except ImportError:
        raise InputError(
            f"{name}: a module that is compared runs in PyTorch, which needs cloudpickle; run "
            f"`{sys.executable} -m pip install cloudpickle`"
        ) from None
    own = _own_code()
    value = module, _patches(module, {"__main__", *own})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of PyTorch's own deprecated parts
        try:
            with _by_value(cloudpickle, [*own.values()]):
                parts = _pickle(cloudpickle, value)
        except Exception:
            try:
                parts = _pickle(cloudpickle, value)
            except Exception as error:
                raise InputError(
                    f"{name}: cannot be stored to run in PyTorch ({error}); remove that from the "
                    'module and its hooks, or build the module in a file for runtime="python:..."'
                ) from error
        header = {
            "nnfuzz_module": 1,
            "python": sys.version_info[:2],
            "shape": shape and [*map(int, shape)],
            "engine": torch.backends.quantized.engine,
        }
        with path.open("wb") as file:
            file.write(json.dumps(header).encode() + b"\n")
            torch.save(parts, file)
