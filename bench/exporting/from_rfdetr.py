"""RF-DETR's export. The reference is its own `predict`."""

from pathlib import Path

from rfdetr import RFDETRNano
from torchvision.transforms.functional import normalize

from bench.exporting import kit
from bench.exporting.kit import SCORE, Case, Export

SHAPE = (kit.HEIGHT, kit.WIDTH)


def make(folder: Path) -> Export:
    model = RFDETRNano(
        pretrain_weights=None, num_classes=len(kit.NAMES), resolution=kit.WIDTH, device="cpu"
    )
    model.model.class_names = kit.NAMES
    network = model.model.model
    network.query_feat.weight.data.zero_()  # or a tie between proposals changes every answer
    last: dict[object, list[kit.Spread]] = {
        network.class_embed: [*[SCORE] * len(kit.NAMES), (-12, 0.01)],  # the last has no class
        network.bbox_embed.layers[-1]: [(0, 0.3), (0, 0.3), (1.2, 0.4), (1.2, 0.4)],
    }
    kit.liven(network, normalize(kit.pixels(), model.means, model.stds), last)
    results = [model.predict(photo, kit.CONFIDENCE, SHAPE) for photo in kit.photos()]
    found = [kit.rows(each.xyxy, each.class_id) for each in results]
    model.export(str(folder), shape=SHAPE, verbose=False)
    return Export(next(folder.glob("*.onnx")), found, kit.NAMES, "imagenet:stretch")


if __name__ == "__main__":
    kit.export_all("rfdetr", [Case("RF-DETR", "ONNX", make)])
