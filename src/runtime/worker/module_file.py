"""Loads a PyTorch module that the Python package has stored; see its _module_file.py.

This is part of the worker's one program, after worker.py, whose names it shares.
"""

import hashlib
import io
import json
import os
import pickle
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from worker import Facts, Refusal, need, restart_in


def record_of(stored: bytes) -> Any:
    """What the package noted when this user stored these very bytes, or None."""
    state = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(state):
        state = os.path.expanduser("~/.local/state")
    name = hashlib.sha256(stored).hexdigest() + ".json"
    try:
        with open(os.path.join(state, "nnfuzz", "modules", name), "rb") as file:
            return json.load(file) if os.path.isabs(state) else None
    except (OSError, ValueError):
        return None


def read_trusted(request: Facts) -> bytes:
    """The file's bytes. By then this process is the Python that stored them, with its path."""
    with open(request["model"], "rb") as file:
        stored = file.read()
    record = record_of(stored)
    if record:
        restart_in(record["python"], request)
        sys.path[:] = dict.fromkeys([*record["path"], *sys.path])
    elif not request["vouched"]:
        raise Refusal(
            "a stored module is code, and you did not store this one on this machine; if you trust "
            "it, give --runtime pytorch (or --against-runtime, --baseline-runtime)"
        )
    return stored


def load_module(stored: bytes) -> tuple[Facts, Any]:
    """Its header, and the module on the CPU."""
    start = stored.find(b"\n") + 1
    header = json.loads(stored[:start]) if stored.startswith(b'{"nnfuzz_module": 1,') else None
    if header is None:
        raise Refusal("it is no module that this nnfuzz stored; give the module to it in Python")
    # Functions are stored as bytecode, which would crash another version.
    if header["python"] != list(sys.version_info[:2]):
        version = ".".join(map(str, header["python"]))
        raise Refusal(f"it was stored by Python {version}; set NNFUZZ_PYTHON to that version")
    torch = need("torch", "torch")
    need("cloudpickle", "cloudpickle")
    if header["engine"] in torch.backends.quantized.supported_engines:
        torch.backends.quantized.engine = header["engine"]
    pickled, storages = torch.load(io.BytesIO(stored[start:]), "cpu", weights_only=False)

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, key: Any) -> Any:
            return storages[key] if isinstance(key, int) else set(key)

    try:
        module, patches = Unpickler(io.BytesIO(pickled)).load()
    except ImportError as error:
        raise Refusal(
            f"it needs code that {sys.executable} cannot import ({error}); install that, or put "
            "its folder on PYTHONPATH"
        ) from None
    for owner, name, function in patches:
        setattr(owner, name, function)
    return header, module
