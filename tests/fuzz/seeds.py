"""Writes small, valid files for each reader of the fuzzers.

python -m tests.fuzz.seeds FOLDER
"""

import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from tests.codegen.networks import random_network
from tests.onnx import conformance
from tests.onnx.random_graph import RandomGraph
from tests.onnx.test_differential import MAKERS
from tests.onnx.texts import parse
from tests.passes.ir_text import with_data
from tests.quantized import layers
from tests.quantized.networks import Network
from tests.support import DIGITS, ROOT, ingot, numbered
from tests.tflite.differential import FAMILIES, drawn, layers_of

MOST_BYTES = 12_000


def backend_models(per_operator):
    """ONNX's own tests, with the inputs after the first as constants in every other one."""
    seen = Counter()
    for folder in conformance.FOLDERS:
        model = onnx.load(folder / "model.onnx")
        kind = frozenset(node.op_type for node in model.graph.node)
        seen[kind] += 1
        if seen[kind] > per_operator:
            continue
        files = numbered(folder / "test_data_set_0", "input")
        for declared, file in list(zip(model.graph.input, files, strict=False))[1:]:
            if seen[kind] % 2 and declared.type.HasField("tensor_type"):
                model.graph.initializer.append(onnx.load_tensor(file))
                model.graph.initializer[-1].name = declared.name
                model.graph.input.remove(declared)
        yield model


def models_in_tests():
    """Those that the tests write in ONNX's text syntax."""
    for file in sorted((ROOT / "tests").rglob("test_*.py")):
        for text in re.findall(r'"""(\s*g \(.*?)"""', file.read_text(), re.DOTALL):
            try:
                yield parse(text)
            except onnx.parser.ParseError:
                continue  # The test fills in a part.


def random_models(rounds, scratch):
    for seed in range(rounds):
        for maker in MAKERS:
            g = RandomGraph(seed, 18)
            maker(g)
            yield g.finish()[0]
        for family in layers.FAMILIES:
            net = Network(seed, np.int8)
            family(net)
            yield from single_outputs(onnx.load(net.save(scratch)))


def single_outputs(model):
    extractor = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(model))
    for output in model.graph.output[:4]:
        part = extractor.extract_model([x.name for x in model.graph.input], [output.name])
        used = {name for node in part.graph.node for name in node.input}
        for unused in [x for x in part.graph.input if x.name not in used]:
            part.graph.input.remove(unused)
        yield part


def made_mutable(model):
    """With raw data, which the mutator edits, and no stated types for it to contradict."""
    for tensor in model.graph.initializer:
        if tensor.data_type != onnx.TensorProto.STRING:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor), tensor.name))
    for output in model.graph.output:
        output.ClearField("type")
    model.graph.ClearField("value_info")
    return model.SerializeToString()


def onnx_files(breadth, scratch):
    models = [*backend_models(breadth), *models_in_tests(), *random_models(breadth, scratch)]
    small = [made_mutable(model) for model in models if model.ByteSize() < MOST_BYTES]
    return [*small, *(file.read_bytes() for file in sorted(DIGITS.glob("*.onnx")))]


def tflite_files(breadth):
    """One layer each, with all fields written out, since the mutator adds none."""
    layers = [layer for family in FAMILIES for layer in layers_of(family, "tflite")]
    graphs = (drawn([layer], seed) for layer in layers for seed in range(breadth))
    files = (graph.packed(writes_defaults=True) for graph in graphs)
    return [file for file in files if len(file) < MOST_BYTES]


def ir_files(models, scratch):
    """The tests of the passes, and models before and after the passes."""
    texts = [
        with_data(re.sub(r"//.*\n", "", "//" + case), np.random.default_rng(0))
        for file in sorted((ROOT / "tests/passes").rglob("*.ir"))
        for case in file.read_text().split("// CASE:")[1:]
    ]
    texts += [random_network(seed).save(scratch).read_text() for seed in range(len(models) // 10)]
    for k, model in enumerate(models):
        passes = ["--passes", "all"] if k % 2 else []
        texts.append(ingot("opt", model, "--dump-constants", *passes, status=None).stdout)
    # An op's stated type would refuse most changes to its operands.
    bare = [re.sub(r'([)}]) : \w+\[.*\]( +from ".*")?', r"\1", text) for text in texts]
    return [text.encode() for text in bare if 0 < len(text) < MOST_BYTES]


def target_files():
    documented = re.findall(
        r"```yaml\n(.*?)```", (ROOT / "docs/reference/target-files.md").read_text(), re.S
    )
    texts = [*documented, (ROOT / "runtime/adapters/xnnpack.yaml").read_text()]
    texts.append("version: 1\nbase: 'generic'\nlimits: {types: &t [f32]}\ndescription: *t\n")
    return [text.encode(encoding) for text in texts for encoding in ["utf-8", "utf-16"]]


def npy_files(scratch):
    for dtype in ["?", "i1", ">i2", "<u4", ">i8", "f2", ">f4", "f8"]:
        for shape, order in [((), "C"), ((0, 2), "C"), ((2, 3, 2), "F")]:
            np.save(scratch, np.ones(shape, dtype, order))
            yield scratch.read_bytes()


def write_seeds(folder, breadth):
    """Gives each reader's files. `breadth` is the number of models of each kind."""

    folder.mkdir(parents=True, exist_ok=True)

    def write(reader, contents):
        (folder / reader).mkdir(parents=True, exist_ok=True)
        paths = [folder / reader / f"{k}.{reader}" for k in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        return paths

    models = write("onnx", onnx_files(breadth, folder))
    return {
        "onnx": models,
        "tflite": write("tflite", tflite_files(breadth)),
        "ir": write("ir", ir_files(models, folder / "scratch.ir")),
        "target": write("target", target_files()),
        "npy": write("npy", list(npy_files(folder / "scratch.npy"))),
    }


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]), breadth=3)
