"""Compares ingot with the references on random layers. The tests run a sample, and this runs more:

python -m tests.tflite.differential [ROUNDS [TARGET]]
"""

import sys
import tempfile
from pathlib import Path

from tests.support import UNOPTIMIZED, assert_close, evaluate
from tests.targets.machines import on_target
from tests.tflite import random_elementwise, random_layers, random_movements, random_state
from tests.tflite.drawing import CASES, Drawing
from tests.tflite.references import REFERENCES, save_case

FAMILIES = [random_elementwise, random_layers, random_movements, random_state]


def layers_of(family, rounding, types=None, operators=None):
    return [
        (op, type, draw)
        for op in operators or CASES
        for draw, asked in CASES[op]
        for type in asked[rounding]
        if draw.__module__ == family.__name__ and (not types or type in types)
    ]


def drawn(layers, seed, rounding="tflite", **how):
    graph = Drawing(seed, rounding, **how)
    for layer in layers:
        graph.draw(*layer)
    return graph


def expected(layers, seed, rounding, calls=1):
    return REFERENCES[rounding](drawn(layers, seed, rounding, dequantizes=True), calls)


def check_evaluator(layers, seed, rounding, folder, *flags):
    graph = drawn(layers, seed, rounding)
    inputs = [x.data for x in graph.inputs]
    results = evaluate(graph.save(folder), inputs, folder, "--rounding", rounding, *flags)
    # The next values of the states come last.
    for y, got, want in zip(
        graph.outputs, results, *expected(layers, seed, rounding), strict=False
    ):
        try:
            assert_close([got], [want])
        except AssertionError as error:
            raise AssertionError(f"seed {seed}, {y.table.name}: {error}") from None


def check_code(layers, seed, rounding, folder, target, *flags):
    """Three calls in a row, so that states matter."""
    save_case(folder, drawn(layers, seed, rounding), expected(layers, seed, rounding, calls=3))
    on_target("verify", folder, target, "--rounding", rounding, *flags)


def table():
    """For docs/reference/conformance.md."""

    def types(op, rounding):
        return ", ".join(sorted({t for _, asked in CASES[op] for t in asked[rounding]}))

    rows = (f"| {op} | {' | '.join(types(op, r) for r in REFERENCES)} |" for op in sorted(CASES))
    return ["| Operator | LiteRT | TensorFlow Lite Micro |\n| --- | --- | --- |", *rows]


def main(rounds=10, target="host"):
    for seed in range(100, 100 + int(rounds)):
        for rounding in REFERENCES:
            for family in FAMILIES:
                layers = layers_of(family, rounding)
                level = UNOPTIMIZED if seed % 2 else "--cxx-flags=-O2"
                with tempfile.TemporaryDirectory() as folder:
                    check_evaluator(layers, seed, rounding, Path(folder))
                    check_code(layers, seed, rounding, Path(folder), target, level)
                print(f"seed {seed}: {len(layers)} layers as {rounding}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
