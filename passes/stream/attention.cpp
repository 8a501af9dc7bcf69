// Streams an attention whose constant mask lets each query see a band of keys around its own.
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>

#include "compiler/ir/evaluator.h"
#include "compiler/ops/expr.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/reduction.h"
#include "passes/rewrite/axes.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rewriter.h"
#include "passes/stream/steps.h"

namespace ingot {
namespace {

// A key whose score is this far under the others' has no weight in any float.
constexpr double kHidden = 1000;
// Finite, so that a query from before the stream's start gives no NaN.
constexpr double kUnseenScore = -1e30;

bool isProduct(const Op& op) { return op.is(ops::MatMul) || op.is(ops::ScaledMatMul); }

// Matrices of `rows` by `columns`, whose element (i, j) is from the diagonal j - i - shift of x's.
Tensor byDiagonals(const Tensor& x, int64_t rows, int64_t columns, int64_t shift) {
  Shape shape = x.shape();
  const int64_t size = shape.back();
  shape.end()[-2] = rows, shape.back() = columns;
  std::vector<int64_t> offsets;
  forEachIndex({x.elements() / size / size, rows, columns}, [&](ArrayRef<int64_t> at) {
    const int64_t diagonal = std::clamp(at[2] - at[1] - shift, 1 - size, size - 1);
    offsets.push_back(at[0] * size * size + (diagonal >= 0 ? diagonal : -diagonal * size));
  });
  return takeElements(x, shape, offsets);
}

class BandedAttention {
 public:
  BandedAttention(const Op& last, AxisOf axisOf) : last_(&last), size_(last.operand(0)->dim(-1)) {
    collect(axisOf);
    require(first_ && softmax_ && axisOf(first_->operand(0)) == first_->operand(0)->rank() - 2 &&
                axisOf(first_->operand(1)) == first_->operand(1)->rank() - 1,
            "it sums over the streamed axis, and is no attention with a softmax in floats");
    measure();
  }

  StreamStep step() const {
    const auto band = [&](Value* x, int64_t fromEnd) {
      return StreamStep::Read{x, x->rank() - fromEnd, -back_, back_ + 1 + ahead_, 0};
    };
    Value* query = first_->operand(0);
    return {.axes = {last_->result()->rank() - 2},
            .reads = {{query, query->rank() - 2},
                      band(first_->operand(1), 1),
                      band(last_->operand(1), 2)},
            .build = [self = *this](StreamStep::Call& call) { return Values{self.build(call)}; }};
  }

 private:
  bool isSquare(const Value* x) const {
    return x->rank() >= 2 && x->dim(-1) == size_ && x->dim(-2) == size_;
  }

  // Finds the ops from the scores to the weights.
  void collect(AxisOf axisOf) {
    llvm::SetVector<const Op*> found;
    found.insert(last_->operand(0)->producer());
    for (size_t i = 0; i < found.size(); ++i) {
      const Op* op = found[i];
      if (!op || op->resultCount() != 1 || !isSquare(op->result()) || !take(*op)) {
        first_ = nullptr;
        return;
      }
      for (const Value* operand : op == first_ ? ArrayRef<Value*>() : op->operands()) {
        axisOf(operand) ? static_cast<void>(found.insert(operand->producer())) : takeTerm(operand);
      }
    }
    for (const Op& op : last_->graph().ops()) {
      if (found.contains(&op) && &op != first_) chain_.push_back(&op);
    }
  }

  bool take(const Op& op) {
    if (isProduct(op)) return !std::exchange(first_, &op);
    if (op.is(ops::Softmax)) {
      return op.get(attr::axis) == op.result()->rank() - 1 && !op.get(attr::log) &&
             !std::exchange(softmax_, &op);
    }
    return op.isElementwise() || op.isOneOf({&ops::Reshape, &ops::Quantize, &ops::Dequantize,
                                             &ops::Lookup, &ops::ScaledAdd, &ops::ScaledMul});
  }

  void takeTerm(const Value* term) {
    const std::optional<Tensor> data = evaluateConstant(term);
    require(data.has_value(), "its mask is no constant, so its window is not known");
    terms_[term] = *data;
    const bool isShared = term->rank() < 2 || product(term->shape().takeBack(2)) == 1;
    require(isShared || (isSquare(term) && byDiagonals(*data, size_, size_, 0).identical(*data)),
            "its mask or bias depends on more than the distance from a query to a key");
  }

  void measure() {
    llvm::DenseMap<const Value*, Tensor> known = terms_;
    known[first_->result()] = Tensor::filled(first_->result()->type(), 0);
    for (const Op* op : chain_) {
      Tensors operands;
      for (const Value* x : op->operands()) operands.push_back(known.at(x));
      known[op->result()] = evaluate(*op, operands).front();
    }
    const std::vector<double> scores = known.at(softmax_->operand(0)).doubles();
    const std::vector<double> weights = known.at(last_->operand(0)).doubles();
    const double least = *llvm::max_element(scores) - kHidden;
    const auto distanceAt = [&](int64_t i) { return i % size_ - i / size_ % size_; };
    for (const auto [i, score] : llvm::enumerate(scores)) {
      if (score < least) continue;
      back_ = std::max(back_, -distanceAt(i));
      ahead_ = std::max(ahead_, distanceAt(i));
    }
    if (std::max(back_, ahead_) == size_ - 1) {
      throw Error(
          "it attends to the whole of the sequence before or after a position",
          "only a window of bounded size can be streamed; a cache that grows takes --state");
    }
    const auto zero = static_cast<double>(last_->get(attr::inputZeros, {0, 0})[0]);
    for (const auto [i, weight] : llvm::enumerate(weights)) {
      require(weight == zero || (distanceAt(i) >= -back_ && distanceAt(i) <= ahead_),
              "it gives weight to the keys that its mask hides");
    }
  }

  Value* build(StreamStep::Call& call) const {
    Builder& b = call.b;
    const int64_t keys = back_ + call.count + ahead_;
    llvm::DenseMap<const Value*, Value*> made;
    made[first_->result()] = rebuild(b, *first_, {call.windows[0], call.windows[1]});
    for (const Op* op : chain_) {
      Values operands(op->operands());
      for (Value*& x : operands) {
        if (made.contains(x)) {
          x = made[x];
        } else if (isSquare(x)) {
          x = b.constant(byDiagonals(terms_.at(x), call.count, keys, back_));
        }
      }
      if (op == softmax_) {
        const Expr scores(b, operands[0]);
        const int64_t rank = scores->rank();
        operands[0] =
            scores
                .with(call.memory.hasBegun(b, -call.lag - back_, keys, call.count, rank - 1, rank))
                .select(scores, scores.like(kUnseenScore));
      }
      Shape shape = op->result()->shape();
      shape.end()[-2] = call.count, shape.back() = keys;
      made[op->result()] =
          op->is(ops::Reshape) ? reshape(b, operands[0], shape) : rebuild(b, *op, operands);
    }
    return rebuild(b, *last_, {made[last_->operand(0)], call.windows[2]});
  }

  const Op *last_, *first_ = nullptr, *softmax_ = nullptr;
  int64_t size_, back_ = 0, ahead_ = 0;
  std::vector<const Op*> chain_;
  llvm::DenseMap<const Value*, Tensor> terms_;
};

}  // namespace

std::optional<StreamStep> attentionStep(const Op& op, AxisOf axisOf) {
  if (!isProduct(op) || op.operands().size() != 2 || axisOf(op.operand(0)) < 0 ||
      axisOf(op.operand(1)) != op.operand(1)->rank() - 2)
    return std::nullopt;
  return BandedAttention(op, axisOf).step();
}

}  // namespace ingot
