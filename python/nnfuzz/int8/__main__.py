"""Makes a good int8 copy of a model with ONNX Runtime's quantizer, and checks it."""

import argparse
import json
import sys

from .._commands import passed
from .._errors import Error
from .._process import GATE_FAILED, INTERRUPTED
from . import LABEL_FLAGS, MODEL_FLAGS, THRESHOLD_FLAGS, quantize_int8
from ._table import table_text


def parser() -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(
        "python -m nnfuzz.int8", description=__doc__, argument_default=argparse.SUPPRESS
    )
    add = flags.add_argument
    add("model", metavar="MODEL", help="a float32 ONNX model")
    add(
        "--data",
        required=True,
        help="images to calibrate, choose and judge on; labels are optional",
    )
    add("--out", required=True, help="the copy; OUT.md gets the table, and OUT.check the check")
    add(
        "--tolerance",
        metavar="POINTS",
        help="of accuracy, mAP or the like that the copy may lose (1)",
    )
    add(
        "--max-size", metavar="SHARE", help="of the model's size, for keeping layers in float (0.4)"
    )
    for switch in ("--per-channel", "--reduce-range"):
        add(switch, action=argparse.BooleanOptionalAction, help="fix this option of the quantizer")
    add("--calibration", metavar="METHOD", help="fix it: minmax, 99.999%%, 99.99%%, 99.9%%")
    add("--operators", metavar="WHICH", help="fix what is quantized: all, or weighted")
    add("--time", metavar="T", help="end the whole command in about this long, such as 90s or 10m")
    add(
        "--onnxruntime",
        metavar="PATH",
        help="the ONNX Runtime for the check; quantizing uses this Python's",
    )
    add("--baseline-onnxruntime", metavar="PATH", help="another, for the float model in the check")
    for flag in (
        *MODEL_FLAGS,
        *LABEL_FLAGS,
        *THRESHOLD_FLAGS,
        "conditions",
        "severities",
        "runs",
        "threads",
    ):
        add(f"--{flag.replace('_', '-')}", help="as in `nnfuzz check`")
    add("--seed", type=int, help="decides the split and the check's random choices")
    for switch in ("--force", "--quiet", "--json"):
        add(switch, action="store_true", help="as in `nnfuzz check`")
    return flags


def main() -> int:
    flags = vars(parser().parse_args())
    as_json = flags.pop("json", False)
    fixed = [
        name
        for name in ("per_channel", "reduce_range", "operators", "calibration")
        if name in flags
    ]
    options: dict[str, object] = {name: flags.pop(name) for name in fixed}
    try:
        result = quantize_int8(**flags, options=options, check=False)
    except Error as error:
        print(f"nnfuzz: {error}", file=sys.stderr)
        if as_json:
            print(json.dumps({"error": str(error)}))
        return error.exit_code
    except KeyboardInterrupt:
        return INTERRUPTED
    wrote = f"Wrote {result.out}, {result.table} and {result.check.run}"
    print(json.dumps(result.to_dict()) if as_json else f"{table_text(result)}\n{wrote}")
    return 0 if passed(result) else GATE_FAILED


if __name__ == "__main__":
    sys.exit(main())
