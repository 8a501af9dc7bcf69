"""Times ingot beside other engines, after checking their outputs."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from tools.benchmark import engines, mobile_engines, report
from tools.benchmark.case import Case, add_models_argument, folders_of
from tools.benchmark.native import ROUNDS, Native, cpu_name
from tools.benchmark.timing import Engine, interleaved
from tools.paths import INGOT

PEERS = (*report.MAIN_PEERS, *mobile_engines.PEERS)
# By target, what OpenVINO's kernels may use. No other peer has such a switch.
OPENVINO_LIMITS = {"x86-64-v3": "AVX2", "x86-64-v3+vnni": "AVX2_VNNI"}
BF16_TOLERANCE = 0.03  # That of `ingot verify`.
LONGER = 40  # The loop on threads is as long as a large model, so that starting them hardly counts.


def peer_or_reason(peer: str, case: Case, precision: str, folder: Path) -> Engine | str:
    if case.is_lite and peer != "LiteRT":
        return ""
    if peer in mobile_engines.PEERS:
        return mobile_engines.engine_or_reason(peer, case, folder)
    if peer == "ONNX Runtime":
        return engines.onnxruntime_engine(case)
    try:
        return engines.openvino_engine(case, precision)
    except RuntimeError:
        return f"{peer} refuses it"


def check(result: report.Result, case: Case, contenders: dict[str, Engine], bf16: bool) -> None:
    """In bf16 each error is stated, since it is the price of the speed."""
    tolerance = max(case.tolerance, BF16_TOLERANCE if bf16 else 0)
    for name, engine in contenders.items():
        engine.call()
        if not (error := case.error_of(engine.results())) <= tolerance:
            result.remarks.append(f"{name} is off by {error:.3g}, over {tolerance:g}")
            result.is_wrong |= name not in PEERS
        elif bf16 and name in ("ingot", *PEERS):
            result.remarks.append(f"{name} is off by {error:.2g}")


def measure(case: Case, args: argparse.Namespace, native: Native, work: Path) -> report.Result:
    bf16, threaded = args.precision == "bf16", f"ingot on {args.threads} threads"
    plain = [f"--target={args.target}", *args.flags]
    flags = [*plain, "--precision=bf16"] if bf16 else plain
    build = partial(engines.ingot_engine, case, INGOT, native)
    ours, macs = build(work / "ingot", flags)
    if bf16:
        macs["bf16"] = macs.pop("float")
    result, contenders = report.Result(case.name, macs), {"ingot": ours}
    if bf16:
        contenders["ingot in float"], _ = build(work / "float", plain)
    if args.threads > 1:
        contenders[threaded], _ = build(work / "threads", flags, args.threads)
    for peer in args.peers:
        engine = peer_or_reason(peer, case, args.precision, work / peer)
        if isinstance(engine, Engine):
            contenders[peer] = engine
        elif engine:
            result.remarks.append(engine)
    check(result, case, contenders, bf16)

    calls = {name: engine.call for name, engine in contenders.items()}
    calls |= {f"idle {name}": engine.overhead for name, engine in contenders.items()}
    kinds = dict.fromkeys(["float", *macs])
    calls |= {numbers: partial(native.multiply_adds, numbers) for numbers in kinds}
    if args.threads > 1:
        loop = native.library.multiply_adds_on_threads
        calls["loop on threads"] = partial(loop, ROUNDS * LONGER, args.threads)
    times = dict(zip(calls, interleaved(list(calls.values())), strict=True))

    seconds = result.seconds = {name: times[name] - times[f"idle {name}"] for name in contenders}
    result.peaks = {numbers: native.multiply_adds(numbers) / times[numbers] for numbers in kinds}
    if bf16:
        result.gains["bf16"] = seconds["ingot in float"] / seconds["ingot"]
    if args.threads > 1:
        result.gains[f"{args.threads} threads"] = seconds["ingot"] / seconds[threaded]
        possible = LONGER * times["float"] / times["loop on threads"]
        result.gains[f"{args.threads} threads, of the FMA loop"] = possible
    return result


def instruction_set_flags(args: argparse.Namespace) -> list[str]:
    if args.target == "host":
        return ["-march=native"]
    bf16 = ["--precision=bf16"] if args.precision == "bf16" else []
    command = [str(INGOT), "targets", "--flags", args.target, *bf16]
    return [*subprocess.check_output(command, text=True).split(), "-mtune=native"]


def hold_peers(args: argparse.Namespace) -> str:
    """Keeps those that can be kept to the target's instructions, and says which."""
    if args.target == "host":
        return ""
    limit = OPENVINO_LIMITS.get(args.target) if "OpenVINO" in args.peers else None
    if limit:
        os.environ["ONEDNN_MAX_CPU_ISA"] = limit
    free = [peer for peer in args.peers if not (limit and peer == "OpenVINO")]
    held = f" OpenVINO is held to {limit}." if limit else ""
    return held + (f" Free to use all that the CPU has: {', '.join(free)}." if free else "")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_models_argument(parser)
    parser.add_argument("--target", type=str.lower, default="host", help="one that this CPU runs")
    parser.add_argument("--flags", type=shlex.split, default=[], help="more for `ingot compile`")
    parser.add_argument(
        "--precision", choices=["f32", "bf16"], default="f32", help="bf16 has one peer: OpenVINO"
    )
    parser.add_argument(
        "--peer", dest="peers", action="append", choices=PEERS, help="only this; can be repeated"
    )
    parser.add_argument("--threads", type=int, default=1, help="also time ingot on so many")
    parser.add_argument("--chart", type=Path, help="write an SVG chart")
    args = parser.parse_args()
    args.peers = ["OpenVINO"] if args.precision == "bf16" else args.peers or PEERS
    return args


def main() -> int:
    args = parse_arguments()
    setting = f"CPU: {cpu_name()}. Target: {args.target}, in {args.precision}.{hold_peers(args)}"
    if args.precision == "bf16" and not engines.openvino_has_bf16():
        sys.exit("error: OpenVINO finds no bf16 instructions on this CPU, or for this target")
    results, rows = [], [report.header(args.peers)]
    with tempfile.TemporaryDirectory() as work:
        native = Native(Path(work), instruction_set_flags(args))
        for number, folder in enumerate(folders_of(args.models)):
            results.append(measure(Case(folder), args, native, Path(work) / str(number)))
            rows.append(report.row(results[-1], args.peers))
            print(rows[-1], file=sys.stderr)
    print(report.summary(results, args.peers), setting, "", *rows, sep="\n")
    if args.chart:
        args.chart.write_text(report.chart(results))
    return int(any(result.is_wrong for result in results))


if __name__ == "__main__":
    sys.exit(main())
