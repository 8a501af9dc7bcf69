// Operators that change the type of elements. A complex number is two f32 in a u64.
#include "compiler/frontend/formulas.h"
#include "compiler/ops/bitcast.h"
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

using namespace quantized;

Expr readAs(Expr x, DType dtype) { return x.with(bitcast(x.builder(), x, dtype)); }

DType unsignedOf(int bytes) {
  return bytes == 1 ? DType::U8 : bytes == 2 ? DType::U16 : bytes == 4 ? DType::U32 : DType::U64;
}

// Part `index` of each element, counted from its lowest bytes.
Expr partOf(Expr x, DType part, int index) {
  const Expr bits = readAs(x, unsignedOf(bytesOf(x->dtype())));
  return readAs(shiftedRight(bits, 8 * bytesOf(part) * index).to(unsignedOf(bytesOf(part))), part);
}

// The last axis holds the parts.
Expr joinedParts(Expr x, DType whole) {
  const int bytes = bytesOf(x->dtype()), count = bytesOf(whole) / bytes;
  require(x->rank() > 0 && x->dim(-1) == count, "the last axis of ", x->type(),
          " does not make up ", whole);
  const auto part = [&](int index) {
    const Expr bits = readAs(picked(x, x->rank() - 1, index), unsignedOf(bytes));
    return shiftedLeft(bits.to(unsignedOf(bytesOf(whole))), 8 * bytes * index);
  };
  Expr bits = part(0);
  for (int index = 1; index < count; ++index) bits = bits | part(index);
  return readAs(bits, whole);
}

Expr reinterpreted(Node& n) {
  const Expr x = n.input(0);
  const DType to = statedOutput(n).dtype;
  require(to != DType::Bool && x->dtype() != DType::Bool, "it does not take or give bools");
  if (bytesOf(to) == bytesOf(x->dtype())) return readAs(x, to);
  if (bytesOf(to) > bytesOf(x->dtype())) return joinedParts(x, to);
  SmallVector<Expr> parts;
  for (int i = 0; i < bytesOf(x->dtype()) / bytesOf(to); ++i)
    parts.push_back(withAxis(partOf(x, to, i), x->rank()));
  return concatenated(parts, x->rank());
}

Expr complexPart(Node& n, int index) {
  require(statedInput(n, 0).isComplex, "it takes complex numbers of 64 bits");
  return partOf(n.input(0), DType::F32, index);
}

Expr magnitude(Node& n) {
  const Expr real = complexPart(n, 0), imaginary = complexPart(n, 1);
  return (real * real + imaginary * imaginary).apply(ops::Sqrt);
}

Expr converted(Node& n) {
  const StatedTensor &from = statedInput(n, 0), &to = statedOutput(n);
  if (from.isComplex == to.isComplex) return n.input(0).to(to.dtype);
  if (from.isComplex) return complexPart(n, 0).to(to.dtype);
  return readAs(n.input(0).to(DType::F32), DType::U32).to(DType::U64);
}

Expr realTransform(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 2);
  const Ints lengths = n.constantInts(1);
  require(x->dtype() == DType::F32 && lengths.size() == 2 &&
              checkedProduct(lengths, kMaxTableElements) > 0,
          "it takes f32, and two lengths");
  const int64_t rows = x->rank() - 2;
  Expr y = transformed(withAxis(cutOrPadded(x, rows, lengths[0]), rows + 2), lengths[1], false,
                       /*onesided=*/true);
  if (lengths[0] > 1)
    y = movedAxis(transformed(movedAxis(y, rows, rows + 1), lengths[0], false, false), rows + 1,
                  rows);
  return joinedParts(y, DType::U64);
}

Expr dequantize(Node& n) {
  const Expr x = n.input(0);
  if (isFloat(x->dtype())) return settled(x.to(DType::F32), x);
  return dequantized(withStatedScale(x, statedInput(n, 0)), statedInput(n, 0));
}

Expr quantize(Node& n) {
  const Expr x = n.input(0);
  const StatedTensor& to = statedOutput(n);
  const bool isOnnx = n.arithmetic() == Arithmetic::Onnx;
  if (isFloat(x->dtype()))
    return quantizedAs(x.to(DType::F32), to,
                       isOnnx ? Quantizing{} : Quantizing{true, std::nullopt});
  if (isOnnx && bitsOf(to.dtype) <= 16)
    return quantizedAs(dequantized(x, statedInput(n, 0)), to, {});
  if (x->dtype() == DType::U8) n.replaceInput(0, recenter(n.b, x, DType::I8));
  const Multiplier by = Multiplier::of(scaledOf(n).scale / destinationOf(n).scale);
  const Expr y = mapped(n, [&](Expr steps) { return multiplied(steps, by); });
  return to.dtype == DType::U8 ? y.with(recenter(n.b, y, DType::U8)) : y;
}

// The range is moved so that it holds zero exactly.
Expr fakeQuantize(Node& n) {
  const int64_t bits = n.integer("num_bits", 0);
  const auto least = static_cast<float>(n.real("min", 0)),
             most = static_cast<float>(n.real("max", 0));
  require(bits >= 2 && bits <= 16 && least < most && !n.flag("narrow_range"),
          "its range or its number of bits is not supported");
  const auto steps = static_cast<float>((1 << bits) - 1);
  const float scale = (most - least) / steps,
              zero = std::round(std::clamp(-least / scale, 0.0F, steps));
  const float low = -zero * scale;
  return roundedAway((n.input(0).clip(low, (steps - zero) * scale) - low) * (1 / scale)) * scale +
         low;
}

}  // namespace

Builtins conversionOperators() {
  return {
      {"BITCAST", 1, 1, reinterpreted},
      {"CAST", 1, 1, converted},
      {"COMPLEX_ABS", 1, 1, magnitude},
      {"DENSIFY", 1, 1, [](Node& n) { return n.input(0); }},
      {"DEQUANTIZE", 1, 1, dequantize},
      {"FAKE_QUANT", 1, 1, fakeQuantize},
      {"IMAG", 1, 1, [](Node& n) { return complexPart(n, 1); }},
      {"QUANTIZE", 1, 1, quantize},
      {"REAL", 1, 1, [](Node& n) { return complexPart(n, 0); }},
      {"RFFT2D", 2, 2, realTransform},
  };
}

}  // namespace ingot::tflite
