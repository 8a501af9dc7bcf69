// The standard's attention operators.
#include <cfloat>
#include <cmath>

#include "compiler/frontend/building.h"
#include "compiler/frontend/walk/known.h"
#include "compiler/frontend/walk/scope.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/onnx/operators.h"
#include "compiler/onnx/parts/heads.h"
#include "compiler/ops/control.h"

namespace ingot::frontend {
namespace {

// [batch, heads, steps, size], from either layout.
Expr byHead(Node& n, size_t input, StringRef headsAttr) {
  if (n.input(input)->rank() == 3) {
    return permuted(splitHeads(n.input(input), n.positive(headsAttr)), {0, 2, 1, 3});
  }
  n.ignore(headsAttr);
  return n.input(input, 4);
}

Expr scaledScores(Node& n, Expr query, Expr key) {
  const bool isExact = !n.hasAttr("scale") && query->dtype() == DType::F64 &&
                       !keepsFault(n, "rounds its scale to float");
  const double usual = 1 / std::sqrt(int64_t{query->dim(3)});
  const double scale = isExact ? usual : n.real("scale", usual);
  const DType wide = workingType(query->dtype());
  return groupedProduct(query.to(wide), permuted(key.to(wide), {0, 1, 3, 2})) * scale;
}

// The position among the keys of each query. With nonpad_kv_seqlen they are the last valid ones.
Expr queryPositions(Node& n, Extent count) {
  const Expr steps = positions(n.b, count, 2, 4);
  if (n.has(4)) return steps + n.input(4)->dim(2);
  if (!n.has(6) || keepsFault(n, "puts its queries at the start of the cache")) return steps;
  return steps - count + alongAxis(n.input(6, 1), 0, 4);
}

// Applies all masks for scores of this shape.
Expr masked(Node& n, Expr scores, const Shape& shape) {
  const Expr never = scores.like(-INFINITY), keys = positions(n.b, shape[3], 3, 4);
  if (n.has(3)) {
    Expr mask = n.inputOfRankAtLeast(3, 1);
    mask = mask->dtype() == DType::Bool ? mask.select(scores.like(0), never)
                                        : mask.to(scores->dtype());
    Shape none(mask->rank(), 0), after = none;
    if (!shape[3].isFixed() && mask->dim(-1) != 1)
      mask = sliced(mask, mask->rank() - 1, 0, smaller(mask->dim(-1), shape[3]));
    if (n.opset >= 24 || mask->dim(-1) != 1) after.back() = shape[3] - mask->dim(-1);
    scores = scores + pad(n.b, mask, none, after, never);
  }
  if (n.flag("is_causal")) scores = (keys <= queryPositions(n, shape[2])).select(scores, never);
  if (n.has(6)) scores = (keys < alongAxis(n.input(6, 1), 0, 4)).select(scores, never);
  require(needEqual(broadcastShapes(scores->shape(), shape), shape).has_value(),
          "its masks do not broadcast to ", bracketed(shape));
  return scores;
}

// Which queries the masks leave without a key; nothing if none can be.
std::optional<Expr> queriesWithoutKeys(Node& n, Expr scores) {
  if (!n.has(3) && !n.has(6)) return std::nullopt;
  const Expr bias = masked(n, filled(n.b, {scores->dtype(), {1, 1, 1, 1}}, 0), scores->shape());
  const double lowest = scores->dtype() == DType::F64 ? -DBL_MAX : -FLT_MAX;
  const Expr closed = reduced(bias, "max", {3}) < lowest;
  const std::optional<Tensor> known = knownValue(closed, n.scope().session());
  if ((known && known->splat() == 0.0) || keepsFault(n, "gives NaN for a query without keys")) {
    return std::nullopt;
  }
  return closed;
}

// Of a cache, only so many keys can count. A key that is masked stands in for none at all.
Extent validKeysOf(Node& n, Extent keys) {
  if (!n.has(6) || n.wants(3) || n.packing() == Packing::V1 || keys.least() == 0 ||
      n.input(6)->constant())
    return keys;
  const Expr longest = reduced(n.input(6, 1), "max", {0}).to(DType::I64);
  return larger(smaller(countOf(n, longest.clip(0, keys.most()), keys.most()), keys), 1);
}

Items attention(Node& n) {
  const Expr query = byHead(n, 0, "q_num_heads");
  Expr key = byHead(n, 1, "kv_num_heads"), value = byHead(n, 2, "kv_num_heads");
  if (n.has(4)) key = concatenated({n.input(4, 4), key}, 2);
  if (n.has(5)) value = concatenated({n.input(5, 4), value}, 2);
  n.ignore("softmax_precision");  // All of it is computed in f32 or wider.
  const Extent valid = validKeysOf(n, key->dim(2));
  const Expr raw = scaledScores(n, query, sliced(key, 2, 0, valid));
  const double cap = n.real("softcap", 0);
  const Expr capped = cap > 0 ? (raw / cap).apply(ops::Tanh) * cap : raw;
  const Expr scores = masked(n, capped, capped->shape());
  Expr stages[] = {raw, capped, scores, softmaxed(scores, 3)};
  const int64_t shown = n.integer("qk_matmul_output_mode", 0);
  require(shown >= 0 && shown < std::ssize(stages), "qk_matmul_output_mode is not from 0 to 3");
  Expr y =
      groupedProduct(stages[3], sliced(value, 2, 0, valid).to(raw->dtype())).to(query->dtype());
  if (const std::optional<Expr> closed = queriesWithoutKeys(n, scores)) {
    for (Expr* x : {&y, &stages[3]}) *x = closed->select(x->like(0), *x);
  }
  if (n.input(0)->rank() == 3) y = joinHeads(y);
  return {y, key, value, stages[shown].to(query->dtype())};
}

Items flexAttention(Node& n) {
  n.ignore("softmax_precision");
  Expr x = scaledScores(n, n.input(0, 4), n.input(1, 4));
  for (const StringRef modifier : {"score_mod", "prob_mod"}) {
    if (modifier == "prob_mod") x = softmaxed(x, 3);
    if (!n.hasAttr(modifier)) continue;
    const Items results = n.scope().runInline(n.graph(modifier), {Item(x)});
    if (anyFailed(results)) return Item::failed();
    require(results.size() == 1 && results[0].value && results[0].value->type() == x->type(),
            modifier, " must give one ", x->type());
    x = x.with(results[0].value);
  }
  return groupedProduct(x, n.input(2, 4).to(x->dtype())).to(n.input(0)->dtype());
}

Items linearAttention(Node& n) {
  const std::string rule = n.word("update_rule", "gated_delta");
  const bool gated = StringRef(rule).starts_with("gated"),
             delta = StringRef(rule).ends_with("delta");
  require(n.has(4) == gated && n.has(5) == delta, "its decay and beta do not fit the rule ", rule);
  n.ignore("chunk_size");
  const int64_t heads = n.positive("kv_num_heads");
  const DType dtype = n.input(0)->dtype();
  // [steps, batch, heads, 1, size]
  const auto bySteps = [&](size_t input, int64_t count) {
    return withAxis(movedAxis(splitHeads(n.input(input).to(DType::F32), count), 1, 0), 3);
  };
  const Expr query = bySteps(0, n.positive("q_num_heads"));
  const Expr key = bySteps(1, heads), value = bySteps(2, heads);
  const Type stateType{DType::F32, {key->dim(1), heads, key->dim(4), value->dim(4)}};
  LoopValues operands{{n.has(3) ? n.input(3, 4).to(DType::F32) : filled(n.b, stateType, 0)},
                      {query, key, value}};
  require(operands.carried[0]->type() == stateType, "its state must be ", stateType);
  if (gated) operands.sliced.push_back(movedAxis(bySteps(4, heads), 4, 3).apply(ops::Exp));
  if (delta) operands.sliced.push_back(bySteps(5, n.input(5, 3)->dim(2) == 1 ? 1 : heads));
  const auto body = [&](Builder& b, Value*, const LoopValues& in) {
    Expr state(b, in.carried[0]), k(b, in.sliced[1]), v(b, in.sliced[2]);
    if (gated) state = state * in.sliced[3];
    if (delta) v = (v - times(k, state)) * in.sliced.back();
    state = state + movedAxis(k, 3, 2) * v;
    return Iteration{{state}, {groupedProduct({b, in.sliced[0]}, state)}};
  };
  const LoopResults results = loop(n.b, operands, query->dim(0), /*reverse=*/false, body);
  const double scale = n.real("scale", 0);
  const Expr y = movedAxis(n.expr(results.stacked[0]), 0, 1) *
                 (scale != 0 ? scale : 1 / std::sqrt(int64_t{key->dim(4)}));
  return {reshaped(y, {y->dim(0), y->dim(1), y->dim(2) * y->dim(4)}).to(dtype),
          n.expr(results.carried[0]).to(n.has(3) ? n.input(3)->dtype() : dtype)};
}

}  // namespace

Operators attentionOperators() {
  return {
      {"Attention", 3, 7,
       "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision",
       attention},
      {"FlexAttention", 3, 3, "prob_mod scale score_mod softmax_precision", flexAttention,
       "ai.onnx.preview"},
      {"LinearAttention", 3, 6,
       "chunk_size kv_num_heads q_num_heads scale update_rule=linear|gated|delta|gated_delta",
       linearAttention},
  };
}

}  // namespace ingot::frontend
