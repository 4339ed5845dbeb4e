"""Whether findings on photos still show their label, as told by a second model of another kind."""

from typing import Any

import numpy as np

from bench.harness import Bench, table
from bench.models import Subject, subject

# The model, its judge, the most seeds to take and the inputs a run.
PAIRS = [("resnet20", "vgg16", 500, 50_000), ("resnet50", "vit", 40, 1500)]


def seeds_both_get_right(bench: Bench, pair: list[Subject], most: int) -> str:
    """A run of no inputs holds as its corpus the seeds that its model gets right."""
    seeds: object = pair[0].seeds
    for each in pair:
        out = f"{each.name}-agreed.npz"
        flags = ["--guide", "none", "--runs", 0, "--max-seeds", most, "--out", "run", "--force"]
        bench.nnfuzz("fuzz", *each.flags, "--device", bench.device, "--seeds", seeds, *flags)
        bench.nnfuzz("export", "run", "--what", "corpus", "--out", out, "--force")
        seeds = out
    return out


def kept(bench: Bench, judge: Subject, run: str) -> str:
    count = bench.nnfuzz("export", run, "--out", "findings.npz", "--force")["images"]
    if count == 0:
        return "no findings"
    share = bench.nnfuzz(
        "compare", *judge.flags, "--device", bench.device, "--data", "findings.npz"
    )["models"][0]["clean"]
    return f"{share:.1%} of {count:,}"


def measure(bench: Bench, name: str, judge_name: str, most: int, runs: int) -> Any:
    each, judge = subject(bench, name), subject(bench, judge_name)
    seeds = seeds_both_get_right(bench, [each, judge], most)
    row = [name, judge_name, f"{len(np.load(bench.work / seeds)['y']):,}"]
    common = ["--device", bench.device, "--seeds", seeds, "--force"]
    for guide in ("margin", "none"):
        flags = ["--guide", guide, "--runs", runs, "--sample", 0, "--out", f"{name}-{guide}"]
        bench.nnfuzz("fuzz", *each.flags, *common, *flags)
        row.append(kept(bench, judge, f"{name}-{guide}"))
    # The judge's own unguided sample: random mutants, whatever the first model makes of them.
    flags = ["--guide", "none", "--runs", 0, "--sample", runs // 20, "--out", "run"]
    sample = bench.nnfuzz("fuzz", *judge.flags, *common, *flags)["unguided"]
    return [*row, f"{1 - sample['failure_rate']:.1%} of {sample['images']:,}"]


def run(bench: Bench) -> None:
    table(
        "The share of images whose label the judge keeps",
        ["model", "judge", "seeds", "margin findings", "unguided findings", "all unguided mutants"],
        (bench.saved(f"{pair[0]}-validity", measure, bench, *pair) for pair in PAIRS),
    )
