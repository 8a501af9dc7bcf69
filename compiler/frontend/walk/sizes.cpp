#include "compiler/frontend/walk/sizes.h"

#include "compiler/frontend/indices.h"
#include "compiler/frontend/walk/known.h"
#include "compiler/ops/sizes.h"

namespace ingot::frontend {
namespace {

Extent newSize(Node& n, Expr size, int64_t least, int64_t most, Symbol::Kind kind) {
  Session& session = n.scope().session();
  Symbol symbol{"", least, std::max(most, least + 1), kind};
  const auto isTaken = [&](const auto& dim) { return asSymbolName(dim.first) == symbol.name; };
  do symbol.name = str(kind == Symbol::Kind::Count ? "count" : "size", ++session.computedSizes);
  while (llvm::any_of(session.options.dims, isTaken));
  return defineSize(size.builder(), reshaped(size, {}).to(DType::I64), symbol);
}

// Nothing if it has no bound, or if this attempt takes no sizes from data.
std::optional<Extent> extentOf(Node& n, Expr all, int64_t position, SizeLimits limits) {
  Session& session = n.scope().session();
  const SizeArithmetic::Elements* elements = session.sizes.elementsOf(all);
  if (!elements || n.packing() == Packing::V1) return std::nullopt;
  const SizeArithmetic::Element element = (*elements)[position];
  if (element.whole()) return element.whole();
  const std::tuple key(&n.b.graph(), element.source, element.index, limits.least);
  if (session.sizeOfElement.contains(key)) return session.sizeOfElement[key];

  const SizeArithmetic::Range range = session.sizes.rangeOf(element);
  const int64_t capacity = range.readsData ? capacityAt(n) : kMaxElements;
  const auto most =
      static_cast<int64_t>(std::clamp<double>(range.most, 0, std::min(limits.most, capacity)));
  const auto least = static_cast<int64_t>(
      std::clamp<double>(range.least, std::max(limits.least, -capacity), most));
  session.wantsSizesFromData |= range.readsData;
  if (range.readsData && !session.takesSizesFromData) return std::nullopt;
  if (most == kMaxElements || least <= -kMaxElements) {
    session.lacksCapacity = true;
    return std::nullopt;
  }
  return session.sizeOfElement[key] =
             newSize(n, picked(flattened(all), 0, position), least, most,
                     range.dependsOnData ? Symbol::Kind::Count : Symbol::Kind::Derived);
}

// Says what input `index` depends on.
[[noreturn]] void refuse(Node& n, size_t index) {
  try {
    n.constant(index);
  } catch (const Error& error) {
    if (!n.scope().session().lacksCapacity) throw;
    throw error.orElse("bound it with --capacity N");
  }
  fail("a size that it computes has no bound");
}

}  // namespace

Shape sizesOf(Node& n, size_t index, SizeLimits limits) {
  const Expr all = n.input(index);
  if (all->constant() || !isInt(all->dtype()) || knownValue(all, n.scope().session()))
    return n.constantInts(index);
  Shape sizes;
  for (int64_t position = 0; position < all->elements(); ++position) {
    const std::optional<Extent> extent = extentOf(n, all, position, limits);
    if (!extent) refuse(n, index);
    sizes.push_back(*extent);
  }
  return sizes;
}

Extent sizeOf(Node& n, Expr size, size_t index, SizeLimits limits) {
  const std::optional<Extent> extent = extentOf(n, size, 0, limits);
  if (!extent) refuse(n, index);
  return *extent;
}

Extent countOf(Node& n, Expr count, int64_t most) {
  const std::optional<Shape> known = n.scope().session().sizes.extentsOf(count);
  if (known && known->front().most() <= most) return known->front();
  return smaller(newSize(n, count, 0, most, Symbol::Kind::Count), most);
}

int64_t capacityAt(const Node& n) {
  const ImportOptions& options = n.scope().session().options;
  for (const auto& [name, capacity] : llvm::reverse(options.capacities)) {
    if (name == n.source().name || llvm::is_contained(n.source().outputs, name)) {
      n.scope().session().usedCapacities.insert(name);
      return capacity;
    }
  }
  return options.capacity;
}

Expr repeatable(Node& n, size_t index) {
  Expr x = n.input(index);
  const auto mayBeEmpty = [](Extent own) { return !own.isFixed() && own.most() <= 1; };
  for (size_t other = 0; other < n.inputCount() && llvm::any_of(x->shape(), mayBeEmpty); ++other) {
    const Shape beside = n.item(other).value ? n.input(other)->shape() : Shape();
    for (int64_t back = 1; back <= std::min(x->rank(), std::ssize(beside)); ++back) {
      const Extent own = x->dim(-back), size = beside.end()[-back];
      if (!mayBeEmpty(own) || size.most() <= 1) continue;
      checkSizes(n.b, {size * (own - 1)});
      x = x.with(enlargeAxis(n.b, x, x->rank() - back));
    }
  }
  return x;
}

Expr squeezed(Node& n) {
  Shape shape = n.input(0)->shape();
  for (const auto [axis, size] : llvm::enumerate(shape)) {
    if (size.isFixed() || size.least() > 1 || size.most() < 1) continue;
    const std::string cause =
        str("has no axes, and the size ", size, " of axis ", axis, " may be 1");
    if (!size.dependsOnData())
      throw Error("it " + cause, "give it its axes, or start the dimension's range above 1");
    n.note(cause + "; that axis then stays");
  }
  llvm::erase(shape, Extent(1));
  return reshaped(n.input(0), shape);
}

}  // namespace ingot::frontend
