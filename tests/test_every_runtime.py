"""One model gives one result on ONNX Runtime, OpenVINO and LiteRT."""

import json
import zipfile
from pathlib import Path

import figures
import numpy as np
import onnx
import pytest
import squares
from facilities import runtimes_python
from portable import CELLS, HEIGHT, WIDTH, Network, tflite_description
from support import call, refusal, run_nnfuzz

FILES = ["m.onnx", "m.xml", "m.tflite"]
UNIT = ["--preprocess", "unit"]
STATED = {"task": "detect", "imgsz": [HEIGHT, WIDTH], "names": dict(enumerate(squares.NAMES))}


@pytest.fixture(autouse=True)
def makers(monkeypatch):
    monkeypatch.setenv("NNFUZZ_PYTHON", str(runtimes_python()))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The boxes, the boxes with their classes in another order, the masks, and two classes."""
    folder, scenes = tmp_path_factory.mktemp("data"), list(squares.scenes(6))
    for number, (image, boxes) in enumerate(scenes):
        squares.save_image(folder / f"masks/images/{number}.png", image)
        squares.save_image(folder / f"masks/masks/{number}.png", squares.class_mask(image, boxes))
        squares.save_image(folder / f"blue/{len(boxes) - 2}/{number}.png", image)
    squares.yolo_set(folder / "boxes", [*scenes, (np.full((96, 128, 3), 100, np.uint8), [])])
    squares.coco_set(folder / "reordered", scenes, ids=(3, 1, 2))
    return folder


def inspect(model, data, *flags):
    return run_nnfuzz("inspect", model, "--data", data, "--threads", 1, *flags)


def detector(kind="float32"):
    net = Network(kind)
    return net.give(output=net.yolov8())


def pack(model, files):
    with zipfile.ZipFile(model, "a", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return model


@pytest.mark.parametrize("file", FILES[1:])
def test_a_detector_gives_what_it_gives_on_onnx_runtime(data, file):
    detector().save(file)
    ours, theirs = (inspect(one, data / "boxes", *UNIT) for one in (file, "m.onnx"))
    assert ours["map"] == pytest.approx(theirs["map"]) and ours["map50"] == 1
    flags = ["--data", data / "boxes", *UNIT, "--conditions", "fog", "--threads", 2, "--force"]
    ours, theirs = (run_nnfuzz("sweep", one, *flags, "--out", "run") for one in (file, "m.onnx"))
    assert ours["findings"] == theirs["findings"] > 0 and ours["kinds"] == theirs["kinds"]


def with_columns(net, columns):
    rows = net.op("Concat", net.boxes(), net.scores(), columns, axis=2)
    width = 7 + (3 if isinstance(columns, np.ndarray) else 51)
    padded = net.op("Concat", rows, np.zeros((1, CELLS - 3, width)), axis=1)
    return net.op("Transpose", padded, perm=[0, 2, 1])


def give_figures(net, measure):
    if measure == "mask_map":
        return net.give(output0=with_columns(net, np.eye(3)[None]), output1=net.tint)
    if measure == "recall_at_1":
        return net.give(embedding=net.op("Reshape", net.logits(), [1, 3]))
    placing = np.zeros((4, 17, 3))
    for axis in (0, 1):
        placing[axis, :, axis], placing[axis + 2, :, axis] = 1, figures.POSE[:, axis] - 0.5
    points = net.op("MatMul", net.boxes(), placing.reshape(4, 51))
    return net.give(output0=with_columns(net, points))


@pytest.mark.parametrize("file", FILES[1:])
@pytest.mark.parametrize("measure", ["mask_map", "keypoint_map", "recall_at_1"])
def test_masks_points_and_features_are_those_of_onnx_runtime(data, file, measure):
    names = {"names": str(squares.NAMES)}
    give_figures(Network(), measure).save(file, metadata=names)
    if file.endswith(".tflite"):
        pack(file, {"metadata.json": json.dumps({"names": STATED["names"]})})
    labels = figures.coco_set("drawn", list(squares.scenes(6)))
    flags = [data / "blue", "--task", "embed"] if measure == "recall_at_1" else [labels]
    ours, theirs = (inspect(one, *flags, *UNIT) for one in (file, "m.onnx"))
    assert ours[measure] == pytest.approx(theirs[measure]) and ours[measure] > 0.6


@pytest.mark.parametrize("file", FILES[1:])
@pytest.mark.parametrize("kind", ["scores", "int64", "int32", "uint8"])
def test_a_segmenter_gives_what_it_gives_on_onnx_runtime(data, file, kind):
    net = Network()
    mask = net.mask_logits()
    if kind != "scores":
        numbers = net.op("ArgMax", mask, axis=3, keepdims=0)
        mask = net.op("Cast", numbers, to=getattr(onnx.TensorProto, kind.upper()))
    net.give(mask=mask).save(file)
    ours, theirs = (inspect(one, data / "masks", *UNIT) for one in (file, "m.onnx"))
    assert ours["iou"] == pytest.approx(theirs["iou"], abs=0.002)
    assert len(ours["iou"]) == 4 and ours["mean_iou"] > 0.85


@pytest.mark.parametrize("file", [*FILES, "m.ort"])
def test_extra_inputs_are_filled_so_that_boxes_are_in_the_inputs_pixels(data, file):
    net = Network()
    shown = net.op(
        "Reshape", net.take("pixel_mask", [1, HEIGHT, WIDTH], "int64"), [1, -1, WIDTH, 1]
    )
    net.tint = net.op("Mul", net.tint, shown)
    y_first, third = np.float32([[0, 1, 0, 1], [1, 0, 1, 0]]), np.float32([[0] * 4])
    parts = [
        net.op("MatMul", net.take("orig_target_sizes", [1, 2], "int64"), y_first[::-1]),
        net.op("MatMul", net.take("image_shape", [1, 2]), y_first),
        net.op("MatMul", net.take("image_info", [1, 3]), np.concatenate([y_first, third])),
        net.op(
            "MatMul",
            net.op("Div", net.take("im_shape", [1, 2]), net.take("scale_factor", [1, 2])),
            y_first,
        ),
    ]
    sizes = net.op("Div", net.op("ReduceSum", net.op("Concat", *parts, axis=0), [0]), 4.0)
    net.give(output=net.yolov8(sizes))
    net.save(file, **{"signed": True} if file == "m.tflite" else {})
    plain = inspect(detector().save("plain.onnx"), data / "boxes", *UNIT)
    assert inspect(file, data / "boxes", *UNIT)["map"] == pytest.approx(plain["map"])
    assert "filled with the image's width and height" in call("inspect", file, *UNIT).stdout


@pytest.mark.parametrize("file", FILES)
def test_an_unknown_input_is_named(file):
    net = Network()
    net.give(output=net.op("Mul", net.yolov8(), net.take("gain", [1]))).save(file)
    assert "what to give 'gain' float32 [1] beside the image 'image'" in refusal("inspect", file)


@pytest.mark.parametrize("file", FILES)
def test_outputs_may_have_any_number_of_rows_or_none(data, file):
    net = Network()
    boxes = net.op("Mul", net.corners(), np.float32([WIDTH, HEIGHT] * 2))
    with_background = net.op("Concat", np.zeros((1, 3, 1)), net.scores(), axis=2)
    labels = net.op("ArgMax", with_background, axis=2, keepdims=0)
    scores = net.op("Sigmoid", net.logits())
    kept = net.op("Greater", net.op("Reshape", scores, [3]), 0.5)
    outputs = {"boxes": (boxes, [3, 4]), "labels": (labels, [3]), "scores": (scores, [3])}
    rows = {k: net.op("Compress", net.op("Reshape", *v), kept, axis=0) for k, v in outputs.items()}
    net.give(**rows).save(file, **{"signed": True} if file == "m.tflite" else {})
    found = inspect(file, data / "boxes", *UNIT)
    assert [one["name"] for one in found["outputs"]] == [*outputs]
    assert (found["images"], found["map50"]) == (7, 1)


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 0, 3, 1]])
def test_litert_post_processing_is_read_in_the_operators_own_order(data, order):
    net = Network()
    y_first = net.op("MatMul", net.boxes(), np.eye(4)[[1, 0, 3, 2]])
    centres = net.op("Mul", y_first, [1.0, 1, 0, 0])
    sizes = net.op("Log", net.op("Add", net.op("Mul", y_first, [0.0, 0, 1, 1]), [1.0, 1, 0, 0]))
    scores = net.op("Concat", np.zeros((1, 3, 1)), net.scores(), axis=2)
    net.give(encodings=net.op("Add", centres, sizes), scores=scores)
    pack(net.save("m.tflite", detections=order), {"labelmap.txt": "red\r\ngreen\r\nblue\r\n"})
    found = inspect("m.tflite", data / "reordered/labels.json", *UNIT)
    names = ["detection_boxes", "detection_classes", "detection_scores", "num_detections"]
    assert [one["name"] for one in found["outputs"]] == names and found["map50"] == 1


@pytest.mark.parametrize(
    ("takes", "gives"),
    [
        (("uint8", 1 / 255, 0), ("uint8", 1 / 255, 0)),
        (("int8", 1 / 255, -128), ("int8", 1 / 255, -128)),
    ],
)
def test_quantized_litert_ports_are_scaled(data, takes, gives):
    model = detector().save("m.tflite", takes=takes, gives=gives)
    assert inspect(model, data / "boxes", *UNIT)["map50"] == 1
    net = Network()
    net.give(mask=net.mask_logits()).save(model, takes=takes, gives=(gives[0], 0.25, 60))
    assert inspect(model, data / "masks")["mean_iou"] > 0.85
    net = Network()
    net.give(tags=net.op("Sigmoid", net.op("Reshape", net.logits(), [1, 3])))
    found = inspect(net.save(model, takes=takes, gives=gives), data / "boxes")
    assert (found["task"], found["f1"]) == ("multilabel", 1)


@pytest.mark.parametrize("takes", [("uint8", 1 / 255, 0), ("int8", 1 / 255, -128)])
def test_raw_pixels_are_the_bytes_of_a_quantized_input(data, takes):
    model = detector().save("m.tflite", takes=takes)
    assert inspect(model, data / "boxes", "--preprocess", "raw")["map50"] == 1


def test_quantized_onnx_outputs_are_scaled(data):
    net = Network()
    net.give(output=net.op("QuantizeLinear", net.yolov8(), 1 / 255, np.int8(-128)))
    assert inspect(net.save("m.onnx"), data / "boxes", *UNIT)["map50"] == 1
    net = Network()
    tags = net.op("Sigmoid", net.op("Reshape", net.logits(), [1, 3]))
    net.give(tags=net.op("QuantizeLinear", tags, 1 / 255, np.int8(-128)))
    assert inspect(net.save("m.onnx"), data / "boxes")["f1"] == 1


@pytest.mark.parametrize("file", FILES)
def test_an_input_of_bytes_gets_the_pixels(data, file):
    found = inspect(detector("uint8").save(file), data / "boxes")
    assert found["map50"] == 1


@pytest.mark.parametrize(
    ("scale", "zero", "spec"),
    [
        (1, 0, "raw:letterbox"),
        (1 / 128, 128, "signed:letterbox"),
        (0.018658, 114, "imagenet:stretch:letterbox"),
    ],
)
def test_the_range_of_a_quantized_input_outranks_the_custom_of_a_head(scale, zero, spec):
    model = detector().save("m.tflite", takes=("uint8", scale, zero))
    assert run_nnfuzz("inspect", model, "--decode", "yolov8")["preprocess"] == spec


def test_bytes_with_an_unusual_range_get_the_pixels():
    net = Network()
    net.give(scores=net.op("Reshape", net.logits(), [1, 3]))
    feed = run_nnfuzz("inspect", net.save("m.tflite", takes=("uint8", 0.0125, 131)))["feed"]
    values = (np.arange(256) / feed["divisor"] - feed["mean"][0]) / feed["std"][0]
    assert ((values / 0.0125).round() + 131 == np.arange(256)).all()


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        ("Sigmoid", "probabilities"),
        ("Softmax", "probabilities"),
        ("Softmax Log", "log-probabilities"),
        ("", "logits"),
    ],
)
def test_a_classifiers_last_activation_is_seen(data, file, ending, kind):
    net = Network()
    # The second class is for images with a blue square.
    weights = np.float32([[0, 0], [0, 0], [0, 1]])[:, "Softmax" not in ending :]
    scores = net.op("MatMul", net.op("Reshape", net.logits(), [1, 3]), weights)
    for op in ending.split():
        scores = net.op(op, scores)
    found = inspect(net.give(y=net.op("Reshape", scores, [1, -1])).save(file), data / "blue")
    assert (found["accuracy"], found["scores"]["kind"]) == (1, kind)


def with_yaml():
    names = "".join(f"  {number}: {name}\n" for number, name in STATED["names"].items())
    Path("metadata.yaml").write_text(f"task: detect\nimgsz:\n- 48\n- 64\nnames:\n{names}")
    return detector().save("m.xml")


@pytest.mark.parametrize(
    "make",
    [
        lambda: pack(detector().save("m.tflite"), {"metadata.json": json.dumps(STATED)}),
        lambda: pack(detector().save("m.tflite"), {"temp_meta.txt": str(STATED)}),
        with_yaml,
        lambda: detector().save("m.xml", metadata={k: str(v) for k, v in STATED.items()}),
        lambda: detector().save(
            "m.xml",
            labels=squares.NAMES,
            model_type="YOLOv8",
            resize_type="fit_to_window_letterbox",
        ),
    ],
    ids=["json", "dict", "yaml", "converted", "rt_info"],
)
def test_metadata_gives_names_and_preprocessing(data, make):
    found = inspect(make(), data / "reordered/labels.json")
    assert (found["class_names"], found["map50"]) == (squares.NAMES, 1)
    assert (found["preprocess"], found["preprocess_from"]) == (
        "unit:letterbox",
        "the model's metadata",
    )


@pytest.mark.parametrize(
    ("mean", "std", "spec"),
    [
        ([127.5], [127.5], "signed:stretch"),
        ([0], [1], "raw:stretch"),
        ([51, 102, 153], [255], "mean=0.2,0.4,0.6:std=1:stretch"),
        ([0], [0], "unit"),
    ],
)
def test_tflites_own_metadata_gives_labels_and_normalisation(mean, std, spec):
    net = Network()
    net.give(scores=net.op("Reshape", net.logits(), [1, 3]))
    net.save("m.tflite", description=tflite_description(mean, std, "en.txt"))
    pack("m.tflite", {"labels_de.txt": "rot\ngrün\nblau", "en.txt": "red\npea's green\nblue\n"})
    found = run_nnfuzz("inspect", "m.tflite")
    assert (found["class_names"], found["preprocess"]) == (["red", "pea's green", "blue"], spec)
    assert bool(found["cautions"]) == (std == [0])


def test_normalisation_in_the_metadata_of_a_uint8_input_is_not_believed():
    net = Network()
    net.give(scores=net.op("Reshape", net.logits(), [1, 3]))
    description = tflite_description([0], [1], "labels.txt")
    net.save("m.tflite", takes=("uint8", 1 / 128, 128), description=description)
    assert run_nnfuzz("inspect", "m.tflite")["preprocess"] == "signed"


def test_damaged_metadata_is_passed_over_with_a_word(data):
    Path("metadata.yaml").write_text("names: [red")
    models = [detector().save("m.xml"), pack(detector().save("m.tflite"), {"metadata.json": "{"})]
    for model in models:
        assert "passed over" in inspect(model, data / "boxes")["cautions"][0]


def test_a_sigmoid_that_cannot_be_seen_gets_a_caution():
    net = Network()
    logit = net.op("Reshape", net.op("ReduceSum", net.logits(), [1]), [1, 1])
    model = net.give(y=net.op("Sigmoid", logit)).save("m.ort")
    assert "read as a logit" in run_nnfuzz("inspect", model)["cautions"][0]
