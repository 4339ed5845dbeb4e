"""A gate passes only on enough evidence. Each planted lack has a twin that must still pass."""

import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import nnfuzz
import numpy as np
import pytest
from graphs import damaged, extended, never_says, node, refitted, tensor, weighted_nodes
from PIL import Image
from support import (
    DEMO,
    ENDLESS,
    call,
    command,
    export,
    predict,
    refusal,
    run_nnfuzz,
    wait_for_commit,
)

with np.load(DEMO.seeds) as arrays:
    X, Y = arrays["x"].squeeze(), arrays["y"]


def fuzz(*flags, model=DEMO.model, seeds=DEMO.seeds, runs=10000, code=0):
    inputs = [model, "--seeds", seeds, "--runs", runs, "--out", "run", "--force"]
    return run_nnfuzz("fuzz", *inputs, *flags, code=code)


def lack(summary):
    [gate] = summary["gates"]
    assert not gate["complete"] and not gate["passed"]
    return " ".join(gate["missing"])


def saved(x, y=None):
    np.savez("data.npz", x=x, **({} if y is None else {"y": y}))
    return "data.npz"


@pytest.mark.parametrize("guide", ["margin", "kmnc", "none", "nbc,margin"])
def test_untried_seeds_are_not_unbroken_seeds(guide):
    seeds = saved(np.concatenate([np.roll(X, n, 2) for n in (-1, 0, 1)]), np.tile(Y, 3))
    flags = ["--guide", guide, "--max-broken", 100, "--sample", 0]
    for runs in (0, 1000):
        summary = fuzz(*flags, seeds=seeds, runs=runs, code=1)
        assert summary["seeds"]["tried"] <= runs / 4 and "--runs" in lack(summary)
    advised = int(lack(summary).partition("--runs ")[2].partition(",")[0])
    counts = run_nnfuzz("resume", "run", "--runs", advised)["seeds"]
    assert counts["tried"] == counts["used"] > 1000


def test_a_range_that_the_constraint_refuses_is_an_error():
    flags = ["--transforms", "contrast", "--contrast", "0.2:0.4", "--max-broken", 100]
    assert "--beta" in fuzz(*flags, code=2)["error"]
    assert "--beta" in fuzz(*flags[2:], code=2)["error"]
    assert fuzz(*flags, "--beta", 1)["rejected"] == 0
    half = ["fuzz", DEMO.model, "--seeds", DEMO.seeds, "--runs", 10, "--out", "half"]
    assert "strong end goes untested" in call(*half, "--brightness", 150).stderr


def test_rejected_mutants_are_no_inputs_and_in_no_rate():
    # Only the dim half of the seeds can lose this much contrast within the constraint.
    x = np.where(np.arange(len(X))[:, None, None] % 2, X // 2, X)
    flags = ["--transforms", "contrast", "--contrast", "0.65:0.7", "--guide", "none"]
    summary = fuzz(*flags, "--sample", len(x), "--max-broken", 100, seeds=saved(x, Y), code=1)
    assert summary["inputs"] == 10000 and summary["rejected"] == pytest.approx(10000, rel=0.2)
    assert summary["unguided"]["images"] == summary["seeds"]["tried"] <= len(x) / 2
    assert "the constraint refused" in call("report", "run").stderr


def test_a_run_that_can_change_nothing_stops():
    flags = ["--transforms", "blur", "--blur", "0.01:0.02", "--max-broken", 0]
    summary = fuzz(*flags, code=1)
    assert (summary["inputs"], summary["stopped"]) == (0, "rejected") and lack(summary)


@pytest.mark.parametrize(
    "words",
    [
        ["--max-broken", ""],
        ["--max-broken=", "--force"],
        ["--max-broken", " "],
        ["--max-broken", "nan"],
        ["--against", ""],
        ["--guide", ","],
        ["--preprocess", ""],
        ["--beta", "nan"],
        ["--time", "inf"],
        ["--config", ""],
    ],
)
def test_an_empty_or_non_finite_value_is_an_error(words):
    flags = [DEMO.model, "--seeds", DEMO.seeds, "--runs", 10, "--out", "run"]
    assert words[0].rstrip("=") in refusal("fuzz", *flags, *words)
    assert not Path("run").exists()


@pytest.mark.parametrize("value", ['""', "[]", "nan", '[""]'])
def test_so_is_one_in_a_config_file(demo_run, value):
    Path("c.toml").write_text(f"\nmax_broken = {value}")
    assert "line 2" in refusal("report", demo_run[0], "--config", "c.toml")


@pytest.mark.parametrize("value", ["", [], False, float("nan")])
def test_and_one_from_python(demo_run, value):
    with pytest.raises(nnfuzz.InputError, match="max.broken"):
        nnfuzz.report(demo_run[0], max_broken=value)


def test_a_killed_run_passes_no_gate_until_it_is_finished():
    words = command("fuzz", DEMO.model, "--seeds", DEMO.seeds, "--runs", ENDLESS, "--out", "run")
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for_commit(process, "run", 10000)
        finally:
            process.kill()
    assert "resume" in lack(run_nnfuzz("report", "run", "--max-broken", 100, code=1))
    call("report", "run", "--junit", "junit.xml")
    assert ElementTree.parse("junit.xml").getroot().get("failures") == "1"
    call("resume", "run", "--runs", 10000)
    call("report", "run", "--max-broken", 100, "--junit", "junit.xml")
    assert ElementTree.parse("junit.xml").getroot().get("failures") == "0"
    suites = ElementTree.parse("junit.xml").getroot()
    assert (suites.get("skipped"), suites[0].get("skipped")) == (None, "0")


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("few", [["--sample", 200], ["--max-seeds", 100, "--sample", 400]])
def test_classes_in_a_cycle_are_all_sampled(few, labelled):
    cycle = np.stack([np.resize(np.flatnonzero(label == Y), 200) for label in range(10)]).T.ravel()
    seeds = saved(X[cycle[:1981]], Y[cycle[:1981]] if labelled else None)
    flags = [*few, "--max-disagreement", 2]
    copy = never_says(DEMO.model, 3, "copy.onnx")
    other = fuzz("--against", copy, *flags, seeds=seeds, runs=0, code=1)["against"][0]
    assert len(other["unguided"]["by_class"]) == 10
    assert other["unguided"]["low"] < 0.1 < other["unguided"]["high"]
    fuzz("--against", DEMO.model, *flags, seeds=seeds, runs=0)


def test_clean_disagreements_count_and_a_small_sample_proves_nothing():
    copy = never_says(DEMO.model, 3, "copy.onnx")
    [gate] = fuzz("--against", copy, "--max-disagreement", 2, "--sample", 0, code=1)["gates"]
    assert gate["value"] == (predict(DEMO.model, X) == 3).mean()
    same = ["--against", DEMO.model, "--max-disagreement", 1]
    assert "--sample 1000" in lack(fuzz(*same, "--sample", 20, runs=0, code=1))
    fuzz(*same, "--sample", 1000, runs=0)


def test_a_pass_on_few_images_says_that_it_holds_for_them_alone():
    same = ["--against", DEMO.model, "--max-disagreement", 1, "--sample", 1000, "--runs", 0]
    for count, few in ((10, True), (500, False)):
        seeds = ["--seeds", saved(X[:count], Y[:count]), "--out", "run", "--force"]
        assert ("reaches over the limit" in call("fuzz", DEMO.model, *seeds, *same).stdout) == few


def test_one_answer_for_everything_is_no_agreement():
    front = [node("Div", ["x", "k"], ["inner"])]
    raw = refitted(DEMO.model, "raw.onnx", tensor("x", ["n", 1, 28, 28]), front, k=np.float32(255))
    flags = ["--against", raw, "--max-disagreement", 1, "--sample", 1000]
    assert "--preprocess raw" in lack(fuzz(*flags, model=raw, seeds=saved(X), code=1))
    assert run_nnfuzz("inspect", raw, "--data", "data.npz")["advice"]["flags"] == "--preprocess raw"
    fuzz(*flags, "--preprocess", "raw", model=raw, seeds="data.npz")
    # Labels vouch for a set of one class.
    fuzz("--max-broken", 100, seeds=saved(X[Y == 1], Y[Y == 1]))


def test_images_of_one_colour_prove_nothing():
    black = np.zeros_like(X[:20])
    for labels in (None, predict(DEMO.model, black)):
        assert "one colour" in lack(fuzz("--max-broken", 100, seeds=saved(black, labels), code=1))


def test_a_gate_is_incomplete_when_much_was_lost():
    for i, (image, label) in enumerate(zip(X[::5], Y[::5], strict=True)):
        Path(f"images/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"images/{label}/{i}.png")
    fuzz("--max-broken", 100, seeds="images")
    for file in Path("images").glob("*/*[1-9].png"):
        file.write_text("version https://git-lfs.github.com/spec/v1\n")
    missing = lack(fuzz("--max-broken", 100, seeds="images", code=1))
    assert "90.0%" in missing and "--max-lost" in missing
    call("report", "run", "--max-broken", 100, "--max-lost", 95)
    mostly_wrong = saved(X, np.where(np.arange(len(Y)) % 3, (Y + 1) % 10, Y))
    assert "gets wrong" in lack(fuzz("--max-broken", 100, seeds=mostly_wrong, code=1))
    fuzz("--max-broken", 100, "--max-lost", 70, seeds=mostly_wrong)


def test_scores_that_are_all_nan_pass_nothing():
    back = [node("Mul", ["inner", "nan"], ["y"])]
    broken = extended(DEMO.model, "nan.onnx", back, [tensor("y", ["n", 10])], nan=np.float32("nan"))
    flags = ["--max-broken", 100, "--max-lost", 100, "--min-accuracy", 0]
    for seeds in (DEMO.seeds, saved(X)):
        assert "NaN" in fuzz(*flags, model=broken, seeds=seeds, code=2)["error"]
    fuzz("--against", broken, "--max-disagreement", 99, "--sample", 100, runs=100, code=1)


def test_a_replay_of_nothing_passes_nothing(demo_run):
    fuzz(runs=0)
    assert "no findings" in lack(run_nnfuzz("replay", "run", "--max-still-failing", 100, code=1))
    with pytest.raises(nnfuzz.GateFailed, match="no findings"):
        nnfuzz.replay("run", max_still_failing=100)
    run = shutil.copytree(demo_run[0], "marked")
    assert run_nnfuzz("replay", run, "--max-still-failing", 100)["complete"]
    marks = ",".join(f'"{id}": "invalid"' for id in export(run, "--per-bucket", 0)["id"])
    Path("marked/marks.json").write_text(f'{{"format_version": 1, "marks": {{{marks}}}}}')
    assert "marks" in lack(run_nnfuzz("replay", run, "--max-still-failing", 100, code=1))


def test_a_shard_passes_for_itself_but_not_as_a_merged_run():
    fuzz("--shard", "1/2", "--max-broken", 100)
    assert "2/2" in lack(run_nnfuzz("merge", "run", "--out", "merged"))


def test_compare_says_when_the_order_is_not_settled():
    layer = weighted_nodes(DEMO.model)[1]
    near, far = (damaged(DEMO.model, layer, f"{s}.onnx", s) for s in (0.05, 2.0))
    result = run_nnfuzz("compare", DEMO.model, near, far, "--data", DEMO.seeds)
    assert [model.get("settled") for model in result["models"]] == [False, True, None]
    assert "do not settle" in call("compare", DEMO.model, near, "--data", DEMO.seeds).stdout
