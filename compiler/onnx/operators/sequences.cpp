// Sequences and optionals, which exist only at compile time.

#include "compiler/frontend/building.h"
#include "compiler/frontend/walk/scope.h"
#include "compiler/onnx/operators.h"

namespace ingot::frontend {
namespace {

// `slots` is the number of positions: one more than the length for an insertion.
int64_t positionOf(Node& n, size_t input, int64_t slots) {
  const int64_t length = std::ssize(n.sequence(0));
  const int64_t given = n.has(input) ? n.constantInt(input) : slots - 1;
  require(given >= -length && given < slots, "position ", given, " is outside a sequence of ",
          length);
  return given < 0 ? given + length : given;
}

Item empty(Node& n) {
  n.ignore("dtype");
  return Item::sequence({});
}

Item insert(Node& n) {
  Values elements(n.sequence(0));
  elements.insert(elements.begin() + positionOf(n, 2, std::ssize(elements) + 1), n.input(1));
  return Item::sequence(elements);
}

Item erase(Node& n) {
  Values elements(n.sequence(0));
  elements.erase(elements.begin() + positionOf(n, 1, std::ssize(elements)));
  return Item::sequence(elements);
}

Expr stacked(Node& n, int64_t axis) {
  SmallVector<Expr> parts;
  for (Value* element : n.sequence(0)) {
    parts.push_back(withAxis(n.expr(element), normalizeAxis(axis, element->rank() + 1)));
  }
  require(!parts.empty(), "its sequence is empty");
  return concatenated(parts, normalizeAxis(axis, parts[0]->rank()));
}

Value* at(Node& n) {
  const ArrayRef<Value*> elements = n.sequence(0);
  const auto likeFirst = [&](const Value* other) { return other->type() == elements[0]->type(); };
  if (!n.input(1)->constant() && llvm::all_of(elements, likeFirst)) {
    return gathered(stacked(n, 0), n.scalarInput(1), 0);
  }
  return elements[positionOf(n, 1, std::ssize(elements))];
}

Value* concatenateSequence(Node& n) {
  if (n.flag("new_axis")) return stacked(n, n.integer("axis"));
  require(!n.sequence(0).empty(), "its sequence is empty");
  return concat(n.b, n.sequence(0), n.axis(n.sequence(0)[0]->rank()));
}

Item splitToSequence(Node& n) {
  const Expr x = n.input(0);
  const int64_t axis = n.axis(x->rank(), 0);
  const bool keepsAxis = n.flag("keepdims", true) || n.has(1);
  if (n.has(1) && n.input(1)->rank() > 0)
    return Item::sequence(splitAxis(x, axis, n.constantInts(1)));
  const int64_t size = n.has(1) ? n.constantInt(1) : 1;
  require(size > 0 && x->dim(axis) / size <= kMaxNodes, "it cannot split into parts of ", size);
  Ints sizes(x->dim(axis) / size, size);
  if (x->dim(axis) % size != 0) sizes.push_back(x->dim(axis) % size);
  Values parts = splitAxis(x, axis, sizes);
  for (Value*& part : parts) part = keepsAxis ? part : withoutAxes(x.with(part), {axis});
  return Item::sequence(parts);
}

Items map(Node& n) {
  const SourceGraph& body = n.graph("body");
  const size_t length = n.sequence(0).size();
  Items results(body.outputs.size(), Item::sequence({}));
  for (size_t position = 0; position < length; ++position) {
    Items arguments;
    for (size_t input = 0; input < n.inputCount(); ++input) {
      const Item& item = n.item(input);
      require(item.value || item.elements.size() == length, "its sequences differ in length");
      arguments.push_back(item.value ? item.value : item.elements[position]);
    }
    const Items made = n.scope().runInline(body, arguments);
    if (anyFailed(made)) return Item::failed();
    for (auto [sequence, item] : llvm::zip(results, made)) {
      require(item.isPlainTensor(), "its body must give tensors of fixed size");
      sequence.elements.push_back(item.value);
    }
  }
  return results;
}

Item optional(Node& n) {
  n.ignore("type");
  return n.item(0);
}

Item optionalElement(Node& n) {
  require(n.has(0), "its optional is empty");
  return n.item(0);
}

}  // namespace

Operators sequenceOperators() {
  return {
      {"ConcatFromSequence", 1, 1, "axis new_axis", concatenateSequence},
      {"Optional", 0, 1, "type", optional},
      {"OptionalGetElement", 1, 1, "", optionalElement},
      {"OptionalHasElement", 0, 1, "", [](Node& n) { return n.b.scalar(DType::Bool, n.has(0)); }},
      {"SequenceAt", 2, 2, "", at},
      {"SequenceConstruct", 1, kAnyCount, "", [](Node& n) { return Item::sequence(n.inputs()); }},
      {"SequenceEmpty", 0, 0, "dtype", empty},
      {"SequenceErase", 1, 2, "", erase},
      {"SequenceInsert", 2, 3, "", insert},
      {"SequenceLength", 1, 1, "",
       [](Node& n) { return integers(n.b, {}, {std::ssize(n.sequence(0))}); }},
      {"SequenceMap", 1, kAnyCount, "body", map},
      {"SplitToSequence", 1, 2, "axis keepdims", splitToSequence},
  };
}

}  // namespace ingot::frontend
