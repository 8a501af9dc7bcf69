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
    std::string result = "x";
    if (epilogue_.bias_) {
      result = define(str("add(x, ", use(epilogue_.bias_, layer_.output()->rank() - 1), ")"));
    }
    if (layer_.anchor) names_[layer_.anchor->result()] = result;
    for (const Op* op : layer_.epilogue) result = names_[op->result()] = define(apply(*op));
    body_ += store(result) + ";\n";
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

  std::string use(const Value* inner, int64_t biasAxis) {
    if (const auto known = names_.find(inner); known != names_.end()) return known->second;
    const Value* value = layer_.outer(inner);
    if (value->splat()) {
      const std::string literal = literalOf(*value->constant());
      e_.weightsDependOn(literal);
      return vectors_ ? str("splat(", literal, ")") : literal;
    }
    const auto reads = ArrayRef(epilogue_.operands_).drop_front();
    const size_t index = 1 + (llvm::find(reads, EpilogueOperand{value, biasAxis}) - reads.begin());
    if (const auto known = loaded_.find(index); known != loaded_.end()) return known->second;
    const auto [pointer, step] = locate(index);
    std::string load = str("read(", pointer, ")");
    if (vectors_ && value->dtype() == DType::F16) {
      e_.include("float/halves.h");
      load = str("loadHalves<N, ", step, ">(", pointer, ")");
    } else if (vectors_) {
      load = step == 0 ? str("splat(", load, ")")
                       : str("load<N", step == 1 ? "" : str(", ", step), ">(", pointer, ")");
    }
    return loaded_[index] = define(load);
  }

  std::string apply(const Op& op) {
    std::vector<std::string> arguments;
    std::vector<std::optional<double>> known;
    for (const auto [index, operand] : llvm::enumerate(op.operands())) {
      arguments.push_back(use(operand, biasAxisOf(op, index)));
      known.push_back(layer_.outer(operand)->splat());
    }
    return vectors_ ? vectorExpression(e_, op, arguments, known)
                    : scalarExpression(e_, op, arguments);
  }

  std::string store(StringRef result) {
    const auto [pointer, step] = locate(0);
    if (!vectors_) return str("write(", pointer, ", ", result, ")");
    return str(step == 1 ? "store<N>" : str("storeStrided<N, ", step, ">"), "(", pointer, ", ",
               result, ")");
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
  llvm::DenseMap<const Value*, std::string> names_;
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
    const DType dtype = operand.value->dtype();
    vectorized_ &= dtype == DType::F32 || (dtype == DType::F16 && !operand.value->splat());
    if (!operand.value->splat() && !llvm::is_contained(operands_, operand)) {
      operands_.push_back(operand);
    }
  };
  vectorized_ = layer.output()->dtype() == DType::F32;
  if (bias) add({bias, layer.output()->rank() - 1});
  for (const Op* op : layer.epilogue) {
    vectorized_ &= hasVectorForm(*op);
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
  return vectorized_ && llvm::all_of(operands_, [&](const EpilogueOperand& operand) {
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
         (vectorized_ ? target.lanes : 1);
}

std::string Epilogue::emit(Emitter& e, int64_t firstColumn) const {
  return EpilogueWriter(*this, e, firstColumn).write();
}

bool isNative(DType dtype) {
  return dtype == DType::F32 || dtype == DType::F64 || (!isFloat(dtype) && bitsOf(dtype) >= 8);
}

}  // namespace ingot
