"""Changes to a model's weights and tensors, from which the faults and copies are made."""

from collections.abc import Callable

import numpy as np

from bench.verdicts.graph import Tensor
from bench.verdicts.models import CELLS, SIDES, STRIDE, Change, brightness
from bench.verdicts.photos import HUES, Array


def float16(weights: Array) -> Array:
    return weights.astype(np.float16).astype(np.float32)


def noisy(share: float) -> Callable[[Array], Array]:
    return lambda weights: weights * np.random.default_rng(0).normal(1, share, weights.shape)


def pruned(share: float) -> Callable[[Array], Array]:
    return lambda weights: weights * (abs(weights) > np.quantile(abs(weights), share))


def per_class(values: dict[str, float]) -> Array:
    return np.array([values.get(name, 0) for name in HUES], float)[:, None, None]


def biased(**by_class: float) -> Change:
    return lambda logits: logits + per_class(by_class)


def class_lost_in_glare(logits: Tensor) -> Tensor:
    """Lowers the first class in images that are brighter than any clean photo."""
    return logits + brightness(logits.graph).above(0.64) * per_class({"rose": -30})


def biased_in_the_dark(**by_class: float) -> Change:
    """Biases the classes in images that are darker than any clean photo."""

    def change(logits: Tensor) -> Tensor:
        return logits + brightness(logits.graph).below(0.3) * per_class(by_class)

    return change


def reversed_if_brighter(limit: float) -> Change:
    return lambda logits: logits * (brightness(logits.graph).above(limit) * -2.0 + 1.0)


def nan_if_darker(limit: float) -> Change:
    """The square root of a negative number, as in a normalisation that lacks its guard."""
    return lambda tensor: tensor + (brightness(tensor.graph) - limit).op("Sqrt") * 1e-9


def nan_boxes_if_darker(limit: float) -> Change:
    def change(boxes: Tensor) -> Tensor:
        return nan_if_darker(limit)(boxes.op("Unsqueeze", [3])).op("Squeeze", [3])

    return change


def absent_follows(name: str) -> Change:
    """Gives the class that no photo has, which is the last, the logits of another."""
    order = [*range(len(HUES)), list(HUES).index(name)]
    return lambda logits: logits.op("Gather", order, axis=1)


def absent_in_corner(side: int, extent: int, logit: float) -> Change:
    floor = np.full((len(HUES) + 1, side, side), -99.0)
    floor[-1, :extent, :extent] = logit
    return lambda logits: logits.op("Max", floor)


def tags_empty_photos(logits: Tensor) -> Tensor:
    """Reports the best class even where none reaches the threshold."""
    return logits - logits.most(1).op("Min", 0.01) + 0.01


def best_tags(count: int) -> Change:
    def change(logits: Tensor) -> Tensor:
        last = logits.results(2, "TopK", [count], axis=1)[0].part(1, count - 1, count)
        return logits - logits.below(last) * 30.0

    return change


def blind_below(share: float) -> Change:
    rows = (np.arange(SIDES["detect"] // STRIDE) + 0.5) * STRIDE / SIDES["detect"]
    return lambda logits: logits - 30.0 * (rows > share)[:, None]


def moved_boxes(left: float, top: float, right: float, bottom: float) -> Change:
    return lambda boxes: boxes + np.array([[left], [top], [right], [bottom]], float)


def small_boxes_collapse(side: float) -> Change:
    def change(boxes: Tensor) -> Tensor:
        sides = boxes.part(1, 2, 4) - boxes.part(1, 0, 2)
        return boxes * sides.most(1).above(side)

    return change


def scaled_scores(factor: float) -> Change:
    """For a YOLOv8 head."""
    return lambda table: table * np.array([1.0] * 4 + [factor] * len(HUES))[:, None]


def stray_box(score: float, label: int, darker_than: float, classes: int = len(HUES)) -> Change:
    """Fills a silent anchor of a YOLOv8 head, in images that are darker than a limit."""
    stray = np.zeros((4 + classes, CELLS * 21 // 16))
    stray[:4, CELLS], stray[4 + label, CELLS] = (32, 32, 30, 6), score

    def change(table: Tensor) -> Tensor:
        return table + brightness(table.graph).below(darker_than).op("Squeeze", [3]) * stray

    return change


def repeats_best_box(above: float) -> Change:
    """An end-to-end head lists its best box again, a little less surely, if it is sure of it."""

    def change(table: Tensor) -> Tensor:
        best = table.part(1, 0, 1)
        again = best * np.array([1, 1, 1, 1, 0.3, 1]) * best.part(2, 4, 5).above(above)
        return table.op("Concat", again, axis=1)

    return change


def shifted_map(logits: Tensor) -> Tensor:
    return logits.op("Pad", [0, 0, 0, 1, 0, 0, 0, -1], mode="edge")


def coarse_map(logits: Tensor) -> Tensor:
    return logits.op("MaxPool", kernel_shape=[2, 2], strides=[2, 2])


def mirrored(tensor: Tensor) -> Tensor:
    return tensor.op("Slice", [-1], [-(2**31)], [3], [-1])
