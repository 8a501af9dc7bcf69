// The ONNX frontend.
#pragma once

#include "compiler/frontend/import.h"

namespace ingot {

const Format& onnxFormat();

// The model has no functions.
void writeOnnxModel(llvm::raw_ostream& out, const frontend::SourceModel& model);

// A serialized TensorProto, as in ONNX's test data.
NamedTensor readTensorProto(StringRef path);
// The tensors in a serialized SequenceProto or OptionalProto, named after the port.
std::vector<NamedTensor> readContainerProto(StringRef path, const ModelPort& port);

}  // namespace ingot
