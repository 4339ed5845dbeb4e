"""A command reads its labels once, a block at a time, and stops reading on a signal."""

import ctypes
import fcntl
import json
import os
import signal
import struct
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import labelling
import pytest
import squares
import tints
from labelling import NAMES, SCENES, coco, photos, with_names, write
from support import HANG, call, command, refusal, run_nnfuzz, wait_for

BLOCK = 1 << 18  # bytes that are read at a time
Models = dict[str, Path]
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.fixture(scope="module")
def models(tmp_path_factory: pytest.TempPathFactory) -> Models:
    folder = tmp_path_factory.mktemp("models")
    detector = squares.model(folder / "detector.onnx")
    segmenter = squares.model(folder / "segmenter.onnx", "mask", 0.22)
    return {
        "detector": with_names(detector, NAMES, detector),
        "segmenter": with_names(segmenter, ["background", *NAMES], segmenter),
        "classifier": tints.tint_model(folder / "classifier.onnx"),
    }


@contextmanager
def counting_opens(paths: Sequence[Path]) -> Iterator[Counter[Path]]:
    """The counter is filled when the block ends."""
    opened, closed = 0x20, 0x10  # without the closings, inotify would merge the openings
    libc = ctypes.CDLL(None)
    counts = Counter[Path]()
    with open(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC), "rb", buffering=0) as events:
        watch = libc.inotify_add_watch
        watched = {watch(events.fileno(), bytes(path), opened | closed): path for path in paths}
        yield counts
        rest = events.read() or b""
    while rest:
        number, kind, _, name = struct.unpack_from("iIII", rest)
        counts[watched[number]] += bool(kind & opened) and not name
        rest = rest[16 + name :]


def check(model: Path, data: str | Path) -> None:
    """This command opens its data most often. One image does not settle its verdict."""
    arguments = [model, "--baseline", model, "--data", data, "--runs", 1, "--out", "run", "--force"]
    done = subprocess.run(command("check", *arguments, "--json"), capture_output=True)
    assert json.loads(done.stdout)["inputs"] >= 1, done.stderr


@pytest.mark.parametrize(
    ("export", "task"),
    [
        (labelling.coco_polygons, "detector"),
        (labelling.roboflow_coco, "segmenter"),
        (labelling.cvat, "segmenter"),
        (labelling.label_studio, "segmenter"),
        (labelling.yolo_polygons, "segmenter"),
        (labelling.box_table, "detector"),
    ],
)
def test_a_command_reads_each_file_of_labels_once(
    models: Models, export: Callable[[], Path], task: str
) -> None:
    named = export()
    kinds = {".json", ".xml", ".csv", ".txt"}
    files = [file for file in Path("set").rglob("*") if file.suffix in kinds]
    with counting_opens(files) as opens:
        check(models[task], named)
    # Of the file that is named, the first bytes are read apart, to tell archives from the rest.
    assert opens == {file: 1 + (file == named) for file in files}
    with counting_opens(files) as opens:
        check(models[task], "set")
    assert opens == dict.fromkeys(files, 1)


def test_a_folder_of_many_labelme_files_is_read_once_and_gives_way_to_coco(models: Models) -> None:
    labelling.labelme()
    for number in range(len(SCENES), 12):
        write(f"set/{number}.png", SCENES[0][0])
        write(f"set/{number}.json", Path("set/0.json").read_text())
    files = list(Path("set").glob("*.json"))
    with counting_opens(files) as opens:
        assert run_nnfuzz("inspect", models["detector"], "--data", "set")["images"] == 12
    assert opens == dict.fromkeys(files, 1)
    write("set/all.json", coco())
    assert run_nnfuzz("inspect", models["detector"], "--data", "set")["images"] == len(SCENES)


def test_a_table_and_class_folders_are_read_once(models: Models) -> None:
    labels = [0, 1, 2] * 2
    folder = tints.folders("set", tints.tinted(labels), labels)
    rows = [f"{file},{file.parent.name}" for file in folder.rglob("*.png")]
    table = write("val.csv", "\n".join(["file,label", *rows]))
    with counting_opens([table, folder / "rose"]) as opens:
        check(models["classifier"], table)
        check(models["classifier"], folder)
    assert opens == {table: 2, folder / "rose": 1}


def test_the_hash_taken_while_parsing_is_that_of_the_file(models: Models) -> None:
    photos()
    file = write("set/labels.json", coco() | {"info": "x" * 3 * BLOCK})
    run_nnfuzz("sweep", models["segmenter"], "--data", file, "--runs", 1, "--out", "run")
    run_nnfuzz("resume", "run", "--runs", 2)
    write(file, coco() | {"info": "y" + "x" * (3 * BLOCK - 1)})
    assert "changed" in refusal("resume", "run", "--runs", 1000)


def figure(model: Path, data: str | Path) -> Any:
    found = run_nnfuzz("inspect", model, "--data", data)
    return found["images"], found.get("map"), found.get("iou")


@pytest.mark.parametrize("task", ["detector", "segmenter"])
def test_cocos_lists_may_come_in_any_order(models: Models, task: str) -> None:
    photos()
    labels = coco()
    expected = figure(models[task], write("set/labels.json", labels))
    # What is wrong with an annotation does not matter if its image was dropped.
    labels["annotations"].insert(0, {"image_id": 99, "category_id": "?", "bbox": [1]})
    assert (
        figure(models[task], write("set/labels.json", dict(reversed(labels.items())))) == expected
    )
    labels["images"] = {str(image["id"]): image for image in labels["images"]}
    assert figure(models[task], write("set/labels.json", labels)) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_block_may_end_anywhere(models: Models, encoding: str) -> None:
    photos("set/🐈{}.png")
    labels = coco("🐈{}.png")
    labels["annotations"][0]["bbox"][0] += 0.25
    expected = figure(models["detector"], write("set/a.json", labels))
    text = json.dumps(labels, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    for mark, within in [("🐈", 2), ('"annotations"', 6), (".25", 2), (".25", 0)]:
        spaces = BLOCK - within - len(text[: text.index(mark)].encode(encoding))
        padded = " " * (spaces // (2 if encoding == "utf-16" else 1)) + text
        Path("set/a.json").write_bytes(padded.encode(encoding))
        assert figure(models["detector"], "set") == expected


def test_errors_far_into_a_file_name_their_place(models: Models) -> None:
    def complaint(content: Any) -> str:
        return refusal("inspect", models["detector"], "--data", write("set/a.json", content))

    photos()
    # The first block ends between the two bytes of a line's end.
    start = " " * (BLOCK - 1) + '\r\n{"images": [\r\n'
    assert "line 3 is not valid JSON" in complaint(start + "NaN]}")
    assert "line 3 is not valid JSON" in complaint(start + '], "annotations": []} x')
    assert "number that is too large" in complaint(start + "1e999]}")
    assert "nested over 1,000 deep" in complaint("[" * 2000 + "]" * 2000)
    labels = coco()
    labels["annotations"][6]["bbox"] = [1, 2]
    assert "annotation 7 cannot be read" in complaint(labels)
    labels["annotations"][4]["category_id"] = 9
    assert "annotation 5 has the category 9" in complaint(labels)
    labels["images"][2]["width"] = []
    assert "image 3 cannot be read" in complaint(labels)
    os.truncate("set/a.json", 3 << 30)
    assert "limit of 2048 MiB" in refusal("inspect", models["detector"], "--data", "set/a.json")


def test_a_detector_holds_neither_the_text_nor_the_outlines(models: Models) -> None:
    def peak_mb(corners: int) -> float:
        labels = coco(outline=lambda box: [[10.25, 20.75] * corners])
        file = write("set/labels.json", labels | {"annotations": []})
        rows = ",".join([json.dumps(labels["annotations"])[1:-1]] * 200)
        write(file, file.read_text().replace('"annotations": []', f'"annotations": [{rows}]'))
        # A child's own peak would start at that of this process.
        line = command("inspect", models["detector"], "--data", file, "--threads", 1)
        done = subprocess.run([sys.executable, "-c", PEAK, *line], capture_output=True, check=True)
        return int(done.stdout) / 1024

    photos()
    assert peak_mb(1500) < peak_mb(3) + 10  # the file has 42 MB, and its outlines would take 24


def test_what_was_said_of_the_labels_is_shown_once(models: Models) -> None:
    said = call("inspect", models["detector"], "--data", labelling.cvat().parent).stderr
    assert said.count("reading set/annotations.xml") == said.count("with no area") == 1


def code_after_signal(number: int, file: Path, *arguments: object) -> int:
    """A lease on the file holds the command up as it opens that, until it has been signalled."""
    with open(file) as held:
        fcntl.fcntl(held, fcntl.F_SETSIG, signal.SIGURG)  # which, unlike SIGIO, is ignored
        fcntl.fcntl(held, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        process = subprocess.Popen(command(*arguments))
        wait_for(lambda: fcntl.fcntl(held, fcntl.F_GETLEASE) != fcntl.F_WRLCK)
        process.send_signal(number)
    return process.wait(HANG)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("annotations.json", '{"images": [], "annotations": ['),
        ("annotations.xml", "<annotations>"),
        ("annotations.csv", "filename,class,xmin,ymin,xmax,ymax\n"),
    ],
)
def test_a_signal_stops_the_reading_of_a_large_file(
    models: Models, number: int, name: str, start: str
) -> None:
    """Whatever reads to the file's end finds an error there."""
    photos()
    file = Path("set", name)
    file.write_bytes(start.encode() + b" " * 32 * BLOCK + b"\xff")
    arguments = ["inspect", models["detector"], "--data", "set"]
    assert "save it as UTF-8" in refusal(*arguments)
    assert code_after_signal(number, file, *arguments) == 130


def test_a_signal_stops_the_listing_of_a_folder() -> None:
    """A file with no extension is opened, to see whether it is an image."""
    file = write("set/0", "no image")
    for number in range(1, 100):
        os.link(file, f"set/{number}")
    with counting_opens([file]) as opens:
        assert code_after_signal(signal.SIGTERM, file, "convert", "set", "--out", "a.npz") == 130
    assert opens[file] <= 2  # one is the lease's
