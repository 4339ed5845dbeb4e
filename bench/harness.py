"""What every benchmark needs: the programs, a work folder, saved results and tables."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("NNFUZZ_BIN", ROOT / "build/bin"))
# A program's peak memory is never reported as less than its parent's, so a small one starts it.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Bench:
    def __init__(self, data: Path, work: Path, fresh: bool = False, device: str = "cpu") -> None:
        self.data = data
        self.work = work
        self.fresh = fresh
        self.device = device
        self.threads = len(os.sched_getaffinity(0))
        self._measured: set[str] = set()
        self.results = work / ("results" if device == "cpu" else f"results-{device}")
        self.results.mkdir(parents=True, exist_ok=True)

    def nnfuzz(self, *arguments: object, allowed: Sequence[int] = ()) -> Any:
        """The command's JSON, with its peak memory added as `peak_mb`, and its `cpu_seconds`.

        Raises unless the exit code is 0 or one of those `allowed`.
        """
        command = [str(BIN / "nnfuzz"), *map(str, arguments), "--json", "--quiet"]
        launched = [sys.executable, "-S", "-c", LAUNCHER, *command]
        done = subprocess.run(launched, stdout=subprocess.PIPE, cwd=self.work, check=False)
        if done.returncode not in (0, *allowed):
            raise subprocess.CalledProcessError(done.returncode, command)
        output, peak, cpu = done.stdout.rsplit(maxsplit=2)
        return {**json.loads(output), "peak_mb": int(peak) / 1024, "cpu_seconds": float(cpu)}

    def learn(self, out: Path | str, *arguments: object) -> Any:
        """Runs a training command, going on from its checkpoint if it left one."""
        start = "--resume" if (self.work / f"{out}.checkpoint").exists() else "--force"
        return self.nnfuzz(*arguments, "--out", out, start, "--device", self.device)

    def python_with(self, name: str) -> Path:
        """That of an environment of its own, with the packages of requirements-NAME.txt."""
        folder = self.work / name
        if not (folder / "ready").exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            wanted = ["--quiet", "--requirement", str(ROOT / f"bench/requirements-{name}.txt")]
            subprocess.run([folder / "bin/pip", "install", *wanted], check=True)
            (folder / "ready").touch()
        return folder / "bin/python"

    def saved(self, name: str, measure: Callable[..., Any], *arguments: object) -> Any:
        """measure(*arguments), or what it gave before: a stopped benchmark picks up from here."""
        file = self.results / (re.sub(r"[^\w.-]+", "_", name) + ".json")
        if not file.exists() or (self.fresh and name not in self._measured):
            partial = file.with_suffix(".partial")
            partial.write_text(json.dumps(measure(*arguments)))
            partial.replace(file)
            self._measured.add(name)
        return json.loads(file.read_text())


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n", flush=True)
    for row in (header, ["---"] * len(header)):
        print("| " + " | ".join(row) + " |")
    for cells in rows:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def spread(values: Iterable[float], form: str = "{:,.0f}") -> str:
    """The least and the most, or one figure if they read the same."""
    ordered = sorted(values)
    low, high = form.format(ordered[0]), form.format(ordered[-1])
    return low if low == high else f"{low.removesuffix('%')}–{high}"
