"""What was tried, as Markdown."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def describe(copy: Mapping[str, Any]) -> str:
    options, nodes = copy["options"], len(copy["float_nodes"])
    words = [
        "per channel" if options["per_channel"] else "per tensor",
        "7-bit weights" if options["reduce_range"] else "8-bit weights",
        f"calibration {options['calibration']}",
        "all operators" if options["operators"] == "all" else "only weighted operators",
    ]
    return ", ".join(words + [f"{nodes} node{'s' * (nodes > 1)} in float"] * (nodes > 0))


def latency_text(latency: Mapping[str, float]) -> str:
    ours, theirs = latency["int8"], latency["float"]
    times = (
        f"On one thread of this CPU it takes {1000 * ours:.3g} ms an image, and the float model "
        f"{1000 * theirs:.3g} ms."
    )
    if ours <= theirs:
        return f"The copy is {theirs / ours:.1f} times as fast. {times}"
    return f"The copy is SLOWER than the float model. {times} Time it on the device that it is for."


def _literal(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&|~$@#])", r"\\\1", " ".join(text.split()))


def table_text(result: Mapping[str, Any], literal: Any = str) -> str:
    rate, images = result["disagreement"], result["images"]
    lines = [
        f"| copy | size | speed | differs, of {images['choose']:,} | drift |",
        "| --- | --- | --- | --- | --- |",
    ]
    for copy in result["tried"]:
        name = describe(copy) + " (chosen)" * copy["chosen"]
        figures = f"{copy['size']:.2f} | {copy['speed']:.2f}× | {copy['disagreement']['value']:.1%}"
        lines.append(f"| {name} | {figures} | {copy['drift']:.4f} |")
    lines += [
        "",
        "Size and speed are over the float model's. Drift is how far the copy's scores are from "
        "the model's. A later copy is chosen if it clearly lowers that, within the size limit.",
        "",
        latency_text(result["latency"]),
        "",
        f"The chosen copy differs on {rate['value']:.1%} of {rate['images']:,} images that had no "
        f"part in making it (95% interval {rate['low']:.1%} to {rate['high']:.1%}).",
    ]
    if result["cut_short"]:
        lines.append("The time limit ended the search.")
    if result["float_nodes"]:
        nodes = result["float_nodes"]
        shown = nodes if literal is _literal or len(nodes) <= 8 else [f"{len(nodes)} nodes"]
        lines.append(f"Kept in float: {literal(', '.join(shown))}.")
    lines += ["", literal(f"{result['verdict']}: {result['answer']}")]
    lines += [f"- {literal(remark)}" for remark in result["remarks"]]
    return "\n".join(lines) + "\n"


def write_table(path: Path, result: Mapping[str, Any]) -> None:
    path.write_text(table_text(result, _literal), "utf-8")
