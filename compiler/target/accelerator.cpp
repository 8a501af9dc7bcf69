#include "compiler/target/accelerator.h"

#include "compiler/ops/elementwise.h"
#include "compiler/ops/macs.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

// A one-dimensional convolution has one row.
Ints inTwoDimensions(ArrayRef<int64_t> values, int64_t forRows = 1) {
  return values.size() == 2 ? Ints(values) : Ints{forRows, values[0]};
}

LayerShape shapeOf(const Op& op) {
  const Value *x = op.operand(0), *weights = op.operand(1);
  LayerShape layer{.dtype = x->dtype(), .macs = macsOf(op)};
  if (op.is(ops::MatMul)) {
    layer.kind = LayerKind::FullyConnected;
    layer.batch = product(x->shape().dropBack());
    layer.inChannels = weights->dim(0);
    layer.outChannels = weights->dim(1);
    return layer;
  }
  const Window window = Window::of(op);
  layer.batch = x->dim(0);
  layer.inChannels = x->dim(window.channelAxis());
  layer.outChannels = weights->dim(0);
  layer.groups = op.get(attr::groups);
  if (layer.groups > 1 && layer.groups == layer.inChannels) layer.kind = LayerKind::Depthwise;
  layer.input = inTwoDimensions(window.spatialOf(x->shape()));
  layer.output = inTwoDimensions(window.spatialOf(op.result()->shape()));
  layer.kernel = inTwoDimensions(window.taps);
  layer.strides = inTwoDimensions(window.strides);
  layer.dilations = inTwoDimensions(window.dilations);
  layer.pads = inTwoDimensions(ArrayRef(window.pads).take_front(window.rank()), 0);
  layer.pads.append(inTwoDimensions(ArrayRef(window.pads).take_back(window.rank()), 0));
  return layer;
}

// Why no descriptor can stand for the op; empty if one can.
std::string whyIndescribable(const Op& op) {
  if (!op.is(ops::Conv) && !op.is(ops::MatMul)) return str("it takes no ", op.name());
  if (!llvm::all_of(op.operands().drop_front(), [](const Value* x) { return x->constant(); })) {
    return "the weights are not plain constants";
  }
  if (op.operand(1)->dtype() == DType::I16 && isByte(op.operand(0)->dtype())) {
    return "the weights have zero points";
  }
  if (op.is(ops::MatMul)) return op.operand(1)->rank() == 2 ? "" : "the weights have a batch axis";
  return op.result()->rank() <= 4 ? "" : "it has more than two spatial axes";
}

std::string whyRefused(const AcceptedLayers& accepted, const LayerShape& layer) {
  if (!llvm::is_contained(accepted.types, layer.dtype)) {
    return str("it takes no ", nameOf(layer.kind), " in ", layer.dtype);
  }
  for (const auto& [constraint, limit] : accepted.constraints) {
    for (const int64_t value : constraint->valuesOf(layer)) {
      using enum Constraint::Bound;
      const bool holds = constraint->bound == AtMost    ? value <= limit
                         : constraint->bound == AtLeast ? value >= limit
                                                        : value % limit == 0;
      if (holds) continue;
      return str(constraint->measure, " is ", value, ", and ", constraint->key, " is ", limit);
    }
  }
  return "";
}

}  // namespace

ArrayRef<Constraint> allConstraints() {
  using enum Constraint::Bound;
  constexpr auto kChannels = [](const LayerShape& x) { return Ints{x.inChannels, x.outChannels}; };
  static const Constraint constraints[] = {
      {"max_kernel", "a side of the kernel", AtMost, [](const LayerShape& x) { return x.kernel; }},
      {"max_stride", "a stride", AtMost, [](const LayerShape& x) { return x.strides; }},
      {"max_dilation", "a dilation", AtMost, [](const LayerShape& x) { return x.dilations; }},
      {"max_groups", "the group count", AtMost, [](const LayerShape& x) { return Ints{x.groups}; }},
      {"max_channels", "a channel count", AtMost, kChannels},
      {"channel_multiple", "a channel count", MultipleOf, kChannels},
      {"min_macs", "the MAC count", AtLeast, [](const LayerShape& x) { return Ints{x.macs}; }},
  };
  return constraints;
}

Verdict offerTo(const Accelerator& accelerator, const Op& op) {
  const std::string refusal = whyIndescribable(op);
  return refusal.empty() ? offerTo(accelerator, shapeOf(op)) : Verdict{std::nullopt, refusal};
}

Verdict offerTo(const Accelerator& accelerator, const LayerShape& layer) {
  std::string refusal = str("it takes no ", nameOf(layer.kind));
  for (const AcceptedLayers& accepted : accelerator.accepted) {
    if (accepted.kind != layer.kind) continue;
    refusal = whyRefused(accepted, layer);
    if (refusal.empty()) return {layer};
  }
  return {std::nullopt, refusal};
}

bool isOutputStage(const Op& anchor, const Op& op) {
  if (op.operands().empty() || op.operand(0) != anchor.result()) return false;
  if (op.is(ops::Requantize)) return op.operand(1)->constant() && op.result()->dtype() == DType::I8;
  if (!op.is(ops::Clip)) return op.is(ops::Relu);
  const std::optional<double> low = op.operand(1)->splat(), high = op.operand(2)->splat();
  return low && high && *low < *high;
}

}  // namespace ingot
