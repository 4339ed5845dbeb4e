"""Large datasets in each format of labels. The images are links to a few small photos."""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 160, 120
NAMES = [f"kind{number:02}" for number in range(80)]
PHOTOS = 8


@dataclass
class Thing:
    label: int
    corners: list[list[float]]
    box: list[float]  # left, top, right and bottom


def scenes(count: int) -> Iterator[tuple[str, list[Thing]]]:
    """Each image's stem and objects: as in COCO, about 7, with about 24 corners each."""
    random = np.random.default_rng(0)
    for number in range(count):
        things = []
        for _ in range(random.integers(1, 14)):
            turns = np.linspace(0, 2 * np.pi, random.integers(8, 42), endpoint=False)
            ring = np.stack([np.cos(turns), np.sin(turns)], 1) * random.uniform(4, 30, 2)
            corners = (ring + random.uniform((30, 30), (WIDTH - 30, HEIGHT - 30))).round(2)
            box = [*corners.min(0).tolist(), *corners.max(0).tolist()]
            things.append(Thing(int(random.integers(len(NAMES))), corners.tolist(), box))
        yield f"{number:012}", things


def link_pictures(folder: Path, paths: list[str], masks: bool = False) -> None:
    random = np.random.default_rng(0)
    store = folder / ".pictures"
    store.mkdir(parents=True, exist_ok=True)
    sources = [store / f"{number}.{'png' if masks else 'jpg'}" for number in range(PHOTOS)]
    for source in sources:
        coarse = random.integers(0, len(NAMES) if masks else 256, (6, 8, 3), np.uint8)
        picture = Image.fromarray(coarse[..., 0] if masks else coarse)
        picture.resize((WIDTH, HEIGHT), Image.Resampling.NEAREST).save(source)
    for parent in {os.path.dirname(path) for path in paths}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(paths):
        os.link(sources[number % PHOTOS], folder / path)


def link_photos(folder: Path, count: int, pattern: str = "images/{}.jpg") -> None:
    link_pictures(folder, [pattern.format(f"{number:012}") for number in range(count)])


def save(path: Path, content: Any) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def coco(folder: Path, count: int) -> Path:
    """In the layout and the order of keys that COCO itself has. One object in 100 is a crowd."""
    link_photos(folder, count, "val2017/{}.jpg")
    images, annotations = [], list[dict[str, Any]]()
    runs = {"counts": [WIDTH * HEIGHT // 400] * 400, "size": [HEIGHT, WIDTH]}
    for number, (stem, things) in enumerate(scenes(count)):
        size = {"height": HEIGHT, "width": WIDTH, "date_captured": "2013-11-14 17:02:52"}
        images.append({"license": 1, "file_name": f"{stem}.jpg", **size, "id": number})
        for thing in things:
            left, top, right, bottom = thing.box
            crowd = len(annotations) % 100 == 99
            entry = {
                "segmentation": runs if crowd else [[v for one in thing.corners for v in one]],
                "area": (right - left) * (bottom - top),
                "iscrowd": int(crowd),
                "image_id": number,
                "bbox": [left, top, round(right - left, 2), round(bottom - top, 2)],
            }
            annotations.append({**entry, "category_id": thing.label + 1, "id": len(annotations)})
    categories = [{"id": id, "name": name} for id, name in enumerate(NAMES, 1)]
    labels = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    return save(folder / "annotations/instances_val2017.json", labels)


def yolo(folder: Path, count: int) -> Path:
    link_photos(folder, count)
    for stem, things in scenes(count):
        lines = [
            f"{one.label} " + " ".join(f"{x / WIDTH:.4f} {y / HEIGHT:.4f}" for x, y in one.corners)
            for one in things
        ]
        save(folder / f"labels/{stem}.txt", "\n".join(lines))
    save(folder / "data.yaml", f"val: images\nnames: {NAMES}\n")
    return folder


def voc(folder: Path, count: int) -> Path:
    link_photos(folder, count, "JPEGImages/{}.jpg")
    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
    box = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    for stem, things in scenes(count):
        objects = "".join(
            f"<object><name>{NAMES[one.label]}</name>{box.format(*one.box)}</object>"
            for one in things
        )
        save(folder / f"Annotations/{stem}.xml", f"<annotation>{size}{objects}</annotation>")
    return folder


def cvat(folder: Path, count: int) -> Path:
    """Frames of videos under another machine's paths, so that many images share each name."""
    frames = [f"video{number // 10}/frame{number % 10}.jpg" for number in range(count)]
    link_pictures(folder, [f"images/{frame}" for frame in frames])
    lines = ["<annotations>"]
    for frame, (_, things) in zip(frames, scenes(count), strict=True):
        lines.append(f'<image name="share/{frame}" width="{WIDTH}" height="{HEIGHT}">')
        for one in things:
            points = ";".join(f"{x},{y}" for x, y in one.corners)
            lines.append(f'<polygon label="{NAMES[one.label]}" points="{points}"/>')
        lines.append("</image>")
    save(folder / "annotations.xml", "\n".join([*lines, "</annotations>"]))
    return folder


def label_studio(folder: Path, count: int) -> Path:
    def result(thing: Thing) -> dict[str, Any]:
        points = [[round(100 * x / WIDTH, 2), round(100 * y / HEIGHT, 2)] for x, y in thing.corners]
        value = {"points": points, "polygonlabels": [NAMES[thing.label]]}
        return {"original_width": WIDTH, "original_height": HEIGHT, "value": value}

    link_photos(folder, count)
    tasks = [
        {
            "data": {"image": f"/data/upload/1/0a1b2c3d-{stem}.jpg"},
            "annotations": [{"result": list(map(result, things))}],
        }
        for stem, things in scenes(count)
    ]
    save(folder / "project-1.json", tasks)
    return folder


def labelme(folder: Path, count: int) -> Path:
    link_photos(folder, count, "{}.jpg")
    for stem, things in scenes(count):
        shapes = [{"label": NAMES[one.label], "points": one.corners} for one in things]
        image = {"imagePath": f"{stem}.jpg", "imageWidth": WIDTH, "imageHeight": HEIGHT}
        save(folder / f"{stem}.json", {"shapes": shapes, **image})
    return folder


def box_table(folder: Path, count: int) -> Path:
    link_photos(folder, count, "{}.jpg")
    rows = [
        ",".join(map(str, [f"{stem}.jpg", NAMES[one.label], *one.box]))
        for stem, things in scenes(count)
        for one in things
    ]
    save(folder / "_annotations.csv", "\n".join(["filename,class,xmin,ymin,xmax,ymax", *rows]))
    return folder


def masks(folder: Path, count: int) -> Path:
    link_photos(folder, count)
    link_pictures(folder, [f"masks/{number:012}.png" for number in range(count)], masks=True)
    return folder


def class_table(folder: Path, count: int) -> Path:
    link_photos(folder, count)
    rows = [f"{number:012},{NAMES[number % len(NAMES)]}" for number in range(count)]
    return save(folder / "val.csv", "\n".join(["id,label", *rows]))


def json_table(folder: Path, count: int) -> Path:
    link_photos(folder, count)
    rows = [{"file": f"{n:012}.jpg", "label": NAMES[n % len(NAMES)]} for n in range(count)]
    return save(folder / "val.json", rows)


def class_folders(folder: Path, count: int) -> Path:
    link_pictures(folder, [f"{NAMES[n % len(NAMES)]}/{n:012}.jpg" for n in range(count)])
    return folder


# Each writes a set of so many images into a folder, and gives what to name as DATA.
Writer = Callable[[Path, int], Path]
OTHER_FORMATS: list[tuple[str, Writer, list[str]]] = [
    ("YOLO", yolo, ["detector", "segmenter"]),
    ("Pascal VOC", voc, ["detector"]),
    ("CVAT", cvat, ["detector", "segmenter"]),
    ("Label Studio", label_studio, ["detector", "segmenter"]),
    ("labelme", labelme, ["detector", "segmenter"]),
    ("CSV of boxes", box_table, ["detector"]),
    ("files of masks", masks, ["segmenter"]),
    ("CSV of classes", class_table, ["classifier"]),
    ("JSON of classes", json_table, ["classifier"]),
    ("class folders", class_folders, ["classifier"]),
]
