#include "compiler/tflite/parts/lstm_cell.h"

#include "compiler/tflite/parts/curves.h"
#include "compiler/tflite/parts/products.h"

namespace ingot::tflite {
namespace {

using namespace quantized;

enum Gate : uint8_t { Input, Forget, Candidate, Output };

// What both kinds of cell know.
struct Layer {
  Node& n;
  LstmInputs at;

  size_t weights(Gate gate) const { return at.weights + gate; }
  size_t recurrent(Gate gate) const { return at.weights + 4 + gate; }
  size_t peephole(Gate gate) const {
    return gate == Candidate ? LstmInputs::kNone : at.weights + 8 + std::min<size_t>(gate, 2);
  }
  size_t bias(Gate gate) const { return at.weights + 11 + gate; }
  size_t projection() const { return at.weights + 15; }
  size_t norm(Gate gate) const { return at.norms + gate; }
  // A norm adds the bias after itself.
  Value* firstBias(Gate gate) const {
    return n.has(norm(gate)) ? nullptr : n.optionalInput(bias(gate));
  }
};

struct FloatCell : Layer {
  Expr projected(Gate gate, InputAt sequenceOf) const {
    Expr sum = timesRows(sequenceOf(at.x), n.input(weights(gate)));
    if (n.has(at.secondWeights + gate))
      sum = sum + timesRows(sequenceOf(at.secondX), n.input(at.secondWeights + gate));
    return firstBias(gate) ? plusBias(sum, firstBias(gate)) : sum;
  }
  Expr opened(Gate gate, Expr x, Expr h, Expr c, InputAt input) const {
    Expr sum = timesRows(h, input(recurrent(gate))) + x;
    if (n.has(peephole(gate))) sum = sum + c * input(peephole(gate));
    if (n.has(norm(gate))) {
      sum = normalized(sum, "layer", {1}, 1e-8) * input(norm(gate));
      if (n.has(bias(gate))) sum = plusBias(sum, input(bias(gate)));
    }
    return gate == Candidate ? squashed(sum) : sum.apply(ops::Sigmoid);
  }
  static Expr complement(Expr gate) { return gate.like(1) - gate; }
  Expr updated(Expr c, Expr forget, Expr input, Expr candidate) const {
    return clipped(forget * c + input * candidate, "cell_clip");
  }
  Expr shown(Expr c, Expr output, InputAt input) const {
    const Expr h = output * squashed(c);
    if (!n.has(projection())) return h;
    const Expr y = timesRows(h, input(projection()));
    return clipped(n.has(projection() + 1) ? plusBias(y, input(projection() + 1)) : y, "proj_clip");
  }

  Expr squashed(Expr x) const { return activation(x, n.word("fused_activation_function", "NONE")); }
  Expr clipped(Expr x, StringRef option) const {
    const double limit = n.real(option, 0);
    return limit > 0 ? x.clip(-limit, limit) : x;
  }
};

Expr saturated(Expr x) { return x.clip(INT16_MIN, INT16_MAX); }

// Gates are i32 with 12 fraction bits before their function, and with 15 after it. The Micro
// kernels, which alone take i16 inputs, have other functions and round their products twice.
struct IntegerCell : Layer {
  bool isMicro = n.arithmetic() == Arithmetic::TfLiteMicro || n.input(at.x)->dtype() == DType::I16;
  Scaled hidden = scaledOf(n, at.states);
  double cellScale = scaledOf(n, at.states + 1).scale;
  int64_t cellExponent = std::llround(std::log2(std::fmax(cellScale, 0x1p-64)));

  void check() const {
    require(n.input(at.states + 1)->dtype() == DType::I16 && cellExponent >= -15 &&
                cellExponent <= -9 &&
                std::abs(std::log2(cellScale) - static_cast<double>(cellExponent)) < 1e-3,
            "its cell must be i16, with a scale that is a power of two from 2^-15 to 2^-9");
    require(n.source().stated->inner.size() <= 5, "its gates have 8 bits, where ingot takes 16");
  }
  Expr projected(Gate gate, InputAt sequenceOf) const {
    const Expr steps = product(sequenceOf(at.x), scaledOf(n, at.x), n.input(weights(gate)),
                               weights(gate), firstBias(gate), scaleOf(gate));
    return saturated(steps).to(DType::I16);
  }
  Expr opened(Gate gate, Expr x, Expr h, Expr c, InputAt input) const {
    const Expr own =
        product(h, hidden, input(recurrent(gate)), recurrent(gate), nullptr, scaleOf(gate));
    Expr sum = saturated((isMicro ? saturated(own) : own) + x.to(DType::I32));
    if (n.has(peephole(gate))) {
      const double scale =
          std::ldexp(scaledOf(n, peephole(gate)).scale, static_cast<int>(cellExponent));
      sum = saturated(sum + multiplied(c.to(DType::I32) * input(peephole(gate)).to(DType::I32),
                                       Multiplier::of(scale / scaleOf(gate))));
    }
    if (n.has(norm(gate))) sum = normed(sum, gate, input);
    if (gate == Candidate) return tanh(sum, 3);
    return isMicro ? tableSigmoid(sum * 3) : fixedSigmoid(sum.to(DType::I16), 3).to(DType::I32);
  }
  static Expr complement(Expr gate) { return gate.like(INT16_MAX) - gate; }
  Expr updated(Expr c, Expr forget, Expr input, Expr candidate) const {
    const Expr kept = forget * c.to(DType::I32), fresh = input * candidate;
    const Expr sum = isMicro ? saturated(multiplied(kept, Multiplier::of(0x1p-15))) +
                                   saturated(multiplied(fresh, Multiplier::of(0x1p-30 / cellScale)))
                             : roundingShift(kept, 15) + roundingShift(fresh, 30 + cellExponent);
    return clipped(sum, "cell_clip", cellScale, DType::I16);
  }
  Expr shown(Expr c, Expr output, InputAt input) const {
    const Expr both = output * tanh(c.to(DType::I32), 15 + cellExponent);
    const DType dtype = hidden.integers->dtype();
    const auto narrow = [&](Expr steps, int64_t zero) {
      return narrowed(steps, Rescale::to(dtype, zero), dtype);
    };
    if (isMicro && !n.has(projection()))
      return narrow(multiplied(both, Multiplier::of(0x1p-30 / hidden.scale)), hidden.zero);
    Scaled inner = innerOf(4);
    const Expr steps = multiplied(both, Multiplier::of(0x1p-30 / inner.scale));
    if (!n.has(projection())) return narrow(steps, inner.zero);
    // The reference takes this zero point away where it would be added, and then adds it.
    inner.zero = -inner.zero;
    const Expr y = product(narrow(steps, inner.zero), inner, input(projection()), projection(),
                           input(projection() + 1), hidden.scale);
    return clipped(y + hidden.zero, "proj_clip", scaledOf(statedOutput(n)).scale, dtype);
  }

  Scaled innerOf(size_t index) const {
    const std::vector<StatedTensor>& inner = n.source().stated->inner;
    require(index < inner.size(), "it lacks the scales of its intermediate tensors");
    return scaledOf(inner[index]);
  }
  double scaleOf(Gate gate) const { return n.has(norm(gate)) ? innerOf(gate).scale : 0x1p-12; }
  // In steps of `scale`.
  Expr product(Expr x, const Scaled& form, Expr matrix, size_t index, Value* bias,
               double scale) const {
    const double worth = form.scale * scaledOf(n, index).scale / scale;
    return stepsOf(denseSums(x, form.zero, matrix, bias), 0, {worth},
                   x->dtype() == DType::I8 ? Rescaling::Twice : Rescaling::Short);
  }
  Expr tanh(Expr x, int64_t bits) const {
    if (!isMicro) return fixedTanh(x.to(DType::I16), bits).to(DType::I32);
    return tableTanh(bits >= 3 ? x * (3 << (bits - 3))
                               : shiftedRight(x * 3 + (1 << (2 - bits)), 3 - bits));
  }
  Expr clipped(Expr x, StringRef option, double scale, DType dtype) const {
    const double limit = std::trunc(std::fmin(
        static_cast<float>(n.real(option, 0)) / static_cast<float>(scale), highestOf(dtype)));
    return (limit > 0 ? x.clip(-limit, limit) : x.clip(lowestOf(dtype), highestOf(dtype)))
        .to(dtype);
  }
  Expr normed(Expr x, Gate gate, InputAt input) const {
    const int64_t count = x->dim(1);
    require(count > 0 && n.has(bias(gate)), "its norm has no bias, or no elements");
    const auto scale = static_cast<float>(scaledOf(n, norm(gate)).scale);
    const Expr wide = x.to(DType::I64), mean = reduced(wide, "sum", {1}) * 1024 / count;
    const Expr variance =
        ((reduced(wide * wide, "sum", {1}) * ((1 << 20) / count) - mean * mean) / (1 << 20))
            .to(DType::I32);
    const Normalized inverse = inverseRootOf(
        (variance < 1).select(x.like(std::fmax(1, std::trunc(10000 * scale))), variance));
    const Expr unit = multiplied(x * 1024 - mean.to(DType::I32), inverse.fraction, inverse.shift);
    const Expr y = unit * input(norm(gate)).to(DType::I32) + input(bias(gate));
    return saturated(multiplied(roundingShift(y, 10), Multiplier::of(scale * 4096.0)));
  }
};

template <class Cell>
Exprs run(const Cell& cell, InputAt sequenceOf, bool reverse) {
  Node& n = cell.n;
  // Without a gate of its own, the input gets what the forget gate leaves.
  const bool isCoupled = !n.has(cell.weights(Input));
  Exprs sequences;
  for (const Gate gate : {Output, Candidate, Forget, Input}) {
    if (gate == Input && isCoupled) break;
    require(n.has(cell.recurrent(gate)), "input ", cell.recurrent(gate), " is missing");
    sequences.push_back(cell.projected(gate, sequenceOf));
  }
  const Shape perExample{sequences[0]->dim(1), -1};
  const Expr given[] = {n.input(cell.at.states), n.input(cell.at.states + 1)};
  Exprs made = overSteps(
      n, sequences, {reshapedToFit(given[0], perExample), reshapedToFit(given[1], perExample)},
      reverse, [&](const Exprs& rows, const Exprs& states, InputAt input) {
        const auto open = [&](Gate gate, Expr c) {
          return cell.opened(gate, rows[Output - gate], states[0], c, input);
        };
        const Expr forget = open(Forget, states[1]);
        const Expr admitted = isCoupled ? cell.complement(forget) : open(Input, states[1]);
        const Expr c = cell.updated(states[1], forget, admitted, open(Candidate, states[1]));
        return Exprs{cell.shown(c, open(Output, c), input), c};
      });
  for (const int i : {0, 1}) made[i + 1] = reshaped(made[i + 1], given[i]->shape());
  return made;
}

}  // namespace

Exprs lstm(Node& n, const LstmInputs& at, InputAt sequenceOf, bool reverse) {
  if (!isQuantized(n, at.x)) return run(FloatCell{{n, at}}, sequenceOf, reverse);
  const IntegerCell cell{{n, at}};
  cell.check();
  return run(cell, sequenceOf, reverse);
}

}  // namespace ingot::tflite
