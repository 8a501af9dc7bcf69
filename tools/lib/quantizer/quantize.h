// From a float ONNX model and samples to the same model with QDQ nodes.
#pragma once

#include "compiler/frontend/source/model.h"
#include "compiler/target/target.h"
#include "tools/lib/quantizer/setting.h"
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
  Setting setting;
  int weightBits = 8, activationBits = 8;
  std::vector<Pin> pins;
  std::optional<int64_t> flashLimit;
  Target target;
  std::optional<double> leastDecibels;
};

struct Result {
  frontend::SourceModel model;
  Summary summary;
};

Result quantize(const Request& request, Remarks& remarks);

}  // namespace ingot::quantizer
