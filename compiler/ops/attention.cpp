#include "compiler/ops/attention.h"

#include <cmath>

#include "compiler/ops/indexing.h"
#include "compiler/ops/matrix_product.h"
#include "compiler/ops/movement.h"

namespace ingot {
namespace {

Types inferAttention(const Op& op) {
  const Value *query = op.operand(0), *key = op.operand(1), *value = op.operand(2);
  Shape batch;
  for (const auto [index, operand] : llvm::enumerate(op.operands())) {
    const bool isHalfCache = operand->dtype() == DType::F16 && (index == 1 || index == 2) &&
                             operand->rank() >= 2 &&
                             operand->dim(index == 1 ? -2 : -1) % kHalfCacheGrain == 0;
    require((operand->dtype() == DType::F32 || isHalfCache) && operand->rank() == query->rank() &&
                operand->rank() >= 2 && operand->elements() != 0,
            "its operands must be f32 matrices of one rank, and not empty");
    batch = broadcastShapes(batch, operand->shape().dropBack(2));
  }
  require(needEqual(query->dim(-1), key->dim(-2)) && needEqual(key->dim(-1), value->dim(-2)),
          "cannot multiply ", query->type(), " by ", key->type(), " by ", value->type());
  const Shape scores{query->dim(-2), key->dim(-1)};
  const ArrayRef<Value*> terms = op.operands().drop_front(kFirstAttentionTerm);
  require(op.get(attr::masks).size() == terms.size(), "masks needs a number for each term");
  for (const auto [term, kind] : llvm::zip(terms, op.get(attr::masks))) {
    require(kind >= 0 && kind <= static_cast<int64_t>(AttentionTerm::FirstKey),
            "masks has numbers from 0 to 3");
    require(!isLimit(static_cast<AttentionTerm>(kind)) || term->dim(-1) == 1, "the limit ",
            term->type(), " has more than one number for a query");
    require(std::ranges::equal(
                term->shape().takeBack(2), scores,
                [](Extent own, Extent size) { return own == 1 || needEqual(own, size); }),
            "the term ", term->type(), " does not fit the scores");
  }
  batch.append({query->dim(-2), value->dim(-1)});
  return {Type{DType::F32, batch}};
}

void normalize(llvm::MutableArrayRef<double> row, bool zeroesNans) {
  double largest = -INFINITY, sum = 0;
  for (const double x : row) largest = std::fmax(largest, x);
  for (double& x : row) sum += x = std::exp(x - largest);
  for (double& x : row) x = zeroesNans && std::isnan(sum) ? 0 : x / sum;
}

Tensors evaluateAttention(const Op& op, ArrayRef<Tensor> operands) {
  const Type& type = op.result()->type();
  const int64_t queries = op.operand(0)->dim(-2), depth = op.operand(0)->dim(-1);
  const int64_t keys = op.operand(1)->dim(-1), width = op.result()->dim(-1);
  std::vector<std::vector<double>> data;
  std::vector<Ints> strides;
  for (const Tensor& operand : operands) {
    data.push_back(operand.doubles());
    strides.push_back(broadcastStrides(operand.shape(), type.rank()));
  }
  const SmallVector<AttentionTerm> kinds = termsOf(op);
  std::vector<double> results(type.elements());
  double* result = results.data();
  forEachIndex(type.shape.dropBack(2), [&](ArrayRef<int64_t> matrix) {
    const auto start = [&](size_t i) {
      return data[i].data() + offsetOf(matrix, ArrayRef(strides[i]).drop_back(2));
    };
    std::vector<double> scores(queries * keys);
    multiplyMatrices(start(0), start(1), scores.data(), queries, depth, keys);
    for (double& score : scores) score *= op.get(attr::scale);
    std::vector<bool> isHidden(scores.size());
    for (const auto [index, kind] : llvm::enumerate(kinds)) {
      const size_t i = kFirstAttentionTerm + index;
      const double* terms = start(i);
      const auto offsets = stridedOffsets({queries, keys}, ArrayRef(strides[i]).take_back(2));
      for (int64_t at = 0; at < std::ssize(scores); ++at) {
        using enum AttentionTerm;
        const double term = terms[offsets[at]], key = static_cast<double>(at % keys);
        if (kind == Added) scores[at] += term;
        if (kind == Mask && term < 0) scores[at] = term;
        if ((kind == LastKey && key > term) || (kind == FirstKey && key < term))
          isHidden[at] = true;
        if (isHidden[at]) scores[at] = -INFINITY;
      }
    }
    for (int64_t row = 0; row < queries; ++row) {
      normalize(llvm::MutableArrayRef(scores).slice(row * keys, keys), op.get(attr::zeroesNans));
    }
    multiplyMatrices(scores.data(), start(2), result, queries, keys, width);
    result += queries * width;
  });
  return {Tensor::fromDoubles(type, results)};
}

Extent attentionMacs(const Op& op) {
  return product(op.result()->shape().dropBack()) * op.operand(1)->dim(-1) *
         (op.operand(0)->dim(-1) + op.result()->dim(-1));
}

}  // namespace

const OpDef ops::Attention{.name = "attention",
                           .minOperands = 3,
                           .maxOperands = kAnyCount,
                           .attrs = {{attr::scale.name, AttrKind::Real},
                                     {attr::masks.name, AttrKind::Ints},
                                     {attr::zeroesNans.name, AttrKind::Int, true}},
                           .infer = inferAttention,
                           .evaluate = evaluateAttention,
                           .macs = attentionMacs};

SmallVector<AttentionTerm> termsOf(const Op& attention) {
  SmallVector<AttentionTerm> terms;
  for (const int64_t kind : attention.get(attr::masks))
    terms.push_back(static_cast<AttentionTerm>(kind));
  return terms;
}

}  // namespace ingot
