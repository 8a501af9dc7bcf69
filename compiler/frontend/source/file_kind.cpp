#include "compiler/frontend/source/file_kind.h"

#include <optional>

namespace ingot::frontend {
namespace {

constexpr const char* kFromTorch = "load it in PyTorch and export it with torch.onnx.export";
constexpr const char* kFromKeras =
    "load it in Keras and export it with model.export(\"model.onnx\", format=\"onnx\")";
constexpr const char* kUnpack = "unpack it, and give ingot the model inside";

struct Kind {
  const char* name;
  const char* hint;
};

struct Signature {
  size_t offset;
  llvm::StringLiteral bytes;
  const char* kind;
  const char* hint;
};

constexpr Signature kSignatures[] = {
    {0, "version https://git-lfs", "a Git LFS pointer", "fetch the model itself with git lfs pull"},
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

Kind identifyZip(StringRef contents) {
  // The names of the members are at the start and, all together, at the end.
  const auto lists = [&](StringRef member) {
    return contents.take_front(4096).contains(member) ||
           contents.take_back(1 << 16).contains(member);
  };
  if (lists("data.pkl")) return Kind{"a PyTorch checkpoint", kFromTorch};
  if (lists("model.weights.h5")) return Kind{"a Keras model", kFromKeras};
  return Kind{"a zip archive", kUnpack};
}

std::optional<Kind> identify(StringRef contents) {
  // Every exporter writes the IR version first, and its tag starts no other format.
  if (contents.starts_with("\x08") && !contents.substr(8).starts_with("{\"")) return std::nullopt;
  for (const Signature& signature : kSignatures) {
    if (contents.substr(signature.offset).starts_with(signature.bytes)) {
      return Kind{signature.kind, signature.hint};
    }
  }
  if (contents.starts_with("PK\x03\x04")) return identifyZip(contents);
  if (contents.substr(257).starts_with("ustar")) return Kind{"a tar archive", kUnpack};
  if (contents.substr(8).starts_with("{\"") && contents[7] == '\0') {
    return Kind{"a safetensors file of weights", kFromTorch};
  }
  StringRef text = contents.take_front(1024);
  text.consume_front("\xef\xbb\xbf");
  text = text.ltrim();
  if (text.starts_with("<") && (text.contains_insensitive("html") || text.contains("<?xml"))) {
    return Kind{"an HTML page", "download the raw file, not the page that shows it"};
  }
  return std::nullopt;
}

}  // namespace

void refuseForeignFile(StringRef contents, StringRef wanted) {
  if (contents.empty()) throw Error("the file is empty", "download or export the model again");
  if (const std::optional<Kind> kind = identify(contents))
    throw Error(str("this is ", kind->name, ", not ", wanted), kind->hint);
}

}  // namespace ingot::frontend
