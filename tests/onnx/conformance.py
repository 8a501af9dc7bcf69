"""Runs ONNX's backend tests through generated code.

python -m tests.onnx.conformance    runs all, and rewrites outcomes.json and the docs' page
"""

import json
import re
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from tests.onnx.native import Fault, Model, build
from tests.support import ROOT, ingot, numbered
from tests.tflite.differential import table as tflite_table

DATA = Path(onnx.__file__).parent / "backend/test/data"
FOLDERS = sorted(model.parent for model in DATA.glob("*/*/model.onnx"))
BATCHES = [FOLDERS[first : first + 60] for first in range(0, len(FOLDERS), 60)]
# Every outcome other than PASSED, by test.
OUTCOMES = Path(__file__).with_name("outcomes.json")
PAGE = ROOT / "docs/reference/conformance.md"
PASSED, FROZEN, REFUSED = "passed", "passed with frozen inputs", "refused: "
DRAWN = "passed but for the values, which are random"
TFLITE_INTRODUCTION = """\
These are the types in which the tests compare each operator with the two references, on random
shapes, options and scales. Integer results must be the same bytes. The three operators that draw
random numbers are checked by their moments. [TensorFlow Lite](tflite.md) has the details.
"""
INTRODUCTION = f"""\
The backend tests of `onnx=={onnx.__version__}`, run through generated code at their own tolerances.
A test passes *with frozen inputs* when it feeds a shape, an axis or the like as an input, and
`--const` fixes just those at the test's values. A test that draws random numbers expects those of
NumPy's generator, so only its types and shapes are checked, and it has a column of its own.

`.venv/bin/python -m tests.onnx.conformance` runs them and writes this page. The project's tests
fail when any outcome differs from it.
"""


def name_of(folder):
    return f"{folder.parent.name}/{folder.name}"


def read_values(folder, prefix, declarations):
    """The tensors of a data set, under ingot's names for them."""
    tensors = {}
    for file, declared in zip(numbered(folder, prefix), declarations, strict=True):
        proto, convert = onnx.TensorProto(), numpy_helper.to_array
        if declared.type.HasField("sequence_type"):
            proto, convert = onnx.SequenceProto(), numpy_helper.to_list
        elif declared.type.HasField("optional_type"):
            proto, convert = onnx.OptionalProto(), numpy_helper.to_optional
        proto.ParseFromString(file.read_bytes())
        value = convert(proto)
        if isinstance(value, list):
            tensors |= {f"{declared.name}[{k}]": x for k, x in enumerate(value)}
        elif value is not None:
            tensors[declared.name] = value
    return tensors


class Case:
    def __init__(self, folder):
        self.folder, self.frozen, self.model = folder, [], None
        graph = onnx.load(folder / "model.onnx").graph
        initialized = {tensor.name for tensor in graph.initializer}
        inputs = [x for x in graph.input if x.name not in initialized]
        self.sets = [
            (read_values(data, "input", inputs), read_values(data, "output", graph.output))
            for data in sorted(folder.glob("test_data_set_*"))
        ]

    def compile(self, out, name):
        """Freezes the inputs that ingot asks for. Gives the reason if it still refuses."""
        inputs = self.sets[0][0]
        flags = [f"--shape={n}={list(x.shape)}" for n, x in inputs.items() if x.ndim]
        while True:
            done = ingot(
                "compile",
                self.folder / "model.onnx",
                "-o",
                out,
                "--name",
                name,
                *flags,
                status=None,
            )
            if done.returncode == 0:
                self.model = Model(out, name)
                return None
            assert done.returncode == 1, f"{self.folder}: {done.stderr}"
            needs = re.findall(r"(?:--const |depends on the model's input).*", done.stderr)
            asked = set(re.split("[ '=]", " ".join(needs))) & set(inputs) - set(self.frozen)
            if not asked:
                return reason_in(done.stderr)
            for input_name in sorted(asked):
                file = out / f"{name}_{len(self.frozen)}.pb"
                onnx.save_tensor(numpy_helper.from_array(inputs[input_name]), file)
                flags.append(f"--const={input_name}={file}")
                self.frozen.append(input_name)

    def draws(self):
        """Dropout at a ratio of 0 does too, but that decides nothing."""
        return hasattr(self.model.context, "seed") and "zero_ratio" not in self.folder.name

    def check(self):
        """At the suite's own tolerances, which are wider for bfloat16."""
        about = self.folder / "data.json"
        limits = {"rtol": 1e-3, "atol": 1e-7} | (
            json.loads(about.read_text()) if about.exists() else {}
        )
        for inputs, outputs in self.sets:
            results = self.model(*(x for n, x in inputs.items() if n not in self.frozen))
            for got, want in zip(results, outputs.values(), strict=True):
                assert (got.dtype, got.shape) == (want.dtype, want.shape)
                if self.draws():
                    continue
                if got.dtype.kind in "iub":
                    np.testing.assert_array_equal(got, want)
                    continue
                rtol = max(limits["rtol"], 2**-6 if got.dtype.name == "bfloat16" else 0)
                np.testing.assert_allclose(
                    got.astype(float), want.astype(float), rtol, limits["atol"]
                )


def reason_in(message):
    """The first problem, without its place."""
    lines = [line.strip() for line in message.splitlines() if not line.startswith("note")]
    problem = lines[1] if lines[0].endswith("problems") else lines[0].split("model.onnx: ")[1]
    problem = problem.split("; the same for")[0]
    return re.sub(r"^(node|input|output|initializer) '.*?'( \(.*?\))?:? (it )?", "", problem)


def run_batch(folders):
    outcomes, cases = {}, []
    with tempfile.TemporaryDirectory() as out:
        for k, folder in enumerate(folders):
            case = Case(folder)
            if reason := case.compile(Path(out), f"m{k}"):
                outcomes[name_of(folder)] = REFUSED + reason
            else:
                cases.append(case)
        build([case.model for case in cases])
    for case in cases:
        try:
            case.check()
            outcomes[name_of(case.folder)] = (
                DRAWN if case.draws() else FROZEN if case.frozen else PASSED
            )
        except (AssertionError, Fault) as error:
            outcomes[name_of(case.folder)] = f"WRONG: {error!r}"
    return outcomes


def recorded_outcomes():
    return dict.fromkeys(map(name_of, FOLDERS), PASSED) | json.loads(OUTCOMES.read_text())


def render(outcomes):
    def row(label, some):
        counts = Counter(REFUSED if o.startswith(REFUSED) else o for o in some)
        cells = len(some), counts[PASSED], counts[FROZEN], counts[DRAWN], counts[REFUSED]
        return f"| {label} | " + " | ".join(f"{cell:,}" for cell in cells) + " |"

    suites, operators, reasons = defaultdict(list), defaultdict(list), defaultdict(list)
    for folder in FOLDERS:
        outcome = outcomes[name_of(folder)]
        suites[folder.parent.name].append(outcome)
        used = {node.op_type for node in onnx.load(folder / "model.onnx").graph.node}
        if len(used) == 1:
            operators[used.pop()].append(outcome)
        if outcome.startswith(REFUSED):
            reasons[outcome.removeprefix(REFUSED)].append(f"`{folder.name.removeprefix('test_')}`")
    head = "| Tests | Pass | Pass with frozen inputs | Random | Refused |\n| --- |" + " --: |" * 5
    lines = [
        "# Conformance\n",
        INTRODUCTION,
        f"| Suite {head}",
        *(row(suite, some) for suite, some in suites.items()),
        row("**all**", list(outcomes.values())),
        "\n## Refused\n\n| Reason | Tests |\n| --- | --- |",
        *(f"| {reason} | {', '.join(names)} |" for reason, names in sorted(reasons.items())),
        "\n## By operator\n\nThe tests that use one operator only.\n",
        f"| Operator {head}",
        *(row(name, some) for name, some in sorted(operators.items())),
        "\n## TensorFlow Lite\n",
        TFLITE_INTRODUCTION,
        *tflite_table(),
    ]
    return "\n".join(lines) + "\n"


def main():
    with ProcessPoolExecutor() as pool:
        outcomes = {name: o for batch in pool.map(run_batch, BATCHES) for name, o in batch.items()}
    if wrong := [f"{name}: {o}" for name, o in outcomes.items() if o.startswith("WRONG")]:
        raise SystemExit("\n".join(wrong))
    others = {name: outcome for name, outcome in outcomes.items() if outcome != PASSED}
    OUTCOMES.write_text(json.dumps(others, indent=0, sort_keys=True) + "\n")
    PAGE.write_text(render(outcomes))


if __name__ == "__main__":
    main()
