"""Feeds a model as a device might, rightly or wrongly, and saves what it gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray
from onnxruntime import quantization
from PIL import Image

Array: TypeAlias = NDArray[Any]
Filter: TypeAlias = Image.Resampling | None  # None is bilinear without antialiasing


def resized(photo: Image.Image, width: int, height: int, filter: Filter) -> Array:
    if filter is not None:
        return np.asarray(photo.resize((width, height), filter))
    planes = torch.tensor(np.asarray(photo)).permute(2, 0, 1)[None].float()
    small = torch.nn.functional.interpolate(planes, (height, width), mode="bilinear")
    return np.asarray(small[0].permute(1, 2, 0).round().numpy())


@dataclass(frozen=True)
class Feed:
    side: int
    mean: Sequence[float] = (0,)
    std: Sequence[float] = (1,)
    divisor: float = 255
    bgr: bool = False
    framing: str = "stretch"  # or crop, letterbox or corner
    share: float = 0.875  # of a crop
    filter: Filter = Image.Resampling.BILINEAR
    turn: Callable[[Array], Array] = np.asarray
    reshaped: bool = False  # in place of a transpose

    def framed(self, photo: Image.Image) -> Array:
        side, (width, height) = self.side, photo.size
        if self.framing == "stretch":
            return resized(photo, side, side, self.filter)
        if self.framing == "crop":
            short = int(side / self.share)
            width, height = (short * each // min(width, height) for each in (width, height))
            top, left = round((height - side) / 2), round((width - side) / 2)
            return resized(photo, width, height, self.filter)[top : top + side, left : left + side]
        width, height = (round(side * each / max(width, height)) for each in (width, height))
        top, left = ((side - each) // 2 * (self.framing != "corner") for each in (height, width))
        padded = np.full((side, side, 3), 114.0)
        padded[top : top + height, left : left + width] = resized(photo, width, height, self.filter)
        return padded

    def tensor(self, photo: Image.Image) -> Array:
        pixels = self.turn(self.framed(photo))[..., :: -1 if self.bgr else 1]
        values = ((pixels / self.divisor - self.mean) / self.std).astype(np.float32)
        planes = values.reshape(3, self.side, -1) if self.reshaped else values.transpose(2, 0, 1)
        return np.ascontiguousarray(planes[None])


def outputs(model: Path, feed: Feed, photos: Iterable[Image.Image]) -> Array:
    session = onnxruntime.InferenceSession(str(model))
    name = session.get_inputs()[0].name
    return np.concatenate([session.run(None, {name: feed.tensor(each)})[0] for each in photos])


def quantized(model: Path, out: Path, tensors: Iterable[Array], **options: Any) -> Path:
    """With ONNX Runtime's own quantizer, and scales by channel."""
    if out.exists():
        return out
    graph = onnx.load(model)
    if graph.opset_import[0].version < 13:
        graph = onnx.version_converter.convert_version(graph, 13)
    batches = ({graph.graph.input[0].name: tensor} for tensor in tensors)

    class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
        def get_next(self) -> dict[str, Array] | None:
            return next(batches, None)

    unsigned = quantization.QuantType.QUInt8
    quantization.quantize_static(
        graph, out, Calibration(), per_channel=True, activation_type=unsigned, **options
    )
    return out
