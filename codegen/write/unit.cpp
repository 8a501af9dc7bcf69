#include "codegen/write/unit.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include "codegen/text/names.h"

namespace ingot {
namespace {

std::string arrayDefinition(StringRef name, StringRef type, ArrayRef<std::string> items) {
  constexpr size_t kItemsPerLine = 10;
  std::string text = str("constexpr ", type, " ", name, "[] = {\n");
  for (; !items.empty(); items = items.drop_front(std::min(kItemsPerLine, items.size())))
    text += str("    ", join(items.take_front(kItemsPerLine)), ",\n");
  return text + "};\n\n";
}

}  // namespace

Unit::Unit(CodegenOptions given, LayerList list)
    : options(std::move(given)),
      symbol(identifierFrom(options.name, "model")),
      layers(std::move(list)),
      // Tables of scales are equal by chance, and another blob's may differ.
      weights({.ofPackedForms = kSincePacking2.contains(options.packing),
               .leastBytes = options.storesScales ? 1024 : 0}) {
  records.reserve(layers.layers.size());
  for (const LayerList::Entry& layer : layers.layers) {
    const Origins& origins = layer.op->origins;
    records.push_back({{layer.signature, origins.empty() ? "" : origins.front()}});
  }
}

std::string Unit::macro(StringRef suffix) const {
  return str(StringRef(symbol).upper(), "_", suffix);
}

Symbols Unit::dimensions() const {
  return llvm::to_vector<2>(llvm::make_filter_range(
      options.plan.sizes, [](const Symbol* s) { return s->kind == Symbol::Kind::Dimension; }));
}

std::string Unit::sizesType() {
  include("open/sizes.h");
  std::string members;
  for (const Symbol* symbol : options.plan.sizes)
    members += str("int64_t ", memberOf(*symbol), ";\n");
  return declareStruct("Sizes", str(members, "int64_t ", kArenaShares, ";\n"));
}

std::string Unit::freshName(StringRef stem) { return str(stem, ++stemCounts_[stem]); }

std::string Unit::declareStruct(StringRef stem, StringRef members) {
  std::string& name = section().structs[str(stem, " ", members)];
  if (name.empty()) {
    // The linker merges kernels of one name, so across models a name must mean one thing.
    name = options.linkRuntime ? str(stem, "_", llvm::utohexstr(llvm::xxh3_64bits(members), true))
                               : freshName(stem);
    section().declarations += str("struct ", name, " {\n", indented(members), "};\n\n");
  }
  return name;
}

std::string Unit::declareFunction(StringRef stem, StringRef result, StringRef parameters,
                                  StringRef body) {
  const std::string name = freshName(stem);
  section().declarations +=
      str("static ", result, " ", name, "(", parameters, ") {\n", indented(body), "}\n\n");
  return name;
}

std::string Unit::declareArray(StringRef stem, StringRef type, ArrayRef<std::string> items) {
  std::string name = freshName(stem);
  section().declarations += arrayDefinition(name, type, items);
  return name;
}

std::string Unit::declareForDescriptor(StringRef stem, StringRef type,
                                       ArrayRef<std::string> items) {
  std::string& name = descriptorArrays_[arrayDefinition(stem, type, items)];
  if (name.empty()) descriptors += arrayDefinition(name = freshName(stem), type, items);
  return name;
}

size_t Unit::addWeights(size_t layer, const std::string& role, StoredArray array) {
  const auto [owned, isNew] = records[layer].owned.try_emplace(role);
  if (isNew) return owned->second = weights.add(std::move(array));
  require(array.isLike(weights.arrays()[owned->second]), "internal error: ", array.comment,
          " has two arrays in the role ", quote(role));
  return owned->second;
}

std::string Unit::addressOf(size_t array) const {
  if (options.weights == WeightStorage::Source) return str("weights", array + 1);
  return str(takesBlob() ? "blob" : symbol + "_weights", " + kWeights", array + 1);
}

std::string describeInterface(const CodegenOptions& options) {
  std::string text = options.target.weightsFamily;
  for (const PortQuantization& port : options.quantization) {
    text += options.storesScales ? str(" ", port.isInput ? "input" : str(port.index))
                                 : str(" ", shortest(port.scale), " ", port.zero);
  }
  return text;
}

}  // namespace ingot
