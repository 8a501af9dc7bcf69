// Generated code as a WebAssembly module, with a typed JavaScript wrapper.
#pragma once

#include "codegen/write/generated_code.h"

namespace ingot {

// Throws where the options ask for what such a module cannot do.
void checkForWasm(const CodegenOptions& options, const Target& target);

// NAME.wasm, NAME.js and NAME.d.ts. It runs Clang.
std::vector<OutputFile> wasmPackage(const GeneratedCode& code, const CodegenOptions& options);

}  // namespace ingot
