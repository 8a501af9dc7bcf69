"""Times ingot beside ONNX Runtime and OpenVINO, after checking their outputs."""

import argparse
import ctypes
import os
import shlex
import sys
import tempfile
from pathlib import Path

from models.benchmark import make
from tools.benchmark import engines, report
from tools.benchmark.case import Case
from tools.benchmark.timing import interleaved

PEAK_ROUNDS = 200_000
LONGER = 40  # The loop on threads is as long as a large model, so that starting them hardly counts.


def measure(case: Case, args: argparse.Namespace, native: ctypes.CDLL, work: Path) -> report.Result:
    ours, macs = engines.ingot_engine(case, args.ingot, work / "1", native, 1, args.flags)
    contenders = {"ingot": ours, report.PEERS[0]: engines.onnxruntime_engine(case)}
    remarks = []
    try:
        contenders[report.PEERS[1]] = engines.openvino_engine(case)
    except RuntimeError:
        remarks.append(f"{report.PEERS[1]} refuses it")
    threaded = f"{args.threads} threads"
    if args.threads > 1:
        contenders[threaded], _ = engines.ingot_engine(
            case, args.ingot, work / "n", native, args.threads, args.flags
        )
    for name, engine in contenders.items():
        engine.call()
        if not (error := case.error_of(engine.results())) <= case.tolerance:
            remarks.append(f"{name} is off by {error:.3g}, over {case.tolerance:g}")

    sink = (ctypes.c_float * 2)(1e-3)
    calls = [call for engine in contenders.values() for call in (engine.call, engine.overhead)]
    if args.threads > 1:
        calls.append(lambda: native.multiply_adds_on_threads(PEAK_ROUNDS * LONGER, args.threads))
    *times, peak_time = interleaved([*calls, lambda: native.multiply_adds(PEAK_ROUNDS, sink)])
    seconds = {name: times[2 * k] - times[2 * k + 1] for k, name in enumerate(contenders)}
    if threaded in seconds:
        gain, possible = seconds["ingot"] / seconds[threaded], LONGER * peak_time / times[-1]
        remarks.append(f"{threaded}: {gain:.2f} times one, and the FMA loop {possible:.2f}")
    peak = native.multiply_adds(PEAK_ROUNDS, sink) / peak_time
    return report.Result(case.name, macs, peak, seconds, remarks)


def start_pool(native: ctypes.CDLL, threads: int) -> None:
    """Keeps the workers off this thread's core, where Linux may leave those that mostly sleep."""
    own, *others = sorted(os.sched_getaffinity(0))
    if others:
        os.sched_setaffinity(0, others)
        native.pool_context(threads)
        os.sched_setaffinity(0, [own])


def folders_of(names: list[str]) -> list[Path]:
    made = engines.ROOT / "build/benchmark"
    if names:
        return [make.make(name, made) if name in make.NAMES else Path(name) for name in names]
    shared = Path(os.environ.get("INGOT_SHARED", engines.ROOT.parent / "shared"))
    return [*folders_of(make.NAMES), *sorted(shared.glob("models/*/"))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=f"test-data folders, or of {make.NAMES}")
    parser.add_argument("--ingot", type=Path, default=engines.ROOT / "build/bin/ingot")
    parser.add_argument("--flags", type=shlex.split, default=[], help="more for `ingot compile`")
    parser.add_argument("--threads", type=int, default=1, help="also time ingot on so many")
    parser.add_argument("--chart", type=Path, help="write an SVG chart")
    args = parser.parse_args()
    results = []
    with tempfile.TemporaryDirectory() as work:
        source = Path(__file__).with_name("native.cpp")
        native = engines.build_library([source], Path(work) / "native.so")
        native.multiply_adds.restype = ctypes.c_longlong
        folders = folders_of(args.models)
        if args.threads > 1:
            start_pool(native, args.threads)
        print(report.HEADER)
        for number, folder in enumerate(folders):
            results.append(measure(Case(folder), args, native, Path(work) / str(number)))
            print(report.row(results[-1]), flush=True)
    print(f"\n{report.summary(results)}")
    if args.chart:
        args.chart.write_text(report.chart(results))
    return int(any(remark.startswith("ingot") for result in results for remark in result.remarks))


if __name__ == "__main__":
    sys.exit(main())
