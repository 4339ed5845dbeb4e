"""FuzzGAN's evaluation with the product's own commands: docs/results-fuzzgan.md.

On a CPU the LeNet-1 part takes about an hour, and the scenes five hours.
"""

import shutil
import statistics
import subprocess
import sys
from dataclasses import replace
from typing import Any

from bench import charts, one_budget
from bench.generators import (
    LENET1_LAYERS,
    RECIPES,
    Subject,
    digits,
    digits_by,
    generate,
    learn,
    quality,
    scenes_by,
    scenes_classifier,
)
from bench.harness import ROOT, Bench, spread, table

SPEED_STEPS = 150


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
    results = [*columns.values(), next(iter(columns.values()))["real"]]
    cells = [
        [key, *("" if one[key] is None else form.format(one[key]) for one in results)]
        for key, form in rows.items()
    ]
    first_100 = (max(one["coverage_by_tests"][:100], default=0) for one in results)
    cells.append(["coverage of 100 tests", *(f"{share:.1%}" for share in first_100)])
    cells.append(["tests to cover all", *(one["tests_to_cover"][-1]["tests"] for one in results)])
    steps = (one["training"]["stages"][-1]["steps"] for one in columns.values())
    cells.append(["GAN steps", *(f"{count:,}" for count in steps), ""])
    table(title, ["measure", *columns, "real"], cells)


def chart_coverage(bench: Bench, subject: Subject, title: str, found: Any) -> None:
    curves = {"generated errors": found, "real images": found["real"]}
    charts.tests_to_cover(
        bench.work / f"{subject.name}-coverage.svg",
        title,
        {name: one["coverage_by_tests"] for name, one in curves.items()},
    )


def full_coverage(bench: Bench, subject: Subject) -> None:
    options = ["--until-coverage", 100, "--runs", 5000]
    runs = [
        bench.saved(
            f"{subject.name}-cover-{seed}",
            generate,
            bench,
            subject,
            "run",
            *options,
            "--seed",
            seed,
        )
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
    bench.saved(run, generate, bench, subject, run, "--runs", 2400)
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
        weights = ["--error-weight", error, "--neuron-weight", neuron, "--steps", 1100]
        subject = digits(bench, f"paper-{error}-{neuron}", "--recipe", "paper", *weights)
        found = quality(bench, subject)
        keys = ("error_rate", "judge_agreement", "valid_error_rate")
        rows.append([error, neuron, *(f"{found[key]:.1%}" for key in keys)])
    table(
        "The paper's recipe", ["λ1", "λ2", "errors", "judge gives the label", "valid errors"], rows
    )


def on_digits(bench: Bench) -> None:
    columns = {recipe: quality(bench, digits_by(bench, recipe)) for recipe in RECIPES}
    print_quality("LeNet-1, by recipe", columns)
    valid = digits_by(bench, "valid")
    chart_coverage(bench, valid, "LeNet-1, threshold 0.6", columns["valid"])
    full_coverage(bench, valid)
    retraining(bench, valid, 5)
    step_speed(bench, valid)


def on_scenes(bench: Bench) -> None:
    columns = {recipe: quality(bench, scenes_by(bench, recipe)) for recipe in RECIPES}
    print_quality("VGG-11 on the scenes, by recipe", columns)
    valid = scenes_by(bench, "valid")
    tuned_on = replace(valid, judge=scenes_classifier(bench, "resnet20"))
    print_quality("The same, by the judge used in tuning", {"valid": quality(bench, tuned_on)})
    chart_coverage(bench, valid, "VGG-11 on the scenes, threshold 0.4", columns["valid"])
    retraining(bench, valid, 1)


def run(bench: Bench) -> None:
    weight_grid(bench)
    on_digits(bench)
    one_budget.run(bench)
    on_scenes(bench)
