#include "passes/rewrite/positions.h"

#include <numeric>

#include "compiler/ops/blocks.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/scaled_norm.h"
#include "compiler/ops/signal.h"
#include "compiler/ops/window.h"
#include "passes/rewrite/axes.h"
#include "passes/rewrite/match.h"

namespace ingot {
namespace {

// Each completes a map that has no operand's axis yet, and says whether there is one.
using Mapper = bool(const Op& op, PositionMap& map);

bool isWindow(const Op& op) { return op.is(ops::Conv) || op.is(ops::Pool); }

bool alongFirstOperand(PositionMap& map, int64_t axis) {
  map.operandAxes[0] = axis;
  return true;
}

std::optional<double> fillOfWindow(const Op& op, int64_t index) {
  const DType dtype = op.operand(0)->dtype();
  if (op.is(ops::Conv)) return op.get(attr::padValue);
  if (op.get(attr::kind) == "max")
    return isFloat(dtype) ? -HUGE_VAL : static_cast<double>(lowestOf(dtype));
  const Window window = Window::of(op);
  const Ints counted = countedPadsOf(op);
  return counted[index] >= window.pads[index] ? std::optional<double>(op.get(attr::inputZero))
                                              : std::nullopt;
}

bool mapWindow(const Op& op, PositionMap& map) {
  const Window window = Window::of(op);
  if (map.axis == window.channelAxis()) return false;
  if (const int64_t i = map.axis - window.spatialAxis(0); map.axis > 0) {
    map.stride = window.strides[i];
    map.offset = -window.pads[i];
    map.taps = window.taps[i];
    map.dilation = window.dilations[i];
    map.fill = fillOfWindow(op, i);
  }
  return alongFirstOperand(map, map.axis);
}

bool mapStft(const Op& op, PositionMap& map) {
  if (map.axis == 1) {
    map.stride = op.get(attr::step);
    map.offset = -op.get(attr::pads, {0, 0})[0];
    map.taps = op.operand(1)->dim(0);
    if (!op.get(attr::reflect)) map.fill = 0;
  }
  return map.axis <= 1 && alongFirstOperand(map, map.axis);
}

// Weights stay whole, since other layers may share them.
bool mapProduct(const Op& op, PositionMap& map) {
  const int64_t fromEnd = op.result()->rank() - map.axis;
  for (const size_t side : {0, 1}) {
    const Value* x = op.operand(side);
    const bool hasAxis = fromEnd > 2 ? x->rank() >= fromEnd && x->dim(-fromEnd) != 1
                                     : fromEnd == (side == 0 ? 2 : 1);
    if (hasAxis && isWeight(x)) return false;
    if (hasAxis) map.operandAxes[side] = x->rank() - fromEnd;
  }
  return op.operands().size() == 2 || fromEnd > 1;
}

// The axis must be the outermost of those that the reshape merges or splits.
bool mapReshape(const Op& op, PositionMap& map) {
  const Shape &from = op.operand(0)->shape(), &to = op.result()->shape();
  for (const AxisGroup& group : groupAxes(from, to)) {
    if (group.to.front() != map.axis) continue;
    const int64_t before = from[group.from.front()], after = to[map.axis];
    map.group = after / std::gcd(before, after);
    map.stride = map.taps = before / std::gcd(before, after);
    return alongFirstOperand(map, group.from.front());
  }
  return false;
}

bool mapBlockShuffle(const Op& op, PositionMap& map) {
  if (map.axis == (op.get(attr::channelsLast) ? 3 : 1)) return false;
  if (map.axis > 0 && op.is(ops::DepthToSpace)) map.group = op.get(attr::block);
  if (map.axis > 0 && op.is(ops::SpaceToDepth)) map.stride = map.taps = op.get(attr::block);
  return alongFirstOperand(map, map.axis);
}

bool mapSlice(const Op& op, PositionMap& map) {
  map.offset = op.get(attr::starts)[map.axis];
  map.stride = op.result()->dim(map.axis) == 1 ? 1 : stepsOf(op)[map.axis];
  return map.stride > 0 && alongFirstOperand(map, map.axis);
}

bool mapPad(const Op& op, PositionMap& map) {
  map.offset = -op.get(attr::before)[map.axis];
  if (op.operands().size() == 2) map.fill = scalarOf(op.operand(1));
  return alongFirstOperand(map, map.axis);
}

bool mapAxes(const Op& op, PositionMap& map) {
  if (op.def().axisMap == AxisMap::None || namesAxis(op, map.axis)) return false;
  for (const auto [index, operand] : llvm::enumerate(op.operands())) {
    if (followsAxes(op, index) && operand->dim(map.axis) == op.result()->dim(map.axis))
      map.operandAxes[index] = map.axis;
  }
  return true;
}

// Along its own axis, only one that pads.
bool mapConcat(const Op& op, PositionMap& map) {
  if (op.get(attr::axis) != map.axis) return mapAxes(op, map);
  bool found = false;
  for (const auto [index, part] : llvm::enumerate(op.operands())) {
    const Op* repeat = part->producer(ops::Broadcast);
    const std::optional<double> number = scalarOf(repeat ? repeat->operand(0) : part);
    if (number ? map.fill.value_or(*number) != number : std::exchange(found, true)) return false;
    if (number) map.fill = number;
    if (!number) map.operandAxes[index] = map.axis;
    if (!found) map.offset -= part->dim(map.axis);
  }
  return found;
}

// Indices that repeat a pattern, as in upsampling or framing.
bool mapGather(const Op& op, PositionMap& map) {
  constexpr size_t kLongestPattern = 4096;
  if (op.get(attr::axis) != map.axis) return mapAxes(op, map);
  const auto known = constantIndices(op);
  if (!known) {
    map.operandAxes[1] = 0;
    return true;
  }
  const ArrayRef<int64_t> indices = *known;
  for (size_t group = 1; 2 * group <= indices.size() && group <= kLongestPattern; ++group) {
    const int64_t stride = indices[group] - indices[0];
    const auto repeats = [&](int64_t earlier, int64_t later) { return later - earlier == stride; };
    if (stride <= 0 ||
        !std::ranges::equal(indices.drop_back(group), indices.drop_front(group), repeats))
      continue;
    const auto [least, most] = std::ranges::minmax(indices.take_front(group));
    map.group = static_cast<int64_t>(group), map.stride = stride;
    map.offset = least, map.taps = most - least + 1;
    return alongFirstOperand(map, map.axis);
  }
  return false;
}

bool mapBroadcast(const Op& op, PositionMap& map) {
  return op.operand(0)->rank() == 0 || op.operand(0)->dim(map.axis) == 1 ||
         alongFirstOperand(map, map.axis);
}

bool mapTranspose(const Op& op, PositionMap& map) {
  return alongFirstOperand(map, op.get(attr::perm)[map.axis]);
}

bool mapRows(const Op& op, PositionMap& map) {
  return map.axis + 1 < op.result()->rank() && alongFirstOperand(map, map.axis);
}

bool mapBatch(const Op&, PositionMap& map) { return map.axis == 0 && alongFirstOperand(map, 0); }

Mapper* mapperOf(const Op& op) {
  using namespace ops;
  static const std::pair<const OpDef*, Mapper*> mappers[] = {{&Conv, mapWindow},
                                                             {&Pool, mapWindow},
                                                             {&Stft, mapStft},
                                                             {&MatMul, mapProduct},
                                                             {&ScaledMatMul, mapProduct},
                                                             {&BlockMatMul, mapRows},
                                                             {&ScaledNorm, mapRows},
                                                             {&Dft, mapBatch},
                                                             {&GroupNorm, mapBatch},
                                                             {&Reshape, mapReshape},
                                                             {&Transpose, mapTranspose},
                                                             {&DepthToSpace, mapBlockShuffle},
                                                             {&SpaceToDepth, mapBlockShuffle},
                                                             {&Slice, mapSlice},
                                                             {&Pad, mapPad},
                                                             {&Concat, mapConcat},
                                                             {&Gather, mapGather},
                                                             {&Broadcast, mapBroadcast}};
  for (const auto& [def, mapper] : mappers) {
    if (op.is(*def)) return mapper;
  }
  return mapAxes;
}

// Whether it computes only runs of neighbouring positions.
bool needsRuns(const PositionMap& map) {
  return map.group > 1 || map.op->is(ops::Stft) || (map.taps > 1 && !isWindow(*map.op));
}

void setAlong(Attrs& attrs, StringRef name, Ints values, int64_t index, int64_t value,
              std::optional<int64_t> usual = {}) {
  values[index] = value;
  attrs.set(name, values);
  if (usual && llvm::count(values, *usual) == std::ssize(values)) attrs.erase(name);
}

void adjustWindow(const PositionMap& map, int64_t stride, int64_t dilation, Attrs& attrs) {
  const Window window = Window::of(*map.op);
  const int64_t i = map.axis - window.spatialAxis(0);
  setAlong(attrs, attr::strides, window.strides, i, stride, 1);
  setAlong(attrs, attr::dilations, window.dilations, i, dilation, 1);
  for (const Attribute<Ints> pads : {attr::pads, attr::countedPads}) {
    for (const int64_t side : {i, i + window.rank()})
      setAlong(attrs, pads, attrs.get(pads, Ints(2 * window.rank(), 0)), side, 0, 0);
  }
}

}  // namespace

std::optional<PositionMap> PositionMap::of(const Op& op, int64_t axis) {
  const auto isEmpty = [](const Value* x) { return x->elements() == 0; };
  if (op.resultCount() != 1 || op.isOpen() || op.def().hasEffect || isEmpty(op.result()) ||
      llvm::any_of(op.operands(), isEmpty))
    return std::nullopt;
  PositionMap map{&op, axis, Ints(op.operands().size(), -1)};
  return mapperOf(op)(op, map) ? std::optional(map) : std::nullopt;
}

std::optional<PositionMap> PositionMap::from(const Op& op, size_t operand, int64_t axis) {
  for (int64_t own = 0; own < op.result()->rank(); ++own) {
    const std::optional<PositionMap> map = of(op, own);
    if (map && map->operandAxes[operand] == axis) return map;
  }
  return std::nullopt;
}

Positions PositionMap::computable(Positions wanted) const {
  if (!needsRuns(*this)) return wanted;
  const int64_t first = wanted.first / group * group;
  return {first, roundUp(wanted.last() + 1, group) - first};
}

Positions PositionMap::spanned(Positions made) const {
  const int64_t first = made.first / group, last = made.last() / group;
  return {first * stride + offset, (last - first) * stride + span()};
}

Positions PositionMap::read(Positions made) const {
  const Positions all = spanned(made);
  if (needsRuns(*this) || all.count == 1) return all;
  const int64_t step = std::gcd(made.count > 1 ? made.step * stride : 0, taps > 1 ? dilation : 0);
  return {all.first, (all.count - 1) / step + 1, step};
}

Value* PositionMap::compute(Builder& b, Values operands, Positions given, Positions made) const {
  const int64_t step = made.count > 1 ? made.step * stride / given.step : 1;
  Attrs attrs = op->attrs();
  if (isWindow(*op) && axis > 0) {
    adjustWindow(*this, step, taps > 1 ? dilation / given.step : 1, attrs);
  } else if (op->is(ops::Stft) && axis > 0) {
    attrs.erase(attr::pads);
    attrs.erase(attr::reflect);
  } else if (op->is(ops::Slice)) {
    setAlong(attrs, attr::starts, op->get(attr::starts), axis, 0);
    setAlong(attrs, attr::sizes, op->get(attr::sizes), axis, made.count);
    setAlong(attrs, attr::steps, stepsOf(*op), axis, step, 1);
  } else if (op->is(ops::Pad)) {
    for (const auto side : {attr::before, attr::after})
      setAlong(attrs, side, op->get(side), axis, 0);
  } else if (op->is(ops::Concat) && op->get(attr::axis) == axis) {
    return operands[llvm::find(operandAxes, axis) - operandAxes.begin()];
  } else if (op->is(ops::Gather) && op->get(attr::axis) == axis && operandAxes[0] >= 0) {
    const std::vector<int64_t> pattern = *constantIndices(*op);
    Ints indices;
    for (int64_t i = 0; i < made.count; ++i)
      indices.push_back(pattern[i % group] - offset +
                        i / group * (needsRuns(*this) ? stride : step));
    operands[1] = b.indices(indices);
  } else if (op->has(attr::shape)) {
    setAlong(attrs, attr::shape, op->get(attr::shape), axis, made.count);
  }
  return b.create(op->def(), operands, std::move(attrs));
}

}  // namespace ingot
