// From a float ONNX model and samples to the same model with QDQ nodes.
#pragma once

#include <functional>

#include "codegen/layer/state.h"
#include "compiler/frontend/import.h"
#include "compiler/frontend/source/model.h"
#include "compiler/target/target.h"
#include "tools/lib/quantizer/summary.h"

namespace ingot::quantizer {

// It holds for the node of that name, and for those whose names go on from it with a slash.
struct Pin {
  std::string node;
  std::optional<int> weightBits = {}, activationBits = {};
  bool staysFloat = false;
};

struct Request {
  std::string model, data;
  std::string test, labels;  // The labels are those of `test`, or without it of `data`.
  ImportOptions options;
  std::vector<StatePair> states;
  int weightBits = 8, activationBits = 8;
  std::vector<Pin> pins;
  std::optional<int64_t> flashLimit;
  Target target;
  std::optional<double> leastDecibels;
  std::optional<bool> compiles;  // Unset, it does where the evaluator would be slow.
  std::function<void(StringRef activity)> progress;
};

struct Result {
  frontend::SourceModel model;
  Summary summary;
};

Result quantize(const Request& request, Remarks& remarks);

}  // namespace ingot::quantizer
