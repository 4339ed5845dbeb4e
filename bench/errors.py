"""`errors` beside TIDE, cleanlab and bare inference, and the size of its page."""

import csv
import json
import statistics
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from bench import planted_slices
from bench.harness import ROOT, Bench, table
from bench.models import Subject, subject
from bench.speed import bare
from bench.streaming import coco_photos, cut_shares, make_crops, make_photos

# Of tidecv 1.0.1 on YOLOX-nano and coco-mini: the counts, and the gains over labelled classes.
TIDE = {
    "class": (320, 0.0564),
    "location": (823, 0.0751),
    "both": (540, 0.0080),
    "duplicate": (180, 0.0029),
    "background": (1736, 0.0251),
    "missed": (113, 0.0928),
}
FLIPS, DRAWS = 40, 5


def errors(bench: Bench, *arguments: object) -> Any:
    return bench.nnfuzz("errors", *arguments, "--out", "errors", "--force")


def yolox(bench: Bench) -> Subject:
    model, data = (
        bench.data / "models/detect/yolox_nano.onnx",
        bench.data / "coco-mini/instances.json",
    )
    return Subject("YOLOX-nano", model, "raw:bgr:letterbox=corner", data, data, data, 3, 416)


def error_types(bench: Bench) -> None:
    each = yolox(bench)
    ours = errors(bench, *each.flags, "--data", each.test)["error_types"]
    rows = [
        [name, ours[name]["count"], count, f"{ours[name]['map50_gain']:.4f}", f"{gain:.4f}"]
        for name, (count, gain) in TIDE.items()
    ]
    table("YOLOX-nano's errors", ["type", "count", "tidecv", "gain", "tidecv"], rows)


def flipped_labels(bench: Bench) -> None:
    each = subject(bench, "resnet20")
    with np.load(each.test) as arrays:
        x, y = arrays["x"], arrays["y"]
    feed = bench.nnfuzz("inspect", *each.flags)["feed"]
    fed = ((x / feed["divisor"] - feed["mean"]) / feed["std"]).astype(np.float32)
    session = onnxruntime.InferenceSession(str(each.model))
    fed = fed.transpose(0, 3, 1, 2) if feed["channels_first"] else fed
    chances = session.run(None, {feed["input"]: fed})[0]
    np.savez(bench.work / "scores.npz", chances=chances)
    rows = []
    for seed in range(DRAWS):
        random = np.random.default_rng(seed)
        labels, flipped = y.copy(), random.choice(len(y), FLIPS, replace=False)
        labels[flipped] = (labels[flipped] + random.integers(1, 10, FLIPS)) % 10
        np.savez(bench.work / "flipped.npz", x=x, y=labels)
        np.savez(bench.work / "peer.npz", labels=labels, chances=chances)
        found = errors(bench, "scores.npz", "--data", "flipped.npz")
        peer = [
            bench.python_with("cleanlab"),
            ROOT / "bench/cleanlab_peer.py",
            bench.work / "peer.npz",
        ]
        theirs = json.loads(subprocess.check_output(peer))
        matrix = np.diag(np.diag(theirs["matrix"]))
        for one in found["confusions"]:
            matrix[one["label"], one["predicted"]] = one["count"]
        rankings = [
            [one["image"] for one in found["suspect_labels"]],
            theirs["quality"],
            theirs["issues"],
        ]
        hits = [len(set(ranking[:FLIPS]) & set(flipped)) for ranking in rankings]
        rows.append([seed, *hits, matrix.tolist() == theirs["matrix"]])
    header = [
        "draw",
        "nnfuzz",
        "cleanlab's scores",
        "find_label_issues",
        "scikit-learn's confusions",
    ]
    table(f"ResNet-20: of {FLIPS} changed labels, those among the first {FLIPS}", header, rows)


def many_boxed_photos(bench: Bench, count: int) -> Path:
    coco, sources = json.loads(yolox(bench).test.read_text()), coco_photos(bench)
    folder, images, boxes = make_photos(bench, count), [], list[Any]()
    by_name = {Path(image["file_name"]).name: image for image in coco["images"]}
    for number in range(count):
        image = by_name[sources[number % len(sources)].name]
        images.append({**image, "id": number, "file_name": f"{folder.name}/{number:05}.jpg"})
        size, cut = np.array([image["width"], image["height"]]), cut_shares(number)
        for one in (one for one in coco["annotations"] if one["image_id"] == image["id"]):
            corners = np.cumsum(np.reshape(one["bbox"], (2, 2)), axis=0)
            start, end = np.clip((corners - cut[:2] * size) / (1 - cut[:2] - cut[2:]), 0, size)
            if (end - start).min() > 1:
                place = {"id": len(boxes) + 1, "image_id": number, "bbox": [*start, *(end - start)]}
                boxes.append(
                    {**place, "category_id": one["category_id"], "iscrowd": one["iscrowd"]}
                )
    out = bench.work / f"{folder.name}.json"
    out.write_text(json.dumps({**coco, "images": images, "annotations": boxes}))
    return out


def many_labelled_photos(bench: Bench, count: int) -> Path:
    source = subject(bench, "resnet18").test
    with source.open() as file:
        _, *lines = csv.reader(file)
    folder = make_crops(
        bench, [source.parent / line[0] for line in lines], count, f"imagenet-crops-{count}"
    )
    out = bench.work / f"{folder.name}.csv"
    rows = [f"{number:05}.jpg,{lines[number % len(lines)][1]}\n" for number in range(count)]
    out.write_text("file,label\n" + "".join(rows))
    return out


def seconds_to_show(page: Path) -> float:
    """From the start of a headless Chromium until it has drawn the first screen."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={folder}"]
        flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--screenshot={folder}/page.png"]
        began = time.monotonic()
        subprocess.run(["chromium", *flags, page.as_uri()], check=True, capture_output=True)
        return time.monotonic() - began


def timed_row(bench: Bench, each: Subject, turns: int) -> list[str]:
    ratios = []
    for _ in range(turns):
        before = bare(bench, each, 1, 3)
        began = time.monotonic()
        images = errors(bench, *each.flags, "--data", each.test)["images"]
        seconds = time.monotonic() - began
        ratios.append(seconds * (before + bare(bench, each, 1, 3)) / 2 / images)
    page = bench.work / "errors/report.html"
    shown = statistics.median(seconds_to_show(page) for _ in range(3))
    ratio, size = statistics.median(ratios), page.stat().st_size / 1e6
    return [
        each.name,
        f"{images:,}",
        f"{seconds:.1f}",
        f"{ratio:.2f}×",
        f"{size:.1f} MB",
        f"{shown:.1f} s",
    ]


def speed(bench: Bench) -> None:
    resnet = subject(bench, "resnet18")
    runs = [
        (yolox(bench), 3),
        (replace(yolox(bench), test=many_boxed_photos(bench, 5000)), 1),
        (resnet, 3),
        (replace(resnet, test=many_labelled_photos(bench, 5000)), 1),
    ]
    header = ["model", "photos", "seconds", "over bare inference", "page", "shown in"]
    table("The whole command", header, (timed_row(bench, each, turns) for each, turns in runs))


def run(bench: Bench) -> None:
    error_types(bench)
    flipped_labels(bench)
    planted_slices.run(bench)
    speed(bench)
