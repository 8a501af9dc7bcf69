#!/usr/bin/env python3
"""Exports three networks that no kernel was tuned on, as folders for the benchmark.

    held_out.py FOLDER

Needs torch, torchvision, onnx and onnxscript, which the benchmark does not install. The weights are
random, and the expected outputs are PyTorch's.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torchvision import models


class CausalBlock(nn.Module):
    def __init__(self, channels: int, taps: int, dilation: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for _ in range(2):
            layers.append(nn.ConstantPad1d(((taps - 1) * dilation, 0), 0))
            layers += [nn.Conv1d(channels, channels, taps, dilation=dilation), nn.ReLU()]
        self.layers = nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.layers(x))


def tcn() -> nn.Module:
    blocks = [CausalBlock(25, 7, 2**level) for level in range(8)]
    return nn.Sequential(nn.Conv1d(1, 25, 1), *blocks, nn.Conv1d(25, 10, 1))


def vit_small() -> nn.Module:
    network = models.VisionTransformer(224, 16, 12, 6, 384, 1536)
    nn.init.normal_(network.heads.head.weight, std=0.05)  # It starts as zeros.
    return network


NETWORKS: dict[str, tuple[Callable[[], nn.Module], tuple[int, ...]]] = {
    "resnet50": (models.resnet50, (1, 3, 224, 224)),
    "vit_small": (vit_small, (1, 3, 224, 224)),
    "tcn": (tcn, (1, 1, 784)),
}


def export(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    make, shape = NETWORKS[name]
    network, x = make().eval(), torch.randn(shape)
    data = folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        network,
        (x,),
        folder / "model.onnx",
        input_names=["input"],
        output_names=["output"],
        external_data=False,
        verbose=False,
    )
    for kind, tensor in (("input", x), ("output", network(x).detach())):
        onnx.save_tensor(numpy_helper.from_array(tensor.numpy(), kind), data / f"{kind}_0.pb")


if __name__ == "__main__":
    for chosen in NETWORKS:
        export(chosen, Path(sys.argv[1]) / chosen)
