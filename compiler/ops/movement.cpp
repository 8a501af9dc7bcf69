#include "compiler/ops/movement.h"

#include <cstring>

#include "compiler/ir/work.h"
#include "compiler/ops/indexing.h"

namespace ingot {
namespace {

Types inferReshape(const Op& op) {
  Type type{op.operand(0)->dtype(), op.get(attr::shape)};
  require(needEqual(type.elements(), op.operand(0)->elements()).has_value(), "cannot reshape ",
          op.operand(0)->type(), " to ", bracketed(type.shape));
  return {type};
}

Tensors evaluateReshape(const Op& op, ArrayRef<Tensor> operands) {
  return {operands[0].reshaped(op.result()->shape())};
}

Types inferTranspose(const Op& op) {
  const Ints& perm = op.get(attr::perm);
  const Value* x = op.operand(0);
  require(perm.size() == x->shape().size() && isPermutation(perm), bracketed(perm),
          " does not permute the axes of ", x->type());
  return {Type{x->dtype(), permute(x->shape(), perm)}};
}

Tensors evaluateTranspose(const Op& op, ArrayRef<Tensor> operands) {
  return {transposed(operands[0], op.get(attr::perm))};
}

Types inferBroadcast(const Op& op) {
  const Value* x = op.operand(0);
  const Shape& shape = op.get(attr::shape);
  const auto fits = [](Extent own, Extent size) { return own == 1 || needEqual(own, size); };
  require(std::ranges::equal(x->shape(), shape, fits), "cannot broadcast ", x->type(), " to ",
          bracketed(shape));
  return {Type{x->dtype(), shape}};
}

Tensors evaluateBroadcast(const Op& op, ArrayRef<Tensor> operands) {
  const Value* result = op.result();
  return {takeStrided(operands[0], result->shape(),
                      broadcastStrides(operands[0].shape(), result->rank()))};
}

Types inferSlice(const Op& op) {
  const Value* x = op.operand(0);
  const Shape &starts = op.get(attr::starts), &sizes = op.get(attr::sizes);
  const Ints steps = stepsOf(op);
  for (int64_t axis = 0; axis < x->rank(); ++axis) {
    const Extent dim = x->dim(axis), start = starts[axis], size = sizes[axis];
    const int64_t step = steps[axis];
    require(step != 0 && step >= -kMaxElements && step <= kMaxElements, "the step ", step,
            " is out of range");
    // An open size may be 0, and then any place will do.
    const Extent used = smaller(size, 1), last = start + (size - 1) * step;
    const auto inside = [&](Extent index) {
      const bool isProved = isBelow(index, dim) == true && index.least() >= 0;
      return isProved || (needAtMost(0, index * used) && needAtMost((index + 1) * used, dim));
    };
    const bool isForward = step == 1 && !(size.isFixed() && start.isFixed() && dim.isFixed());
    const bool endsInside = isForward && isBelow(dim, start + size) == false && start.least() >= 0;
    require(size == 0 || endsInside || (needAtMost(0, size) && inside(start) && inside(last)),
            "the slice leaves axis ", axis, " of ", x->type());
  }
  return {Type{x->dtype(), sizes}};
}

Tensors evaluateSlice(const Op& op, ArrayRef<Tensor> operands) {
  if (op.result()->elements() == 0) return {Tensor::filled(op.result()->type(), 0)};
  Ints strides = stridesOf(operands[0].shape());
  const int64_t start = offsetOf(op.get(attr::starts), strides);
  for (auto [stride, step] : llvm::zip(strides, stepsOf(op))) stride *= step;
  return {takeStrided(operands[0], op.result()->shape(), strides, start)};
}

Types inferConcat(const Op& op) {
  const int64_t axis = op.get(attr::axis);
  Type type = op.operand(0)->type();
  Extent total = 0;
  for (const Value* part : op.operands()) {
    if (part->rank() == type.rank()) type.shape[axis] = part->dim(axis);
    const std::optional<Shape> both = needEqual(part->shape(), type.shape);
    require(both && part->dtype() == type.dtype, "cannot join ", op.operand(0)->type(), " and ",
            part->type(), " along axis ", axis);
    type.shape = *both;
    total += part->dim(axis);
  }
  type.shape[axis] = total;
  return {type};
}

Tensors evaluateConcat(const Op& op, ArrayRef<Tensor> operands) {
  const Type& type = op.result()->type();
  const int64_t rows = product(type.shape.takeFront(op.get(attr::axis)));
  std::vector<char> bytes;
  bytes.reserve(type.bytes());
  for (int64_t row = 0; row < rows; ++row) {
    for (const Tensor& part : operands) {
      const size_t size = part.bytes().size() / rows;
      llvm::append_range(bytes, part.bytes().slice(row * size, size));
    }
  }
  return {Tensor(type, std::move(bytes))};
}

Types inferPad(const Op& op) {
  Type type = op.operand(0)->type();
  const bool withValue = op.operands().size() == 2;
  const StringRef mode = op.get(attr::mode, "");
  if (withValue) {
    require(mode.empty(), "pad takes a value or a mode, not both");
    require(op.operand(1)->type() == Type{type.dtype, {}}, "cannot pad ", type, " with ",
            op.operand(1)->type());
  } else {
    require(mode == "reflect" || mode == "edge" || mode == "wrap",
            "pad takes a value, or the mode reflect, edge or wrap");
  }
  for (auto [size, before, after] :
       llvm::zip(type.shape, op.get(attr::before), op.get(attr::after))) {
    require(needAtMost(0, before) && needAtMost(0, after) &&
                std::max(before.most(), after.most()) <= kMaxElements,
            "a padding amount is out of range");
    require(withValue || before + after == 0 || needAtMost(1, size), "cannot repeat an empty axis");
    size += before + after;
  }
  return {type};
}

Tensors evaluatePad(const Op& op, ArrayRef<Tensor> operands) {
  const Tensor& x = operands[0];
  const Ints before = op.get(attr::before), strides = stridesOf(x.shape());
  const StringRef mode = op.get(attr::mode, "");
  const int size = bytesOf(x.dtype());
  std::vector<char> bytes;
  forEachIndex(op.result()->shape(), [&](ArrayRef<int64_t> index) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < index.size(); ++axis) {
      int64_t position = index[axis] - before[axis];
      if (position < 0 || position >= x.shape()[axis]) {
        if (mode.empty()) return llvm::append_range(bytes, operands[1].bytes());
        position = paddedSource(mode, position, x.shape()[axis]);
      }
      offset += position * strides[axis];
    }
    llvm::append_range(bytes, x.bytes().slice(offset * size, size));
  });
  return {Tensor(op.result()->type(), std::move(bytes))};
}

Types inferGather(const Op& op) {
  const Value* indices = op.operand(1);
  require(indices->rank() == 1 && llvm::is_contained({DType::I32, DType::I64}, indices->dtype()),
          "gather takes rank-1 i32 or i64 indices, not ", indices->type());
  Type type = op.operand(0)->type();
  type.shape[op.get(attr::axis)] = indices->dim(0);
  return {type};
}

Tensors evaluateGather(const Op& op, ArrayRef<Tensor> operands) {
  const Tensor& x = operands[0];
  const int64_t axis = op.get(attr::axis), size = x.shape()[axis];
  std::vector<int64_t> indices = operands[1].ints();
  for (int64_t& index : indices) {
    require(index >= -size && index < size, "the index ", index, " is out of range for ", size);
    if (index < 0) index += size;
  }
  const int64_t run = product(x.shape().dropFront(axis + 1)) * bytesOf(x.dtype());
  std::vector<char> bytes;
  for (int64_t row = 0, rows = product(x.shape().takeFront(axis)); row < rows; ++row) {
    for (const int64_t index : indices) {
      llvm::append_range(bytes, x.bytes().slice((row * size + index) * run, run));
    }
  }
  return {Tensor(op.result()->type(), std::move(bytes))};
}

// Batch, channels, height and width, wherever the op's layout has them.
Ints logicalAxes(const Op& op) {
  return op.get(attr::channelsLast) ? Ints{0, 3, 1, 2} : Ints{0, 1, 2, 3};
}

Types inferBlockShuffle(const Op& op) {
  const Value* x = op.operand(0);
  const int64_t block = op.get(attr::block);
  require(x->rank() == 4, op.name(), " takes rank 4, not ", x->type());
  require(block > 0 && block <= kMaxElements, "the block size ", block, " is out of range");
  require(op.get(attr::mode) == "dcr" || op.get(attr::mode) == "crd", "the mode is dcr or crd");
  Shape s = permute(x->shape(), logicalAxes(op));
  s = op.is(ops::DepthToSpace)
          ? Shape{s[0], s[1] / (block * block), s[2] * block, s[3] * block}
          : Shape{s[0], product({s[1], block, block}), s[2] / block, s[3] / block};
  require(needEqual(product(s), x->elements()).has_value(), x->type(),
          " does not divide into blocks of ", block);
  return {Type{x->dtype(), permute(s, inversePerm(logicalAxes(op)))}};
}

Tensors evaluateBlockShuffle(const Op& op, ArrayRef<Tensor> operands) {
  const BlockShuffle shuffle = blockShuffleOf(op);
  return {
      transposed(operands[0].reshaped(shuffle.shape), shuffle.perm).reshaped(op.result()->shape())};
}

OpDef defineBlockShuffle(const char* name) {
  return {.name = name,
          .attrs = {{"block", AttrKind::Int},
                    {"mode", AttrKind::Word},
                    {"channels_last", AttrKind::Int, true}},
          .infer = inferBlockShuffle,
          .evaluate = evaluateBlockShuffle};
}

OpDef defineConcat(const char* name) {
  return {.name = name,
          .maxOperands = kAnyCount,
          .attrs = {{"axis", AttrKind::Axis}},
          .axisMap = AxisMap::AllOperands,
          .infer = inferConcat,
          .evaluate = evaluateConcat};
}

bool allAre(const Shape& values, int64_t value) {
  return llvm::all_of(values, [&](Extent each) { return each == value; });
}

}  // namespace

const OpDef ops::Reshape{.name = "reshape",
                         .attrs = {{.name = "shape", .kind = AttrKind::Ints, .mayBeOpen = true}},
                         .infer = inferReshape,
                         .evaluate = evaluateReshape,
                         .steps = [](const Op&) { return 0.0; }};

const OpDef ops::Transpose{.name = "transpose",
                           .attrs = {{"perm", AttrKind::Ints}},
                           .infer = inferTranspose,
                           .evaluate = evaluateTranspose};

const OpDef ops::Broadcast{
    .name = "broadcast",
    .attrs = {{.name = "shape", .kind = AttrKind::PerAxis, .mayBeOpen = true}},
    .axisMap = AxisMap::FirstOperand,
    .infer = inferBroadcast,
    .evaluate = evaluateBroadcast};

const OpDef ops::Slice{.name = "slice",
                       .attrs = {{.name = "starts", .kind = AttrKind::PerAxis, .mayBeOpen = true},
                                 {.name = "sizes", .kind = AttrKind::PerAxis, .mayBeOpen = true},
                                 {"steps", AttrKind::PerAxis, true}},
                       .axisMap = AxisMap::FirstOperand,
                       .infer = inferSlice,
                       .evaluate = evaluateSlice,
                       .steps = stepsOfResults};

const OpDef ops::Concat = defineConcat("concat");
const OpDef ops::AppendState = defineConcat("append_state");

const OpDef ops::Pad{.name = "pad",
                     .maxOperands = 2,
                     .attrs = {{.name = "before", .kind = AttrKind::PerAxis, .mayBeOpen = true},
                               {.name = "after", .kind = AttrKind::PerAxis, .mayBeOpen = true},
                               {"mode", AttrKind::Word, true}},
                     .axisMap = AxisMap::FirstOperand,
                     .infer = inferPad,
                     .evaluate = evaluatePad};

const OpDef ops::Gather{.name = "gather",
                        .minOperands = 2,
                        .maxOperands = 2,
                        .attrs = {{"axis", AttrKind::Axis}},
                        .axisMap = AxisMap::FirstOperand,
                        .infer = inferGather,
                        .evaluate = evaluateGather,
                        .steps = stepsOfResults};

const OpDef ops::DepthToSpace = defineBlockShuffle("depth_to_space");
const OpDef ops::SpaceToDepth = defineBlockShuffle("space_to_depth");

Value* reshape(Builder& b, Value* x, const Shape& shape) {
  return shape == x->shape() ? x : b.create(ops::Reshape, x, {{"shape", shape}});
}

Value* transpose(Builder& b, Value* x, ArrayRef<int64_t> perm) {
  return Ints(perm) == iota(x->rank()) ? x : b.create(ops::Transpose, x, {{"perm", Ints(perm)}});
}

Value* broadcast(Builder& b, Value* x, const Shape& shape) {
  require(shape.size() >= x->shape().size(), "cannot broadcast ", x->type(), " to ",
          bracketed(shape));
  Shape aligned = x->shape();
  aligned.insert(aligned.begin(), shape.size() - aligned.size(), 1);
  x = reshape(b, x, aligned);
  return shape == aligned ? x : b.create(ops::Broadcast, x, {{"shape", shape}});
}

Value* slice(Builder& b, Value* x, const Shape& starts, const Shape& sizes,
             ArrayRef<int64_t> steps) {
  Attrs attrs{{"starts", starts}, {"sizes", sizes}};
  Ints neededSteps(steps);
  for (auto [step, size] : llvm::zip(neededSteps, sizes)) step = size.most() > 1 ? step : 1;
  if (!allAre(neededSteps, 1)) {
    attrs.set(attr::steps, neededSteps);
  } else if (allAre(starts, 0) && sizes == x->shape()) {
    return x;
  }
  return b.create(ops::Slice, x, std::move(attrs));
}

Value* sliceAxis(Builder& b, Value* x, int64_t axis, Extent start, Extent size, int64_t step) {
  require(axis >= 0 && axis < x->rank(), "axis ", axis, " is out of range for ", x->type());
  Shape starts(x->rank(), 0), sizes = x->shape();
  Ints steps(x->rank(), 1);
  starts[axis] = start;
  sizes[axis] = size;
  steps[axis] = step;
  return slice(b, x, starts, sizes, steps);
}

Value* concat(Builder& b, ArrayRef<Value*> parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : b.create(ops::Concat, parts, {{"axis", axis}});
}

Value* pad(Builder& b, Value* x, const Shape& before, const Shape& after, Value* value) {
  if (allAre(before, 0) && allAre(after, 0)) return x;
  return b.create(ops::Pad, {x, value}, {{"before", before}, {"after", after}});
}

Value* gather(Builder& b, Value* x, Value* indices, int64_t axis) {
  Value* flat = reshape(b, indices, {indices->elements()});
  Value* gathered = b.create(ops::Gather, {x, flat}, {{"axis", axis}});
  Shape shape = x->shape();
  shape.insert(shape.erase(shape.begin() + axis), indices->shape().begin(), indices->shape().end());
  return reshape(b, gathered, shape);
}

Value* skipReshapes(Value* value) {
  while (const Op* op = value->producer(ops::Reshape)) value = op->operand(0);
  return value;
}

std::optional<int64_t> axisAfterReshape(const Shape& from, int64_t axis, const Shape& to) {
  for (int64_t i = 0; i < std::ssize(to); ++i) {
    if (to[i] == from[axis] && product(to.takeFront(i)) == product(from.takeFront(axis))) return i;
  }
  return std::nullopt;
}

std::optional<std::vector<int64_t>> constantIndices(const Op& gather) {
  const Tensor* data = gather.operand(1)->constant();
  const Extent size = gather.operand(0)->dim(gather.get(attr::axis));
  if (!data || data->isElided() || !size.isFixed()) return std::nullopt;
  std::vector<int64_t> indices = data->ints();
  for (int64_t& index : indices) {
    if (index < -size || index >= size) return std::nullopt;
    if (index < 0) index += size;
  }
  return indices;
}

Ints stepsOf(const Op& slice) { return slice.get(attr::steps, Ints(slice.operand(0)->rank(), 1)); }

int64_t paddedSource(StringRef mode, int64_t position, int64_t size) {
  if (mode == "edge" || size == 1) return std::clamp<int64_t>(position, 0, size - 1);
  const int64_t period = mode == "wrap" ? size : 2 * (size - 1);
  const int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - phase;
}

bool keepsOrder(const Shape& shape, ArrayRef<int64_t> perm) {
  Ints moved(perm);
  llvm::erase_if(moved, [&](int64_t axis) { return shape[axis] == 1; });
  return llvm::is_sorted(moved);
}

BlockShuffle blockShuffleOf(const Op& op) {
  const bool toSpace = op.is(ops::DepthToSpace), last = op.get(attr::channelsLast);
  const int64_t block = op.get(attr::block);
  const Shape deep = permute((toSpace ? op.operand(0) : op.result())->shape(), logicalAxes(op));
  enum : uint8_t { Batch, Channel, Row, Column, BlockRow, BlockColumn };
  const Shape sizes{deep[0], deep[1] / (block * block), deep[2], deep[3], block, block};
  const Ints depth = op.get(attr::mode) == "dcr" ? Ints{BlockRow, BlockColumn, Channel}
                                                 : Ints{Channel, BlockRow, BlockColumn};
  Ints from{Batch, Row, Column}, to{Batch, Row, BlockRow, Column, BlockColumn};
  from.insert(last ? from.end() : from.begin() + 1, depth.begin(), depth.end());
  to.insert(last ? to.end() : to.begin() + 1, Channel);
  if (!toSpace) std::swap(from, to);
  return {permute(sizes, from), permute(inversePerm(from), to)};
}

}  // namespace ingot
