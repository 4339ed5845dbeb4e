"""A run keeps its images packed, gives the same pixels back without the data, and reads it once."""

import ctypes
import os
import shutil
import sqlite3
import struct
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import call, export, refusal, run_nnfuzz
from tints import NAMES, TINTS, tint_model

SIDE = 96
# Four cells are one more than a visit takes, so each image is needed twice.
CELLS = ["--conditions", "fog", "--severities", "1,2,3,4"]


def photo(label, size, seed):
    random = np.random.default_rng(seed)
    blotches = np.uint8(TINTS[label] + random.integers(-60, 61, (6, 6, 3)))
    smooth = np.asarray(Image.fromarray(blotches).resize(size, Image.Resampling.BILINEAR))
    return Image.fromarray(smooth + random.integers(0, 5, smooth.shape, np.uint8))


def photos(count, size=(120, 90), extension="jpg", mode="RGB", shift=0, **options):
    for number in range(count):
        path = Path(f"photos/{NAMES[(number + shift) % 3]}/{number:03}.{extension}")
        path.parent.mkdir(parents=True, exist_ok=True)
        image = photo(number % 3, size, number)
        if mode == "RGBA":
            image.putalpha(image.getchannel("G"))
        image.convert(mode).save(path, **options)
    return Path("photos")


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif


def model(bias=0):
    return tint_model("model.onnx", side=SIDE, bias=bias)


def check_clean(data, *flags):
    """A check whose findings are the clean images of the last class, as the models had them."""
    pair = [tint_model("new.onnx", side=SIDE, bias=[999, 0, 0]), "--baseline", model([0, 0, 999])]
    words = ["--data", data, "--conditions", "none", *flags, "--out", "run"]
    return run_nnfuzz("check", *pair, *words, code=1)


def stored_bytes(run):
    with closing(sqlite3.connect(f"{run}/run.sqlite")) as database:
        return sum(len(row[0]) for row in database.execute("SELECT bytes FROM packed"))


def file_bytes(folder):
    return sum(file.stat().st_size for file in folder.rglob("*.*"))


@pytest.mark.parametrize(
    ("files", "framing"),
    [
        ({}, "letterbox"),
        ({"exif": turned()}, "crop"),
        ({"mode": "L"}, "stretch:bicubic"),
        ({"mode": "CMYK"}, "stretch:nearest"),
        ({"extension": "webp"}, "crop=0.7:lanczos"),
        ({"extension": "png", "size": (30, 20), "mode": "RGBA"}, "alpha"),
        ({"extension": "png", "size": (400, 300)}, "letterbox"),
        ({"extension": "bmp", "size": (SIDE, SIDE)}, "stretch"),
    ],
)
def test_a_run_gives_the_fitted_pixels_back_without_its_photos(files, framing):
    data = photos(6, **files)
    feed = ["--preprocess", f"unit:{framing}"]
    swept = check_clean(data, *feed)
    call("fuzz", "model.onnx", *feed, "--seeds", data, "--runs", 10, "--out", "search")
    assert stored_bytes("run") < min(file_bytes(data) + 6 * 40, 6 * SIDE * SIDE * 3)
    assert 0 < stored_bytes("search") < stored_bytes("run")
    shutil.rmtree(data)
    # Both commands compare each image with the hash that it had when the model ran on it.
    assert len(export("run", "--per-bucket", 0)["x"]) == swept["findings"] == 2
    assert run_nnfuzz("replay", "run")["still_failing"] == 2
    assert run_nnfuzz("resume", "search", "--runs", 30)["inputs"] >= 30


def test_the_stored_photo_is_fitted_as_pillow_fits_it():
    data = photos(6)
    files = sorted(data.glob("azure/*"))
    expected = {Image.open(f).resize((SIDE, SIDE), Image.BILINEAR).tobytes() for f in files}
    check_clean(data)
    shutil.rmtree(data)
    assert {x.tobytes() for x in export("run", "--per-bucket", 0)["x"]} == expected


@pytest.mark.parametrize("channels", [1, 3])
def test_arrays_are_stored_compressed_and_exactly(channels):
    x = np.stack([photo(0, (SIDE, SIDE), seed) for seed in range(4)])[..., :channels]
    x[0] = np.random.default_rng(0).integers(0, 256, x[0].shape)
    np.savez("set.npz", x=x, y=np.full(4, 2))
    check_clean("set.npz")
    assert stored_bytes("run") < 0.8 * 4 * SIDE * SIDE * 3
    assert (export("run", "--per-bucket", 0)["x"] == x).all()


def test_later_visits_resuming_and_merging_need_no_photos():
    count = 260  # more than a sweep holds at once
    flags = ["sweep", model([0, 0, 2]), "--data", photos(count), *CELLS]
    whole = run_nnfuzz(*flags, "--threads", 1, "--out", "whole")
    assert whole["findings"] > 0
    assert Path("whole/run.sqlite").stat().st_size < 0.25 * count * SIDE * SIDE * 3
    call(*flags, "--runs", 4 * count + 1, "--out", "part")
    for shard in (1, 2):
        call(*flags, "--shard", f"{shard}/2", "--out", f"shard{shard}")
    shutil.rmtree("photos")
    resumed = run_nnfuzz("resume", "part", "--runs", 5 * count, "--threads", 3)
    merged = run_nnfuzz("merge", "shard1", "shard2", "--out", "merged")
    assert resumed["digest"] == merged["digest"] == whole["digest"]
    assert stored_bytes("merged") == stored_bytes("whole")
    assert run_nnfuzz("replay", "merged")["still_failing"] == whole["findings"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("UPDATE packed SET bytes = substr(bytes, 1, 900)", "damaged"),
        ("DELETE FROM packed", "damaged"),
        ("DROP TABLE packed", "damaged"),
        ("UPDATE seeds SET checksum = 1", "does not decode to the pixels that the run had"),
    ],
)
def test_a_changed_image_is_refused(change, words):
    check_clean(photos(3))
    with closing(sqlite3.connect("run/run.sqlite", isolation_level=None)) as database:
        database.execute(change)
    assert words in refusal("export", "run", "--out", "found.npz")


@contextmanager
def opens_in(folder):
    """Counts by name how often the files of its subfolders are opened, once the block has ended."""
    libc = ctypes.CDLL(None)
    opened, closed = 0x20, 0x10  # without the second, Linux would join repeated events
    watcher = libc.inotify_init1(os.O_NONBLOCK)
    for inner in folder.iterdir():
        assert libc.inotify_add_watch(watcher, bytes(inner), opened | closed) > 0
    counts = Counter()
    yield counts
    events = os.read(watcher, 1 << 22)
    os.close(watcher)
    while events:
        _, kind, _, length = struct.unpack_from("iIII", events)
        counts[events[16 : 16 + length].rstrip(b"\0")] += kind == opened
        events = events[16 + length :]


@pytest.mark.parametrize(
    "words",
    [["sweep", "--conditions", "none", "--data"], ["fuzz", "--runs", 10, "--seeds"]],
    ids=["sweep", "fuzz"],
)
def test_advice_does_not_read_large_photos_again(words):
    data = photos(24, size=(640, 480))
    command, *flags = words
    counts = {}
    for feed in ("unit", "unit:bgr"):
        with opens_in(data) as counts[feed]:
            arguments = [model(), *flags, data, "--preprocess", feed, "--out", "run", "--force"]
            said = call(command, *arguments).stderr
        assert ("try --preprocess" in said) == (feed == "unit:bgr")
    # Opening the data decodes its first photo, for the shape.
    again = [name for name, count in counts["unit:bgr"].items() if count > counts["unit"][name]]
    assert len(counts["unit"]) >= 24 and len(again) <= 1
