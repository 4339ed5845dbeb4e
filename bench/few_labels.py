"""How many labels `check --to-label` needs, beside labelling every image or some at random."""

import csv
import json
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bench.faults import cases
from bench.harness import BIN, Bench, table
from bench.models import subject


def check(bench: Bench, *flags: object) -> Any:
    return bench.nnfuzz("check", *flags, "--out", "run", "--force", allowed=[1])


def asked_for(bench: Bench, *flags: object) -> list[dict[str, str]]:
    (bench.work / "to-label.csv").unlink(missing_ok=True)
    check(bench, *flags, "--to-label", "to-label.csv")
    return list(csv.DictReader((bench.work / "to-label.csv").open()))


def answered(bench: Bench, rows: Sequence[dict[str, str]], label: Callable[[int], object]) -> Path:
    file = bench.work / "labels.csv"
    file.write_text(
        "row,label\n" + "".join(f"{each['row']},{label(int(each['row']))}\n" for each in rows)
    )
    return file


def cells(name: str, labels: str, found: Any) -> list[str]:
    change = "{:+.1f} ({:+.1f} to {:+.1f})".format(
        *(100 * found["change"][key] for key in ("value", "low", "high"))
    )
    return [name, labels, f"`{found['verdict']}`", change]


def classifier(bench: Bench, name: str, data: Path, most: int, *flags: object) -> list[list[str]]:
    bench.nnfuzz(
        "convert", data, "--model", flags[0], *flags[3:5], "--out", "labelled.npz", "--force"
    )
    with np.load(bench.work / "labelled.npz") as arrays:
        np.savez(bench.work / "unlabelled.npz", x=arrays["x"])
        truth = arrays["y"]
    unlabelled = [*flags, "--data", "unlabelled.npz"]
    labels = answered(bench, asked_for(bench, *unlabelled)[:most], truth.__getitem__)
    few = check(bench, *unlabelled, "--labels", labels)
    every = check(bench, *flags, "--data", "labelled.npz", "--to-label", "unused.csv")
    some = check(bench, *flags, "--data", "labelled.npz", "--max-images", few["labelled"])
    return [
        cells(name, f"all {len(truth):,}", every),
        cells("", f"the first {few['labelled']} of the list", few),
        cells("", f"{few['labelled']} at random", some),
    ]


def detector(bench: Bench, name: str, copy: Path) -> list[list[str]]:
    labels, photos = bench.data / "coco-mini/instances.json", bench.work / "unlabelled-photos"
    shutil.copytree(labels.with_name("images"), photos, dirs_exist_ok=True)
    flags = [
        copy,
        "--baseline",
        bench.data / "models/detect/yolox_nano.onnx",
        "--conditions",
        "none",
    ]
    listed, file = asked_for(bench, *flags, "--data", photos), bench.work / "labels.csv"
    rows = [cells(name, f"all {len(listed)}", check(bench, *flags, "--data", labels))]
    for count in (20, 40):
        file.write_text(
            "image,label\n" + "".join(f"{each['image']},done\n" for each in listed[:count])
        )
        few = check(bench, *flags, "--data", labels, "--labels", file)
        some = check(bench, *flags, "--data", labels, "--max-images", count)
        rows += [
            cells("", f"the first {count} of the list", few),
            cells("", f"{count} at random", some),
        ]
    return rows


def coverage(*world: float) -> list[str]:
    command = [BIN / "nnfuzz-intervals", 1000, "labels", *world]
    found = json.loads(subprocess.check_output(list(map(str, command))))
    shares = [f"{100 * each[key]:.1f}" for key in ("clean", "overall") for each in found]
    return [*(f"{share:.0%}" for share in world), *shares]


def run(bench: Bench) -> None:
    digits, photos = subject(bench, "lenet5"), subject(bench, "resnet18")
    lenets = [bench.data / "models/lenet4.onnx", "--baseline", digits.model, "--preprocess", "unit"]
    resnets = [
        cases.resnet18(bench)[0].int8,
        "--baseline",
        photos.model,
        "--preprocess",
        "imagenet",
    ]
    clean = ["--conditions", "none"]
    measures: list[tuple[Any, ...]] = [
        (classifier, "LeNet-4 against LeNet-5, clean", digits.test, 200, *lenets, *clean),
        (classifier, "the same, under conditions", digits.test, 200, *lenets),
        (
            classifier,
            "ResNet-18's int8 copy, clean",
            photos.test,
            200,
            *resnets,
            *clean,
            "--tolerance",
            5,
        ),
        (detector, "YOLOX-nano's plain int8 copy, clean", cases.yolox_int8(bench, 0)),
    ]
    table(
        "Few labels",
        ["models", "labels", "verdict", "change in points (95% interval)"],
        (
            row
            for measure, name, *rest in measures
            for row in bench.saved(f"few-labels {name}", measure, bench, name, *rest)
        ),
    )
    worlds = [(0.02, 0.5, 0.01), (0.2, 0.5, 0.2), (0.2, 0.03, 0.05), (0.6, 0.1, 0.02)]
    counts = (20, 50, 200, 600)
    header = [f"{part}, {labels}" for part in ("clean", "overall") for labels in counts]
    table(
        "Percentage of 95% intervals that hold the truth, by the labels among 2,000 images",
        ["disputed", "new model right on those", "both wrong on the rest", *header],
        (bench.saved(f"few-labels {world}", coverage, *world) for world in worlds),
    )
