"""Published ImageNet classifiers, as ONNX files."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import timm
import torch

WEIGHTS = {
    "resnet18": "timm/resnet18.a1_in1k",
    "resnet50": "timm/resnet50.a1_in1k",
    "vgg16": "timm/vgg16.tv_in1k",
    "vit": "google/vit-base-patch16-224",
}


def load(name: str) -> torch.nn.Module:
    model: torch.nn.Module
    if name == "vit":
        import transformers

        model = transformers.AutoModelForImageClassification.from_pretrained(WEIGHTS[name])
    else:
        model = timm.create_model(f"hf_hub:{WEIGHTS[name]}", pretrained=True)
    return model


def save(
    model: torch.nn.Module,
    example: torch.Tensor,
    out: Path,
    preprocess: str = "",
    names: Sequence[str] = ("image", "logits"),
) -> None:
    """`names` are the input's, and then the outputs'."""
    partial = out.with_suffix(".partial")
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.eval(),
            (example,),
            str(partial),
            input_names=names[:1],
            output_names=names[1:],
            dynamic_axes={name: {0: "n"} for name in names},
            dynamo=False,
        )
    if preprocess:
        graph = onnx.load(partial, "protobuf")
        onnx.helper.set_model_props(graph, {"nnfuzz.preprocess": preprocess})
        onnx.save(graph, partial, "protobuf")
    partial.replace(out)


def export(name: str, out: Path) -> None:
    save(load(name), torch.zeros(2, 3, 224, 224), out)
