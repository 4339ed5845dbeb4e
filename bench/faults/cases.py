"""The references, and for each the copies whose causes are known."""

import functools
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from bench.faults.feeding import Array, Feed, outputs, quantized
from bench.faults.graphs import convolutions, with_node, with_weights
from bench.harness import Bench
from bench.models import Subject, subject

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CIFAR = (0.4914, 0.48216, 0.44653), (0.24703, 0.24349, 0.26159)
Test = Callable[[Any], bool]


@dataclass
class Case:
    name: str
    make: Callable[[], Path]
    # One for each cause that must be named, and none for a copy that must get no cause.
    causes: Sequence[Test] = ()
    int8: bool = True


@dataclass
class Reference:
    subject: Subject
    feed: Feed
    photos: list[Image.Image]
    int8: Path
    work: Path

    def fed(self, name: str, test: Test, **changes: Any) -> Case:
        """The int8 copy on a device that feeds it wrongly."""
        return Case(name, lambda: self.saved(replace(self.feed, **changes)), [test])

    def saved(self, feed: Feed, change: Callable[[Array], Array] = np.asarray) -> Path:
        np.savez(self.work / "copy.npz", output=change(outputs(self.int8, feed, self.photos)))
        return self.work / "copy.npz"

    def with_node(self, last: bool, op: str, *constants: Any, **options: Any) -> Callable[[], Path]:
        out = self.work / "copy.onnx"
        return lambda: with_node(self.int8, out, last, op, *constants, **options)

    def damaged(self, place: int, int8: bool) -> Case:
        """A third of one convolution's filters have changed places."""
        model, node = self.int8 if int8 else self.subject.model, convolutions(self.subject.model)

        def shuffled(weights: Array) -> Array:
            third = len(weights) // 3
            return np.concatenate([np.roll(weights[:third], 1, 0), weights[third:]])

        return Case(
            f"other weights in convolution {place}",
            lambda: with_weights(model, self.work / "copy.onnx", node[place], shuffled),
            [lambda cause: cause["kind"] == "layer" and node[place] in cause["nodes"][:2]],
            int8,
        )


def kind(name: str) -> Test:
    return lambda cause: bool(cause["kind"] == name)


def spec(*parts: str, without: str = "?") -> Test:
    def test(cause: Any) -> bool:
        given = cause.get("preprocess", "").split(":")
        return set(parts) <= set(given) and without not in given and cause["kind"] == "preprocess"

    return test


def scaling(mean: float, std: float) -> Test:
    """Of the first channel, within a twentieth of the range."""

    def test(cause: Any) -> bool:
        words = cause.get("preprocess", "").split(":")
        given = {word.split("=")[0]: word.split("=")[-1].split(",")[0] for word in words}
        own = [
            float(given.get(key, "nan")) / (255 if "raw" in given else 1) for key in ("mean", "std")
        ]
        return abs(own[0] - mean) < 0.05 * max(1, mean) and abs(own[1] / std - 1) < 0.05

    return test


def order(classes: Array) -> Test:
    return lambda cause: bool(cause.get("order") == classes.tolist())


def turns(own: Reference) -> Iterator[Case]:
    yield own.fed("HWC reshaped to CHW", spec("scrambled"), reshaped=True)
    yield own.fed("turned", spec("turn=270"), turn=np.rot90)
    yield own.fed("mirrored", spec("mirror"), turn=np.fliplr)


def classifier_cases(own: Reference, classes: int) -> Iterator[Case]:
    mean, std = own.feed.mean[0], own.feed.std[0]
    shuffled, shifted = np.random.default_rng(0).permutation(classes), np.roll(range(classes), 1)
    yield own.fed("BGR", spec("bgr"), bgr=True)
    yield Case("BGR in the graph", own.with_node(False, "Gather", [2, 1, 0], axis=1), [spec("bgr")])
    yield own.fed("not normalised", spec("unit"), mean=[0], std=[1])
    yield own.fed("-1 to 1", spec("signed"), mean=[0.5], std=[0.5])
    yield own.fed("an odd mean and std", scaling(0.35, 0.33), mean=[0.35], std=[0.33])
    yield own.fed("not divided by 255", scaling(mean / 255, std / 255), divisor=1)
    yield own.fed("divided twice", scaling(mean * 255, std * 255), divisor=255**2)
    yield from turns(own)
    yield own.fed("BGR, not normalised", spec("unit", "bgr"), bgr=True, mean=[0], std=[1])
    yield Case(
        "classes shuffled", own.with_node(True, "Gather", shuffled, axis=1), [order(shuffled)]
    )
    yield Case(
        "classes shifted", lambda: own.saved(own.feed, lambda y: y[:, shifted]), [order(shifted)]
    )
    yield Case(
        "BGR, classes shuffled",
        lambda: own.saved(replace(own.feed, bgr=True), lambda y: y[:, shuffled]),
        [order(shuffled), spec("bgr")],
    )
    yield own.damaged(5, int8=False)
    yield own.damaged(11, int8=True)


def harmless(bench: Bench, own: Reference) -> Iterator[Case]:
    def half() -> Path:
        bench.nnfuzz("quantize", own.subject.model, "--out", "half.onnx", "--force")
        return bench.work / "half.onnx"

    yield Case("itself", lambda: own.subject.model, int8=False)
    yield Case("float16 weights", half, int8=False)
    yield Case("int8", lambda: own.int8)
    yield Case("int8, as predictions", lambda: own.saved(own.feed))


def softmax(values: Array) -> Array:
    powers = np.exp(values - values.max(1, keepdims=True))
    return np.asarray(powers / powers.sum(1, keepdims=True))


def opened(files: Sequence[Path]) -> list[Image.Image]:
    return [Image.open(file).convert("RGB") for file in files]


def resnet18(bench: Bench) -> tuple[Reference, list[Case]]:
    files, folder = sorted((bench.data / "imagenet").rglob("*.[jJ]*[gG]")), bench.work / "64-photos"
    folder.mkdir(exist_ok=True)
    for file in files[:192:3]:
        shutil.copy(file, folder)
    each, feed = (
        replace(subject(bench, "resnet18"), test=folder),
        Feed(224, *IMAGENET, framing="crop"),
    )
    calibration = map(feed.tensor, opened(files[1::6]))
    int8 = quantized(each.model, bench.work / "resnet18-plain-int8.onnx", calibration)
    own = Reference(each, feed, opened(sorted(folder.iterdir())), int8, bench.work)
    return own, [
        *classifier_cases(own, 1000),
        own.fed("stretched", spec("stretch"), framing="stretch"),
        own.fed("cropped at the short side", spec("crop=1"), share=1),
        own.fed("letterboxed", spec("letterbox"), framing="letterbox"),
        Case(
            "softmax twice",
            lambda: own.saved(feed, lambda y: softmax(softmax(y))),
            [kind("decode")],
        ),
        *harmless(bench, own),
        Case("with a softmax", own.with_node(True, "Softmax")),
    ]


def resnet20(bench: Bench) -> tuple[Reference, list[Case]]:
    each, feed = subject(bench, "resnet20"), Feed(32, *CIFAR)
    images = np.load(each.test)["x"][::10]
    np.savez(bench.work / "200-images.npz", x=images)
    each, int8 = (
        replace(each, test=bench.work / "200-images.npz"),
        bench.data / "models/resnet20-int8.onnx",
    )
    own = Reference(each, feed, list(map(Image.fromarray, images)), int8, bench.work)

    def zoom(pixels: Array) -> Array:
        return feed.framed(Image.fromarray(pixels[2:-2, 2:-2]))

    return own, [
        *classifier_cases(own, 10),
        own.fed("cropped", spec("zoom=0.875"), turn=zoom),
        Case("softmax twice", own.with_node(True, "Softmax"), [kind("decode")]),
        *harmless(bench, own),
    ]


def yolox_int8(bench: Bench, kept: int) -> Path:
    """With its convolutions in int8, but for the first few."""
    model, feed = bench.data / "models/detect/yolox_nano.onnx", YOLOX_FEED
    calibration = map(feed.tensor, opened(sorted((bench.data / "coco16").glob("*.jpg"))))
    options = {"op_types_to_quantize": ["Conv"], "nodes_to_exclude": convolutions(model)[:kept]}
    return quantized(model, bench.work / f"yolox-int8-{kept}.onnx", calibration, **options)


YOLOX_FEED = Feed(416, divisor=1, bgr=True, framing="corner")


def yolox(bench: Bench) -> tuple[Reference, list[Case]]:
    model, data = bench.data / "models/detect/yolox_nano.onnx", bench.data / "coco"
    each = Subject("yolox", model, "raw:bgr:letterbox=corner", data, data, data, 3, 416)
    photos = opened(sorted((data / "images").rglob("*.jpg")))
    own = Reference(each, YOLOX_FEED, photos, yolox_int8(bench, 6), bench.work)
    shuffled = np.random.default_rng(0).permutation(80)
    first_two = set(convolutions(model)[:2])

    def scores(change: Callable[[Array], Array]) -> Callable[[], Path]:
        def changed(rows: Array) -> Array:
            return np.concatenate([rows[..., :4], change(rows[..., 4:])], 2)

        return functools.partial(own.saved, YOLOX_FEED, changed)

    def logit(values: Array) -> Array:
        return np.asarray(np.log(values.clip(1e-9) / (1 - values).clip(1e-7)))

    columns = np.concatenate([range(5), 5 + shuffled])
    return own, [
        own.fed("RGB", spec("raw", without="bgr"), bgr=False),
        own.fed("divided by 255", spec("unit"), divisor=255),
        own.fed(
            "ImageNet's normalisation",
            spec("imagenet"),
            divisor=255,
            mean=IMAGENET[0],
            std=IMAGENET[1],
        ),
        own.fed("stretched", spec("raw", "bgr", without="letterbox=corner"), framing="stretch"),
        own.fed("letterboxed in the centre", spec("letterbox"), framing="letterbox"),
        own.fed("resized by the nearest pixel", spec("nearest"), filter=Image.Resampling.NEAREST),
        own.fed("resized without antialiasing", spec("opencv"), filter=None),
        own.fed(
            "RGB, letterboxed in the centre",
            spec("letterbox", without="bgr"),
            bgr=False,
            framing="letterbox",
        ),
        *turns(own),
        Case("classes shuffled", own.with_node(True, "Gather", columns, axis=2), [order(shuffled)]),
        Case("sigmoid twice", scores(lambda values: 1 / (1 + np.exp(-values))), [kind("decode")]),
        Case("no sigmoid", scores(logit), [kind("decode")]),
        own.damaged(40, int8=False),
        Case(
            "every convolution in int8",
            lambda: yolox_int8(bench, 0),
            [lambda cause: first_two <= set(cause.get("nodes", [])[:3])],
        ),
        *harmless(bench, own),
    ]
