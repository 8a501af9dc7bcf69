#include "codegen/write/blob.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CRC.h>
#include <llvm/Support/EndianStream.h>
#include <llvm/Support/xxhash.h>

#include <numeric>

#include "codegen/packing1/fingerprint.h"
#include "codegen/select/select.h"
#include "codegen/write/reset.h"

namespace ingot {
namespace {

constexpr StringRef kMagic = "INGOTWTS";
// Format 1 has the identity and the arrays. Format 2 adds the rest of the header, and a directory.
constexpr uint32_t kNewestFormat = 2;
constexpr int64_t kHeaderBytes = 88, kChecksumBytes = 4;
constexpr int64_t kDirectoryField = 64, kSpareBytesField = 72, kFlagsField = 80;
constexpr uint64_t kStoresScales = 1;

// Its own, and the constants that it shares with an earlier use: which one it reads is in the code.
std::map<std::string, size_t> arraysOf(const Unit& unit, size_t layer) {
  std::map<std::string, size_t> arrays = unit.records[layer].owned;
  for (const auto [position, constant] : llvm::enumerate(unit.layers.layers[layer].constants)) {
    const LayerList::FirstUse first = unit.layers.constants.at(constant);
    const auto& owned = unit.records[first.layer].owned;
    if (const auto found = owned.find(LayerRecord::roleOfConstant(first.position));
        found != owned.end()) {
      arrays[LayerRecord::roleOfConstant(position)] = found->second;
    }
  }
  return arrays;
}

// "signature; layout; role offset+bytes; =hash of the constants in its code"
std::string directoryLine(const Unit& unit, size_t number) {
  const LayerRecord& layer = unit.records[number];
  std::string line = str(llvm::utohexstr(layer.choice.signature, true, 16), "; ",
                         layer.choice.layout.value_or(WeightLayout()).text());
  for (const auto& [role, index] : arraysOf(unit, number)) {
    const StoredArray& array = unit.weights.arrays()[index];
    line += str("; ", role, " ", array.offset, "+", array.bytes);
  }
  std::set<std::string> literals;
  for (const LayerRecord::Use& use : layer.uses) {
    if (!use.array) literals.insert(use.role);
  }
  return literals.empty()
             ? line
             : str(line, "; =", llvm::utohexstr(llvm::xxh3_64bits(join(literals)), true, 16));
}

// By layer, so that the plan's order does not matter; in packing 1, as the code asked for them.
std::vector<size_t> orderOfArrays(const Unit& unit) {
  std::vector<size_t> order;
  if (unit.describesBlob()) {
    for (const LayerRecord& layer : unit.records)
      llvm::append_range(order, llvm::make_second_range(layer.owned));
  } else {
    order.resize(unit.weights.arrays().size());
    std::iota(order.begin(), order.end(), 0);
  }
  return order;
}

// What a reset gives the state is part of the code, unless the blob has it.
std::string describeReset(const Unit& unit) {
  std::string text;
  for (const StateSlot& slot : unit.state().slots) {
    if (resetSourceOf(unit, slot) == ResetSource::Code)
      text += str(" ", slot.input, "=", slot.initial.hash());
  }
  return text;
}

std::string headerOf(const Unit& unit, int64_t spareBytes) {
  std::string header = kMagic.str();
  llvm::raw_string_ostream out(header);
  llvm::support::endian::Writer fields(out, llvm::endianness::little);
  fields.write(unit.describesBlob() ? kNewestFormat : 1);
  fields.write(static_cast<uint32_t>(unit.blob.packing));
  fields.write(unit.blob.fingerprint);
  fields.write(unit.blob.bytes);
  if (!unit.describesBlob()) return header;
  out << unit.options.weightsId;
  header.resize(kDirectoryField, '\0');
  fields.write(unit.arraysEnd);
  fields.write(spareBytes);
  fields.write(unit.options.storesScales ? kStoresScales : 0);
  return header;
}

void checkVersion(StringRef what, uint32_t version, uint32_t newest) {
  if (version >= 1 && version <= newest) return;
  throw Error(
      str("these weights have ", what, " version ", version, ", and ingot reads up to ", newest),
      "use a newer ingot");
}

void readDirectory(StringRef covered, BlobDescription& blob) {
  using llvm::support::endian::read64le;
  require(std::ssize(covered) >= kHeaderBytes, "these weights are corrupt");
  const uint64_t start = read64le(covered.data() + kDirectoryField);
  require(start < covered.size(), "these weights are corrupt");
  blob.choices.spareBytes = static_cast<int64_t>(read64le(covered.data() + kSpareBytesField));
  blob.storesScales = (read64le(covered.data() + kFlagsField) & kStoresScales) != 0;
  for (const StringRef line : llvm::split(covered.drop_front(start).rtrim('\n'), '\n')) {
    const auto [signature, rest] = line.split("; ");
    Choice& choice = blob.choices.layers.emplace_back();
    require(llvm::to_integer(signature, choice.signature, 16), "these weights are corrupt");
    choice.layout = WeightLayout::parse(rest.split("; ").first);
    blob.directory.push_back(line.str());
  }
}

}  // namespace

BlobDescription describeBlob(StringRef file, StringRef path) {
  using llvm::support::endian::read32le;
  using llvm::support::endian::read64le;
  require(file.starts_with(kMagic), "this is not a file of weights from --weights blob");
  require(std::ssize(file) >= kIdentityBytes, "these weights are truncated");
  const uint32_t format = read32le(file.data() + 8), packing = read32le(file.data() + 12);
  checkVersion("format", format, kNewestFormat);
  checkVersion("packing", packing, static_cast<uint32_t>(kNewestPacking));
  BlobDescription blob{path.str(),
                       {static_cast<Packing>(packing), read64le(file.data() + 16),
                        static_cast<int64_t>(read64le(file.data() + 24))}};
  require(blob.identity.bytes >= kIdentityBytes + kChecksumBytes, "these weights are corrupt");
  require(blob.identity.bytes <= std::ssize(file), "these weights are truncated");
  const StringRef covered = file.take_front(blob.identity.bytes - kChecksumBytes);
  require(llvm::crc32(llvm::arrayRefFromStringRef(covered)) == read32le(covered.end()),
          "these weights are corrupt");
  if (format > 1) readDirectory(covered, blob);
  return blob;
}

void layOutBlob(Unit& unit, const Graph& graph, int64_t spareBytes) {
  unit.arraysEnd =
      unit.weights.place(orderOfArrays(unit), unit.describesBlob() ? kHeaderBytes : kIdentityBytes,
                         unit.weightsAlignment());
  unit.blob.packing = unit.options.packing;
  if (unit.describesBlob()) {
    for (size_t layer = 0; layer < unit.records.size(); ++layer)
      unit.blobDirectory += directoryLine(unit, layer) + "\n";
    std::string inputs;
    for (const Value* input : graph.inputs()) inputs += str(input->type());
    unit.blob.fingerprint = llvm::xxh3_64bits(describeInterface(unit.options) + inputs +
                                              unit.blobDirectory + describeReset(unit));
  } else if (unit.takesBlob()) {
    // Release 0.1.0 had no model with a state of its own.
    const bool hasOwn = llvm::any_of(unit.options.states, std::mem_fn(&StatePair::isOwn));
    unit.blob.fingerprint = packing1::fingerprintOf(unit, graph, hasOwn ? describeReset(unit) : "");
  }
  unit.blob.bytes = unit.arraysEnd + std::ssize(unit.blobDirectory) + kChecksumBytes;
  unit.blobHeader = headerOf(unit, spareBytes);
}

void checkAccepts(const Unit& unit, const BlobDescription& stored) {
  if (stored.identity == unit.blob) return;
  for (const auto [number, line] : llvm::enumerate(stored.directory)) {
    if (line != directoryLine(unit, number))
      throw MismatchError::ofWeights(stored, unit.layers.layers[number].op);
  }
  throw MismatchError::ofWeights(
      stored, nullptr,
      stored.directory.empty()
          ? ""
          : "its layers agree, but its target, the scale of an input or an output, or the "
            "first value of a state does not");
}

uint32_t writeBlob(llvm::raw_ostream& out, const Unit& unit) {
  uint32_t crc = 0;
  int64_t written = 0;
  const auto write = [&](StringRef bytes) {
    out << bytes;
    written += std::ssize(bytes);
    // LLVM's checksum starts again on an empty array.
    if (!bytes.empty()) crc = llvm::crc32(crc, llvm::arrayRefFromStringRef(bytes));
  };
  write(unit.blobHeader);
  auto arrays = llvm::to_vector(llvm::make_pointer_range(unit.weights.arrays()));
  llvm::sort(arrays, [](const StoredArray* a, const StoredArray* b) {
    return std::tie(a->offset, a->bytes) < std::tie(b->offset, b->bytes);
  });
  for (const StoredArray* array : arrays) {
    write(std::string(array->offset - written, '\0'));
    const Tensor contents = array->contents();
    write(StringRef(contents.bytes().data(), contents.bytes().size()));
  }
  write(unit.blobDirectory);
  llvm::support::endian::write(out, crc, llvm::endianness::little);
  return crc;
}

}  // namespace ingot
