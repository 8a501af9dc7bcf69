// Makes text from a model safe to put in C and C++.
#pragma once

#include <llvm/ADT/StringSet.h>

#include "compiler/ir/tensor.h"

namespace ingot {

// Letters, digits and single underscores, starting with a letter; `fallback` leads where needed.
std::string identifierFrom(StringRef name, StringRef fallback);

// Hands out identifiers that differ in more than letter case, and that are no keyword or macro.
class NameTable {
 public:
  void reserve(StringRef name) { taken_.insert(name.lower()); }
  std::string claim(StringRef name, StringRef fallback);

 private:
  llvm::StringSet<> taken_;
};

// In the header's NAME_dims, and in the source's Sizes.
std::string memberOf(const Symbol& symbol);

// In double quotes; it can neither end a comment of either kind nor splice a line.
std::string commentText(StringRef name);
// The same at any length.
std::string wholeCommentText(StringRef text);

// A C string literal of exactly these bytes.
std::string stringLiteral(StringRef text);
// Adds one byte to such a literal.
void appendEscaped(std::string& literal, unsigned char byte, bool digitFollows);

std::string floatLiteral(float value);
// One element, as an expression of its own C++ type. Small floats give their bits.
std::string literalOf(const Tensor& tensor, int64_t index = 0);

// The type that the header uses for such elements.
std::string cTypeOf(DType dtype);

}  // namespace ingot
