// Generated code as a folder that a microcontroller's SDK takes in.
#pragma once

#include "codegen/write/generated_code.h"

namespace ingot {

void checkForSdk(const CodegenOptions& options, const Target& target);

// It is named as the model's symbols are, and has the generated files under src.
class SdkFolder {
 public:
  explicit SdkFolder(const GeneratedCode& code);

  // The text must hold `mark`, which is by default the sentence.
  void add(StringRef path, const std::string& text, StringRef mark = "");

  std::string name, sentence, header, source;
  std::vector<OutputFile> files;
};

std::vector<OutputFile> zephyrModule(const GeneratedCode& code, const CodegenOptions& options);
std::vector<OutputFile> espIdfComponent(const GeneratedCode& code, const CodegenOptions& options);
std::vector<OutputFile> cmsisPack(const GeneratedCode& code, const CodegenOptions& options);

}  // namespace ingot
