"""The planted faults and harmless copies of models that give masks, key points or features."""

from dataclasses import replace
from functools import partial

import numpy as np

from bench.verdicts import changes
from bench.verdicts.kind import Kind
from bench.verdicts.models import Change, Model
from bench.verdicts.photos import POSE, Scenes

SCENES = Scenes(1500)
MIRRORED = [0, *(point + 1 if point % 2 else point - 1 for point in range(1, len(POSE)))]


def moved_right(pixels: int) -> Change:
    return lambda planes: planes.op("Pad", [0, 0, 0, pixels, 0, 0, 0, -pixels], mode="edge")


def instance_segmenters() -> list[Kind]:
    old = Model("instances", head="yolov8")
    new = partial(replace, old)
    copy = partial(Kind, old=old, source=SCENES, conditions=("white_balance",))
    fault = partial(copy, harms="mask mAP")
    shifted = new(figures=moved_right(1))
    return [
        fault("zeroed prototypes", new=new(figures=lambda planes: planes * 0.0)),
        fault("masks shifted by 8 pixels", new=new(figures=moved_right(8))),
        fault("masks shifted by a pixel", new=shifted),
        fault("masks shifted by a pixel, no labels", new=shifted, labelled=False),
        copy("weight noise", new=new(weights=changes.noisy(0.002))),
        copy("doubled prototypes", new=new(figures=lambda planes: planes * 2.0)),
        copy("float16 weights, no labels", new=new(weights=changes.float16), labelled=False),
    ]


def pose_models() -> list[Kind]:
    old = Model("pose", head="yolov8")
    new = partial(replace, old)
    copy = partial(Kind, old=old, source=SCENES, conditions=("white_balance",))
    fault = partial(copy, harms="point mAP")
    swapped = new(figures=lambda points: points.op("Gather", MIRRORED, axis=1))
    lower = np.array([0, 0.6, 0])[:, None]
    return [
        fault("left and right swapped", new=swapped),
        fault("left and right swapped, no labels", new=swapped, labelled=False),
        fault("points 0.6 pixels too low", new=new(figures=lambda points: points + lower)),
        copy("weight noise", new=new(weights=changes.noisy(0.002))),
        copy("float16 weights, no labels", new=new(weights=changes.float16), labelled=False),
    ]


def embedders() -> list[Kind]:
    old = Model("embed")
    new = partial(replace, old)
    scenes = Scenes(1500, one_subject=True)
    copy = partial(Kind, old=old, source=scenes, conditions=("white_balance",))
    fault = partial(copy, harms="unchanged")
    swapped = new(preprocess="unit:bgr:stretch")
    return [
        fault("channels in BGR", new=swapped),
        fault("channels in BGR, no labels", new=swapped, labelled=False),
        fault("hues off by 5 degrees", new=new(turn=5)),
        copy("weight noise", new=new(weights=changes.noisy(0.002))),
        copy("float16 weights, no labels", new=new(weights=changes.float16), labelled=False),
    ]


FIGURE_KINDS = [*instance_segmenters(), *pose_models(), *embedders()]
