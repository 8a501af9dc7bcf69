"""What users' scripts and programs can depend on, as lines of text."""

import re
import shutil
from pathlib import Path

import onnx

from tests.support import KNOCKS, ingot

HERE = Path(__file__).resolve().parent
RESULT = r"NET_(OK|MORE|\w+_(RANGE|FAILED|MISMATCH|TRUNCATED|CORRUPT|CODE|MISALIGNED|VERSION))"
MODEL = """
graph(%x "x" : i8[1, 4], %h "h" : f32[1, 4]) {
  %real = dequantize(%x, f32 0.5, i8 3)
  %sum = add(%real, %h)
  %next = matmul(%sum, @w)
  %y = quantize(%next, f32 0.25, i8 -1)
  return %y "y", %next "next"
}
@w : f32[4, 4] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
"""
ACCELERATOR = """version: 1
base: generic
accelerator: {name: npu, ops: [{op: fully_connected, types: f32}]}
"""
COUNTED = """<ir_version: 10, opset_import: ["": 18]>
counted (float[4] x) => (int64[1, n] y) { y = NonZero(x) }"""
HEADERS = {
    "plain": "net.ir",
    "arena": "net.ir --io arena",
    "all": "net.ir --state next=h --weights blob --threads 2 --steps --hooks --emit-selftest",
    "hand-off": "net.ir --target npu.yaml",
    "incbin": "net.ir --weights incbin --state next=h",
    "counted": "net.onnx",
    "open": "signal.onnx --dim length=1..64",
    "stream": "signal.onnx --stream signal=2 --target cortex-m4",
    "variants": "net.ir --target x86-64",
    "memories": "signal.onnx --dim length=64 --target cortex-m7 --fast-ram 2K",
    "graphs": "net.ir --target graphs.yaml --fallback",
}


def commands():
    return re.findall(r"^  ([a-z]+)  ", ingot("--help").stdout, re.M)


def options_of(command):
    """Each spelling of each option, with its placeholder. A switch has none."""
    # Later versions of CLI11 put the long spellings in a column of their own.
    text = re.sub(r"^(  -\w,) +", r"\1", ingot(command, "--help").stdout, flags=re.M)
    for names, value in re.findall(r"^ {2,12}(-\S+) ?(\S*)", text, re.M):
        yield from ((name, value) for name in names.split(","))


def command_line():
    for command in commands():
        yield f"ingot {command}"
        for name, value in options_of(command):
            choices = value.split("|") if value.islower() else ["VALUE" if value else ""]
            yield from (f"ingot {command} {name} {choice}".strip() for choice in choices)
    for kind in ["targets", "passes"]:
        yield from (f"{kind}: {line.split()[0]}" for line in ingot(kind).stdout.splitlines())


def declarations(header):
    """Macros, with their values where those are results; then each C declaration."""
    text = re.sub(r"/\*.*?\*/", "", header, flags=re.S)
    for name, value in re.findall(r"^#define (NET_\w+) (.*)", text, re.M):
        yield f"{name} {value}" if re.fullmatch(RESULT, name) else name
    code = re.sub(r'^(#.*|  ".*|extern "C" \{|\}$)', "", text, flags=re.M)
    for declaration in re.findall(r"typedef struct.*?\} \w+;|\w[^;]*;", code, re.S):
        yield " ".join(declaration.split())


def current_interface(scratch):
    lines = list(command_line())
    (scratch / "net.ir").write_text(MODEL)
    (scratch / "npu.yaml").write_text(ACCELERATOR)
    (scratch / "graphs.yaml").write_text(ACCELERATOR.replace("npu,", "npu, takes: graphs,"))
    shutil.copy(KNOCKS / "model.onnx", scratch / "signal.onnx")
    onnx.save(onnx.parser.parse_model(COUNTED), scratch / "net.onnx")
    for name, flags in HEADERS.items():
        ingot("compile", "-o", name, "--name", "net", *flags.split(), cwd=scratch)
        lines += [f"{name}: {file.name}" for file in sorted((scratch / name).iterdir())]
        lines += [f"{name}: {x}" for x in declarations((scratch / name / "net.h").read_text())]
    return lines


def compile_linked(ir, target, folder, *flags, status=0):
    storage = ["--weights", "blob", "--runtime", "link"]
    files = ["-o", folder, "--name", "net"]
    return ingot("compile", ir, *files, "--target", target, *storage, *flags, status=status)


def compile_variants(ir, target, folder, *flags):
    """Gives the blob. Such targets cannot link the runtime."""
    ingot(
        "compile",
        ir,
        "-o",
        folder,
        "--name",
        "net",
        "--target",
        target,
        "--weights",
        "blob",
        *flags,
    )
    return (folder / "net.weights").read_bytes()


def report_of(ir, scratch):
    ingot("inspect", ir, "--target", "cortex-m4", "--integer-io", "--report", scratch / "r.json")
    return (scratch / "r.json").read_text()
