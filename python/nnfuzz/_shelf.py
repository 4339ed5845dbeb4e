"""Keeps modules as files, stored or exported, for as long as a run needs them."""

import hashlib
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._description import Description
from ._export import export_module
from ._module_file import SUFFIX, store_module
from ._trust import vouch_for


def is_module(value: object) -> bool:
    # Whoever holds a module has imported PyTorch, so this package never has to.
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)


def on_one_device(module: Any) -> Any:
    nn = sys.modules["torch"].nn
    spread = isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel)
    return module.module if spread else module


def name_of(module: Any) -> str:
    inner = getattr(module, "_orig_mod", module)
    return re.sub(r"\W", "_", getattr(inner, "original_name", type(inner).__name__))


def shelve(
    shelf: Path, module: Any, description: Description, shape: Sequence[int] | None, exported: bool
) -> Path:
    """Named by content, so that it never takes the place of an earlier run's model. One that has
    config files gets a folder of its own."""
    texts = {name: json.dumps(config, indent=2) for name, config in description.files.items()}
    suffix = ".onnx" if exported else SUFFIX
    with tempfile.TemporaryDirectory(prefix="nnfuzz-") as folder:
        made = Path(folder, "module" + suffix)
        (export_module if exported else store_module)(module, shape, made)
        with made.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update("".join(texts.values()).encode())
        name = f"{name_of(module)}-{digest.hexdigest()[:8]}"
        path = (shelf / name if texts else shelf) / (name + suffix)
        if not exported:
            vouch_for(made)
        path.parent.mkdir(parents=True, exist_ok=True)
        for file_name, text in texts.items():
            path.with_name(file_name).write_text(text)
        shutil.move(made, path)
    return path
