#include "codegen/text/members.h"

namespace ingot {

Members& Members::constant(StringRef name, int64_t value) {
  return line(str("static constexpr int ", name, " = ", value, ";"));
}

Members& Members::flag(StringRef name, bool value) {
  return line(str("static constexpr bool ", name, " = ", boolText(value), ";"));
}

Members& Members::alias(StringRef name, StringRef type) {
  return line(str("using ", name, " = ", type, ";"));
}

Members& Members::function(StringRef name, StringRef expression) {
  return line(
      str("static constexpr int ", name, "([[maybe_unused]] int i) { return ", expression, "; }"));
}

Members& Members::line(StringRef text) {
  text_ += str(text, "\n");
  return *this;
}

std::string indented(StringRef lines, int spaces) {
  std::string text;
  while (!lines.empty()) {
    const auto [line, rest] = lines.split('\n');
    if (!line.empty() && !line.starts_with("#")) text.append(spaces, ' ');
    text += str(line, "\n");
    lines = rest;
  }
  return text;
}

std::string block(StringRef opening, StringRef statements, StringRef closing) {
  return str(opening, " {\n", indented(statements), closing, "\n");
}

}  // namespace ingot
