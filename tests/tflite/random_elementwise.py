"""Random uses of the operators that work element by element."""

import numpy as np

from tests.tflite.drawing import case

ALL = "float32 int8 int16"


def broadcast_pair(g, least=None, shared_scale=False):
    shape = g.choice(g.shape(1, 4, 4), g.shape(1, 4, 9), [2, 7, 9, 3])
    other = g.choice(shape, shape, shape[-1:], [], [g.choice(1, size) for size in shape])
    x = g.x(shape)
    size, make = g.about(g.size_of(x), 8), g.choice(g.input, g.input, g.constant)
    y = g.x(other, size, like=x if shared_scale else None, least=least, make=make)
    return (x, y, shape) if least or g.flag() else (y, x, shape)


@case("CEIL COS FLOOR NEG ROUND SIN SQUARE", "float32")
@case("SIGN", litert="float32 int32")
@case("ABS", ALL, litert="int32")
@case("EXP", "float32", litert="int8 int16")
@case("ELU", "float32 int8")
@case("HARD_SWISH", "float32 int8", litert="uint8")
@case("RELU", ALL, litert="uint8")
@case("RELU6", "float32", litert="int8 uint8 int16")
@case("RELU_0_TO_1 RELU_N1_TO_1", litert="float32 int8 uint8")
@case("LOGICAL_NOT", "bool")
def unary(g):
    x = g.x([2, 130])
    g.finish([x], g.y(x.shape, g.size_of(x)))


@case("LOG SQRT", "float32", litert="int8 int16")
@case("RSQRT", ALL)
def of_positive(g):
    x = g.x([2, 130], least=1)
    g.finish([x], g.y(x.shape, 3))


@case("GELU", litert="float32 int8 uint8 int16")
def gelu(g):
    x = g.x([260])
    g.finish([x], g.y(x.shape, g.size_of(x)), "Gelu", approximate=g.flag())


@case("LEAKY_RELU", ALL, litert="uint8")
def leaky_relu(g):
    x = g.x([260])
    g.finish([x], g.y(x.shape, g.size_of(x)), "LeakyRelu", alpha=g.about(0.2, 6))


@case("LOGISTIC TANH", ALL, litert="uint8")
def squashing(g):
    x, is_tanh = g.x([260]), g.op == "TANH"
    if g.type == "int16" and g.flag():
        x.table.quantization.scale = [2.0 ** g.count(-13, -10)]
    how = {
        "int8": (1 / 128, 0) if is_tanh else (1 / 256, -128),
        "uint8": (1 / 128, 128) if is_tanh else (1 / 256, 0),
        "int16": (1 / 32768, 0),
    }
    g.finish([x], g.tensor(g.dtype, x.shape, *how.get(g.type, ())))


@case("ADD MUL", f"{ALL} int32", litert="uint8 int64")
@case("SUB", ALL, litert="uint8 int32 int64")
def arithmetic(g):
    x, y, shape = broadcast_pair(g)
    size = g.size_of(x) * g.size_of(y) if g.op == "MUL" else g.size_of(x) + g.size_of(y)
    fields = g.activation() if g.type != "int32" else {}
    g.finish([x, y], g.y(shape, size), g.op.title(), **fields)


@case("DIV", "float32 int8", litert="uint8 int32")
@case("FLOOR_DIV FLOOR_MOD", "float32", litert="int32")
def quotient(g):
    x, y, shape = broadcast_pair(g, least=3)
    # For a coarser result, the references shift by more than 31 bits.
    g.finish([x, y], g.y(shape, g.size_of(x) / g.size_of(y) / 8))


@case("SQUARED_DIFFERENCE", "float32 int8 int32", micro="int16")
def squared_difference(g):
    x, y, shape = broadcast_pair(g)
    g.finish([x, y], g.y(shape, max(g.size_of(x), g.size_of(y)) ** 2))


@case("MAXIMUM MINIMUM", f"{ALL} int32", litert="uint8")
@case("LOGICAL_AND LOGICAL_OR", "bool")
@case("BITWISE_XOR RIGHT_SHIFT", litert="int32")
def at_one_scale(g):
    x, y, shape = broadcast_pair(g, shared_scale=True)
    g.finish([x, y], g.like(x, shape))


@case("ATAN2", litert="float32")
@case("POW", litert="float32")
@case("ADD_N", "float32", litert="int32", micro="int8")
def of_one_shape(g):
    x = g.x(least=1 if g.op == "POW" else None)
    others = [g.x(x.shape, like=x) for _ in range(g.count(1, 3) if g.op == "ADD_N" else 1)]
    g.finish([x, *others], g.y(x.shape, 2 * g.size_of(x)))


@case("PRELU", "float32 int8", litert="uint8")
def prelu(g):
    x = g.x(g.shape(4, 4))
    slopes = g.x([1, 1, x.shape[-1]], 0.5, make=g.constant)
    g.finish([x, slopes], g.y(x.shape, g.size_of(x)))


@case("EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL", "float32 int8 int32", litert="uint8")
def comparison(g):
    x, y, shape = broadcast_pair(g, shared_scale=g.flag())
    for z in (x, y) if g.is_quantized else ():
        z.table.quantization.scale = [min(z.scale, 0.9)]  # The references' limit is 1.
    g.finish([x, y], g.tensor(bool, shape))


@case("BUCKETIZE", litert="float32 int32")
def bucketize(g):
    x = g.x()
    g.finish([x], g.tensor("int32", x.shape), "Bucketize", boundaries=[-3.0, -0.5, 0.25, 1.0, 7.0])


@case("SELECT", litert=f"{ALL} uint8")
@case("SELECT_V2", ALL, litert="int32")
def select(g):
    x = g.x()
    shape = g.choice(x.shape, x.shape[:1] if g.op == "SELECT" else x.shape[-1:])
    condition = g.input(g.numbers(shape, np.dtype(bool)))
    g.finish([condition, x, g.x(x.shape, like=x)], g.like(x))


@case("CAST", "float32 int32", litert="int64 bool")
def cast(g):
    x = g.x()
    g.finish([x], g.tensor(g.choice("float32", "int32", "int32" if g.is_micro else bool), x.shape))


@case("BITCAST", litert="int32")
def bitcast(g):
    x = g.x([g.count(1, 4), 2])
    g.finish([x], g.tensor(g.choice("uint32", "int16", "uint8", "int64")))


@case("QUANTIZE", "int8 int16", litert="uint8")
def quantize(g):
    if g.flag():
        y = g.y([260], 2)
        ties = (g.rng.integers(-200, 200, 130) + 0.5) * y.scale
        reals = np.concatenate([ties, g.rng.normal(size=130)]).astype("float32")
        return g.finish([g.input(reals)], y)
    x = g.x([260])
    to = g.choice("int8", g.type if g.type == "int16" or g.is_micro else "uint8")
    g.finish([x], g.tensor(to, x.shape, *g.scaling(g.size_of(x), to)))


@case("DEQUANTIZE", "int8 int16 uint8", litert="float16")
def dequantize(g):
    x = g.x()
    g.finish([x], g.tensor("float32", x.shape))


@case("FAKE_QUANT", litert="float32")
def fake_quant(g):
    x = g.x()
    g.finish([x], g.like(x), "FakeQuant", min=-g.about(1), max=g.about(1), num_bits=g.count(4, 8))


@case("RFFT2D REAL IMAG COMPLEX_ABS", litert="float32")
def spectrum(g):
    x, lengths = g.x([2, g.count(1, 5), g.count(3, 20)]), [g.choice(1, 4), g.choice(8, 16)]
    bins = g.add("RFFT2D", [x, lengths], g.tensor("complex64"))
    g.show(g.add("REAL" if g.op == "RFFT2D" else g.op, [bins], g.like(x)))
