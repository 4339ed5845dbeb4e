"""Real models that give masks, key points and features: verdicts, search and speed."""

import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from bench.harness import Bench, table
from bench.models import Subject
from bench.speed import bare

SEEDS = range(3)
BUDGETS = [("mask_map", 1000), ("keypoint_map", 300), ("keypoint_map", 1000)]
# pycocotools' mAP on coco-mini, with a decoder that is not nnfuzz's.
REFERENCE = {"mask_map": 0.2835, "keypoint_map": 0.2317}
NEIGHBOURS = 10


def yolo(bench: Bench, measure: str) -> Subject:
    name, file, labels, side = {
        "mask_map": ("YOLOv8n-seg", "yolov8n-seg_int8", "instances", 320),
        "keypoint_map": ("YOLO26n-pose", "yolo26_pose_256_qdq_int8", "person_keypoints", 256),
    }[measure]
    model, data = bench.data / f"models/detect/{file}.onnx", bench.data / f"coco-mini/{labels}.json"
    return Subject(name, model, "unit:letterbox", data, data, data, 3, side)


def export_dinov2(out: Path) -> None:
    import torch
    import transformers

    from bench import pretrained

    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    names = ["pixel_values", "last_hidden_state", "pooler_output"]
    pretrained.save(model, torch.zeros(2, 3, 224, 224), out, names=names)


def dinov2(bench: Bench) -> Subject:
    model, photos = bench.work / "dinov2.onnx", bench.data / "imagenet/labels.csv"
    if not model.exists():
        with ProcessPoolExecutor(1) as apart:
            apart.submit(export_dinov2, model).result()
    return Subject("DINOv2-small", model, "imagenet", photos, photos, photos, 3, 224)


def changed_output(source: Path, out: Path, place: int, operator: str, *constants: Any) -> Path:
    """The model with one more node after that output."""
    model = onnx.load(source)
    name = model.graph.output[place].name
    for node in model.graph.node:
        for names in (node.input, node.output):
            names[:] = ["unchanged" if one == name else one for one in names]
    inputs = [f"planted{index}" for index in range(len(constants))]
    model.graph.initializer.extend(map(numpy_helper.from_array, constants, inputs))
    attributes: dict[str, Any] = {"axis": 1} if operator == "Gather" else {}
    model.graph.node.append(
        helper.make_node(operator, ["unchanged", *inputs], [name], **attributes)
    )
    onnx.save(model, out)
    return out


def planted_row(bench: Bench, measure: str, name: str, *change: Any) -> list[str]:
    each = yolo(bench, measure)
    copy = changed_output(each.model, bench.work / "planted.onnx", *change)
    pair = [copy, "--baseline", each.model, "--data", each.test]
    found = bench.nnfuzz(
        "check", *pair, "--conditions", "none", "--out", "run", "--force", allowed=[1]
    )
    causes = bench.nnfuzz("diagnose", *pair)["causes"]
    change_in_points = f"{100 * found['change']['value']:+.1f}"
    return [
        each.name,
        name,
        change_in_points,
        found["verdict"],
        causes[0]["text"] if causes else "",
    ]


def planted(bench: Bench) -> None:
    twins = [0, *(point + 1 if point % 2 else point - 1 for point in range(1, 17))]
    swapped = np.array([*range(5), *(5 + 3 * point + i for point in twins for i in range(3))])
    changes: list[tuple[Any, ...]] = [
        ("mask_map", "zeroed prototypes", 1, "Mul", np.float32(0)),
        ("mask_map", "masks shifted by 8 pixels", 1, "Pad", np.array([0, 0, 0, 2, 0, 0, 0, -2])),
        ("keypoint_map", "left and right swapped", 0, "Gather", swapped),
    ]
    header = ["model", "fault", "change in points", "verdict", "cause"]
    table("Planted faults", header, (planted_row(bench, *change) for change in changes))


def embedder_row(bench: Bench, name: str, copy: Path, preprocess: str) -> list[str]:
    each = dinov2(bench)
    photos = bench.work / "framed.npz"
    bench.nnfuzz("convert", each.test, "--size", "224x224", "--crop", "--out", photos, "--force")
    pixels = np.load(photos)["x"] / 255
    vectors = []
    for model, fed in (
        (copy, pixels[..., ::-1] if "bgr" in preprocess else pixels),
        (each.model, pixels),
    ):
        session = onnxruntime.InferenceSession(str(model))
        normalised = ((fed - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).astype(np.float32)
        feeds = ({"pixel_values": x.transpose(2, 0, 1)[None]} for x in normalised)
        own = np.concatenate([session.run(["pooler_output"], feed)[0] for feed in feeds])
        vectors.append(own / np.linalg.norm(own, axis=1, keepdims=True))
    nearest = [np.argsort(3 * np.eye(len(own)) - own @ own.T)[:, :NEIGHBOURS] for own in vectors]
    kept = np.mean([len(set(a) & set(b)) / NEIGHBOURS for a, b in zip(*nearest, strict=True)])
    flags = ["--preprocess", preprocess, "--baseline-preprocess", each.preprocess, "--tolerance", 3]
    flags += ["--data", photos, "--conditions", "none", "--out", "run", "--force"]
    found = bench.nnfuzz("check", copy, "--baseline", each.model, *flags, allowed=[1])
    return [
        name,
        found["verdict"],
        f"{1 - found['unchanged']['value']:.1%}",
        f"{found['similarity']['value']:.4f}",
        f"{(vectors[0] * vectors[1]).sum(axis=1).mean():.4f}",
        f"{found['neighbours_kept']['value']:.1%}",
        f"{kept:.1%}",
    ]


def embedders(bench: Bench) -> None:
    each = dinov2(bench)
    copies = [("fed BGR", each.model, "imagenet:bgr")]
    for per_channel, name in (
        (False, "int8, a scale for each tensor"),
        (True, "int8, for each channel"),
    ):
        copy = bench.work / f"dinov2-int8-{per_channel}.onnx"
        quantize_dynamic(each.model, copy, ["MatMul"], per_channel, weight_type=QuantType.QInt8)
        copies.append((name, copy, each.preprocess))
    header = ["copy", "verdict", "changed", "similarity", "NumPy's", "neighbours kept", "NumPy's"]
    table("DINOv2-small on 200 photos", header, (embedder_row(bench, *copy) for copy in copies))


def search(bench: Bench, each: Subject, guide: str, inputs: int, seed: int) -> Any:
    flags = ["--guide", guide, *(["--no-softening"] if guide == "none" else []), "--seed", seed]
    flags += ["--runs", inputs, "--sample", 0, "--out", f"{each.name}-{guide}-{seed}", "--force"]
    return bench.nnfuzz("fuzz", each.model, "--seeds", each.seeds, *flags)["objects"]


def yolo_row(bench: Bench, measure: str, inputs: int) -> list[object]:
    each = yolo(bench, measure)
    figure = bench.nnfuzz("inspect", each.model, "--data", each.test)[measure]
    row: list[object] = [each.name, f"{figure:.4f}", REFERENCE[measure], inputs]
    for guide in ("none", "margin"):
        name = f"figures-{each.name}-{guide}-{inputs}"
        runs = [
            bench.saved(f"{name}-{seed}", search, bench, each, guide, inputs, seed)
            for seed in SEEDS
        ]
        row.append(f"{statistics.median(run['broken'] for run in runs)} of {runs[0]['counted']}")
    return row


def sweep_row(bench: Bench, each: Subject, inputs: int) -> list[str]:
    before = bare(bench, each, 1, 5)
    began = time.monotonic()
    flags = ["--data", each.test, "--runs", inputs, "--out", "run", "--force"]
    ran = bench.nnfuzz("sweep", *each.flags, *flags)["inputs"]
    seconds = time.monotonic() - began
    ratio = ran / seconds / statistics.mean([before, bare(bench, each, 1, 5)])
    return [each.name, f"{ran:,}", f"{seconds:.0f}", f"{ratio:.2f}×"]


def speed(bench: Bench) -> None:
    runs = [
        (yolo(bench, "mask_map"), 1000),
        (yolo(bench, "keypoint_map"), 4000),
        (dinov2(bench), 1000),
    ]
    header = ["model", "inputs", "seconds", "over bare inference"]
    table("A whole sweep", header, (sweep_row(bench, *one) for one in runs))


def searches(bench: Bench) -> None:
    header = [
        "model",
        "mAP",
        "pycocotools",
        "inputs",
        "random mutation breaks",
        "margin search breaks",
    ]
    table("Objects broken", header, (yolo_row(bench, *budget) for budget in BUDGETS))


def run(bench: Bench) -> None:
    planted(bench)
    embedders(bench)
    searches(bench)
    speed(bench)
