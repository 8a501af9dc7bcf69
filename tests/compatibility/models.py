"""Small models that reach many kernels and ops. Each function saves one, and gives inputs."""

from functools import partial

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime import quantization

from models.benchmark.make import Calibration

LAYERS = """
layers (float[1, 2, 8, 8] x) => (float[1, 5] y) {
  a = Conv<pads = [1, 1, 1, 1]>(x, stem, bias)
  b = Relu(a)
  c = Conv<pads = [1, 1, 1, 1], group = 8>(b, depthwise)
  d = Sigmoid(c)
  e = Conv<pads = [0, 1, 0, 1]>(d, across)
  f = Add(e, b)
  g = Mul(f, d)
  h = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(g)
  i = AveragePool<kernel_shape = [2, 2]>(h)
  j = Conv(i, narrow)
  k = GlobalAveragePool(j)
  l = Flatten(k)
  m = MatMul(l, dense)
  y = Softmax(m)
}"""
WEIGHTS = {"stem": (8, 2, 3, 3), "bias": (8,), "depthwise": (8, 1, 3, 3), "across": (8, 8, 1, 3)}
WEIGHTS |= {"narrow": (2, 8, 2, 2), "dense": (2, 5)}

# Large enough for Winograd's algorithm.
WIDE = """
wide (float[1, 1, 26, 26] x) => (float[1, 16, 1, 1] y) {
  a = Conv(x, stem)
  b = Conv<pads = [1, 1, 1, 1]>(a, square, bias)
  y = GlobalMaxPool(b)
}"""

OTHERS = """
others (float[1, 2, 4, 4] x, int64[2] at) => (
    float[1, 2, 4, 2] top, float[1, 2, 8, 8] large, float[1, 2, 4, 4] summed,
    float[1, 2, 2, 4] taken, float[1, 32, 2] spectrum, float[1, 2, 4, 4] normal,
    float[1, 2, 4, 4] looped, float[1, 2, 2, 2] crop, int64[1, 2, 1, 4] best,
    float[1, 2, 4, 1] most, float[1, 2, 4, 4] chosen, float[1, 8, 3, 3] blocks,
    float[1, 2, 4, 4] squared)
  <int64[1] two = {2}, int64 three = {3}, float[4] twice = {1, 1, 2, 2},
   int64[3] signal = {1, 32, 1}, float[4] gain = {1, 2, 3, 4}, bool yes = {1},
   float[1, 4] box = {0, 0, 3, 3}, int64[1] first = {0}, int64[1] last = {3}, float zero = {0},
   int64[8] rim = {0, 0, 1, 1, 0, 0, 1, 1}> {
  top, places = TopK(x, two)
  large = Resize<mode = "linear">(x, , twice)
  summed = CumSum(x, three)
  taken = Gather<axis = 2>(x, at)
  samples = Reshape(x, signal)
  spectrum = DFT(samples)
  normal = LayerNormalization(x, gain)
  looped = Loop(three, yes, x) <body = turn (int64 i, bool going, float[1, 2, 4, 4] v) => (
      bool on, float[1, 2, 4, 4] w) { on = Identity(going) w = Tanh(v) }>
  crop = RoiAlign<output_height = 2, output_width = 2, sampling_ratio = 2>(x, box, first)
  best = ArgMax<axis = 2>(x)
  most = ReduceMax(x, last)
  total = ReduceSum<keepdims = 0>(x)
  positive = Greater(total, zero)
  chosen = If(positive) <then_branch = up () => (float[1, 2, 4, 4] u) { u = Exp(x) },
                         else_branch = down () => (float[1, 2, 4, 4] d) { d = Erf(x) }>
  framed = Pad(x, rim)
  blocks = SpaceToDepth<blocksize = 2>(framed)
  squared = MatMul(x, x)
}"""


TABLES = """
tables (float[1, 4, 2, 2] x, int64[2, 1] at) => (
    float[4, 1] votes, float[4, 4] scattered, float[1, 4, 2, 2] normal, int64[2, 2] product)
  <int64[2] square = {4, 4}, float[2, 4] rows = {1, 2, 3, 4, 5, 6, 7, 8},
   float[4] gain = {1, 2, 3, 4}, int64[1, 2] pair = {5, 7}> {
  flat = Reshape(x, square)
  votes = ai.onnx.ml.TreeEnsembleRegressor<
      n_targets = 1, nodes_treeids = [0, 0, 0, 1, 1, 1], nodes_nodeids = [0, 1, 2, 0, 1, 2],
      nodes_featureids = [1, 0, 0, 3, 0, 0], nodes_values = [0.1, 0.0, 0.0, -0.2, 0.0, 0.0],
      nodes_modes = ["BRANCH_LEQ", "LEAF", "LEAF", "BRANCH_LEQ", "LEAF", "LEAF"],
      nodes_truenodeids = [1, 0, 0, 1, 0, 0], nodes_falsenodeids = [2, 0, 0, 2, 0, 0],
      target_treeids = [0, 0, 1, 1], target_nodeids = [1, 2, 1, 2], target_ids = [0, 0, 0, 0],
      target_weights = [1.0, 2.0, 4.0, 8.0]>(flat)
  scattered = ScatterND(flat, at, rows)
  normal = InstanceNormalization(x, gain, gain)
  product = MatMul(at, pair)
}"""


def normal(shape, seed):
    return np.random.default_rng(seed).normal(0, 0.5, shape).astype(np.float32)


def save(path, text, weights):
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 18, "ai.onnx.ml": 3]>' + text
    )
    for seed, (name, shape) in enumerate(weights.items()):
        model.graph.initializer.append(numpy_helper.from_array(normal(shape, seed), name))
    onnx.save(model, path)
    return path


def float_layers(path):
    return save(path, LAYERS, WEIGHTS), {"x": normal((1, 2, 8, 8), 9)}


def wide(path):
    weights = {"stem": (16, 1, 3, 3), "square": (16, 16, 3, 3), "bias": (16,)}
    return save(path, WIDE, weights), {"x": normal((1, 1, 26, 26), 9)}


def quantized(make, path):
    _, feeds = make(path)
    quantization.quantize_static(path, path, Calibration([feeds]), per_channel=True)
    return path, feeds


def others(path):
    return save(path, OTHERS, {}), {"x": normal((1, 2, 4, 4), 9), "at": np.int64([3, 1])}


def tables(path):
    return save(path, TABLES, {}), {"x": normal((1, 4, 2, 2), 9), "at": np.int64([[3], [1]])}


MODELS = {"float": float_layers, "wide": wide, "others": others, "tables": tables}
MODELS |= {"int8": partial(quantized, float_layers), "int8_wide": partial(quantized, wide)}
