"""The scenes of squares.py, as each labelling tool exports them."""

import base64
import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import squares
from PIL import Image, ImageOps

NAMES = squares.NAMES
SCENES = list(squares.scenes(4))
HEIGHT, WIDTH = SCENES[0][0].shape[:2]
Box = Sequence[int]  # its class and corners


def write(path: str | Path, content: Any) -> Path:
    """Text, an array of pixels, or else JSON."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        Image.fromarray(content).save(path)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    return path


def with_names(model: Path, names: Sequence[str], path: str | Path = "named.onnx") -> Path:
    graph = onnx.load(model)
    onnx.helper.set_model_props(graph, {"names": str(dict(enumerate(names)))})
    onnx.save(graph, path)
    return Path(path)


def photos(pattern: str = "set/images/{}.png") -> None:
    for number, (image, _) in enumerate(SCENES):
        write(pattern.format(number), image)


def store_turned(pixels: np.ndarray, orientation: int, path: str) -> np.ndarray:
    """Saves the pixels so that EXIF turns them back, and gives them as they are stored."""
    exif = Image.Exif()
    exif[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)
    image = Image.fromarray(pixels)
    image.info["exif"] = exif.tobytes()
    stored = np.array(ImageOps.exif_transpose(image))
    exif[0x0112] = orientation
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(stored).save(path, exif=exif)
    return stored


def corners(box: Box) -> list[list[int]]:
    _, x1, y1, x2, y2 = box
    return [[x1, y1], [x2, y1], [x2, y2], [x1, y2]]


def run_lengths(flags: np.ndarray) -> list[int]:
    """The first is of pixels that are not set."""
    changes = np.flatnonzero(np.diff(flags.ravel().astype(int), prepend=0))
    return np.diff([0, *changes, flags.size]).tolist()


def own_mask(box: Box) -> np.ndarray:
    return squares.class_mask(SCENES[0][0], [box]) > 0


def coco(
    name: str = "{}.png",
    outline: Callable[[Box], Any] = lambda box: [np.ravel(corners(box)).tolist()],
) -> dict[str, Any]:
    images, annotations = [], []
    for number, (_, boxes) in enumerate(SCENES):
        images.append(
            {"id": number, "file_name": name.format(number), "width": WIDTH, "height": HEIGHT}
        )
        for box in boxes:
            label, x1, y1, x2, y2 = box
            place = {"bbox": [x1, y1, x2 - x1, y2 - y1], "segmentation": outline(box)}
            annotations.append(
                {"image_id": number, "category_id": label + 1, "iscrowd": 0, **place}
            )
    categories = [{"id": id, "name": name} for id, name in enumerate(NAMES, 1)]
    return {"images": images, "categories": categories, "annotations": annotations}


def coco_polygons() -> Path:
    photos("set/images/default/{}.png")
    return write("set/annotations/instances_default.json", coco("D:\\batch 1\\{}.png"))


def coco_runs() -> Path:
    photos()
    labels = coco(
        outline=lambda box: {"size": [HEIGHT, WIDTH], "counts": run_lengths(own_mask(box).T)}
    )
    for one in labels["annotations"]:
        one["bbox"] = None
    return write("set/labels.json", labels)


def roboflow_coco() -> Path:
    photos("set/valid/{}.png")
    photos("set/train/{}.png")
    labels = coco()
    for category in labels["categories"]:
        category["supercategory"] = "squares"
    labels["categories"].insert(0, {"id": 0, "name": "squares", "supercategory": "none"})
    return write("set/valid/_annotations.coco.json", labels)


def cvat() -> Path:
    def shape(box: Box) -> str:
        label, x1, y1, x2, y2 = box
        points = ";".join(f"{x}.00,{y}.00" for x, y in corners(box))
        return [
            f'<box label="red" xtl="{x1}" ytl="{y1}" xbr="{x2}" ybr="{y2}" rotation="90.00"/>',
            f'<polygon label="green" points="{points}" z_order="0"/>',
            f'<mask label="blue" rle="0, {(x2 - x1) * (y2 - y1)}" left="{x1}" top="{y1}" '
            f'width="{x2 - x1}" height="{y2 - y1}"/>',
        ][label]

    photos()
    labels = "".join(f"<label><name>{name}</name></label>" for name in reversed(NAMES))
    lines = ["<annotations>", f"<meta><job><labels>{labels}</labels></job></meta>"]
    for number, (_, boxes) in enumerate(SCENES):
        lines.append(f'<image name="batch/{number}.png" width="{WIDTH}" height="{HEIGHT}">')
        lines += [*map(shape, boxes), '<points label="red" points="3,4"/>', "</image>"]
    return write("set/annotations.xml", "\n".join([*lines, "</annotations>"]))


def brush(box: Box) -> list[int]:
    """Label Studio's stream: a header, then each run's flag, length and byte."""
    bits = f"{4 * HEIGHT * WIDTH:032b}{7:05b}" + f"{15:04b}" * 4
    for place, run in enumerate(run_lengths(own_mask(box))):
        bits += f"100{4 * run - 1:016b}{255 * (place % 2):08b}"
    return np.packbits(list(map(int, bits))).tolist()


def studio_value(box: Box) -> dict[str, Any]:
    label, x1, y1, x2, y2 = box
    shares = np.array(corners(box)) * 100 / (WIDTH, HEIGHT)
    size = {"width": 100 * (x2 - x1) / WIDTH, "height": 100 * (y2 - y1) / HEIGHT}
    values: list[dict[str, Any]] = [
        {"x": shares[1, 0], "y": shares[1, 1], **size, "rotation": 90, "rectanglelabels": ["red"]},
        {"points": shares.tolist(), "polygonlabels": ["green"]},
        {"format": "rle", "rle": brush(box), "brushlabels": ["blue"]},
    ]
    return values[label]


STUDIO_SIZE = {"original_width": WIDTH, "original_height": HEIGHT}


def label_studio() -> Path:
    photos("set/images/photo {}.png")
    tasks: list[Any] = [{"data": {"image": "/data/upload/1/0a1b2c3d-new.png"}, "annotations": []}]
    for number, (_, boxes) in enumerate(SCENES):
        result = [{**STUDIO_SIZE, "value": studio_value(box)} for box in boxes]
        annotations = [{"result": result}, {"result": [], "was_cancelled": True}]
        data = {"image": f"/data/upload/1/0a1b2c3d-photo%20{number}.png"}
        tasks.append({"data": data, "annotations": annotations})
    return write("set/project-1.json", tasks)


def label_studio_min() -> Path:
    photos()
    tasks = [
        {
            "image": f"/data/local-files/?d=mine%5C{number}.png",
            "label": [STUDIO_SIZE | studio_value(box) for box in boxes],
            "annotation_id": number,
        }
        for number, (_, boxes) in enumerate(SCENES)
    ]
    return write("set/project-1.json", tasks)


def labelme() -> Path:
    def shape(box: Box) -> dict[str, Any]:
        label, x1, y1, x2, y2 = box
        Image.new("1", (x2 - x1, y2 - y1), 1).save(png := io.BytesIO(), "PNG")
        mask = base64.b64encode(png.getvalue()).decode()
        kinds: list[dict[str, Any]] = [
            {"shape_type": "rectangle", "points": [[x2, y2], [x1, y1]]},
            {"shape_type": "polygon", "points": corners(box)},
            {"shape_type": "mask", "points": [[x1, y1], [x2 - 1, y2 - 1]], "mask": mask},
        ]
        return {"label": NAMES[label], "group_id": None, **kinds[label]}

    photos("set/{}.png")
    for number, (_, boxes) in enumerate(SCENES):
        size = {"imageWidth": WIDTH, "imageHeight": HEIGHT}
        image = {"imagePath": f"{number}.png", "imageData": None, "flags": {}, **size}
        write(f"set/{number}.json", {"shapes": list(map(shape, boxes)), **image})
    return Path("set")


def yolo(row: Callable[[Box], Sequence[float]] | None = None, names: Sequence[str] = NAMES) -> Path:
    """`row` gives the numbers after a box's own."""
    photos("set/images/val/{}.png")
    for number, (_, boxes) in enumerate(SCENES):
        lines = []
        for box in boxes:
            label, x1, y1, x2, y2 = box
            shares = np.array([(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1]) / (
                (WIDTH, HEIGHT) * 2
            )
            lines.append(" ".join(map(str, [label, *shares, *(row(box) if row else [])])) + "\n")
        write(f"set/labels/val/{number}.txt", "".join(lines))
    return write("set/data.yaml", f"val: images/val\nnames: {list(names)}\n")


def yolo_polygons() -> Path:
    config = yolo()
    for number, (_, boxes) in enumerate(SCENES):
        rows = [[box[0], *np.ravel(np.divide(corners(box), (WIDTH, HEIGHT)))] for box in boxes]
        write(f"set/labels/val/{number}.txt", "\n".join(" ".join(map(str, row)) for row in rows))
    return config


def cvat_yolo() -> Path:
    yolo().unlink()
    Path("set/images/val").rename("set/obj_train_data")
    for file in Path("set/labels/val").iterdir():
        file.rename(f"set/obj_train_data/{file.name}")
    write("set/obj.names", "\n".join(NAMES))
    return write(
        "set/train.txt", "\n".join(f"data/obj_train_data/{i}.png" for i in range(len(SCENES)))
    )


def box_table() -> Path:
    photos("set/{}.png")
    rows = ["filename,width,height,class,xmin,ymin,xmax,ymax"]
    for number, (_, boxes) in enumerate(SCENES):
        for label, *box in boxes:
            rows.append(",".join(map(str, [f"{number}.png", WIDTH, HEIGHT, NAMES[label], *box])))
    return write("set/_annotations.csv", "\n".join(rows) + "\n")


def create_ml() -> Path:
    def entry(label: int, x1: int, y1: int, x2: int, y2: int) -> dict[str, Any]:
        place = {"x": (x1 + x2) / 2, "y": (y1 + y2) / 2, "width": x2 - x1, "height": y2 - y1}
        return {"label": NAMES[label], "coordinates": place}

    photos("set/{}.png")
    images = [
        {"image": f"{number}.png", "annotations": [entry(*box) for box in boxes]}
        for number, (_, boxes) in enumerate(SCENES)
    ]
    return write("set/_annotations.createml.json", images)


OUTLINED = [
    coco_polygons,
    coco_runs,
    roboflow_coco,
    cvat,
    label_studio,
    label_studio_min,
    labelme,
    yolo_polygons,
]
BOXED = [*OUTLINED, cvat_yolo, box_table, create_ml]
