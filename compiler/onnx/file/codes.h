// The numbers and names by which ONNX files refer to types, domains and versions.
#pragma once

#include <optional>

#include "compiler/ir/type.h"

namespace ingot::frontend {

constexpr int64_t kNewestOpset = 27, kNewestMlOpset = 5;

constexpr const char* kMlDomain = "ai.onnx.ml";
constexpr const char* kMicrosoftDomain = "com.microsoft";

// The element type with this TensorProto.DataType number, if ingot has it.
std::optional<DType> dtypeOfCode(int64_t code);
int codeOf(DType dtype);
// In a file, elements narrower than a byte are packed, lowest bits first.
int elementsPerByte(DType dtype);
// What the elements of a type that ingot lacks are, in the plural.
std::string describeMissingType(int64_t code);

}  // namespace ingot::frontend
