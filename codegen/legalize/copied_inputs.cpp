// Float convolutions that run faster on a rearranged input.
#include "codegen/layer/layer.h"
#include "codegen/legalize/rules.h"
#include "compiler/ops/channel_lookup.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

// The op's convolution, fused or not, if a copy of its input could pay.
const Op* floatConvOf(const Op& op, const PassContext& context) {
  if (context.target.isMicrocontroller) return nullptr;
  const Layer layer(op);
  const bool suits = layer.is(ops::Conv) && !layer.isOpen() &&
                     layer.anchor->get(attr::channelsLast) &&
                     layer.input()->dtype() == DType::F32 && layer.input(1)->constant();
  // A copy would come between the layer and the lookup that is to be its prologue.
  return suits && !layer.input()->producer(ops::ChannelLookup) ? layer.anchor : nullptr;
}

Value* inputOf(const Op& op) { return const_cast<Value*>(Layer(op).input()); }

// The same layer, with another input and other attributes for its anchor.
Value* withInput(Builder& b, const Op& op, Value* input, const Attrs& attrs) {
  Values operands(op.operands());
  if (!op.is(ops::Fused)) {
    operands[0] = input;
    return b.create(op.def(), operands, attrs);
  }
  Regions regions = cloneRegions(op);
  Graph& region = *regions[0];
  Op& anchor = region.ops().front();
  Builder inner(anchor);
  operands.push_back(input);
  anchor.result()->replaceAllUsesWith(
      withInput(inner, anchor, region.addInput(input->type()), attrs));
  region.erase(&anchor);
  for (size_t i = operands.size(); i-- > 0;) {
    if (!region.inputs()[i]->users().empty()) continue;
    region.eraseInput(region.inputs()[i]);
    operands.erase(operands.begin() + i);
  }
  return b.createAll(ops::Fused, operands, {}, std::move(regions)).front();
}

}  // namespace

// With so few channels, testing each tap for the border would cost more than its products do.
Values lowerNarrowPadding(Builder& b, Op& op, const PassContext& context) {
  const Op* conv = floatConvOf(op, context);
  if (!conv || !conv->has(attr::pads) || conv->has(attr::groups)) return {};
  Value* x = inputOf(op);
  const Window window = Window::of(*conv);
  const bool isWide = window.taps.back() > 8;
  if (x->dim(-1) >= context.target.lanes * (isWide ? 2 : 1)) return {};
  Ints before(x->rank(), 0), after(x->rank(), 0);
  for (int64_t i = 0; i < window.rank(); ++i) {
    before[i + 1] = window.pads[i];
    after[i + 1] = window.pads[i + window.rank()];
  }
  Type padded = x->type();
  for (int64_t axis = 0; axis < x->rank(); ++axis) padded.shape[axis] += before[axis] + after[axis];
  if (padded.bytes() > context.spareBytes) return {};
  Attrs attrs = conv->attrs();
  attrs.erase(attr::pads);
  return {withInput(b, op, pad(b, x, before, after, b.scalar(DType::F32, 0)), attrs)};
}

// Repeating each channel turns a small depth multiplier into a plain depthwise convolution.
Values lowerDepthMultiplier(Builder& b, Op& op, const PassContext& context) {
  const Op* conv = floatConvOf(op, context);
  if (!conv || conv->operand(1)->dim(1) != 1 || conv->get(attr::groups) == 1) return {};
  Value* x = inputOf(op);
  const int64_t channels = conv->result()->dim(-1), multiplier = channels / x->dim(-1);
  if (multiplier == 1 || multiplier >= context.target.lanes ||
      x->type().bytes() * multiplier > context.spareBytes)
    return {};
  Ints sources = iota(channels);
  for (int64_t& source : sources) source /= multiplier;
  Attrs attrs = conv->attrs();
  attrs.set(attr::groups, channels);
  return {withInput(b, op, gather(b, x, b.indices(sources), x->rank() - 1), attrs)};
}

}  // namespace ingot
