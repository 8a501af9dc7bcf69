"""Trains a small causal network that finds knocks in a vibration signal, and exports it.

It writes model.onnx and samples.npy beside this script. The signals are made up: hum and noise,
with short rings at a fifth of the sampling rate.
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn

HERE = Path(__file__).resolve().parent
LENGTH, RING = 128, 24


def recordings(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Signals as [count, 1, LENGTH], and whether a knock is ringing at each position."""
    time = np.arange(LENGTH)
    hum = np.sin(rng.uniform(0.05, 0.3, (count, 1, 1)) * time + rng.uniform(0, 7, (count, 1, 1)))
    since = time - rng.integers(0, 3 * LENGTH // 2, (count, 1, 1))
    knock = (since >= 0) * np.exp(-abs(since) / 12) * np.sin(0.4 * np.pi * since)
    signals = (
        0.5 * hum + rng.uniform(0.6, 1.5, (count, 1, 1)) * knock + rng.normal(0, 0.08, hum.shape)
    )
    return signals.astype(np.float32), ((since >= 3) & (since < RING)).astype(np.float32)


def causal(inputs: int, outputs: int, dilation: int) -> nn.Module:
    """The padding is all on the left, so no result depends on a later sample."""
    return nn.Sequential(
        nn.ConstantPad1d((4 * dilation, 0), 0),
        nn.Conv1d(inputs, outputs, 5, dilation=dilation),
        nn.ReLU(),
    )


def main() -> None:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    network = nn.Sequential(
        causal(1, 8, 1), causal(8, 8, 2), causal(8, 8, 4), nn.Conv1d(8, 1, 1), nn.Sigmoid()
    )
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(600):
        signals, ringing = map(torch.from_numpy, recordings(rng, 64))
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy(network(signals), ringing).backward()
        optimizer.step()

    np.save(HERE / "samples.npy", recordings(rng, 64)[0])
    torch.onnx.export(
        network.eval(),
        (signals[:1],),
        HERE / "model.onnx",
        input_names=["signal"],
        output_names=["knock"],
        dynamic_axes={"signal": {2: "length"}, "knock": {2: "length"}},
        dynamo=False,
    )


if __name__ == "__main__":
    main()
