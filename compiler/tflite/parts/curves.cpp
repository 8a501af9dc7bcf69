#include "compiler/tflite/parts/curves.h"

namespace ingot::tflite {
namespace {

using quantized::shiftedRight;

// The entry before each position and the one after.
std::pair<Expr, Expr> entriesAround(Expr position, const Tensor& table) {
  const Expr entries = position.with(position.builder().constant(table, "table"));
  return {gathered(entries, position, 0).to(DType::I32),
          gathered(entries, position + 1, 0).to(DType::I32)};
}

// 2^16 * sigmoid(i / 24). The reference's entries are the nearest, but for these, which are one
// more.
Tensor sigmoidTable() {
  constexpr uint64_t kRaised[] = {0xc0467baefa7bd110, 0x11009020440005, 0x80, 0x8000000000000000};
  std::vector<int64_t> entries(256);
  for (int i = 0; i < 256; ++i)
    entries[i] =
        std::llround(65536 / (1 + std::exp(-i / 24.0))) + ((kRaised[i / 64] >> (i % 64)) & 1);
  return Tensor::fromInts({DType::U16, {256}}, entries);
}

// With 16 + bits fraction bits, where an entry serves 2^bits steps of x; past the table, `last`.
Expr sigmoidOfMagnitude(Expr x, int bits, int64_t last) {
  const Expr magnitude = x.apply(ops::Abs), position = shiftedRight(magnitude, bits);
  const auto [below, above] = entriesAround(position.clip(0, 254), sigmoidTable());
  const Expr between =
      below * (1 << bits) + (magnitude & x.like((1 << bits) - 1)) * (above - below);
  return (position < 255).select(between, x.like(static_cast<double>(last)));
}

}  // namespace

Expr sampledCurve(Node& n, const Curve<float>& curve) {
  const Scaled x = scaledOf(n);
  const Destination to = destinationOf(n);
  const auto inputScale = static_cast<float>(x.scale), outputScale = static_cast<float>(to.scale);
  if (x.integers->dtype() == DType::I16) {
    require(to.rescale.zero == 0, "its i16 result has a zero point");
    return interpolated(n.input(0).to(DType::I32),
                        curveOfShorts(curve, inputScale, x.zero, outputScale))
        .to(DType::I16);
  }
  const auto entry = [&](int64_t byte) {
    const float real = curve(inputScale * static_cast<float>(byte - x.zero));
    return to.rescale.clamp(to.rescale.zero +
                            std::lround(std::fmin(std::fmax(real * (1 / outputScale), -256), 256)));
  };
  return n.expr(lookup(n.b, x.integers, tableOf(DType::I8, DType::I8, entry)));
}

template <class Real>
Tensor curveOfShorts(const Curve<Real>& curve, Real inputScale, int64_t inputZero,
                     Real outputScale) {
  constexpr int kSteps = 512;
  const Real first = inputScale * static_cast<Real>(INT16_MIN - inputZero);
  const Real last = inputScale * static_cast<Real>(INT16_MAX - inputZero),
             step = (last - first) / kSteps;
  const Real gain = 65536 / (outputScale * INT16_MAX - outputScale * INT16_MIN);
  const auto at = [&](Real x) { return curve(x) * gain; };
  std::vector<double> entries;
  for (int i = 0; i < kSteps; ++i) {
    // Each entry takes on half of the error in the middle of its step.
    const Real x = first + static_cast<Real>(i) * step, value = std::round(at(x));
    const Real middle = std::round((at(first + static_cast<Real>(i + 1) * step) + value) / 2);
    const Real entry = value - std::round((middle - std::round(at(x + step / 2))) / 2);
    entries.push_back(std::isnan(entry) ? value : entry);
  }
  entries.push_back(std::round(at(last)));
  return Tensor::fromDoubles({DType::I16, {kSteps + 1}}, entries);
}
template Tensor curveOfShorts(const Curve<float>&, float, int64_t, float);
template Tensor curveOfShorts(const Curve<double>&, double, int64_t, double);

Expr interpolated(Expr x, const Tensor& table) {
  const auto [below, above] = entriesAround(shiftedRight(x, 7) + 256, table);
  const Expr slope = (above - below).to(DType::I16).to(DType::I32);
  return below + shiftedRight(slope * (x & x.like(127)) + 64, 7);
}

Expr tableSigmoid(Expr x) {
  const Expr upper = sigmoidOfMagnitude(x, 9, 0x7FFF << 10);
  return shiftedRight((x < 0).select(x.like((1 << 25) - 1) - upper, upper) + (1 << 9), 10);
}

Expr tableTanh(Expr x) {
  const Expr magnitude = sigmoidOfMagnitude(x, 8, 0xFFFF << 8) - (1 << 23);
  return shiftedRight((x < 0).select(-magnitude - 1, magnitude) + (1 << 7), 8);
}

}  // namespace ingot::tflite
