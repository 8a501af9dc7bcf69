#include "codegen/legalize/at_bounds.h"

#include <llvm/ADT/DenseMap.h>
#include "codegen/layer/layer.h"
#include "compiler/ops/attention.h"
#include "compiler/ops/bitcast.h"
#include "compiler/ops/blocks.h"
#include "compiler/ops/channel_lookup.h"
#include "compiler/ops/control.h"
#include "compiler/ops/detection.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/interpolate.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/ordering.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/scaled_norm.h"
#include "compiler/ops/signal.h"
#include "compiler/ops/sizes.h"
#include "compiler/ops/trees.h"
#include "compiler/ops/window.h"

namespace ingot {

namespace {

// A tile of Winograd's mixes inputs that lie this many taps past a window.
constexpr int64_t kMostTapsPastWindow = 4;

// As enlarge() gives it, and never an input of the model itself, whose strides may be open.
Value* laidOut(Builder& b, Value* x, const Shape& shape) {
  return x->type().isFixed() ? enlarge(b, x, shape)
                             : b.create(ops::Enlarge, x, {{attr::shape.name, shape}});
}

Value* atBounds(Builder& b, Value* x) { return laidOut(b, x, x->shape().most()); }

Shape with(Shape shape, int64_t axis, Extent size) {
  shape[axis < 0 ? axis + std::ssize(shape) : axis] = size;
  return shape;
}

Value* openAlong(Builder& b, Value* x, int64_t axis) {
  return laidOut(b, x, with(x->shape().most(), axis, x->dim(axis)));
}

// The frame, but for the axes along which `x` repeats.
Shape within(const Shape& frame, const Value* x) {
  Shape shape = frame.takeBack(x->rank());
  for (auto [size, own] : llvm::zip(shape, x->shape())) size = own == 1 ? own : size;
  return shape;
}

Value* matricesIn(Builder& b, const Shape& frame, Value* x, Extent rows, Extent columns,
                  Value* fill = nullptr) {
  const Shape shape = with(with(within(frame, x), -2, rows), -1, columns);
  return fill ? enlarge(b, x, shape, fill) : laidOut(b, x, shape);
}

Value* windowInput(Builder& b, const Op& op, Value* x) {
  const Window window = Window::of(op);
  Ints margins(x->rank(), 0);
  for (int64_t i = 0; i < window.rank(); ++i) {
    if (x->dim(window.spatialAxis(i)).isFixed()) continue;
    const bool mixes =
        op.is(ops::Conv) && isFloat(x->dtype()) && window.taps[i] > 2 && window.strides[i] == 1;
    margins[window.spatialAxis(i)] =
        window.pads[i + window.rank()] + mixes * kMostTapsPastWindow * window.dilations[i];
  }
  if (*llvm::max_element(margins) == 0) return atBounds(b, x);
  Value* fill =
      op.get(attr::kind, "") == "max"
          ? b.constant(identityOf("max", x->dtype()))
          : b.scalar(x->dtype(), op.get(op.is(ops::Conv) ? attr::padValue : attr::inputZero));
  return enlarge(b, x, x->shape().most(), fill, margins);
}

// Only the float kernel takes its depth at run time.
void boundFactors(Builder& b, const Shape& frame, Values& x) {
  Extent depth = needEqual(x[0]->dim(-1), x[1]->dim(-2)).value();
  Value* zeros[2] = {};
  if (!depth.isFixed() && x[0]->dtype() != DType::F32) {
    depth = depth.most();
    for (const int i : {0, 1}) zeros[i] = b.scalar(x[i]->dtype(), 0);
  }
  x[0] = matricesIn(b, frame, x[0], frame.end()[-2], depth, zeros[0]);
  x[1] = matricesIn(b, frame, x[1], depth, frame.back(), zeros[1]);
  if (x.size() == 3) x[2] = laidOut(b, x[2], {frame.back()});
}

void boundAttention(Builder& b, const Shape& frame, Values& x) {
  const Extent keys = needEqual(x[1]->dim(-1), x[2]->dim(-2)).value();
  const int64_t depth = needEqual(x[0]->dim(-1), x[1]->dim(-2)).value();
  x[0] = matricesIn(b, frame, x[0], frame.end()[-2], depth);
  x[1] = matricesIn(b, frame, x[1], depth, keys);
  x[2] = matricesIn(b, frame, x[2], keys, frame.back());
  for (Value*& term : llvm::drop_begin(x, kFirstAttentionTerm))
    term = laidOut(b, term, within(with(frame, -1, keys), term));
}

// `frame` is the bounds of the result.
Values boundedOperands(Builder& b, const Op& op, Values x, const Shape& frame) {
  using namespace ops;
  if (op.is(Requantize)) return {laidOut(b, x[0], frame), x[1]};
  if (op.is(BiasAdd)) {
    return {laidOut(b, x[0], frame),
            laidOut(b, x[1], x[1]->dim(0) == 1 ? x[1]->shape() : Shape{frame[op.get(attr::axis)]})};
  }
  if (op.is(Conv) || op.is(Pool)) {
    x[0] = windowInput(b, op, x[0]);
  } else if (op.is(MatMul)) {
    boundFactors(b, frame, x);
  } else if (op.is(Attention)) {
    boundAttention(b, frame, x);
  } else if (op.is(Reduce)) {
    x[0] = op.get(attr::axes).empty() ? atBounds(b, x[0])
                                      : openAlong(b, x[0], op.get(attr::axes).front());
  } else if (op.isOneOf({&ArgReduce, &Cumulate, &ScaledSoftmax, &Gather, &Scatter})) {
    const int64_t axis = op.get(attr::axis);
    x[0] = openAlong(b, x[0], axis);
    if (op.is(Gather) || op.is(Scatter)) x[1] = openAlong(b, x[1], 0);
    if (op.is(Scatter)) x[2] = laidOut(b, x[2], with(x[0]->shape(), axis, x[1]->dim(0)));
  } else if (op.is(BlockGather)) {
    x[0] = openAlong(b, x[0], 0);
  } else if (op.is(RoiAlign)) {
    x = {laidOut(b, x[0], with(x[0]->shape(), 1, frame[1])), laidOut(b, x[1], {x[2]->dim(0), 4}),
         openAlong(b, x[2], 0)};
  } else if (op.is(SuppressBoxes)) {
    x[1] = enlarge(b, x[1], x[1]->shape().most(), b.constant(identityOf("max", DType::F32)));
    x[0] = laidOut(b, x[0], {x[1]->dim(0), x[1]->dim(2), 4});
  } else if (keepsPositions(op) && !op.isOneOf({&Lookup, &Interpolate})) {
    for (Value*& operand : x) operand = laidOut(b, operand, within(frame, operand));
  } else {
    require(op.isOneOf({&Softmax, &Norm, &GroupNorm, &Resize, &ScaledResize, &Dft, &Stft, &Bitcast,
                        &Lookup, &Interpolate, &ScaledNorm, &ChannelLookup, &WalkTrees, &Guard,
                        &BlockMatMul}) ||
                (op.is(TopK) && x[0]->dim(op.get(attr::axis)).isFixed()),
            "it takes only fixed sizes");
    x[0] = atBounds(b, x[0]);
  }
  return x;
}

Value* fusedAtBounds(Builder& b, const Op& op) {
  llvm::DenseMap<const Value*, Value*> outside;
  for (const auto [input, operand] : llvm::zip(op.region().inputs(), op.operands()))
    outside[input] = operand;
  Shape frame = op.result()->shape().most();
  SmallVector<Op*> members;
  for (const Op& member : op.region().ops()) {
    Values operands;
    for (Value* operand : member.operands())
      operands.push_back(operand->constant() ? operand : outside.at(operand));
    b.origins = member.origins;
    Value* result =
        b.create(member.def(), boundedOperands(b, member, operands, frame), member.attrs());
    frame = result->shape();
    outside[member.result()] = result;
    members.push_back(result->producer());
  }
  b.origins = op.origins;
  return outline(members);
}

// It takes and gives each value at its bounds.
std::unique_ptr<Graph> regionAtBounds(const Graph& region, const Origins& origins) {
  auto bounded = std::make_unique<Graph>();
  Builder b(*bounded);
  b.origins = origins;
  Values inputs;
  for (const Value* input : region.inputs())
    inputs.push_back(shrink(b, bounded->addInput(input->type().most()), input->shape()));
  Values outputs = inlineGraph(region, inputs, *bounded);
  for (Value*& output : outputs) output = atBounds(b, output);
  bounded->setOutputs(outputs);
  return bounded;
}

Values controlAtBounds(Builder& b, const Op& op) {
  Values operands;
  for (Value* operand : op.operands()) operands.push_back(atBounds(b, operand));
  Regions regions;
  for (const auto& region : op.regions()) regions.push_back(regionAtBounds(*region, op.origins));
  return b.createAll(op.def(), operands, op.attrs(), std::move(regions));
}

}  // namespace

Values computeAtBounds(Builder& b, Op& op, const PassContext&) {
  b.folds = false;
  Values results;
  if (op.is(ops::Fused)) {
    results = {fusedAtBounds(b, op)};
  } else if (!op.regions().empty()) {
    results = controlAtBounds(b, op);
  } else {
    results = b.createAll(
        op.def(), boundedOperands(b, op, Values(op.operands()), op.result()->shape().most()),
        op.attrs());
  }
  for (auto [result, open] : llvm::zip(results, op.results()))
    result = shrink(b, result, open->shape());
  return results;
}

}  // namespace ingot
