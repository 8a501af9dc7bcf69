// Pieces of C++ text.
#pragma once

#include "compiler/ir/type.h"

namespace ingot {

// The members of a struct of compile-time parameters.
class Members {
 public:
  Members& constant(StringRef name, int64_t value);
  Members& flag(StringRef name, bool value);
  Members& alias(StringRef name, StringRef type);
  // A function of the int `i`, which it need not use.
  Members& function(StringRef name, StringRef expression);
  Members& line(StringRef text);
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// "name<1, 2, 3>"
template <class... Arguments>
std::string instance(StringRef name, const Arguments&... arguments) {
  return str(name, "<", join(std::initializer_list<std::string>{str(arguments)...}), ">");
}

inline const char* boolText(bool value) { return value ? "true" : "false"; }

// Puts `spaces` before each line.
std::string indented(StringRef lines, int spaces = 2);
// "opening {", the statements, and `closing`.
std::string block(StringRef opening, StringRef statements, StringRef closing = "}");

}  // namespace ingot
