"""Runs a model as its user would, with Pillow and ONNX Runtime's Python package."""

from dataclasses import dataclass

import numpy as np
import onnxruntime
from PIL import Image

from bench.verdicts.photos import Array, Photos

BATCH = 100


@dataclass(frozen=True)
class Framed:
    pixels: Array  # photo x side x side x channels
    places: Array  # photo x (left, top, width, height): the photo, as shares of the input's side


def options(preprocess: str) -> dict[str, str]:
    return dict(word.partition("=")[::2] for word in preprocess.split(":"))


def frame(photos: Photos, preprocess: str, side: int) -> Framed:
    given = options(preprocess)
    channels = len(photos.images[0].getbands())
    pixels, places = [], []
    for image in photos.images:
        width = height = side
        if "letterbox" in given:
            width, height = (round(each * side / max(image.size)) for each in image.size)
        elif "crop" in given:
            short = round(side / float(given["crop"]))
            width, height = (each * short // min(image.size) for each in image.size)
        left, top = (side - width) // 2, (side - height) // 2
        if given.get("letterbox") == "corner":
            left = top = 0
        canvas = Image.new(image.mode, (side, side), (114,) * channels)
        canvas.paste(image.resize((width, height), Image.Resampling.BILINEAR), (left, top))
        pixels.append(canvas.tobytes())
        places.append((left, top, width, height))
    joined = np.frombuffer(b"".join(pixels), np.uint8).reshape(-1, side, side, channels)
    return Framed(joined, np.array(places) / side)


def under(condition: str, severity: int, pixels: Array, rng: np.random.Generator) -> Array:
    """Approximates a condition of light, on pixels from 0 to 1."""
    if condition == "low_light":
        gain = (0.8, 0.62, 0.46, 0.33, 0.23)[severity - 1]
        pixels = pixels * gain + (rng.random(pixels.shape, np.float32) - 0.5) * 0.015 * severity
    elif condition == "overexposure":
        gain = (1.15, 1.4, 1.7, 2.1, 2.7)[severity - 1]
        pixels = pixels * gain + (0.01, 0.03, 0.06, 0.1, 0.15)[severity - 1]
    elif condition == "white_balance":
        cast = (0.05, 0.13, 0.23, 0.35, 0.5)[severity - 1]
        warmth = rng.choice([-cast, cast], (len(pixels), 1, 1, 1))
        pixels = pixels * (1 + warmth * [1, 0, -1]).astype(np.float32)
    else:
        raise ValueError(f"the benchmark cannot simulate {condition}")
    return pixels.clip(0, 1)


def normalise(pixels: Array, preprocess: str) -> Array:
    given = options(preprocess)
    if "bgr" in given:
        pixels = pixels[..., ::-1]
    if "invert" in given:
        pixels = 1 - pixels
    if "mean" in given:
        mean, std = (np.array(given[key].split(","), np.float32) for key in ("mean", "std"))
        pixels = (pixels - mean) / std
    return pixels


class Runner:
    def __init__(self, model: bytes) -> None:
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(model, settings)
        self.port = self.session.get_inputs()[0]
        self.side: int = self.port.shape[2]

    def outputs(
        self, framed: Framed, preprocess: str, condition: str, severity: int
    ) -> list[Array]:
        """An empty condition means clean images. Every model meets the same random draws."""
        batches = []
        for start in range(0, len(framed.pixels), BATCH):
            pixels = framed.pixels[start : start + BATCH] / np.float32(255)
            if condition:
                pixels = under(condition, severity, pixels, np.random.default_rng(start))
            feed = normalise(pixels, preprocess).transpose(0, 3, 1, 2)
            batches.append(self.session.run(None, {self.port.name: np.ascontiguousarray(feed)}))
        return [np.concatenate(parts) for parts in zip(*batches, strict=True)]
