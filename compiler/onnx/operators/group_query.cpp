// ONNX Runtime's GroupQueryAttention: a decoder's attention, with its rotary embedding and its
// cache.
#include <cmath>

#include "compiler/frontend/indices.h"
#include "compiler/frontend/walk/scope.h"
#include "compiler/onnx/operators.h"
#include "compiler/onnx/parts/heads.h"

namespace ingot::frontend {
namespace {

class GroupQuery {
 public:
  explicit GroupQuery(Node& n)
      : n_(n),
        heads_(n.positive("num_heads")),
        sharedHeads_(n.positive("kv_num_heads")),
        batch_(n.input(kQuery, 3)->dim(0)),
        steps_(n.input(kQuery)->dim(1)),
        past_(n.has(kPastKey) ? n.input(kPastKey, 4)->dim(2) : Extent(0)),
        lastKey_(alongAxis(n.input(kLastKey).to(DType::I64), 0, 2)),
        total_(n.scalarInput(kTotal).to(DType::I64)),
        start_(
            total_.equals(total_.like(steps_)).select(lastKey_.like(0), lastKey_ + (1 - steps_))) {
    require(n.word("k_quant_type", "NONE") == "NONE" && n.word("v_quant_type", "NONE") == "NONE" &&
                !n.has(kKeyScale) && !n.has(kValueScale),
            "a quantized cache is not supported");
    n.ignore("kv_cache_bit_width");
    require(n.has(kPastKey) == n.has(kPastValue) && n.has(kKey) == n.has(kValue),
            "it needs both its keys and its values, or neither");
    require(needEqual(lastKey_->dim(0), batch_).has_value(), "it needs a length for each of ",
            batch_, " sequences");
    checkLengths();
  }

  Items import() {
    const auto [query, newKeys, newValues] = projections();
    const Expr keys = cached(kPastKey, newKeys), values = cached(kPastValue, newValues);
    const double stated = n_.real("scale", 0), cap = n_.real("softcap", 0);
    Expr scores = groupedProduct(query, permuted(keys, {0, 1, 3, 2})) *
                  (stated != 0 ? stated : 1 / std::sqrt(int64_t{query->dim(3)}));
    if (cap > 0) scores = (scores / cap).apply(ops::Tanh) * cap;
    if (n_.has(kBias)) scores = scores + biasFor(scores);
    scores = visible(keys->dim(2)).select(scores, scores.like(-INFINITY));
    require(n_.integer("qk_output", 0) == 0, "giving out its scores is not supported");
    return {joinHeads(groupedProduct(weightsOf(scores), values)), keys, values};
  }

 private:
  enum Input : uint8_t {
    kQuery,
    kKey,
    kValue,
    kPastKey,
    kPastValue,
    kLastKey,
    kTotal,
    kCos,
    kSin,
    kPositions,
    kBias,
    kSink,
    kKeyScale,
    kValueScale
  };

  // The cache grows by the new keys, or is a buffer of a fixed length that has room for them.
  void checkLengths() {
    const std::optional<Shape> total = n_.scope().session().sizes.extentsOf(total_);
    const std::optional<Type> declared = n_.declaredType(1);
    const bool isStatedLonger = declared && declared->rank() == 4 && declared->shape[2] != past_;
    grows_ = !past_.isFixed() ||
             (total ? total->front().most() > past_ : steps_.least() > past_ || isStatedLonger);
    Expr fits = grows_ ? total_.equals(total_.like(past_ + steps_)) : total_ <= past_;
    if (grows_ && total)
      checkSizes(n_.b, {total->front() - past_ - steps_, past_ + steps_ - total->front()});
    const Expr isPlaced = isAppended() ? start_.equals(start_.like(past_)) : start_ >= 0;
    const Expr isValid = isPlaced & (lastKey_ >= 0) & (lastKey_ < total_);
    fits = fits & (reshaped(reduced(isValid.to(DType::I32), "min", {0, 1}), {}) > 0);
    start_ = guarded(start_, fits);
  }

  // In a batch, each sequence has its new keys after its own last one.
  bool isAppended() const { return grows_ && (batch_ == 1 || past_ == 0); }

  Expr places() { return start_ + positions(n_.b, steps_, 1, 2); }

  Expr rotatedIfAsked(Expr x) {
    n_.ignore("rotary_interleaved");
    if (!n_.flag("do_rotary")) return x;
    const Expr own = places();
    Expr at = (own <= lastKey_).select(own, own.like(1));
    if (n_.has(kPositions)) {
      // Of a prompt, only the first position counts.
      const Expr given = n_.input(kPositions, 2);
      at =
          total_.equals(total_.like(steps_)).select(own + sliced(flattened(given), 0, 0, 1), given);
    }
    const auto table = [&](Input k) { return withAxis(gathered(n_.input(k, 2), at, 0), 2); };
    const Expr cos = table(kCos), sin = table(kSin);
    return rotated(n_, x, cos, sin, 2 * cos->dim(3), n_.flag("rotary_interleaved"));
  }

  // Each as [batch, heads, steps, size].
  std::array<Expr, 3> projections() {
    const auto byHead = [](Expr x) { return permuted(x, {0, 2, 1, 3}); };
    if (n_.has(kKey)) {
      const Expr query = rotatedIfAsked(splitHeads(n_.input(kQuery), heads_));
      const Expr key = rotatedIfAsked(splitHeads(n_.input(kKey, 3), sharedHeads_));
      return {byHead(query), byHead(key), byHead(splitHeads(n_.input(kValue, 3), sharedHeads_))};
    }
    const Expr all = splitHeads(n_.input(kQuery), heads_ + 2 * sharedHeads_);
    const Expr turned = rotatedIfAsked(sliced(all, 2, 0, heads_ + sharedHeads_));
    return {byHead(sliced(turned, 2, 0, heads_)), byHead(sliced(turned, 2, heads_, sharedHeads_)),
            byHead(sliced(all, 2, heads_ + sharedHeads_, sharedHeads_))};
  }

  Expr cached(Input index, Expr fresh) {
    if (!n_.has(index)) return fresh;
    Expr cache = n_.input(index, 4);
    if (isAppended()) return concatenated({cache, fresh}, 2);
    if (grows_) cache = concatenated({cache, broadcastTo(fresh.like(0), fresh->shape())}, 2);
    const Expr rows =
        elementOffsets(cache->shape().dropBack(),
                       broadcastTo(withAxis(places(), 1), fresh->shape().dropBack()), 2);
    return reshaped(scattered(asMatrix(cache, 3), rows, asMatrix(fresh, 3), 0), cache->shape());
  }

  // It covers the keys that are in use, which a buffer may exceed.
  Expr biasFor(Expr scores) {
    const Expr bias = n_.input(kBias, 4);
    const Expr used = sliced(bias, 3, 0, smaller(bias->dim(3), scores->dim(3)));
    return used.with(
        pad(n_.b, used, Shape(4, 0), {0, 0, 0, scores->dim(3) - used->dim(3)}, used.like(0)));
  }

  // The steps that pad a prompt see the keys that its last real one does.
  Expr visible(Extent count) {
    const Expr keys = positions(n_.b, count, 3, 4);
    const Expr last = reshaped(places().min(lastKey_), {batch_, 1, steps_, 1});
    const int64_t window = n_.integer("local_window_size", -1);
    require(window != 0, "its local_window_size cannot be 0");
    return window < 0 ? keys <= last
                      : (keys <= last) & (keys > last - std::min(window, kMaxElements));
  }

  // A sink is one more score, which has no value.
  Expr weightsOf(Expr scores) {
    const bool isSmooth = n_.integer("smooth_softmax", 0) == 1;
    if (!n_.has(kSink) && !isSmooth) return softmaxed(scores, 3);
    const Expr sink = n_.has(kSink) ? alongAxis(n_.input(kSink, 1), 1, 4) : scores.like(0);
    const Expr all = concatenated({broadcastTo(sink, {batch_, heads_, steps_, 1}), scores}, 3);
    return sliced(softmaxed(all, 3), 3, 1, scores->dim(3));
  }

  Node& n_;
  int64_t heads_, sharedHeads_;
  Extent batch_, steps_, past_;
  Expr lastKey_, total_;
  Expr start_;  // Where each sequence's new keys go. Like lastKey_, it is [batch, 1].
  bool grows_ = false;
};

}  // namespace

Operators groupQueryOperators() {
  return {{"GroupQueryAttention", 7, 14,
           "do_rotary k_quant_type kv_cache_bit_width kv_num_heads local_window_size num_heads "
           "qk_output "
           "rotary_interleaved scale smooth_softmax softcap v_quant_type",
           [](Node& n) { return GroupQuery(n).import(); }, kMicrosoftDomain}};
}

}  // namespace ingot::frontend
