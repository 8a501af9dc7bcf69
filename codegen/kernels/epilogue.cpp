#include "codegen/kernels/epilogue.h"

#include "codegen/kernels/functions.h"
#include "codegen/strides.h"
#include "codegen/write/emitter.h"
#include "codegen/write/names.h"
#include "compiler/ops/elementwise.h"

namespace ingot {
namespace {

int64_t biasAxisOf(const Op& op, size_t operand) {
  return op.is(ops::BiasAdd) && operand == 1 ? op.attrs().integer("axis") : -1;
}

std::optional<int64_t> columnStride(const Shape& shape, const Ints& strides, int64_t firstColumn) {
  return evenStride(ArrayRef(shape).drop_front(firstColumn),
                    ArrayRef(strides).drop_front(firstColumn));
}

}  // namespace

class EpilogueWriter {
 public:
  EpilogueWriter(const Epilogue& epilogue, Emitter& e, int64_t firstColumn)
      : epilogue_(epilogue),
        layer_(epilogue.layer_),
        e_(e),
        firstColumn_(firstColumn),
        vectors_(epilogue.isVectorized()) {}

  std::string write() {
    e_.include(vectors_ ? "float/vectors.h" : "scalar.h");
    if (layer_.anchor) {
      vectorOf_[layer_.anchor->result()] =
          epilogue_.bias_
              ? define(str("add(x, ", vector(epilogue_.bias_, layer_.output()->rank() - 1), ")"))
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
    const Value* value = epilogue_.operands_[index].value;
    if (hasLap(value)) return str("(row - ", memberName(index), "Lap)");
    return e_.ringPixels(value) ? str("digit<1, ", e_.ringPixels(value), ">(row)") : "row";
  }

  // The pointer to the operand's first element in this call, and its stride along the columns.
  std::pair<std::string, int64_t> locate(size_t index) {
    const EpilogueOperand& operand = epilogue_.operands_[index];
    const Shape& shape = layer_.output()->shape();
    const Ints strides = operand.stridesAlong(shape, e_.strides(operand.value));
    const int64_t step = columnStride(shape, strides, firstColumn_).value();
    const std::string row = offsetExpression(rowOf(index), ArrayRef(shape).take_front(firstColumn_),
                                             ArrayRef(strides).take_front(firstColumn_));
    std::string pointer = memberName(index);
    if (row != "0") pointer += str(" + ptrdiff_t{", row, "}");
    if (step != 0) pointer += step == 1 ? " + column" : str(" + column * ", step);
    usesRow_ |= row != "0";
    usesColumn_ |= step != 0;
    return {pointer, step};
  }

  size_t indexOf(const Value* inner, int64_t biasAxis) const {
    const auto reads = ArrayRef(epilogue_.operands_).drop_front();
    return 1 + (llvm::find(reads, EpilogueOperand{layer_.outer(inner), biasAxis}) - reads.begin());
  }

  std::optional<std::string> literal(const Value* inner) {
    const Value* value = layer_.outer(inner);
    if (!value->splat()) return std::nullopt;
    std::string text = literalOf(*value->constant());
    e_.weightsDependOn(text);
    return text;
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
    for (const auto [index, operand] : llvm::enumerate(epilogue_.operands_)) {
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

Ints EpilogueOperand::stridesAlong(const Shape& shape, ArrayRef<int64_t> own) const {
  Ints strides(shape.size(), 0);
  for (int64_t axis = 0; axis < value->rank(); ++axis) {
    if (value->dim(axis) != 1) strides[biasAxis >= 0 ? biasAxis : axis] = own[axis];
  }
  return strides;
}

Epilogue::Epilogue(const Layer& layer, const Value* bias)
    : layer_(layer), bias_(bias), operands_{{layer.output()}} {
  const auto add = [&](EpilogueOperand operand) {
    allFloats_ &= operand.value->dtype() == DType::F32;
    if (!operand.value->splat() && !llvm::is_contained(operands_, operand)) {
      operands_.push_back(operand);
    }
  };
  allFloats_ = layer.output()->dtype() == DType::F32;
  if (bias) add({bias, layer.output()->rank() - 1});
  for (const Op* op : layer.epilogue) {
    allFloats_ &= hasVectorForm(*op);
    someFloats_ |= hasVectorForm(*op) || (op->is(ops::Cast) && op->result()->dtype() == DType::F32);
    for (const auto [index, operand] : llvm::enumerate(op->operands())) {
      const bool isComputedHere = op != layer.op && operand->producer();
      if (!isComputedHere) add({layer.outer(operand), biasAxisOf(*op, index)});
    }
  }
}

bool Epilogue::accepts(const Value* value, ArrayRef<int64_t> strides, int64_t firstColumn) const {
  const Shape& shape = layer_.output()->shape();
  return llvm::all_of(operands_, [&](const EpilogueOperand& operand) {
    if (operand.value != value) return true;
    const auto step = columnStride(shape, operand.stridesAlong(shape, strides), firstColumn);
    return step == 0 || step == 1;
  });
}

bool Epilogue::fits(int64_t firstColumn) const {
  return allFloats_ && llvm::all_of(operands_, [&](const EpilogueOperand& operand) {
           return accepts(operand.value, stridesOf(operand.value->shape()), firstColumn);
         });
}

SmallVector<const Value*> Epilogue::inPlace() const {
  SmallVector<const Value*> values;
  for (const auto& [value, biasAxis] : ArrayRef(operands_).drop_front()) {
    const auto anchorReads = [&](const Value* operand) { return layer_.outer(operand) == value; };
    if (!value->constant() && value->type() == layer_.output()->type() &&
        !(layer_.anchor && llvm::any_of(layer_.anchor->operands(), anchorReads))) {
      values.push_back(value);
    }
  }
  return values;
}

bool Epilogue::worksByRows() const {
  const ArrayRef<int64_t> shape = layer_.output()->shape();
  return shape.size() >= 3 && shape[0] == 1;
}

double Epilogue::cost(const Target& target) const {
  double cycles = 0.5 * static_cast<double>(operands_.size() + 1);
  for (const Op* op : layer_.epilogue) cycles += cyclesOf(*op);
  return cycles * static_cast<double>(layer_.output()->elements()) /
         (isVectorized() ? target.lanes : 1);
}

std::string Epilogue::emit(Emitter& e, int64_t firstColumn) const {
  return EpilogueWriter(*this, e, firstColumn).write();
}

bool isNative(DType dtype) {
  return dtype == DType::F32 || dtype == DType::F64 || (!isFloat(dtype) && bitsOf(dtype) >= 8);
}

}  // namespace ingot
