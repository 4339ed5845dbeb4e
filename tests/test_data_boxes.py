"""Boxes and image labels as labelling tools export them."""

import json
from pathlib import Path

import labelling
import numpy as np
import pytest
import squares
from conversion import complaint, convert
from labelling import HEIGHT, NAMES, SCENES, WIDTH, coco, photos, store_turned, with_names, write
from support import call, refusal, run_nnfuzz


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    path = tmp_path_factory.mktemp("detector") / "model.onnx"
    return with_names(squares.model(path), NAMES, path)


@pytest.fixture(scope="module")
def assert_right(detector, tmp_path_factory):
    """Checks that data gives the figures of the plain YOLO set, and returns what was said."""
    plain = squares.yolo_set(tmp_path_factory.mktemp("plain") / "set", SCENES)
    expected = run_nnfuzz("inspect", detector, "--data", plain)
    assert expected["map50"] == 1 and expected["map"] > 0.6

    def check(data, model=detector):
        done = call("inspect", model, "--data", data, "--json")
        found = json.loads(done.stdout)
        assert (found["images"], found["map"]) == (len(SCENES), pytest.approx(expected["map"]))
        return done.stderr

    return check


@pytest.mark.parametrize("export", labelling.BOXED)
def test_each_tools_export_gives_one_figure(assert_right, export):
    assert_right(export())
    assert_right("set")


def test_nulls_and_doubled_rows_in_coco(assert_right):
    photos()
    labels = coco()
    for number, one in enumerate(labels["annotations"]):
        one["iscrowd"] = [None, "false", False, ""][number % 4]
        one["image_id"] = float(one["image_id"])
    labels["images"][0]["width"] = labels["images"][0]["height"] = None
    labels["annotations"] += [*labels["annotations"], None, {"image_id": 0, "category_id": None}]
    labels["images"] *= 2
    assert "10 labels, each an exact copy" in assert_right(write("set/labels.json", labels))


def test_boxes_in_the_wrong_units_are_refused(detector):
    photos()
    labels = coco()
    for one in labels["annotations"]:
        one["bbox"] = np.divide(one["bbox"], (WIDTH, HEIGHT) * 2).tolist()
    assert "in pixels" in refusal("inspect", detector, "--data", write("set/a.json", labels))


def test_two_names_for_one_file_are_refused(detector):
    photos()
    labels = coco("/home/me/{}.png")
    labels["images"][1]["file_name"] = "/home/you/0.png"
    assert "could be images/0.png" in refusal(
        "inspect", detector, "--data", write("set/a.json", labels)
    )


@pytest.mark.parametrize("seen", [[], [2]])
@pytest.mark.parametrize("stated", [True, False])
def test_key_points_are_no_polygon(assert_right, seen, stated):
    def points(box):
        inner = np.linspace(box[1:3], box[3:], 6)[1:-1] / (WIDTH, HEIGHT)
        # With the shape stated, they need not even lie in their box.
        return [number for point in inner for number in [*point * (0.1 if stated else 1), *seen]]

    config = labelling.yolo(points).rename("set/pose.yaml")
    write(config, config.read_text() + stated * f"kpt_shape: [4, {2 + len(seen)}]")
    assert_right("set")
    assert_right("set/images/val")


@pytest.mark.parametrize("orientations", [(6, 8, 5, 7), (3, 2, 4, 6)])
def test_boxes_on_turned_photos_in_either_frame(assert_right, orientations):
    stored = coco()
    for number, (image, boxes) in enumerate(SCENES):
        store_turned(image, orientations[number], f"set/images/{number}.png")
        mask = store_turned(squares.class_mask(image, boxes), orientations[number], "mask.png")
        stored["images"][number] |= {"height": mask.shape[0], "width": mask.shape[1]}
        for one in stored["annotations"]:
            if one["image_id"] == number:
                y, x = np.nonzero(mask == one["category_id"])
                one["bbox"] = list(map(int, [x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1]))
    assert_right(write("set/upright.json", coco()))
    assert_right(write("set/stored.json", stored))
    studio = coco() | {"images": stored["images"], "info": {"contributor": "Label Studio"}}
    assert_right(write("set/result.json", studio))


def test_a_turn_that_cannot_be_told_is_said(assert_right, detector):
    for number, (image, _) in enumerate(SCENES):
        store_turned(image, 3, f"set/images/{number}.png")
    assert "EXIF orientation" in assert_right(write("set/a.json", coco()))
    for number, (image, _) in enumerate(SCENES):
        write(f"set/images/{number}.png", np.rot90(image))
    assert "its labels say 128 and 96" in refusal("inspect", detector, "--data", "set")


@pytest.mark.parametrize(
    ("names", "guess"),
    [
        (["green", "bleu", "red"], '"bleu" for "blue"'),
        (["Greens", "Blues", "Reds"], '"Reds" for "red"'),
    ],
)
def test_a_list_that_matches_in_part_keeps_each_class(assert_right, names, guess):
    photos()
    labels = coco()
    ids = [next(i for i, name in enumerate(names) if name[0].lower() in own) for own in "rgb"]
    labels["categories"] = [{"id": id, "name": name} for id, name in enumerate(names)]
    for one in labels["annotations"]:
        one["category_id"] = ids[one["category_id"] - 1]
    assert guess in assert_right(write("set/a.json", labels))


def test_a_tables_columns_and_rows_keep_their_classes():
    model = with_names(squares.model("m.onnx", "labels"), NAMES)
    scenes = list(squares.scenes(4, (64, 64)))
    flags, rows = [], []
    for number, (image, boxes) in enumerate(scenes):
        write(f"{number}.png", image)
        flags.append(f"{number}.png,1,1,{len(boxes) - 2}")
        rows += [f"{number}.png,{NAMES[box[0]]}" for box in boxes]
    done = call(
        "inspect",
        model,
        "--data",
        write("a.csv", "\n".join(["file,red,gren,blue", *flags])),
        "--json",
    )
    assert json.loads(done.stdout)["f1"] == 1 and '"gren" for "green"' in done.stderr
    turned = [f"{name},{blue},1,1" for name, *_, blue in (row.split(",") for row in flags)]
    write("a.csv", "\n".join(["file,Blues,Reds,Greens", ",0/1,0/1,0/1", *turned]))
    assert run_nnfuzz("inspect", model, "--data", "a.csv")["f1"] == 1
    write("a.csv", "\n".join(["file,rouge,vert,blue", *flags]))
    assert '"rouge" is not among' in refusal("inspect", model, "--data", "a.csv")
    found = run_nnfuzz("inspect", model, "--data", write("a.csv", "\n".join(["file,label", *rows])))
    assert (found["images"], found["f1"]) == (4, 1)


def test_a_classifiers_labels_from_label_studio_and_cvat():
    photos("{}.png")
    chosen = ["dog", "cat", "cat", "dog"]
    tasks = [
        {
            "data": {"image": f"/data/{i}.png"},
            "annotations": [{"result": [{"value": {"choices": [name]}}]}],
        }
        for i, name in enumerate(chosen)
    ]
    images = [
        f'<image name="{i}.png"><tag label="{name}"/></image>' for i, name in enumerate(chosen)
    ]
    assert convert(write("a.json", tasks)).y == [1, 0, 0, 1]
    assert convert(write("a.xml", f"<annotations>{''.join(images)}</annotations>")).y == [
        1,
        0,
        0,
        1,
    ]


def voc():
    return squares.voc_set("set", SCENES) / "Annotations/01.xml"


@pytest.mark.parametrize(
    ("export", "slip", "language"),
    [
        (labelling.coco_polygons, "oops", "JSON"),
        (labelling.label_studio, "oops", "JSON"),
        (lambda: labelling.labelme() / "2.json", "oops", "JSON"),
        (labelling.cvat, "<<", "XML"),
        (voc, "<<", "XML"),
        (labelling.yolo, "a: b: c", "YAML"),
        (labelling.box_table, '"0.png,128', "CSV"),
    ],
)
def test_a_syntax_error_gives_its_line(detector, export, slip, language):
    file = export()
    lines = file.read_text().replace("<object>", "\n<object>").splitlines()
    write(file, "\n".join([*lines[:2], slip, *lines[2:]]))
    message = refusal("inspect", detector, "--data", "set")
    assert f"{file.name}: line 3 is not valid {language}" in message


def test_syntax_errors_in_tables_and_class_lists():
    photos("{}.png")
    table = 'file,label\n0.png,a\n1.png,"b\n2.png,a\n3.png,"b"\n'
    assert "line 3 is not valid CSV" in complaint(write("a.csv", table))
    for text in ('[\n{"file": "0.png"}\n{"file": "1.png"}]', '{\n"0.png": 1\n"1.png": 0}'):
        assert "line 3 is not valid JSON" in complaint(write("a.json", text))
    names = write("names.yaml", "names:\n  0: a\n  1: b: c\n")
    assert "line 3 is not valid YAML" in complaint("0.png", "--classes", names)


def test_labels_that_go_with_no_image_are_mentioned(detector):
    labelling.yolo().unlink()
    for file in list(Path("set/labels/val").iterdir()):
        file.rename(file.with_stem(f"other-{file.stem}"))
    assert "passed over set/labels" in call("inspect", detector, "--data", "set").stderr
