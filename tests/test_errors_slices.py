"""`nnfuzz errors` finds planted slices, by any measure or column, and no others."""

import json
import re
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
import squares
from mistaken import answers, boxed_set, errors, small_objects_lost, textures
from support import refusal

COUNT = 1500
LABELS = np.arange(COUNT) % 5
PLANTED = np.random.default_rng(5).random(COUNT) < 0.1
PLANTS = {
    "dark images": lambda x: x * 0.3,
    "images of low contrast": lambda x: x * 0.3 + x.mean((1, 2), keepdims=True) * 0.7,
    "blurred images": lambda x: np.sort(x, axis=1).mean(2, keepdims=True) + 0 * x,
    "images with a blue cast": lambda x: x * [0.7, 1, 1.3],
}


def assert_planted(found, name, planted=PLANTED):
    [only] = found["slices"]
    assert only["name"].startswith(name)
    members, rows = set(only["members"]), set(np.flatnonzero(planted))
    assert len(members & rows) >= 0.8 * len(members | rows)
    assert only["images"] == len(members)
    return only


@pytest.mark.parametrize("name", PLANTS)
def test_a_planted_slice_is_found_and_named(name):
    x = textures(COUNT)
    x[PLANTED] = np.clip(PLANTS[name](np.float64(x[PLANTED])), 0, 255)
    np.savez("set.npz", x=x, y=LABELS)
    right = answers(LABELS, 0.9 - 0.25 * PLANTED).argmax(1) == LABELS
    only = assert_planted(errors("answers.npz", "set.npz"), name)
    assert only["accuracy"]["value"] == pytest.approx(right[only["members"]].mean())


def test_errors_at_random_give_no_slice():
    np.savez("set.npz", x=textures(COUNT), y=LABELS)
    reported = 0
    for seed in range(20):
        answers(LABELS, 0.85, seed)
        reported += len(errors("answers.npz", "set.npz")["slices"]) > 0
    assert reported <= 1


def test_copies_of_an_image_are_no_evidence():
    labels = np.arange(40) % 5
    logits = np.float32(answers(labels, 0.7))
    np.savez("set.npz", x=np.tile(textures(40), (30, 1, 1, 1)), y=np.tile(labels, 30))
    np.savez("answers.npz", logits=np.tile(logits, (30, 1)))
    found = errors("answers.npz", "set.npz")
    assert (found["slices"], found["copies"]) == ([], 1160)
    times = np.random.default_rng(0).random(1200)
    Path("times.csv").write_text(
        "row,time\n" + "".join(map("{0[0]},{0[1]}\n".format, enumerate(times)))
    )
    found = errors("answers.npz", "set.npz", "--columns", "times.csv")
    assert (found["slices"], found["copies"]) == ([], 1160)


def test_blank_images_may_stand_in_beside_predictions(rows):
    np.savez("set.npz", x=np.zeros((COUNT, 8, 8), np.uint8), y=LABELS)
    np.savez(
        "answers.npz", logits=np.float32(np.eye(5)[answers(LABELS, 0.9 - 0.3 * PLANTED).argmax(1)])
    )
    Path("facts.csv").write_text(
        "row,site\n" + "".join(f"{row},{int(PLANTED[row])}\n" for row in rows)
    )
    found = errors("answers.npz", "set.npz", "--columns", "facts.csv")
    assert_planted(found, "images whose site is 1")


def test_a_detector_is_sliced_by_its_objects():
    only = errors(*small_objects_lost())["slices"][0]
    assert (only["by"], only["measure"]) == ("size", "recall")
    assert only["accuracy"]["high"] < 0.5 and only["rest"]["low"] > 0.8


def test_crowded_photos_are_a_slice():
    random = np.random.default_rng(0)
    crowded = np.arange(300) % 10 == 0
    truths = [
        [(0, 12 * i, 20, 12 * i + 10, 30) for i in range(14 if many else random.integers(2, 7))]
        for many in crowded
    ]
    kept = [
        [(*box, 0.9) for box in own if random.random() < 0.85 - 0.25 * many]
        for own, many in zip(truths, crowded, strict=True)
    ]
    assert_planted(errors(*boxed_set(truths, kept)), "crowded images", crowded)


HOURS = np.where(PLANTED, 12.5, np.arange(COUNT) % 9 * 2.5 + 0.25)
COLUMNS = {
    "images whose camera is north gate": np.where(
        PLANTED, "north gate", np.char.mod("cam %d", LABELS)
    ),
    "images whose category is not given": np.where(PLANTED, "", "indoors"),
    "images whose site is 4": np.where(PLANTED, 4, np.arange(COUNT) % 4 * 2 + 1),
    "images whose day is at least": np.where(
        PLANTED, "2026-03-01", np.char.mod("2026-02-1%d", LABELS)
    ),
    "images whose hour is from": np.where(HOURS == 12.75, 20.5, HOURS),
}


@pytest.fixture
def rows():
    np.savez("set.npz", x=textures(COUNT), y=LABELS)
    answers(LABELS, 0.9 - 0.3 * PLANTED)
    return range(COUNT)


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_is_a_measure(rows, name):
    lines = [f"{row},{COLUMNS[name][row]}\n" for row in rows]
    Path("facts.csv").write_text(f"row,{name.split()[2]}\n" + "".join(lines))
    found = errors("answers.npz", "set.npz", "--columns", "facts.csv")
    assert_planted(found, name.removesuffix(" at least"))


def test_tables_as_people_save_them_give_one_slice(rows):
    def sliced(text, encoding="utf-8", name="facts.csv"):
        Path(name).write_text(text, encoding)
        return errors("answers.npz", "set.npz", "--columns", name)["slices"]

    lux = np.where(PLANTED, 0.5, 1.5) + np.arange(COUNT) / 4000
    plain = "row,lux\n" + "".join(f"{row},{lux[row]}\n" for row in rows)
    expected = sliced(plain)
    assert expected[0]["by"] == "lux"
    assert sliced(plain.replace(",", ";").replace(".", ",")) == expected
    assert sliced(plain.replace(",", "\t"), "utf-16") == expected
    assert (
        sliced("Light meter, March\n\n" + plain.replace("row", "Row").replace("\n", "\r\n\r\n"))
        == expected
    )
    lines = "".join(json.dumps({"lux": lux[row], "row": row}) + "\n" for row in reversed(rows))
    assert sliced(lines, name="facts.jsonl") == expected
    Path("facts.csv").write_text(plain.replace("row", "frame"))
    flags = ["--data", "set.npz", "--columns", "facts.csv", "--out", "e"]
    assert "needs one headed `row`" in refusal("errors", "answers.npz", *flags)


def test_the_columns_of_the_datas_own_table_need_no_flag():
    planted = np.arange(400) % 4 == 0
    lines = ["camera,hour,file,label"]
    for row, image in enumerate(textures(400)):
        squares.save_image(f"photos/{row}.png", image)
        camera = ["Roof", "roof"][row % 8 // 4] if planted[row] else "door"
        lines.append(f"{camera},{row}.5,{row}.png,{LABELS[row]}")
    Path("photos/labels.csv").write_text("\n".join(lines))
    answers(LABELS[:400], 0.95 - 0.4 * planted)
    for data in ("photos", "photos/labels.csv"):
        assert_planted(errors("answers.npz", data), "images whose camera is Roof", planted)
    shouted = [f"{row}.PNG,{planted[row]}\n" for row in range(400)]
    Path("more.csv").write_text("Image,camera\n" + "".join(shouted))
    found = errors("answers.npz", "photos", "--columns", "more.csv")
    assert_planted(found, "images whose camera is True", planted)


def moments(pattern, night=False):
    """The planted rows are in December, or else after 21:00."""
    random = np.random.default_rng(1)
    days = np.where(PLANTED & (not night), 335, random.integers(0, 300, COUNT))
    hours = np.where(PLANTED & night, 21, random.integers(0, 18, COUNT))
    offsets = zip(days + np.arange(COUNT) % 25, hours + np.arange(COUNT) % 3, strict=True)
    start = datetime(2026, 1, 1, 0, 5)
    return [(start + timedelta(int(d), hours=int(h))).strftime(pattern) for d, h in offsets]


FAR = np.where(PLANTED, 1000, 0) + np.arange(COUNT) * 7 % 900
WRITTEN = {
    **{
        pattern: (moments(pattern), "x is at least", ["dates"])
        for pattern in [
            "%d.%m.%Y",
            "%d/%m/%y",
            "%y-%m-%d",
            "%d\u00a0%b\u00a0%Y",
            "%-m/%-d/%Y",
            "%d-%b-%y",
            "%B %-d, %Y",
        ]
    },
    **{
        pattern: (moments(pattern, True), "x is at least 2", ["times"])
        for pattern in ["%-H:%M", "%-I:%M\u202f%p"]
    },
    **{
        pattern: (moments(pattern, True), "time of day in x is at least 2", ["dates", "times"])
        for pattern in ["%Y-%m-%dT%H:%M:%S+09:00", "%Y:%m:%d %H:%M:%S", "%-m/%-d/%Y %-I:%M %p"]
    },
    "metres": ([f"{far} m" for far in FAR], "x is at least", ["numbers"]),
    "1,000": ([f"{far:,}" for far in FAR], "x is at least", ["numbers"]),
    "1.000": ([f"{far:,}".replace(",", ".") for far in FAR], "x is at least", ["numbers"]),
    "1 000,5": ([f"{far:,}".replace(",", " ") + ",5" for far in FAR], "x is at least", ["numbers"]),
    "umlauts": (np.where(PLANTED, np.where(LABELS < 2, "Süd", "SÜD"), "Nord"), "x is S", ["text"]),
}


def sliced_by(cells, first=0):
    lines = [f"{row};{cell}\n" for row, cell in enumerate(cells, first)]
    Path("facts.csv").write_text("row;x\n" + "".join(lines), "utf-8")
    return errors("answers.npz", "set.npz", "--columns", "facts.csv")


@pytest.mark.parametrize("form", WRITTEN)
def test_values_are_read_as_people_write_them(rows, form):
    cells, name, kinds = WRITTEN[form]
    found = sliced_by(cells)
    assert_planted(found, "images whose " + name)
    assert [column["holds"] for column in found["columns"]] == kinds


def test_a_column_that_cannot_be_ordered_says_why(rows):
    *_, caution = sliced_by([f"{row % 9 + 1}/{row % 7 + 1}/2026" for row in rows])["cautions"]
    assert "days cannot be told from its months" in caution
    *_, caution = sliced_by([f"note {row}" for row in rows])["cautions"]
    assert "are not numbers, dates or times" in caution
    *_, caution = sliced_by([f"{far} m" if far % 5 else ">1 km" for far in FAR])["cautions"]
    assert 'not numbers in its usual unit, such as ">1 km"' in caution


def test_cells_that_are_unlike_the_rest_are_named(rows):
    *_, caution = sliced_by([f"{far} m" if far % 50 else "1.2 km" for far in FAR])["cautions"]
    assert "has no value for" in caution and '"1.2 km"' in caution
    *_, caution = sliced_by([f"{1000 + far:,}" for far in FAR])["cautions"]
    assert "comma is taken to separate thousands" in caution


@pytest.mark.parametrize(
    ("pattern", "odd"),
    [("{far:,}", "12,5"), ("{kilo:.3f}", "10"), ("${far}", "None"), ("{far} µg/m3", "#DIV/0!")],
)
def test_one_odd_cell_does_not_change_how_the_rest_are_read(rows, pattern, odd):
    cells = [pattern.format(far=far, kilo=1 + far / 1000) for far in FAR]
    names = [sliced_by(one)["slices"][0]["name"] for one in (cells, [odd, *cells[1:]])]
    clean, changed = (float(re.search(r"\d[\d.]*", name)[0]) for name in names)
    assert changed == pytest.approx(clean, rel=0.05)


def test_rows_may_be_numbered_from_one(rows):
    assert sliced_by(FAR, first=1)["slices"] == sliced_by(FAR)["slices"] != []


def test_a_weak_class_is_not_blamed_on_its_looks():
    x = textures(COUNT)
    x[(LABELS == 2) ^ PLANTED] //= 3
    np.savez("set.npz", x=x, y=LABELS)
    answers(LABELS, 0.95 - 0.6 * (LABELS == 2))
    found = errors("answers.npz", "set.npz")
    assert {one["through_class"] for one in found["slices"]} == {2}
    assert "on class 2" in found["answer"]
    assert [one["name"] for one in found["collect"]] == ["examples of class 2"]
    answers(LABELS, 0.95 - 0.6 * ((LABELS == 2) ^ PLANTED))
    assert "on dark images" in errors("answers.npz", "set.npz")["answer"]


def test_a_collapse_is_named_and_not_blamed_on_the_labels():
    x = textures(COUNT)
    x[PLANTED] //= 4
    np.savez("set.npz", x=x, y=LABELS)
    logits = answers(LABELS, 1)
    logits[PLANTED, 3] = 12
    np.savez("answers.npz", logits=np.float32(logits))
    weaknesses = errors("answers.npz", "set.npz")["weaknesses"]
    assert "In 100% of those failures it answers class 3" in weaknesses[0]["text"]
    assert "labels" not in [one["kind"] for one in weaknesses]
