// The operators of StableHLO that the converters leave where no builtin fits.
#include <llvm/ADT/StringSwitch.h>

#include "compiler/frontend/formulas.h"
#include "compiler/frontend/indices.h"
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

// As a kind of ops::Scatter.
StringRef combinerOf(Node& n) {
  const std::string op = n.word("combiner", "");
  const StringRef kind =
      llvm::StringSwitch<StringRef>(op)
          .Case("SECOND", "set")
          .Cases("STABLEHLO_ADD", "ADD", "add")
          .Cases("STABLEHLO_MULTIPLY", "MUL", "mul")
          .Cases("STABLEHLO_MAXIMUM", "MAXIMUM", "STABLEHLO_OR", "LOGICAL_OR", "max")
          .Cases("STABLEHLO_MINIMUM", "MINIMUM", "STABLEHLO_AND", "LOGICAL_AND", "min")
          .Default("");
  require(!kind.empty(), "its subgraph is not one sum, product, maximum or minimum");
  require((!op.ends_with("_OR") && !op.ends_with("_AND")) || n.input(0)->dtype() == DType::Bool,
          "its subgraph combines the bits of numbers");
  return kind;
}

Ints perAxis(Node& n, StringRef name, int64_t count, int64_t usual) {
  Ints values = n.ints(name, {});
  if (values.empty()) values.assign(count, usual);
  require(values.size() == count && llvm::all_of(values, llvm::isInt<32>), "its option '", name,
          "' needs ", counted(count, "number"), " of 32 bits");
  return values;
}

// With `gap` fillers between neighbours. A negative amount takes elements away.
Expr spreadAxis(Expr x, int64_t axis, int64_t before, int64_t gap, int64_t after, Expr filler) {
  const auto padded = [&](Expr y, int64_t along, int64_t first, int64_t last) {
    Shape firsts(y->rank(), 0), lasts = firsts;
    firsts[along] = first, lasts[along] = last;
    return y.with(pad(y.builder(), y, firsts, lasts, filler));
  };
  if (gap != 0 && x->dim(axis) > 1) {
    Shape shape = x->shape();
    shape[axis] *= gap + 1;
    x = sliced(reshapedToFit(padded(withAxis(x, axis + 1), axis + 1, 0, gap), shape), axis, 0,
               shape[axis] - gap);
  }
  const Extent size = x->dim(axis) + before + after;
  return sliced(padded(x, axis, std::max<int64_t>(before, 0), std::max<int64_t>(after, 0)), axis,
                std::max<int64_t>(-before, 0), size);
}

Expr padAndSpread(Node& n) {
  Expr x = n.input(0);
  const Ints before = perAxis(n, "edge_padding_low", x->rank(), 0),
             after = perAxis(n, "edge_padding_high", x->rank(), 0);
  const Ints gaps = perAxis(n, "interior_padding", x->rank(), 0);
  for (int64_t axis = 0; axis < x->rank(); ++axis)
    x = spreadAxis(x, axis, before[axis], gaps[axis], after[axis], n.scalarInput(1));
  return x;
}

Expr dilate(Node& n) {
  Expr x = n.input(0);
  const Ints steps = n.constantInts(1);
  require(steps.size() == x->rank() && checkedProduct(steps) > 0,
          "it needs a step for each axis of ", x->type());
  for (int64_t axis = 0; axis < x->rank(); ++axis)
    x = spreadAxis(x, axis, 0, steps[axis] - 1, 0, n.scalarInput(2));
  return x;
}

// An axis at a time, and then the first value once more.
Expr reduceWindows(Node& n) {
  Expr x = n.input(0);
  const Expr first = n.scalarInput(1);
  const int64_t rank = x->rank();
  const StringRef kind = combinerOf(n);
  require(kind != "set", "its subgraph combines nothing");
  const OpDef& def = kind == "add"   ? ops::Add
                     : kind == "mul" ? ops::Mul
                     : kind == "max" ? ops::Max
                                     : ops::Min;
  const Ints taps = perAxis(n, "window_dimensions", rank, 1),
             strides = perAxis(n, "window_strides", rank, 1);
  const Ints spread = perAxis(n, "base_dilations", rank, 1),
             dilations = perAxis(n, "window_dilations", rank, 1);
  const Ints pads = perAxis(n, "padding", 2 * rank, 0);
  for (int64_t axis = 0; axis < rank; ++axis)
    x = spreadAxis(x, axis, pads[2 * axis], spread[axis] - 1, pads[2 * axis + 1], first);
  for (int64_t axis = 0; axis < rank; ++axis) {
    require(std::min({taps[axis], strides[axis], dilations[axis]}) > 0, "its window is empty");
    const Extent count =
        floorOf(x->dim(axis) - (taps[axis] - 1) * dilations[axis] - 1, strides[axis]) + 1;
    spendWork(static_cast<double>(kStepsPerOp * taps[axis]));
    const auto tap = [&](int64_t t) {
      return sliced(x, axis, t * dilations[axis], count, strides[axis]);
    };
    Expr combined = tap(0);
    for (int64_t t = 1; t < taps[axis]; ++t) combined = combined.apply(def, tap(t));
    x = combined;
  }
  return x.apply(def, first);
}

// The slices of an operand that a gather reads, or a scatter writes.
struct Slices {
  Shape operand, sizes;
  Ints indexedAxes, droppedAxes, windowAxes;
  Expr indices;  // With the components of each last.

  struct Places {
    Expr offsets, fit;
  };
  // For each element of the result or the updates, its offset in the operand with the start moved
  // so that the slice fits, and whether that needed no move.
  Places places() const {
    Builder& b = indices.builder();
    const int64_t batchRank = indices->rank() - 1, rank = batchRank + std::ssize(windowAxes);
    require(indices->dim(-1) == indexedAxes.size() &&
                droppedAxes.size() + windowAxes.size() == operand.size(),
            "its axes do not fit ", bracketed(operand));
    const Shape strides = stridesOf(operand);
    Expr offsets = filled(b, {DType::I64, indices->shape().dropBack()}, 0),
         fit = offsets.equals(offsets.like(0));
    for (const auto [k, axis] : llvm::enumerate(indexedAxes)) {
      const Expr asked = picked(indices, batchRank, k).to(DType::I64);
      const Expr start = asked.min(asked.like(operand[axis] - sizes[axis])).max(asked.like(0));
      offsets = offsets + start * strides[axis];
      fit = fit & start.equals(asked);
    }
    for (const int64_t axis : windowAxes)
      offsets = withAxis(offsets, axis), fit = withAxis(fit, axis);
    const int64_t* window = windowAxes.begin();
    for (int64_t axis = 0; axis < std::ssize(operand); ++axis) {
      if (!llvm::is_contained(droppedAxes, axis))
        offsets = offsets + positions(b, sizes[axis], *window++, rank) * strides[axis];
    }
    return {offsets, fit};
  }

  static Slices of(Node& n, const char* indexed, const char* dropped, const char* window) {
    const Expr x = n.input(0), given = n.input(1);
    const int64_t along = normalizeAxis(n.integer("index_vector_dim", 0), given->rank() + 1);
    const Expr indices = along == given->rank() ? withAxis(given, along)
                                                : movedAxis(given, along, given->rank() - 1);
    Ints windowAxes = n.ints(window, {});
    require(windowAxes.size() <= kMaxRank, "it has too many axes");
    windowAxes = normalizeAxes(windowAxes, indices->rank() - 1 + std::ssize(windowAxes));
    require(llvm::is_sorted(windowAxes), "its option '", window, "' is not in order");
    return {x->shape(),
            {},
            normalizeAxes(n.ints(indexed, {}), x->rank()),
            normalizeAxes(n.ints(dropped, {}), x->rank()),
            windowAxes,
            indices};
  }
};

Expr gatherSlices(Node& n) {
  Slices slices = Slices::of(n, "start_index_map", "collapsed_slice_dims", "offset_dims");
  slices.sizes = perAxis(n, "slice_sizes", n.input(0)->rank(), 1);
  return gathered(flattened(n.input(0)), slices.places().offsets, 0);
}

// A slice that does not fit is left out: it goes to one more element.
Expr scatterSlices(Node& n) {
  const Expr x = n.input(0), updates = n.input(2);
  Slices slices =
      Slices::of(n, "scatter_dims_to_operand_dims", "inserted_window_dims", "update_window_dims");
  require(updates->rank() == slices.indices->rank() - 1 + std::ssize(slices.windowAxes) &&
              slices.droppedAxes.size() + slices.windowAxes.size() == x->rank(),
          "its updates ", updates->type(), " do not fit ", x->type());
  const int64_t* window = slices.windowAxes.begin();
  for (int64_t axis = 0; axis < x->rank(); ++axis)
    slices.sizes.push_back(llvm::is_contained(slices.droppedAxes, axis) ? Extent(1)
                                                                        : updates->dim(*window++));
  const auto [offsets, fit] = slices.places();
  const Expr all = scattered(cutOrPadded(flattened(x), 0, x->elements() + 1),
                             fit.select(offsets, offsets.like(x->elements())), flattened(updates),
                             0, combinerOf(n));
  return reshaped(sliced(all, 0, 0, x->elements()), x->shape());
}

}  // namespace

Builtins stableHloOperators() {
  return {
      {"DILATE", 3, 3, dilate},
      {"STABLEHLO_GATHER", 2, 2, gatherSlices},
      {"STABLEHLO_PAD", 2, 2, padAndSpread},
      {"STABLEHLO_REDUCE_WINDOW", 2, 2, reduceWindows},
      {"STABLEHLO_SCATTER", 3, 3, scatterSlices},
  };
}

}  // namespace ingot::tflite
