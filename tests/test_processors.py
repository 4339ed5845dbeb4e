"""A Hugging Face config that leaves keys out is fed as transformers feeds it."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from graphs import node, save, tensor
from PIL import Image
from support import run_nnfuzz

transformers = pytest.importorskip("transformers")

KINDS = "ViT DeiT Beit ConvNext Levit MobileNetV1 MobileNetV2 EfficientNet PoolFormer Pvt Perceiver"
KINDS += " CLIP ChineseCLIP Bit Siglip Blip DINOv3ViT Segformer RTDetr DPT"
# These keep a photo's shape, where nnfuzz tests one size; so they get a square photo.
ANY_SHAPE = "Detr ConditionalDetr DeformableDetr Yolos MaskFormer Mask2Former"
CONFIGS = [
    *((kind, {}) for kind in f"{KINDS} {ANY_SHAPE}".split()),
    ("MobileViT", {"size": 288}),
    ("MobileViT", {"size": 80, "crop_size": 64, "do_flip_channel_order": False}),
    ("ConvNext", {"size": 64}),
    ("DeiT", {"size": 80, "crop_size": 64}),
    ("Beit", {"size": 80, "crop_size": 64, "do_center_crop": True}),
    ("Levit", {"size": {"height": 80, "width": 80}, "crop_size": 64}),
    ("PoolFormer", {"size": 72, "crop_size": 64}),
    ("ViT", {"size": 64, "crop_pct": 0.5, "do_normalize": False}),
    ("EfficientNet", {"size": 64, "rescale_offset": True, "rescale_factor": 1 / 127.5}),
    ("EfficientNet", {"size": 64, "do_normalize": False}),
    ("RTDetr", {"size": {"height": 64, "width": 96}, "image_mean": [0.485, 0.456, 0.406]}),
]
KEEP = """
import numpy
def scores(images):
    numpy.save(f"fed{len(KEPT)}.npy", images)
    KEPT.append(0)
    return numpy.tile([2.0, -1.0], (len(images), 1))
KEPT = []
"""


def fed_by_nnfuzz(photo):
    """Each input that the model was given, the photo's among them."""
    nodes = [node("GlobalAveragePool", ["x"], ["mean"]), node("Flatten", ["mean"], ["y"])]
    save("m.onnx", nodes, [tensor("x", [1, 3, "h", "w"])], [tensor("y", [1, 3])])
    Path("keep.py").write_text(KEEP)
    Path("data/0").mkdir(parents=True)
    photo.save("data/0/photo.png")
    runtime = ["--runtime", "python:keep.py:scores", "--threads", 1]
    sweep = ["--conditions", "fog", "--severities", 1, "--out", "run"]
    run_nnfuzz("sweep", "m.onnx", "--data", "data", *runtime, *sweep)
    return [np.load(file) for file in Path().glob("fed*.npy")]


def check_against(processor, width):
    down, across = np.mgrid[:300, :width]
    waves = [np.sin(across / 17), np.cos(down / 13), np.sin((across + down) / 29)]
    photo = Image.fromarray(np.uint8(128 + 100 * np.stack(waves, -1)))
    theirs = processor(images=photo, return_tensors="pt")["pixel_values"].numpy()
    alike = [one for one in fed_by_nnfuzz(photo) if one.shape == theirs.shape]
    # Resizing filters differ a little between libraries.
    assert min(np.abs(one - theirs).mean() for one in alike) < 0.01 * np.ptp(theirs)


@pytest.fixture(autouse=True)
def this_python(monkeypatch):
    monkeypatch.setenv("NNFUZZ_PYTHON", sys.executable)


@pytest.mark.parametrize(("kind", "config"), CONFIGS, ids=[kind for kind, _ in CONFIGS])
def test_each_processors_defaults(kind, config):
    old = {"feature_extractor_type": f"{kind}FeatureExtractor"}
    named = old if config else {"image_processor_type": f"{kind}ImageProcessor"}
    Path("preprocessor_config.json").write_text(json.dumps(config | named))
    processor = getattr(transformers, f"{kind}ImageProcessor").from_pretrained(".")
    check_against(processor, 300 if kind in ANY_SHAPE.split() else 400)


@pytest.mark.parametrize("model_type", ["resnet", "mobilevitv2", "swin", "dinov2"])
def test_a_config_that_names_no_processor_goes_by_the_type_of_model(model_type):
    Path("config.json").write_text(json.dumps({"model_type": model_type}))
    Path("preprocessor_config.json").write_text(json.dumps({"size": 288}))
    check_against(transformers.AutoImageProcessor.from_pretrained("."), 400)
