"""Converts PyTorch networks to TensorFlow Lite, and checks each with `ingot verify`.

    python -m tools.converters.from_torch FOLDER [NETWORK...]

Needs litert-torch and torchvision, which the tests do not install. The weights are random.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import litert_torch
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision import models

from tools.converters import check_exports
from tools.converters.cases import check


class Indexing(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        best, places = x.topk(3, -1)
        written = x.clone()
        written[:, 1:3] = best[:, :1]
        return (
            x.gather(1, places) + x[:, ::3].flip(0),
            written.tril() + torch.zeros_like(x).scatter(1, places, best),
            x[places[:, 0] % 4].cumsum(0).roll(1, 1).clamp(-1, 2),
            (x.argmax(1, True) == torch.arange(9)) * x.var(1, keepdim=True).erf(),
        )


class Pools(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        return (
            functional.max_pool2d(x, 3, 2, 1, ceil_mode=True),
            functional.avg_pool2d(x, 3, 2, 1, count_include_pad=False),
            functional.adaptive_avg_pool2d(x, 3),
            functional.max_pool1d(x.flatten(2), 3, 2, dilation=2),
            functional.pixel_shuffle(functional.pad(x, (1, 2, 2, 1), "reflect"), 2),
            functional.interpolate(functional.instance_norm(x), size=(7, 20), mode="bicubic"),
            functional.interpolate(functional.mish(x), scale_factor=2),
        )


NETWORKS: dict[str, tuple[Callable[[], nn.Module], tuple[int, ...]]] = {
    **{name: x for name, x in check_exports.NETWORKS.items() if name != "detector"},
    "resnet": (models.resnet18, (1, 3, 64, 64)),
    "shufflenet": (models.shufflenet_v2_x0_5, (1, 3, 64, 64)),
    "gru": (lambda: nn.GRU(6, 8, batch_first=True), (1, 10, 6)),
    "indexing": (Indexing, (4, 9)),
    "pools": (Pools, (1, 4, 10, 10)),
}


def main() -> int:
    folder, *names = sys.argv[1:]
    passed = True
    for name in names or NETWORKS:
        torch.manual_seed(0)
        make, shape = NETWORKS[name]
        x, case = torch.randn(shape), Path(folder, f"torch_{name}")
        case.mkdir(parents=True, exist_ok=True)
        litert_torch.convert(check_exports.randomized(make()), (x,)).export(
            str(case / "model.tflite")
        )
        passed &= check(case, (case / "model.tflite").read_bytes(), [[x.numpy()]])
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
