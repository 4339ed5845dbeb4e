"""What the exporting modules share: photos, weights that find something, and a case's files."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps

WIDTH, HEIGHT, PHOTOS = 256, 192, 12
# nnfuzz's default score threshold, and the IoU at which it suppresses boxes for mAP.
CONFIDENCE, NMS_IOU = 0.25, 0.65
NAMES = ["person", "bicycle", "car", "bus", "train", "boat", "bird", "cat", "dog", "horse", "cow"]

# The mean and standard deviation wanted of a channel. One with no mean is a logit, and is lowered
# until its layer gives a few positive ones for each photo.
Spread = tuple[float | None, float]
SCORE: Spread = (None, 2.5)
ZERO: Spread = (0, 0.01)


@dataclass(frozen=True)
class Export:
    model: Path
    # For each photo, rows of x1, y1, x2, y2 and class; or a map of classes.
    predictions: Sequence[Any]
    names: Sequence[str]
    preprocess: str | None = None  # for a model whose files give neither this nor its names


@dataclass(frozen=True)
class Case:
    head: str
    format: str
    make: Callable[[Path], Export]
    task: str = "detect"
    trained: bool = False


def reference_data() -> Path:
    return Path(sys.argv[1])


@cache
def photos() -> list[Image.Image]:
    """Cut to size here, so that the libraries' different ways of shrinking play no part."""
    files = sorted((reference_data() / "coco16").glob("*.jpg"))[:PHOTOS]
    return [ImageOps.fit(Image.open(file).convert("RGB"), (WIDTH, HEIGHT)) for file in files]


def pixels() -> Any:
    return torch.from_numpy(np.array(photos())).permute(0, 3, 1, 2).contiguous() / 255


def letterboxed() -> Any:
    bar = (WIDTH - HEIGHT) // 2
    return torch.nn.functional.pad(pixels(), (0, 0, bar, bar), value=114 / 255)


def rows(boxes: Any, classes: Any) -> Any:
    return np.column_stack([np.asarray(boxes), np.asarray(classes)])


def rescale(spreads: Sequence[Spread], done: set[Any], layer: Any, _: Any, output: Any) -> Any:
    """A forward hook that gives a layer's channels the spreads, repeated as often as they fit."""
    if layer in done:
        return output
    done.add(layer)
    axis = -1 if isinstance(layer, torch.nn.Linear) else 1
    values = output.movedim(axis, -1)
    flat = values.flatten(0, -2)
    wanted = list(spreads) * (flat.shape[1] // len(spreads))
    gain = torch.tensor([deviation for _, deviation in wanted]) / flat.std(0)
    shift = torch.tensor([mean or 0.0 for mean, _ in wanted]) - flat.mean(0) * gain
    logits = torch.tensor([mean is None for mean, _ in wanted])
    if logits.any():
        shift[logits] -= (flat * gain + shift)[:, logits].flatten().topk(2 * PHOTOS).values[-1]
    layer.weight.mul_(gain.view(-1, *[1] * (layer.weight.ndim - 1)))
    layer.bias.mul_(gain).add_(shift)
    return (values * gain + shift).movedim(-1, axis)


def liven(model: Any, inputs: Any, last_layers: Mapping[Any, Sequence[Spread]]) -> None:
    """Scales untrained weights so that the model's answers vary, and depend on the photo."""
    model.eval().requires_grad_(False)
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.train().momentum = 1.0
            layer.weight.fill_(1)
            layer.bias.fill_(1)  # a nearly linear network does not magnify rounding errors
    done: set[Any] = set()
    hooks = []
    for layer, spreads in last_layers.items():
        layer.weight.normal_(std=0.1)
        layer.bias.zero_()
        hooks.append(layer.register_forward_hook(partial(rescale, spreads, done)))
    model(inputs)
    model.eval()
    for hook in hooks:
        hook.remove()


def save_photos(folder: Path) -> None:
    folder.mkdir(parents=True)
    for index, photo in enumerate(photos()):
        photo.save(folder / f"{index:02}.png")


def save_boxes(folder: Path, export: Export) -> None:
    images = []
    objects: list[dict[str, Any]] = []
    for index, found in enumerate(export.predictions):
        images.append(dict(id=index, file_name=f"{index:02}.png", width=WIDTH, height=HEIGHT))
        for *box, label in found.tolist():
            x1, y1, x2, y2 = np.clip(box, 0, [WIDTH, HEIGHT] * 2).tolist()
            if x2 > x1 and y2 > y1:
                bbox = [x1, y1, x2 - x1, y2 - y1]
                objects.append(dict(image_id=index, category_id=int(label), bbox=bbox))
    if len(objects) < PHOTOS:
        raise RuntimeError(f"{export.model}: {len(objects)} boxes are too few to compare")
    used = sorted({each["category_id"] for each in objects})
    labels = {
        "images": images,
        "annotations": [{"id": index + 1, **each} for index, each in enumerate(objects)],
        "categories": [{"id": label, "name": export.names[label]} for label in used],
    }
    (folder / "instances.json").write_text(json.dumps(labels))


def save_masks(folder: Path, export: Export) -> None:
    (folder / "masks").mkdir()
    for index, mask in enumerate(export.predictions):
        Image.fromarray(np.asarray(mask).astype(np.uint8)).save(folder / f"masks/{index:02}.png")


def save(library: str, case: Case, folder: Path) -> None:
    save_photos(folder / "unlabelled")
    save_photos(folder / "labelled/images")
    (folder / "model").mkdir()
    export = case.make(folder / "model")
    if len({np.asarray(each).round().tobytes() for each in export.predictions}) < PHOTOS // 2:
        raise RuntimeError(f"{export.model}: its answers hardly depend on the photo")
    (save_boxes if case.task == "detect" else save_masks)(folder / "labelled", export)
    flags = []
    if export.preprocess:
        (folder / "classes.txt").write_text("\n".join(export.names) + "\n")
        flags = ["--preprocess", export.preprocess, "--classes", "classes.txt"]
    described = {
        "library": f"{library} {version(library)}",
        "head": case.head,
        "format": case.format,
        "task": case.task,
        "trained": case.trained,
        "model": str(export.model.relative_to(folder)),
        "flags": flags,
    }
    (folder / "case.json").write_text(json.dumps(described, indent=1))


def export_all(library: str, cases: Iterable[Case]) -> None:
    """A module's main function, given DATA and OUT. It keeps the exports that it made before."""
    torch.set_num_threads(1)
    out, names = Path(sys.argv[2]), []
    for case in cases:
        names.append(re.sub(r"\W+", "-", f"{case.head} {case.format}").strip("-").lower())
        folder = out / names[-1]
        if not (folder / "case.json").exists():
            shutil.rmtree(folder, ignore_errors=True)
            torch.manual_seed(0)
            save(library, case, folder)
    (out / "index.json").write_text(json.dumps(names))
