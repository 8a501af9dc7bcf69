// The table of TensorFlow Lite's operators. Each family is a file in operators/.
#pragma once

#include "compiler/frontend/walk/operator.h"

namespace ingot::tflite {

using namespace frontend;

struct Builtin {
  const char* name;
  int minInputs, maxInputs;
  std::function<Items(Node&)> import;
};
using Builtins = std::vector<Builtin>;

// To add a family, declare it here and list it in operators.cpp.
Builtins activationOperators();
Builtins arithmeticOperators();
Builtins comparisonOperators();
Builtins controlOperators();
Builtins conversionOperators();
Builtins detectionOperators();
Builtins gatheringOperators();
Builtins layerOperators();
Builtins normalizationOperators();
Builtins orderingOperators();
Builtins poolingOperators();
Builtins recurrentOperators();
Builtins reductionOperators();
Builtins resizeOperators();
Builtins scatteringOperators();
Builtins shapeOperators();
Builtins slicingOperators();
Builtins sourceOperators();
Builtins stableHloOperators();

const OperatorTable& allOperators();
// Why a node that is not among them cannot be compiled.
Problem explainUnknown(const SourceNode& node);

}  // namespace ingot::tflite
