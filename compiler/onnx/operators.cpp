#include "compiler/onnx/operators.h"

#include <llvm/ADT/StringExtras.h>

namespace ingot::frontend {
namespace {

// clang-format off
// Arithmetic on floats, whose formulas may bring numbers of their own.
constexpr Operators (*kComputingFamilies[])() = {
    activationOperators,
    arithmeticOperators,
    attentionOperators,
    blockWeightOperators,
    convolutionOperators,
    einsumOperators,
    fusedAttentionOperators,
    fusedOperators,
    groupQueryOperators,
    linearOperators,
    lossOperators,
    normalizationOperators,
    poolingOperators,
    recurrentOperators,
    reductionOperators,
    resizeOperators,
    rotaryOperators,
    samplingOperators,
};
// These move elements, or their meaning depends on the element type.
constexpr Operators (*kOtherFamilies[])() = {
    castOperators,
    constantOperators,
    controlOperators,
    gatheringOperators,
    mlFeatureOperators,
    mlLinearOperators,
    mlTreeOperators,
    quantizationOperators,
    randomOperators,
    scatteringOperators,
    selectingOperators,
    sequenceOperators,
    shapeOperators,
    signalOperators,
    slicingOperators,
};
// clang-format on

struct Refusal {
  const char* names;
  const char* reason;
};

constexpr Refusal kRefusals[] = {
    {"StringConcat StringNormalizer StringSplit RegexFullMatch CategoryMapper",
     "works on strings, which ingot does not support"},
    {"DictVectorizer CastMap", "works on maps, which ingot does not support"},
    {"Adagrad Adam Gradient Momentum", "is for training, and ingot compiles inference"},
    {"ImageDecoder", "decodes image files, which is left to the application"},
};

}  // namespace

const OperatorTable& onnxOperators() {
  static const OperatorTable kTable = [] {
    OperatorTable all;
    for (const auto family : kComputingFamilies) {
      Operators operators = family();
      for (Operator& op : operators) op.computes = true;
      all.add(operators);
    }
    for (const auto family : kOtherFamilies) all.add(family());
    return all;
  }();
  return kTable;
}

Problem explainUnknown(const SourceNode& node) {
  if (node.domain.empty() || StringRef(node.domain).starts_with("ai.onnx")) {
    for (const Refusal& refusal : kRefusals) {
      if (llvm::is_contained(llvm::split(refusal.names, ' '), node.op)) {
        return {str(node.describe(), " ", refusal.reason),
                "export the model without this step, or end it earlier with --outputs"};
      }
    }
  }
  if (node.domain == "com.microsoft.nchwc") {
    return {
        node.describe() + " has its data laid out for the CPU that optimized the model",
        "use the model from before that, or save it at ONNX Runtime's level ORT_ENABLE_EXTENDED"};
  }
  return unknownOperator(node);
}

}  // namespace ingot::frontend
