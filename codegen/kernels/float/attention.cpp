// Attention, as two products around a softmax, a block of queries at a time.
#include "compiler/ops/attention.h"

#include <cmath>

#include "codegen/kernels/families.h"
#include "codegen/kernels/float/attention_terms.h"
#include "codegen/kernels/float/product.h"
#include "codegen/kernels/general/copy.h"
#include "codegen/kernels/general/open_copy.h"

namespace ingot {
namespace {

// Enough to pay for bringing the keys and values into the first cache.
constexpr int64_t kBlockQueries = 48;
constexpr int64_t kMostSharingHeads = 4, kDeepestTokenKey = 256;
constexpr double kSoftmaxCyclesPerVector = 8;

class FloatAttention {
 public:
  FloatAttention(const Layer& layer, const KernelRequest& request)
      : layer_(layer),
        scores_{layer.input(0)->dim(-2), layer.input(0)->dim(-1), layer.input(1)->dim(-1).most()},
        values_{scores_.pixels, scores_.channels, layer.output()->dim(-1)},
        takesRanges_(layer.isOpen() || readsHalves() ||
                     llvm::any_of(termsOf(*layer.anchor), isLimit)) {
    chooseTiles(request);
    const int64_t lanes = request.target.lanes,
                  blocks = divideUp(scores_.pixels, kBlockQueries + 8);
    block_ =
        roundUp(std::max(divideUp(scores_.pixels, blocks), takesRanges_ ? kMostSharingHeads : 1),
                scoreTile_.pixels);
    // An odd count of vectors spreads the rows over the cache's sets.
    row_ = (divideUp(scores_.channels, lanes) | 1) * lanes;
  }

  Kernel offer(const Target& target) const {
    const int64_t matrices = product(batch());
    Ints cells(batch().size(), 1);
    cells.push_back(block_);
    const auto softmax =
        kSoftmaxCyclesPerVector * static_cast<double>(scores_.pixels * row_) / target.lanes;
    return {
        .name = str("attention ", scoreTile_.pixels, "x", scoreTile_.channels),
        .cost = (scoreTile_.cycles + valueTile_.cycles + softmax) * static_cast<double>(matrices),
        .scratchBytes = (scores_.depth + block_) * row_ * bytesOf(DType::F32),
        .split = {.pixels = matrices * divideUp(scores_.pixels, block_), .cells = cells},
        .accepts = [layer = layer_](
                       const Value* value,
                       ArrayRef<int64_t> strides) { return accepts(layer, value, strides); },
        .isApproximate = readsHalves(),
        .emit = [*this](Emitter& e) { emit(e); }};
  }

 private:
  // The keys may lie either way round.
  static bool accepts(const Layer& layer, const Value* value, ArrayRef<int64_t> strides) {
    const int64_t across = strides.back(), down = strides.end()[-2];
    const bool isOnlyKey = value == layer.input(1) && llvm::count(layer.op->operands(), value) == 1;
    return (down > 0 || value->dim(-2) == 1) &&
           (across == 1 || value->dim(-1) == 1 || (isOnlyKey && down == 1 && across > 0));
  }

  bool readsHalves() const {
    return layer_.input(1)->dtype() == DType::F16 || layer_.input(2)->dtype() == DType::F16;
  }

  // The heads that one token takes together, since they have the same keys and values.
  int64_t sharingHeads() const {
    if (batch().empty() || layer_.input(1)->dim(-3) != 1 || layer_.input(2)->dim(-3) != 1) return 1;
    int64_t heads = kMostSharingHeads;
    while (batch().back() % heads != 0) --heads;
    return heads;
  }

  // Up to so many, laying out the keys takes longer than their products do.
  int64_t fewQueries(bool keysAreRows) const {
    const int64_t few = std::max<int64_t>(kMostSharingHeads / sharingHeads(), 2);
    return keysAreRows && scores_.depth <= kDeepestTokenKey &&
                   layer_.needed().end()[-2].least() <= few
               ? few
               : 0;
  }

  Shape batch() const { return layer_.output()->shape().dropBack(2); }

  // Both have as many queries, so that a block ends in one tail at most.
  void chooseTiles(const KernelRequest& given) {
    double least = INFINITY;
    for (int64_t pixels = 1;
         pixels <= std::min({scores_.pixels, kMostTilePixels, given.mostTilePixels()}); ++pixels) {
      const KernelRequest request{.target = given.target, .tile = {pixels, 0}};
      const CostedTile score = chooseTile(scores_, request, ""),
                       value = chooseTile(values_, request, "");
      if (score.pixels != pixels || value.pixels != pixels || score.cycles + value.cycles >= least)
        continue;
      least = score.cycles + value.cycles;
      scoreTile_ = score;
      valueTile_ = value;
    }
  }

  std::string declareProduct(Emitter& e, const ProductShape& shape, const Tile& tile,
                             int64_t leftStride, int64_t rightStride) const {
    const ProductOperands operands{.image = instance("Image", 1, leftStride),
                                   .weightStride = std::max<int64_t>(rightStride, 1)};
    return e.declare("MatMul",
                     productMembers({.x = {shape.pixels, shape.pixels}}, shape, tile, operands,
                                    takesRanges_ ? -1 : shape.pixels % tile.pixels, e.target()));
  }

  // Lays out one matrix of keys with a row for each of their elements.
  std::string keyCopier(Emitter& e, int64_t down, int64_t across) const {
    const Value* key = layer_.input(1);
    if (key->dtype() == DType::F16) {
      e.include("open/half_keys.h");
      return str("[&](const uint16_t* from, float* to) { ",
                 instance("widenKeys", scores_.depth, down, across, row_), "(from, to, ",
                 e.intSize(key->dim(-1)), "); }");
    }
    const Copy copy{{DType::F32, {scores_.depth, key->dim(-1)}},
                    {.strides = {down, across}},
                    {.strides = {row_, 1}}};
    return str(
        copy.isFixed() ? "[]" : "[&]", "(const float* from, float* to) { ",
        copy.isFixed() ? copyFunction(e, copy) + "(from, to);" : openCopy(e, copy, "from", "to"),
        " }");
  }

  void emit(Emitter& e) const {
    const Value *query = layer_.input(0), *key = layer_.input(1), *value = layer_.input(2);
    const auto down = [&](const Value* x) { return e.strides(x).end()[-2]; };
    const int64_t across = e.repeatingStrides(key).back();
    const bool copiesKeys = across > 1 || key->dtype() == DType::F16;
    e.include(takesRanges_ ? "open/attention.h" : "float/attention.h");
    Members members;
    members
        .alias("Scores",
               declareProduct(e, scores_, scoreTile_, down(query), copiesKeys ? row_ : down(key)))
        .alias("Values", declareProduct(e, values_, valueTile_, row_, down(value)))
        .constant("kBlock", block_)
        .constant("kRow", row_)
        .constant("kKeyFloats", copiesKeys ? scores_.depth * row_ : 0)
        .constant("kOutStride", down(layer_.output()))
        .flag("kZeroesNans", layer_.anchor->get(attr::zeroesNans));
    if (takesRanges_) {
      members.constant("kFewQueries", fewQueries(down(key) == 1))
          .constant("kSharing", sharingHeads())
          .constant("kKeyStride", across);
    }
    for (const auto& [name, x] :
         {std::pair("query", query), {"key", key}, {"value", value}, {"out", layer_.output()}}) {
      members.function(name, matrixOffset(e, layer_, x));
    }
    e.call(instance("attention", e.declare("Attention", members)),
           {e.pointer(query), e.pointer(key), e.pointer(value), emitTerms(e, layer_),
            copiesKeys ? keyCopier(e, down(key), across) : "nullptr", e.scratch(DType::F32),
            e.pointer(layer_.output()),
            takesRanges_ ? e.needed(key->dim(-1), layer_.needed().end()[-2]) : e.pixels()});
  }

  Layer layer_;
  ProductShape scores_, values_;
  bool takesRanges_;  // Whether a run decides which queries and keys count.
  CostedTile scoreTile_, valueTile_;
  int64_t block_ = 0, row_ = 0;
};

}  // namespace

void addAttentionKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (layer.is(ops::Attention))
    kernels.push_back(FloatAttention(layer, request).offer(request.target));
}

}  // namespace ingot
