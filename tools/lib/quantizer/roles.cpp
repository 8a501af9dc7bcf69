#include "tools/lib/quantizer/roles.h"

namespace ingot::quantizer {
namespace {

bool isNumber(const Network& network, StringRef name) {
  const Tensor* value = network.constant(name);
  return name.empty() || (value && value->elements() == 1);
}

bool hasConstantSettings(const Wiring& wiring, const SourceNode& node) {
  return llvm::none_of(llvm::drop_begin(node.inputs),
                       [&](const std::string& x) { return wiring.variables.contains(x); });
}

bool padsWithZeros(const Network& network, const SourceNode& pad) {
  const Tensor* value = network.constant(nameAt(pad.inputs, 2));
  return nameAt(pad.inputs, 2).empty() || (value && value->splat() == 0.0);
}

}  // namespace

bool isElementwise(const Network& network, const Wiring& wiring, const SourceNode& node) {
  return isOneOf(node, {"Abs",        "Add",
                        "Atan",       "Ceil",
                        "Celu",       "Clip",
                        "Cos",        "Div",
                        "Elu",        "Erf",
                        "Exp",        "Floor",
                        "Gelu",       "HardSigmoid",
                        "HardSwish",  "LeakyRelu",
                        "Log",        "Max",
                        "Min",        "Mish",
                        "Mul",        "Neg",
                        "PRelu",      "Pow",
                        "Reciprocal", "Relu",
                        "Round",      "Selu",
                        "Sigmoid",    "Sign",
                        "Sin",        "Softplus",
                        "Softsign",   "Sqrt",
                        "Sub",        "Swish",
                        "Tanh",       "ThresholdedRelu"}) &&
         llvm::all_of(node.inputs, [&](const std::string& x) {
           return wiring.variables.contains(x) || isNumber(network, x);
         });
}

Role roleOf(const Network& network, const Wiring& wiring, const SourceNode& node) {
  if (network.cellOf(node)) return Role::Repeats;
  if (node.outputs.empty() || !wiring.variables.contains(node.outputs[0])) return Role::Float;
  if (isElementwise(network, wiring, node) && operandsOf(network, wiring, node).size() == 1)
    return Role::Function;
  if (isOneOf(node, {"DepthToSpace", "Dropout", "Flatten", "Identity", "Reshape", "SpaceToDepth",
                     "Squeeze", "Transpose", "Unsqueeze"}))
    return Role::Rearranges;
  if (isOneOf(node, {"Expand", "Gather", "GlobalMaxPool", "MaxPool", "ReduceMax", "Slice", "Split",
                     "Tile"}) ||
      (isOneOf(node, {"Pad"}) && padsWithZeros(network, node)) ||
      (isOneOf(node, {"Resize"}) &&
       attrOf<std::string>(node, "mode").value_or("nearest") == "nearest"))
    return Role::Selects;
  if (isOneOf(node, {"Concat"})) return Role::Joins;
  if (isOneOf(node, {"Add", "MatMul", "Mul", "Sub"})) return Role::Computes;
  return isOneOf(node,
                 {"AveragePool", "BatchNormalization", "GlobalAveragePool", "LayerNormalization",
                  "RMSNormalization", "ReduceMean", "ReduceSum", "Resize", "Softmax"}) &&
                 hasConstantSettings(wiring, node)
             ? Role::Computes
             : Role::Float;
}

Names operandsOf(const Network& network, const Wiring& wiring, const SourceNode& node) {
  const bool skipsNumbers = isElementwise(network, wiring, node);
  if (!skipsNumbers && !isOneOf(node, {"Add", "Concat", "MatMul", "Mul", "Scan", "Sub"}))
    return {nameAt(node.inputs, 0)};
  Names operands;
  for (const std::string& input : node.inputs) {
    if (!(skipsNumbers && isNumber(network, input)) && !llvm::is_contained(operands, input))
      operands.push_back(input);
  }
  return operands;
}

}  // namespace ingot::quantizer
