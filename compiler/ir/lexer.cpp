#include "compiler/ir/lexer.h"

#include <llvm/ADT/StringExtras.h>

namespace ingot {
namespace {

constexpr StringRef kPunctuation = "()[]{},=:";

StringRef skipBlanksAndComments(StringRef rest) {
  for (rest = rest.ltrim(); rest.starts_with("//"); rest = rest.ltrim()) {
    rest = rest.drop_until([](char c) { return c == '\n' || c == '\r'; });
  }
  return rest;
}

}  // namespace

Lexer::Lexer(StringRef text, StringRef fileName) : text_(text), fileName_(fileName) {
  token_ = text_.take_front(0);
  take();
}

StringRef Lexer::take() {
  const StringRef taken = token_;
  const StringRef rest = skipBlanksAndComments(text_.drop_front(token_.end() - text_.begin()));
  if (rest.starts_with("\"")) {
    const size_t end = rest.find_first_of("\"\n", 1);
    if (end == StringRef::npos || rest[end] != '"') failAt(rest, "this string does not end");
    token_ = rest.take_front(end + 1);
  } else if (!rest.empty() && kPunctuation.contains(rest.front())) {
    token_ = rest.take_front();
  } else {
    token_ = rest.take_until(
        [](char c) { return llvm::isSpace(c) || c == '"' || kPunctuation.contains(c); });
  }
  return taken;
}

bool Lexer::accept(StringRef token) {
  if (token_ != token) return false;
  take();
  return true;
}

void Lexer::expect(StringRef token) {
  if (!accept(token)) failExpecting(quote(token));
}

std::string Lexer::takeString() {
  if (!atString()) failExpecting("a string");
  const StringRef token = take();
  std::string text;
  for (StringRef rest = token.drop_front().drop_back(); !rest.empty();) {
    unsigned char byte = rest.front();
    if (!rest.consume_front("\\") || rest.starts_with("\\")) {
      rest = rest.drop_front();
    } else if (rest.size() >= 2 && !rest.take_front(2).getAsInteger(16, byte)) {
      rest = rest.drop_front(2);
    } else {
      failAt(token, "a backslash takes two hexadecimal digits, or another backslash");
    }
    text += static_cast<char>(byte);
  }
  return text;
}

int64_t Lexer::takeInteger() {
  int64_t value = 0;
  if (token_.getAsInteger(10, value)) failExpecting("an integer");
  take();
  return value;
}

void Lexer::failAt(StringRef token, StringRef what, StringRef hint) const {
  const StringRef before = text_.take_front(token.begin() - text_.begin());
  const size_t column = before.size() - (before.rfind('\n') + 1) + 1;
  throw Error(str(fileName_, ":", before.count('\n') + 1, ":", column, ": ", what), hint.str());
}

void Lexer::failExpecting(StringRef what) const {
  failAt(token_, str("expected ", what, ", found ",
                     token_.empty() ? "the end of the file" : quote(token_.take_front(40))));
}

}  // namespace ingot
