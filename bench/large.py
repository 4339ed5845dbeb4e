"""Speed and memory on pretrained ImageNet models, which are downloaded from huggingface.co."""

from bench.harness import Bench
from bench.models import subject
from bench.speed import against_bare, growth, ratio_table


def run(bench: Bench) -> None:
    if bench.device != "cpu":
        batches = {
            "lenet5": [1000, 4000],
            "resnet20": [500, 2000],
            "resnet50": [50, 200],
        }
        ratio_table(
            [against_bare(bench, name, sizes, 4, 1) for name, sizes in batches.items()],
            bench.threads,
        )
        return
    rows = [
        against_bare(bench, "mobilenet-float", [1, 2, 4, 8], 10, 3),
        against_bare(bench, "mobilenet", [1], 5, 3),
        against_bare(bench, "resnet50", [1, 2, 4], 15, 3),
    ]
    ratio_table(rows, bench.threads)
    growth(bench, subject(bench, "resnet50"), 300)
