#include "codegen/write/blob_functions.h"

#include <bit>

#include "codegen/write/blob.h"

namespace ingot {
namespace {

std::string checkSignature(const Unit& unit, StringRef suffix) {
  return str("int ", unit.symbol, "_check_weights", suffix, "(const void* weights, size_t bytes)");
}

std::string idSignature(const Unit& unit) {
  return str("const char* ", unit.symbol, "_weights_id(const void* weights)");
}

std::string quantizationSignature(const Unit& unit) {
  return str(unit.symbol, "_quantization ", unit.symbol,
             "_quantization_of(const void* weights, int tensor)");
}

bool storesQuantization(const Unit& unit) {
  return unit.options.storesScales && !unit.options.quantization.empty();
}

}  // namespace

std::string storeQuantization(Unit& unit) {
  if (!storesQuantization(unit)) return "";
  std::vector<int64_t> words;
  for (const PortQuantization& port : unit.options.quantization) {
    words.insert(words.end(), {std::bit_cast<int32_t>(port.scale), port.zero});
  }
  const Tensor table = Tensor::fromInts({DType::I32, {std::ssize(words)}}, words);
  return unit.addressOf(
      unit.addWeights(unit.records.size() - 1, "quantization", StoredArray::of(table)));
}

std::string declareBlobFunctions(const Unit& unit) {
  std::string text =
      "\n/* The size and alignment of the file of weights, and what can be wrong with one. */\n";
  const auto define = [&](StringRef suffix, int64_t value) {
    text += str("#define ", unit.macro(str("WEIGHTS_", suffix)), " ", value, "\n");
  };
  define("BYTES", unit.blob.bytes);
  define("ALIGN", unit.weightsAlignment());
  int fault = kFirstBlobFault;
  for (const char* name :
       {"TRUNCATED", "CORRUPT", "FOR_OTHER_CODE", "MISALIGNED", "UNKNOWN_VERSION"})
    define(name, fault++);
  text += str("/* Gives 0 if the model can run on these bytes. It reads them all. */\n",
              checkSignature(unit, ""), ";\n/* The same without the checksum. It reads ",
              kIdentityBytes, " bytes. */\n", checkSignature(unit, "_header"), ";\n");
  if (unit.describesBlob()) {
    text += str("/* What --weights-id gave a blob that has passed a check. */\n", idSignature(unit),
                ";\n");
  }
  if (storesQuantization(unit)) {
    text +=
        str("/* An element q stands for (q - zero_point) * scale. `tensor` is a _QUANTIZATION "
            "macro. */\n",
            "typedef struct ", unit.symbol,
            "_quantization {\n  float scale;\n  int32_t zero_point;\n} ", unit.symbol,
            "_quantization;\n", quantizationSignature(unit), ";\n");
  }
  return text;
}

std::string defineBlobFunctions(Unit& unit, StringRef quantization) {
  unit.include("blob.h");
  std::vector<std::string> bytes;
  for (const unsigned char byte : unit.blobHeader.substr(0, kIdentityBytes))
    bytes.push_back(std::to_string(byte));
  const std::string header = unit.declareArray("kBlobHeader", "unsigned char", bytes),
                    size = unit.macro("WEIGHTS_BYTES");
  std::string text =
      block(checkSignature(unit, "_header"),
            str("using namespace ingot;\nconst BlobFault fault = checkBlobHeader(weights, bytes, ",
                header, ", ", size, ", ", unit.macro("WEIGHTS_ALIGN"),
                ");\nreturn fault == BlobFault::None ? 0 : ", kFirstBlobFault - 1,
                " + static_cast<int>(fault);")) +
      "\n";
  text += block(checkSignature(unit, ""),
                str("if (const int fault = ", unit.symbol,
                    "_check_weights_header(weights, bytes)) return fault;\nreturn ingot::",
                    instance("hasRightChecksum",
                             unit.options.target.isMicrocontroller ? "false" : "true"),
                    "(weights, ", size, ") ? 0 : ", unit.macro("WEIGHTS_CORRUPT"), ";")) +
          "\n";
  if (unit.describesBlob())
    text +=
        block(idSignature(unit), str("return ingot::at<char>(weights, ", kIdentityBytes, ");")) +
        "\n";
  if (storesQuantization(unit)) {
    text += block(quantizationSignature(unit),
                  str("using namespace ingot;\nconst unsigned char* const blob = at<unsigned "
                      "char>(weights);\n",
                      "const int32_t* pair = at<int32_t>(", quantization, ") + 2 * tensor;\n",
                      "return {read(at<float>(pair)), read(pair + 1)};")) +
            "\n";
  }
  return text;
}

}  // namespace ingot
