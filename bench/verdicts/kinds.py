"""The planted faults and the harmless copies."""

from dataclasses import replace
from functools import partial

import numpy as np

from bench.verdicts import changes
from bench.verdicts.kind import Kind
from bench.verdicts.models import Model, unchanged
from bench.verdicts.photos import ABSENT, HUES, Digits, Photos, Scenes

REORDERED = ("teal", "rose", "violet", "lime", "amber", "azure")
LAST_TWO_SWAPPED = ("rose", "amber", "lime", "teal", "violet", "azure")
WITH_ABSENT = (*HUES, ABSENT)
RARE_VIOLET = (0.3, 0.25, 0.2, 0.14, 0.1, 0.012)


def darkest_of_each_class(photos: Photos) -> list[int]:
    order = np.argsort([np.asarray(image).mean() for image in photos.images])
    return [int(row) for row in order[np.unique(photos.labels[order, 0], return_index=True)[1]]]


def few_repeated(photos: Photos) -> list[int]:
    return darkest_of_each_class(photos) * 200


def few_repeated_among_many(photos: Photos) -> list[int]:
    return list(range(800)) + darkest_of_each_class(photos) * 1000


def nearly_all_empty(photos: Photos) -> list[int]:
    """The empty photos, and four whose objects are all in the upper half."""
    empty = (photos.labels < 0).all(axis=1)
    upper = ~empty & (photos.boxes[..., 3] < 0.5).all(axis=1)
    return [*np.flatnonzero(empty).tolist(), *np.flatnonzero(upper)[:4].tolist()]


def classifiers() -> list[Kind]:
    old = Model("classify")
    new = partial(replace, old)
    scenes = Scenes(4000, one_subject=True)
    copy = partial(Kind, old=old, source=scenes)
    fault = partial(copy, harms="accuracy")
    bare, two = new(metadata=False), new(second=unchanged)
    dark = partial(fault, conditions=("low_light",), severity=4)
    turned, dazzled = new(turn=10.5), new(logits=changes.reversed_if_brighter(0.54))
    return [
        fault("hues slightly off", new=turned),
        fault("hues slightly off, no conditions", new=turned, conditions=()),
        fault("hues slightly off, no labels", new=turned, labelled=False),
        fault("wrong channel means", new=new(preprocess="mean=0.017,0,0:std=1:stretch")),
        fault("cropped, not stretched", new=new(preprocess="unit:crop=0.5")),
        fault(
            "two names swapped in the class file",
            old=bare,
            new=replace(bare, listed=LAST_TWO_SWAPPED),
        ),
        fault(
            "rare class lost",
            new=new(logits=changes.biased(violet=-30)),
            source=replace(scenes, shares=RARE_VIOLET),
            harms="accuracy on violet",
        ),
        fault(
            "one class traded for another",
            old=new(logits=changes.biased(azure=-1.5)),
            new=new(logits=changes.biased(teal=-1.5)),
            harms="accuracy on teal",
        ),
        dark(
            "better in the dark, worse when clean",
            old=new(logits=changes.biased_in_the_dark(rose=-30)),
            new=turned,
        ),
        dark(
            "worse in the dark alone",
            new=new(logits=changes.biased_in_the_dark(amber=1.1)),
            only_under="low_light",
        ),
        fault(
            "NaN in the darkest photos",
            new=new(logits=changes.nan_if_darker(0.416)),
            harms="finite outputs",
            conditions=(),
        ),
        fault(
            "second output mirrored",
            old=two,
            new=new(second=changes.mirrored),
            harms="second output",
        ),
        fault(
            "wrong when bright, six photos repeated",
            new=dazzled,
            shown=few_repeated,
            enough_images=False,
        ),
        fault("wrong when bright, diluted by repeats", new=dazzled, shown=few_repeated_among_many),
        copy("weight noise", new=new(weights=changes.noisy(0.002))),
        copy("a sigmoid head", new=new(head="sigmoid")),
        copy("other class order, in class files", old=bare, new=replace(bare, classes=REORDERED)),
        copy("twice the input size, with a softmax", new=new(scale=2, head="softmax"), tolerance=2),
        copy(
            "float16 weights, same second output",
            old=two,
            new=replace(two, weights=changes.float16),
        ),
        copy(
            "ignored second output mirrored",
            old=two,
            new=new(second=changes.mirrored),
            flags=("--ignore-output", "quadrant"),
        ),
    ]


def lenets() -> list[Kind]:
    old = Model(
        "classify", "unit", file="models/lenet5.onnx", classes=tuple("0123456789"), metadata=False
    )
    copy = partial(Kind, old=old, source=Digits(2000), conditions=("low_light",))
    return [
        copy("LeNet-5 pruned", new=replace(old, weights=changes.pruned(0.66)), harms="accuracy"),
        copy(
            "LeNet-5 fed the negative", new=replace(old, preprocess="unit:invert"), harms="accuracy"
        ),
        copy("LeNet-5 in int8", new=replace(old, file="models/lenet5-int8.onnx")),
    ]


def detectors() -> list[Kind]:
    old = Model("detect", "unit:letterbox", head="yolov8")
    new = partial(replace, old)
    scenes = Scenes(1200)
    copy = partial(Kind, old=old, source=scenes, conditions=("white_balance",))
    fault = partial(copy, harms="mAP")
    listing, wider = new(head="end2end"), new(classes=WITH_ABSENT)
    return [
        fault("boxes shifted", new=new(boxes=changes.moved_boxes(0.5, 0, 0.5, 0))),
        fault("cropped, not letterboxed", new=new(preprocess="unit:crop=1")),
        fault(
            "small objects lost", new=new(boxes=changes.small_boxes_collapse(11.5)), harms="recall"
        ),
        fault(
            "three boxes at most", old=listing, new=replace(listing, most_boxes=3), harms="recall"
        ),
        fault("scores scaled down", new=new(output=changes.scaled_scores(0.75)), harms="recall"),
        fault(
            "scores scaled down, no labels",
            new=new(output=changes.scaled_scores(0.75)),
            harms="recall",
            labelled=False,
        ),
        fault("threshold raised", new=new(threshold=0.34), harms="recall"),
        fault(
            "false box just over the threshold",
            new=new(output=changes.stray_box(0.26, 0, 0.43)),
            harms="precision",
        ),
        fault(
            "false box of a class that the labels lack",
            old=wider,
            new=replace(wider, output=changes.stray_box(0.9, 6, 0.43, 7)),
            harms="precision",
        ),
        fault(
            "surest boxes doubled",
            old=listing,
            new=replace(listing, output=changes.repeats_best_box(0.98)),
            harms="precision",
        ),
        fault("class missing from the head", new=new(classes=tuple(HUES)[:-1])),
        fault(
            "rare class lost",
            new=new(logits=changes.biased(violet=-30)),
            source=replace(scenes, shares=RARE_VIOLET),
        ),
        fault(
            "NaN boxes in the dark",
            new=new(boxes=changes.nan_boxes_if_darker(0.3)),
            harms="finite outputs",
            only_under="low_light",
            conditions=("low_light",),
            severity=4,
        ),
        fault(
            "blind low down, nearly all photos empty",
            new=new(logits=changes.blind_below(0.7)),
            source=replace(scenes, empty=0.6),
            shown=nearly_all_empty,
            enough_images=False,
        ),
        copy("YOLOv5's head, other class order", new=new(head="yolov5", classes=REORDERED)),
        copy(
            "halved scores, halved threshold",
            new=new(output=changes.scaled_scores(0.5), threshold=0.125),
        ),
        copy(
            "end-to-end head with weight noise",
            old=listing,
            new=replace(listing, weights=changes.noisy(0.002)),
        ),
        copy("letterboxed in the corner", new=new(preprocess="unit:letterbox=corner"), tolerance=4),
        copy("float16 weights, no labels", new=new(weights=changes.float16), labelled=False),
    ]


def segmenters() -> list[Kind]:
    old = Model("segment")
    new = partial(replace, old)
    scenes = Scenes(1000)
    copy = partial(Kind, old=old, source=scenes, conditions=("white_balance",))
    fault = partial(copy, harms="mean IoU")
    wider = new(classes=WITH_ABSENT)
    thin = new(logits=lambda logits: logits - 1.0)
    return [
        fault("masks shifted by a pixel", new=new(logits=changes.shifted_map)),
        fault("masks at half the resolution", new=new(logits=changes.coarse_map)),
        fault("masks too thin", new=thin),
        fault("masks too thin, no labels", new=thin, labelled=False),
        fault("cropped, not stretched", new=new(preprocess="unit:crop=1")),
        fault(
            "rare class lost",
            new=new(logits=changes.biased(violet=-30)),
            source=replace(scenes, shares=RARE_VIOLET),
        ),
        fault(
            "false region of a class that the labels lack",
            old=wider,
            new=replace(wider, logits=changes.absent_in_corner(32, 7, 0.01)),
            harms="pixel accuracy",
        ),
        fault(
            "one class lost in glare",
            new=new(logits=changes.class_lost_in_glare),
            only_under="overexposure",
            conditions=("overexposure",),
            severity=2,
        ),
        copy("weight noise", new=new(weights=changes.noisy(0.002))),
        copy("twice the input size", new=new(scale=2), tolerance=2),
    ]


def multilabel_models() -> list[Kind]:
    old = Model("multilabel")
    new = partial(replace, old)
    scenes = Scenes(2500, lists_absent=True)
    copy = partial(Kind, old=old, source=Scenes(2500))
    fault = partial(copy, harms="F1")
    wider = new(classes=WITH_ABSENT)
    return [
        fault("channels in BGR", new=new(preprocess="unit:bgr:stretch")),
        fault("threshold raised", new=new(threshold=0.72)),
        fault("two tags at most", new=new(logits=changes.best_tags(2)), harms="recall"),
        fault(
            "two tags at most, no labels",
            new=new(logits=changes.best_tags(2)),
            harms="recall",
            labelled=False,
        ),
        fault("always gives a tag", new=new(logits=changes.tags_empty_photos), harms="precision"),
        fault(
            "false tag that the labels lack",
            old=wider,
            new=replace(wider, logits=changes.absent_follows("violet")),
            source=scenes,
            harms="precision",
        ),
        fault(
            "rare class lost",
            new=new(logits=changes.biased(violet=-30)),
            source=Scenes(2500, shares=RARE_VIOLET),
        ),
        fault(
            "worse in the dark alone",
            new=new(darkest=0.28),
            only_under="low_light",
            conditions=("low_light", "white_balance"),
            severity=3,
        ),
        copy(
            "other class order, weight noise",
            new=new(classes=REORDERED, weights=changes.noisy(0.002)),
        ),
        copy(
            "raised logits, raised threshold",
            new=new(logits=lambda logits: logits + 0.85, threshold=0.7),
        ),
        copy("float16 weights, no labels", new=new(weights=changes.float16), labelled=False),
    ]


KINDS = [*classifiers(), *lenets(), *detectors(), *segmenters(), *multilabel_models()]
