"""`quantize_int8`'s progress and time limit, on a clock that the tests move."""

import itertools
from types import SimpleNamespace

import nnfuzz
import numpy as np
import pytest
from nnfuzz.int8 import _clock, _console, _runtime, _search
from support import DEMO, predict

QUICK = {"check": False, "conditions": "none"}


@pytest.fixture
def clock(monkeypatch):
    """Each batch that is fed takes a second, and nothing else takes any time."""
    clock = SimpleNamespace(now=0.0)
    clock.monotonic = clock.perf_counter = lambda: clock.now
    batches = _runtime.Feeder.batches

    def slowly(feeder, images):
        for batch in batches(feeder, images):
            clock.now += 1
            yield batch

    monkeypatch.setattr(_runtime.Feeder, "batches", slowly)
    for module in (_clock, _console):
        monkeypatch.setattr(module, "time", clock)
    return clock


@pytest.fixture
def few():
    with np.load(DEMO.train) as train:
        return train["x"][::16], train["y"][::16]


def test_every_stage_shows_progress_unless_asked_not_to(clock, few, capsys):
    nnfuzz.quantize_int8(DEMO.model, few, "a.onnx", tolerance=50, **QUICK)
    printed = capsys.readouterr()
    assert "Calibrating copy 1 [#" in printed.err and "Comparing the copy" in printed.err
    assert "Checking the copy" in printed.err and not printed.out
    nnfuzz.quantize_int8(DEMO.model, few, "b.onnx", tolerance=50, quiet=True, **QUICK)
    printed = capsys.readouterr()
    assert all(line.startswith("warning: ") for line in (printed.out + printed.err).splitlines())


def test_a_time_limit_ends_the_search_and_leaves_the_rest_to_the_check(
    clock, few, capsys, monkeypatch
):
    check, given = nnfuzz._commands.check, {}

    def noted(*arguments, **flags):
        given.update(flags, at=clock.now)
        return check(*arguments, **flags)

    monkeypatch.setattr(nnfuzz._commands, "check", noted)
    made = nnfuzz.quantize_int8(DEMO.model, few, "a.onnx", tolerance=0.01, time="3m", **QUICK)
    assert made.cut_short and 1 < len(made.tried) < 7
    assert "time limit ended the search" in capsys.readouterr().err
    assert 0 < made.disagreement.images <= made.images.judge
    assert given["at"] < 0.7 * 180 and given["time"] == f"{180 - given['at']:.3f}s"


def test_a_time_limit_bounds_the_images_that_are_read(clock, monkeypatch):
    convert, read = nnfuzz._commands.convert, []

    def slowly(*arguments, **flags):
        done = convert(*arguments, **flags)
        clock.now += done.images / 10
        read.append(done.images)
        return done

    monkeypatch.setattr(nnfuzz._commands, "convert", slowly)
    nnfuzz.quantize_int8(DEMO.model, DEMO.train, "a.onnx", tolerance=50, time=300, **QUICK)
    assert 80 < read[-1] < 10 * _clock.READ * 300


def test_an_interrupted_search_leaves_the_best_copy_so_far(few, capsys, monkeypatch):
    quantize, calls = _search.quantize, itertools.count()

    def interrupted(*arguments):
        if next(calls):
            raise KeyboardInterrupt
        quantize(*arguments)

    monkeypatch.setattr(_search, "quantize", interrupted)
    with pytest.raises(KeyboardInterrupt):
        nnfuzz.quantize_int8(DEMO.model, few, "a.onnx", tolerance=0.01, **QUICK)
    assert "a.onnx is the best copy so far" in capsys.readouterr().err
    assert (predict("a.onnx", few[0]) == few[1]).mean() > 0.9


def test_a_time_is_read_as_the_program_reads_it():
    texts = [90, "90s", "1.5 min", "1m30s", "9e4ms", "0.025H"]
    assert [_clock.parse_seconds(text) for text in texts] == pytest.approx([90] * len(texts))
    for text in ("", "soon", "0s", "-5", "3 weeks", "inf"):
        with pytest.raises(nnfuzz.InputError, match="no length of time"):
            nnfuzz.quantize_int8(DEMO.model, DEMO.train, "a.onnx", time=text)
