"""Runs are repeatable, and survive being killed, moved, damaged, split and merged."""

import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from graphs import damaged, weighted_nodes
from support import (
    DEMO,
    ENDLESS,
    call,
    command,
    export,
    refusal,
    run_nnfuzz,
    saved_inputs,
    wait_for_commit,
)

FUZZ = ["fuzz", DEMO.model, "--seeds", DEMO.seeds, "--sample", 200]
GUIDED = [*FUZZ, "--guide", "kmnc,margin"]


def start(*arguments):
    return subprocess.Popen(command(*arguments, "--quiet"), stdout=subprocess.DEVNULL)


def assert_resumes_to_the_digest_of_a_straight_run(flags):
    total = saved_inputs("run") + 3000
    straight = run_nnfuzz(*flags, "--runs", total, "--out", "straight")
    assert run_nnfuzz("resume", "run", "--runs", total)["digest"] == straight["digest"]


@pytest.mark.parametrize("guide", ["kmnc", "margin", "none", "nbc,margin"])
def test_one_seed_gives_one_digest_on_any_threads_and_in_pieces(guide):
    flags = [*FUZZ, "--guide", guide, "--seed", 7]
    digests = {
        run_nnfuzz(*flags, "--runs", 14000, "--threads", n, "--out", f"t{n}")["digest"]
        for n in (1, 2, 5)
    }
    call(*flags, "--runs", 2500, "--out", "pieces")
    call("resume", "pieces", "--runs", 11000)
    digests.add(run_nnfuzz("resume", "pieces", "--runs", 14000)["digest"])
    assert len(digests) == 1
    assert (
        run_nnfuzz(*FUZZ, "--guide", guide, "--runs", 14000, "--out", "other")["digest"]
        not in digests
    )


def test_kill_9_at_random_moments_loses_nothing():
    moments = random.Random(4)
    first = [*GUIDED, "--runs", ENDLESS, "--out", "run", "--force"]
    committed = None
    for after_a_commit in [False, False, True] * 2:
        least = (committed or 0) + after_a_commit
        with start(*(first if committed is None else ["resume", "run"])) as process:
            try:
                if after_a_commit:
                    wait_for_commit(process, "run", least)
                time.sleep(moments.uniform(0.02, 1.5))  # any moment will do
            finally:
                process.kill()
        assert process.returncode == -signal.SIGKILL
        committed = saved_inputs("run")
        assert (committed or 0) >= least
    assert_resumes_to_the_digest_of_a_straight_run(GUIDED)


def test_ctrl_c_saves_the_run_and_a_second_writer_is_refused():
    with start(*FUZZ, "--runs", ENDLESS, "--out", "run") as process:
        try:
            wait_for_commit(process, "run")
            assert "in use" in refusal("resume", "run")
            assert "in use" in refusal(*FUZZ, "--out", "run", "--force")
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert run_nnfuzz("report", "run")["stopped"] == "interrupted"
    assert_resumes_to_the_digest_of_a_straight_run(FUZZ)


def test_a_full_disk_loses_nothing_committed():
    straight = run_nnfuzz(*GUIDED, "--runs", 300_000, "--out", "straight")
    call(*GUIDED, "--runs", 1000, "--out", "run")
    room = Path("run/run.sqlite").stat().st_size + 100_000

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    failed = call("resume", "run", "--runs", 300_000, code=3, preexec_fn=fill_disk)
    assert "run.sqlite" in failed.stderr and "free some space" in failed.stderr
    assert run_nnfuzz("report", "run")["inputs"] >= 1000
    assert run_nnfuzz("resume", "run")["digest"] == straight["digest"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("PRAGMA user_version = 99", "upgrade nnfuzz"),
        ("DROP TABLE findings", "damaged"),
        ("UPDATE state SET value = x'00' WHERE name = CAST('coverage' AS BLOB)", "damaged"),
        ("UPDATE seeds SET pixels = zeroblob(784) WHERE used", "damaged"),
        ("UPDATE findings SET recipe = x'ff'", "damaged"),
        (0.5, "damaged"),
        (0, "--force"),
    ],
)
def test_a_damaged_or_newer_run_is_refused(demo_run, change, words):
    database = shutil.copytree(demo_run[0], Path("run")) / "run.sqlite"
    if isinstance(change, str):
        with sqlite3.connect(database) as connection:
            connection.execute(change)
    else:
        database.write_bytes(database.read_bytes()[: int(database.stat().st_size * change)])
    assert words in refusal("resume", "run", "--runs", 31000)


def test_resume_refuses_changed_inputs():
    model, seeds = shutil.copy(DEMO.model, "m.onnx"), shutil.copy(DEMO.seeds, "s.npz")
    call("fuzz", model, "--seeds", seeds, "--runs", 100, "--out", "run")
    shutil.copyfile(DEMO.train, seeds)
    assert "s.npz: has changed" in refusal("resume", "run", "--runs", 200)
    Path(seeds).unlink()
    assert run_nnfuzz("resume", "run", "--runs", 200)["inputs"] == 200
    damaged(DEMO.model, weighted_nodes(DEMO.model)[0], model)
    assert "m.onnx: has changed" in refusal("resume", "run", "--runs", 300)


def test_a_foreign_damaged_or_newer_profile_is_refused():
    other = damaged(DEMO.model, weighted_nodes(DEMO.model)[0], "other.onnx")
    call("profile", other, "--data", DEMO.train, "--out", "p.json")
    flags = ["--data", DEMO.seeds, "--profile", "p.json"]
    assert "another model (other.onnx)" in refusal("coverage", DEMO.model, *flags)
    assert "--preprocess unit" in refusal("coverage", other, *flags, "--preprocess", "raw")
    text = Path("p.json").read_text()
    Path("p.json").write_text(text.replace('"format_version":1', '"format_version":2'))
    assert "upgrade nnfuzz" in refusal("coverage", other, *flags)
    Path("p.json").write_text(text[:500])
    assert "damaged" in refusal("coverage", other, *flags)


def test_shards_merge_whatever_their_order_or_repeats():
    shards = [
        run_nnfuzz(*FUZZ, "--runs", 5000, "--shard", f"{i}/3", "--out", f"s{i}") for i in (1, 2, 3)
    ]
    merged = run_nnfuzz("merge", "s1", "s2", "s3", "--out", "all")
    assert merged["inputs"] == 15000
    for key in ("given", "used", "broken"):
        assert merged["seeds"][key] == sum(shard["seeds"][key] for shard in shards)
    whole = run_nnfuzz(*FUZZ, "--runs", 0, "--out", "whole")
    assert merged["unguided"] == whole["unguided"]
    assert merged["coverage"]["kmnc"]["initial"] == whole["coverage"]["kmnc"]["initial"]
    assert len(export("all", "--per-bucket", 0)["x"]) == merged["findings"] > 0

    assert run_nnfuzz("merge", "s3", "s1", "--out", "some")["missing_shards"] == ["2/3"]
    [gate] = run_nnfuzz("report", "some", "--max-broken", 100, code=1)["gates"]
    assert not gate["complete"]
    assert run_nnfuzz("report", "all", "--max-broken", 100)["gates"][0]["passed"]
    call(*FUZZ, "--runs", 1000, "--shard", "2/3", "--out", "prefix")
    again = run_nnfuzz("merge", "prefix", "some", "s2", "s1", "s2", "--out", "again")
    assert {**again, "run": ""} == {**merged, "run": ""}

    call(*FUZZ, "--runs", 100, "--mutation", "wide", "--out", "wide")
    assert "in its mutation" in refusal("merge", "s1", "wide", "--out", "mixed")
    assert "merged run" in refusal("resume", "all")
