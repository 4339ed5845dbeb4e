import base64
import io
import json
import re
import shutil
from pathlib import Path

import nnfuzz
import numpy as np
import onnx
import pytest
import squares
from graphs import damaged, save, tensor, weighted_nodes
from onnx import TensorProto, helper
from PIL import Image
from support import DEMO, HANG, export, predict, run_nnfuzz, wait_for


def fuzz(*flags, model=DEMO.model, seeds=DEMO.seeds, out="run", runs=5000, code=0):
    flags = ["--seeds", seeds, "--runs", runs, "--out", out, *flags]
    return run_nnfuzz("fuzz", model, *flags, code=code)


def page_data(run):
    return json.loads(
        re.search('id="data">(.*?)</script>', Path(run, "report.html").read_text())[1]
    )


def pixels(form):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(form["png"]))))


def choose(browser, menu, value):
    browser.each(
        f"[name={menu}]", f"(node.value = '{value}', node.dispatchEvent(new Event('change')))"
    )
    return browser.each(".card", "node.dataset.id")


def test_the_gallery_and_the_figures_are_those_of_the_export(demo_run):
    run, summary = demo_run
    data, found = page_data(run), export(run)
    cards, rows = data["gallery"]["cards"], {key: i for i, key in enumerate(found["id"])}
    assert len(cards) == min(300, summary["buckets"])
    for card in cards:
        assert (pixels(card["found"]) == found["x"][rows[card["id"]]].squeeze()).all()
    minimal = predict(DEMO.model, np.stack([pixels(card["minimized"]) for card in cards]))
    assert list(map(str, minimal)) == [card["minimized"]["opinions"][0]["label"] for card in cards]
    assert all(str(label) != card["expected"] for label, card in zip(minimal, cards, strict=True))
    matrix = np.zeros((10, 10), int)
    np.add.at(matrix, (found["y"], found["predicted"]), 1)
    assert data["confusion"]["counts"] == matrix.tolist()
    assert sum(each["failed"] for each in data["classes"]) == summary["seeds"]["broken"]


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (1280, "dark"), (360, "light")])
def test_the_first_screen_answers_in_any_width_and_theme(browser, demo_run, width, scheme):
    run, summary = demo_run
    browser.open(run / "report.html", width, scheme=scheme)
    assert browser.each("h1")[0].startswith("{broken} of {used} seeds".format(**summary["seeds"]))
    assert browser.each("#overview h3", "node.getBoundingClientRect().bottom")[0] < 800
    assert browser.js("document.documentElement.scrollWidth") <= width
    assert summary["digest"] in browser.each("#reproduce code")
    assert len(browser.each("#strength svg")) == 8 and len(browser.each("#progress polyline")) == 7
    brightness = np.mean(Image.open(io.BytesIO(browser.screenshot())).convert("L"))
    assert (brightness < 80) if scheme == "dark" else (brightness > 180)


def test_filters_choose_by_class_and_transform(browser, demo_run):
    cards = {card["id"]: card for card in page_data(demo_run[0])["gallery"]["cards"]}
    browser.open(demo_run[0] / "report.html")
    label = next(iter(cards.values()))["expected"]
    assert {cards[key]["expected"] for key in choose(browser, "class", label)} == {label}
    choose(browser, "class", "All")
    shown = choose(browser, "transform", "rotation")
    assert shown and all("rotate" in cards[key]["minimized"]["recipe"] for key in shown)


def test_marks_made_by_keyboard_are_saved_and_honoured(browser, tmp_path):
    fuzz()
    before = set(export("run")["id"])
    browser.open("run/report.html")
    browser.call(
        "Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path / "run")
    )
    ids = browser.each(".card", "node.dataset.id")
    browser.js("document.querySelector('[name=minimized]').focus()")
    browser.press("Tab", "x", "v", "Tab", "Tab", "Enter")
    browser.open("run/report.html")
    browser.js("document.querySelector('.save').focus()")
    browser.press("Enter")
    marks = Path("run/marks.json")
    wait_for(lambda: marks.exists() and marks.stat().st_size)
    expected = dict(zip(ids, ["invalid", "valid", "invalid"], strict=False))
    assert json.loads(marks.read_text()) == {"format_version": 1, "marks": expected}
    assert set(export("run")["id"]) == before - {ids[0], ids[2]}
    run_nnfuzz("report", "run")
    assert page_data("run")["marks"] == expected


def test_names_stay_text(browser):
    name = "<img src=x onerror=alert(1)>{{data}}&amp;"
    Path("names.json").write_text(json.dumps([f"</script><!--{name}{i}" for i in range(10)]))
    shutil.copy(DEMO.model, f"{name}.onnx")
    fuzz("--classes", "names.json", model=f"{name}.onnx")
    browser.open("run/report.html", 360)
    assert browser.js("document.title").startswith(name)
    assert browser.each(".answer b")[0].startswith(f"</script><!--{name}")
    assert not browser.each("img[src=x]")
    assert browser.js("document.documentElement.scrollWidth") <= 360


def test_a_comparison_shows_its_gate_and_blames_the_damaged_layer(browser):
    damaged(DEMO.model, weighted_nodes(DEMO.model)[2], "other.onnx")
    summary = fuzz("--against", "other.onnx", "--sample", 2000, "--max-disagreement", 0, code=1)
    browser.open("run/report.html")
    assert browser.each(".badge") == ["Failed a gate"]
    blamed = browser.each("[aria-label='Layer blame'] tbody th")
    assert blamed == [layer["tensor"] for layer in summary["against"][0]["blame"]] != []
    assert choose(browser, "kind", "near-tie")


def test_a_run_with_no_findings_and_no_coverage(browser):
    fuzz("--against", DEMO.model, "--guide", "none", "--sample", 0, runs=100)
    browser.open("run/report.html")
    assert browser.each("h1") == ["No disagreement was found in 100 inputs"]
    assert not browser.each("#findings, #layers")
    assert not re.search("NaN|undefined|false|null", browser.js("document.body.innerText"))


def test_a_merged_run_whose_model_is_gone(browser):
    shutil.copy(DEMO.model, "model.onnx")
    for shard in "12":
        fuzz("--shard", f"{shard}/3", model="model.onnx", out=shard)
    Path("model.onnx").unlink()
    run_nnfuzz("merge", "1", "2", "--out", "run")
    browser.open("run/report.html")
    text = browser.js("document.body.innerText")
    assert "As found:" in text and "Shards missing: 3/3" in text and "--shard 2/3" in text


def test_a_generated_run_shows_its_samples_and_its_referee(browser):
    fuzz("--track", "nc", runs=10, out="probe")
    probe = page_data("probe")
    info = {"format_version": 1, "model": "lenet.onnx", "preprocess": "unit", "absolute": True}
    info |= {"shape": [28, 28, 1], "classes": 10, "noise_size": 1, "recipe": "valid", "referee": ""}
    info["model_hash"] = probe["settings"]["model"]["file"]["hash"]
    info["layers"] = [layer["name"] for layer in probe["layers"]]
    info["layer_sizes"] = [layer["neurons"] for layer in probe["layers"]]
    # It draws a real digit for each neuron, whatever the class.
    digits = np.load(DEMO.seeds)["x"].reshape(-1, 1, 28, 28).astype(np.float32) / 255
    save(
        "g.onnx",
        [helper.make_node("Gather", ["digits", "neuron"], ["image"])],
        [tensor("noise", ["n", 1])]
        + [tensor(n, ["n"], TensorProto.INT64) for n in ("class", "neuron")],
        [tensor("image", ["n", 1, 28, 28])],
        digits=digits,
    )
    generator = onnx.load("g.onnx")
    helper.set_model_props(generator, {"nnfuzz.generator": json.dumps(info)})
    onnx.save(generator, "g.onnx")
    flags = ["--generator", "g.onnx", "--referee", DEMO.model, "--runs", 200, "--out", "run"]
    findings = run_nnfuzz("generate", DEMO.model, *flags)["findings"]
    browser.open("run/report.html")
    assert len(browser.each(".card img")) == 36
    assert browser.each("#referee h3") == [
        f"lenet.onnx keeps the requested class of 0 of {findings}"
    ]
    assert not re.search("NaN|undefined|false|null", browser.js("document.body.innerText"))


def test_large_noisy_images_of_1000_classes_stay_under_20_mb(browser):
    random = np.random.default_rng(0)
    save(
        "wide.onnx",
        [
            helper.make_node("MaxPool", ["x"], ["few"], kernel_shape=[1, 1], strides=[100, 100]),
            helper.make_node("Flatten", ["few"], ["flat"]),
            helper.make_node("MatMul", ["flat", "w"], ["y"]),
        ],
        [tensor("x", ["n", 3, 300, 300])],
        [tensor("y", ["n", 1000])],
        w=random.normal(size=(27, 1000)).astype(np.float32),
    )
    np.save("noise.npy", random.integers(0, 256, (30, 300, 300, 3), np.uint8))
    summary = fuzz("--guide", "none", model="wide.onnx", seeds="noise.npy", runs=400)
    assert 10 < len(page_data("run")["gallery"]["cards"]) < summary["buckets"]
    assert Path("run/report.html").stat().st_size < 20e6
    browser.open("run/report.html")
    assert 0 < len(browser.each(".matrix tbody tr")) <= 20


def test_the_report_works_inside_a_notebook_cell(browser, demo_run):
    shutil.copytree(demo_run[0], "run")
    # The frame is sandboxed, so it has to speak up itself.
    report = Path("run/report.html")
    run = nnfuzz.open_run("run")
    tell = "<script>parent.postMessage(document.querySelectorAll('.card').length, '*')</script>"
    report.write_text(report.read_text() + tell)
    listen = "<script>cards = new Promise(done => onmessage = event => done(event.data))</script>"
    Path("cell.html").write_text(listen + run._repr_html_())
    browser.open("cell.html")
    hang = f"new Promise(done => setTimeout(done, {1000 * HANG}))"
    assert browser.js(f"Promise.race([cards, {hang}])") == 12


def test_a_sweep_and_a_check_of_a_thousand_classes_fit_a_phone(browser):
    random = np.random.default_rng(0)
    weights = random.normal(size=(192, 1000)).astype(np.float32)
    weights -= weights.mean(axis=0)
    nodes = [
        helper.make_node("Flatten", ["x"], ["f"]),
        helper.make_node("MatMul", ["f", "w"], ["y"]),
    ]
    save("m.onnx", nodes, [tensor("x", ["n", 3, 8, 8])], [tensor("y", ["n", 1000])], w=weights)
    x = np.where(weights.T.reshape(1000, 3, 8, 8) > 0, 140, 110).astype(np.uint8)
    np.savez("data.npz", x=x, y=np.arange(1000))
    names = [
        f"<i>class {n}, which has a name that goes on and on and on to its end" for n in range(1000)
    ]
    Path("names.json").write_text(json.dumps(names))
    flags = ["--data", "data.npz", "--classes", "names.json", "--runs", 12000]
    summary = run_nnfuzz("sweep", "m.onnx", "--against", "m.onnx", *flags, "--out", "sweep")
    browser.open("sweep/report.html", width=360)
    assert browser.each("h1") == [summary["answer"]] and "weakest under" in summary["answer"]
    assert len(browser.each(".example img")) == 12 and len(browser.each("#severity polyline")) == 24
    browser.each("#map button.all", "node.click()")
    assert sorted(browser.each(".map tbody th")) == sorted(names)
    assert not any(
        browser.each(".map tbody th, .answer b", "node.scrollWidth > node.clientWidth + 1")
    )
    assert browser.js("document.documentElement.scrollWidth") <= 360

    noisy = weights + random.normal(0, 3, weights.shape).astype(np.float32)
    save("n.onnx", nodes, [tensor("x", ["n", 3, 8, 8])], [tensor("y", ["n", 1000])], w=noisy)
    run_nnfuzz("check", "n.onnx", "--baseline", "m.onnx", *flags, "--out", "check", code=1)
    run_nnfuzz("sweep", "m.onnx", *flags[:-1], 0, "--out", "empty")
    for run in ("empty", "check"):
        browser.open(f"{run}/report.html", width=360)
        assert not re.search("NaN|undefined|false|null", browser.js("document.body.innerText"))
        assert browser.js("document.documentElement.scrollWidth") <= 360
    assert browser.each(".subject .badge") == ["Worse"] and browser.each("#findings .card")


def test_a_detectors_search_and_check_draw_its_boxes(browser):
    data, frail = squares.yolo_set("data", squares.scenes(30)), squares.model("frail.onnx")
    objects = fuzz(model=frail, seeds=data, runs=300)["objects"]
    browser.open(Path("run/report.html"))
    assert "{broken} of {counted} objects".format(**objects) in browser.each("h1")[0]
    assert "By size" in browser.each("#overview h3") and "missed" in browser.each(".card .tag")
    finding = pixels(page_data(Path("run"))["gallery"]["cards"][0]["found"]).astype(int)
    assert (np.abs(finding - [255, 40, 40]).max(axis=2) < 60).sum() > 100

    flags = ["--data", data, "--conditions", "low_light", "--out", "check"]
    dark = squares.model("dark.onnx", dark=True, fades_at=0.03)
    run_nnfuzz(
        "check", dark, "--baseline", squares.model("old.onnx", fades_at=0.03), *flags, code=1
    )
    browser.open(Path("check/report.html"))
    assert "red under low light" in browser.each("#overview h3")
    assert "NaN" not in browser.each("main")[0] and browser.each("#size th")
