"""The models of the benchmarks, with their data. Large ones are made on first use."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

from bench.dequantize import dequantize
from bench.harness import Bench

CIFAR_SPEC = "mean=0.4914,0.48216,0.44653:std=0.24703,0.24349,0.26159"
CRITERIA = ["nc", "kmnc", "nbc", "snac", "tknc", "bknc"]
LENETS = ["lenet1", "lenet4", "lenet5"]
VGG16_EPOCHS = 8


@dataclass(frozen=True)
class Subject:
    name: str
    model: Path
    preprocess: str
    seeds: Path
    train: Path
    test: Path
    channels: int
    side: int

    @property
    def flags(self) -> list[object]:
        return [self.model, "--preprocess", self.preprocess]


def make_with_torch(bench: Bench, name: str, out: Path) -> None:
    from bench import pretrained, vgg16

    if name == "vgg16":
        vgg16.fine_tune(bench.data / "cifar10/train.npz", VGG16_EPOCHS, bench.device, out)
    else:
        pretrained.export(name, out)


def from_pretrained(bench: Bench, name: str) -> Path:
    out = bench.work / f"{name}.onnx"
    if not out.exists():
        # PyTorch's memory would count towards the peak of each program that this process starts.
        with ProcessPoolExecutor(1) as apart:
            apart.submit(make_with_torch, bench, name, out).result()
    return out


def stored_preprocess(model: Path) -> str:
    metadata = {entry.key: entry.value for entry in onnx.load(model).metadata_props}
    return str(metadata["nnfuzz.preprocess"])


def trained(bench: Bench, arch: str, data: Path, epochs: int, augment: str) -> Path:
    """With a snapshot of each epoch beside it. On one thread, since the weights depend on it."""
    out = bench.work / f"{arch}-{augment.replace(',', '-')}.onnx"
    if not out.exists():
        flags = ["--data", data, "--epochs", epochs, "--augment", augment, "--validation", "2%"]
        bench.learn(out, "train", "--arch", arch, *flags, "--snapshots", "--threads", 1)
    return out


def subject(bench: Bench, name: str) -> Subject:
    data = bench.data
    model = data / f"models/{name}.onnx"
    if name in LENETS:
        train, test = (data / f"mnist/{part}-images-idx3-ubyte.gz" for part in ("train", "t10k"))
        return Subject(name, model, "unit", data / "mnist/seeds.npz", train, test, 1, 28)
    seeds, train, test = (data / f"cifar10/{part}.npz" for part in ("seeds", "train", "test"))
    if name == "resnet20":
        return Subject(name, model, CIFAR_SPEC, seeds, train, test, 3, 32)
    if name == "vgg16":
        model = from_pretrained(bench, name)
        return Subject(name, model, stored_preprocess(model), seeds, train, test, 3, 32)
    quantized = data / "models/exported/mobilenetv2_qdq.onnx"
    if name == "mobilenet":
        model = quantized
    elif name == "mobilenet-float":
        model = bench.work / f"{name}.onnx"
        if not model.exists():
            dequantize(quantized, model)
    else:
        model = from_pretrained(bench, name)
    photos = data / "imagenet/labels.csv"
    # Cropped like the others', so that a photo is the same pixels for all three.
    spec = "signed:crop" if name == "vit" else "imagenet"
    return Subject(name, model, spec, photos, photos, photos, 3, 224)


def profile(bench: Bench, each: Subject) -> Path:
    out = bench.work / f"{each.name}-profile.json"
    if not out.exists():
        bench.nnfuzz(
            "profile", *each.flags, "--data", each.train, "--device", bench.device, "--out", out
        )
    return out


def fuzz(bench: Bench, each: Subject, *flags: object, out: str = "run") -> Any:
    """The summary of a run that takes no unguided sample.

    Random mutation and the criteria are baselines, so they spend no inputs on softening.
    """
    guide = str(flags[flags.index("--guide") + 1]) if "--guide" in flags else "margin"
    if not set(guide.split(",")) <= {"margin", "gradient"}:
        flags = (*flags, "--no-softening")
    inputs = ["--seeds", each.seeds, "--profile", profile(bench, each), "--device", bench.device]
    return bench.nnfuzz(
        "fuzz", *each.flags, *inputs, "--sample", 0, "--out", out, "--force", *flags
    )


def judged_findings(bench: Bench) -> tuple[dict[str, Any], NDArray[np.bool_]]:
    """The last run's exported digits, and whether the MNIST judge keeps the label of each."""
    bench.nnfuzz("export", "run", "--out", "findings.npz", "--force")
    found = dict(np.load(bench.work / "findings.npz"))
    session = onnxruntime.InferenceSession(str(bench.data / "models/mnist-judge.onnx"))
    images = found["x"].transpose(0, 3, 1, 2).astype(np.float32) / 255
    batches = np.split(images, range(1000, len(images), 1000))
    scores = np.concatenate([session.run(None, {"image": batch})[0] for batch in batches])
    return found, scores.argmax(axis=1) == found["y"]


def judge_keeps(bench: Bench) -> float:
    return float(judged_findings(bench)[1].mean())
