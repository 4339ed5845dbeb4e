"""Whether `nnfuzz check` stops planted faults, and passes harmless copies.

VERDICTS_ONLY is a regular expression that chooses kinds by "task: name", and VERDICTS_SEEDS lists
the random seeds, as in `0,3`. The last check's models, data and run stay in the work folder.
"""

import os
import re
import shutil
import sys
from collections import Counter
from dataclasses import dataclass, field

from bench.harness import Bench, spread, table
from bench.verdicts.figure_kinds import FIGURE_KINDS
from bench.verdicts.kind import Kind
from bench.verdicts.kinds import KINDS
from bench.verdicts.trial import Trial

LEAST_FAULT = 3  # points
PASSES = ("better", "no_worse")


@dataclass
class Row:
    kind: Kind
    costs: list[float] = field(default_factory=list)
    verdicts: list[str] = field(default_factory=list)

    def is_as_planted(self) -> bool:
        if self.kind.harms:
            return min(self.costs) >= LEAST_FAULT
        return max(self.costs) < self.kind.tolerance / 2

    def cells(self) -> list[object]:
        kind = self.kind
        harms = f"{kind.harms} in {kind.only_under}" if kind.only_under else kind.harms
        cost = spread((round(cost, 1) + 0.0 for cost in self.costs), "{:.1f}")
        return [kind.task, kind.name, harms or "nothing", cost, kind.tolerance, *self.verdicts]


def title(kind: Kind) -> str:
    return f"{kind.task}: {kind.name}"


def measure(bench: Bench, kinds: list[Kind], seeds: list[int]) -> list[Row]:
    rows = [Row(kind) for kind in kinds]
    folder = bench.work / "verdicts"
    for seed in seeds:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        trial = Trial(bench, seed, folder)
        for row in rows:
            name = f"verdicts-{title(row.kind)}-{seed}"
            row.costs.append(bench.saved(f"{name}-cost", trial.cost, row.kind))
            row.verdicts.append(bench.saved(f"{name}-verdict", trial.verdict, row.kind))
            outcome = f"costs {row.costs[-1]:.1f}, {row.verdicts[-1]}"
            print(f"seed {seed}, {title(row.kind)}: {outcome}", file=sys.stderr)
    return rows


def totals(rows: list[Row]) -> list[object]:
    counts = Counter(verdict for row in rows for verdict in row.verdicts)
    definite = [
        verdict in (*PASSES, "worse")
        for row in rows
        if row.kind.enough_images
        for verdict in row.verdicts
    ]
    return [
        len(rows),
        counts.total(),
        sum(counts[verdict] for verdict in PASSES),
        *(counts[verdict] for verdict in ("worse", "inconclusive", "refused")),
        f"{sum(definite) / len(definite):.0%}" if definite else "",
    ]


def run(bench: Bench) -> None:
    only = os.environ.get("VERDICTS_ONLY", "")
    seeds = [int(seed) for seed in os.environ.get("VERDICTS_SEEDS", "0,1,2,3,4").split(",")]
    kinds = [kind for kind in KINDS + FIGURE_KINDS if re.search(only, title(kind))]
    if not kinds:
        sys.exit(f"VERDICTS_ONLY: no kind matches '{only}'; see bench/verdicts/kinds.py")
    rows = measure(bench, kinds, seeds)
    faults, copies = ([row for row in rows if bool(row.kind.harms) == x] for x in (True, False))
    table(
        "Verdicts on planted faults and harmless copies",
        ["task", "kind", "harms", "cost in points", "tolerance", *(f"seed {x}" for x in seeds)],
        [row.cells() for row in faults + copies],
    )
    summary = []
    for name, group in (("faulty", faults), ("harmless", copies)):
        for task in dict.fromkeys(row.kind.task for row in group):
            summary.append([name, task, *totals([row for row in group if row.kind.task == task])])
        if group:
            summary.append([name, "all", *totals(group)])
    counts = ["kinds", "runs", "passed", "worse", "inconclusive", "refused"]
    table("Verdicts by task", ["models", "task", *counts, "definite, with enough images"], summary)
    if wrong := [title(row.kind) for row in rows if not row.is_as_planted()]:
        sys.exit(
            f"{'; '.join(wrong)}: a fault must cost {LEAST_FAULT} points, and a harmless copy "
            "under half the tolerance; change the kind in bench/verdicts/kinds.py"
        )
