"""The page of `nnfuzz errors`, in a real browser."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from mistaken import answers, errors, small_objects_lost, textures
from support import run_nnfuzz, wait_for

PAGE = "found/report.html"
MARKUP = ["<img src=x onerror=alert(1)>", "</script><b>", 'a "quote" & {{data}}', "=1+1", "plain"]


def classified(count=600, classes=5, names=None):
    """Returns the result, the labels and the predictions. Dark images are a weak slice."""
    labels = np.arange(count) % classes
    x, dark = textures(count), np.arange(count) % 7 == 0
    x[dark] //= 4
    np.savez("set.npz", x=x, y=labels)
    predicted = answers(labels, 0.92 - 0.5 * dark, classes=classes).argmax(1)
    Path("names.txt").write_text("\n".join(names or map("kind {}".format, range(classes))))
    return errors("answers.npz", "set.npz", "--classes", "names.txt"), labels, predicted


def shown_rows(browser):
    while not browser.js("document.querySelector('#mistakes .more').hidden"):
        browser.js("document.querySelector('#mistakes .more').click()")
    return {int(name.split()[1]) for name in browser.each("#mistakes .card", "node.ariaLabel")}


def enter(browser, name, value, event="change"):
    browser.each(
        f"[name={name}]",
        f"(node.value = {json.dumps(value)}, node.dispatchEvent(new Event('{event}')))",
    )


def test_filters_and_cells_open_their_images(browser):
    found, labels, predicted = classified()
    wrong = labels != predicted
    browser.open(PAGE)
    assert shown_rows(browser) == set(np.flatnonzero(wrong))
    enter(browser, "label", "2")
    assert shown_rows(browser) == set(np.flatnonzero(wrong & (labels == 2)))
    enter(browser, "slice", "0")
    assert shown_rows(browser) == set(np.flatnonzero(wrong & (labels == 2))) & set(
        found["slices"][0]["members"]
    )
    browser.js("""document.querySelector('.matrix [aria-label^="kind 1 as kind 3"]').focus()""")
    browser.press("Enter")
    assert browser.js("document.activeElement.matches('#mistakes .card')")
    assert shown_rows(browser) == set(np.flatnonzero((labels == 1) & (predicted == 3)))
    browser.js("document.querySelector('.clear').click()")
    enter(browser, "file", "row 59", "input")
    assert shown_rows(browser) == {
        row for row in np.flatnonzero(wrong) if str(row).startswith("59")
    }
    assert not browser.problems()


@pytest.mark.parametrize(("width", "scheme"), [(1280, "dark"), (360, "light")])
def test_the_first_screen_tells_a_detectors_weakness_and_its_cure(browser, width, scheme):
    errors(*small_objects_lost())
    browser.open(PAGE, width, scheme=scheme)
    assert browser.each("h1")[0].startswith("On small objects, its recall is")
    assert "larger input" in browser.each(".lead")[0]
    assert browser.each(".lead", "node.getBoundingClientRect().bottom")[0] < 400
    assert browser.js("document.documentElement.scrollWidth") <= width
    assert (
        len(browser.each("#types tbody tr")) == 6 and len(browser.each("#threshold polyline")) == 3
    )
    browser.js("document.querySelector('#mistakes .card').focus()")
    browser.press("ArrowRight", "Enter")
    assert browser.each("#mistakes .card", "node.classList.contains('large')")[:3] == [
        False,
        True,
        False,
    ]


def test_suspects_are_confirmed_by_keyboard_and_saved_as_corrections(browser, tmp_path):
    found, _, _ = classified(names=MARKUP)
    browser.open(PAGE)
    browser.call(
        "Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path / "found")
    )
    browser.js("document.querySelector('#suspects .card').focus()")
    browser.press("v", "x", "ArrowRight", "v")
    for button, name in [("corrections", "corrections.csv"), ("marks", "marks.json")]:
        browser.js(f"document.querySelector('button.{button}').focus()")
        browser.press("Enter")
        wait_for(lambda file=Path("found", name): file.exists() and file.stat().st_size)
    confirmed = [found["suspect_labels"][i] for i in (0, 3)]
    with open("found/corrections.csv", newline="") as file:
        saved = [(int(line["row"]), line["label"].lstrip("'")) for line in csv.DictReader(file)]
    assert saved == [(one["image"], MARKUP[one["suggested"]]) for one in confirmed]
    flags = ["--data", "set.npz", "--classes", "names.txt", "--labels", "found/corrections.csv"]
    run_nnfuzz("check", "answers.npz", "--baseline", "answers.npz", *flags, "--out", "run")
    classified(names=MARKUP)
    with open("found/suspect_labels.csv", newline="") as file:
        assert [line["confirmed"] for line in csv.DictReader(file)][:4] == ["yes", "no", "", "yes"]


def test_class_names_stay_text(browser):
    classified(names=MARKUP)
    browser.open(PAGE, 360)
    assert browser.each(".matrix tbody th") == MARKUP
    assert browser.each("main img, main script") == []
    assert browser.js("document.documentElement.scrollWidth") <= 360
    assert ",=1+1" not in Path("found/mistakes.csv").read_text()


def test_a_thousand_classes_stay_usable(browser):
    _, labels, predicted = classified(4000, 1000)
    browser.open(PAGE)
    assert len(browser.each(".matrix tbody tr")) <= 21
    label = labels[labels != predicted][-1]
    enter(browser, "class-name", f"kind {label}", "input")
    assert f"kind {label}" in browser.each(".matrix tbody th")
    browser.js(f"""document.querySelector('.matrix [aria-label^="kind {label} as"]').click()""")
    assert {labels[row] for row in shown_rows(browser)} == {label}


def test_the_page_has_a_limit_however_many_the_mistakes():
    labels = np.arange(2000) % 5
    noise = np.random.default_rng(0).integers(0, 256, (2000, 64, 64, 3), np.uint8)
    np.savez("set.npz", x=noise, y=labels)
    answers(labels, 0.3)
    assert errors("answers.npz", "set.npz")["mistakes"] * noise[0].size * 4 / 3 > 20e6
    assert 15e6 < Path(PAGE).stat().st_size < 20e6
