"""States how far the default plan is from the tuned one: its time over the tuned time."""

import argparse
import json
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tools.benchmark.case import Case, add_models_argument, folders_of
from tools.benchmark.native import cpu_name
from tools.paths import INGOT


def add_tuning_arguments(parser: argparse.ArgumentParser, seconds: int) -> None:
    parser.add_argument("--target", default="host")
    parser.add_argument("--seconds", type=float, default=seconds, help="to tune each model for")
    parser.add_argument("--flags", type=shlex.split, default=[], help="more for `ingot tune`")


def tune(model: Path, args: argparse.Namespace, flags: Sequence[str] = ()) -> Any:
    """What `ingot tune --timings` writes."""
    with tempfile.TemporaryDirectory() as work:
        files = ["-o", f"{work}/choices", "--timings", f"{work}/timings"]
        options = [f"--target={args.target}", f"--seconds={args.seconds}", *flags, *args.flags]
        command = [INGOT, "tune", model, *files, *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return json.loads(Path(work, "timings").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_models_argument(parser)
    add_tuning_arguments(parser, seconds=120)
    args = parser.parse_args()
    print("| Model | Default over tuned | Other kernels timed |\n| --- | --: | --: |")
    ratios = []
    for folder in folders_of(args.models):
        timings = tune(folder, args, Case(folder).flags)
        ratios.append(timings["before"] / timings["after"])
        tried = sum(len(group["candidates"]) - 1 for group in timings["groups"])
        print(f"| {folder.name} | {ratios[-1]:.3f} | {tried} |", flush=True)
    print(f"\nMedian {statistics.median(ratios):.3f}, most {max(ratios):.3f}.")
    print(f"CPU: {cpu_name()}. Target: {timings['target']}.")


if __name__ == "__main__":
    main()
