// A folder in ONNX's test-data layout: the model beside test_data_set_K/{input,output}_K.pb.
#pragma once

#include <optional>

#include "compiler/formats/formats.h"

namespace ingot {

struct DataSet {
  std::string name;
  std::vector<NamedTensor> inputs, outputs;
};

struct TestData {
  std::string modelPath;
  std::vector<DataSet> sets;        // Never empty.
  std::optional<double> tolerance;  // From the field of that name in about.json.
};

// Tensors may also be .npy files.
TestData readTestData(StringRef folder);

}  // namespace ingot
