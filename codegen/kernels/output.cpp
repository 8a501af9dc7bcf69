#include "codegen/kernels/output.h"

#include "codegen/kernels/emitter.h"
#include "codegen/kernels/int8/arguments.h"
#include "codegen/kernels/op_spellings.h"
#include "codegen/layer/strides.h"
#include "codegen/text/names.h"
#include "compiler/ops/elementwise.h"

namespace ingot {
namespace {

class FunctorWriter {
 public:
  FunctorWriter(const Epilogue& epilogue, Emitter& e, int64_t firstColumn)
      : epilogue_(epilogue),
        layer_(epilogue.layer()),
        e_(e),
        firstColumn_(firstColumn),
        vectors_(epilogue.isVectorized()) {}

  std::string write() {
    e_.include(vectors_ ? "float/vectors.h" : "scalar.h");
    if (layer_.anchor) {
      vectorOf_[layer_.anchor->result()] =
          epilogue_.bias()
              ? define(str("add(x, ", vector(epilogue_.bias(), layer_.output()->rank() - 1), ")"))
              : "x";
    }
    for (const Op* op : layer_.epilogue) apply(*op);
    store((layer_.epilogue.empty() ? layer_.anchor : layer_.epilogue.back())->result());
    return declare();
  }

 private:
  std::string define(StringRef expression) {
    const std::string name = str("v", count_++);
    body_ += str("const auto ", name, " = ", expression, ";\n");
    return name;
  }

  static std::string memberName(size_t index) { return index == 0 ? "out" : str("in", index - 1); }

  // A ring's pixels are counted from the start of the lap, where a call keeps to one.
  bool hasLap(const Value* value) const { return e_.ringPixels(value) && !e_.wrapsAround(value); }

  std::string rowOf(size_t index) const {
    const Value* value = epilogue_.operands()[index].value;
    if (hasLap(value)) return str("(row - ", memberName(index), "Lap)");
    return e_.ringPixels(value) ? str("digit<1, ", e_.ringPixels(value), ">(row)") : "row";
  }

  // The pointer to the operand's first element in this call, and its stride along the columns.
  std::pair<std::string, int64_t> locate(size_t index) {
    const EpilogueOperand& operand = epilogue_.operands()[index];
    const Shape& shape = layer_.output()->shape();
    const Ints strides = operand.stridesAlong(shape, e_.strides(operand.value));
    const int64_t step = columnStride(shape, strides, firstColumn_).value();
    const std::string row = offsetExpression(rowOf(index), shape.takeFront(firstColumn_),
                                             ArrayRef(strides).take_front(firstColumn_));
    std::string pointer = memberName(index);
    if (row != "0") pointer += str(" + ptrdiff_t{", row, "}");
    if (step != 0) pointer += step == 1 ? " + column" : str(" + column * ", step);
    usesRow_ |= row != "0";
    usesColumn_ |= step != 0;
    return {pointer, step};
  }

  size_t indexOf(const Value* inner, int64_t biasAxis) const {
    const auto reads = epilogue_.operands().drop_front();
    return 1 + (llvm::find(reads, EpilogueOperand{layer_.outer(inner), biasAxis}) - reads.begin());
  }

  std::optional<std::string> literal(const Value* inner) {
    const Value* value = layer_.outer(inner);
    return value->splat() ? std::optional(e_.literal(value)) : std::nullopt;
  }

  std::string byLane(StringRef expression) {
    e_.include("float/lanes.h");
    return str("byLane<N>([&]([[maybe_unused]] int i) INGOT_LAMBDA { return ", expression, "; })");
  }

  // An f32 value as a Vec, or a bool as a Mask.
  std::string vector(const Value* inner, int64_t biasAxis = -1) {
    if (vectorOf_.contains(inner)) return vectorOf_[inner];
    if (inner->dtype() == DType::Bool) {
      return define(str("maskOf(", byLane(element(inner, biasAxis)), ")"));
    }
    if (lanesOf_.contains(inner)) {
      return vectorOf_[inner] = define(str("load<N>(", lanesOf_[inner], ".at)"));
    }
    if (const auto text = literal(inner)) return str("splat(", *text, ")");
    const size_t index = indexOf(inner, biasAxis);
    if (loaded_.contains(index)) return loaded_[index];
    const auto [pointer, step] = locate(index);
    return loaded_[index] = define(
               step == 0 ? str("splat(read(", pointer, "))")
                         : str("load<N", step == 1 ? "" : str(", ", step), ">(", pointer, ")"));
  }

  // The operand's element in lane `i`, or its only one in a functor without vectors.
  std::string address(size_t index) {
    const auto [pointer, step] = locate(index);
    if (!vectors_ || step == 0) return pointer;
    return str(pointer, " + i", step == 1 ? "" : str(" * ", step));
  }

  // The same for any value.
  std::string element(const Value* inner, int64_t biasAxis = -1) {
    if (vectorOf_.contains(inner) && !lanesOf_.contains(inner)) {
      e_.include("float/lanes.h");
      lanesOf_[inner] = define(str("lanesOf(", vectorOf_[inner], ")"));
    }
    if (lanesOf_.contains(inner)) return lanesOf_[inner] + (vectors_ ? ".at[i]" : "");
    if (const auto text = literal(inner)) return *text;
    return str("read(", address(indexOf(inner, biasAxis)), ")");
  }

  bool widensOperand(const Op& op) const {
    const Value* x = op.operand(0);
    return op.is(ops::Cast) && x->dtype() == DType::F16 && op.result()->dtype() == DType::F32 &&
           !lanesOf_.contains(x) && !layer_.outer(x)->splat();
  }

  void apply(const Op& op) {
    if (vectors_ && widensOperand(op)) {
      const auto [pointer, step] = locate(indexOf(op.operand(0), -1));
      e_.include("float/halves.h");
      vectorOf_[op.result()] = define(str("loadHalves<N, ", step, ">(", pointer, ")"));
      return;
    }
    const bool onVectors = vectors_ && hasVectorForm(op);
    std::vector<std::string> arguments;
    std::vector<std::optional<double>> known;
    for (const auto [index, operand] : llvm::enumerate(op.operands())) {
      const int64_t axis = biasAxisOf(op, index);
      arguments.push_back(onVectors ? vector(operand, axis) : element(operand, axis));
      known.push_back(layer_.outer(operand)->splat());
    }
    if (onVectors) {
      vectorOf_[op.result()] = define(vectorExpression(e_, op, arguments, known));
      return;
    }
    const std::string expression = scalarExpression(e_, op, arguments);
    lanesOf_[op.result()] = define(vectors_ ? byLane(expression) : expression);
  }

  void store(const Value* result) {
    const auto [pointer, step] = locate(0);
    if (vectorOf_.contains(result) && result->dtype() == DType::F32) {
      body_ += str(step == 1 ? "store<N>" : str("storeStrided<N, ", step, ">"), "(", pointer, ", ",
                   vectorOf_[result], ");\n");
    } else {
      const std::string value = element(result);
      body_ += str(vectors_ ? "for (int i = 0; i < N; ++i) " : "", "write(", address(0), ", ",
                   value, ");\n");
    }
  }

  std::string declare() {
    Members members;
    std::vector<std::string> pointers;
    for (const auto [index, operand] : llvm::enumerate(epilogue_.operands())) {
      members.line(str(index == 0 ? "" : "const ", cTypeOf(operand.value->dtype()), "* ",
                       memberName(index), ";"));
      pointers.push_back(e_.pointer(operand.value));
      if (!hasLap(operand.value)) continue;
      members.line(str("int ", memberName(index), "Lap;"));
      pointers.push_back(
          str(instance("lapOf", e_.ringPixels(operand.value)), "(", e_.pixels(), ")"));
    }
    members.line("template <int N>")
        .line(str("INGOT_INLINE void operator()(Int<N>, int", usesRow_ ? " row" : "", ", int",
                  usesColumn_ ? " column" : "", layer_.anchor ? ", Vec x" : "", ") const {"))
        .line(indented(body_) + "}");
    return str(e_.declare(layer_.anchor ? "Output" : "Element", members), "{", join(pointers), "}");
  }

  const Epilogue& epilogue_;
  const Layer& layer_;
  Emitter& e_;
  int64_t firstColumn_;
  bool vectors_, usesRow_ = false, usesColumn_ = false;
  // The variables that hold computed values: as a Vec, or element by element.
  llvm::DenseMap<const Value*, std::string> vectorOf_, lanesOf_;
  llvm::DenseMap<size_t, std::string> loaded_;
  std::string body_;
  int count_ = 0;
};

}  // namespace

std::string emitOutput(Emitter& e, const Epilogue& epilogue, int64_t firstColumn) {
  const Op* anchor = epilogue.layer().anchor;
  if (anchor && anchor->result()->dtype() != DType::F32) return int8::outputOf(e, epilogue.layer());
  return FunctorWriter(epilogue, e, firstColumn).write();
}

decltype(Kernel::accepts) acceptsEvenPixels(const Layer& layer, const Epilogue& epilogue) {
  return [=](const Value* value, ArrayRef<int64_t> strides) {
    return (value != layer.input() || pixelStride(value->shape(), strides)) &&
           epilogue.accepts(value, strides, layer.output()->rank() - 1);
  };
}

}  // namespace ingot
