"""Masks and outlines as labelling tools and datasets keep them."""

import json
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import labelling
import numpy as np
import pytest
import squares
from graphs import extended, node, tensor
from labelling import HEIGHT, NAMES, SCENES, WIDTH, photos, store_turned, with_names, write
from PIL import Image
from support import call, export, refusal, run_nnfuzz

CLASSES = ["background", *NAMES]
COLOURS = np.uint8([(0, 0, 0), (250, 50, 83), (61, 245, 61), (51, 221, 255)])
MASKS = [squares.class_mask(*scene) for scene in SCENES]


@pytest.fixture(scope="module")
def unnamed(tmp_path_factory):
    return squares.model(tmp_path_factory.mktemp("segmenter") / "model.onnx", "mask", 0.22)


@pytest.fixture(scope="module")
def named(unnamed):
    return with_names(unnamed, CLASSES, unnamed.with_stem("named"))


@pytest.fixture(scope="module")
def expected(unnamed):
    """Each class's IoU with plain PNG masks."""
    folder = unnamed.parent / "set"
    photos(f"{folder}/images/{{}}.png")
    masks(f"{folder}/masks/{{}}.png")
    iou = run_nnfuzz("inspect", unnamed, "--data", folder)["iou"]
    assert min(iou) > 0.85
    return iou


def masks(pattern="set/masks/{}.png", values=None):
    """`values` are those of the background and the three colours."""
    for number, mask in enumerate(MASKS):
        write(pattern.format(number), mask if values is None else np.asarray(values)[mask])


def iou(model, data="set", *flags):
    found = run_nnfuzz("inspect", model, "--data", data, *flags)
    assert found["images"] == len(SCENES)
    return found["iou"]


def with_channels(model, channels, path="wide.onnx"):
    """Gives the model these channels of its own; 4 is one that never wins."""
    back = [
        node("Pad", ["inner", "pads", "low"], ["five"]),
        node("Gather", ["five", "order"], ["y"], axis=1),
    ]
    constants = {"pads": [0, 0, 0, 0, 0, 1, 0, 0], "low": np.float32(-9), "order": channels}
    extended(model, path, back, [tensor("y", [1, len(channels), 64, 64])], **constants)
    return Path(path)


@pytest.mark.parametrize("export", labelling.OUTLINED)
def test_outlines_give_the_masks_figures(named, expected, export):
    assert iou(named, export()) == expected
    assert iou(named) == expected


def test_outlines_go_by_order_or_are_passed_over(unnamed, expected):
    assert iou(unnamed, labelling.roboflow_coco()) == expected
    done = call("inspect", with_channels(unnamed, [0, 1, 2]), "--data", "set", "--json")
    assert json.loads(done.stdout)["mean_iou"] is None and "read without labels" in done.stderr


def test_other_classes_are_the_background_of_a_one_class_model(unnamed):
    model = with_names(with_channels(unnamed, [0, 2]), ["background", "green"])
    drawn = iou(model, labelling.coco_polygons())
    masks("truth/{}.png", np.uint8([0, 0, 1, 0]))
    assert drawn == iou(model, "set/images", "--masks", "truth")


def test_slanted_outlines_and_packed_runs_are_those_of_other_libraries(extra_python, named):
    photos()
    labels = labelling.coco()
    for id, one in enumerate(labels["annotations"]):
        one["id"] = id
        x, y, width, height = one["bbox"]
        one["segmentation"] = [[x - 4, y, x + width, y + 7, x + 9, y + 9, x + 5, y + height + 6]]
    drawn = iou(named, write("set/a.json", labels))
    script = """
import json, numpy, PIL.Image
from pycocotools.coco import COCO
labels = COCO("set/a.json")
for number, objects in labels.imgToAnns.items():
    mask = sum(labels.annToMask(one) * one["category_id"] for one in objects)
    PIL.Image.fromarray(mask.astype("u1")).save(f"{number}.png")
    for one in objects:
        packed = labels.annToRLE(one)
        one["segmentation"] = packed | {"counts": packed["counts"].decode()}
json.dump(labels.dataset, open("set/b.json", "w"))
"""
    prefix = f"import sys; sys.path.insert(0, {str(extra_python)!r})"
    subprocess.run([sys.executable, "-c", prefix + script], check=True)
    Path("truth").mkdir()
    for file in list(Path().glob("?.png")):
        file.rename(f"truth/{file}")
    theirs = iou(named, "set/images", "--masks", "truth")
    assert iou(named, "set/b.json") == theirs
    assert drawn == pytest.approx(theirs, abs=0.02) and max(theirs[1:]) < 0.5


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("labelmap.txt", "{name}:{r},{g},{b}::"),
        ("label_colors.txt", "{r} {g} {b}\t{name}"),
        ("class_dict.csv", "{name};{r};{g};{b}"),
    ],
)
def test_colours_go_by_their_list(named, unnamed, expected, name, line):
    def listed(order):
        rows = [
            line.format(name=CLASSES[i], **dict(zip("rgb", COLOURS[i], strict=True))) for i in order
        ]
        write(f"set/{name}", "\r\n".join(["name;r;g;b" if "csv" in name else "# colours", *rows]))

    photos("set/JPEGImages/{}.png")
    masks("set/SegmentationClass/{}.png", COLOURS)
    assert "labelmap.txt" in refusal("inspect", named, "--data", "set")
    listed([0, 1, 2, 3])
    assert iou(unnamed) == expected
    listed([3, 0, 2, 1])
    assert iou(named) == expected
    write(f"set/{name}", Path("set", name).read_text().replace(",", ";") + "\n;;\n")
    assert iou(named) == expected
    for file in Path("set/SegmentationClass").iterdir():
        Image.open(file).quantize(4).save(file)
    assert iou(named) == expected
    listed([0, 1, 2])
    assert "51,221,255" in refusal("inspect", named, "--data", "set")


def test_jpeg_masks_go_by_the_nearest_listed_colour(named, expected):
    photos()
    for number, mask in enumerate(MASKS):
        path = write(f"set/masks/{number}.jpg", "")
        Image.fromarray(COLOURS[mask]).save(path, quality=90, subsampling=0)
    rows = [f"{name}:{r},{g},{b}::" for name, (r, g, b) in zip(CLASSES, COLOURS, strict=True)]
    write("set/labelmap.txt", "\n".join(rows))
    assert iou(named) == pytest.approx(expected, abs=0.01)


def test_vocs_colours_and_lists(unnamed, expected):
    photos("set/JPEGImages/{}.png")
    masks(
        "set/SegmentationClass/{}.png",
        np.uint8([(0, 0, 0), (128, 0, 0), (0, 128, 0), (128, 128, 0)]),
    )
    write("set/SegmentationClassNpy/0.npy", "beside the masks, as labelme has it")
    assert iou(unnamed, shutil.make_archive("set", "zip", "set")) == expected
    listed = write("set/ImageSets/Segmentation/val.txt", "1\r\n3\r\n3\r\n")
    assert run_nnfuzz("inspect", unnamed, "--data", listed)["images"] == 2


def test_roboflows_masks_lie_among_the_photos(named, expected):
    photos("set/{}_png.rf.5f1c.png")
    masks("set/{}_png.rf.5f1c_mask.png", np.uint8([0, 3, 2, 1]))
    write("set/_classes.csv", "Pixel Value, Class\n0, background\n1, blue\n2, green\n3, red\n")
    assert iou(named) == expected


@pytest.mark.parametrize(
    ("extension", "kind"),
    [
        ("tif", "u1"),
        ("tif", "<u2"),
        ("tif", ">u2"),
        ("tif", "i4"),
        ("tif", "f4"),
        ("pgm", "u2"),
        ("bmp", "u1"),
    ],
)
def test_class_numbers_of_any_depth(unnamed, expected, extension, kind):
    photos()
    masks(f"set/masks/{{}}.{extension}", np.arange(4).astype(kind))
    assert iou(unnamed) == expected


def test_a_tiled_tiff(unnamed, expected):
    photos()
    side = 80
    for number, mask in enumerate(MASKS):
        padded = np.pad(mask, [(0, 2 * side - HEIGHT), (0, 2 * side - WIDTH)]).astype("<u2")
        tiles = padded.reshape(2, side, 2, side).swapaxes(1, 2).tobytes()
        size, end = len(tiles) // 4, 8 + len(tiles)
        fields = {
            256: WIDTH,
            257: HEIGHT,
            258: 16,
            262: 1,
            322: side,
            323: side,
            324: end,
            325: end + 16,
        }
        places = struct.pack("<8I", *range(8, end, size), *[size] * 4)
        rows = [
            struct.pack("<HHII", tag, 4, 4 if tag > 323 else 1, value)
            for tag, value in fields.items()
        ]
        head = b"II*\0" + struct.pack("<I", end + 32)
        write(f"set/masks/{number}.tif", "").write_bytes(
            head + tiles + places + struct.pack("<H", len(rows)) + b"".join(rows) + bytes(4)
        )
    assert iou(unnamed) == expected


@pytest.mark.parametrize(
    ("extension", "values"),
    [
        ("jpg", np.uint8([0, 255, 0, 0])),
        ("jpg", np.uint8([(0, 0, 0), (128, 0, 0), (0, 0, 0), (0, 0, 0)])),
        ("tif", np.uint16([0, 65535, 0, 0])),
        ("png", np.uint8([0, 76, 0, 0])),
        ("png", np.uint8([(9, 9, 9, 0), (9, 9, 9, 255), (9, 9, 9, 0), (9, 9, 9, 0)])),
    ],
)
def test_the_mask_of_one_class(unnamed, expected, extension, values):
    photos()
    masks(f"set/masks/{{}}.{extension}", values)
    assert iou(with_channels(unnamed, [0, 1]))[1] == pytest.approx(expected[1], abs=0.02)


@pytest.mark.parametrize(
    ("extension", "values", "cause"),
    [
        ("jpg", np.uint8([0, 1, 2, 3]), "does not keep class numbers"),
        ("png", np.uint8([0, 255, 255, 255]), "black and white"),
        ("png", np.uint8([255] * 4), "no pixel"),
        ("png", np.uint8([1, 2, 3, 4]), "has the class 4"),
        ("png", np.uint16([0, 1000, 2000, 3000]), "has the class 1000"),
        ("tif", np.float32([0, 0.25, 0.5, 1]), "no class number"),
    ],
)
def test_masks_that_would_be_misread_are_refused(unnamed, extension, values, cause):
    photos()
    masks(f"set/masks/{{}}.{extension}", values)
    assert cause in refusal("inspect", unnamed, "--data", "set")


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("labelTrainIds", [0, 13, 8, 10]),
        ("labelIds", [7, 26, 21, 23]),
        ("color", [(128, 64, 128), (0, 0, 142), (107, 142, 35), (70, 130, 180)]),
    ],
)
def test_cityscapes(unnamed, expected, kind, values):
    places = [0, 13, 8, 10]
    model = with_channels(unnamed, [places.index(i) if i in places else 4 for i in range(19)])
    photos("set/leftImg8bit/val/ulm/ulm_{}_leftImg8bit.png")
    masks(f"set/gtFine/val/ulm/ulm_{{}}_gtFine_{kind}.png", np.uint8(values))
    masks("set/gtFine/val/ulm/ulm_{}_gtFine_instanceIds.png", np.uint16([7, 26000, 21, 23]))
    for data in (["set"], ["set/leftImg8bit/val", "--masks", "set/gtFine"]):
        found = iou(model, *data)
        assert [found[place] for place in places] == expected


@pytest.mark.parametrize("key", ["do_reduce_labels", "reduce_labels"])
def test_reduced_labels(unnamed, expected, key):
    model = shutil.copy(unnamed, "model.onnx")
    write("preprocessor_config.json", {key: True})
    photos("set/images/validation/{}.png")
    masks("set/annotations/validation/{}.png", np.uint8([1, 2, 3, 4]))
    fed = ["--preprocess", "unit"]
    assert iou(model, "set", *fed) == expected
    call("fuzz", model, "--seeds", "set", *fed, "--runs", 300, "--out", "run")
    assert set(np.unique(export("run")["mask"])) <= {0, 1, 2, 3, 255}
    call("export", "run", "--out", "found")
    assert run_nnfuzz("inspect", model, "--data", "found", *fed)["iou"][0] > 0.7
    masks("set/annotations/validation/{}.png", np.uint8([1, 2, 3, 0]))
    assert iou(model, "set", *fed)[1:3] == expected[1:3]


def test_masks_of_turned_photos_in_either_frame(unnamed, expected):
    masks()
    for number, orientation in enumerate((3, 6, 8, 5)):
        store_turned(SCENES[number][0], orientation, f"set/images/{number}.png")
        write(f"stored/{number}.png", store_turned(MASKS[number], orientation, "mask.png"))
    assert iou(unnamed) == expected
    assert iou(unnamed, "set", "--masks", "stored") == expected


@pytest.mark.parametrize(
    "command",
    [
        "inspect --data set",
        "sweep --data set --out run",
        "fuzz --seeds set --out run",
        "profile --data set --out profile.npz",
        "coverage --data set",
    ],
)
def test_no_command_passes_on_zero_images(unnamed, command):
    photos()
    for number, mask in enumerate(MASKS):
        write(f"set/masks/{number}.png", mask[:20])
    name, *flags = command.split()
    assert "none of its 4 images can be read with its labels" in refusal(name, unnamed, *flags)
