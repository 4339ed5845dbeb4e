"""The GAN step of `--recipe valid` on 28x28 digits, in PyTorch, as the yardstick for our own.

It has the same networks, losses, optimiser, memory layout and shortcuts as src/learn. Weights are
random, since the time of a step does not depend on them. Prints the steps a second.

    python -m bench.fuzzgan_torch STEPS THREADS
"""

import math
import sys
import time
from typing import Any

import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

Tensor = Any
BATCH, NOISE, CLASSES, IMAGES = 64, 16, 10, 60_000
LAYER_SIZES = [4, 4, 12, 12, 10, 10]


def leaky() -> Any:
    return nn.LeakyReLU(0.2, inplace=True)


def normed(layer: Any, channels: int) -> list[Any]:
    return [layer, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]


def networks() -> list[Any]:
    generator = {
        "label": nn.Embedding(CLASSES, 32),
        "neuron": nn.Embedding(sum(LAYER_SIZES), 16),
        "encoder": nn.Sequential(nn.Linear(NOISE + 32, 256), leaky()),
        "transformers": nn.Linear(256 + 16, 256 * len(LAYER_SIZES)),
        "reconstructor": nn.Sequential(
            *normed(nn.Sequential(nn.Linear(256, 64 * 49), nn.Unflatten(1, (64, 7, 7))), 64),
            *normed(nn.ConvTranspose2d(64, 32, 4, 2, 1, bias=False), 32),
            *[nn.Conv2d(32, 4, 3, 1, 1), nn.PixelShuffle(2), nn.Tanh()],
        ),
    }
    critic = {
        "features": nn.Sequential(
            *[spectral_norm(nn.Conv2d(1, 32, 4, 2, 1)), leaky()],
            *[spectral_norm(nn.Conv2d(32, 64, 3, 2, 1)), leaky()],
            *[spectral_norm(nn.Conv2d(64, 64, 3, 2, 1)), leaky()],
            *[nn.Flatten(), spectral_norm(nn.Linear(1024, 128)), leaky()],
        ),
        "label": spectral_norm(nn.Embedding(CLASSES, 128)),
        "score": spectral_norm(nn.Linear(128, 1)),
        "classes": spectral_norm(nn.Linear(128, CLASSES)),
    }
    referee = nn.Sequential(
        *normed(nn.Conv2d(1, 16, 5, 2, 2, bias=False), 16),
        *normed(nn.Conv2d(16, 32, 3, 2, 1, bias=False), 32),
        *normed(nn.Conv2d(32, 64, 3, 2, 1, bias=False), 64),
        *[nn.Flatten(), nn.Linear(1024, 128), nn.ReLU(inplace=True), nn.Linear(128, CLASSES)],
    )
    lenet1 = nn.Sequential(
        *[nn.Sequential(nn.Conv2d(1, 4, 5), nn.ReLU(inplace=True)), nn.MaxPool2d(2)],
        *[nn.Sequential(nn.Conv2d(4, 12, 5), nn.ReLU(inplace=True)), nn.MaxPool2d(2)],
        nn.Sequential(nn.Flatten(), nn.Linear(192, CLASSES)),
    )
    frozen = [net.eval().requires_grad_(False) for net in (referee, lenet1)]
    nets = [nn.ModuleDict(generator), nn.ModuleDict(critic), *frozen]
    return [net.to(memory_format=torch.channels_last) for net in nets]


def jitter(images: Tensor, degrees: float) -> Tensor:
    angle, zoom, right, down = torch.empty(4, len(images)).uniform_(-1, 1)
    angle, zoom = angle * math.radians(degrees), zoom * 0.05 + 1
    cos, sin = angle.cos() * zoom, angle.sin() * zoom
    matrices = torch.stack([cos, -sin, right * 0.08, sin, cos, down * 0.08], 1).view(-1, 2, 3)
    grid = F.affine_grid(matrices, images.shape, align_corners=False)
    return F.grid_sample(images, grid, padding_mode="border", align_corners=False)


def shake(images: Tensor) -> Tensor:
    parts = F.pad(images, (1, 1, 1, 1), "replicate").chunk(8)
    corners = [(y, x) for y in range(3) for x in range(3) if (y, x) != (1, 1)]
    moved = [part[..., y : y + 28, x : x + 28] for part, (y, x) in zip(parts, corners, strict=True)]
    return torch.cat(moved) + torch.randn_like(images) * 0.03 * torch.rand(len(images), 1, 1, 1)


def margins(logits: Tensor, labels: Tensor) -> Tensor:
    column = labels[:, None]
    return logits.gather(1, column)[:, 0] - logits.scatter(1, column, -1e9).amax(1)


class Training:
    def __init__(self) -> None:
        self.generator, self.critic, self.referee, self.model = networks()
        self.optimisers = [
            torch.optim.AdamW(net.parameters(), 1e-3, (0.5, 0.99), weight_decay=0, fused=True)
            for net in (self.generator, self.critic)
        ]
        self.average = [weight.detach().clone() for weight in self.generator.parameters()]
        self.pixels = torch.randint(256, (IMAGES, 1, 28, 28), dtype=torch.uint8)
        self.labels = torch.randint(CLASSES, (IMAGES,))
        self.means, self.deviations = torch.rand(2, IMAGES, NOISE)
        self.layers = torch.repeat_interleave(torch.tensor(LAYER_SIZES))

    def draw(self, rows: Tensor, labels: Tensor, targets: Tensor) -> Tensor:
        net = self.generator
        noise = torch.randn(BATCH, NOISE)
        noise[: len(rows)].mul_(self.deviations[rows]).add_(self.means[rows])
        encoded = net.encoder(torch.cat([noise, net.label(labels)], 1))
        changes = net.transformers(torch.cat([encoded, net.neuron(targets)], 1))
        own = changes.view(BATCH, -1, 256)[torch.arange(BATCH), self.layers[targets]]
        return net.reconstructor(encoded + F.leaky_relu(own, 0.2)) * 0.5 + 0.5

    def criticise(self, real: Tensor, fake: Tensor, labels: Tensor) -> Tensor:
        net = self.critic
        seen = fake.detach().requires_grad_()
        features = net.features(torch.cat([jitter(real, 7.5), seen]) * 2 - 1)
        projection = (features * net.label(labels.repeat(2))).sum(1, keepdim=True)
        on_real, on_fake = (net.score(features) + projection).split(BATCH)
        loss = F.softplus(-on_real).mean() + F.softplus(on_fake).mean()
        (loss + F.cross_entropy(net.classes(features)[:BATCH], labels)).backward()
        factor = -(-on_fake.detach().clamp_min(-60)).exp()
        return (fake * (seen.grad * factor.view(-1, 1, 1, 1))).sum()

    def aims(self, fake: Tensor, labels: Tensor, targets: Tensor) -> Tensor:
        x, drives = torch.cat([fake, shake(fake.repeat(3, 1, 1, 1))]), []
        for layer in self.model:
            x = layer(x)
            drives.append(x.sum((2, 3)) / x[0, 0].numel() if x.dim() == 4 else x.abs())
        values = torch.cat([*drives, x], 1)[:BATCH]
        elsewhere = self.layers != self.layers[targets, None]
        high = values.masked_fill(elsewhere, -1e9).amax(1)
        low = values.masked_fill(elsewhere, 1e9).amin(1)
        gap = high - values.gather(1, targets[:, None])[:, 0]
        softmax = self.layers[targets] == len(LAYER_SIZES) - 1
        inactivity = torch.where(softmax, 0.1 * gap, (gap / (high - low + 1e-6) - 0.2).relu())
        kept = margins(self.referee(jitter(fake, 5)), labels)
        wrong = (margins(x, labels.repeat(4)) + 2).relu().mean()
        return 0.4 * wrong + (0.4 * (6 - kept).relu() + 4 * inactivity).mean()

    def step(self, number: int) -> None:
        half = BATCH // 2
        rows = torch.randint(IMAGES, (BATCH,))
        real, labels = self.pixels[rows].float().div_(255), self.labels[rows]
        targets = torch.randint(len(self.layers), (BATCH,))
        fake = self.draw(rows[:half], labels, targets)
        realism = self.criticise(real, fake, labels)
        anchor = ((fake[:half] - real[:half]).square().sum((1, 2, 3)) / 20 - 1).relu().mean()
        (realism + 0.6 * anchor + self.aims(fake, labels, targets)).backward()
        for optimiser in self.optimisers:
            optimiser.step()
            optimiser.zero_grad()
        if number % 4 == 0:
            with torch.no_grad():
                torch._foreach_lerp_(self.average, list(self.generator.parameters()), 0.02)


def main() -> None:
    steps, threads = map(int, sys.argv[1:])
    torch.set_num_threads(threads)
    training = Training()
    start = time.perf_counter()
    for number in range(steps):
        training.step(number)
    print(steps / (time.perf_counter() - start))


if __name__ == "__main__":
    main()
