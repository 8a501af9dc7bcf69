// The files of ONNX's test data.
#include <onnx/onnx_pb.h>
// The order matters: the first brings what this one needs.
#include <onnx/onnx-data_pb.h>

#include "compiler/onnx/file/tensor_proto.h"
#include "compiler/onnx/onnx.h"
#include "compiler/support/files.h"

namespace ingot {
namespace {

template <class Proto>
Proto parseFile(StringRef path, StringRef kind) {
  const auto file = readFile(path);
  Proto proto;
  require(file->getBufferSize() <= INT32_MAX &&
              proto.ParseFromArray(file->getBufferStart(), file->getBufferSize()),
          quote(path), " is not a serialized ONNX ", kind);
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
    throw Error(str(quote(path), ": ", error.what()), error.problems().front().hint);
  }
}

}  // namespace

NamedTensor readTensorProto(StringRef path) {
  auto proto = parseFile<onnx::TensorProto>(path, "tensor");
  return {proto.name(), decode(proto, path)};
}

std::vector<NamedTensor> readContainerProto(StringRef path, const ModelPort& port) {
  onnx::SequenceProto sequence;
  if (port.optional) {
    auto optional = parseFile<onnx::OptionalProto>(path, "optional");
    if (optional.has_tensor_value())
      return {{port.name, decode(*optional.mutable_tensor_value(), path)}};
    sequence.Swap(optional.mutable_sequence_value());
  } else {
    sequence = parseFile<onnx::SequenceProto>(path, "sequence");
  }
  std::vector<NamedTensor> elements;
  for (onnx::TensorProto& element : *sequence.mutable_tensor_values()) {
    elements.push_back({elementName(port.name, std::ssize(elements)), decode(element, path)});
  }
  return elements;
}

}  // namespace ingot
