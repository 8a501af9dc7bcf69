#include "compiler/ops/sizes.h"

#include <cmath>

#include "compiler/ir/evaluator.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/movement.h"

namespace ingot {
namespace {

Types inferCount(const Op& op) {
  const Shape& defined = op.get(attr::defines);
  require(defined.size() == 1 && defined[0].asSymbol() &&
              defined[0].asSymbol()->kind != Symbol::Kind::Dimension,
          "it must define one count");
  require(op.operand(0)->type() == Type{DType::I64, {}}, "the count is not one i64");
  return {op.operand(0)->type()};
}

Types inferCheckSizes(const Op& op) {
  for (const Extent extent : op.get(attr::extents))
    require(needAtMost(0, extent), extent, " is always negative");
  return {Type{DType::Bool, {}}};
}

OpDef defineCheck(const char* name, std::initializer_list<const char*> lists) {
  OpDef def{
      .name = name,
      .minOperands = 0,
      .maxOperands = 0,
      .infer = inferCheckSizes,
      .evaluate = [](const Op& op,
                     ArrayRef<Tensor>) { return Tensors{Tensor::filled(op.result()->type(), 1)}; },
      .folds = false,
      .hasEffect = true};
  for (const char* list : lists)
    def.attrs.push_back({.name = list, .kind = AttrKind::Ints, .mayBeOpen = true});
  return def;
}

Types inferEnlarge(const Op& op) {
  const Value* x = op.operand(0);
  const Type type{x->dtype(), op.get(attr::shape)};
  require(std::ranges::equal(x->shape(), type.shape, needAtMost), x->type(), " is larger than ",
          type);
  require(op.operands().size() == 1 || op.operand(1)->type() == Type{x->dtype(), {}},
          "cannot fill ", type, " with ", op.operands().back()->type());
  require(llvm::all_of(op.get(attr::margins, {}), [](int64_t margin) { return margin >= 0; }),
          "a margin is negative");
  return {type};
}

// All bits set stand for what may be anything: as a float they are NaN, which shows where it leaks.
Tensors evaluateEnlarge(const Op& op, ArrayRef<Tensor> operands) {
  const Type& type = op.result()->type();
  const int64_t size = bytesOf(type.dtype);
  const Shape strides = stridesOf(type.shape);
  std::vector<char> bytes(type.bytes(), isFloat(type.dtype) && bitsOf(type.dtype) >= 16 ? -1 : 0);
  if (operands.size() == 2) {
    Shape reach = type.shape;
    for (auto [end, own, margin] : llvm::zip(reach, operands[0].shape(), op.get(attr::margins, {})))
      end = smaller(end, own + margin);
    for (const int64_t offset : stridedOffsets(reach, strides))
      llvm::copy(operands[1].bytes(), &bytes[offset * size]);
  }
  for (const auto [i, offset] : llvm::enumerate(stridedOffsets(operands[0].shape(), strides)))
    llvm::copy(operands[0].bytes().slice(i * size, size), &bytes[offset * size]);
  return {Tensor(type, std::move(bytes))};
}

Types inferShrink(const Op& op) {
  const Type type{op.operand(0)->dtype(), op.get(attr::shape)};
  require(std::ranges::equal(type.shape, op.operand(0)->shape(), needAtMost), type,
          " is larger than ", op.operand(0)->type());
  return {type};
}

Tensors evaluateShrink(const Op& op, ArrayRef<Tensor> operands) {
  return {shrunk(operands[0], op.result()->shape())};
}

}  // namespace

const OpDef ops::Sizes{
    .name = "sizes",
    .minOperands = 0,
    .maxOperands = 0,
    .attrs = {{.name = "extents", .kind = AttrKind::Ints, .mayBeOpen = true}},
    .infer = [](const Op& op) { return Types{Type{DType::I64, {op.get(attr::extents).size()}}}; },
    .evaluate =
        [](const Op& op, ArrayRef<Tensor>) {
          return Tensors{Tensor::fromInts(op.result()->type(), op.get(attr::extents))};
        }};

const OpDef ops::Count{
    .name = "count",
    .attrs = {{.name = "defines", .kind = AttrKind::Ints, .mayBeOpen = true}},
    .infer = inferCount,
    .evaluate = [](const Op&, ArrayRef<Tensor> operands) { return operands.vec(); },
    .folds = false,
    .hasEffect = true};

const OpDef ops::CheckSizes = defineCheck("check_sizes", {"extents"});
const OpDef ops::EnterSizes = defineCheck("enter_sizes", {"dimensions", "extents"});

const OpDef ops::Enlarge{.name = "enlarge",
                         .maxOperands = 2,
                         .attrs = {{.name = "shape", .kind = AttrKind::PerAxis, .mayBeOpen = true},
                                   {"margins", AttrKind::PerAxis, true}},
                         .axisMap = AxisMap::FirstOperand,
                         .infer = inferEnlarge,
                         .evaluate = evaluateEnlarge};

const OpDef ops::Shrink{.name = "shrink",
                        .attrs = {{.name = "shape", .kind = AttrKind::PerAxis, .mayBeOpen = true}},
                        .infer = inferShrink,
                        .evaluate = evaluateShrink};

Value* sizeValues(Builder& b, const Shape& extents) {
  return extents.isFixed() ? b.indices(extents)
                           : b.create(ops::Sizes, {}, {{attr::extents.name, extents}});
}

Value* sizeValue(Builder& b, Extent extent) {
  if (extent.isFixed()) return b.constant(Tensor::fromInts({DType::I64, {}}, int64_t{extent}));
  return reshape(b, sizeValues(b, {extent}), {});
}

Extent defineSize(Builder& b, Value* n, const Symbol& symbol) {
  const Extent extent(symbol);
  b.create(ops::Count, n, {{attr::defines.name, Shape{extent}}});
  return extent;
}

void checkSizes(Builder& b, Shape extents) {
  llvm::erase_if(extents, [](Extent extent) { return extent.least() >= 0; });
  if (!extents.empty()) b.create(ops::CheckSizes, {}, {{attr::extents.name, extents}});
}

Shape conditionsOf(const Op& op) {
  Shape all = op.isOpen() ? conditionsIn([&] { op.inferTypes(); }) : Shape();
  if (!op.is(ops::Fused)) return all;
  for (const Op& member : op.region().ops()) all.append(conditionsOf(member));
  return all;
}

bool isOfDimensions(Extent extent) {
  return llvm::all_of(extent.symbols(),
                      [](const Symbol* s) { return s->kind == Symbol::Kind::Dimension; });
}

Shape conditionsOnEntry(const Graph& graph) {
  Shape all = conditionsIn([&] {
    for (const Value* input : graph.inputs()) checkLimits(input->type());
  });
  for (const Op& op : graph.ops()) {
    for (const Extent condition : conditionsOf(op)) {
      if (isOfDimensions(condition) && !llvm::is_contained(all, condition))
        all.push_back(condition);
    }
  }
  return all;
}

Symbols dimensionsOf(const Graph& graph) {
  Symbols all = symbolsOf(graph);
  llvm::erase_if(all, [](const Symbol* s) { return s->kind != Symbol::Kind::Dimension; });
  return all;
}

Value* enlarge(Builder& b, Value* x, const Shape& shape, Value* fill, const Ints& margins) {
  if (x->shape() == shape) return x;
  Attrs attrs{{attr::shape.name, shape}};
  if (!margins.empty()) attrs.set(attr::margins, Shape(margins));
  return fill ? b.create(ops::Enlarge, {x, fill}, attrs) : b.create(ops::Enlarge, x, attrs);
}

Value* enlargeAxis(Builder& b, Value* x, int64_t axis, Value* fill) {
  Shape shape = x->shape();
  shape[axis] = shape.most()[axis];
  return enlarge(b, x, shape, fill);
}

Value* shrink(Builder& b, Value* x, const Shape& shape) {
  return x->shape() == shape ? x : b.create(ops::Shrink, x, {{attr::shape.name, shape}});
}

Tensor enlarged(const Tensor& x, const Shape& shape) {
  Graph graph;
  Builder b(graph);
  return requiredConstant(enlarge(b, b.constant(x), shape, b.scalar(x.dtype(), 0)));
}

Tensor shrunk(const Tensor& x, const Shape& shape) {
  return takeStrided(x, shape, stridesOf(x.shape()));
}

}  // namespace ingot
