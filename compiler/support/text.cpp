#include "compiler/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include <charconv>

namespace ingot {
namespace {

template <class Number>
std::string shortestOf(Number number) {
  char text[32];
  return {text, std::to_chars(text, text + sizeof text, number).ptr};
}

bool isUtf8(StringRef text) {
  const llvm::UTF8* begin = text.bytes_begin();
  return llvm::isLegalUTF8String(&begin, text.bytes_end());
}

}  // namespace

std::string quote(StringRef name) {
  const bool keepHighBytes = isUtf8(name);
  std::string text = "'";
  for (const unsigned char c : name) {
    if (llvm::isPrint(static_cast<char>(c)) || (c >= 0x80 && keepHighBytes)) {
      text += static_cast<char>(c);
    } else {
      text += {'\\', 'x', llvm::hexdigit(c >> 4), llvm::hexdigit(c & 15)};
    }
  }
  return text + "'";
}

std::string printable(StringRef name) {
  return StringRef(quote(name)).drop_front().drop_back().str();
}

std::string counted(int64_t count, StringRef noun) {
  return str(withCommas(count), " ", noun, count == 1 ? "" : "s");
}

std::string withCommas(int64_t number) {
  std::string text = std::to_string(number);
  const size_t sign = number < 0;
  for (size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string shortest(float number) { return shortestOf(number); }
std::string shortest(double number) { return shortestOf(number); }

bool isIdentifier(StringRef text) {
  return !text.empty() && llvm::isAlpha(text[0]) &&
         llvm::all_of(text, [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

}  // namespace ingot
