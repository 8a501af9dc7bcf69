// Building strings for messages, dumps and generated code.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/raw_ostream.h>

#include <string>

namespace ingot {

using llvm::StringRef;

template <class... Parts>
std::string str(const Parts&... parts) {
  std::string text;
  llvm::raw_string_ostream out(text);
  (out << ... << parts);
  return text;
}

template <class Range>
std::string join(const Range& items, StringRef separator = ", ") {
  std::string text;
  llvm::raw_string_ostream out(text);
  StringRef before;
  for (const auto& item : items) {
    out << before << item;
    before = separator;
  }
  return text;
}

// "[1, 2, 3]"
template <class Range>
std::string bracketed(const Range& items) {
  return "[" + join(items) + "]";
}

// A name from a model, in single quotes, with control characters escaped.
std::string quote(StringRef name);
// The same without the quotes.
std::string printable(StringRef name);

// "1 problem", "2 problems"
std::string counted(int64_t count, StringRef noun);

// "1,234,567"
std::string withCommas(int64_t number);

// The shortest decimal that reads back as the same number.
std::string shortest(float number);
std::string shortest(double number);

// A letter, and then letters, digits and underscores.
bool isIdentifier(StringRef text);

}  // namespace ingot
