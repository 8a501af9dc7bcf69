#include "codegen/layer/offload.h"

#include <cmath>

#include "codegen/layer/forms.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

Ints imageShapeOf(const Value* value) {
  Ints sizes = value->shape().most();
  if (sizes.size() == 4) return sizes;
  if (sizes.size() == 3) return {sizes[0], 1, sizes[1], sizes[2]};
  return {value->elements() / channelsOf(value), 1, 1, channelsOf(value)};
}

struct SumArithmetic {
  std::array<double, 2> worth{1, 1};
  std::array<int64_t, 3> zeros{};  // Of both operands, and of the result.
};
using KnownZeros = std::array<std::optional<int64_t>, 2>;

// A plain scaled_add keeps one offset for all three zero points. Any that give it serve.
std::optional<SumArithmetic> plainArithmeticOf(const Op& add, KnownZeros known) {
  const int shift = static_cast<int>(Rescale::of(add).shift);
  const Ints by = add.get(attr::multipliers);
  const int64_t one = int64_t{1} << shift;
  for (int64_t first = known[0].value_or(-128); first <= known[0].value_or(127); ++first) {
    for (int64_t second = known[1].value_or(-128); second <= known[1].value_or(127); ++second) {
      const int64_t scaled = add.get(attr::offset) - one / 2 + by[0] * first + by[1] * second;
      if (scaled % one == 0 && scaled / one >= -128 && scaled / one <= 127)
        return {{{std::ldexp(by[0], -shift), std::ldexp(by[1], -shift)},
                 {first, second, scaled / one}}};
    }
  }
  return std::nullopt;
}

std::optional<SumArithmetic> arithmeticOf(const Op& add, KnownZeros known) {
  if (add.is(ops::Add)) return SumArithmetic{};
  if (!add.has(attr::rounding)) return plainArithmeticOf(add, known);
  const Rescale rescale = Rescale::of(add);
  const Ints by = add.get(attr::multipliers), shifts = add.get(attr::shifts),
             zeros = add.get(attr::inputZeros);
  if (known[0].value_or(zeros[0]) != zeros[0] || known[1].value_or(zeros[1]) != zeros[1])
    return std::nullopt;
  const auto worth = [&](size_t i) { return rescale.worthOf({by[i], shifts[i]}); };
  const double common = std::ldexp(worth(2), sumBitsOf(DType::I8, DType::I8));
  return {{{worth(0) * common, worth(1) * common}, {zeros[0], zeros[1], rescale.zero}}};
}

}  // namespace

bool OffloadedGraph::add(const Op& op) {
  if (isMovement(op) || op.resultCount() != 1) return false;
  const Layer layer(op);
  return !layer.isOpen() && (isHandedOff(layer, *accelerator_) ? addProduct(layer) : addSum(layer));
}

bool OffloadedGraph::addProduct(const Layer& layer) {
  LayerShape shape = offerTo(*accelerator_, *layer.anchor).layer.value();
  const int64_t padding = layer.anchor->get(attr::padValue),
                zero = zeroOf(layer.input()).value_or(padding);
  if (!fits(shape.dtype) || layer.input()->constant() ||
      (zero != padding && shape.pads != Ints(4, 0)))
    return false;
  // A fully connected layer takes the pixels of its input as they are.
  const Ints in = imageShapeOf(layer.input()), out = imageShapeOf(layer.output());
  shape.batch = in[0];
  shape.input = {in[1], in[2]};
  shape.output = {out[1], out[2]};
  const size_t input = use(layer.input(), zero);
  const int64_t own = shape.dtype == DType::I8 ? Rescale::of(*layer.epilogue.front()).zero : 0;
  nodes_.push_back({layer, shape, {input}, define(layer.output(), own)});
  return true;
}

bool OffloadedGraph::addSum(const Layer& layer) {
  const Op& add = layer.anchor ? *layer.anchor : *layer.epilogue.front();
  const Type& type = layer.output()->type();
  const bool isFloatSum = add.is(ops::Add) && type.dtype == DType::F32 &&
                          (layer.epilogue.size() == 1 ||
                           (layer.epilogue.size() == 2 && isOutputStage(add, *layer.epilogue[1])));
  if (!isFloatSum && !(layer.op->is(ops::ScaledAdd) && type.dtype == DType::I8)) return false;
  const Value* terms[] = {layer.outer(add.operand(0)), layer.outer(add.operand(1))};
  // One scale could not suit two sums.
  const auto suits = [&](const Value* x) {
    return x->type() == type && !x->constant() &&
           !(made_.contains(x) && operands_[placeOf(x)].summedInto);
  };
  const KnownZeros known{zeroOf(terms[0]), zeroOf(terms[1])};
  const int64_t channels = channelsOf(layer.output());
  const LayerShape shape{
      .kind = LayerKind::Add, .dtype = type.dtype, .inChannels = channels, .outChannels = channels};
  if (!llvm::all_of(terms, suits) || terms[0] == terms[1] || (!known[0] && !known[1]) ||
      !offerTo(*accelerator_, shape).layer)
    return false;
  const std::optional<SumArithmetic> sum = arithmeticOf(add, known);
  if (!sum || sum->worth[0] <= 0 || sum->worth[1] <= 0) return false;
  const SmallVector<size_t, 2> inputs{use(terms[0], sum->zeros[0]), use(terms[1], sum->zeros[1])};
  nodes_.push_back({layer, shape, inputs, define(layer.output(), sum->zeros[2])});
  for (const auto [input, worth] : llvm::zip(inputs, sum->worth))
    operands_[input].summedInto = {nodes_.back().output, worth};
  return true;
}

double OffloadedGraph::scaleOf(size_t operand) const {
  const auto& sum = operands_[operand].summedInto;
  return sum ? sum->second * scaleOf(sum->first) : 1;
}

std::optional<int64_t> OffloadedGraph::zeroOf(const Value* value) const {
  return made_.contains(value) ? std::optional(operands_[placeOf(value)].zero) : std::nullopt;
}

size_t OffloadedGraph::use(const Value* value, int64_t zero) {
  if (made_.contains(value)) return placeOf(value);
  operands_.push_back({value, imageShapeOf(value), zero, /*isInput=*/true});
  return operands_.size() - 1;
}

size_t OffloadedGraph::define(const Value* value, int64_t zero) {
  operands_.push_back({value, imageShapeOf(value), zero});
  return made_[value] = operands_.size() - 1;
}

}  // namespace ingot
