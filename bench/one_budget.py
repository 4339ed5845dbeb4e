"""FuzzGAN beside DeepHunter, margin and gradient search: one model, and the same CPU time.

The errors are those that `export` gives: every generated one, but for a search
only one for each seed and wrong answer.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench import generators, models
from bench.harness import Bench, table

SECONDS = 180
DRAWING_SECONDS = 5  # of those, for a generator that has trained for the rest
SAMPLE = 500  # variety and coverage grow with the number of errors, so both are of this many
GUIDES = {"DeepHunter, KMNC": "kmnc", "margin search": "margin", "gradient search": "gradient"}


def nearest_of_class(images: NDArray[np.uint8], labels: NDArray[np.int64]) -> float:
    """The mean L2 distance to the nearest other image with the same label."""
    rows = images.reshape(len(images), -1) / 255
    squares = (rows**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * rows @ rows.T
    distances[(labels[:, None] != labels) | np.eye(len(rows), dtype=bool)] = np.inf
    nearest = distances.min(axis=1)
    return float(np.sqrt(nearest[np.isfinite(nearest)].clip(0)).mean())


def errors_of_run(bench: Bench, each: models.Subject, cpu_seconds: float) -> Any:
    found, kept = models.judged_findings(bench)
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(kept))[:SAMPLE]
    images, labels = found["x"][chosen], found["y"][chosen]
    np.savez(bench.work / "sample.npz", x=images, y=labels)
    data = ["--data", "sample.npz", "--profile", models.profile(bench, each)]
    return {
        "cpu_seconds": cpu_seconds,
        "errors": len(kept),
        "valid": int(kept.sum()),
        "mistakes": len(set(zip(labels, found["predicted"][chosen], strict=True))),
        "nearest": nearest_of_class(images, labels),
        "coverage": bench.nnfuzz("coverage", *each.flags, *data)["coverage"],
    }


def generated(bench: Bench, each: models.Subject) -> Any:
    subject = generators.digits(bench, "one-budget", "--time", f"{SECONDS - DRAWING_SECONDS}s")
    # Resumed training would leave part of its time uncounted.
    (bench.work / f"{subject.generator}.checkpoint").unlink(missing_ok=True)
    training = generators.train_generator(bench, subject)
    flags = ["--time", f"{DRAWING_SECONDS}s", "--threads", 1]
    drawing = generators.generate(bench, subject, "run", *flags)
    return errors_of_run(bench, each, training["cpu_seconds"] + drawing["cpu_seconds"])


def searched(bench: Bench, each: models.Subject, guide: str) -> Any:
    found = models.fuzz(bench, each, "--guide", guide, "--time", f"{SECONDS}s", "--threads", 1)
    return errors_of_run(bench, each, found["cpu_seconds"])


def row(method: str, found: Any) -> list[str]:
    return [
        method,
        f"{found['cpu_seconds']:.0f}",
        f"{found['valid']:,}",
        f"{found['valid'] / found['errors']:.1%}",
        str(found["mistakes"]),
        f"{found['nearest']:.2f}",
        *(f"{found['coverage'][criterion]:.1%}" for criterion in ("kmnc", "nbc")),
    ]


def run(bench: Bench) -> None:
    each = models.subject(bench, "lenet1")
    results = {"FuzzGAN": bench.saved("one-budget-generator", generated, bench, each)}
    for method, guide in GUIDES.items():
        results[method] = bench.saved(f"one-budget-{guide}", searched, bench, each, guide)
    header = ["method", "CPU seconds", "valid errors", "share of its errors"]
    table(
        f"LeNet-1 in {SECONDS} s on one thread; variety and coverage are of {SAMPLE} valid errors",
        [*header, "kinds of mistake", "nearest-neighbour L2", "KMNC", "NBC"],
        (row(method, found) for method, found in results.items()),
    )
