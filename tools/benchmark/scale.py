"""Measures how the compiler's CPU time and memory grow with ten times the nodes or the weights."""

import argparse
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tools.benchmark import large_models, large_tflite
from tools.paths import INGOT

NODES, MEGABYTES = (3_000, 30_000), (40, 400)
DISTINCT_LAYERS = 200
MOST_GROWTH, MOST_SECONDS = 12, 30
# Far too little for a recursion as deep as the graph.
STACK_BYTES = 256 << 10


@dataclass
class Family:
    """Models that differ in their nodes or, with `most_times_the_file`, in their megabytes."""

    write: Callable[[Path, int], Path]
    suffix: str = ".onnx"
    flags: tuple[str, ...] = ()
    most_times_the_file: float | None = None


def families() -> dict[str, Family]:
    graphs = {g: partial(large_models.with_nodes, graph=g) for g in large_models.GRAPHS}
    found = {name: Family(write) for name, write in graphs.items()}
    for name in ["residual", "quantized", "attention", "wide"]:
        write = partial(graphs[name], shape=large_models.OPEN_IMAGE)
        found[f"open-{name}"] = Family(write, flags=("--dim", "rows=1..16"))
    for dtype in large_tflite.SCALES:
        found[f"tflite-{dtype}"] = Family(partial(large_tflite.with_nodes, dtype=dtype), ".tflite")
    # An array is in memory twice while it is packed.
    for layer, most in {"conv": 2, "gemm": 2, "matrix": 2.2}.items():
        write = partial(large_models.with_weights, layer=layer)
        found[layer] = Family(write, most_times_the_file=most)
    found["tflite-conv"] = Family(large_tflite.with_weights, ".tflite", most_times_the_file=2)
    return found


@dataclass
class Cost:
    seconds: float
    megabytes: float


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost_of(model: Path, flags: list[str]) -> Cost:
    # A child of this process would count Python's memory as its own peak.
    command = ["time", "-f", "%M", "prlimit", f"--stack={STACK_BYTES}", str(INGOT), "compile"]
    before = cpu_seconds()
    done = subprocess.run(
        [*command, str(model), "-q", "-o", str(model.parent / "out"), *flags],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"{model.name} does not compile:\n{done.stderr}")
    return Cost(cpu_seconds() - before, int(done.stderr) * 1024 / 1e6)


def least_costs(args: argparse.Namespace, models: list[Path], flags: list[str]) -> list[Cost]:
    flags = [*flags, "--target", args.target]
    rounds = [[cost_of(model, flags) for model in models] for _ in range(args.rounds)]
    return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds, strict=True)]


def row(name: str, small: Cost, large: Cost, misses: list[str]) -> tuple[str, list[str]]:
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    if max(time, memory) > MOST_GROWTH:
        misses = [*misses, f"grows more than {MOST_GROWTH} times"]
    text = (
        f"| {name} | {small.seconds:.2f} | {large.seconds:.2f} | {time:.1f} "
        f"| {small.megabytes:.0f} | {large.megabytes:.0f} | {memory:.1f} |"
    )
    return text, [f"{name} {miss}" for miss in misses]


def rows(args: argparse.Namespace, name: str, work: Path) -> Iterator[tuple[str, list[str]]]:
    family = families()[name]
    most = family.most_times_the_file
    models = [family.write(work / f"{n}{family.suffix}", n) for n in (MEGABYTES if most else NODES)]
    if most:
        small, large = least_costs(args, models, ["--weights", "incbin"])
        misses = [f"takes over {MOST_SECONDS} s"] if large.seconds > MOST_SECONDS else []
        if large.megabytes > most * MEGABYTES[1]:
            misses.append(f"takes over {most} times its size")
        yield row(f"weights: {name}", small, large, misses)
        return
    for goal in ["speed", "ram"]:
        small, large = least_costs(args, models, ["--optimize", goal, *family.flags])
        yield row(f"nodes: {name}, {goal}", small, large, [])


def build_seconds(args: argparse.Namespace, work: Path) -> float:
    model = large_models.with_distinct_layers(work / "net.onnx", DISTINCT_LAYERS)
    cost_of(model, ["--target", args.target, "--weights", "incbin"])
    flags = subprocess.check_output([INGOT, "targets", "--flags", args.target], text=True)
    before = cpu_seconds()
    command = ["g++", "-std=c++17", "-O2", *flags.split(), "-c", "net.cpp"]
    subprocess.run(command, cwd=work / "out", check=True)
    return cpu_seconds() - before


def main() -> None:
    names = list(families())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=names, help=f"any of {', '.join(names)}")
    parser.add_argument("--target", default="x86-64-v3")
    parser.add_argument("--rounds", type=int, default=3, help="the quickest counts")
    parser.add_argument("--build", action="store_true", help="time g++ on distinct layers instead")
    args = parser.parse_args()
    if args.build:
        with tempfile.TemporaryDirectory() as work:
            print(f"{DISTINCT_LAYERS} layers: {build_seconds(args, Path(work)):.0f} CPU-seconds")
        return
    if unknown := set(args.models) - set(names):
        parser.error(f"there is no model {', '.join(sorted(unknown))}")
    print("| Model | Small, s | Large, s | Ratio | Small, MB | Large, MB | Ratio |")
    print("| --- |" + " ---: |" * 6)
    misses = []
    with tempfile.TemporaryDirectory() as work:
        for name in args.models:
            for text, missed in rows(args, name, Path(work)):
                print(text, flush=True)
                misses += missed
    if misses:
        sys.exit("\n".join(misses))


if __name__ == "__main__":
    main()
