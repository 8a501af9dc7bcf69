#include "compiler/tflite/operators.h"

#include "compiler/ops/bitcast.h"
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

// What a family's functions see of their inputs.
enum class Sees : uint8_t {
  Stored,  // Each as the file has it.
  // Quantized u8 as i8, with a zero point that is 128 lower.
  Signed,
  // That, 16-bit floats as f32, and for a float result quantized weights as what they stand for.
  Numbers,
};

// clang-format off
constexpr std::pair<Builtins (*)(), Sees> kFamilies[] = {
    {activationOperators, Sees::Numbers},
    {arithmeticOperators, Sees::Numbers},
    {comparisonOperators, Sees::Numbers},
    {controlOperators, Sees::Stored},
    {conversionOperators, Sees::Stored},
    {detectionOperators, Sees::Stored},
    {gatheringOperators, Sees::Signed},
    {layerOperators, Sees::Numbers},
    {normalizationOperators, Sees::Numbers},
    {orderingOperators, Sees::Signed},
    {poolingOperators, Sees::Numbers},
    {recurrentOperators, Sees::Numbers},
    {reductionOperators, Sees::Numbers},
    {resizeOperators, Sees::Numbers},
    {scatteringOperators, Sees::Stored},
    {shapeOperators, Sees::Signed},
    {slicingOperators, Sees::Signed},
    {sourceOperators, Sees::Stored},
    {stableHloOperators, Sees::Stored},
};
// clang-format on

bool isShifted(const StatedTensor& tensor) { return tensor.dtype == DType::U8 && tensor.scaling; }

// A constant is converted at once.
Expr recentered(Expr x, DType to) { return settled(x.with(recenter(x.builder(), x, to)), x); }

Expr seenInput(Node& n, size_t index, Sees sees, bool shiftsBytes) {
  const StatedTensor& stated = statedInput(n, index);
  Expr x = n.input(index);
  require(x->dtype() == stated.dtype, "its input ", index, " is ", x->type(), ", but is stated as ",
          stated.dtype);
  if (stated.isPort && !x->producer()) x = withStatedScale(x, stated);
  if (sees == Sees::Numbers) {
    require(!stated.isComplex, "it does not compute with complex numbers");
    if (isFloat(x->dtype())) return settled(x.to(workingType(x->dtype())), x);
    if (stated.scaling && n.arithmetic() == Arithmetic::Onnx) return dequantized(x, stated);
    if (stated.scaling && isByte(x->dtype()) && isFloat(statedOutput(n).dtype)) {
      // The first converters stored signed weights under the type uint8.
      return dequantized(settled(x.with(bitcast(n.b, x, DType::I8)), x), stated);
    }
  }
  return shiftsBytes && x->dtype() == DType::U8 ? recentered(x, DType::I8) : x;
}

Expr statedResult(Node& n, size_t index, Expr y, Sees sees, bool shiftsBytes) {
  const StatedTensor& stated = statedOutput(n, index);
  if (sees == Sees::Numbers && isFloat(y->dtype())) {
    if (isFloat(stated.dtype)) y = y.to(stated.dtype);
    if (stated.scaling && n.arithmetic() == Arithmetic::Onnx) y = quantizedAs(y, stated, {});
  }
  if (shiftsBytes && stated.dtype == DType::U8 && y->dtype() == DType::I8)
    y = recentered(y, DType::U8);
  require(y->dtype() == stated.dtype, "it gives ", y->type(), ", but its output is stated as ",
          stated.dtype);
  return stated.isPort ? withStatedScale(y, stated) : y;
}

Items importBuiltin(const Builtin& op, Sees sees, Node& n) {
  const StatedTensors& stated = *n.source().stated;
  const auto all = llvm::concat<const StatedTensor>(stated.inputs, stated.outputs);
  for (const StatedTensor& tensor : all)
    require(tensor.unsupported.empty(), "it has ", tensor.unsupported,
            ", which ingot does not support");
  const bool shiftsBytes = sees != Sees::Stored && llvm::any_of(all, isShifted);
  for (size_t i = 0; i < n.inputCount(); ++i) {
    if (n.has(i)) n.replaceInput(i, seenInput(n, i, sees, shiftsBytes));
  }
  Items results = op.import(n);
  for (size_t i = 0; i < std::min(results.size(), n.outputCount()); ++i)
    results[i].value = statedResult(n, i, n.expr(results[i].value), sees, shiftsBytes);
  return results;
}

}  // namespace

const OperatorTable& allOperators() {
  static const OperatorTable kTable = [] {
    OperatorTable table;
    for (const auto& [family, sees] : kFamilies) {
      for (const Builtin& op : family()) {
        const auto import = [op, sees](Node& n) {
          // Subgraphs see to their own tensors.
          return n.source().subgraphs().empty() ? importBuiltin(op, sees, n) : op.import(n);
        };
        table.add({{op.name, op.minInputs, op.maxInputs, nullptr, import}});
      }
    }
    return table;
  }();
  return kTable;
}

Problem explainUnknown(const SourceNode& node) {
  const StringRef op = node.op;
  if (op.starts_with("Flex")) {
    return {
        node.describe() + " is a Flex operator, which needs TensorFlow itself",
        "convert the model with TFLITE_BUILTINS alone as its supported_ops, which for a recurrent "
        "layer takes a fixed batch size; or end it earlier with --outputs"};
  }
  if (op == "ethos-u" || op == "edgetpu-custom-op") {
    return {node.describe() + " holds a network that is compiled for an accelerator",
            "use the model from before Vela or the Edge TPU compiler"};
  }
  return unknownOperator(node);
}

}  // namespace ingot::tflite
