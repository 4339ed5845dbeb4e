"""Makes the docs' pictures from photos that are free to redistribute.

./dev run python -m tools.pictures PHOTOS RESNET18.onnx

PHOTOS is scikit-image's `skimage/data` folder, and the model is the benchmarks' ResNet-18."""

import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from timm.data.imagenet_info import ImageNetInfo

from bench.conditions import NAMES
from bench.harness import BIN, ROOT
from tests.browser import Browser

OURS = ["low_light", "overexposure", "white_balance", "rain", "occlusion", "tilt", "off_centre"]
# With the ImageNet class that each shows, model-labelled.
PHOTOS = {"chelsea.png": 285, "coffee.png": 967, "camera.png": 872}
SIDE, COLUMNS, CAPTION = 150, 3, 20
IMAGES = ROOT / "docs/images"


def nnfuzz(*words: object) -> None:
    subprocess.run([BIN / "nnfuzz", *map(str, words), "--force"], check=True, capture_output=True)


def contact_sheet(photo: Path, work: Path) -> None:
    names = OURS + NAMES
    width, height = 3 * SIDE + 12, SIDE + CAPTION + 4
    sheet = Image.new("RGB", (COLUMNS * width - 12, (len(names) // COLUMNS + 1) * height), "white")
    for place, name in enumerate(["clean", *names]):
        left, top = place % COLUMNS * width, place // COLUMNS * height
        ImageDraw.Draw(sheet).text((left, top + 3), name, "black", ImageFont.load_default(14))
        doses = [f"{name}:{severity}" for severity in (1, 3, 5)] if place else ["fog:0"]
        for i, dose in enumerate(doses):
            flags = ["--size", 224, "--crop", "--condition", dose, "--out", work / "one.npz"]
            nnfuzz("convert", photo, *flags)
            image = Image.fromarray(np.load(work / "one.npz")["x"][0]).resize((SIDE, SIDE))
            sheet.paste(image, (left + i * SIDE, top + CAPTION))
    sheet.save(IMAGES / "conditions.jpg", quality=85)


def report(photos: Path, model: str, work: Path) -> None:
    random = np.random.default_rng(0)
    for file, label in PHOTOS.items():
        image = Image.open(photos / file).convert("RGB")
        (work / f"photos/{label}").mkdir(parents=True)
        for i in range(8):
            margins = random.uniform(0, 0.08, 4) * np.tile(image.size, 2)
            box = np.array([0, 0, *image.size]) + margins * [1, 1, -1, -1]
            image.crop(tuple(box)).save(work / f"photos/{label}/{i}.png")
    names = [ImageNetInfo().index_to_description(i).split(",")[0] for i in range(1000)]
    (work / "names.json").write_text(json.dumps(names))
    (work / "labels.csv").write_text(
        "".join(f"{file},{file.parent.name}\n" for file in sorted(work.glob("photos/*/*")))
    )
    data = ["--data", work / "labels.csv", "--classes", work / "names.json"]
    nnfuzz("sweep", model, *data, "--preprocess", "imagenet", "--out", work / "run")
    browser = Browser("chromium", work / "browser")
    browser.open(work / "run/report.html", 1280, 1330)
    shot = Image.open(io.BytesIO(browser.screenshot()))
    browser.close()
    shot.convert("RGB").save(IMAGES / "report.jpg", quality=88)


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        contact_sheet(Path(sys.argv[1], "chelsea.png"), Path(work))
        report(Path(sys.argv[1]), sys.argv[2], Path(work))


if __name__ == "__main__":
    main()
