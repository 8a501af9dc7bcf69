// Resizing the two middle axes of an image. Quantized numbers keep their scale.
#include "compiler/ops/window.h"
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

using namespace quantized;

// For each position of the result, two of the input and their weights.
struct Taps {
  std::vector<int64_t> indices;
  std::vector<double> weights;

  Shape shape() const { return {std::ssize(indices) / 2, 2}; }
};

struct ResizedAxis {
  int64_t axis, from, to;
  bool alignsCorners, centersPixels;

  static ResizedAxis of(Node& n, int64_t axis) {
    const Ints sizes = n.constantInts(1);
    require(sizes.size() == 2 && checkedProduct(sizes, kMaxElements) > 0 &&
                n.input(0, 4)->dim(axis) > 0,
            "it takes two sizes, and neither they nor the image may be empty");
    spendWork(checkedProduct({sizes[axis - 1]}, kMaxTableElements));
    return {axis, n.input(0)->dim(axis), sizes[axis - 1], n.flag("align_corners"),
            n.flag("half_pixel_centers")};
  }

  // The lengths whose ratio is the step through the input.
  std::pair<int64_t, int64_t> spans() const {
    return alignsCorners && to > 1 ? std::pair(from - 1, to - 1) : std::pair(from, to);
  }
  float step() const {
    return static_cast<float>(spans().first) / static_cast<float>(spans().second);
  }
  int64_t within(int64_t position) const { return std::clamp<int64_t>(position, 0, from - 1); }

  Taps inFloats() const {
    Taps taps;
    for (int64_t i = 0; i < to; ++i) {
      const float shift = centersPixels ? 0.5F : 0,
                  at = (static_cast<float>(i) + shift) * step() - shift;
      const int64_t below = within(std::llround(std::floor(at)));
      const float share = at - static_cast<float>(below);
      taps.indices.insert(taps.indices.end(), {below, within(std::llround(std::ceil(at)))});
      taps.weights.insert(taps.weights.end(), {1 - share, share});
    }
    return taps;
  }

  // With ten fraction bits.
  Taps inIntegers() const {
    const int64_t step = (1024 * spans().first + spans().second / 2) / spans().second;
    Taps taps;
    for (int64_t i = 0; i < to; ++i) {
      const int64_t at = i * step + (centersPixels ? step / 2 - 512 : 0), below = within(at / 1024);
      const int64_t above = within((at + 1023) / 1024),
                    share = above == below ? 0 : at - 1024 * below;
      taps.indices.insert(taps.indices.end(), {below, above});
      taps.weights.insert(taps.weights.end(),
                          {static_cast<double>(1024 - share), static_cast<double>(share)});
    }
    return taps;
  }
};

Values tablesOf(Builder& b, const Taps& taps, DType weights) {
  return {integers(b, taps.shape(), taps.indices, DType::I32),
          reals(b, taps.shape(), taps.weights, weights)};
}

// The four neighbours, each times its two weights, added in the reference's order.
Expr weightedNeighbours(Expr x, const Taps& rows, const Taps& columns, DType dtype) {
  Builder& b = x.builder();
  const Values tables[] = {tablesOf(b, rows, dtype), tablesOf(b, columns, dtype)};
  const auto tap = [&](int axis, int table, int side) {
    return picked(x.with(tables[axis - 1][table]), 1, side);
  };
  const auto term = [&](int row, int column) {
    const Expr neighbours =
        gathered(gathered(x, tap(1, 0, row), 1), tap(2, 0, column), 2).to(dtype);
    const Expr halfway = neighbours * alongAxis(tap(1, 1, row), 1, 4);
    const Expr whole = halfway * alongAxis(tap(2, 1, column), 2, 4);
    // No term is that large. This keeps C++ compilers from fusing it, unrounded, into the sum.
    return isFloat(dtype) ? whole.min(whole.like(1024)) : whole;
  };
  Expr sum = term(0, 0);
  for (const auto& [row, column] : {std::pair(1, 0), std::pair(0, 1), std::pair(1, 1)})
    sum = sum + term(row, column);
  return sum;
}

Expr resizeBilinear(Node& n) {
  const ResizedAxis rows = ResizedAxis::of(n, 1), columns = ResizedAxis::of(n, 2);
  Expr x = n.input(0);
  if (isFloat(x->dtype())) {
    for (const ResizedAxis& along : {rows, columns}) {
      const Values tables = tablesOf(n.b, along.inFloats(), DType::F32);
      x = x.with(n.b.create(ops::Resize, {x, tables[0], tables[1]}, {{"axis", along.axis}}));
    }
    return x;
  }
  if (statedInput(n, 0).dtype == DType::U8) {
    const Expr bytes = x.with(recenter(n.b, x, DType::U8));
    return (weightedNeighbours(bytes, rows.inFloats(), columns.inFloats(), DType::F32) + 0.5)
        .to(DType::U8);
  }
  if (x->dtype() != DType::I8) {
    const Expr sums = weightedNeighbours(x, rows.inIntegers(), columns.inIntegers(), DType::I64);
    return shiftedRight(sums + (1 << 19) - (sums < 0).to(DType::I64), 20).to(x->dtype());
  }
  Values operands{x};
  for (const ResizedAxis& along : {rows, columns})
    operands.append(tablesOf(n.b, along.inIntegers(), DType::I32));
  const Attrs attrs =
      withMultiplier({{"first", 1}, {"second", 2}, {"input_zero", 0}}, Multiplier::above(0x1p-20));
  return x.with(
      n.b.create(ops::ScaledResize, operands, Rescale{.rounding = Rounding::Once}.with(attrs)));
}

Expr resizeNearest(Node& n) {
  Expr x = n.input(0);
  for (const ResizedAxis& along : {ResizedAxis::of(n, 1), ResizedAxis::of(n, 2)}) {
    std::vector<int64_t> sources(along.to);
    for (int64_t i = 0; i < along.to; ++i) {
      const float at = (static_cast<float>(i) + (along.centersPixels ? 0.5F : 0)) * along.step();
      sources[i] = along.within(std::llround(along.alignsCorners ? at : std::floor(at)));
    }
    x = gathered(x, n.b.indices(sources), along.axis);
  }
  return x;
}

}  // namespace

Builtins resizeOperators() {
  return {
      {"RESIZE_BILINEAR", 2, 2, resizeBilinear},
      {"RESIZE_NEAREST_NEIGHBOR", 2, 2, resizeNearest},
  };
}

}  // namespace ingot::tflite
