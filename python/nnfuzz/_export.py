"""Exports a PyTorch module to ONNX."""

import copy
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._errors import InputError


def export_module(module: Any, shape: Sequence[int] | None, path: Path) -> None:
    """In evaluation mode and for any batch size. The module itself is left as it is."""
    if shape is None:
        raise InputError("a torch Module needs input_shape=(channels, height, width)")
    torch = sys.modules["torch"]
    module = getattr(module, "_orig_mod", module)  # within torch.compile's wrapper
    with warnings.catch_warnings():
        # The TorchScript exporter needs no further package, and is several times quicker.
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            torch.onnx.export(
                copy.deepcopy(module).cpu().float().eval(),
                (torch.zeros(2, *shape),),
                str(path),
                input_names=["image"],
                dynamic_axes={"image": {0: "batch"}},
                dynamo=False,
            )
        except Exception as error:
            raise InputError(
                f"{type(module).__name__}: cannot be exported to ONNX for input of shape "
                f"{tuple(shape)} ({error}); check input_shape=, export it yourself, or give "
                'runtime="pytorch"'
            ) from error
