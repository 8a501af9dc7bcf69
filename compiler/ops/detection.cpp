#include "compiler/ops/detection.h"

#include <cmath>

#include "compiler/ir/work.h"
#include "compiler/ops/indexing.h"

namespace ingot {
namespace {

void requireOperand(const Op& op, size_t index, const Type& type) {
  require(
      op.operand(index)->dtype() == type.dtype && needEqual(op.operand(index)->shape(), type.shape),
      op.name(), " takes ", type, " here, not ", op.operand(index)->type());
}

Types inferSuppressBoxes(const Op& op) {
  const Value* scores = op.operand(1);
  require(scores->rank() == 3 && scores->dtype() == DType::F32, "the scores are ", scores->type());
  requireOperand(op, 0, {DType::F32, {scores->dim(0), scores->dim(2), 4}});
  requireOperand(op, 2, {DType::I64, {}});
  requireOperand(op, 3, {DType::F32, {}});
  requireOperand(op, 4, {DType::F32, {}});
  return {Type{DType::I64, {op.get(attr::capacity), 3}}, Type{DType::I64, {}}};
}

// In float, since a ratio can equal the threshold exactly.
float intersectionOverUnion(ArrayRef<float> a, ArrayRef<float> b) {
  float shared = 1, areaA = 1, areaB = 1;
  for (const int axis : {0, 1}) {
    const auto [lowA, highA] = std::minmax(a[axis], a[axis + 2]);
    const auto [lowB, highB] = std::minmax(b[axis], b[axis + 2]);
    shared *= std::max(std::min(highA, highB) - std::max(lowA, lowB), 0.0f);
    areaA *= highA - lowA;
    areaB *= highB - lowB;
  }
  return shared > 0 ? shared / (areaA + areaB - shared) : 0;
}

Tensors evaluateSuppressBoxes(const Op& op, ArrayRef<Tensor> operands) {
  const Shape& shape = operands[1].shape();
  const int64_t count = shape[2];
  std::vector<int64_t> rows;
  forEachIndex({shape[0], shape[1]}, [&](ArrayRef<int64_t> at) {
    const auto scores = operands[1].as<float>().slice((at[0] * shape[1] + at[1]) * count, count);
    const auto box = [&](int64_t i) {
      return operands[0].as<float>().slice((at[0] * count + i) * 4);
    };
    Ints candidates = iota(count), kept;
    llvm::erase_if(candidates, [&](int64_t i) { return !(scores[i] > operands[4].doubleAt(0)); });
    llvm::sort(candidates, [&](int64_t a, int64_t b) {
      return std::tie(scores[b], a) < std::tie(scores[a], b);
    });
    for (const int64_t next : candidates) {
      if (std::ssize(kept) >= operands[2].intAt(0)) break;
      const auto overlaps = [&](int64_t other) {
        return intersectionOverUnion(box(next), box(other)) > operands[3].doubleAt(0);
      };
      if (llvm::any_of(kept, overlaps)) continue;
      kept.push_back(next);
      rows.insert(rows.end(), {at[0], at[1], next});
    }
  });
  const int64_t found = std::ssize(rows) / 3;
  require(found <= op.result()->dim(0), found, " boxes are more than its capacity");
  rows.resize(op.result()->elements());
  return {Tensor::fromInts(op.result()->type(), rows), Tensor::fromInts({DType::I64, {}}, found)};
}

Types inferRoiAlign(const Op& op) {
  const Value* x = op.operand(0);
  const Ints& size = op.get(attr::size);
  const Extent boxes = op.operand(2)->elements();
  const int64_t samples = op.get(attr::samples);
  require(x->rank() == 4 && x->dtype() == DType::F32 && needAtMost(1, x->dim(2)) &&
              needAtMost(1, x->dim(3)),
          "roi_align does not take ", x->type());
  require(size.size() == 2 && samples >= 0 && samples <= kMaxRoiSamples,
          "the size or the number of samples is out of range");
  require(op.get(attr::kind) == "average" || op.get(attr::kind) == "max",
          "the kind is average or max");
  requireOperand(op, 1, {DType::F32, {boxes, 4}});
  requireOperand(op, 2, {DType::I64, {boxes}});
  return {Type{DType::F32, {boxes, x->dim(1), size[0], size[1]}}};
}

struct Tap {
  int64_t index;
  double weight;
};

// Two taps for each sample of a bin, along axis 0 (rows) or 1.
std::vector<Tap> tapsOfBin(const Op& op, ArrayRef<float> box, int axis, int64_t bin) {
  const int64_t extent = op.operand(0)->dim(2 + axis);
  const float start = box[1 - axis], least = op.get(attr::least);
  const float length = std::max(box[3 - axis] - start, least) / op.result()->dim(2 + axis);
  const float samples = op.get(attr::samples) ? op.get(attr::samples) : std::ceil(length);
  require(samples <= kMaxRoiSamples, "a box is too large");
  std::vector<Tap> taps;
  for (int i = 0; i < samples; ++i) {
    const float place = start + bin * length + (i + 0.5f) * length / samples;
    const bool inside = place >= -1 && place <= extent;
    const double clamped = inside ? std::clamp<double>(place, 0, extent - 1) : 0;
    const auto low = static_cast<int64_t>(clamped);
    taps.push_back({low, inside * (1 - (clamped - low))});
    taps.push_back({std::min(low + 1, extent - 1), clamped - low});
  }
  return taps;
}

Tensors evaluateRoiAlign(const Op& op, ArrayRef<Tensor> operands) {
  const Shape& shape = operands[0].shape();
  const Ints strides = stridesOf(shape);
  const bool isMax = op.get(attr::kind) == "max";
  std::vector<double> results;
  forEachIndex(op.result()->shape(), [&](ArrayRef<int64_t> at) {
    const int64_t image = operands[2].intAt(at[0]);
    require(image >= 0 && image < shape[0], "the image ", image, " is out of range");
    const ArrayRef<float> box = operands[1].as<float>().slice(at[0] * 4);
    const auto rows = tapsOfBin(op, box, 0, at[2]), columns = tapsOfBin(op, box, 1, at[3]);
    double sum = 0, peak = -INFINITY;
    for (const Tap& y : rows) {
      for (const Tap& x : columns) {
        const int64_t offset = offsetOf({image, at[1], y.index, x.index}, strides);
        const double term = y.weight * x.weight * operands[0].doubleAt(offset);
        sum += term;
        peak = std::max(peak, term);
      }
    }
    const size_t samples = rows.size() * columns.size() / 4;
    results.push_back(samples == 0 ? 0 : isMax ? peak : sum / samples);
  });
  return {Tensor::fromDoubles(op.result()->type(), results)};
}

double stepsOfSuppressBoxes(const Op& op) {
  return stepsOfOneSweep(op) + stepsOver(op.operand(1)->shape()) * op.operand(1)->dim(2);
}

double stepsOfRoiAlign(const Op& op) {
  const int64_t samples = op.get(attr::samples);
  return stepsOfOneSweep(op) + stepsOver(op.result()->shape()) *
                                   (samples ? samples * samples : kMaxRoiSamples * kMaxRoiSamples);
}

}  // namespace

const OpDef ops::SuppressBoxes{.name = "suppress_boxes",
                               .minOperands = 5,
                               .maxOperands = 5,
                               .attrs = {{"capacity", AttrKind::Int}},
                               .infer = inferSuppressBoxes,
                               .evaluate = evaluateSuppressBoxes,
                               .steps = stepsOfSuppressBoxes};

const OpDef ops::RoiAlign{.name = "roi_align",
                          .minOperands = 3,
                          .maxOperands = 3,
                          .attrs = {{"kind", AttrKind::Word},
                                    {"size", AttrKind::Ints},
                                    {"samples", AttrKind::Int},
                                    {"least", AttrKind::Real}},
                          .infer = inferRoiAlign,
                          .evaluate = evaluateRoiAlign,
                          .steps = stepsOfRoiAlign};

}  // namespace ingot
