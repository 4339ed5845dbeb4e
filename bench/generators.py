"""The models that FuzzGAN is measured on, with their generators and judges."""

import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import models
from bench.harness import Bench

RECIPES = ["valid", "paper", "printed"]
LENET1_LAYERS = "conv2d_1,block1_pool1,conv2d_2,max_pooling2d_1,dense_1_linear,dense_1"


@dataclass
class Subject:
    """A model under test, and how its generator is trained and judged."""

    name: str
    model: Path
    judge: Path
    train: Path
    test: Path
    threshold: float
    training: list[str]

    @property
    def generator(self) -> str:
        return f"{self.name}-generator.onnx"


def learn(bench: Bench, out: str, *arguments: object) -> Any:
    """On one thread, since the weights depend on the number."""
    return bench.saved(out, bench.learn, out, *arguments, "--threads", 1)


def digits(bench: Bench, name: str, *training: object) -> Subject:
    return Subject(
        f"lenet1-{name}",
        bench.data / "models/lenet1.onnx",
        bench.data / "models/mnist-judge.onnx",
        bench.data / "mnist/train-images-idx3-ubyte.gz",
        bench.data / "mnist/t10k-images-idx3-ubyte.gz",
        0.6,
        ["--layers", LENET1_LAYERS, *map(str, training)],
    )


def digits_by(bench: Bench, recipe: str) -> Subject:
    return digits(bench, recipe, "--recipe", recipe, "--time", "10m")


def scenes_classifier(bench: Bench, arch: str) -> Path:
    """The VGG-11 is the model under test, and any other is a judge."""
    if not (bench.work / "scenes").exists():
        with tarfile.open(bench.data / "scenes.tar.gz") as archive:
            archive.extractall(bench.work, filter="data")
    augment, seed = ("affine,flip", 0) if arch == "vgg11" else ("affine,flip,colour", 11)
    flags = ["--arch", arch, "--augment", augment, "--seed", seed, "--epochs", 16]
    out = f"scenes-{arch}.onnx"
    learn(bench, out, "train", "--data", bench.work / "scenes/train", *flags)
    return bench.work / out


def scenes_by(bench: Bench, recipe: str) -> Subject:
    training = ["--recipe", recipe, "--flip", "--nc-threshold", "0.4", "--time", "55m"]
    if recipe == "valid":
        training += ["--features", str(models.subject(bench, "resnet18").model)]
    model, judge = (scenes_classifier(bench, arch) for arch in ("vgg11", "mobilenet"))
    train, test = bench.work / "scenes/train", bench.work / "scenes/test"
    return Subject(f"vgg11-{recipe}", model, judge, train, test, 0.4, training)


def train_generator(bench: Bench, subject: Subject) -> Any:
    training = ["--data", subject.train, *subject.training]
    return learn(bench, subject.generator, "train-generator", subject.model, *training)


def quality(bench: Bench, subject: Subject) -> Any:
    """What `assess` gives, with the `training` that led to it."""
    training = train_generator(bench, subject)
    name = f"{subject.name}-{subject.judge.stem}"
    found = bench.saved(
        name,
        bench.nnfuzz,
        *["assess", subject.model, "--generator", subject.generator, "--data", subject.test],
        *["--judge", subject.judge, "--nc-threshold", subject.threshold],
        *["--grid", f"{name}.png", "--force"],
    )
    return {**found, "training": training}


def generate(bench: Bench, subject: Subject, run: str, *options: object) -> Any:
    command = ["generate", subject.model, "--generator", subject.generator, "--out", run, "--force"]
    return bench.nnfuzz(*command, "--nc-threshold", subject.threshold, *options)
