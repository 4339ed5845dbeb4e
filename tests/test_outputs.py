"""No output takes the place of an input, or of another command's output."""

import os
import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image
from support import DEMO, ENDLESS, HANG, SAMPLES, call, command, refusal, run_nnfuzz, wait_for

FUZZ = ["fuzz", "model.onnx", "--seeds", "seeds.npz", "--sample", 0]


@pytest.fixture(autouse=True)
def inputs(in_a_scratch_folder):
    onnx.save(onnx.load(DEMO.model), "model.onnx", save_as_external_data=True, location="w.data")
    shutil.copyfile(DEMO.seeds, "seeds.npz")
    shutil.copyfile(DEMO.train, "train.npz")
    Path("names.txt").write_text("\n".join("abcdefghij"))


def contents(folder="."):
    files = [file for file in Path(folder).rglob("*") if file.is_file()]
    return {file: file.read_bytes() for file in files if file.suffix not in (".html", ".png")}


def test_nothing_replaces_an_input_by_any_path():
    call(*FUZZ, "--train", "train.npz", "--classes", "names.txt", "--runs", 2000, "--out", "run")
    os.symlink("seeds.npz", "soft.npz")
    os.link("seeds.npz", "hard.npz")
    os.symlink(".", "here")
    shutil.copyfile("model.onnx", "copy.onnx")
    before = contents()
    data = ["--data", "seeds.npz", "--force"]
    for words in [
        *(
            ["export", "run", "--force", "--out", name]
            for name in ("seeds.npz", "soft.npz", "hard.npz", "here/run/../train.npz")
        ),
        *(
            ["report", "run", "--junit", name]
            for name in ("model.onnx", "w.data", "names.txt", "run/run.sqlite")
        ),
        ["convert", "seeds.npz", "--force", "--out", "soft.npz"],
        ["profile", "model.onnx", *data, "--out", "w.data"],
        ["quantize", "model.onnx", "--force", "--out", "here/model.onnx"],
        ["train", "--arch", "lenet1", *data, "--out", "hard.npz"],
        ["train-generator", "model.onnx", *data, "--out", "model.onnx"],
        [
            "retrain",
            "copy.onnx",
            *data,
            "--add",
            "run",
            "--test",
            "seeds.npz",
            "--out",
            "model.onnx",
        ],
    ]:
        assert "an input of this command or its run" in refusal(*words), words
    assert contents() == before
    call("export", "run", "--out", "findings.npz")
    call("export", "run", "--out", "findings.npz", "--force")


def test_inputs_stay_safe_when_they_move_with_the_run_or_it_is_old():
    call(*FUZZ, "--runs", 100, "--out", "run")
    Path("moved").mkdir()
    for name in ("run", "seeds.npz"):
        shutil.move(name, "moved")
    assert "an input" in refusal("export", "moved/run", "--force", "--out", "moved/seeds.npz")
    old = shutil.copytree(SAMPLES / "format-1", "old")
    assert "an input" in refusal("report", f"{old}/mutation", "--junit", f"{old}/model.onnx")
    assert "an input" in refusal(
        "export", f"{old}/mutation", "--force", "--out", f"{old}/seeds.npz"
    )


def test_an_export_does_not_clear_the_folder_that_its_seeds_are_in(demo_run):
    call("export", demo_run[0], "--what", "findings", "--out", "folder")
    call("fuzz", "model.onnx", "--seeds", "folder/0", "--runs", 100, "--out", "run")
    files = sorted(Path("folder").rglob("*"))
    assert "an input" in refusal("export", "run", "--out", "folder", "--force")
    assert sorted(Path("folder").rglob("*")) == files


@pytest.mark.parametrize(
    "words",
    [
        [*FUZZ, "--runs", ENDLESS],
        ["train", "--arch", "lenet1", "--data", "train.npz", "--epochs", 10000],
        ["train-generator", "model.onnx", "--data", "train.npz", "--steps", 10**7],
    ],
    ids=lambda words: words[0],
)
def test_of_two_commands_with_one_out_one_wins(demo_run, words):
    line = command(*words, "--out", "out.npz", "--force", "--threads", 1)
    both = [subprocess.Popen(line, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    try:
        [loser] = wait_for(lambda: [process for process in both if process.poll() is not None])
        assert loser.returncode == 2 and "in use by another" in loser.stderr.read()
        if words[0] != "fuzz":
            assert "in use" in refusal("export", demo_run[0], "--out", "out.npz", "--force")
    finally:
        for process in both:
            process.send_signal(signal.SIGINT)
            process.communicate()
    assert not list(Path().rglob(".nnfuzz-*"))


def reader_of(run):
    connection = sqlite3.connect(f"{run}/run.sqlite", isolation_level=None)
    connection.execute("BEGIN")
    connection.execute("SELECT count(*) FROM findings").fetchall()
    return connection


def test_a_run_goes_on_while_another_program_reads_it():
    straight = run_nnfuzz(*FUZZ, "--runs", 20000, "--out", "straight")
    call(*FUZZ, "--runs", 1000, "--out", "run")
    reader = reader_of("run")
    resumed = run_nnfuzz("resume", "run", "--runs", 20000, timeout=HANG)
    assert resumed["digest"] == run_nnfuzz("report", "run")["digest"] == straight["digest"]
    again = run_nnfuzz(*FUZZ, "--runs", 3000, "--out", "run", "--force", timeout=HANG)
    reader.close()
    assert run_nnfuzz("report", "run")["digest"] == again["digest"]


def test_with_a_rollback_journal_it_searches_on_and_saves_when_it_can():
    run = shutil.copytree(SAMPLES / "format-1", "old") + "/mutation"
    reader = reader_of(run)
    line = command("resume", run, "--runs", 5000)
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        waited = any("waiting to save" in line for line in process.stderr)
        reader.close()
        process.communicate()
    assert waited and process.returncode == 0
    assert run_nnfuzz("report", run)["inputs"] == 5000


def test_names_cannot_drive_the_terminal():
    name = "a\x1b[2J\x9b\nPASSED"
    model = shutil.copy(DEMO.model, f"{name}.onnx")
    Path("names.txt").write_text("\n".join(f"{n}\x1b[31m\u202e" for n in "abcdefghij"))
    Path(f"{name}/0").mkdir(parents=True)
    Path(f"{name}/0/{name}.png").write_text("no image")
    seeds = np.load(DEMO.seeds)
    Image.fromarray(seeds["x"][seeds["y"] == 0][0].squeeze()).save(f"{name}/0/0.png")
    flags = ["--classes", "names.txt", "--runs", 3000, "--out", f"{name}-run"]
    for words in [
        ["inspect", model, "--data", name],
        ["inspect", model, "--json"],
        ["fuzz", model, "--seeds", "seeds.npz", "--against", "model.onnx", "--sample", 10, *flags],
        ["fuzz", model, "--seeds", "seeds.npz", *flags, "--force"],
        ["export", f"{name}-run", "--minimize", "--out", f"{name}.npz"],
        ["replay", f"{name}-run"],
        ["compare", model, "--data", "seeds.npz"],
    ]:
        done = call(*words)
        printed = done.stdout + done.stderr
        assert "\\x1b" in printed or "\\u001b" in printed
        assert not any(text in printed for text in ("\x1b", "\x9b", "\u202e", "\nPASSED")), words
