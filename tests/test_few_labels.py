"""A check lists the images worth labelling, and takes their labels."""

import csv
import gzip
from pathlib import Path

import numpy as np
import pytest
import squares
from graphs import damaged, weighted_nodes
from support import DEMO, call, predict, refusal, run_nnfuzz
from tints import NAMES, TINTS, tint_model, tinted

OUT = ["--out", "run", "--force"]


def listed(file="list.csv"):
    with open(file, newline="") as lines:
        return list(csv.DictReader(lines))


def answer(rows, truth):
    lines = [f"{each['row']},,{truth[int(each['row'])]}" for each in rows]
    Path("labels.csv").write_text("\n".join(["row,image,label", *lines]))
    return ["--labels", "labels.csv"]


@pytest.fixture
def digits():
    """The flags of a check of a damaged copy on unlabelled digits; the digits; their labels."""
    with np.load(DEMO.train) as arrays:
        x, y = arrays["x"], arrays["y"]
    np.savez("unlabelled.npz", x=x)
    copy = damaged(DEMO.model, weighted_nodes(DEMO.model)[1], "copy.onnx", 2)
    return [copy, "--baseline", DEMO.model, *OUT, "--data", "unlabelled.npz"], x, y


def test_the_disputed_images_give_the_interval_of_all_the_labels(digits):
    flags, x, y = digits
    clean = ["--conditions", "none"]
    text = call("check", *flags, *clean, "--to-label", "list.csv", code=1).stdout
    disputed = np.flatnonzero(predict("copy.onnx", x) != predict(DEMO.model, x))
    assert text.startswith("DIFFERS") and f"disagree on {len(disputed)} of" in text
    assert sorted(int(each["row"]) for each in listed()) == list(disputed)
    assert Path("list.html").read_text().count("<img") == len(disputed)
    few = run_nnfuzz("check", *flags, *clean, *answer(listed(), y), code=1)
    every = run_nnfuzz("check", *flags[:-1], DEMO.train, *clean, "--to-label", "all.csv", code=1)
    assert (few["labelled"], every["labelled"]) == (len(disputed), len(y))
    assert (few["verdict"], few["change"]) == (every["verdict"], pytest.approx(every["change"]))
    assert run_nnfuzz("report", "run")["change"] == every["change"]

    some = run_nnfuzz("check", *flags, *clean, *answer(listed()[:25], y), code=1)
    assert some["verdict"] == "worse" and some["change"]["high"] > every["change"]["high"]
    assert some["change"]["low"] < every["change"]["value"] < some["change"]["high"]


def test_labels_that_were_chosen_to_flatter_a_model_do_not_pass_it(digits):
    flags, x, y = digits
    flattering = np.flatnonzero(predict("copy.onnx", x) == y)
    labels = answer([{"row": row} for row in flattering[::2]], y)
    found = run_nnfuzz("check", *flags, "--conditions", "none", *labels, code=1)
    truth = (predict("copy.onnx", x) == y).mean() - (predict(DEMO.model, x) == y).mean()
    assert found["change"]["low"] < truth < found["change"]["high"]


def test_two_lenets_get_the_verdict_of_all_labels_from_200(shared_data):
    raw = gzip.decompress((shared_data / "mnist/t10k-images-idx3-ubyte.gz").read_bytes())
    truth = gzip.decompress((shared_data / "mnist/t10k-labels-idx1-ubyte.gz").read_bytes())[8:]
    np.savez("unlabelled.npz", x=np.frombuffer(raw[16:], np.uint8).reshape(-1, 28, 28))
    pair = [shared_data / "models/lenet4.onnx", "--baseline", shared_data / "models/lenet5.onnx"]
    flags = [*pair, "--data", "unlabelled.npz", *OUT]
    call("check", *flags, "--to-label", "list.csv", code=1)
    labels = answer(listed()[:200], truth)
    assert run_nnfuzz("check", *flags, *labels, code=1)["verdict"] == "worse"
    assert run_nnfuzz("check", *flags, *labels, "--conditions", "none")["verdict"] == "no_worse"


@pytest.fixture
def photos():
    """A check of a model that takes mint for azure, on photos with awkward names."""
    labels = np.arange(90) % 3
    for number, image in enumerate(tinted(labels)):
        squares.save_image(f"photos/=<b>,{number:02}.png", image)
    pair = [
        tint_model("new.onnx", TINTS[[0, 2, 2]] - [[0], [9], [0]]),
        "--baseline",
        tint_model("old.onnx"),
    ]
    flags = ["check", *pair, "--data", "photos", "--conditions", "none", *OUT]
    call(*flags, "--to-label", "list.csv", code=1)
    return flags, [(each["row"], each["image"], NAMES[int(each["row"]) % 3]) for each in listed()]


@pytest.mark.parametrize(
    "header, line, encoding",
    [
        ("row,image,label", '{0},"{1}",{2}', "utf-8-sig"),
        ("My labels;;\r\n;;\r\nRow;Image;Label", "{0},0;{1};  {3} \r\n;;", "utf-8"),
        ("LABEL\tnotes\timage", "{4}.0\tsure\tC:\\photos\\{5}", "utf-16"),
        ("row|label", "{0}|{2}", "utf-8"),
    ],
)
def test_labels_are_read_however_a_spreadsheet_saved_them(photos, header, line, encoding):
    flags, rows = photos
    lines = [
        line.format(row, image, name, name.upper(), NAMES.index(name), image[1:])
        for row, image, name in sorted(rows)
    ]
    Path("labels.csv").write_text("\n".join([header, *lines]), encoding)
    found = run_nnfuzz(*flags, "--labels", "labels.csv", code=1)
    assert found["labelled"] == len(rows) == 30
    assert (found["verdict"], found["change"]["value"]) == ("worse", pytest.approx(-1 / 3))


def test_bad_labels_are_refused_and_given_ones_are_never_replaced(photos):
    flags, rows = photos
    assert "<b>,0" not in Path("list.html").read_text()
    for text, cause in [
        ("row,label\n1,teal", 'line 2: "teal" is not among'),
        ("row,label\n90,mint", 'line 2 names "row 90"'),
        ("row,label\n1,mint\n1,rose", "another label"),
        ("row,image\n1,a.png", "no heading `label`"),
    ]:
        Path("labels.csv").write_text(text)
        assert cause in refusal(*flags, "--labels", "labels.csv")
    Path("list.csv").write_text(text := "row,image,label\n1,,mint\n")
    assert "has labels in it" in refusal(*flags, "--to-label", "list.csv")
    assert Path("list.csv").read_text() == text
    Path("labels.csv").write_text("row,image,label\n,elsewhere.png,\n")
    warned = call(*flags, "--labels", "labels.csv", code=1).stderr
    assert "has no labels yet" in warned and "passed over" not in warned
    call(*flags, "--labels", "list.csv", "--to-label", "more.csv", code=1)
    assert [each["row"] for each in listed("more.csv")] == [row for row, *_ in rows if row != "1"]


def test_a_detectors_list_favours_the_images_that_differ_and_the_weights_undo_that():
    """The copy loses red squares in dim images, which are one in five."""
    scenes = [
        (image - 30 * (i % 5 == 0), boxes) for i, (image, boxes) in enumerate(squares.scenes(400))
    ]
    data = squares.yolo_set("set", [(np.uint8(image), boxes) for image, boxes in scenes])
    pair = [squares.model("new.onnx", dark=True), "--baseline", squares.model("old.onnx")]
    flags = ["check", *pair, "--data", data, "--conditions", "none", "--preprocess", "unit", *OUT]
    every = run_nnfuzz(*flags, "--to-label", "list.csv", code=1)
    first = listed()[:120]
    assert sum(int(Path(each["image"]).stem) % 5 == 0 for each in first) > 0.4 * len(first)
    few = run_nnfuzz(*flags, *answer(first, ["done"] * 400), code=1)
    assert few["labelled"] == few["inputs"] == 120
    assert few["change"]["value"] == pytest.approx(every["change"]["value"], rel=0.3)
    stray = run_nnfuzz(*flags, *answer([*first, listed()[-1]], ["done"] * 400), code=1)
    assert stray["change"]["value"] == pytest.approx(few["change"]["value"], rel=0.05)
    assert "go on with the first" in refusal(
        *flags, "--labels", "labels.csv", "--to-label", "b.csv"
    )


def test_a_check_skips_the_images_that_are_listed():
    Path("used.csv").write_text("row\n0\n5\n")
    flags = ["--data", DEMO.seeds, "--conditions", "none", "--skip-images", "used.csv", *OUT]
    assert run_nnfuzz("sweep", DEMO.model, *flags)["inputs"] == len(np.load(DEMO.seeds)["y"]) - 2
