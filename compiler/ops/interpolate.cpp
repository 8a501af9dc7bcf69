#include "compiler/ops/interpolate.h"

#include <llvm/ADT/Sequence.h>

#include <cmath>

#include "compiler/ops/quantized.h"

namespace ingot {
namespace {

constexpr int64_t kSegments = 256, kSegmentSize = 256;

// At `offset` into a segment of `count` pieces, whose points are given by their number.
template <class Point>
int64_t between(int64_t offset, int64_t count, Point point) {
  const int64_t piece = offset * count >> 8, first = point(piece);
  return first + (((point(piece + 1) - first) * (offset * count & 255) + 128) >> 8);
}

Types inferInterpolate(const Op& op) {
  const Tensor *starts = op.operand(1)->constant(), *points = op.operand(2)->constant();
  require(isQuantizedType(op.operand(0)->dtype()) && starts && points &&
              starts->type() == Type{DType::U16, {kSegments + 1}} && points->dtype() == DType::I16,
          "takes i8 or i16, a constant u16[257] of starts, and constant i16 points");
  for (int64_t i = 0; !starts->isElided() && i < kSegments; ++i) {
    const int64_t count = starts->intAt(i + 1) - starts->intAt(i);
    require(count > 0 && count <= kSegmentSize && starts->intAt(i + 1) < points->elements(),
            "each segment needs from 1 to 256 pieces, among the points");
  }
  return {Type{resultTypeIn(op.attrs()), op.operand(0)->shape()}};
}

Tensors evaluateInterpolate(const Op& op, ArrayRef<Tensor> operands) {
  const std::vector<int64_t> starts = operands[1].ints(), points = operands[2].ints();
  std::vector<int64_t> values = operands[0].ints();
  for (int64_t& x : values) {
    const int64_t place = x * (operands[0].dtype() == DType::I8 ? 256 : 1) - INT16_MIN;
    const int64_t first = starts[place / kSegmentSize],
                  count = starts[place / kSegmentSize + 1] - first;
    x = between(place % kSegmentSize, count, [&](int64_t i) { return points[first + i]; });
    if (op.result()->dtype() == DType::I8) x = std::min<int64_t>((x + 128) >> 8, INT8_MAX);
  }
  return {Tensor::fromInts(op.result()->type(), values)};
}

}  // namespace

const OpDef ops::Interpolate{.name = "interpolate",
                             .minOperands = 3,
                             .maxOperands = 3,
                             .attrs = {{"to", AttrKind::Word, true}},
                             .axisMap = AxisMap::FirstOperand,
                             .infer = inferInterpolate,
                             .evaluate = evaluateInterpolate};

Value* interpolate(Builder& b, Value* x, ArrayRef<double> steps, DType to) {
  const int64_t inputs = std::ssize(steps) / kSegments, gain = to == DType::I8 ? 256 : 1;
  // For i8 a quarter of a step, since rounding to it comes on top.
  const int64_t allowed = to == DType::I8 ? gain / 4 : 1;
  const auto exact = [&](int64_t i) {
    return std::llround(steps[std::min(i, std::ssize(steps) - 1)] * static_cast<double>(gain));
  };
  std::vector<int64_t> starts{0}, points;
  for (int64_t first = 0; first < std::ssize(steps); first += inputs) {
    int64_t count = 1;
    const auto point = [&](int64_t i) { return exact(first + i * inputs / count); };
    const auto isOff = [&](int64_t i) {
      return std::abs(between(i, count, point) - exact(first + i)) > allowed;
    };
    while (llvm::any_of(llvm::seq(inputs), isOff)) count *= 2;
    for (int64_t i = 0; i < count; ++i) points.push_back(point(i));
    starts.push_back(std::ssize(points));
  }
  if (starts.back() > UINT16_MAX) return nullptr;
  points.push_back(exact(std::ssize(steps)));
  return b.create(
      ops::Interpolate,
      {x, b.constant(Tensor::fromInts({DType::U16, {kSegments + 1}}, starts), "starts"),
       b.constant(Tensor::fromInts({DType::I16, {std::ssize(points)}}, points), "points")},
      withResultType({}, to));
}

}  // namespace ingot
