#include "compiler/ops/reduction.h"

#include <cmath>

#include "compiler/ops/elementwise.h"
#include "compiler/ops/indexing.h"

namespace ingot {
namespace {

void checkKind(const Op& op, ArrayRef<StringRef> kinds) {
  require(llvm::is_contained(kinds, op.get(attr::kind)), "the kind of a ", op.name(), " is one of ",
          join(kinds));
}

Shape reducedShape(const Op& op) {
  auto [shape, axes] = Grouping::of(op);
  for (const int64_t axis : axes) shape[axis] = 1;
  return shape;
}

// Visits each set of elements that the op combines, in the order of a reduction's results.
template <class T, class Visit>
void forEachGroup(const Op& op, std::vector<T>& values, Visit visit) {
  const auto [shape, axes] = Grouping::of(op);
  const Ints strides = stridesOf(shape);
  const std::vector<int64_t> members = stridedOffsets(permute(shape, axes), permute(strides, axes));
  std::vector<T> group(members.size());
  for (const int64_t first : stridedOffsets(reducedShape(op), strides)) {
    for (size_t i = 0; i < members.size(); ++i) group[i] = values[first + members[i]];
    visit(group);
    for (size_t i = 0; i < members.size(); ++i) values[first + members[i]] = group[i];
  }
}

Types inferReduce(const Op& op) {
  checkKind(op, {"sum", "mean", "prod", "max", "min"});
  return {Type{op.operand(0)->dtype(), reducedShape(op)}};
}

const ScalarFunction& combinerOf(StringRef kind) {
  if (kind == "max") return *ops::Max.scalar;
  if (kind == "min") return *ops::Min.scalar;
  return kind == "prod" ? *ops::Mul.scalar : *ops::Add.scalar;
}

template <class T, class Apply>
std::vector<T> reduceGroups(const Op& op, std::vector<T> values, T lowest, T highest, Apply apply) {
  const StringRef kind = op.get(attr::kind);
  const ScalarFunction& combine = combinerOf(kind);
  std::vector<T> results;
  forEachGroup(op, values, [&](const std::vector<T>& group) {
    T total = kind == "max" ? lowest : kind == "min" ? highest : kind == "prod";
    for (const T value : group) total = apply(combine, total, value);
    if (kind == "mean") total = apply(*ops::Div.scalar, total, static_cast<T>(group.size()));
    results.push_back(total);
  });
  return results;
}

Tensors evaluateReduce(const Op& op, ArrayRef<Tensor> operands) {
  const Type& type = op.result()->type();
  if (isFloat(type.dtype)) {
    const auto apply = [](const ScalarFunction& function, double a, double b) {
      const double x[] = {a, b};
      return function.onFloats(x);
    };
    return {Tensor::fromDoubles(
        type, reduceGroups<double>(op, operands[0].doubles(), -INFINITY, INFINITY, apply))};
  }
  const auto apply = [&](const ScalarFunction& function, int64_t a, int64_t b) {
    const int64_t x[] = {a, b};
    return function.onInts(x, type.dtype);
  };
  return {Tensor::fromInts(type, reduceGroups(op, operands[0].ints(), lowestOf(type.dtype),
                                              highestOf(type.dtype), apply))};
}

Types inferArgReduce(const Op& op) {
  checkKind(op, {"max", "min"});
  require(needAtMost(1, op.operand(0)->dim(op.get(attr::axis))), "an empty axis has no extreme");
  return {Type{DType::I64, reducedShape(op)}};
}

template <class T>
Tensors findExtremes(const Op& op, std::vector<T> values) {
  const bool isMax = op.get(attr::kind) == "max", last = op.get(attr::last);
  std::vector<int64_t> positions;
  forEachGroup(op, values, [&](const std::vector<T>& group) {
    size_t best = 0;
    for (size_t i = 1; i < group.size(); ++i) {
      const bool better = isMax ? group[i] > group[best] : group[i] < group[best];
      if (better || (last && group[i] == group[best])) best = i;
    }
    positions.push_back(static_cast<int64_t>(best));
  });
  return {Tensor::fromInts(op.result()->type(), positions)};
}

Tensors evaluateArgReduce(const Op& op, ArrayRef<Tensor> operands) {
  const Tensor& x = operands[0];
  if (isFloat(x.dtype())) return findExtremes(op, x.doubles());
  if (x.dtype() == DType::U64) return findExtremes(op, x.as<uint64_t>().vec());
  return findExtremes(op, x.ints());
}

Types inferSameFloats(const Op& op) {
  require(isFloat(op.operand(0)->dtype()), op.name(), " does not take ", op.operand(0)->type());
  return {op.operand(0)->type()};
}

Tensors evaluateSoftmax(const Op& op, ArrayRef<Tensor> operands) {
  const bool log = op.get(attr::log);
  std::vector<double> values = operands[0].doubles();
  forEachGroup(op, values, [&](std::vector<double>& group) {
    double largest = -INFINITY, sum = 0;
    for (const double x : group) largest = std::fmax(largest, x);
    for (const double x : group) sum += std::exp(x - largest);
    for (double& x : group) x = log ? x - largest - std::log(sum) : std::exp(x - largest) / sum;
  });
  return {Tensor::fromDoubles(op.result()->type(), values)};
}

Types inferNorm(const Op& op) {
  checkKind(op, {"layer", "rms", "l2"});
  return inferSameFloats(op);
}

Types inferGroupNorm(const Op& op) {
  const Value* x = op.operand(0);
  const int64_t groups = op.get(attr::groups);
  require(x->rank() >= 3 && x->elements() != 0 && groups > 0 &&
              x->dim(op.get(attr::channelsLast) ? -1 : 1) % groups == 0,
          "the channels of ", x->type(), " do not make ", counted(groups, "group"));
  return inferSameFloats(op);
}

Tensors evaluateNorm(const Op& op, ArrayRef<Tensor> operands) {
  const StringRef kind = op.get(attr::kind, "layer");
  const double epsilon = op.get(attr::epsilon);
  std::vector<double> values = operands[0].doubles();
  forEachGroup(op, values, [&](std::vector<double>& group) {
    const auto count = static_cast<double>(group.size());
    double sum = 0, squares = 0;
    for (const double x : group) sum += x;
    const double mean = kind == "layer" ? sum / count : 0;
    for (const double x : group) squares += (x - mean) * (x - mean);
    const double divisor =
        kind == "l2" ? std::max(std::sqrt(squares), epsilon) : std::sqrt(squares / count + epsilon);
    for (double& x : group) x = (x - mean) / divisor;
  });
  return {Tensor::fromDoubles(op.result()->type(), values)};
}

}  // namespace

const OpDef ops::Reduce{.name = "reduce",
                        .attrs = {{"kind", AttrKind::Word}, {"axes", AttrKind::Axes}},
                        .axisMap = AxisMap::FirstOperand,
                        .infer = inferReduce,
                        .evaluate = evaluateReduce};

const OpDef ops::ArgReduce{
    .name = "arg_reduce",
    .attrs = {{"kind", AttrKind::Word}, {"axis", AttrKind::Axis}, {"last", AttrKind::Int, true}},
    .axisMap = AxisMap::FirstOperand,
    .infer = inferArgReduce,
    .evaluate = evaluateArgReduce};

const OpDef ops::Softmax{.name = "softmax",
                         .attrs = {{"axis", AttrKind::Axis}, {"log", AttrKind::Int, true}},
                         .axisMap = AxisMap::FirstOperand,
                         .infer = inferSameFloats,
                         .evaluate = evaluateSoftmax};

const OpDef ops::Norm{
    .name = "norm",
    .attrs = {{"kind", AttrKind::Word}, {"axes", AttrKind::Axes}, {"epsilon", AttrKind::Real}},
    .axisMap = AxisMap::FirstOperand,
    .infer = inferNorm,
    .evaluate = evaluateNorm};

const OpDef ops::GroupNorm{.name = "group_norm",
                           .attrs = {{"groups", AttrKind::Int},
                                     {"epsilon", AttrKind::Real},
                                     {"channels_last", AttrKind::Int, true}},
                           .infer = inferGroupNorm,
                           .evaluate = evaluateNorm};

Grouping Grouping::of(const Op& op) {
  const Value* x = op.operand(0);
  const Attrs& attrs = op.attrs();
  if (!op.is(ops::GroupNorm)) {
    return {x->shape(),
            attrs.has(attr::axis) ? Ints{attrs.get(attr::axis)} : attrs.get(attr::axes)};
  }
  const Extent batch = x->dim(0), image = product(x->shape().dropFront()),
               groups = attrs.get(attr::groups);
  if (!attrs.get(attr::channelsLast)) return {{batch, groups, image / groups}, {2}};
  return {{batch, image / x->dim(-1), groups, x->dim(-1) / groups}, {1, 3}};
}

Value* reduce(Builder& b, Value* x, StringRef kind, ArrayRef<int64_t> axes) {
  if (axes.empty()) return x;
  Ints sorted(axes);
  llvm::sort(sorted);
  return b.create(ops::Reduce, x, {{"kind", kind.str()}, {"axes", sorted}});
}

Tensor identityOf(StringRef kind, DType dtype) {
  const Type type{dtype, {}};
  if (kind != "max" && kind != "min") return Tensor::filled(type, kind == "prod");
  if (isFloat(dtype)) return Tensor::filled(type, kind == "max" ? -INFINITY : INFINITY);
  if (dtype == DType::Bool) return Tensor::filled(type, kind == "min");
  return Tensor::fromInts(type, kind == "max" ? lowestOf(dtype) : highestOf(dtype));
}

}  // namespace ingot
