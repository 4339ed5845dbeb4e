"""DeepHunter's model-quality experiment: snapshots of a training, on tests made on its last."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from bench.findings import RUNS
from bench.harness import Bench, table
from bench.models import (
    CRITERIA,
    VGG16_EPOCHS,
    Subject,
    fuzz,
    stored_preprocess,
    subject,
    trained,
)

SUITES = [
    *((guide, "wide") for guide in [*CRITERIA, "none"]),
    ("kmnc", "safe"),
    ("margin", "safe"),
]


@dataclass(frozen=True)
class Training:
    arch: str
    augment: str
    epochs: tuple[int, int, int]  # two early snapshots, and the last
    runs: int = RUNS
    most_tests: int = 20_000


TRAININGS = [
    Training("lenet1", "none", (1, 2, 4)),
    Training("lenet4", "none", (1, 2, 4)),
    Training("lenet5", "none", (1, 2, 4)),
    Training("lenet5", "affine", (1, 2, 4)),
    Training("resnet20", "affine,flip", (4, 6, 8), 15_000, 2000),
    Training("vgg16", "shift,flip", (2, 4, VGG16_EPOCHS), 4000, 1000),
]


def accuracies(bench: Bench, models: list[Subject], *flags: object) -> Any:
    files = [str(each.model) for each in models]
    found = bench.nnfuzz("compare", *files, "--device", bench.device, *flags)
    found["models"].sort(key=lambda entry: files.index(entry["model"]))
    return found


def rows(bench: Bench, training: Training) -> Iterator[list[object]]:
    like = subject(bench, training.arch)
    *early_epochs, epochs = training.epochs
    file = (
        like.model
        if training.arch == "vgg16"
        else trained(bench, training.arch, like.train, epochs, training.augment)
    )
    last = replace(like, name=file.stem, model=file, preprocess=stored_preprocess(file))
    early = [replace(last, model=file.with_suffix(f".epoch-{n}.onnx")) for n in early_epochs]

    def scores(guide: str, mutation: str) -> Any:
        # A guide that is no criterion needs one to choose the tests that are kept.
        track = "none" if guide in CRITERIA else "kmnc"
        flags = ["--guide", guide, "--mutation", mutation, "--track", track]
        fuzz(bench, last, *flags, "--runs", training.runs)
        suite = ["--suite", "run", "--max-tests", training.most_tests]
        return accuracies(bench, early, "--data", last.seeds, *suite)

    clean = bench.saved(
        f"{last.name}-clean", accuracies, bench, [*early, last], "--data", last.test
    )
    suites = [bench.saved(f"{last.name}-suite-{suite}", scores, *suite) for suite in SUITES]
    name = f"{training.arch}, {training.augment}"
    for i, epoch in enumerate(training.epochs):
        tested = [
            f"{100 * found['models'][i]['suite']:.1f}" if epoch < epochs else "" for found in suites
        ]
        yield [name, epoch, f"{100 * clean['models'][i]['clean']:.1f}", *tested]
    yield [name, "tests", "", *(f"{found['tests']:,}" for found in suites)]


def run(bench: Bench) -> None:
    table(
        "Accuracy of early snapshots, %, on the tests that the last passes",
        ["model, augmentation", "epoch", "test set", *map(", ".join, SUITES)],
        (row for training in TRAININGS for row in rows(bench, training)),
    )
