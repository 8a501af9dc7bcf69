#include "codegen/write/unit.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include "codegen/write/blob.h"
#include "codegen/write/names.h"
#include "codegen/write/weights.h"

namespace ingot {

Tensor Weights::packed() const {
  Tensor tensor = pack();
  require(tensor.type().bytes() == bytes, "internal error: ", name, " has ", tensor.type().bytes(),
          " bytes, not ", bytes);
  return tensor;
}

Unit::Unit(CodegenOptions options)
    : options(std::move(options)),
      symbol(identifierFrom(this->options.name, "model")),
      includes{"core.h"},
      blobEnd(kBlobHeaderBytes) {}

std::string Unit::blobName() const { return takesBlob() ? "blob" : symbol + "_weights"; }

std::string Unit::macro(StringRef suffix) const {
  return str(StringRef(symbol).upper(), "_", suffix);
}

std::string Unit::freshName(StringRef stem) { return str(stem, ++stemCounts_[stem]); }

std::string Unit::declareStruct(StringRef stem, StringRef members) {
  std::string& name = declared_[str(stem, " ", members)];
  if (name.empty()) {
    // The linker merges kernels of one name, so across models a name must mean one thing.
    name = options.linkRuntime ? str(stem, "_", llvm::utohexstr(llvm::xxh3_64bits(members), true))
                               : freshName(stem);
    declarations += str("struct ", name, " {\n", indented(members), "};\n\n");
  }
  return name;
}

std::string Unit::declareFunction(StringRef stem, StringRef result, StringRef parameters,
                                  StringRef body) {
  const std::string name = freshName(stem);
  declarations +=
      str("static ", result, " ", name, "(", parameters, ") {\n", indented(body), "}\n\n");
  return name;
}

std::string Unit::declareArray(StringRef stem, StringRef type, ArrayRef<std::string> items) {
  constexpr size_t kItemsPerLine = 10;
  std::string name = freshName(stem);
  declarations += str("constexpr ", type, " ", name, "[] = {\n");
  for (; !items.empty(); items = items.drop_front(std::min(kItemsPerLine, items.size()))) {
    declarations += str("    ", join(items.take_front(kItemsPerLine)), ",\n");
  }
  declarations += "};\n\n";
  return name;
}

std::string Unit::declareBytes(StringRef stem, const Tensor& tensor) {
  std::string name = freshName(stem);
  declarations += arrayOf(*this, name, tensor.bytes()) + "\n";
  return name;
}

std::string Unit::addWeights(int64_t bytes, StringRef comment, std::function<Tensor()> pack) {
  const int64_t offset = roundUp(blobEnd, std::max(options.target.alignment, 8));
  blobEnd = offset + bytes;
  const bool inSource = options.weights == WeightStorage::Source;
  weights.push_back({inSource ? freshName("weights") : str(blobName(), " + ", offset),
                     comment.str(), bytes, std::move(pack), offset});
  weightBytes += bytes;
  currentUses += str(" ", bytes, " at ", weights.back().name);
  return weights.back().name;
}

std::string Unit::addConstant(const Tensor& tensor, StringRef comment) {
  const ArrayRef<char> bytes = tensor.bytes();
  // The top bit is dropped, since the map keeps the highest keys for itself.
  auto& alike = constants_[llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size())) >> 1];
  for (const auto& [other, name] : alike) {
    if (other.bytes() != bytes) continue;
    currentUses += str(" ", bytes.size(), " at ", name);
    return name;
  }
  alike.emplace_back(tensor, addWeights(tensor.type().bytes(), comment, [=] { return tensor; }));
  return alike.back().second;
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

}  // namespace ingot
