// Functions of plain numbers around a model, for a caller in another language. They own the memory
// of one instance:
//   void flat_reset(uint64_t seed);
//   void flat_set_dimension(int index, int size);    it leaves that of a state alone
//   void* flat_tensor(int index);
//   int flat_size(int tensor, int axis);    at the dimensions that are set
//   int flat_run();
#pragma once

#include "codegen/write/generated_code.h"

namespace ingot {

// Throws where the options need more of a caller than that. `user` is the option that asks.
void checkForFlatInterface(const CodegenOptions& options, StringRef user);

// In the order of their indices: the inputs, and then the outputs.
std::vector<const PortSummary*> flatTensorsOf(const GeneratedCode& code);

// Runs the target's compiler, with these flags too. The file has the model's stem and the suffix.
OutputFile builtFlatInterface(const GeneratedCode& code, const Target& target, StringRef suffix,
                              ArrayRef<std::string> flags);

}  // namespace ingot
