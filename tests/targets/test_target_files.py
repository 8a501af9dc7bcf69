"""Target files, their limits, and the pass that meets a limit on rank."""

import re

import numpy as np
import pytest
from onnx.helper import make_node

from tests.codegen.graphs import Graph
from tests.support import DIGITS, ROOT, assert_close, evaluate, ingot, save_model, shared

HEAD = "version: 1\nbase: cortex-m4\n"


def compile_for(tmp_path, text, *flags, model=DIGITS / "model.onnx", status=0):
    (tmp_path / "t.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    target = ["--target", tmp_path / "t.yaml"]
    return ingot("compile", model, "-o", tmp_path / "out", *target, *flags, status=status)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ops_shows_what_the_file_says(tmp_path, encoding):
    text = HEAD + (
        "limits: {max-rank: 4, types: &both [float32, INT8], ram:\xa048 KiB, flash: '0x100000'}\n"
        "accelerator:\n  name: npu\n  ops:\n  - {op: conv, types: *both, max_stride: 2} # note\n"
    )
    (tmp_path / "t.yaml").write_text(text, encoding, newline="\r\n")
    lines = ingot("ops", "--target", tmp_path / "t.yaml").stdout.split("\n\n")[1].splitlines()
    assert [" ".join(line.split()) for line in lines] == [
        "highest rank 4",
        "element types f32, i8",
        "RAM 49,152 bytes",
        "flash 1,048,576 bytes",
        "npu takes conv in f32 or i8, max_stride 2",
    ]


def test_the_documented_operators_are_the_compilers():
    page = (ROOT / "docs/reference/operator-table.md").read_text()
    assert page.split("```")[1] == "text\n" + ingot("ops").stdout, "paste in `ingot ops`"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("base: host", "'version' is missing"),
        ("version: 2\nbase: host", "reads version 1, not 2"),
        ("version: 1\nbase: cortex-m5", "line 2: 'base': 'cortex-m5' is not a target"),
        (HEAD + "limits:\n  max_rnak: 4", "did you mean 'max_rank'"),
        (HEAD + "limits:\n  ram: 1K\n  ram: 2K", "line 5: 'ram': it is given twice"),
        (HEAD + "limits:\n  ram:", "a single value is needed"),
        (HEAD + "limits: [4", "line 3"),
        (HEAD + "limits:\n\tram: 4K\n\tflash: 4K", "indent with spaces"),
        (HEAD + "limits:\n  ram: 4K\n\tflash: 4K", "line 5: it is indented with a tab"),
        (HEAD + "accelerator:\n\tname: a\n\tops:\n\t\t- op: conv", "line 4: it is indented"),
        (HEAD + "limits: 4", "expected keys"),
        (HEAD + "limits: {types: [f33]}", "'f33' is not an element type"),
        (HEAD + "accelerator: {name: a-b, ops: []}", "cannot start the name of a C function"),
        (HEAD + "accelerator: {name: a, ops: [{op: conv}]}", "'types' is missing"),
        (HEAD + "limits: {max_rank: 2}", "f32[1, 8, 8] has rank 3, and the limit is 2"),
        (HEAD + "limits: {types: i8}", "has elements of f32, and the target allows only i8"),
        (HEAD + "limits: {ram: 16}", "no plan fits in 16 bytes"),
        (HEAD + "limits: {flash: 1K}", "the limit on flash is 1,024; the most, 16,"),
    ],
)
def test_refusals(tmp_path, text, message):
    assert message in compile_for(tmp_path, text, status=1).stderr
    assert not (tmp_path / "out").exists()


def test_limits_that_hold_change_nothing(tmp_path):
    done = compile_for(tmp_path, HEAD + "limits: {max_rank: 3, types: f32, ram: 4K, flash: 32K}")
    assert "-mcpu=cortex-m4" in done.stdout


def add_high_rank_op(g):
    rank = g.between(5, 7)
    shape = [g.pick(1, 2, 2, 3) for _ in range(rank)]

    def flat(*sizes):
        return g.reshape(g.input(int(np.prod(sizes))), *sizes)

    def some_ones(sizes):
        return [g.pick(1, size) for size in sizes]

    x, axis = flat(*shape), g.between(0, rank - 1)
    kind = g.pick(
        *["transpose"] * 3, "mul", "reduce", "slice", "pad", "matmul", "concat", "softmax"
    )
    if kind == "transpose":
        y = g.transpose(x, g.rng.permutation(rank).tolist())
    elif kind == "mul":
        y = g.op("mul", x, flat(*some_ones(shape)))
    elif kind == "reduce":
        axes = sorted({axis, g.between(0, rank - 1), g.between(0, rank - 1)})
        kept = [1 if i in axes else size for i, size in enumerate(shape)]
        y = g.op("reduce", x, shape=kept, kind=g.pick("mean", "max"), axes=axes)
    elif kind == "slice":
        sizes = [g.between(1, size) for size in shape]
        steps = [g.pick(1, 1, -1) for _ in shape]
        starts = [0 if step == 1 else size - 1 for step, size in zip(steps, shape, strict=True)]
        y = g.op("slice", x, shape=sizes, starts=starts, sizes=sizes, steps=steps)
    elif kind == "pad":
        before, after = ([g.pick(0, 0, 1) for _ in shape] for _ in "ab")
        padded = np.sum([shape, before, after], 0)
        y = g.op("pad", x, shape=padded, before=before, after=after, mode="edge")
    elif kind == "matmul":
        right = flat(*g.pick([], some_ones(shape[:-2])), shape[-1], 2)
        y = g.op("matmul", x, right, shape=[*shape[:-1], 2])
    elif kind == "concat":
        y = g.concat([x, flat(*shape)], axis)
    else:
        y = g.op("softmax", x, axis=axis)
    g.outputs.append(g.reshape(y, int(np.prod(y.shape))))


@pytest.mark.parametrize("limit", [3, 4])
def test_high_ranks_come_within_the_limit(tmp_path, limit):
    g = Graph(limit)
    for _ in range(150):
        add_high_rank_op(g)
    given, lowered = g.save(tmp_path / "given.ir"), tmp_path / "lowered.ir"
    lowered.write_text(ingot("opt", given, "--passes", "all", "--max-rank", limit).stdout)
    ranks = [shape.count(",") + 1 for shape in re.findall(r"f32\[(.*?)\]", lowered.read_text())]
    assert max(ranks) == limit
    inputs = [g.rng.normal(size=x.shape).astype(np.float32) for x in g.inputs]
    assert_close(evaluate(lowered, inputs, tmp_path), evaluate(given, inputs, tmp_path), 1e-5)


def test_what_cannot_come_within_the_limit_names_its_node(tmp_path):
    nodes = [
        make_node("Reshape", ["x", "cube"], ["a"]),
        make_node("Conv", ["a", "w"], ["b"], "volume"),
        make_node("Flatten", ["b"], ["y"]),
    ]
    constants = {"cube": np.array([1, 1, 3, 3, 3]), "w": np.ones([2, 1, 2, 2, 2], np.float32)}
    model = save_model(tmp_path / "m.onnx", nodes, {"x": [27]}, {"y": [1, 16]}, constants)
    done = ingot("compile", model, "-o", tmp_path, "--max-rank", 4, status=1)
    assert re.search(r"node 'volume'.* has rank 5, and the limit is 4", done.stderr)


def test_an_exported_pixel_shuffle_meets_rank_4(tmp_path):
    ingot("verify", shared("cases/pixel_shuffle_rank6"), "--max-rank", 4, "--dump-ir", tmp_path)
    assert "depth_to_space" in (tmp_path / "09-fuse.ir").read_text()
