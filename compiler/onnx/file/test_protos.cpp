// The files of ONNX's test data.
#include <onnx/onnx_pb.h>

#include "compiler/onnx/file/tensor_proto.h"
#include "compiler/onnx/file/wire.h"
#include "compiler/onnx/onnx.h"
#include "compiler/support/files.h"

namespace ingot {
namespace {

// Of SequenceProto and OptionalProto, whose headers not every package of ONNX has.
constexpr int kTensorsField = 3, kSequenceField = 5;

onnx::TensorProto parseTensor(StringRef bytes, StringRef path) {
  onnx::TensorProto proto;
  require(bytes.size() <= INT32_MAX &&
              proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
          quote(path), " is not a serialized ONNX tensor");
  return proto;
}

Tensor decode(onnx::TensorProto& proto, StringRef path) {
  try {
    require(proto.has_data_type(), "this is not a serialized ONNX tensor");
    frontend::ExternalData external(path, /*followLinks=*/false);
    const auto stored = frontend::takeTensor(proto, external);
    if (const auto* other = std::get_if<frontend::Unsupported>(&stored)) {
      fail("it holds ", other->what, ", which ingot does not support");
    }
    return std::get<Tensor>(stored);
  } catch (const Error& error) {
    throw error.at(quote(path));
  }
}

}  // namespace

NamedTensor readTensorProto(StringRef path) {
  onnx::TensorProto proto = parseTensor(readFile(path)->getBuffer(), path);
  return {proto.name(), decode(proto, path)};
}

std::vector<NamedTensor> readContainerProto(StringRef path, const ModelPort& port) {
  const auto field = [&](StringRef message, int number) {
    const auto found = frontend::wireField(message, number);
    if (!found)
      fail(quote(path), " is not a serialized ONNX ", port.optional ? "optional" : "sequence");
    return *found;
  };
  const auto file = readFile(path);
  auto tensors = field(file->getBuffer(), kTensorsField);
  const bool isOneTensor = port.optional && !tensors.empty();
  if (port.optional && !isOneTensor)
    tensors = field(join(field(file->getBuffer(), kSequenceField), ""), kTensorsField);
  std::vector<NamedTensor> elements;
  for (const std::string& bytes : tensors) {
    onnx::TensorProto element = parseTensor(bytes, path);
    elements.push_back({isOneTensor ? port.name : elementName(port.name, std::ssize(elements)),
                        decode(element, path)});
  }
  return elements;
}

}  // namespace ingot
