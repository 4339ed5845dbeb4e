"""Fuzzing finds planted faults, and what it reports holds up under Python's ONNX Runtime."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from graphs import brightness_model, grey_seeds, node
from PIL import Image
from support import DEMO, call, export, meets_constraint, predict, refusal, run_nnfuzz

CRITERIA = ["nc", "kmnc", "nbc", "snac", "tknc", "bknc"]


def fuzz(*flags, runs=5000, out="run", model=DEMO.model, seeds=DEMO.seeds):
    return run_nnfuzz("fuzz", model, "--seeds", seeds, "--runs", runs, "--out", out, *flags)


def dark_fault():
    """Right unless the image's mean is under 30 of 255."""
    head = [node("Gemm", ["mean", "w", "b"], ["scores"])]
    return brightness_model("dark.onnx", head, w=[[100, 0]], b=[0, 100 * 30 / 255])


@pytest.mark.parametrize("guide", ["none", "margin", "kmnc", "nbc", "kmnc,margin"])
def test_finds_a_model_that_fails_only_on_dark_images(guide):
    seeds = grey_seeds("seeds.npz", [20, 42, 120, 200])
    summary = fuzz("--guide", guide, model=dark_fault(), seeds=seeds)
    assert summary["seeds"] == {"given": 4, "used": 3, "tried": 3, "broken": 1}
    found = export("run", "--per-bucket", 0)
    assert set(found["seed"]) == {1}
    assert found["x"].mean(axis=(1, 2, 3)).max() < 30


def test_finds_a_model_that_gives_nan_on_bright_images():
    head = [
        node("Gemm", ["mean", "w", "b"], ["room"]),
        node("Sqrt", ["room"], ["scores"]),
    ]
    model = brightness_model("nan.onnx", head, w=[[0, -1]], b=[4, 210 / 255])
    summary = fuzz("--guide", "none", model=model, seeds=grey_seeds("seeds.npz", [60, 200]))
    assert summary["kinds"]["non_finite"] == summary["findings"] > 0
    found = export("run", "--per-bucket", 0)
    assert set(found["predicted"]) == {-1}
    assert found["x"].mean(axis=(1, 2, 3)).min() >= 210
    assert run_nnfuzz("replay", "run")["still_failing"] == summary["findings"]


def test_a_model_with_no_fault_in_reach_has_no_findings():
    summary = fuzz(model=dark_fault(), seeds=grey_seeds("seeds.npz", [150, 200]))
    assert summary["findings"] == summary["buckets"] == 0
    assert export("run")["x"].shape == (0, 8, 8, 1)
    assert run_nnfuzz("replay", "run")["replayed"] == 0


@pytest.mark.parametrize(
    "flags", [["--guide", "margin"], ["--guide", "kmnc", "--mutation", "wide"]]
)
def test_findings_are_distinct_fail_again_and_meet_the_constraint(flags):
    summary = fuzz(*flags, runs=20000)
    found = export("run", "--per-bucket", 0)
    assert len({x.tobytes() for x in found["x"]}) == len(found["x"]) == summary["findings"] > 20
    assert (predict(DEMO.model, found["x"]) == found["predicted"]).all()
    assert (found["predicted"] != found["y"]).all()
    assert (np.load(DEMO.seeds)["y"][found["seed"]] == found["y"]).all()
    assert meets_constraint(found).all()
    assert len(set(found["seed"])) == summary["seeds"]["broken"]
    assert len(export("run")["x"]) == summary["buckets"]


def test_without_affine_steps_the_reference_is_the_seed():
    fuzz("--transforms", "brightness,contrast,noise", "--beta", 0.1, runs=20000)
    found = export("run", "--per-bucket", 0)
    assert len(found["x"]) > 0
    assert (found["reference"].squeeze(-1) == np.load(DEMO.seeds)["x"][found["seed"]]).all()
    assert meets_constraint(found, beta=0.1).all()


@pytest.mark.parametrize("guide", ["kmnc", "nc,nbc", "snac,tknc,bknc", "none"])
def test_coverage_is_that_of_the_corpus(guide):
    call("profile", DEMO.model, "--data", DEMO.train, "--out", "profile.json")
    summary = fuzz("--guide", guide, "--track", "all", "--profile", "profile.json", runs=3000)
    corpus = export("run", "--what", "corpus")
    assert (predict(DEMO.model, corpus["x"]) == corpus["y"]).all()
    measured = run_nnfuzz(
        "coverage", DEMO.model, "--data", "exported.npz", "--profile", "profile.json"
    )
    for name in CRITERIA:
        assert summary["coverage"][name]["final"] == pytest.approx(
            measured["coverage"][name], abs=1e-4
        )
    assert summary["coverage"]["kmnc"]["final"] > summary["coverage"]["kmnc"]["initial"]


def test_tracking_does_not_steer():
    fuzz("--guide", "nbc", "--mutation", "wide", out="plain")
    fuzz("--guide", "nbc", "--mutation", "wide", "--track", "kmnc", out="tracked")
    plain, tracked = (list(export(run, "--per-bucket", 0)["id"]) for run in ("plain", "tracked"))
    assert plain == tracked != []


def test_says_when_it_profiles_the_seeds():
    done = call(
        "fuzz", DEMO.model, "--seeds", DEMO.seeds, "--guide", "kmnc", "--runs", 100, "--out", "run"
    )
    assert "profiled on the seeds" in done.stderr


def test_an_exported_folder_is_data_again(demo_run):
    run, summary = demo_run
    call("export", run, "--out", "folder")
    rows = list(csv.DictReader(Path("folder/index.csv").read_text().splitlines()))
    images = np.stack([np.asarray(Image.open(Path("folder") / row["file"])) for row in rows])
    assert (images == export(run)["x"].squeeze(-1)).all()
    again = run_nnfuzz("inspect", DEMO.model, "--data", "folder")
    assert (again["images"], again["accuracy"]) == (summary["buckets"], 0)


def test_minimized_findings_still_fail_with_shorter_recipes(demo_run):
    whole, least = export(demo_run[0]), export(demo_run[0], "--minimize")
    assert (predict(DEMO.model, least["x"]) != least["y"]).all()
    assert meets_constraint(least).all()
    steps = [np.char.count(found["recipe"], ",").mean() for found in (whole, least)]
    assert steps[1] < steps[0]


def test_marks_leave_findings_out(demo_run):
    ids = list(export(demo_run[0])["id"])
    marks = {"format_version": 1, "marks": {ids[0]: "invalid", ids[1]: "valid"}}
    Path("marks.json").write_text(json.dumps(marks))
    assert list(export(demo_run[0], "--marks", "marks.json")["id"]) == ids[1:]


def test_the_demo_runs_from_nothing_and_can_be_moved():
    done = call("demo")
    assert "Try next" in done.stdout
    assert Path("nnfuzz-demo/findings.png").exists()
    shutil.move("nnfuzz-demo", "elsewhere")
    call("resume", "elsewhere", "--runs", 20000)  # the demo has a time limit, and may stop sooner
    assert Image.open("elsewhere/findings.png").width > 600
    replayed = run_nnfuzz("replay", "elsewhere")
    assert replayed["still_failing"] == replayed["replayed"] > 0


def test_force_replaces_only_what_nnfuzz_wrote():
    first = fuzz(runs=100)
    Path("run/notes.txt").write_text("mine")
    assert "--force" in refusal("fuzz", DEMO.model, "--seeds", DEMO.seeds, "--out", "run")
    refusal("fuzz", DEMO.model, "--seeds", "missing.npz", "--out", "run", "--force")
    assert run_nnfuzz("report", "run") == first
    assert fuzz("--force", runs=200)["inputs"] == 200
    assert Path("run/notes.txt").read_text() == "mine"


def test_a_config_file_gives_flags_and_the_command_line_wins():
    Path("nnfuzz.toml").write_text(
        f"seeds = '{DEMO.seeds}'\nruns = 100\n[fuzz]\nguide = ['nc', 'tknc']\ntop_k = 2\n"
    )
    summary = run_nnfuzz("fuzz", DEMO.model, "--config", "nnfuzz.toml", "--runs", 300, "--out", "a")
    assert summary["digest"] == fuzz("--guide", "nc,tknc", "--top-k", 2, runs=300)["digest"]


def flags_in_help(*commands):
    text = "".join(call(command, "--help-all").stdout for command in commands)
    return set(re.findall(r"^ +--([a-z-]+)", text, re.MULTILINE))


def test_one_config_file_serves_both_programs_and_a_typo_is_refused():
    learning = flags_in_help("train", "retrain", "train-generator") - flags_in_help("inspect")
    keys = "".join(f"{flag} = 1\n" for flag in learning)
    Path("a.toml").write_text(keys + "[train]\nepochs = 1\n")
    assert len(learning) > 20
    assert run_nnfuzz("inspect", DEMO.model, "--config", "a.toml")["classes"] == 10

    Path("b.toml").write_text("seeds = 'x'\nepochs = 1\n[fuzz]\nruns = 5\n")
    train = ["train", "--arch", "lenet1", "--data", DEMO.seeds, "--out", "m.onnx"]
    assert len(run_nnfuzz(*train, "--config", "b.toml")["epochs"]) == 1

    for text, words in [
        ("[fuz]\nruns = 5", "[fuz] is no command"),
        ("rnus = 5", "--rnus"),
        ("data = été", "not TOML"),
        ("é = 1", "not TOML"),
    ]:
        Path("c.toml").write_text(text)
        assert words in refusal("inspect", DEMO.model, "--config", "c.toml")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--guide", "nope"], "nope"),
        (["--guide", "none,kmnc"], "--track"),
        (["--time", "soon"], "90s"),
        (["--runs", "-5"], "whole number"),
        (["--shard", "0/2"], "count from 1"),
        (["--preprocess", "magic"], "imagenet"),
        (["--layers", "nope"], "no layer 'nope'"),
        (["--rotation", "500"], "-180:180"),
        (["--max-broken", "5"], "needs --runs"),
        (["--max-disagreement", "5", "--runs", "10"], "--against"),
        (["--device", "cuda:99"], "--device"),
        (["--profile", "missing.json"], "missing.json: no such file"),
        (["--against", DEMO.seeds], "holds images"),
    ],
)
def test_bad_usage_names_its_cause_and_leaves_nothing(flags, words):
    assert words in refusal("fuzz", DEMO.model, "--seeds", DEMO.seeds, "--out", "run", *flags)
    assert not Path("run").exists()
