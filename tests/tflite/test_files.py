"""Files as converters really write them, the options that apply to them, and refusals."""

import numpy as np
import pytest
from flatbuffers import flexbuffers

from tests.support import UNOPTIMIZED, assert_close, evaluate, ingot, report_of, run
from tests.tflite import random_layers, random_state
from tests.tflite.differential import drawn, layers_of
from tests.tflite.references import in_litert, save_case
from tools.converters.tflite_file import Graph, schema, table

X = np.float32([[1, -2, 3]])
WEIGHTS = np.float32([[1, 2, 3], [0.5, 0, -1]])


def dense():
    g = Graph()
    g.give(g.add("FULLY_CONNECTED", [g.input(X, name="x"), WEIGHTS], g.tensor("float32", name="y")))
    return g


def signature(key, graph, input, output):
    def named(name, tensors):
        return [table("TensorMap", name=name, tensor_index=tensors[0].index)]

    ports = {"inputs": named(input, graph.inputs), "outputs": named(output, graph.outputs)}
    return table("SignatureDef", signature_key=key, subgraph_index=graph.index, **ports)


def header_of(graph, folder, *flags):
    ingot("compile", graph.save(folder), "-o", folder, "--name", "net", *flags)
    return (folder / "net.h").read_text()


def refusal(graph, folder, *flags):
    return ingot("compile", graph.save(folder), "-o", folder, *flags, status=1).stderr


def test_nameless_tensors_and_the_old_code_field(tmp_path):
    g = dense()
    for tensor in g.table.tensors:
        tensor.name = None
    g.model.operatorCodes[0].builtinCode = 0
    assert_close(evaluate(g.save(tmp_path), [X], tmp_path), [X @ WEIGHTS.T])
    assert "const float* input_0, float* output_0" in header_of(g, tmp_path)


def test_the_content_tells_the_format(tmp_path):
    model = dense().save(tmp_path).rename(tmp_path / "model.bin")
    assert_close(evaluate(model, [X], tmp_path), [X @ WEIGHTS.T])


def test_buffers_after_the_flatbuffer(tmp_path):
    g = dense()
    g.model.buffers[1] = table("Buffer", offset=4096, size=WEIGHTS.nbytes)
    model = tmp_path / "model.tflite"
    model.write_bytes(g.packed().ljust(4096, b"\0") + WEIGHTS.tobytes())
    assert_close(evaluate(model, [X], tmp_path), [X @ WEIGHTS.T])
    assert "past the end of the file" in refusal(g, tmp_path)


def test_a_bias_with_the_axis_of_its_weights(tmp_path):
    g = drawn(4 * layers_of(random_layers, "tflite", ["int8"], ["DEPTHWISE_CONV_2D"]), 0)
    [expected] = in_litert(g)
    for node in g.table.operators:
        g.table.tensors[node.inputs[2]].quantization.quantizedDimension = 3
    assert_close(evaluate(g.save(tmp_path), [x.data for x in g.inputs], tmp_path), expected)


def test_weights_of_four_bits(tmp_path):
    g = Graph()
    packed = g.constant(
        np.uint8([0x71, 0x0F, 0x92]), 0.25, shape=[2, 3], type=schema.TensorType.INT4
    )
    x = g.input(np.int8([[10, -20, 30]]), 0.5, 3)
    g.give(g.add("FULLY_CONNECTED", [x, packed], g.tensor("int8", [1, 2], 0.4, -1)))
    assert_close(evaluate(g.save(tmp_path), [x.data], tmp_path), *in_litert(g))


def test_a_transposed_convolution_whose_shape_is_an_input(tmp_path):
    g = drawn(layers_of(random_layers, "tflite", ["int8"], ["TRANSPOSE_CONV"]), 0)
    [expected], shape = in_litert(g), np.int32(g.outputs[0].shape)
    g.table.operators[0].inputs[0] = g.input(shape).index
    assert_close(evaluate(g.save(tmp_path), [g.inputs[0].data, shape], tmp_path), expected)
    with pytest.raises(AssertionError, match="exited 1"):
        evaluate(g.save(tmp_path), [g.inputs[0].data, shape + 1], tmp_path)


def test_a_local_norm_has_its_whole_window(tmp_path):
    """As in TensorFlow, and in LiteRT's usual kernels."""
    g, x = Graph(), np.float32([[[[1, 2, 3, 4]]]])
    fields = {"radius": 1, "bias": 1, "alpha": 1, "beta": 1}
    y = g.tensor("float32")
    g.give(
        g.add(
            "LOCAL_RESPONSE_NORMALIZATION", [g.input(x)], y, "LocalResponseNormalization", **fields
        )
    )
    assert_close(evaluate(g.save(tmp_path), [x], tmp_path), [x / np.float32([6, 15, 30, 26])])


def test_random_numbers(tmp_path):
    g = Graph()
    for op in "RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL":
        g.give(g.add(op, [[4000]], g.tensor("float32")))
    logits = np.log(np.float32([[0.25, 0.75]]))
    g.give(g.add("MULTINOMIAL", [logits, 4000], g.tensor("int64")))
    moments = [(y.mean(), y.std()) for y in evaluate(g.save(tmp_path), [], tmp_path)]
    np.testing.assert_allclose(moments, [(0.5, 12**-0.5), (0, 1), (0.75, 0.433)], atol=0.05)


def test_signatures(tmp_path):
    g = dense()
    other = Graph(g)
    other.give(other.add("NEG", [other.input(X)], other.tensor("float32")))
    g.model.signatureDefs = [signature("score", g, "features", "scores")]
    assert "const float* features, float* scores" in header_of(g, tmp_path)
    # The tensor's own name works too.
    header_of(g, tmp_path, "--shape", "x=1x3", "--outputs", "y")
    g.model.signatureDefs.append(signature("negate", other, "a", "b"))
    assert "--signature; it has 'score', 'negate'" in refusal(g, tmp_path)
    assert "no signature 'other'" in refusal(g, tmp_path, "--signature", "other")
    assert_close(evaluate(g.save(tmp_path), [X], tmp_path, "--signature", "negate"), [-X])


def test_dynamic_dimensions(tmp_path):
    g = Graph()
    x = g.input(np.ones([1, 1, 3], "float32"), name="x", shape_signature=[-1, -1, 3])
    fields = {"keep_num_dims": True}
    g.give(g.add("FULLY_CONNECTED", [x, WEIGHTS], g.tensor("float32"), "FullyConnected", **fields))
    assert "--shape x=1x" in refusal(g, tmp_path)
    assert "NET_OUTPUT_0_SHAPE {2, 5, 2}" in header_of(g, tmp_path, "--shape", "x=2x5x3")
    ingot("verify", g.save(tmp_path), "--dim", "x_1=1..9", UNOPTIMIZED)


def test_the_header_has_the_scales(tmp_path):
    g = Graph()
    g.give(g.add("RELU", [g.input(np.uint8([1]), 0.5, 3)], g.tensor("uint8", [1], 0.25, 7)))
    header = header_of(g, tmp_path)
    for macro in "INPUT_0_SCALE 0.5", "INPUT_0_ZERO_POINT 3", "OUTPUT_0_ZERO_POINT 7":
        assert f"#define NET_{macro}" in header


def test_state_needs_no_flag_and_starts_at_its_own_value(tmp_path):
    g = drawn(layers_of(random_state, "tflite", ["int8"], ["CALL_ONCE"]), 0)
    assert "--state" not in header_of(g, tmp_path)
    x = ", ".join(map(str, g.inputs[0].data.flat))
    (tmp_path / "main.cpp").write_text(f"""
        #include <stdio.h>
        #include "net.cpp"
        alignas(64) char arena[NET_ARENA_BYTES + 1], state[NET_STATE_BYTES];
        int main() {{
          net_context context = {{}};
          context.state = state;
          int8_t x[] = {{{x}}}, y[20];
          for (int call = 0; call < 3; ++call) {{
            if (call != 1) net_reset(&context);
            net_run(arena, &context, x, y);
            for (int byte : y) printf("%d ", byte);
          }}
        }}""")
    run("c++", "-std=c++17", "-march=native", tmp_path / "main.cpp", "-o", tmp_path / "main")
    first, second = (outputs[0].ravel().tolist() for outputs in in_litert(g, calls=2))
    assert [*map(int, run(tmp_path / "main").stdout.split())] == first + second + first


def test_a_variable_whose_first_value_is_float16(tmp_path):
    g = Graph()
    state = g.add(
        "DEQUANTIZE", [np.float16([[1, -2]])], g.tensor("float32", [1, 2], is_variable=True)
    )
    inputs = [g.input(X), WEIGHTS, WEIGHTS[:, :2].copy(), WEIGHTS[0, :2], state]
    g.give(g.add("RNN", inputs, g.tensor("float32"), "RNN"))
    ingot("verify", save_case(tmp_path, g, in_litert(g, calls=3)), UNOPTIMIZED)


def test_a_custom_operator_is_the_users(tmp_path):
    g, options = Graph(), bytes(flexbuffers.Dumps({"gain": 2.5}))
    g.give(g.add("Amplify", [g.input(X)], g.tensor("float32", [1, 3], name="loud"), options))
    message = refusal(g, tmp_path)
    assert "'loud' (Amplify)" in message and "--extern-op Amplify" in message
    assert "extern_Amplify_run" in header_of(g, tmp_path, "--extern-op", "Amplify")
    assert '{"gain", "f32"' in (tmp_path / "net.cpp").read_text()


def test_the_flag_gives_the_other_rounding(tmp_path):
    """5 times 0.29 is 1.45. Rounding twice takes it to 1.5, and then to 2."""
    g = Graph()
    x, weights = g.input(np.int8([[[[5]]]]), 1), g.constant(np.int8([[[[1]]]]), 0.29)
    strides = {"stride_h": 1, "stride_w": 1}
    inputs = [x, weights, g.constant(np.int32([0]), 0.29)]
    g.give(g.add("CONV_2D", inputs, g.tensor("int8", [], 1), "Conv2D", **strides))
    assert in_litert(g)[0][0].item() == 2
    for flags, byte in ([], 2), (["--rounding", "onnx"], 1):
        assert (
            evaluate(g.save(tmp_path), [x.data], tmp_path, "--passes=all", *flags)[0].item() == byte
        )
    assert "needs packing 2" in ingot("opt", g.save(tmp_path), "--packing=1", status=2).stderr


def test_ir_text_keeps_the_rounding(tmp_path):
    g = drawn(layers_of(random_layers, "tflite", ["int8"]), 0)
    (text := tmp_path / "model.ir").write_text(
        ingot("opt", g.save(tmp_path), "--dump-constants").stdout
    )
    assert_close(evaluate(text, [x.data for x in g.inputs], tmp_path), *in_litert(g))


def test_the_other_commands(tmp_path):
    g = dense()
    model = save_case(tmp_path, g, in_litert(g)) / "model.tflite"
    assert report_of(model, tmp_path)["macs"] == WEIGHTS.size
    assert "MACs" in ingot("inspect", model).stdout
    assert "verified" in ingot("verify", tmp_path, UNOPTIMIZED).stdout


def test_an_average_pool_of_wide_integers_is_refused(tmp_path):
    g = Graph()
    x = g.input(np.zeros((1, 2, 2, 1), "int64"))
    window = {"filter_height": 1, "filter_width": 1, "stride_h": 1, "stride_w": 1}
    g.give(g.add("AVERAGE_POOL_2D", [x], g.like(x), "Pool2D", **window))
    assert "it has no form for i64" in refusal(g, tmp_path)


def replaced_by(op):
    return lambda g: setattr(g.table.operators[0], "opcodeIndex", g.code_of(op))


DAMAGE = {
    "TFLITE_BUILTINS alone": replaced_by("FlexErf"),
    "before Vela": lambda g: g.give(g.add("ethos-u", [g.tensor("uint8", [9])], g.like(*g.inputs))),
    "it has no data": lambda g: g.give(g.add("NEG", [g.like(*g.inputs)], g.like(*g.inputs))),
    "'y' (HASHTABLE_FIND)": replaced_by("HASHTABLE_FIND"),
    "call themselves": lambda g: g.add("IF", [np.array(True), *g.inputs], g.like(*g.inputs), "If"),
    "has a value already": lambda g: g.add("NEG", g.inputs, g.outputs),
    "version 7": lambda g: setattr(g.model, "version", 7),
    "tensor 99": lambda g: setattr(g.table.operators[0], "inputs", [0, 99]),
    "operator code 5": lambda g: setattr(g.table.operators[0], "opcodeIndex", 5),
    "needs 36 bytes, but it has 24": lambda g: setattr(g.table.tensors[2], "shape", [3, 3]),
    "strings": lambda g: setattr(g.table.tensors[0], "type", schema.TensorType.STRING),
    "limit of 32 axes": lambda g: setattr(g.table.tensors[0], "shape", 40 * [1]),
    "subgraph 0": lambda g: g.model.subgraphs.clear(),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_refusals(message, tmp_path):
    DAMAGE[message](g := dense())
    assert message in refusal(g, tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["model.tflite"]


@pytest.mark.parametrize(
    ("message", "contents"),
    [
        ("the file is empty", b""),
        ("Git LFS pointer, not a TensorFlow Lite model", b"version https://git-lfs.github.com/"),
        ("truncated or damaged", dense().packed()[:-40]),
        ("this is not a TensorFlow Lite model", b"just some words"),
    ],
)
def test_wrong_files(message, contents, tmp_path):
    (model := tmp_path / "model.tflite").write_bytes(contents)
    assert message in ingot("compile", model, "-o", tmp_path, status=1).stderr
