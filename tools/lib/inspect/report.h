// What was generated, for programs and for a browser. docs/guides/inspecting.md gives the fields.
#pragma once

#include "codegen/write/generated_code.h"

namespace ingot {

void writeReport(llvm::raw_ostream& out, const GeneratedCode& code, const CodegenOptions& options);

struct IrStage {
  std::string name, text;
};

// One page that needs no other file. `errors` is what the quantizer has recorded, as JSON, or
// empty.
void writePage(llvm::raw_ostream& out, const GeneratedCode& code, const CodegenOptions& options,
               ArrayRef<IrStage> stages, StringRef errors);

}  // namespace ingot
