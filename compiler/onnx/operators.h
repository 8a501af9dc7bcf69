// The table of ONNX operators. Each family is a file in operators/.
#pragma once

#include "compiler/frontend/walk/operator.h"
#include "compiler/onnx/file/codes.h"

namespace ingot::frontend {

// To add a family, declare it here and list it in operators.cpp.
Operators activationOperators();
Operators arithmeticOperators();
Operators attentionOperators();
Operators blockWeightOperators();
Operators castOperators();
Operators constantOperators();
Operators controlOperators();
Operators convolutionOperators();
Operators einsumOperators();
Operators fusedAttentionOperators();
Operators fusedOperators();
Operators gatheringOperators();
Operators groupQueryOperators();
Operators linearOperators();
Operators lossOperators();
Operators mlFeatureOperators();
Operators mlLinearOperators();
Operators mlTreeOperators();
Operators normalizationOperators();
Operators poolingOperators();
Operators quantizationOperators();
Operators randomOperators();
Operators recurrentOperators();
Operators reductionOperators();
Operators resizeOperators();
Operators rotaryOperators();
Operators samplingOperators();
Operators scatteringOperators();
Operators selectingOperators();
Operators sequenceOperators();
Operators shapeOperators();
Operators signalOperators();
Operators slicingOperators();

const OperatorTable& onnxOperators();
// Null if there is none.
inline const Operator* findOperator(StringRef domain, StringRef name) {
  return onnxOperators().find(domain, name);
}
// Why a node that is not among them cannot be compiled.
Problem explainUnknown(const SourceNode& node);

// The element type that an attribute names.
DType typeAttr(Node& n, StringRef name, std::optional<DType> fallback = {});
// A cast by ONNX's rules, and the node's attribute `saturate`.
Expr converted(Node& n, Expr x, DType to);

}  // namespace ingot::frontend
