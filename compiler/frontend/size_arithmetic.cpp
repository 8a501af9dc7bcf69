#include "compiler/frontend/size_arithmetic.h"

#include <llvm/Support/SaveAndRestore.h>

#include <bit>
#include <cmath>

#include "compiler/ir/evaluator.h"
#include "compiler/ir/work.h"
#include "compiler/ops/control.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/sizes.h"

namespace ingot::frontend {
namespace {

using Element = SizeArithmetic::Element;
using Elements = SizeArithmetic::Elements;

constexpr int64_t kMostElements = 2 * kMaxRank;
constexpr int kMostDepth = 200, kMostBoundsDepth = 12;
// Float arithmetic on such fractions is exact.
constexpr int64_t kMostDenominator = 1 << 10, kMostNumerator = 1 << 24;

bool isSmall(const Value* value) {
  return value->type().isFixed() && value->elements() <= kMostElements;
}

bool onlyMoves(const Op& op) {
  using namespace ops;
  return op.isOneOf({&Reshape, &Transpose, &Broadcast, &Slice, &Concat, &Gather, &Guard, &Count});
}

// The operands of onlyMoves whose elements go to the result.
ArrayRef<Value*> movedBy(const Op& op) {
  return op.is(ops::Concat) ? op.operands() : op.operands().take_front();
}

Element constantElement(const Tensor& tensor, int64_t index) {
  if (!isFloat(tensor.dtype())) {
    const Extent number = tensor.intAt(index);
    return int64_t{number} == tensor.intAt(index) ? Element{number} : Element{};
  }
  for (int64_t denominator = 1; denominator <= kMostDenominator; denominator *= 2) {
    const double scaled = tensor.doubleAt(index) * denominator;
    if (std::abs(scaled) <= kMostNumerator && scaled == std::trunc(scaled))
      return {static_cast<int64_t>(scaled), denominator};
  }
  return {};
}

std::optional<Extent> truncated(Extent a, Extent b) {
  if (b == 0) return 0;
  const bool hasSign = (a.least() >= 0 || a.most() <= 0) && b.least() >= 0;
  return !hasSign ? exactQuotientOf(a, b) : a.least() >= 0 ? floorOf(a, b) : -floorOf(-a, b);
}

Element truthOf(std::optional<bool> holds) { return holds ? Element{*holds} : Element{}; }

Element applyToOne(const Op& op, Extent x, int64_t denominator) {
  using namespace ops;
  if (op.is(Floor)) return {floorOf(x, denominator)};
  if (op.is(Ceil)) return {ceilingOf(x, denominator)};
  if (op.is(Neg)) return {-x, denominator};
  if (op.is(Abs)) return {larger(x, -x), denominator};
  if (op.is(Not)) return op.result()->dtype() == DType::Bool ? Element{1 - x} : Element{};
  if (!op.is(Cast)) return {};
  const DType to = op.result()->dtype();
  if (to == DType::Bool)
    return x == 0 || x.least() > 0 || x.most() < 0 ? Element{x != 0} : Element{};
  return isFloat(to) ? Element{x, denominator} : Element{truncated(x, denominator)};
}

// Over one denominator.
Element applyToTwo(const Op& op, Extent a, Extent b, int64_t denominator) {
  using namespace ops;
  const bool onFloats = isFloat(op.operand(0)->dtype());
  if (op.is(Add)) return {a + b, denominator};
  if (op.is(Sub)) return {a - b, denominator};
  if (op.is(Min)) return {smaller(a, b), denominator};
  if (op.is(Max)) return {larger(a, b), denominator};
  if (op.is(Mul)) return {a * b, denominator * denominator};
  if (op.is(Less)) return truthOf(isBelow(a, b));
  if (op.is(LessEqual)) return truthOf(isBelow(a, b + 1));
  if (op.is(Equal))
    return a == b || isBelow(a, b) == true || isBelow(b, a) == true ? Element{a == b} : Element{};
  if (op.is(Div) && onFloats) return b.isFixed() && b > 0 ? Element{a, b} : Element{};
  if (op.is(Div)) return {truncated(a, b)};
  if (op.result()->dtype() == DType::Bool && (op.is(And) || op.is(Or)))
    return {op.is(And) ? a * b : larger(a, b)};
  const bool isRemainder = op.is(Mod) || (op.is(Rem) && a.least() >= 0);
  return isRemainder && b.least() > 0 ? Element{a - floorOf(a, b) * b, denominator} : Element{};
}

Element applyTo(const Op& op, ArrayRef<Element> x) {
  if (op.is(ops::Select)) {
    const std::optional<Extent> condition = x[0].whole();
    return condition && condition->isFixed() ? x[*condition != 0 ? 1 : 2] : Element{};
  }
  if (llvm::any_of(x, [](const Element& e) { return !e.numerator; })) return {};
  if (x.size() == 1) return applyToOne(op, *x[0].numerator, x[0].denominator);
  // A quotient that was rounded is good only for its floor or its ceiling.
  const int64_t common = std::max(x[0].denominator, x[1].denominator);
  const auto isExact = [](const Element& e) {
    return std::has_single_bit(static_cast<uint64_t>(e.denominator)) &&
           e.denominator <= kMostDenominator;
  };
  if (x.size() != 2 || !llvm::all_of(x, isExact)) return {};
  return applyToTwo(op, *x[0].numerator * (common / x[0].denominator),
                    *x[1].numerator * (common / x[1].denominator), common);
}

// Nothing where the type would wrap or round it.
Element asHeldIn(DType dtype, Element element) {
  if (!element.numerator) return element;
  if (const auto whole = exactQuotientOf(*element.numerator, element.denominator))
    element = {whole};
  const int64_t limit = isFloat(dtype) ? (bitsOf(dtype) >= 32 ? kMostNumerator : 1) : INT64_MAX;
  const bool fits = element.numerator->least() >= (isFloat(dtype) ? -limit : lowestOf(dtype)) &&
                    element.numerator->most() <= (isFloat(dtype) ? limit : highestOf(dtype));
  return fits ? element : Element{};
}

// The op itself moves the numbers of the elements.
Elements moved(const Op& op, ArrayRef<const Elements*> operands) {
  Graph scratch;
  Elements all;
  Values numbered;
  for (const auto [operand, elements] : llvm::zip(op.operands(), operands)) {
    std::vector<int64_t> numbers;
    const bool isIndices = op.is(ops::Gather) && !numbered.empty();
    for (const Element& element : *elements) {
      if (isIndices && !(element.whole() && element.whole()->isFixed())) return {};
      numbers.push_back(isIndices ? int64_t{*element.whole()} : std::ssize(all));
      all.push_back(element);
    }
    numbered.push_back(
        scratch.addConstant(Tensor::fromInts({DType::I64, operand->shape()}, numbers)));
  }
  Elements result;
  for (const Value* order :
       foldToConstants(*scratch.insert(nullptr, op.def(), numbered, op.attrs()))) {
    for (const int64_t number : order->constant()->ints()) result.push_back(all[number]);
  }
  return result;
}

Elements reduced(const Op& op, const Elements& elements) {
  const StringRef kind = op.get(attr::kind);
  if (op.result()->elements() != 1 || elements.empty() || kind == "mean") return {};
  Extent total = 0;
  for (const auto [i, element] : llvm::enumerate(elements)) {
    if (!element.whole()) return {};
    const Extent x = *element.whole();
    total = i == 0           ? x
            : kind == "sum"  ? total + x
            : kind == "prod" ? total * x
            : kind == "min"  ? smaller(total, x)
                             : larger(total, x);
  }
  return {{total}};
}

}  // namespace

const Value* SizeArithmetic::outermost(const Value* value) const {
  while (captured_.contains(value)) value = captured_.at(value);
  return value;
}

const Elements* SizeArithmetic::elementsOf(const Value* value) {
  value = outermost(value);
  if (!isSmall(value)) return nullptr;
  if (!known_.contains(value)) {
    const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
    spendWork(kStepsPerOp);
    Elements elements = depth_ <= kMostDepth ? compute(value) : Elements();
    elements.resize(value->elements());
    for (auto [index, element] : llvm::enumerate(elements)) {
      element = asHeldIn(value->dtype(), element);
      if (!element.source && !element.whole())
        std::tie(element.source, element.index) = std::pair(value, index);
    }
    known_[value] = std::move(elements);
  }
  return &known_[value];
}

Elements SizeArithmetic::compute(const Value* value) {
  Elements elements;
  if (const Tensor* data = value->constant()) {
    for (int64_t i = 0; i < data->elements(); ++i) elements.push_back(constantElement(*data, i));
  }
  const Op* op = value->producer();
  if (!op) return elements;
  if (op->is(ops::Sizes)) {
    for (const Extent extent : op->get(attr::extents)) elements.push_back({extent});
    return elements;
  }
  if (op->isOpen() || !(onlyMoves(*op) || op->isElementwise() || op->is(ops::Reduce))) return {};
  SmallVector<const Elements*> operands;
  for (const Value* operand : op->operands()) operands.push_back(elementsOf(operand));
  if (llvm::is_contained(operands, nullptr)) return {};
  // What a guard has checked must keep its guard.
  if (op->is(ops::Guard) || op->is(ops::Count)) return {};
  if (op->is(ops::Reduce)) return reduced(*op, *operands[0]);
  if (!op->isElementwise()) return moved(*op, operands);
  forEachIndex(value->shape(), [&](ArrayRef<int64_t> index) {
    SmallVector<Element, 3> arguments;
    for (const auto [operand, own] : llvm::zip(op->operands(), operands))
      arguments.push_back(
          (*own)[offsetOf(index, broadcastStrides(operand->shape(), value->rank()))]);
    try {
      elements.push_back(applyTo(*op, arguments));
    } catch (const Error&) {
      elements.emplace_back();  // It overflows, and the generated code wraps.
    }
  });
  return elements;
}

std::optional<Shape> SizeArithmetic::extentsOf(const Value* value) {
  const Elements* elements = elementsOf(value);
  if (!elements || !llvm::all_of(*elements, [](const Element& e) { return e.whole().has_value(); }))
    return std::nullopt;
  return Shape(llvm::map_range(*elements, [](const Element& e) { return *e.whole(); }));
}

// The value with every symbol at one of its bounds, if it comes from sizes alone.
std::optional<Tensor> SizeArithmetic::atBound(const Value* value, bool most, bool& seesCount,
                                              int depth) {
  value = outermost(value);
  if (value->constant()) return *value->constant();
  const Op* op = value->producer();
  if (op && op->is(ops::Sizes)) {
    Ints sizes;
    for (const Extent extent : op->get(attr::extents)) {
      seesCount |= extent.dependsOnData();
      sizes.push_back(extent.valueAt([&](const Symbol& s) { return most ? s.most : s.least; }));
    }
    return Tensor::fromInts(value->type(), sizes);
  }
  if (!op || op->isOpen() || !isSmall(value) || depth == 0 ||
      !(op->isElementwise() || onlyMoves(*op) || op->is(ops::Reduce)))
    return std::nullopt;
  Tensors operands;
  for (const Value* operand : op->is(ops::Guard) ? movedBy(*op) : op->operands()) {
    const std::optional<Tensor> tensor = atBound(operand, most, seesCount, depth - 1);
    if (!tensor) return std::nullopt;
    operands.push_back(*tensor);
  }
  return op->is(ops::Guard) ? operands[0] : evaluate(*op, operands)[0];
}

// Of all its elements.
std::pair<double, double> SizeArithmetic::boundsOf(const Value* value, int depth) {
  using namespace ops;
  value = outermost(value);
  spendWork(kStepsPerOp);
  std::vector<double> corners;
  const std::optional<Shape> extents = extentsOf(value);
  for (const Extent extent : extents.value_or(Shape()))
    corners.insert(corners.end(), {1.0 * extent.least(), 1.0 * extent.most()});
  if (!extents && value->constant()) corners = value->constant()->doubles();
  if (corners.empty() && value->dtype() == DType::Bool) corners = {0, 1};
  const Op* op = corners.empty() && depth > 0 ? value->producer() : nullptr;
  const auto of = [&](size_t i) { return boundsOf(op->operand(i), depth - 1); };
  const auto add = [&](std::pair<double, double> x) {
    corners.insert(corners.end(), {x.first, x.second});
  };
  if (op && (onlyMoves(*op) || op->is(Cast))) {
    for (size_t i = 0; i < movedBy(*op).size(); ++i) add(of(i));
  } else if (op && op->is(Select)) {
    add(of(1));
    add(of(2));
  } else if (op && op->isOneOf(
                       {&Add, &Sub, &Mul, &Min, &Max, &Clip, &Floor, &Ceil, &Round, &Relu, &Neg})) {
    const auto sides = llvm::to_vector(llvm::map_range(iota(op->operands().size()), of));
    forEachIndex(Ints(sides.size(), 2), [&](ArrayRef<int64_t> ends) {
      SmallVector<double, 3> x;
      for (const auto [side, end] : llvm::zip(sides, ends))
        x.push_back(end ? side.second : side.first);
      corners.push_back(op->def().scalar->onFloats(x.data()));
    });
  } else if (op && op->is(Reduce) && op->get(attr::kind) != "prod") {
    const auto [low, high] = of(0);
    const double terms = op->get(attr::kind) == "sum"
                             ? product(permute(op->operand(0)->shape(), op->get(attr::axes))).most()
                             : 1;
    corners = {std::min(low * terms, 0.0), std::max(high * terms, 0.0)};
  } else if (op && op->is(ArgReduce)) {
    corners = {0, op->operand(0)->dim(op->get(attr::axis)).most() - 1.0};
  }
  if (corners.empty() || llvm::any_of(corners, [](double x) { return std::isnan(x); }))
    return {-INFINITY, INFINITY};
  return {*llvm::min_element(corners), *llvm::max_element(corners)};
}

// Bounds from the least and the greatest sizes hold only for a steady growth, and are checked at
// run time.
SizeArithmetic::Range SizeArithmetic::rangeOf(const Element& element) {
  bool seesCount = false;
  const auto low = atBound(element.source, false, seesCount, 4 * kMostBoundsDepth);
  const auto high =
      low ? atBound(element.source, true, seesCount, 4 * kMostBoundsDepth) : std::nullopt;
  if (high) {
    const auto [least, most] =
        std::minmax({low->doubleAt(element.index), high->doubleAt(element.index)});
    return {std::min(least, 0.0), most, seesCount, /*readsData=*/false};
  }
  const auto [least, most] = boundsOf(element.source, kMostBoundsDepth);
  return {least, most};
}

}  // namespace ingot::frontend
