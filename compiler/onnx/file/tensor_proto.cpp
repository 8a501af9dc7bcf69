#include "compiler/onnx/file/tensor_proto.h"

#include <onnx/onnx_pb.h>

#include <cstring>
#include "compiler/ir/work.h"
#include "compiler/onnx/file/codes.h"
#include "compiler/support/bits.h"

namespace ingot::frontend {
namespace {

int64_t storedBytes(const Type& type) {
  return divideUp(type.bytes(), elementsPerByte(type.dtype));
}

std::vector<char> unpack(const Type& type, StringRef packed) {
  std::vector<char> bytes = unpackBits(llvm::arrayRefFromStringRef(packed), type.elements(),
                                       8 / elementsPerByte(type.dtype), isSignedInt(type.dtype));
  if (type.dtype == DType::Bool) std::ranges::replace_if(bytes, std::identity(), 1);
  return bytes;
}

Tensor fromStored(const Type& type, const SharedBytes& stored) {
  const StringRef bytes = stored.bytes;
  require(bytes.size() == storedBytes(type), "its type ", type, " takes ", storedBytes(type),
          " bytes, but it has ", bytes.size());
  spendWork(type.elements());  // Many tensors may name the same external bytes.
  if (type.dtype == DType::Bool || elementsPerByte(type.dtype) > 1) {
    return {type, unpack(type, bytes)};
  }
  if (bytes.empty() || reinterpret_cast<uintptr_t>(bytes.data()) % bytesOf(type.dtype) != 0) {
    return {type, std::vector<char>(bytes.begin(), bytes.end())};
  }
  return {type, bytes.begin(), stored.owner};
}

// The low `width` bytes of each number.
template <class Field>
SharedBytes takeField(Field& field, size_t width) {
  auto bytes = std::make_shared<std::string>(field.size() * width, '\0');
  for (int i = 0; i < field.size(); ++i) std::memcpy(&(*bytes)[i * width], &field[i], width);
  Field().Swap(&field);
  return {*bytes, bytes};
}

SharedBytes takeInline(onnx::TensorProto& proto, DType dtype) {
  if (proto.has_raw_data()) {
    const std::shared_ptr<std::string> raw(proto.release_raw_data());
    return {*raw, raw};
  }
  const size_t width = bytesOf(dtype);
  switch (dtype) {
    case DType::F32: return takeField(*proto.mutable_float_data(), width);
    case DType::F64: return takeField(*proto.mutable_double_data(), width);
    case DType::I64: return takeField(*proto.mutable_int64_data(), width);
    case DType::U32:
    case DType::U64: return takeField(*proto.mutable_uint64_data(), width);
    default: return takeField(*proto.mutable_int32_data(), width);
  }
}

SharedBytes readExternal(const onnx::TensorProto& proto, const Type& type, ExternalData& external) {
  StringRef location;
  uint64_t offset = 0, length = 0;
  for (const auto& entry : proto.external_data()) {
    const StringRef key = entry.key(), value = entry.value();
    if (key == "location") location = value;
    if (key != "offset" && key != "length") continue;
    require(!value.getAsInteger(10, key == "offset" ? offset : length), "the ", key,
            " of its external data, ", quote(value), ", is not a size");
  }
  if (type.elements() == 0) return {};
  // Writers put a length of 0 for one that they do not state.
  return external.read(location, offset, length != 0 ? length : storedBytes(type));
}

}  // namespace

std::variant<Unsupported, Tensor> takeTensor(onnx::TensorProto& proto, ExternalData& external) {
  const std::optional<DType> dtype = dtypeOfCode(proto.data_type());
  if (!dtype) return Unsupported{describeMissingType(proto.data_type())};
  require(!proto.has_segment(), "it is stored in segments, which ingot does not read");
  const Type type{*dtype, Shape(proto.dims())};
  checkLimits(type);
  const bool isExternal = proto.data_location() == onnx::TensorProto::EXTERNAL;
  return fromStored(type,
                    isExternal ? readExternal(proto, type, external) : takeInline(proto, *dtype));
}

std::variant<Unsupported, Tensor> takeTensor(onnx::SparseTensorProto& proto,
                                             ExternalData& external) {
  auto storedValues = takeTensor(*proto.mutable_values(), external);
  const auto storedIndices = takeTensor(*proto.mutable_indices(), external);
  const auto* values = std::get_if<Tensor>(&storedValues);
  const auto* indices = std::get_if<Tensor>(&storedIndices);
  if (!values) return storedValues;
  const Type type{values->dtype(), Shape(proto.dims())};
  checkLimits(type);
  spendWork(type.elements());
  require(indices && indices->dtype() == DType::I64, "its indices are not i64");
  // Either a flat position or a full index for each value.
  const Shape extents = indices->shape().size() == 2 ? type.shape : Shape{type.elements()};
  require(indices->elements() == values->elements() * std::ssize(extents),
          "its indices do not match its values");
  const int width = bytesOf(type.dtype);
  std::vector<char> bytes(type.bytes());
  for (int64_t i = 0, next = 0; i < values->elements(); ++i) {
    int64_t offset = 0;
    for (const int64_t extent : extents) {
      const int64_t index = indices->intAt(next++);
      require(index >= 0 && index < extent, "its index ", index, " is out of range");
      offset = offset * extent + index;
    }
    std::memcpy(&bytes[offset * width], &values->bytes()[i * width], width);
  }
  return Tensor(type, std::move(bytes));
}

}  // namespace ingot::frontend
