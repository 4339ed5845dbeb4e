"""FuzzGAN's evaluation with the product's own commands: docs/results-fuzzgan.md.

On a CPU the LeNet-1 part takes about half an hour, and the scenes over two hours.
"""

import shutil
import statistics
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import charts, models
from bench.harness import ROOT, Bench, spread, table

LENET1_LAYERS = "conv2d_1,block1_pool1,conv2d_2,max_pooling2d_1,dense_1_linear,dense_1"
SPEED_STEPS = 150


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
    return bench.saved(out, bench.learn, out, *arguments)


def digits(bench: Bench, recipe: str) -> Subject:
    return Subject(
        f"lenet1-{recipe}",
        bench.data / "models/lenet1.onnx",
        bench.data / "models/mnist-judge.onnx",
        bench.data / "mnist/train-images-idx3-ubyte.gz",
        bench.data / "mnist/t10k-images-idx3-ubyte.gz",
        0.6,
        ["--layers", LENET1_LAYERS, "--recipe", recipe, "--time", "10m"],
    )


def scenes(bench: Bench) -> Subject:
    with tarfile.open(bench.data / "scenes.tar.gz") as archive:
        archive.extractall(bench.work, filter="data")
    train, test = bench.work / "scenes/train", bench.work / "scenes/test"
    common = ["train", "--data", train, "--epochs", 16, "--threads", 1]
    model, judge = "scenes-vgg11.onnx", "scenes-judge.onnx"
    learn(bench, model, *common, "--arch", "vgg11", "--augment", "affine,flip")
    learn(
        bench, judge, *common, "--arch", "resnet20", "--augment", "affine,flip,colour", "--seed", 11
    )
    training = ["--flip", "--nc-threshold", "0.4", "--time", "55m", "--threads", "1"]
    training += ["--features", str(models.subject(bench, "resnet18").model)]
    return Subject("vgg11", bench.work / model, bench.work / judge, train, test, 0.4, training)


def quality(bench: Bench, subject: Subject) -> Any:
    training = ["--data", subject.train, *subject.training]
    learn(bench, subject.generator, "train-generator", subject.model, *training)
    return bench.saved(
        f"{subject.name}-assess",
        bench.nnfuzz,
        *["assess", subject.model, "--generator", subject.generator, "--data", subject.test],
        *["--judge", subject.judge, "--nc-threshold", subject.threshold],
        *["--grid", f"{subject.name}-grid.png", "--force"],
    )


def print_quality(title: str, columns: dict[str, Any]) -> None:
    rows = {
        "error_rate": "{:.1%}",
        "valid_error_rate": "{:.1%}",
        "worst_class_valid_error_rate": "{:.1%}",
        "judge_agreement": "{:.1%}",
        "survives_shift": "{:.1%}",
        "survives_jpeg": "{:.1%}",
        "inception_score": "{:.2f}",
        "frechet_distance": "{:.1f}",
        "nearest_neighbour": "{:.2f}",
        "nearest_real": "{:.2f}",
        "target_value": "{:.2f}",
        "target_activation_rate": "{:.1%}",
        "coverage": "{:.1%}",
    }
    results = columns.values()
    cells = [[key, *(form.format(one[key]) for one in results)] for key, form in rows.items()]
    cells.append(["tests to cover all", *(one["tests_to_cover"][-1]["tests"] for one in results)])
    table(title, ["measure", *columns], cells)


def chart_coverage(bench: Bench, subject: Subject, title: str, found: Any) -> None:
    curves = {"generated errors": found, "real images": found["real"]}
    charts.tests_to_cover(
        bench.work / f"{subject.name}-coverage.svg",
        title,
        {name: one["coverage_by_tests"] for name, one in curves.items()},
    )


def generate(bench: Bench, subject: Subject, run: str, *options: object) -> Any:
    command = ["generate", subject.model, "--generator", subject.generator, "--out", run, "--force"]
    return bench.saved(run, bench.nnfuzz, *command, "--nc-threshold", subject.threshold, *options)


def full_coverage(bench: Bench, subject: Subject) -> None:
    options = ["--until-coverage", 100, "--runs", 5000]
    runs = [
        generate(bench, subject, f"{subject.name}-cover-{seed}", *options, "--seed", seed)
        for seed in range(1, 6)
    ]
    rows = []
    for key in ("findings", "inputs"):
        counts = [one[key] for one in runs]
        rows.append([key, statistics.median(counts), spread(counts)])
    covered = spread((one["coverage"]["nc"]["final"] for one in runs), "{:.1%}")
    table(f"`generate` to coverage {covered}, five seeds", ["count", "median", "range"], rows)


def retraining(bench: Bench, subject: Subject, epochs: int) -> None:
    run = f"{subject.name}-findings"
    generate(bench, subject, run, "--runs", 2400)
    files = ["--data", subject.train, "--add", run, "--test", subject.test, "--hold-out", "50%"]
    out = f"{subject.name}-retrained.onnx"
    result = learn(bench, out, "retrain", subject.model, *files, "--epochs", epochs)
    table(
        f"Retraining {subject.name}: {result['added']} added, {result['held_out']} held out",
        ["model", "clean", "held out", "the paper's mix"],
        [
            [row, *(f"{share:.2%}" for share in with_mix(result[row]))]
            for row in ("before", "control", "after")
        ],
    )


def with_mix(row: Any) -> tuple[float, float, float]:
    """The paper scores on 2,000 real images and 1,000 generated errors together."""
    return row["clean"], row["held_out"], (2 * row["clean"] + row["held_out"]) / 3


def measure_step_rates(bench: Bench, subject: Subject) -> list[list[float]]:
    """GAN steps a second, ours and PyTorch's, in turn three times."""
    ours = ["train-generator", subject.model, "--data", subject.train, "--layers", LENET1_LAYERS]
    ours += ["--steps", SPEED_STEPS, "--precision", "float32", "--out", "speed/G.onnx", "--force"]
    theirs = [sys.executable, "-m", "bench.fuzzgan_torch", str(SPEED_STEPS), str(bench.threads)]
    pairs = []
    for _ in range(3):
        gan = bench.nnfuzz(*ours)["stages"][-1]
        pairs.append(
            [gan["steps"] / gan["seconds"], float(subprocess.check_output(theirs, cwd=ROOT))]
        )
    shutil.rmtree(bench.work / "speed")
    return pairs


def step_speed(bench: Bench, subject: Subject) -> None:
    pairs = bench.saved("generator-step", measure_step_rates, bench, subject)
    ours, theirs = zip(*pairs, strict=True)
    ratios = spread((a / b for a, b in pairs), "{:.2f}")
    table(
        f"GAN steps of 64 images a second, {bench.threads} threads",
        ["nnfuzz", "PyTorch", "ratio"],
        [[spread(ours, "{:.1f}"), spread(theirs, "{:.1f}"), ratios]],
    )


def weight_grid(bench: Bench) -> None:
    """The paper recipe's two weights, as its authors chose theirs."""
    rows = []
    for error, neuron in [(0.5, 0.1), (0.1, 0.02), (0.02, 0.02)]:
        weights = ["--error-weight", str(error), "--neuron-weight", str(neuron), "--steps", "1100"]
        subject = digits(bench, "paper")
        subject.name, subject.training[-2:] = f"lenet1-paper-{error}-{neuron}", weights
        found = quality(bench, subject)
        keys = ("error_rate", "judge_agreement", "valid_error_rate")
        rows.append([error, neuron, *(f"{found[key]:.1%}" for key in keys)])
    table(
        "The paper's recipe", ["λ1", "λ2", "errors", "judge gives the label", "valid errors"], rows
    )


def run(bench: Bench) -> None:
    weight_grid(bench)
    valid, paper = digits(bench, "valid"), digits(bench, "paper")
    found = quality(bench, valid)
    columns = {"valid": found, "paper": quality(bench, paper), "real": found["real"]}
    print_quality("LeNet-1, by recipe", columns)
    chart_coverage(bench, valid, "LeNet-1, threshold 0.6", found)
    full_coverage(bench, valid)
    retraining(bench, valid, 5)
    step_speed(bench, valid)
    on_scenes(bench)


def on_scenes(bench: Bench) -> None:
    vgg11 = scenes(bench)
    found = quality(bench, vgg11)
    print_quality("VGG-11 on the scenes", {"generated": found, "real": found["real"]})
    chart_coverage(bench, vgg11, "VGG-11 on the scenes, threshold 0.4", found)
    retraining(bench, vgg11, 1)
