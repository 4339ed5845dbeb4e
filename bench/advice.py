"""How often `inspect` mends a wrong feed or doubts a right one, and what the search costs."""

import json
import resource
import shutil
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from bench.harness import Bench, table
from bench.models import CIFAR_SPEC, subject

DRAWS = 5
YOLOX_SPEC = "raw:bgr:letterbox=corner"

# Makes so many images, drawn with that random seed, and returns the flags that name them.
Draw = Callable[[Bench, int, int], list[object]]


def chosen(total: int, count: int, seed: int) -> list[int]:
    return sorted(np.random.default_rng(seed).choice(total, count, replace=False).tolist())


def arrays(bench: Bench, x: Any, y: Any, count: int, seed: int) -> list[object]:
    rows = chosen(len(x), count, seed)
    np.savez(bench.work / "advice.npz", x=x[rows], y=y[rows])
    return ["--data", "advice.npz"]


def mnist(bench: Bench, count: int, seed: int) -> list[object]:
    if not (bench.work / "t10k.npz").exists():
        bench.nnfuzz("convert", bench.data / "mnist/t10k-images-idx3-ubyte.gz", "--out", "t10k.npz")
    test = np.load(bench.work / "t10k.npz")
    return arrays(bench, test["x"], test["y"], count, seed)


def cifar(bench: Bench, count: int, seed: int) -> list[object]:
    test = np.load(bench.data / "cifar10/test.npz")
    return arrays(bench, test["x"], test["y"], count, seed)


def imagenet(bench: Bench, count: int, seed: int) -> list[object]:
    heading, *rows = (bench.data / "imagenet/labels.csv").read_text().splitlines()
    lines = [heading, *(rows[i] for i in chosen(len(rows), count, seed))]
    (bench.work / "advice.csv").write_text("\n".join(lines))
    return ["--data", "advice.csv", "--images", bench.data / "imagenet"]


def coco_boxes(bench: Bench, count: int, seed: int) -> list[object]:
    """The first draw is `coco`, and the others are from `coco-mini`."""
    if seed == 0:
        return ["--data", bench.data / "coco"]
    coco = json.loads((bench.data / "coco-mini/instances.json").read_text())
    coco["images"] = [coco["images"][i] for i in chosen(len(coco["images"]), count, seed)]
    ids = {image["id"] for image in coco["images"]}
    coco["annotations"] = [one for one in coco["annotations"] if one["image_id"] in ids]
    (bench.work / "advice.json").write_text(json.dumps(coco))
    return ["--data", "advice.json", "--images", bench.data / "coco-mini/images"]


def coco_masks(bench: Bench, count: int, seed: int) -> list[object]:
    folder = bench.work / "advice-masks"
    shutil.rmtree(folder, ignore_errors=True)
    photos = sorted((bench.data / "coco/images").iterdir())
    for kind, suffix in (("images", ".jpg"), ("masks", ".png")):
        (folder / kind).mkdir(parents=True)
        for i in chosen(len(photos), count, seed):
            shutil.copy(bench.data / "coco" / kind / (photos[i].stem + suffix), folder / kind)
    return ["--data", folder / "images", "--masks", folder / "masks"]


@dataclass(frozen=True)
class Case:
    model: str
    right: str
    draw: Draw
    images: int
    wrong: tuple[str, ...] = ()
    side: int = 0  # of the input, for a model whose time is measured


CASES = [
    Case("resnet18", "imagenet", imagenet, 100, ("unit", "unit:crop", "imagenet:bgr"), 224),
    Case("exported/mobilenetv2_qdq", "imagenet", imagenet, 100, (), 224),
    Case("exported/mobilenetv2_dynamic_quant", "imagenet", imagenet, 50),
    Case("exported/squeezenet_fp16", "caffe", imagenet, 50),
    Case("detect/yolox_nano", YOLOX_SPEC, coco_boxes, 50, ("raw:letterbox=corner", "raw:bgr"), 416),
    Case("yolov8n-bare", "unit:letterbox", coco_boxes, 50, (), 640),
    Case("detect/selfie_segmentation", "unit", coco_masks, 40, ("raw",), 256),
    Case("resnet20", CIFAR_SPEC, cifar, 200, ("unit", CIFAR_SPEC + ":bgr")),
    Case("resnet20-int8", CIFAR_SPEC, cifar, 200),
    Case("exported/tf2onnx_cifar10_nhwc", "unit", cifar, 200, ("raw", "unit:bgr")),
    Case("lenet1", "unit", mnist, 200),
    Case("exported/tf2onnx_mnist_flat784", "raw", mnist, 200),
    Case("exported/torch_mnist_external/mnist", "mean=0.1307:std=0.3081", mnist, 200),
]


def model_file(bench: Bench, case: Case) -> Path:
    if case.model == "resnet18":
        return subject(bench, case.model).model
    if case.model != "yolov8n-bare":
        return bench.data / f"models/{case.model}.onnx"
    # A model that says how it is fed is believed, which would leave nothing to measure.
    model = onnx.load(bench.data / "models/detect/yolov8n_int8.onnx")
    del model.metadata_props[:]
    onnx.save(model, bench.work / "yolov8n-bare.onnx")
    return bench.work / "yolov8n-bare.onnx"


def inspect(bench: Bench, case: Case, spec: str, data: list[object]) -> Any:
    flags = ["--preprocess", spec, "--threads", 1]
    return bench.nnfuzz("inspect", model_file(bench, case), *data, *flags)


def advised(bench: Bench, case: Case, spec: str) -> list[str]:
    """The advice for each draw; empty where there is none."""
    found = [inspect(bench, case, spec, case.draw(bench, case.images, i)) for i in range(DRAWS)]
    return [
        one.get("advice", {}).get("flags", "") or one.get("advice", {}).get("text", "")
        for one in found
    ]


def mends(advice: str, right: str) -> bool:
    """Whether it names the right SPEC, or CIFAR-10's statistics as tutorials round them."""
    parts = set(advice.removeprefix("--preprocess ").split(":")) - {"rgb"}
    if right == CIFAR_SPEC:
        return len(parts) == 2 and any(part.startswith("mean=0.4914") for part in parts)
    return parts == set(right.split(":"))


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def costs(bench: Bench, case: Case) -> list[float]:
    """The median CPU seconds, on 50 photos, of bare inference, of `inspect`, and of its start."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    file = model_file(bench, case)
    session = onnxruntime.InferenceSession(str(file), options)
    port = session.get_inputs()[0]
    shape = (case.side, case.side, 3) if port.shape[3] == 3 else (3, case.side, case.side)
    feed = {port.name: np.random.default_rng(0).random((1, *shape), np.float32)}
    session.run(None, feed)
    rows = []
    for seed in range(3):
        start = time.process_time()
        for _ in range(50):
            session.run(None, feed)
        row = [time.process_time() - start]
        for data in (case.draw(bench, 50, seed), []):
            start = children_seconds()
            inspect(bench, case, case.right, data)
            row.append(children_seconds() - start)
        rows.append(row)
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def run(bench: Bench) -> None:
    def advice(case: Case, spec: str) -> Any:
        return bench.saved(f"advice-{case.model}-{spec}", advised, bench, case, spec)

    def time_row(case: Case) -> list[object]:
        bare, whole, start = bench.saved(f"advice-{case.model}-time", costs, bench, case)
        return [case.model, f"{bare:.2f}", f"{whole:.2f}", f"{start:.2f}", f"{whole / bare:.1f}×"]

    table(
        f"Wrong feeds, of {DRAWS} draws",
        ["model", "images", "fed", "advised", "with the right flag"],
        (
            [case.model, case.images, f"`{spec}`", sum(map(bool, given))]
            + [sum(mends(one, case.right) for one in given)]
            for case in CASES
            for spec in case.wrong
            for given in [advice(case, spec)]
        ),
    )
    table(
        f"Right feeds, of {DRAWS} draws",
        ["model", "images", "false advice"],
        ([case.model, case.images, sum(map(bool, advice(case, case.right)))] for case in CASES),
    )
    table(
        "CPU seconds on 50 photos, fed rightly",
        ["model", "bare inference", "inspect", "of which loading", "ratio"],
        (time_row(case) for case in CASES if case.side),
    )
