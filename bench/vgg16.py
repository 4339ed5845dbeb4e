"""A VGG-16 for CIFAR-10, from ImageNet's convolutions: 10,000 images are too few to learn them."""

from pathlib import Path

import numpy as np
import timm
import torch
from torch import nn

from bench import pretrained

BATCH = 50
SHIFT = 3  # pixels
CONVOLUTIONS_RATE, HEAD_RATE = 1.5e-4, 1e-3


def network() -> nn.Sequential:
    convolutions = pretrained.load("vgg16").get_submodule("features")
    head = [nn.Flatten(), nn.Linear(512, 512), nn.ReLU(), nn.Dropout(0.5), nn.Linear(512, 10)]
    return nn.Sequential(convolutions, nn.Sequential(*head))


def shifted_and_flipped(images: torch.Tensor) -> torch.Tensor:
    side = images.shape[-1]
    padded = nn.functional.pad(images, [SHIFT] * 4, "reflect")
    corners = torch.randint(2 * SHIFT + 1, (len(images), 2)).tolist()
    crops = [
        one[:, y : y + side, x : x + side] for one, (y, x) in zip(padded, corners, strict=True)
    ]
    return torch.stack([one.flip(-1) if torch.rand(()) < 0.5 else one for one in crops])


def fine_tune(data: Path, epochs: int, device: str, out: Path) -> None:
    """With a snapshot of each epoch beside it, named as `nnfuzz train` names them."""
    torch.manual_seed(0)
    torch.set_num_threads(1)  # since the weights depend on the number
    with np.load(data) as arrays:
        pixels, labels = torch.from_numpy(arrays["x"]), torch.from_numpy(arrays["y"]).long()
    mean, deviation = map(
        torch.tensor, (timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD)
    )
    images = ((pixels / 255 - mean) / deviation).permute(0, 3, 1, 2)
    model = network().to(device, memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW([{"params": part.parameters()} for part in model], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        [CONVOLUTIONS_RATE, HEAD_RATE],
        total_steps=epochs * -(-len(labels) // BATCH),
        pct_start=0.1,
    )
    for epoch in range(1, epochs + 1):
        model.train()
        for rows in torch.randperm(len(labels)).split(BATCH):
            scores = model(shifted_and_flipped(images[rows]).to(device))
            optimiser.zero_grad()
            nn.functional.cross_entropy(scores, labels[rows].to(device)).backward()
            optimiser.step()
            schedule.step()
        snapshot = out if epoch == epochs else out.with_suffix(f".epoch-{epoch}.onnx")
        pretrained.save(model, images[:2].to(device), snapshot, "imagenet:stretch")
