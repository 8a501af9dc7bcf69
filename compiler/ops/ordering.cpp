#include "compiler/ops/ordering.h"

#include "compiler/ir/work.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/indexing.h"

namespace ingot {
namespace {

// Calls `run(load, combine)` with the elements as doubles or as integers, and stores what it gives.
template <class Run>
Tensors withElements(const Op& op, Run run) {
  const Type& type = op.result()->type();
  const OpDef* combiner = combinerOf(op);
  if (isFloat(type.dtype)) {
    return {Tensor::fromDoubles(type, run(&Tensor::doubles, [&](double a, double b) {
                                  const double x[] = {a, b};
                                  return combiner ? combiner->scalar->onFloats(x) : b;
                                }))};
  }
  return {Tensor::fromInts(type, run(&Tensor::ints, [&](int64_t a, int64_t b) {
                             const int64_t x[] = {a, b};
                             return combiner ? combiner->scalar->onInts(x, type.dtype) : b;
                           }))};
}

Types inferScatter(const Op& op) {
  combinerOf(op);
  const Value* indices = op.operand(1);
  require(indices->rank() == 1 && llvm::is_contained({DType::I32, DType::I64}, indices->dtype()),
          "scatter takes rank-1 i32 or i64 indices, not ", indices->type());
  Type updates = op.operand(0)->type();
  updates.shape[op.get(attr::axis)] = indices->dim(0);
  require(
      op.operand(2)->dtype() == updates.dtype && needEqual(op.operand(2)->shape(), updates.shape),
      "the updates are ", op.operand(2)->type(), ", not ", updates);
  return {op.operand(0)->type()};
}

Tensors evaluateScatter(const Op& op, ArrayRef<Tensor> operands) {
  const AroundAxis at = AroundAxis::of(op);
  std::vector<int64_t> indices = operands[1].ints();
  for (int64_t& index : indices) {
    require(index >= -at.size && index < at.size, "the index ", index, " is out of range for ",
            at.size);
    if (index < 0) index += at.size;
  }
  return withElements(op, [&](auto load, auto combine) {
    auto values = (operands[0].*load)();
    const auto updates = (operands[2].*load)();
    size_t next = 0;
    forEachIndex({at.outer, std::ssize(indices), at.inner}, [&](ArrayRef<int64_t> i) {
      auto& value = values[(i[0] * at.size + indices[i[1]]) * at.inner + i[2]];
      value = combine(value, updates[next++]);
    });
    return values;
  });
}

Types inferTopK(const Op& op) {
  Type type = op.operand(0)->type();
  const int64_t k = op.get(attr::k);
  Extent& size = type.shape[op.get(attr::axis)];
  require(k >= 0 && needAtMost(k, size), "cannot take ", k, " of ", size, " elements");
  size = k;
  return {type, Type{DType::I64, type.shape}};
}

bool isLess(const Tensor& x, int64_t first, int64_t second) {
  if (x.dtype() == DType::U64) return x.as<uint64_t>()[first] < x.as<uint64_t>()[second];
  if (!isFloat(x.dtype())) return x.intAt(first) < x.intAt(second);
  const double a = x.doubleAt(first), b = x.doubleAt(second);
  return a < b || (a == a && b != b);
}

Tensors evaluateTopK(const Op& op, ArrayRef<Tensor> operands) {
  const AroundAxis at = AroundAxis::of(op);
  const int64_t k = op.get(attr::k);
  const bool smallest = op.get(attr::smallest);
  std::vector<int64_t> offsets(op.result()->elements()), positions(offsets.size());
  forEachIndex({at.outer, at.inner}, [&](ArrayRef<int64_t> i) {
    auto line = stridedOffsets(at.size, at.inner, i[0] * at.size * at.inner + i[1]);
    llvm::sort(line, [&](int64_t a, int64_t b) {
      const bool below = isLess(operands[0], a, b), above = isLess(operands[0], b, a);
      return below == above ? a < b : below == smallest;
    });
    for (int64_t rank = 0; rank < k; ++rank) {
      const int64_t place = (i[0] * k + rank) * at.inner + i[1];
      offsets[place] = line[rank];
      positions[place] = line[rank] / at.inner % at.size;
    }
  });
  return {takeElements(operands[0], op.result()->shape(), offsets),
          Tensor::fromInts(op.result(1)->type(), positions)};
}

Types inferCumulate(const Op& op) {
  require(combinerOf(op) == &ops::Add || combinerOf(op) == &ops::Mul, "the kind is add or mul");
  return {op.operand(0)->type()};
}

Tensors evaluateCumulate(const Op& op, ArrayRef<Tensor> operands) {
  const AroundAxis at = AroundAxis::of(op);
  const bool exclusive = op.get(attr::exclusive);
  return withElements(op, [&](auto load, auto combine) {
    auto values = (operands[0].*load)();
    forEachIndex({at.outer, at.inner}, [&](ArrayRef<int64_t> i) {
      auto line = stridedOffsets(at.size, at.inner, i[0] * at.size * at.inner + i[1]);
      if (op.get(attr::reverse)) std::ranges::reverse(line);
      typename decltype(values)::value_type total = combinerOf(op) == &ops::Mul;
      for (const int64_t offset : line) {
        const auto before = std::exchange(total, combine(total, values[offset]));
        values[offset] = exclusive ? before : total;
      }
    });
    return values;
  });
}

double stepsOfTopK(const Op& op) {
  constexpr double kSortSteps = 32;
  return stepsOfOneSweep(op) + stepsOver(op.operand(0)->shape()) * kSortSteps;
}

}  // namespace

const OpDef ops::Scatter{.name = "scatter",
                         .minOperands = 3,
                         .maxOperands = 3,
                         .attrs = {{"axis", AttrKind::Axis}, {"kind", AttrKind::Word}},
                         .infer = inferScatter,
                         .evaluate = evaluateScatter};

const OpDef ops::TopK{
    .name = "top_k",
    .attrs = {{"axis", AttrKind::Axis}, {"k", AttrKind::Int}, {"smallest", AttrKind::Int, true}},
    .infer = inferTopK,
    .evaluate = evaluateTopK,
    .steps = stepsOfTopK};

const OpDef ops::Cumulate{.name = "cumulate",
                          .attrs = {{"kind", AttrKind::Word},
                                    {"axis", AttrKind::Axis},
                                    {"exclusive", AttrKind::Int, true},
                                    {"reverse", AttrKind::Int, true}},
                          .axisMap = AxisMap::FirstOperand,
                          .infer = inferCumulate,
                          .evaluate = evaluateCumulate};

const OpDef* combinerOf(const Op& op) {
  const StringRef kind = op.get(attr::kind);
  for (const OpDef* def : {&ops::Add, &ops::Mul, &ops::Max, &ops::Min}) {
    if (kind == def->name) return def;
  }
  require(kind == "set", "the kind is set, add, mul, max or min");
  return nullptr;
}

AroundAxis AroundAxis::of(const Op& op) {
  const Shape shape = op.operand(0)->shape().most();
  const int64_t axis = op.get(attr::axis);
  return {product(shape.takeFront(axis)), shape[axis], product(shape.dropFront(axis + 1))};
}

}  // namespace ingot
