"""Makes a good int8 copy of a model with ONNX Runtime's quantizer, and checks it."""

import contextlib
import importlib.util
import math
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .. import _commands
from .._commands import Data, File, Model
from .._errors import InputError
from .._inputs import Stage
from .._models import stage_call
from .._results import Result, Run
from ._clock import Clock
from ._console import Console
from ._parts import read, split
from ._table import latency_text, write_table

MODEL_FLAGS = ("preprocess", "output", "size", "layout", "task", "decode")
LABEL_FLAGS = ("classes", "label_offset", "images", "masks")
THRESHOLD_FLAGS = ("score_threshold", "iou_threshold")


def _require_packages() -> None:
    if missing := [name for name in ("onnx", "onnxruntime") if not importlib.util.find_spec(name)]:
        raise InputError(f"quantize_int8 needs more packages; run: pip install {' '.join(missing)}")


def _number(name: str, value: Any, most: float) -> float:
    try:
        number = float(str(value).removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 < number <= most:
        raise InputError(f"{name}: is {value!r}; give a number above 0, and up to {most:g}")
    return number


def _claim(outputs: list[Path], inputs: list[Any], force: bool) -> None:
    given = [Path(path) for path in inputs if isinstance(path, str | Path) and Path(path).exists()]
    for path in filter(Path.exists, outputs):
        if any(path.samefile(other) for other in given):
            raise InputError(f"{path}: is an input of this command; choose another out")
        if not force:
            raise InputError(f"{path}: exists; choose another out, or give force=True (--force)")
    try:
        outputs[0].parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{outputs[0]}: {error.strerror}; choose another out") from None


def quantize_int8(
    model: Model,
    data: Data,
    out: File,
    preprocess: str | None = None,
    tolerance: float = 1.0,
    *,
    max_size: float = 0.4,
    options: Mapping[str, Any] | None = None,
    check: bool = True,
    **flags: Any,
) -> Result:
    """Writes the int8 copy that agrees best with the model, and raises GateFailed unless `check`
    finds it no worse, within `tolerance` points. The model may be of any task.

    Layers stay in float only while the copy is within `max_size` of the model's size. `options`
    fixes any of `per_channel`, `reduce_range`, `operators` and `calibration`. `time` limits the
    whole call. Other flags are those of `check`. If it is interrupted, `out` has the best so far.
    """
    clock, console = Clock(flags.pop("time", None)), Console(bool(flags.get("quiet")))
    _require_packages()
    # Microsoft's builds otherwise report to Microsoft as they are imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from ._runtime import Feeder
    from ._search import CopySearch, fixed_options

    tolerance, max_size = _number("tolerance", tolerance, 100), _number("max_size", max_size, 2)
    fixed = fixed_options(options or {}, console)
    out = Path(out)
    table, run = Path(f"{out}.md"), Path(f"{out}.check")
    _claim([out, table, run], [model, data], flags.get("force", False))
    flags = {**flags, "preprocess": preprocess}
    common = {name: flags.get(name) for name in (*MODEL_FLAGS, "threads", "quiet")}

    with tempfile.TemporaryDirectory(prefix="nnfuzz-") as name, contextlib.ExitStack() as ending:
        ending.callback(console.clear)
        folder = Path(name)
        stage = Stage(folder, _commands.shelf_of(run), flags.pop("input_shape", None))
        data = stage.data("data", data)
        model = Path(stage_call("quantize", {"model": model, **common}, stage)["model"][0])
        labels = {name: flags.get(name) for name in LABEL_FLAGS}
        file = folder / "all.npz"
        console.note("Reading the images")
        converted = read(data, file, clock, {"model": model, **common, **labels})
        # The images have settled how it is read, which need not be done again for every copy.
        common |= {name: value or None for name, value in converted.model.items()}
        common |= {name: flags.get(name) for name in THRESHOLD_FLAGS}
        facts = _commands.inspect(model, **common)
        if (facts.runtime.name, facts.runtime.precision) != ("onnxruntime", "float32"):
            raise InputError(
                f"{model}: is no float32 ONNX model; give the one that it was made from"
            )
        feeder = Feeder(facts)
        [latency] = feeder.latencies([model], np.zeros((1, *converted.shape), np.uint8), 0.1)
        parts = split(
            str(data), file, converted, int(flags.get("seed") or 0), clock.limit / latency
        )
        console.note(
            "Calibrating on {calibrate:,} images, choosing on {choose:,}, and judging on the other "
            "{judge:,}".format(**parts.sizes())
        )

        search = CopySearch(model, out, facts, parts, common, console, clock)
        ending.enter_context(search.telling_of_interruption())
        best = search.run(fixed, tolerance, max_size)
        if search.cut_short:
            console.warn("the time limit ended the search; a longer one may find a closer copy")
        timed = feeder.latencies([model, out], parts.choose, min(2, 0.01 * clock.limit))
        latencies = dict(zip(("float", "int8"), timed, strict=True))
        if latencies["int8"] > latencies["float"]:
            console.warn(latency_text(latencies))
        judged = search.held_out(latency)
        console.note("Checking the copy against the model")
        both = {"preprocess": facts.preprocess, "baseline_preprocess": facts.preprocess}
        verdict: Run = _commands.check(
            out,
            model,
            data,
            run,
            **{**flags, **both, "baseline_decode": flags.get("decode")},
            tolerance=tolerance,
            skip_images=parts.used_list,
            time=clock.flag(clock.left()),
            check=False,
        )

    fields = {
        "out": str(out),
        "table": str(table),
        "images": parts.sizes(),
        **best.json(),
        "kept_float": list(best.options.float_nodes),
        "latency": latencies,
        "disagreement": judged,
        "cut_short": search.cut_short,
        "tried": [{**copy.json(), "chosen": copy is best} for copy in search.tried],
        "check": verdict.to_dict(),
        **{key: verdict[key] for key in ("verdict", "answer", "remarks")},
    }
    write_table(table, fields)
    result = Result(fields)
    if check and not _commands.passed(result):
        raise _commands.gate_failure(result)
    return result
