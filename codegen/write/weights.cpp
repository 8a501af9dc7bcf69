#include "codegen/write/weights.h"

#include <llvm/ADT/StringExtras.h>

#include "codegen/text/names.h"
#include "codegen/write/runtime.h"

namespace ingot {
namespace {

// Well under the length of one piece of a literal that any compiler takes.
constexpr size_t kBytesPerLine = 1000;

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

// That of an array of the weights, or with none that of the slowest memory.
std::string sectionOf(const Unit& unit, std::optional<size_t> array) {
  const std::vector<Memory> memories =
      memoriesFor(unit.options.target.memories, &Memory::holdsWeights);
  const std::string listed =
      memories.empty() ? "" : (array ? *unit.weightMemories[*array] : memories.back()).section;
  return listed.empty() ? unit.options.weightsSection : listed;
}

// The literal's closing zero takes a byte of its own.
std::string declaratorOf(const Unit& unit, StringRef storage, StringRef name, int64_t bytes,
                         std::optional<size_t> array) {
  const std::string section = sectionOf(unit, array);
  return str("alignas(", unit.options.target.alignment, ") ", storage, "const unsigned char ", name,
             "[", bytes + 1, "]",
             section.empty() ? "" : str(" __attribute__((section(", stringLiteral(section), ")))"));
}

void defineArray(llvm::raw_ostream& out, const Unit& unit, StringRef name, ArrayRef<char> bytes,
                 std::optional<size_t> array = {}) {
  out << declaratorOf(unit, "", name, std::ssize(bytes), array) << " =";
  writeLiteral(out, bytes);
  out << ";\n";
}

void includeBinary(llvm::raw_ostream& out, const Unit& unit, uint32_t checksum) {
  const std::string file = unit.macro("WEIGHTS_FILE"),
                    name = stringLiteral(unit.symbol + "_weights");
  const std::string chosen = sectionOf(unit, {});
  const std::string start =
      str("INGOT_INCLUDE_BINARY(",
          chosen.empty() ? str("INGOT_CONSTANTS(", name, ")") : stringLiteral(chosen), ", ", name,
          ", \"", unit.weightsAlignment(), "\", ");
  out << "// Their checksum, for build tools that do not see the file: " << checksum << "\n";
  embedRuntime(out, {"include_binary.h"}, unit.options.target);
  out << "#ifdef " << file << "\n"
      << start << "INGOT_BINARY_AT(" << file << "));\n#else\n"
      << start << "INGOT_BINARY_BESIDE_SOURCE);\n#endif\n";
}

}  // namespace

std::string arrayOf(const Unit& unit, StringRef name, ArrayRef<char> bytes) {
  std::string text;
  llvm::raw_string_ostream out(text);
  defineArray(out, unit, name, bytes);
  return text;
}

void declareWeights(llvm::raw_ostream& out, const Unit& unit) {
  const bool inSource = unit.options.weights == WeightStorage::Source;
  if (unit.weights.arrays().empty() && unit.tables.arrays().empty()) return;
  if (unit.options.weights == WeightStorage::Incbin) {
    out << "extern \"C\" {\nalignas(" << unit.options.target.alignment
        << ") extern const unsigned char " << unit.symbol << "_weights[" << unit.blob.bytes
        << "];\n}\n\n";
  }
  const auto declare = [&](const WeightPool& pool, StringRef stem, bool asOffsets) {
    for (const auto [index, array] : llvm::enumerate(pool.arrays())) {
      out << (asOffsets
                  ? str("constexpr size_t kWeights", index + 1, " = ", array.offset)
                  : declaratorOf(unit, "extern ", str(stem, index + 1), array.bytes,
                                 &pool == &unit.weights ? std::optional(index) : std::nullopt))
          << ";" << (array.comment.empty() ? "" : "  // ") << array.comment << "\n";
    }
  };
  out << "namespace {\n";
  declare(unit.weights, "weights", !inSource);
  declare(unit.tables, "table", false);
  out << "}  // namespace\n\n";
}

void defineWeights(llvm::raw_ostream& out, const Unit& unit,
                   llvm::function_ref<uint32_t()> checksum) {
  if (unit.weights.arrays().empty() && unit.tables.arrays().empty()) return;
  out << "// ---- The weights, little-endian\n\n"
      << "#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__\n"
      << "#error \"This model needs a little-endian machine\"\n#endif\n\n";
  if (unit.options.weights == WeightStorage::Incbin) return includeBinary(out, unit, checksum());
  const ArrayRef<StoredArray> arrays = (unit.takesBlob() ? unit.tables : unit.weights).arrays();
  if (arrays.empty()) return;
  out << "namespace {\n";
  for (const auto [index, array] : llvm::enumerate(arrays)) {
    defineArray(out, unit, str(unit.takesBlob() ? "table" : "weights", index + 1),
                array.contents().bytes(), unit.takesBlob() ? std::nullopt : std::optional(index));
  }
  out << "}  // namespace\n";
}

}  // namespace ingot
