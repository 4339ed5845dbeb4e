"""`diagnose` names planted faults, and gives a harmless copy no cause."""

import json
import shlex
import warnings
from pathlib import Path

import nnfuzz
import numpy as np
import onnx
import pytest
import squares
import torch
from graphs import damaged, extended, node, refitted, tensor, weighted_nodes
from onnxruntime.transformers.float16 import convert_float_to_float16
from PIL import Image
from support import DEMO, call, refusal, run_nnfuzz, scores, unit_nchw
from tints import scaled

IMAGE, SCORES = tensor("x", ["n", 3, 16, 16]), [tensor("y", ["n", 10])]
SHUFFLED = [3, 0, 9, 1, 2, 8, 4, 7, 5, 6]


def colour_net(path, seed=0):
    torch.manual_seed(seed)
    layers = [torch.nn.Conv2d(3, 8, 3), torch.nn.ReLU(), torch.nn.Conv2d(8, 8, 3), torch.nn.ReLU()]
    net = torch.nn.Sequential(*layers, torch.nn.Flatten(), torch.nn.Linear(8 * 12 * 12, 10))
    net[-1].weight.data *= 100
    axes = {"input_names": ["image"], "dynamic_axes": {"image": {0: "n"}}}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(net, (torch.rand(1, 3, 16, 16),), str(path), dynamo=False, **axes)
    return path


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A classifier, and photos of coloured patches."""
    folder = tmp_path_factory.mktemp("diagnose")
    for number, patches in enumerate(np.random.default_rng(0).integers(0, 256, (40, 6, 8, 3))):
        photo = Image.fromarray(np.uint8(patches)).resize((56, 42), Image.Resampling.NEAREST)
        squares.save_image(folder / f"photos/{number:02}.png", np.asarray(photo))
    return colour_net(folder / "model.onnx"), folder / "photos"


def causes(copy, reference, data, *flags):
    return run_nnfuzz("diagnose", copy, "--baseline", reference, "--data", data, *flags)["causes"]


def on_a_device(own, feed=unit_nchw, resize=lambda photo: photo.resize((16, 16), 2), then=np.array):
    images = [np.asarray(resize(Image.open(file))) for file in sorted(own[1].iterdir())]
    np.savez("board.npz", out=then(scores(own[0], images, feed)))
    return "board.npz"


@pytest.mark.parametrize(
    "spec, fault",
    [
        ("unit:bgr", {"feed": lambda x: unit_nchw(x[..., ::-1])}),
        ("raw", {"feed": lambda x: unit_nchw(x) * 255}),
        ("signed:bgr", {"feed": lambda x: unit_nchw(x[..., ::-1]) * 2 - 1}),
        ("unit:scrambled", {"feed": lambda x: np.float32(x / 255).reshape(1, 3, 16, 16)}),
        ("unit:turn=90", {"feed": lambda x: unit_nchw(np.rot90(x, -1, (1, 2)))}),
        ("unit:flip", {"feed": lambda x: unit_nchw(x[:, ::-1])}),
        ("unit:nearest", {"resize": lambda photo: photo.resize((16, 16), 0)}),
        ("unit:crop=1", {"resize": lambda photo: photo.resize((21, 16), 2).crop((2, 0, 18, 16))}),
    ],
)
def test_a_wrong_feed_is_named_by_its_spec(own, spec, fault):
    [cause] = causes(on_a_device(own, **fault), *own)
    assert (cause["kind"], cause["preprocess"]) == ("preprocess", spec)
    assert cause["explains"] > 0.99


def test_opencvs_resize_is_told_from_pillows(own):
    def aliased(photo):
        planes = torch.tensor(np.array(photo)).permute(2, 0, 1)[None].float()
        small = torch.nn.functional.interpolate(planes, (16, 16), mode="bilinear")
        return small[0].permute(1, 2, 0).round().numpy()

    [cause] = causes(on_a_device(own, resize=aliased), *own)
    assert cause["preprocess"] == "unit:opencv" and cause["explains"] > 0.99


def test_any_mean_and_deviation_are_fitted(own):
    [cause] = causes(on_a_device(own, lambda x: (unit_nchw(x) - 0.2) / np.float32(0.7)), *own)
    mean, std = (
        np.float32(part.split("=")[1].split(",")) for part in cause["preprocess"].split(":")
    )
    assert mean == pytest.approx(0.2, abs=0.01) and std == pytest.approx(0.7, abs=0.01)


def test_the_fix_for_a_fault_in_the_graph_mends_the_copy(own):
    front = [
        node("Gather", ["x", "order"], ["swapped"], axis=1),
        node("Mul", ["swapped", "k"], ["inner"]),
    ]
    copy = refitted(own[0], "copy.onnx", IMAGE, front, order=[2, 1, 0], k=np.float32(255))
    [cause] = causes(copy, *own, "--out", "why")
    assert cause["preprocess"] == "raw:bgr" and "BGR" in Path("why/diagnosis.html").read_text()
    assert causes(copy, *own, *cause["fix"].split()[-4:]) == []


def test_two_faults_are_found_at_once(own):
    board = on_a_device(own, lambda x: unit_nchw(x[..., ::-1]), then=lambda y: y[:, SHUFFLED])
    found = {cause["kind"]: cause for cause in causes(board, *own)}
    assert found["class_order"]["order"] == SHUFFLED
    assert found["preprocess"]["preprocess"] == "unit:bgr"
    assert sum(cause["explains"] for cause in found.values()) == pytest.approx(1, abs=0.01)


def test_a_background_class_is_an_offset(own):
    board = on_a_device(own, then=lambda y: np.hstack([np.full((len(y), 1), -50), y]))
    [cause] = causes(board, *own)
    assert cause["order"] == [-1, *range(10)] and "subtract 1" in cause["fix"]


def test_a_rotation_of_the_classes_is_no_plain_offset(own):
    [cause] = causes(on_a_device(own, then=lambda y: np.roll(y, 1, axis=1)), *own)
    assert cause["fix"] == "subtract 1 from its class numbers, modulo 10"


def test_a_layer_that_only_shrinks_the_scores_is_no_output_scale():
    graph = onnx.load(DEMO.model)
    next(each for each in graph.graph.node if each.op_type == "MaxPool").op_type = "AveragePool"
    onnx.save(graph, "copy.onnx")
    assert causes("copy.onnx", DEMO.model, DEMO.seeds)[0]["kind"] == "layer"


def test_a_multi_label_baseline_sets_the_task_for_a_copy_that_lost_its_sigmoid(own):
    old, new = (
        extended(own[0], f"{ending}.onnx", [node(ending, ["inner"], ["y"])], SCORES)
        for ending in ("Sigmoid", "Softmax")
    )
    flags = ["--data", own[1], "--conditions", "none", "--out", "run"]
    found = run_nnfuzz("check", new, "--baseline", old, *flags, code=1)
    assert (found["task"], found["verdict"]) == ("multilabel", "worse")
    assert "softmax in place of a sigmoid" in causes(new, old, own[1])[0]["text"]


def test_softmax_is_harmless_once_and_a_fault_twice():
    once = [node("Softmax", ["inner"], ["y"])]
    twice = [node("Softmax", ["inner"], ["once"]), node("Softmax", ["once"], ["y"])]
    pair = DEMO.model, DEMO.seeds
    assert causes(extended(DEMO.model, "once.onnx", once, SCORES), *pair) == []
    graph = onnx.load("once.onnx")
    output = onnx.load(DEMO.model).graph.output[0].name
    for each in graph.graph.node:  # as an exporter does, which keeps the output's name
        each.input[:] = ["before" if name == output else name for name in each.input]
        each.output[:] = [{output: "before", "y": output}.get(name, name) for name in each.output]
    graph.graph.output[0].name = output
    onnx.save(graph, "renamed.onnx")
    flags = ["--baseline", DEMO.model, "--data", DEMO.seeds, "--only", "layers"]
    assert (
        min(each["snr_db"] for each in run_nnfuzz("diagnose", "renamed.onnx", *flags)["blame"])
        > 100
    )
    [cause] = causes(extended(DEMO.model, "twice.onnx", twice, SCORES), *pair)
    assert cause["kind"] == "decode" and "softmax twice" in cause["text"]


def test_a_changed_layer_is_named_and_rounding_is_not():
    layer = weighted_nodes(DEMO.model)[1]
    found = nnfuzz.diagnose(damaged(DEMO.model, layer, "copy.onnx", 1), DEMO.model, DEMO.seeds)
    [cause] = found.causes
    assert cause.kind == "layer" and cause.nodes[0] == (layer.name or layer.output[0])
    call("quantize", DEMO.model, "--out", "half.onnx")
    assert causes("half.onnx", DEMO.model, DEMO.seeds) == []


def test_a_model_that_was_made_apart_gets_no_cause(own):
    [cause] = causes(colour_net("other.onnx", seed=1), *own)
    assert cause["kind"] == "unknown"


def test_an_overflow_is_traced_to_its_node(own):
    large = [node("Mul", ["inner", "k"], ["big"], "enlarge"), node("Div", ["big", "k"], ["y"])]
    model = extended(own[0], "large.onnx", large, SCORES, k=np.float32(30000))
    onnx.save(convert_float_to_float16(onnx.load(model), keep_io_types=True), "half.onnx")
    cause = causes("half.onnx", model, own[1])[0]
    assert (cause["kind"], cause["nodes"]) == ("non_finite", ["enlarge"])


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return squares.yolo_set(tmp_path_factory.mktemp("scenes") / "set", squares.scenes(24))


def test_a_detectors_faults(scenes):
    model, table = squares.model("model.onnx"), [tensor("y", [1, 7, 84])]
    swap = [node("Gather", ["inner", "order"], ["y"], axis=1)]
    swapped = extended(model, "swapped.onnx", swap, table, order=[0, 1, 2, 3, 5, 6, 4])
    assert causes(swapped, model, scenes)[0]["order"] == [1, 2, 0]
    gain = np.float32([1 / 64] * 4 + [1] * 3).reshape(1, 7, 1)
    shares = extended(model, "shares.onnx", [node("Mul", ["inner", "k"], ["y"])], table, k=gain)
    [cause] = causes(shares, model, scenes)
    assert cause["kind"] == "decode" and "shares" in cause["text"]
    [cause] = causes(scaled(model, "faint.onnx", [0.25] * 3), model, scenes)
    assert cause["kind"] == "decode" and "0.25 times" in cause["text"]
    assert causes(scaled(model, "wiped.onnx", [0] * 3), model, scenes)[0]["kind"] == "layer"
    assert causes(squares.model("list.onnx", "end2end"), model, scenes) == []


@pytest.mark.parametrize("head", ["mask", "labels", "end2end"])
def test_every_task_has_its_feed_named(scenes, head):
    model = squares.model("model.onnx", head)
    flags = ["--preprocess", "unit:mirror" if head != "labels" else "unit:invert"]
    flags += ["--baseline-preprocess", "unit"]
    [cause] = causes(model, model, scenes / "images", *flags)
    assert cause["preprocess"] == flags[1] and cause["fix"].endswith("--preprocess unit")


def test_a_check_that_is_worse_prints_the_command_that_says_why():
    flags = ["--preprocess=unit:transpose", "--baseline-preprocess", "unit", "--data", DEMO.seeds]
    own = ["--conditions", "none", "--out=a run", "--tolerance", 2, "--force"]
    text = call("check", DEMO.model, "--baseline", DEMO.model, *flags, *own, code=1).stdout
    command = shlex.split(text.split("Why:")[1].splitlines()[0])
    assert run_nnfuzz(*command[1:])["causes"][0]["preprocess"] == "unit:transpose"


def test_too_few_images_are_refused():
    np.savez("few.npz", x=np.load(DEMO.seeds)["x"][[0, 1, 2] * 9])
    assert "3 different images" in refusal(
        "diagnose", DEMO.model, "--baseline", DEMO.model, "--data", "few.npz"
    )


@pytest.mark.parametrize(
    "fault, write",
    [
        (None, lambda x, y, w, h: [x, y, w, h]),
        ("two corners", lambda x, y, w, h: [x, y, x + w, y + h]),
        ("a centre and a size", lambda x, y, w, h: [x + w / 2, y + h / 2, w, h]),
        ("y before x", lambda x, y, w, h: [y, x, h, w]),
    ],
)
def test_a_wrong_form_of_cocos_bbox_is_named(fault, write):
    labels = squares.coco_set("photos", squares.scenes(30))
    right = [{**each, "score": 0.9} for each in json.loads(labels.read_text())["annotations"]]
    Path("old.json").write_text(json.dumps(right))
    Path("new.json").write_text(json.dumps([{**one, "bbox": write(*one["bbox"])} for one in right]))
    found = [cause["text"] for cause in causes("new.json", "old.json", labels)]
    assert len(found) == bool(fault) and all(fault in text for text in found)
