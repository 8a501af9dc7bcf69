#include "codegen/write/weights.h"

#include <llvm/ADT/StringExtras.h>

namespace ingot {
namespace {

// Well under the length of one piece of a literal that any compiler takes.
constexpr size_t kBytesPerLine = 1000;

void appendEscaped(std::string& line, unsigned char byte, bool digitFollows) {
  if (llvm::isPrint(static_cast<char>(byte)) && byte != '"' && byte != '\\' && byte != '?') {
    line += static_cast<char>(byte);
    return;
  }
  line += '\\';
  if (digitFollows || byte >= 64) line += static_cast<char>('0' + (byte >> 6));
  if (digitFollows || byte >= 8) line += static_cast<char>('0' + (byte >> 3 & 7));
  line += static_cast<char>('0' + (byte & 7));
}

// C++ compilers read a string literal about ten times as fast as a list of numbers.
void writeLiteral(llvm::raw_ostream& out, ArrayRef<char> bytes) {
  std::string line;
  do {
    const ArrayRef<char> piece = bytes.take_front(kBytesPerLine);
    line.clear();
    for (size_t i = 0; i < piece.size(); ++i) {
      appendEscaped(line, piece[i], i + 1 < piece.size() && llvm::isDigit(piece[i + 1]));
    }
    out << "\n\"" << line << "\"";
    bytes = bytes.drop_front(piece.size());
  } while (!bytes.empty());
}

// The literal's closing zero takes a byte of its own.
std::string declaratorOf(const Weights& weights, const Target& target, StringRef storage) {
  return str("alignas(", target.alignment, ") ", storage, "const unsigned char ", weights.name, "[",
             weights.bytes + 1, "]");
}

std::string sectionOf(const Unit& unit) {
  const std::string& section = unit.options.weightsSection;
  return section.empty() ? "" : str(" __attribute__((section(\"", section, "\")))");
}

}  // namespace

void declareWeights(llvm::raw_ostream& out, const Unit& unit) {
  if (unit.weights.empty()) return;
  out << "namespace {\n";
  for (const Weights& weights : unit.weights) {
    out << declaratorOf(weights, unit.options.target, "extern ") << sectionOf(unit) << ";"
        << (weights.comment.empty() ? "" : "  // ") << weights.comment << "\n";
  }
  out << "}  // namespace\n\n";
}

void defineWeights(llvm::raw_ostream& out, const Unit& unit) {
  if (unit.weights.empty()) return;
  out << "// ---- The weights, little-endian\n\n"
      << "#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__\n"
      << "#error \"This model needs a little-endian machine\"\n#endif\n\nnamespace {\n";
  for (const Weights& weights : unit.weights) {
    const Tensor packed = weights.pack();
    require(packed.type().bytes() == weights.bytes, "internal error: ", weights.name, " has ",
            packed.type().bytes(), " bytes, not ", weights.bytes);
    out << declaratorOf(weights, unit.options.target, "") << sectionOf(unit) << " =";
    writeLiteral(out, packed.bytes());
    out << ";\n";
  }
  out << "}  // namespace\n";
}

}  // namespace ingot
