#include "compiler/frontend/source/file_kind.h"

namespace ingot::frontend {
namespace {

constexpr const char* kFromTorch = "load it in PyTorch and export it with torch.onnx.export";
constexpr const char* kFromKeras =
    "load it in Keras and export it with model.export(\"model.onnx\", format=\"onnx\")";
constexpr const char* kUnpack = "unpack it, and give ingot the .onnx file inside";

struct Signature {
  size_t offset;
  llvm::StringLiteral bytes;
  const char* kind;
  const char* hint;
};

constexpr Signature kSignatures[] = {
    {0, "version https://git-lfs", "a Git LFS pointer", "fetch the model itself with git lfs pull"},
    {4, "TFL3", "a TensorFlow Lite model",
     "convert it with python -m tf2onnx.convert --tflite FILE --output model.onnx"},
    {4, "ORTM", "a model in ONNX Runtime's .ort format", "use the .onnx file it was made from"},
    {4, "ET12", "an ExecuTorch program", "export the PyTorch model with torch.onnx.export"},
    {0, "\x89HDF", "a Keras or other HDF5 file", kFromKeras},
    {0, "\x80\x02", "a PyTorch checkpoint or other Python pickle", kFromTorch},
    {0, "\x80\x03", "a PyTorch checkpoint or other Python pickle", kFromTorch},
    {0, "\x80\x04", "a PyTorch checkpoint or other Python pickle", kFromTorch},
    {0, "\x80\x05", "a PyTorch checkpoint or other Python pickle", kFromTorch},
    {0, "GGUF", "a GGUF file of weights", "export the original model to ONNX"},
    {0, "\x93NUMPY", "a NumPy array", "give the .onnx file as the model"},
    {0, "\x1f\x8b", "a gzip archive", kUnpack},
    {0, "BZh", "a bzip2 archive", kUnpack},
    {1, "7zXZ", "an xz archive", kUnpack},
    {0, "7z\xbc\xaf", "a 7z archive", kUnpack},
    {0, "\x28\xb5\x2f\xfd", "a Zstandard archive", kUnpack},
};

Problem notAModel(StringRef kind, StringRef hint) {
  return {str("this is ", kind, ", not an ONNX model"), hint.str()};
}

Problem identifyZip(StringRef contents) {
  // The names of the members are at the start and, all together, at the end.
  const auto lists = [&](StringRef member) {
    return contents.take_front(4096).contains(member) ||
           contents.take_back(1 << 16).contains(member);
  };
  if (lists("data.pkl")) return notAModel("a PyTorch checkpoint", kFromTorch);
  if (lists("model.weights.h5")) return notAModel("a Keras model", kFromKeras);
  return notAModel("a zip archive", kUnpack);
}

}  // namespace

std::optional<Problem> identifyForeignFile(StringRef contents) {
  if (contents.empty()) return Problem{"the file is empty", "download or export the model again"};
  // Every exporter writes the IR version first, and its tag starts no other format.
  if (contents.starts_with("\x08") && !contents.substr(8).starts_with("{\"")) return std::nullopt;
  for (const Signature& signature : kSignatures) {
    if (contents.substr(signature.offset).starts_with(signature.bytes)) {
      return notAModel(signature.kind, signature.hint);
    }
  }
  if (contents.starts_with("PK\x03\x04")) return identifyZip(contents);
  if (contents.substr(257).starts_with("ustar")) return notAModel("a tar archive", kUnpack);
  if (contents.substr(8).starts_with("{\"") && contents[7] == '\0') {
    return notAModel("a safetensors file of weights", kFromTorch);
  }
  StringRef text = contents.take_front(1024);
  text.consume_front("\xef\xbb\xbf");
  text = text.ltrim();
  if (text.starts_with("<") && (text.contains_insensitive("html") || text.contains("<?xml"))) {
    return notAModel("an HTML page", "download the raw file, not the page that shows it");
  }
  return std::nullopt;
}

}  // namespace ingot::frontend
