#include "passes/fuse_attention.h"

#include "compiler/ops/attention.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/reduction.h"
#include "passes/fold.h"
#include "passes/rewrite/axes.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rewriter.h"
#include "passes/rules/rules.h"

namespace ingot {
namespace {

// With fewer, the scores are no larger than the keys, and the plain products do as well.
constexpr int64_t kLeastQueries = 4;
constexpr size_t kMostTerms = 4;

class AttentionMatch {
 public:
  // `last` is the product with the values.
  explicit AttentionMatch(Op& last) : last_(last), origins_(last.origins) {}

  bool find(int64_t highestRank) {
    Value* weights = throughReshapes(last_.operand(0));
    Op* softmax = softmaxBehind(weights);
    if (!softmax || softmax->get(attr::log) ||
        softmax->get(attr::axis) != softmax->result()->rank() - 1)
      return false;
    mergeOrigins(origins_, softmax->origins);
    Value* scores = softmax->operand(0);
    while (Value* earlier = takeStep(scores)) scores = earlier;
    first_ = soleProducer(scores, ops::MatMul);
    if (!first_ || !isPlain(*first_) || !first_->operand(0)->dim(-1).isFixed() ||
        scores->shape() != last_.operand(0)->shape() ||
        scores->dim(-1) != softmax->result()->dim(-1) ||
        (scores->type().isFixed() && scores->dim(-2) < kLeastQueries))
      return false;
    mergeOrigins(origins_, first_->origins);
    // Query heads that share their keys come as more rows, and the masks see them apart.
    frame_ = scores->shape();
    if (fitsTerms()) return true;
    const Extent rows = softmax->result()->rank() > 1 ? softmax->result()->dim(-2) : Extent(1);
    const std::optional<Extent> heads = exactQuotientOf(scores->dim(-2), rows);
    if (!heads || scores->rank() >= highestRank) return false;
    frame_.end()[-2] = rows;
    frame_.insert(frame_.end() - 2, *heads);
    return fitsTerms();
  }

  void replace() {
    Builder b(last_);
    b.origins = origins_;
    Value* query = unscaled(first_->operand(0));
    Values operands{query, unscaled(first_->operand(1)), last_.operand(1)};
    if (std::ssize(frame_) > query->rank()) {
      for (Value*& operand : operands) {
        Shape shape = operand->shape();
        const bool isQuery = &operand == operands.begin();
        if (isQuery) shape.end()[-2] = frame_.end()[-2];
        shape.insert(shape.end() - 2, isQuery ? frame_.end()[-3] : Extent(1));
        operand = reshape(b, operand, shape);
      }
    }
    Ints masks;
    for (const Term& term : llvm::reverse(terms_)) {
      Value* value = term.value;
      if (term.fill) {
        Value *fill = b.scalar(DType::F32, *term.fill), *zero = b.scalar(DType::F32, 0);
        value = b.create(ops::Select, {value, term.fillsWhereSet ? fill : zero,
                                       term.fillsWhereSet ? zero : fill});
      }
      operands.push_back(reshape(b, value, *shapeOf(term)));
      masks.push_back(static_cast<int64_t>(term.fill ? AttentionTerm::Mask : AttentionTerm::Added));
    }
    Attrs attrs{{attr::scale.name, scale_}, {attr::masks.name, masks}};
    if (zeroesNans_) attrs.set(attr::zeroesNans, 1);
    Value* result = b.create(ops::Attention, operands, attrs);
    last_.result()->replaceAllUsesWith(reshape(b, result, last_.result()->shape()));
  }

  // Constant weights are better packed.
  static bool isPlain(const Op& op) {
    return op.is(ops::MatMul) && op.operands().size() == 2 && op.result()->dtype() == DType::F32 &&
           op.operand(1)->rank() == op.operand(0)->rank() && !isWeight(op.operand(1)) &&
           op.result()->elements() != 0 && op.operand(0)->elements() != 0;
  }

 private:
  struct Term {
    Value* value;
    Shape scores;                     // As the op that brings it in sees them.
    std::optional<double> fill = {};  // With one, the value is the condition of a select.
    bool fillsWhereSet = false;
  };

  static Value* throughReshapes(Value* value) {
    while (const Op* op = soleProducer(value, ops::Reshape)) value = op->operand(0);
    return value;
  }

  // PyTorch guards its softmax with select(is_nan(p), 0, p).
  Op* softmaxBehind(Value* weights) {
    const Op* guard = soleProducer(weights, ops::Select);
    if (!guard) return soleProducer(weights, ops::Softmax);
    const Op* test = soleProducer(guard->operand(0), ops::IsNan);
    Value* guarded = guard->operand(2);
    zeroesNans_ = test && test->operand(0) == guarded && scalarOf(guard->operand(1)) == 0.0 &&
                  guarded->users().size() == 2 && guarded->shape() == weights->shape();
    return zeroesNans_ ? guarded->producer(ops::Softmax) : nullptr;
  }

  static bool leadsToProduct(const Value* value, int steps = 8) {
    const Op* op = value->producer();
    if (!op || !value->soleUser() || steps == 0) return false;
    return op->is(ops::MatMul) || llvm::any_of(op->operands(), [&](const Value* operand) {
             return operand->elements() == value->elements() && leadsToProduct(operand, steps - 1);
           });
  }

  // Gives the scores before their last op, if that is one that the attention can do.
  Value* takeStep(Value* scores) {
    const Op* op = scores->soleUser() ? scores->producer() : nullptr;
    if (!op || op->is(ops::MatMul)) return nullptr;
    Value* earlier = op->is(ops::Reshape) ? op->operand(0) : takeArithmetic(*op);
    if (earlier) mergeOrigins(origins_, op->origins);
    return earlier;
  }

  Value* takeArithmetic(const Op& op) {
    const Shape& shape = op.result()->shape();
    const ArrayRef<Value*> pair = op.operands().take_back(2);
    if (pair.size() != 2) return nullptr;
    const bool isFirst = pair[0]->shape() == shape && leadsToProduct(pair[0]);
    Value *scores = pair[!isFirst], *other = pair[isFirst];
    const std::optional<double> number = scalarOf(other);
    if (scores->shape() != shape) return nullptr;
    if (isUsualScale(number) && (op.is(ops::Mul) || (op.is(ops::Div) && isFirst))) {
      scale_ *= op.is(ops::Mul) ? *number : 1 / *number;
      return scores;
    }
    if (scale_ != 1 || terms_.size() == kMostTerms) return nullptr;
    if (op.is(ops::Add)) {
      terms_.push_back({other, shape});
    } else if (op.is(ops::Select) && number && *number < 0) {
      terms_.push_back({op.operand(0), shape, number, !isFirst});
    } else {
      return nullptr;
    }
    return scores;
  }

  Value* unscaled(Value* operand) {
    const Op* op = soleProducer(operand, ops::Mul);
    for (size_t i = 0; op && i < 2; ++i) {
      const std::optional<double> number = scalarOf(op->operand(i));
      if (!isUsualScale(number) || op->operand(1 - i)->shape() != operand->shape()) continue;
      scale_ *= *number;
      return op->operand(1 - i);
    }
    return operand;
  }

  std::optional<Shape> shapeOf(const Term& term) const {
    Shape own = term.value->shape();
    own.insert(own.begin(), term.scores.size() - own.size(), 1);
    return repeatedAlike(own, term.scores, frame_);
  }

  bool fitsTerms() const {
    return llvm::all_of(terms_, [&](const Term& term) { return shapeOf(term).has_value(); });
  }

  Op& last_;
  const Op* first_ = nullptr;
  Origins origins_;
  Shape frame_;                 // The shape of the scores in the fused op.
  SmallVector<Term, 2> terms_;  // The last comes first.
  double scale_ = 1;
  bool zeroesNans_ = false;
};

}  // namespace

void fuseAttention(Graph& graph, PassContext& context) {
  bool found = false;
  for (Op* op : snapshot(graph)) {
    if (!AttentionMatch::isPlain(*op)) continue;
    AttentionMatch match(*op);
    if (!match.find(context.target.limits.maxRank)) continue;
    match.replace();
    found = true;
  }
  if (!found) return;
  const Rules rules[] = {attentionMaskRules(), attentionCacheRules()};
  rewrite(graph, rules, context.packing, context.remarks);
  // Each layer has made its own terms out of one mask.
  mergeEqualValues(graph);
  graph.eraseDeadCode();
}

}  // namespace ingot
