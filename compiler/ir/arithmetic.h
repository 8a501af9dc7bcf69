#pragma once

#include <cstdint>

namespace ingot {

// Whose integer ops a quantized model gets.
enum class Arithmetic : uint8_t { Onnx, TfLite, TfLiteMicro };

}  // namespace ingot
