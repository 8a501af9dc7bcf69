#include "codegen/write/blob.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CRC.h>
#include <llvm/Support/EndianStream.h>
#include <llvm/Support/xxhash.h>

#include "codegen/write/runtime.h"

namespace ingot {
namespace {

constexpr uint64_t kBlobVersion = 1;

std::string headerOf(const Unit& unit) {
  std::string header = "INGOTWTS";
  llvm::raw_string_ostream out(header);
  for (const uint64_t field :
       {kBlobVersion, unit.fingerprint, static_cast<uint64_t>(blobBytes(unit))}) {
    llvm::support::endian::write(out, field, llvm::endianness::little);
  }
  return header;
}

}  // namespace

int64_t blobBytes(const Unit& unit) {
  return unit.blobEnd + static_cast<int64_t>(sizeof(uint32_t));
}

uint64_t fingerprintOf(const Unit& unit, StringRef functions) {
  const Target& target = unit.options.target;
  std::string text = str(runtimeVersion(), target.isa, target.lanes, join(target.features));
  // The header states these, so other weights must not bring others.
  for (const PortQuantization& port : unit.options.quantization) {
    text += str(" ", shortest(port.scale), " ", port.zero);
  }
  // Comments hold the nodes' names, which may change from one export to the next.
  for (const StringRef code : {StringRef(unit.declarations), functions}) {
    for (const StringRef line : llvm::split(code, '\n')) {
      if (!line.ltrim().starts_with("//")) text += line;
    }
  }
  return llvm::xxh3_64bits(text);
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
  write(headerOf(unit));
  for (const Weights& weights : unit.weights) {
    write(std::string(weights.offset - written, '\0'));
    const Tensor packed = weights.packed();
    write(StringRef(packed.bytes().data(), packed.bytes().size()));
  }
  llvm::support::endian::write(out, crc, llvm::endianness::little);
  return crc;
}

std::string writeBlobCheck(Unit& unit) {
  unit.includes.insert("blob.h");
  std::vector<std::string> bytes;
  for (const unsigned char byte : headerOf(unit)) bytes.push_back(std::to_string(byte));
  const std::string header = unit.declareArray("kBlobHeader", "unsigned char", bytes);
  return str("int ", unit.symbol, "_check_weights(const void* weights, size_t bytes) {\n",
             "  using namespace ingot;\n  const BlobFault fault = checkBlob(weights, bytes, ",
             header, ", ", unit.macro("WEIGHTS_BYTES"), ", ", unit.macro("WEIGHTS_ALIGN"), ");\n",
             "  return fault == BlobFault::None ? 0 : ", kFirstBlobFault - 1,
             " + static_cast<int>(fault);\n}\n\n");
}

}  // namespace ingot
