// The tokens of the IR's text form.
#pragma once

#include <string>

#include "compiler/support/error.h"

namespace ingot {

class Lexer {
 public:
  Lexer(StringRef text, StringRef fileName);

  // The next token: a string with its quotes, one punctuation mark, or a run of other characters.
  // Empty at the end of the text.
  StringRef peek() const { return token_; }
  StringRef take();
  bool accept(StringRef token);
  void expect(StringRef token);

  bool atString() const { return token_.starts_with("\""); }
  std::string takeString();
  int64_t takeInteger();

  // Throws an Error that gives the line and column of `token`.
  [[noreturn]] void failAt(StringRef token, StringRef what, StringRef hint = "") const;
  [[noreturn]] void failExpecting(StringRef what) const;

 private:
  StringRef text_, fileName_, token_;
};

}  // namespace ingot
