#include "codegen/text/names.h"

#include <llvm/ADT/StringExtras.h>

#include <bit>
#include <cmath>
#include <cstring>

namespace ingot {
namespace {

constexpr size_t kMaxIdentifierLength = 64;

// Keywords of C and C++, and lower-case macros of compilers and C libraries.
// clang-format off
constexpr StringRef kReservedWords[] = {
    "alignas", "alignof", "and", "and_eq", "asm", "assert", "auto", "bitand", "bitor", "bool",
    "break", "case", "catch", "char", "class", "co_await", "co_return", "co_yield", "compl",
    "complex", "concept", "const", "const_cast", "consteval", "constexpr", "constinit", "continue",
    "decltype", "default", "delete", "do", "double", "dynamic_cast", "else", "enum", "errno",
    "explicit", "export", "extern", "false", "far", "float", "for", "friend", "goto", "i386", "if",
    "imaginary", "inline", "int", "interface", "linux", "long", "math_errhandling", "mips",
    "mutable", "namespace", "near", "new", "noexcept", "noreturn", "not", "not_eq", "nullptr",
    "operator", "or", "or_eq", "private", "protected", "public", "register", "reinterpret_cast",
    "requires", "restrict", "return", "short", "signed", "sizeof", "small", "sparc", "static",
    "static_assert", "static_cast", "stderr", "stdin", "stdout", "struct", "sun", "switch",
    "template", "this", "thread_local", "throw", "true", "try", "typedef", "typeid", "typename",
    "typeof", "typeof_unqual", "union", "unix", "unsigned", "using", "virtual", "void", "volatile",
    "while", "xor", "xor_eq"};
// clang-format on

bool isReserved(StringRef word) {
  return word.ends_with("_t") || llvm::is_contained(kReservedWords, word);
}

std::string doubleLiteral(double value) {
  if (!std::isfinite(value)) {
    return str("bitCast<double>(uint64_t{0x", llvm::utohexstr(std::bit_cast<uint64_t>(value)),
               "})");
  }
  const std::string digits = shortest(value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace

std::string identifierFrom(StringRef name, StringRef fallback) {
  std::string identifier;
  for (const char c : name.take_back(kMaxIdentifierLength)) {
    if (llvm::isAlnum(c)) {
      identifier += c;
    } else if (!identifier.empty() && identifier.back() != '_') {
      identifier += '_';
    }
  }
  if (identifier.empty()) return fallback.str();
  if (identifier.back() == '_') identifier.pop_back();
  return llvm::isDigit(identifier[0]) ? str(fallback, "_", identifier) : identifier;
}

std::string NameTable::claim(StringRef name, StringRef fallback) {
  // Lower case also keeps clear of the macros of every header, which are mostly upper case.
  std::string base = StringRef(identifierFrom(name, fallback)).lower();
  if (isReserved(base)) base = str(base, "_", fallback);
  std::string unique = base;
  for (int number = 2; !taken_.insert(unique).second; ++number) unique = str(base, "_", number);
  return unique;
}

std::string memberOf(const Symbol& symbol) {
  return symbol.name + (isReserved(symbol.name) ? "_" : "");
}

std::string wholeCommentText(StringRef text) {
  std::string safe;
  // With a neighbour, * ends or starts a comment, and ? makes a trigraph.
  for (const char c : text) safe += llvm::isPrint(c) && !StringRef("\"\\*?").contains(c) ? c : '_';
  return str('"', safe, '"');
}

std::string commentText(StringRef name) {
  constexpr size_t kLongest = 120;
  return wholeCommentText(str(name.take_front(kLongest), name.size() > kLongest ? "..." : ""));
}

void appendEscaped(std::string& literal, unsigned char byte, bool digitFollows) {
  if (llvm::isPrint(static_cast<char>(byte)) && byte != '"' && byte != '\\' && byte != '?') {
    literal += static_cast<char>(byte);
    return;
  }
  literal += '\\';
  if (digitFollows || byte >= 64) literal += static_cast<char>('0' + (byte >> 6));
  if (digitFollows || byte >= 8) literal += static_cast<char>('0' + (byte >> 3 & 7));
  literal += static_cast<char>('0' + (byte & 7));
}

std::string stringLiteral(StringRef text) {
  std::string literal = "\"";
  for (const char c : text) appendEscaped(literal, c, /*digitFollows=*/true);
  return literal + "\"";
}

std::string floatLiteral(float value) {
  if (!std::isfinite(value)) {
    return str("bitCast<float>(uint32_t{0x", llvm::utohexstr(std::bit_cast<uint32_t>(value)), "})");
  }
  const std::string digits = shortest(value);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

std::string literalOf(const Tensor& tensor, int64_t index) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::F32) return floatLiteral(static_cast<float>(tensor.doubleAt(index)));
  if (dtype == DType::F64) return doubleLiteral(tensor.doubleAt(index));
  if (dtype == DType::Bool) return tensor.intAt(index) ? "true" : "false";
  if (isSignedInt(dtype)) {
    const int64_t value = tensor.intAt(index);
    return str(cTypeOf(dtype), "{", value == INT64_MIN ? "INT64_MIN" : std::to_string(value), "}");
  }
  uint64_t bits = 0;
  std::memcpy(&bits, &tensor.bytes()[index * bytesOf(dtype)], bytesOf(dtype));
  return str(cTypeOf(dtype), "{", bits, "u}");
}

std::string cTypeOf(DType dtype) {
  if (dtype == DType::Bool) return "bool";
  if (dtype == DType::F32) return "float";
  if (dtype == DType::F64) return "double";
  return str(isSignedInt(dtype) ? "int" : "uint", 8 * bytesOf(dtype), "_t");
}

}  // namespace ingot
