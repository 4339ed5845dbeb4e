"""--time cuts work and says so, and never turns a lack of evidence into a pass.

No test reads a clock. A budget is either gone before the work starts, or the model sleeps, which
bounds how many images fit in the time on a machine of any speed.
"""

from pathlib import Path

import numpy as np
import pytest
import squares
from support import DEMO, call, run_nnfuzz
from tints import TINTS, tint_model, tinted

NO_TIME = ["--time", "0.001s"]
OUT = ["--out", "run", "--force", "--threads", 1]
SIDE = 100  # so large that a model of unknown cost gets one image at a time


def tints(count, side=8):
    labels = np.arange(count) % 3
    np.savez("data.npz", x=tinted(labels, (side, side)), y=labels)
    return "data.npz"


def sleepy(seconds, after=0):
    """A model that sleeps for each image but the first `after`, and notes each in a log."""
    Path("log").touch()
    Path("slow.py").write_text(
        "import time\n"
        "from pathlib import Path\n"
        "WORKERS, log = 1, Path('log')\n"
        "def scores(images):\n"
        "    log.write_text(log.read_text() + '.' * len(images))\n"
        f"    time.sleep({seconds} * len(images) * (len(log.read_text()) > {after}))\n"
        "    return images.mean((2, 3)) * 10\n"
    )
    return [tint_model("model.onnx", side=SIDE), "--runtime", "python:slow.py:scores"]


def images_run():
    return len(Path("log").read_text())


def test_seeds_are_cut_when_a_model_turns_out_slower_than_it_was_timed():
    seeds = ["--seeds", tints(300, SIDE)]
    summary = run_nnfuzz("fuzz", *sleepy(0.05, after=30), *seeds, "--time", 2, *OUT)
    assert summary["seeds"]["given"] + summary["left_out"] == 300
    assert summary["seeds"]["used"] == summary["seeds"]["given"] >= 4
    assert images_run() <= 30 + 1.15 * 2 / 0.05


def test_a_slow_model_gets_a_short_round():
    seeds = ["--seeds", tints(3, SIDE), "--sample", 0]
    model = sleepy(0)
    run_nnfuzz("fuzz", *model, *seeds, "--runs", 0, *OUT)
    model = sleepy(0.5, after=2 * images_run() - 3)
    summary = run_nnfuzz("fuzz", *model, *seeds, "--time", 3, *OUT)
    # A whole first round has 10 inputs.
    assert summary["stopped"] == "time" and 1 <= summary["inputs"] <= 4


def test_a_gate_does_not_pass_on_the_seeds_that_there_was_time_for():
    flags = ["--seeds", tints(300, SIDE), "--runs", 1, "--max-broken", 100, "--time", 1]
    summary = run_nnfuzz("fuzz", *sleepy(0.02), *flags, *OUT, code=1)
    assert summary["left_out"] > 0
    lack = f"--time allowed only {summary['seeds']['given']} of 300 images"
    assert lack in summary["gates"][0]["text"] and not summary["gates"][0]["complete"]
    assert lack in call("report", "run", "--max-broken", 100, code=1).stdout


def test_a_gate_that_is_added_later_does_not_pass_on_those_seeds_either():
    flags = ["--seeds", tints(300, SIDE), "--runs", 1, "--time", 1]
    assert run_nnfuzz("fuzz", *sleepy(0.02), *flags, *OUT)["left_out"] > 0
    assert "--time allowed only" in call("report", "run", "--max-broken", 100, code=1).stdout


def test_a_gate_does_not_pass_on_part_of_its_sample():
    flags = ["--against", "model.onnx", "--against-runtime", "onnxruntime", "--runs", 1]
    flags += ["--seeds", tints(6, SIDE), "--max-seeds", 0, "--max-disagreement", 90]
    assert run_nnfuzz("fuzz", *sleepy(0), *flags, *OUT)["gates"][0]["passed"]
    summary = run_nnfuzz("fuzz", *sleepy(0.02), *flags, *NO_TIME, *OUT, code=1)
    assert "unguided mutants; start again" in summary["gates"][0]["text"]


def test_max_seeds_keeps_its_seeds_and_warns():
    flags = ["--seeds", tints(60, SIDE), "--max-seeds", 0, "--sample", 0]
    done = call("fuzz", *sleepy(0.02), *flags, *NO_TIME, *OUT)
    assert "--max-seeds keeps all 60 seeds" in done.stderr
    assert run_nnfuzz("report", "run")["seeds"]["given"] == 60


def test_sample_keeps_its_mutants_and_warns():
    flags = ["--seeds", tints(6, SIDE), "--max-seeds", 0, "--sample", 30]
    done = call("fuzz", *sleepy(0.02), *flags, *NO_TIME, *OUT)
    assert "--sample keeps all 60 unguided mutants" in done.stderr
    assert images_run() > 60


def test_a_check_with_no_time_is_inconclusive_and_resumes_to_the_same_result():
    pair = [tint_model("new.onnx", TINTS + 1), "--baseline", tint_model("old.onnx")]
    flags = [*pair, "--data", tints(150), "--conditions", "pixelate", "--severities", 0.5]
    flags += ["--tolerance", 10]
    whole = run_nnfuzz("check", *flags, *OUT)
    cut = run_nnfuzz("check", *flags, *NO_TIME, *OUT, code=1)
    assert (cut["verdict"], cut["stopped"]) == ("inconclusive", "time")
    resumed = run_nnfuzz("resume", "run", "--time", "1h")
    assert (resumed["verdict"], resumed["digest"]) == (whole["verdict"], whole["digest"])


def test_resume_does_the_triage_that_there_was_no_time_for():
    other = tint_model("other.onnx", TINTS[[1, 0, 2]])
    flags = ["--against", other, "--seeds", tints(30), "--max-seeds", 0, "--sample", 0]
    done = call("fuzz", tint_model("model.onnx"), *flags, *NO_TIME, *OUT)
    assert "no time to blame layers" in done.stderr and "time to minimise 0 of" in done.stderr
    assert "has not come to it" in done.stdout
    resumed = call("resume", "run")
    assert "has not come to it" not in resumed.stdout and "time to" not in resumed.stderr


@pytest.mark.parametrize("command", ["sweep", "fuzz"])
def test_advice_says_that_it_had_no_time(command):
    model = tint_model("model.onnx", TINTS[[1, 2, 0]])
    data = ["--data" if command == "sweep" else "--seeds", tints(60)]
    done = call(command, model, *data, *NO_TIME, *OUT, code=0 if command == "sweep" else 2)
    assert "no time to try other set-ups" in done.stderr


def test_a_timed_search_of_a_quick_model_is_the_start_of_a_longer_one():
    flags = [DEMO.model, "--seeds", DEMO.seeds, "--max-seeds", 50, "--sample", 0]
    timed = run_nnfuzz("fuzz", *flags, "--runs", 2000, "--time", "1h", *OUT)
    assert timed["digest"] == run_nnfuzz("fuzz", *flags, "--runs", 2000, *OUT)["digest"]


def test_a_check_does_not_pass_on_a_reading_that_there_was_no_time_to_choose():
    """The first photos show no objects, so the choice needs a second look."""
    for number, (image, _) in enumerate(squares.scenes(6)):
        squares.save_image(f"photos/{number}.png", image // 4)
    model = squares.model("model.onnx")
    Path("slow.py").write_text(
        "import time\n"
        "import numpy as np\n"
        "def boxes(images):\n"
        "    time.sleep(0.3)\n"
        f"    return np.zeros((len(images), 7, {squares.CELLS}), np.float32)\n"
    )
    flags = ["--runtime", "python:slow.py:boxes", "--baseline", model, "--data", "photos"]
    done = call("check", model, *flags, "--time", 1, *OUT, code=1)
    assert "too few images to settle how the models are read" in done.stdout
