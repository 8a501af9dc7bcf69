#include "codegen/layer/integer_weights.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/quantized.h"

namespace ingot {
namespace {

std::vector<int64_t> lessOffsets(llvm::MutableArrayRef<int64_t> rows, int64_t depth,
                                 int64_t (*offsetFor)(int64_t least)) {
  std::vector<int64_t> offsets;
  for (; !rows.empty(); rows = rows.drop_front(depth)) {
    offsets.push_back(offsetFor(*llvm::min_element(rows.take_front(depth))));
    for (int64_t& weight : rows.take_front(depth)) weight -= offsets.back();
  }
  return offsets;
}

}  // namespace

IntegerWeights IntegerWeights::of(const Layer& layer) {
  IntegerWeights result{.weights = *layer.input(1)->constant(), .isMatrix = layer.is(ops::MatMul)};
  if (layer.input(2)) result.bias = *layer.input(2)->constant();
  if (!layer.epilogue.empty()) result.multipliers = *layer.epilogue[0]->operand(1)->constant();
  if (const Op* add = biasAddIn(layer)) {
    // See the runtime's ThenAdding.
    const int64_t by = add->get(attr::multipliers)[1], offset = add->get(attr::offset);
    std::vector<int64_t> words;
    for (int64_t c = 0; c < result.channels(); ++c) {
      words.insert(words.end(), {result.multipliers->intAt(c),
                                 wrapped(add->operand(1)->constant()->intAt(c) * by + offset)});
    }
    result.multipliers = Tensor::fromInts({DType::I32, {result.channels(), 2}}, words);
  }
  return result;
}

Tensors IntegerWeights::all() const {
  Tensors tensors{weights};
  if (bias) tensors.push_back(*bias);
  if (multipliers) tensors.push_back(*multipliers);
  return tensors;
}

std::vector<int64_t> IntegerWeights::byChannel() const {
  if (isMatrix) return transposed(weights, {1, 0}).ints();
  const int64_t inputs = weights.shape()[1];
  return transposed(weights.reshaped({channels(), inputs, depth() / inputs}), {0, 2, 1}).ints();
}

std::vector<int64_t> IntegerWeights::biasesFor(ArrayRef<int64_t> rows, int64_t offset) const {
  std::vector<int64_t> biases = bias ? bias->ints() : std::vector<int64_t>(channels());
  for (int64_t& own : biases) {
    for (const int64_t weight : rows.take_front(depth())) own -= offset * weight;
    rows = rows.drop_front(depth());
  }
  return biases;
}

bool IntegerWeights::spanBytes() const {
  if (weights.dtype() != DType::I16) return weights.dtype() == DType::I8;
  std::vector<int64_t> rows = byChannel();
  if (llvm::any_of(rows, [](int64_t weight) { return std::abs(weight) > 255; })) return false;
  takeOffsets(rows, depth());
  return *llvm::max_element(rows) <= 127;
}

bool IntegerWeights::spanNibbles() const {
  std::vector<int64_t> rows = byChannel();
  const std::vector<int64_t> offsets = takeNibbleOffsets(rows, depth());
  return *llvm::max_element(rows) <= 15 && *llvm::min_element(offsets) >= -15;
}

bool IntegerWeights::canFold() const {
  const std::vector<int64_t> rows = byChannel();
  if (weights.dtype() != DType::I8 || llvm::is_contained(rows, INT8_MIN)) return false;
  for (int64_t c = 0; c < channels(); ++c) {
    int64_t reach = bias ? std::abs(bias->intAt(c)) : 0;
    for (const int64_t weight : ArrayRef(rows).slice(c * depth(), depth()))
      reach += 128 * std::abs(weight);
    if (reach >= 1 << 23) return false;
  }
  return true;
}

int64_t IntegerWeights::greatestNorm() const {
  const std::vector<int64_t> rows = byChannel();
  std::vector<int64_t> norms(channels());
  for (int64_t c = 0, count = depth(); c < channels(); ++c) {
    for (const int64_t weight : ArrayRef(rows).slice(c * count, count))
      norms[c] += std::abs(weight);
  }
  return *llvm::max_element(norms);
}

std::vector<int64_t> takeOffsets(llvm::MutableArrayRef<int64_t> rows, int64_t depth) {
  return lessOffsets(rows, depth, [](int64_t least) { return least + 128; });
}

std::vector<int64_t> takeNibbleOffsets(llvm::MutableArrayRef<int64_t> rows, int64_t depth) {
  return lessOffsets(rows, depth, [](int64_t least) { return std::min<int64_t>(least, 0); });
}

const Op* biasAddIn(const Layer& layer) {
  return layer.epilogue.size() > 1 && addsBias(*layer.epilogue[1]) ? layer.epilogue[1] : nullptr;
}

}  // namespace ingot
