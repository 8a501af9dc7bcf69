// Generated code as a library for the Arduino IDE and PlatformIO.
#pragma once

#include "codegen/write/generated_code.h"

namespace ingot {

std::vector<OutputFile> arduinoLibrary(const GeneratedCode& code, const CodegenOptions& options);

}  // namespace ingot
