// How each operator carries a count from its inputs to its outputs. One without a rule refuses.
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <cmath>

#include "compiler/frontend/indices.h"
#include "compiler/frontend/walk/known.h"
#include "compiler/onnx/packing1/count_tracing.h"

namespace ingot::frontend {
namespace {

using Rule = Items (*)(const Operator& op, Node& n);

bool hasCount(const Item& item) { return item.count != nullptr; }

Items independent(const Operator& op, Node& n) { return follow(op, n, /*mayReduce=*/false); }

Items batched(const Operator& op, Node& n) {
  if (n.item(0).count && n.item(0).countedAxis != 0) refuseCount();
  return independent(op, n);
}

int64_t elementsBefore(const Item& item) {
  return product(item.value->shape().takeFront(item.countedAxis));
}

Items neutralized(const Operator& op, Node& n, double filler) {
  if (n.flag("select_last_index")) refuseCount();
  maskInput(n, 0, filler);
  return follow(op, n, /*mayReduce=*/true);
}

Items mean(const Operator& op, Node& n) {
  const Item x = n.item(0);
  Items results = neutralized(op, n, 0);
  if (results[0].count) return results;
  if (!isFloat(x.value->dtype())) refuseCount();
  return n.expr(results[0].value) * x.value->dim(x.countedAxis) /
         n.expr(x.count).to(x.value->dtype());
}

struct Varying {
  int64_t position;
  Expr size;
};

// Where input `index` is a list of sizes of which one depends on a count, puts the largest sizes in
// its place and gives that one.
std::optional<Varying> takeVaryingSize(Node& n, size_t index) {
  if (!n.has(index)) return std::nullopt;
  const Expr sizes = flattened(n.input(index));
  const std::optional<Bounds> bounds = boundsOf(sizes, n.scope().session());
  if (!bounds || bounds->isFixed()) return std::nullopt;
  if (llvm::count(bounds->varies, true) > 1) refuseCount();
  const int64_t position = llvm::find(bounds->varies, true) - bounds->varies.begin();
  if (bounds->most.intAt(position) == 0) refuseCount();
  n.replaceInput(index, n.b.constant(bounds->most.reshaped(n.input(index)->shape())));
  const Expr size = picked(sizes, 0, position).to(DType::I64);
  return Varying{position, guarded(size, (size >= 0) & (size <= bounds->most.intAt(position)))};
}

Items reshaping(const Operator& op, Node& n) {
  const Item x = n.item(0);
  const std::optional<Varying> varying = takeVaryingSize(n, 1);
  if (!varying && !x.count) return op.import(n);
  if (!x.count) refuseCount();
  if (varying && !llvm::is_contained(n.constantInts(1), -1)) {
    Ints shape = n.constantInts(1);
    shape[varying->position] = -1;
    n.replaceInput(1, n.b.indices(shape));
  } else if (varying) {
    Value* y = op.import(n)[0].value;
    const Expr same = (varying->size * x.value->dim(x.countedAxis))
                          .equals(n.expr(x.count) * y->dim(varying->position));
    const Item result = withCount(n, y, varying->position, guarded(varying->size, same));
    if (elementsBefore(result) != elementsBefore(x)) refuseCount();
    return result;
  }
  Items results = independent(op, n);
  if (elementsBefore(results[0]) != elementsBefore(x)) refuseCount();
  return results;
}

Items expand(const Operator& op, Node& n) {
  const std::optional<Varying> varying = takeVaryingSize(n, 1);
  if (!varying) return independent(op, n);
  const Item x = n.item(0);
  Value* y = op.import(n)[0].value;
  const int64_t axis = varying->position + y->rank() - n.input(1)->elements();
  const int64_t own = axis - y->rank() + x.value->rank();
  if (x.count && x.countedAxis != own) refuseCount();
  if (!x.count && (own < 0 || x.value->dim(own) == 1)) return withCount(n, y, axis, varying->size);
  return withCount(n, y, axis, guarded(varying->size, varying->size.equals(sizeOf(n.b, x, own))));
}

Items constantOfShape(const Operator& op, Node& n) {
  const std::optional<Varying> varying = takeVaryingSize(n, 0);
  const Items results = independent(op, n);
  return varying ? withCount(n, results[0].value, varying->position, varying->size) : results[0];
}

Items range(const Operator& op, Node& n) {
  const std::optional<Varying> limit = takeVaryingSize(n, 1);
  if (!limit) return op.import(n);
  if (!isInt(n.input(0)->dtype()) || n.constantInt(2) != 1) refuseCount();
  const Expr count = limit->size - n.constantInt(0);
  return withCount(n, op.import(n)[0].value, 0, count.max(count.like(0)));
}

Items topKOfValid(const Operator& op, Node& n) {
  const std::optional<Varying> k = takeVaryingSize(n, 1);
  const Item x = n.item(0);
  const int64_t axis = n.axis(n.input(0)->rank(), -1);
  if (x.count && x.countedAxis != axis) {
    if (k) refuseCount();
    return independent(op, n);
  }
  maskInput(n, 0, n.flag("largest", true) ? -INFINITY : INFINITY);
  Items results = op.import(n);
  const Expr count = k ? k->size : sizeOf(n.b, results[0], axis);
  for (Item& result : results) {
    if (x.count) result = guarded(n.expr(result.value), count <= x.count);
    if (k) result = withCount(n, result.value, axis, count);
  }
  return results;
}

Items slicing(const Operator& op, Node& n) {
  const Item x = n.item(0);
  const auto limit = [&](size_t index, StringRef name) {
    return flattened(n.opset < 10 ? n.expr(n.b.indices(n.ints(name)))
                                  : n.input(index).to(DType::I64));
  };
  const Expr starts = limit(1, "starts"), ends = limit(2, "ends");
  const Ints axes = normalizeAxes(
      n.intsFromAttrOrInput("axes", 3, 10).value_or(iota(starts->dim(0))), n.input(0)->rank());
  const Session& session = n.scope().session();
  const auto first = boundsOf(starts, session), last = boundsOf(ends, session);
  const bool fixed = !first || !last || (first->isFixed() && last->isFixed());
  if (fixed && !(x.count && llvm::is_contained(axes, x.countedAxis))) return independent(op, n);
  if (axes.size() != 1 || (x.count && x.countedAxis != axes[0]) ||
      (n.has(4) && n.constantInts(4) != Ints{1})) {
    refuseCount();
  }
  const Expr size = sizeOf(n.b, x, axes[0]), zero = size.like(0);
  const auto place = [&](Expr given) {
    return reshaped((given < 0).select(given + size, given).max(zero).min(size), {});
  };
  const Expr start = place(starts), count = (place(ends) - start).max(zero);
  // Bounds come from the least and the greatest count, so they hold only for a steady growth.
  const bool grows = first && last && first->isFixed() &&
                     (first->most.intAt(0) >= 0 || last->most.intAt(0) >= x.value->dim(axes[0]));
  const std::optional<Bounds> bounds = grows ? boundsOf(count, session) : std::nullopt;
  const int64_t extent = x.value->dim(axes[0]), capacity = bounds ? bounds->most.intAt(0) : extent;
  const Expr y =
      starts->splat() == 0.0
          ? sliced(n.input(0), axes[0], 0, capacity)
          : gathered(n.input(0), (positions(n.b, capacity) + start).min(size.like(extent - 1)),
                     axes[0]);
  return withCount(n, y, axes[0], guarded(count, count <= capacity));
}

// Along the counted axis, the valid parts are moved together.
Items concatenation(const Operator& op, Node& n) {
  const Items parts = inputsOf(n);
  const int64_t axis = n.axis(llvm::find_if(parts, hasCount)->value->rank());
  const auto across = [&](const Item& part) { return part.count && part.countedAxis != axis; };
  if (llvm::any_of(parts, across)) return independent(op, n);
  const Expr all = n.expr(op.import(n)[0].value), places = positions(n.b, all->dim(axis));
  Expr total = places.like(0), sources = places;
  for (const Item& part : parts) {
    if (part.value->elements() == 0) continue;
    const Expr size = sizeOf(n.b, part, axis), gap = size.like(part.value->dim(axis)) - size;
    total = total + size;
    if (part.count) sources = sources + (places >= total).select(gap, gap.like(0));
  }
  return withCount(n, gathered(all, sources.min(places.like(all->dim(axis) - 1)), axis), axis,
                   total);
}

// Makes indices into the counted axis of input 0 count from its valid end and fault past it, where
// `applies` holds. Indices past their own count become 0.
void prepareIndices(Node& n, Value* applies) {
  Item indices = n.item(1);
  if (applies) {
    const Expr given = n.input(1).to(DType::I64), size = n.expr(n.item(0).count);
    const Expr place = (given < 0).select(given + size, given);
    indices.value = n.expr(applies).select(
        ((place >= 0) & (place < size)).select(place, place.like(kMaxElements)), given);
    n.replaceInput(1, indices);
    dropCount(n, 0);
  }
  maskInput(n, 1, 0);
}

Items gathering(const Operator& op, Node& n) {
  const Item& x = n.item(0);
  const bool along = x.count && x.countedAxis == n.axis(x.value->rank(), 0);
  prepareIndices(n, along ? n.b.scalar(DType::Bool, 1) : nullptr);
  return independent(op, n);
}

void prepareTuples(Node& n) {
  const Item& x = n.item(0);
  const Expr indices = n.inputOfRankAtLeast(1, 1);
  if (n.item(1).count && n.item(1).countedAxis == indices->rank() - 1) refuseCount();
  const int64_t column = x.countedAxis - n.integer("batch_dims", 0);
  const bool along = x.count && column >= 0 && column < indices->dim(-1);
  const Expr columns = positions(n.b, indices->dim(-1));
  prepareIndices(n, along ? static_cast<Value*>(columns.equals(columns.like(column))) : nullptr);
}

Items gatheringTuples(const Operator& op, Node& n) {
  prepareTuples(n);
  return independent(op, n);
}

// Updates past the count go to a spare slice along `axis`, which the indices address where
// `addresses` holds.
Item scatterValid(const Operator& op, Node& n, Item x, int64_t axis, Expr addresses) {
  if (n.item(0).count) refuseCount();
  const Expr data = n.input(0);
  const int64_t size = data->dim(axis);
  if (unifyCounts(n)) {
    const Item indices = n.item(1);
    if (!indices.count || !n.item(2).count || n.item(2).countedAxis != indices.countedAxis)
      refuseCount();
    const Expr given = n.input(1).to(DType::I64);
    const Expr place =
        validPositions(n.b, indices).select(checkedOffset(given, size, 1), given.like(size));
    n.replaceInput(1, addresses.select(place, given));
    n.replaceInput(0, concatenated({data, sliced(data, axis, 0, 1)}, axis));
  }
  x.value = sliced(n.expr(op.import(n)[0].value), axis, 0, size);
  return x;
}

Items scatteringTuples(const Operator& op, Node& n) {
  n.inputOfRankAtLeast(0, 1);
  const Item x = n.item(0);
  prepareTuples(n);
  return scatterValid(op, n, x, 0, positions(n.b, n.input(1)->dim(-1)) < 1);
}

Items scatteringElements(const Operator& op, Node& n) {
  const Item x = n.item(0);
  const int64_t axis = n.axis(n.input(0)->rank(), 0);
  const Expr always = n.expr(n.b.scalar(DType::Bool, 1));
  if (x.count && x.countedAxis != axis) refuseCount();
  prepareIndices(n, x.count ? static_cast<Value*>(always) : nullptr);
  return scatterValid(op, n, x, axis, always);
}

Items matrixProduct(const Operator& op, Node& n) {
  maskInput(n, 0, 0);
  maskInput(n, 1, 0);
  return follow(op, n, /*mayReduce=*/true);
}

Items unchanged(const Operator& op, Node& n) { return op.import(n); }

const llvm::StringMap<Rule>& rules() {
  static const llvm::StringMap<Rule> kRules = [] {
    llvm::StringMap<Rule> all;
    const auto add = [&](StringRef names, Rule rule) {
      for (const StringRef name : llvm::split(names, ' ')) all[name] = rule;
    };
    add("Abs Acos Acosh Add And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot BitwiseOr "
        "BitwiseXor Cast Ceil Celu Clip Cos Cosh DequantizeLinear Div Dropout Elu Equal Erf Erfc "
        "Exp Floor Gelu Greater GreaterOrEqual HardSigmoid HardSwish IsInf IsNaN LeakyRelu Less "
        "LessOrEqual Log Max Mean Min Mish Mod Mul Neg Not OneHot Or PRelu Pow QuantizeLinear "
        "Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Squeeze "
        "Sub Sum Swish Tan Tanh ThresholdedRelu Transpose Unsqueeze Where Xor",
        independent);
    add("AveragePool BatchNormalization Conv ConvTranspose DepthToSpace GlobalAveragePool "
        "GlobalMaxPool GroupNormalization InstanceNormalization MaxPool",
        batched);
    add("Compress Identity If Loop NonMaxSuppression NonZero Shape Size", unchanged);
    add("CumSum ReduceL1 ReduceL2 ReduceSum ReduceSumSquare",
        [](const Operator& op, Node& n) { return neutralized(op, n, 0); });
    add("ReduceProd", [](const Operator& op, Node& n) { return neutralized(op, n, 1); });
    add("ArgMax LogSoftmax ReduceMax Softmax",
        [](const Operator& op, Node& n) { return neutralized(op, n, -INFINITY); });
    add("ArgMin ReduceMin",
        [](const Operator& op, Node& n) { return neutralized(op, n, INFINITY); });
    add("RoiAlign", [](const Operator& op, Node& n) {
      maskInput(n, 1, 0);
      maskInput(n, 2, 0);
      return independent(op, n);
    });
    add("Split", [](const Operator& op, Node& n) {
      if (n.item(0).countedAxis == n.axis(n.input(0)->rank(), 0)) refuseCount();
      return independent(op, n);
    });
    add("CastLike", [](const Operator& op, Node& n) {
      dropCount(n, 1);
      return independent(op, n);
    });
    add("Concat", concatenation);
    add("ConstantOfShape", constantOfShape);
    add("Expand", expand);
    add("Flatten Reshape", reshaping);
    add("Gather GatherElements", gathering);
    add("GatherND", gatheringTuples);
    add("Gemm MatMul", matrixProduct);
    add("Range", range);
    add("ReduceMean", mean);
    add("Scatter ScatterElements", scatteringElements);
    add("ScatterND", scatteringTuples);
    add("Slice", slicing);
    add("TopK", topKOfValid);
    return all;
  }();
  return kRules;
}

}  // namespace

Items importWithCounts(const Operator& op, Node& n) {
  if (n.scope().session().capacities.empty()) return op.import(n);
  constexpr const char* kTakingSizes[] = {"ConstantOfShape", "Expand", "Range",
                                          "Reshape",         "Slice",  "TopK"};
  if (llvm::none_of(inputsOf(n), hasCount) &&
      !llvm::is_contained(kTakingSizes, StringRef(op.name))) {
    return op.import(n);
  }
  const Rule rule = StringRef(op.domain).empty() ? rules().lookup(op.name) : nullptr;
  if (!rule) refuseCount();
  return rule(op, n);
}

}  // namespace ingot::frontend
