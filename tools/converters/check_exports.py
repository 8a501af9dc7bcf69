#!/usr/bin/env python3
"""Exports networks with both of PyTorch's exporters, and checks each with `ingot verify`.

    check_exports.py FOLDER [NETWORK...]

Needs torch, torchvision, onnx and onnxscript, which the tests do not install. The weights are
random, and the expected outputs are PyTorch's.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision import models, ops


def randomized(network: nn.Module) -> nn.Module:
    """Many layers start as zeros or as the identity, which would hide a fault in them."""
    for parameter in network.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    return network.eval()


def double_convolution(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()),
        *(nn.Conv2d(outputs, outputs, 3, padding=1), nn.GroupNorm(4, outputs), nn.SiLU()),
    )


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(double_convolution(a, b) for a, b in [(3, 8), (8, 16), (16, 32)])
        self.widen = nn.ConvTranspose2d(32, 16, 4, stride=2, padding=1)
        self.up = nn.ModuleList(double_convolution(a, b) for a, b in [(32, 16), (24, 8)])
        self.head = nn.Conv2d(8, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        fine = self.down[0](x)
        middle = self.down[1](functional.max_pool2d(fine, 2))
        coarse = self.down[2](functional.max_pool2d(middle, 2))
        y = self.up[0](torch.cat([self.widen(coarse), middle], 1))
        y = functional.interpolate(y, scale_factor=2, mode="bilinear", align_corners=True)
        return self.head(self.up[1](torch.cat([y, fine], 1)))


class GatedTcn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gates = nn.ModuleList(nn.Conv1d(16, 32, 3, dilation=2**k) for k in range(4))
        self.mixes = nn.ModuleList(nn.Conv1d(16, 16, 1) for _ in range(4))

    def forward(self, x: Tensor) -> Tensor:
        for k, (gate, mix) in enumerate(zip(self.gates, self.mixes, strict=True)):
            signal, opening = gate(functional.pad(x, (2 * 2**k, 0))).chunk(2, 1)
            x = x + mix(torch.tanh(signal) * torch.sigmoid(opening))
        return x


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.LSTM(12, 16, 2, batch_first=True, bidirectional=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x)[0]


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(3, 16, 4, 4), nn.ReLU(), nn.Conv2d(16, 7, 1))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows = self.body(x).flatten(2)[0].T
        boxes = torch.cat([rows[:, :2], rows[:, :2] + rows[:, 2:4].exp()], 1)
        scores, labels = rows[:, 4:].softmax(1).max(1)
        likely = scores > 0.4
        boxes, scores, labels = boxes[likely], scores[likely], labels[likely]
        kept = ops.nms(boxes + labels[:, None] * 100.0, scores, 0.5)[:20]
        return boxes[kept], scores[kept], labels[kept]


def convnext() -> nn.Module:
    stages = [(16, 32, 2), (32, 64, 2), (64, None, 2)]
    return models.ConvNeXt([models.convnext.CNBlockConfig(*stage) for stage in stages])


NETWORKS: dict[str, tuple[Callable[[], nn.Module], tuple[int, ...]]] = {
    "vit": (lambda: models.VisionTransformer(64, 8, 3, 4, 64, 128), (1, 3, 64, 64)),
    "convnext": (convnext, (1, 3, 64, 64)),
    "unet": (UNet, (1, 3, 48, 64)),
    "tcn": (GatedTcn, (1, 16, 100)),
    "recurrent": (Recurrent, (2, 20, 12)),
    "detector": (Detector, (1, 3, 64, 64)),
}


def export(name: str, dynamo: bool, folder: Path) -> None:
    torch.manual_seed(0)
    make, shape = NETWORKS[name]
    network, x = randomized(make()), torch.randn(shape)
    data = folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(network, (x,), folder / "model.onnx", dynamo=dynamo, verbose=False)
    outputs = network(x)
    np.save(data / "input_0.npy", x.numpy())
    for k, y in enumerate(outputs if isinstance(outputs, tuple) else [outputs]):
        np.save(data / f"output_{k}.npy", y.detach().numpy())


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("networks", nargs="*", default=list(NETWORKS))
    parser.add_argument("--ingot", default="build/bin/ingot")
    args = parser.parse_args()
    failures = 0
    for name in args.networks:
        for exporter in ("torchscript", "dynamo"):
            folder = args.folder / f"{name}_{exporter}"
            export(name, exporter == "dynamo", folder)
            print(folder.name, flush=True)
            failures += subprocess.run([args.ingot, "verify", folder], check=False).returncode != 0
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
