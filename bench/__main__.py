"""Runs benchmarks and prints their results as Markdown: ./dev bench [NAME...]"""

import argparse
import importlib
import os
from pathlib import Path

from bench.harness import ROOT, Bench

# Each is a module of this package with a `run(bench)`.
QUICK = ["speed", "findings"]
PAPERS = ["deephunter", "ranking", "validity", "fuzzgan"]
OTHERS = [
    "search",
    "detection",
    "figures",
    "repair",
    "signoff",
    "large",
    "conditions",
    "photos",
    "runtimes",
    "exporters",
    "verdicts",
    "intervals",
    "advice",
    "labels",
    "budgets",
    "streaming",
    "diagnose",
    "int8",
    "few_labels",
    "errors",
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    names = ", ".join(QUICK + OTHERS + PAPERS)
    parser.add_argument(
        "names", nargs="*", default=QUICK, help=f"{names}; `papers` is the last four, or `all`"
    )
    parser.add_argument("--work", type=Path, default=ROOT / "build/bench-work")
    parser.add_argument("--fresh", action="store_true", help="measure again what was saved")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    groups = {"papers": PAPERS, "all": QUICK + OTHERS + PAPERS}
    chosen = [name for given in options.names for name in groups.get(given, [given])]
    if unknown := set(chosen) - set(groups["all"]):
        parser.error(f"there is no benchmark {', '.join(unknown)}; choose from {names}")
    data = os.environ.get("NNFUZZ_DATA")
    if not data:
        print("Skipped: the benchmarks read the reference data, and NNFUZZ_DATA is not set.")
        return
    bench = Bench(Path(data), options.work.resolve(), options.fresh, options.device)
    for name in chosen:
        importlib.import_module(f"bench.{name}").run(bench)


if __name__ == "__main__":
    main()
