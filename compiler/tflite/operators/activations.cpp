// Functions of one element.
#include <numbers>

#include "compiler/tflite/parts/curves.h"

namespace ingot::tflite {
namespace {

using namespace quantized;
using Import = std::function<Expr(Node&)>;

Builtin unary(const char* name, const Import& onFloats, const Import& onQuantized = {}) {
  return {name, 1, 1, [=](Node& n) -> Items {
            if (!isQuantized(n)) return onFloats(n);
            require(onQuantized != nullptr, "it has no form for quantized integers");
            return onQuantized(n);
          }};
}

Import applying(const OpDef& def) {
  return [&def](Node& n) { return n.input(0).apply(def); };
}

Import sampling(float (*curve)(float)) {
  return [=](Node& n) { return sampledCurve(n, curve); };
}

Multiplier rescaling(Node& n) { return Multiplier::of(scaledOf(n).scale / destinationOf(n).scale); }

Builtin rectifier(const char* name, double low, double high) {
  const auto onFloats = [=](Node& n) {
    return std::isinf(high) ? n.input(0).apply(ops::Relu) : n.input(0).clip(low, high);
  };
  return unary(name, onFloats, [=](Node& n) {
    const Rescale range = destinationOf(n).within(low, high).rescale;
    return mapped(n, [&](Expr x) {
      return multiplied(x, rescaling(n))
          .clip(static_cast<double>(range.low - range.zero),
                static_cast<double>(range.high - range.zero));
    });
  });
}

Expr leakyRelu(Node& n) {
  return n.input(0).apply(ops::PRelu, n.input(0).like(n.real("alpha", 0)));
}

Expr quantizedLeakyRelu(Node& n) {
  const double alpha = n.real("alpha", 0);
  const Multiplier slope =
      Multiplier::of(scaledOf(n).scale * std::abs(alpha) / destinationOf(n).scale);
  return mapped(n, [&](Expr x) {
    return (x < 0).select(multiplied(x, slope) * (alpha < 0 ? -1 : 1), multiplied(x, rescaling(n)));
  });
}

// All of it in 16 bits, on the input shifted left by 7.
Expr quantizedHardSwish(Node& n) {
  require(n.input(0)->dtype() == DType::I8, "it has no form for i16");
  const double fine = scaledOf(n).scale / 128;
  const Multiplier toResult = Multiplier::of(fine / destinationOf(n).scale),
                   toGate = Multiplier::of(fine / (3.0 / 32768));
  require(toResult.shift >= 0, "the scale of its result is too small for that of its input");
  const auto times = [](Expr x, Multiplier by) {
    return highMul(x.to(DType::I16), std::min<int64_t>((by.value + (1 << 15)) >> 16, INT16_MAX));
  };
  return mapped(n, [&](Expr x) {
    const Expr shifted = (x * 128).to(DType::I16);
    const Expr gate =
        toGate.shift < 0
            ? saturatingShift(
                  times(saturatingShift(shifted, std::min<int64_t>(-toGate.shift - 1, 15)), toGate),
                  1)
            : roundingShift(times(shifted, toGate), toGate.shift);
    const Expr share = shiftedRight(gate.to(DType::I32) + (1 << 15), 1);
    return roundingShift(share * times(shifted, toResult).to(DType::I32) / (1 << 15),
                         toResult.shift);
  });
}

// The input in steps of 1 / (3 * 4096), which for the usual scales is exact.
Expr forSigmoidTable(Node& n, int mostShift) {
  const Destination to = destinationOf(n);
  require(std::abs(to.scale * 32768 - 1) < 1e-3 && to.rescale.zero == 0 && scaledOf(n).zero == 0,
          "its i16 result must have the scale 1 / 32768, and neither tensor a zero point");
  const double power = std::log2(scaledOf(n).scale * 4096), nearest = std::round(power);
  if (std::abs(power - nearest) < 1e-3 && nearest >= 0 && nearest <= mostShift)
    return centered(n) * (3 * std::exp2(nearest));
  double multiplier = scaledOf(n).scale * 4096 * 3;
  require(multiplier < 65536, "its input's scale is too large");
  int shift = 0;
  for (; multiplier <= 32767.0 / 2 && shift <= 30; ++shift) multiplier *= 2;
  return shiftedRight(centered(n) * std::floor(multiplier) + (int64_t{1} << shift >> 1), shift);
}

// TensorFlow Lite Micro computes these on bytes in fixed point, with four integer bits.
Expr inFixedPoint(Node& n, Expr (*function)(Expr, int64_t), int resultBits, int64_t resultZero) {
  const Multiplier by = Multiplier::of(std::min(scaledOf(n).scale, 15.0) * 0x1p25);
  const Multiplier toFixed{by.value, by.shift - 2};
  const int64_t reach =
      std::llround(std::floor(std::ldexp(15.0, static_cast<int>(27 + toFixed.shift))));
  return mapped(n, [&](Expr x) {
    const Expr y = roundingShift(function(multiplied(x, toFixed), 4), 31 - resultBits) + resultZero;
    const int64_t edge = std::min<int64_t>(reach, 256);
    return (x <= -edge).select(x.like(-128), (x >= edge).select(x.like(127), y)) -
           destinationOf(n).rescale.zero;
  });
}

Expr quantizedSigmoid(Node& n) {
  if (n.input(0)->dtype() == DType::I16) return tableSigmoid(forSigmoidTable(n, 0)).to(DType::I16);
  if (n.arithmetic() == Arithmetic::TfLiteMicro) return inFixedPoint(n, fixedSigmoid, 8, -128);
  return sampledCurve(n, [](float x) { return 1 / (1 + std::exp(-x)); });
}

Expr quantizedTanh(Node& n) {
  if (n.input(0)->dtype() == DType::I16) return tableTanh(forSigmoidTable(n, 1)).to(DType::I16);
  if (n.arithmetic() == Arithmetic::TfLiteMicro) return inFixedPoint(n, fixedTanh, 7, 0);
  return sampledCurve(n, [](float x) { return std::tanh(x); });
}

// Each step rounds to a float, in the reference's order.
Expr quantizedGelu(Node& n) {
  constexpr float kHalfRoot = std::numbers::sqrt2_v<float> / 2;
  constexpr auto kSlope = static_cast<float>(std::numbers::inv_sqrtpi * std::numbers::sqrt2);
  return sampledCurve(n, [isApproximate = n.flag("approximate")](float x) {
    return x / 2 *
           (isApproximate ? 1 + std::tanh(kSlope * (x + 0.044715F * x * x * x))
                          : std::erfc(-kHalfRoot * x));
  });
}

Expr quantizedLog(Node& n) {
  const Destination to = destinationOf(n);
  const double least = static_cast<double>(to.rescale.low - to.rescale.zero) * to.scale;
  return sampledCurve(n, [&](float x) { return x <= 0 ? least : std::log(x); });
}

// It rounds down.
Expr quantizedRoot(Node& n) {
  return mapped(n, [&](Expr x) {
    const Expr root = (x.to(DType::F32) * scaledOf(n).scale).apply(ops::Relu).apply(ops::Sqrt);
    return (root / destinationOf(n).scale).min(root.like(65536)).to(DType::I32);
  });
}

// Of what is not positive, the result is the greatest.
Expr quantizedInverseRoot(Node& n) {
  const double scale = destinationOf(n).scale;
  if (n.input(0)->dtype() == DType::I16 && n.arithmetic() == Arithmetic::TfLite)
    return sampledCurve(n, [&](float x) { return x <= 0 ? INT16_MAX * scale : 1 / std::sqrt(x); });
  const Multiplier by = Multiplier::of(1.0 / (std::sqrt(scaledOf(n).scale) * scale));
  return mapped(n, [&](Expr x) {
    const Normalized root = inverseRootOf(x);
    const Expr y = multiplied(multiplied(x.like(1), root.fraction, root.shift - 20),
                              {by.value, by.shift + 20});
    return (x <= 0).select(x.like(65536), y);
  });
}

Expr quantizedAbs(Node& n) {
  return mapped(n, [&](Expr x) { return multiplied(x.apply(ops::Abs), rescaling(n)); });
}

}  // namespace

Builtins activationOperators() {
  return {
      unary("ABS", applying(ops::Abs), quantizedAbs),
      unary("CEIL", applying(ops::Ceil)),
      unary("COS", applying(ops::Cos)),
      unary(
          "ELU", [](Node& n) { return n.input(0).apply(ops::Elu, n.input(0).like(1)); },
          sampling([](float x) { return x < 0 ? std::expm1(x) : x; })),
      unary("EXP", applying(ops::Exp), sampling([](float x) { return std::exp(x); })),
      unary("FLOOR", applying(ops::Floor)),
      unary(
          "GELU",
          [](Node& n) {
            return n.input(0).apply(n.flag("approximate") ? ops::GeluTanh : ops::Gelu);
          },
          quantizedGelu),
      unary("HARD_SWISH", applying(ops::HardSwish), quantizedHardSwish),
      unary("LEAKY_RELU", leakyRelu, quantizedLeakyRelu),
      unary("LOG", applying(ops::Log), quantizedLog),
      unary("LOGICAL_NOT", applying(ops::Not)),
      unary("LOGISTIC", applying(ops::Sigmoid), quantizedSigmoid),
      unary("NEG", applying(ops::Neg)),
      rectifier("RELU", 0, INFINITY),
      rectifier("RELU6", 0, 6),
      rectifier("RELU_0_TO_1", 0, 1),
      rectifier("RELU_N1_TO_1", -1, 1),
      unary("ROUND", applying(ops::Round)),
      unary(
          "RSQRT", [](Node& n) { return n.input(0).apply(ops::Sqrt).apply(ops::Reciprocal); },
          quantizedInverseRoot),
      unary("SIGN", applying(ops::Sign)),
      unary("SIN", applying(ops::Sin)),
      unary("SQRT", applying(ops::Sqrt), quantizedRoot),
      unary("SQUARE", [](Node& n) { return n.input(0) * n.input(0); }),
      unary("TANH", applying(ops::Tanh), quantizedTanh),
  };
}

}  // namespace ingot::tflite
