"""The charts of the results pages, as SVG files in the work folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter


def save(figure: Figure, path: Path) -> None:
    """The same figures give the same bytes, and the text stays text."""
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "nnfuzz"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
    print(f"\nWrote {path}", flush=True)


def tests_to_cover(path: Path, title: str, curves: Mapping[str, Sequence[float]]) -> None:
    """FuzzGAN's Figure 4. A curve is the coverage after each test."""
    figure = Figure((6, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        until_highest = curve[: curve.index(curve[-1]) + 1]
        axes.plot(until_highest, range(1, len(until_highest) + 1), label=name)
    axes.set(title=title, xlabel="neuron coverage", ylabel="tests needed", yscale="log")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    save(figure, path)


def coverage_against_broken(
    path: Path, panels: Mapping[str, Mapping[str, tuple[float, float]]]
) -> None:
    """A panel gives each schedule's seeds broken and coverage. The first has every schedule."""
    figure = Figure((9, 4.8), layout="constrained")
    grid = figure.subplots(2, -(-len(panels) // 2), squeeze=False)
    schedules = list(next(iter(panels.values())))
    for axes, (title, points) in zip(grid.flat, panels.items(), strict=False):
        for name, point in points.items():
            place = schedules.index(name)
            axes.scatter(*point, s=45, c=f"C{place}", marker="osD^v*"[place], label=name, alpha=0.8)
        axes.set_title(title, fontsize="medium")
        axes.margins(0.15)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("seeds broken", fontsize="medium")
    figure.supylabel("coverage, %", fontsize="medium")
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(),
        loc="outside upper center",
        ncols=len(schedules),
        frameon=False,
    )
    save(figure, path)
