// A dense layer's output channels run on through depthwise layers, pools, tables and adds, until
// other dense layers read them. A channel is dropped from that whole stretch if each of those
// readers ignores it, or sees a constant that its bias can take over. No result changes.

#include <llvm/ADT/IntEqClasses.h>

#include <map>

#include "compiler/ops/elementwise.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/window.h"
#include "passes/quantized/lowering.h"

namespace ingot::quantized {
namespace {

struct Span {
  int64_t low = -128, high = 127;
  bool isPoint() const { return low == high; }
};

// A convolution or a matmul with its bias_add and requantize.
struct RequantizedProduct {
  const Op *product, *biasAdd, *requantize;

  static std::optional<RequantizedProduct> endingAt(const Op& op) {
    const Op* add = op.is(ops::Requantize) ? op.operand(0)->producer(ops::BiasAdd) : nullptr;
    const Op* product = add ? add->operand(0)->producer() : nullptr;
    if (!product || !(product->is(ops::Conv) || product->is(ops::MatMul))) return std::nullopt;
    const RequantizedProduct layer{product, add, &op};
    const bool plain = product->operands().size() == 2 && product->result()->soleUser() &&
                       add->result()->soleUser() && add->operand(1)->constant() &&
                       product->operand(0)->dtype() == DType::I8 &&
                       op.result()->dtype() == DType::I8 && product->operand(1)->constant() &&
                       product->operand(1)->elements() > 0 &&
                       (product->is(ops::Conv) || product->operand(1)->rank() == 2);
    if (!plain || add->get(attr::axis) != layer.axis() || op.get(attr::axis) != layer.axis() ||
        (layer.groups() > 1 && (layer.groups() != layer.outputs() || layer.inputs() > 1))) {
      return std::nullopt;
    }
    return layer;
  }

  Value* input() const { return product->operand(0); }
  int64_t axis() const {
    return product->is(ops::Conv) ? Window::of(*product).channelAxis() : input()->rank() - 1;
  }
  int64_t groups() const { return product->get(attr::groups); }
  int64_t outputs() const { return product->result()->dim(axis()); }
  int64_t inputs() const { return input()->dim(axis()) / groups(); }
  int64_t taps() const { return product->operand(1)->elements() / outputs() / inputs(); }
  // As [outputs, inputs, taps].
  std::vector<int64_t> weights() const {
    const Tensor& stored = *product->operand(1)->constant();
    return product->is(ops::Conv) ? stored.ints() : transposed(stored, {1, 0}).ints();
  }
  // What a tap can read from a channel with this range.
  Span withPadding(Span range) const {
    if (!product->has(attr::pads)) return range;
    const int64_t padding = product->get(attr::padValue);
    return {std::min(range.low, padding), std::max(range.high, padding)};
  }
};

// What is known of a tensor in a stretch.
struct Channels {
  int64_t axis;
  unsigned stretch;
  std::vector<Span> ranges;
};

class Pruner {
 public:
  explicit Pruner(Graph& graph) : graph_(graph) {
    llvm::DenseMap<const Op*, bool> understood;
    for (const Op& op : graph.ops()) {
      if (const std::optional<RequantizedProduct> layer = RequantizedProduct::endingAt(op)) {
        understood[layer->product] = followLayer(*layer);
      } else {
        understood[&op] = followChannelwise(op);
      }
    }
    for (const auto& [value, channels] : known_) {
      const auto isUnderstood = [&](const Op* user) { return understood.lookup(user); };
      if (!llvm::all_of(value->users(), isUnderstood)) pinned_[stretchOf(value)] = true;
    }
  }

  // Later stretches first: a channel that only dropped channels read is unused too.
  int64_t choose(int64_t granule) {
    std::map<unsigned, std::vector<RequantizedProduct>, std::greater<>> readers;
    for (const RequantizedProduct& layer : readers_)
      readers[stretchOf(layer.input())].push_back(layer);
    int64_t dropped = 0;
    for (const auto& [stretch, layers] : readers) {
      if (pinned_.lookup(stretch)) continue;
      std::vector<bool> needed(layers.front().inputs());
      for (const RequantizedProduct& layer : layers) markNeeded(layer, needed);
      const int64_t count = llvm::count(needed, true);
      int64_t spare = roundUp(std::max<int64_t>(count, 1), granule) - count;
      Ints kept;
      for (int64_t c = 0; c < std::ssize(needed); ++c) {
        if (needed[c] || spare-- > 0) kept.push_back(c);
      }
      dropped += std::ssize(needed) - std::ssize(kept);
      if (kept.size() < needed.size()) kept_[stretch] = kept;
    }
    return dropped;
  }

  void rebuild() {
    std::vector<std::pair<Value*, Value*>> replacements;
    for (Op& op : graph_.ops()) {
      Builder b(op);
      const std::optional<RequantizedProduct> layer = RequantizedProduct::endingAt(op);
      if (layer && (keptOf(layer->input()) || keptOf(op.result()))) {
        narrowed_[op.result()] = rebuildLayer(b, *layer);
        if (!keptOf(op.result())) replacements.emplace_back(op.result(), narrowed_[op.result()]);
      } else if (op.resultCount() == 1 && keptOf(op.result())) {
        narrowed_[op.result()] = rebuildChannelwise(b, op);
      }
    }
    for (const auto& [old, replacement] : replacements) old->replaceAllUsesWith(replacement);
    graph_.eraseDeadCode();
  }

 private:
  const Channels* channelsOf(const Value* value) const {
    const auto found = known_.find(value);
    return found == known_.end() ? nullptr : &found->second;
  }
  unsigned stretchOf(const Value* value) const {
    return stretches_.findLeader(known_.at(value).stretch);
  }
  const Ints* keptOf(const Value* value) const {
    const auto found = channelsOf(value) ? kept_.find(stretchOf(value)) : kept_.end();
    return found == kept_.end() ? nullptr : &found->second;
  }
  Ints keptOr(const Value* value, int64_t all) const {
    return keptOf(value) ? *keptOf(value) : iota(all);
  }

  static std::vector<Span> rangesAfter(const RequantizedProduct& layer, const Channels* in) {
    const std::vector<int64_t> weights = layer.weights();
    const int64_t inputs = layer.inputs(), taps = layer.taps();
    const bool depthwise = layer.groups() > 1;
    std::vector<Span> seen(layer.input()->dim(layer.axis())), ranges;
    for (size_t c = 0; in && c < seen.size(); ++c) seen[c] = layer.withPadding(in->ranges[c]);
    const Rescale rescale = Rescale::of(*layer.requantize);
    const auto multipliers = multipliersIn(*layer.requantize->operand(1)->constant());
    for (int64_t out = 0; out < layer.outputs(); ++out) {
      int64_t low = layer.biasAdd->operand(1)->constant()->intAt(out), high = low;
      for (int64_t i = 0; i < inputs * taps; ++i) {
        const int64_t weight = weights[out * inputs * taps + i];
        const Span x = seen[depthwise ? out : i / taps];
        low += std::min(weight * x.low, weight * x.high);
        high += std::max(weight * x.low, weight * x.high);
      }
      const Multiplier multiplier = multipliers[out];
      const bool isPlain = rescale.rounding == Rounding::Plain;
      const int64_t bits =
          32 - (isPlain ? rescale.shift : std::max<int64_t>(1 - multiplier.shift, 0));
      const bool fits = llvm::isIntN(bits, low) && llvm::isIntN(bits, high);
      ranges.push_back(fits ? Span{rescale.apply(low, multiplier), rescale.apply(high, multiplier)}
                            : Span{});
    }
    return ranges;
  }

  // These say whether the op can do without some of its operands' channels.
  bool followLayer(const RequantizedProduct& layer) {
    const Channels* in = channelsOf(layer.input());
    if (in && in->axis != layer.axis()) in = nullptr;
    const bool dense = layer.groups() == 1;
    if (!in && !dense) return false;
    if (dense) stretches_.grow(++stretchCount_);
    if (dense && in) readers_.push_back(layer);
    Channels out{layer.axis(), dense ? stretchCount_ - 1 : in->stretch, rangesAfter(layer, in)};
    known_[layer.requantize->result()] = std::move(out);
    return in != nullptr;
  }

  bool followChannelwise(const Op& op) {
    const Channels* in = op.operands().empty() ? nullptr : channelsOf(op.operand(0));
    if (!in) return false;
    Channels out = *in;
    if (op.is(ops::Transpose)) {
      out.axis = inversePerm(op.get(attr::perm))[in->axis];
    } else if (op.is(ops::Reshape)) {
      const auto axis = axisAfterReshape(op.operand(0)->shape(), in->axis, op.result()->shape());
      if (!axis) return false;
      out.axis = *axis;
    } else if (op.is(ops::Lookup)) {
      for (Span& range : out.ranges) range = afterTable(*op.operand(1)->constant(), range);
    } else if (op.is(ops::Pool) && Window::of(op).channelAxis() == in->axis) {
      for (Span& range : out.ranges) range = afterPool(op, range);
    } else if (!(op.is(ops::ScaledAdd) || op.is(ops::ScaledMul)) || !joinSecond(op, out)) {
      return false;
    }
    if (op.result()->dtype() != DType::I8) return false;
    known_[op.result()] = std::move(out);
    return true;
  }

  static Span afterTable(const Tensor& table, Span range) {
    Span result{127, -128};
    for (int64_t x = range.low; x <= range.high; ++x) {
      const int64_t y = table.intAt(x & 255);
      result = {std::min(result.low, y), std::max(result.high, y)};
    }
    return result;
  }

  static Span afterPool(const Op& op, Span range) {
    const Attrs& attrs = op.attrs();
    if (attrs.has(attr::pads)) return {};
    if (attrs.get(attr::kind) == "max") return range;
    const Rescale rescale = Rescale::of(op);
    const int64_t taps = product(attrs.get(attr::window)), zero = attrs.get(attr::inputZero);
    const Multiplier multiplier = multiplierOfPool(op, taps);
    return {rescale.apply((range.low - zero) * taps, multiplier),
            rescale.apply((range.high - zero) * taps, multiplier)};
  }

  // A sum or a product takes its extremes at the corners.
  bool joinSecond(const Op& op, Channels& out) {
    const Channels* second = channelsOf(op.operand(1));
    if (!second || second->axis != out.axis || second->ranges.size() != out.ranges.size()) {
      return false;
    }
    stretches_.join(out.stretch, second->stretch);
    const auto combined = pairFunctionOf(op);
    for (auto [a, b] : llvm::zip(out.ranges, second->ranges)) {
      const auto [low, high] = std::minmax({combined(a.low, b.low), combined(a.low, b.high),
                                            combined(a.high, b.low), combined(a.high, b.high)});
      a = {low, high};
    }
    return true;
  }

  void markNeeded(const RequantizedProduct& layer, std::vector<bool>& needed) const {
    const Value* result = layer.requantize->result();
    const std::vector<int64_t> weights = layer.weights();
    const int64_t inputs = layer.inputs(), taps = layer.taps();
    std::vector<bool> read(inputs);
    for (const int64_t out : keptOr(result, layer.outputs())) {
      if (known_.at(result).ranges[out].isPoint()) continue;
      for (int64_t i = 0; i < inputs * taps; ++i) {
        if (weights[out * inputs * taps + i] != 0) read[i / taps] = true;
      }
    }
    for (const auto [c, range] : llvm::enumerate(known_.at(layer.input()).ranges)) {
      if (read[c] && !layer.withPadding(range).isPoint()) needed[c] = true;
    }
  }

  Value* current(Value* value) const {
    Value* narrowed = narrowed_.lookup(value);
    return narrowed ? narrowed : value;
  }

  static Value* taken(Builder& b, Value* constant, ArrayRef<int64_t> kept, int64_t axis) {
    return gather(b, constant, b.indices(kept), axis);
  }

  // Each dropped input counts as the least value it could have had.
  Tensor biasWithDroppedInputs(const RequantizedProduct& layer) const {
    const Tensor& stored = *layer.biasAdd->operand(1)->constant();
    if (layer.groups() > 1 || !keptOf(layer.input())) return stored;
    std::vector<Span> dropped = known_.at(layer.input()).ranges;
    for (const int64_t c : *keptOf(layer.input())) dropped[c] = {0, 0};
    std::vector<int64_t> bias = stored.ints();
    const int64_t inputs = layer.inputs(), taps = layer.taps();
    for (const auto [i, weight] : llvm::enumerate(layer.weights())) {
      bias[i / taps / inputs] += weight * dropped[i / taps % inputs].low;
    }
    return Tensor::fromInts(stored.type(), bias);
  }

  Value* rebuildLayer(Builder& b, const RequantizedProduct& layer) const {
    const Ints outputs = keptOr(layer.requantize->result(), layer.outputs());
    const int64_t outAxis = layer.product->is(ops::Conv) ? 0 : 1;
    Value* weights = taken(b, layer.product->operand(1), outputs, outAxis);
    Attrs attrs = layer.product->attrs();
    if (layer.groups() > 1) {
      attrs.set(attr::groups, std::ssize(outputs));
    } else {
      weights = taken(b, weights, keptOr(layer.input(), layer.inputs()), 1 - outAxis);
    }
    b.origins = layer.product->origins;
    Value* sums = b.create(layer.product->def(), {current(layer.input()), weights}, attrs);
    b.origins = layer.requantize->origins;
    Value* bias = taken(b, b.constant(biasWithDroppedInputs(layer), "bias"), outputs, 0);
    sums = biasAdd(b, sums, bias, layer.axis());
    return b.create(ops::Requantize, {sums, taken(b, layer.requantize->operand(1), outputs, 0)},
                    layer.requantize->attrs());
  }

  Value* rebuildChannelwise(Builder& b, const Op& op) const {
    Values operands;
    for (Value* operand : op.operands()) operands.push_back(current(operand));
    if (!op.is(ops::Reshape)) return b.create(op.def(), operands, op.attrs());
    Shape shape = op.result()->shape();
    shape[known_.at(op.result()).axis] = std::ssize(*keptOf(op.result()));
    return reshape(b, operands[0], shape);
  }

  Graph& graph_;
  llvm::DenseMap<const Value*, Channels> known_;
  llvm::IntEqClasses stretches_;
  unsigned stretchCount_ = 0;
  llvm::DenseMap<unsigned, bool> pinned_;
  std::vector<RequantizedProduct> readers_;
  llvm::DenseMap<unsigned, Ints> kept_;
  llvm::DenseMap<const Value*, Value*> narrowed_;
};

}  // namespace

int64_t dropDeadChannels(Graph& graph, int64_t granule) {
  Pruner pruner(graph);
  const int64_t dropped = pruner.choose(granule);
  if (dropped > 0) pruner.rebuild();
  return dropped;
}

}  // namespace ingot::quantized
