#include "compiler/tflite/file/tensors.h"

#include <cmath>

#include "compiler/support/bits.h"
#include "compiler/tflite/file/sparse.h"

namespace ingot::tflite {
namespace {

using schema::TensorType;

std::optional<DType> dtypeOf(TensorType type) {
  switch (type) {
    case TensorType::FLOAT16: return DType::F16;
    case TensorType::BFLOAT16: return DType::BF16;
    case TensorType::FLOAT32: return DType::F32;
    case TensorType::FLOAT64: return DType::F64;
    case TensorType::BOOL: return DType::Bool;
    case TensorType::INT2:
    case TensorType::INT4:
    case TensorType::INT8: return DType::I8;
    case TensorType::INT16: return DType::I16;
    case TensorType::INT32: return DType::I32;
    case TensorType::INT64: return DType::I64;
    case TensorType::UINT8: return DType::U8;
    case TensorType::UINT16: return DType::U16;
    case TensorType::UINT32: return DType::U32;
    case TensorType::UINT64:
    case TensorType::COMPLEX64: return DType::U64;
    default: return std::nullopt;
  }
}

std::string describeMissing(TensorType type) {
  if (type == TensorType::STRING) return "strings";
  if (type == TensorType::RESOURCE) return "handles of variables or tables";
  if (type == TensorType::VARIANT) return "lists of tensors";
  if (type == TensorType::COMPLEX128) return "complex numbers of 128 bits";
  return str("elements of type ", static_cast<int>(type));
}

// 0 for a type whose elements take whole bytes.
int packedBitsOf(TensorType type) {
  return type == TensorType::INT4 ? 4 : type == TensorType::INT2 ? 2 : 0;
}

std::shared_ptr<frontend::Scaling> scalingOf(const schema::QuantizationParameters& given,
                                             int64_t rank) {
  // Old converters give a bias the axis of its layer's weights.
  frontend::Scaling scaling{listOf<float>(given.scale()), listOf<int64_t>(given.zero_point()),
                            rank <= 1 ? 0 : given.quantized_dimension()};
  if (scaling.scales.empty() || scaling.scales == std::vector<float>{0}) return nullptr;
  if (scaling.zeros.size() <= 1)
    scaling.zeros.assign(scaling.scales.size(),
                         scaling.zeros.empty() ? 0 : int64_t{scaling.zeros[0]});
  return std::make_shared<frontend::Scaling>(std::move(scaling));
}

// Empty if nothing is.
std::string whatIsWrongWithScaling(const frontend::StatedTensor& tensor) {
  const auto& [scales, zeros, axis] = *tensor.scaling;
  if (llvm::any_of(scales, [](float scale) { return !std::isfinite(scale) || scale < 0; }))
    return "scales that are negative or not finite";
  const auto fits = [&](int64_t zero) {
    return zero >= lowestOf(tensor.dtype) && zero <= highestOf(tensor.dtype);
  };
  if (!llvm::all_of(zeros, fits)) return "zero points outside its type";
  const bool fitsAxis =
      axis >= 0 && axis < std::ssize(tensor.shape) && tensor.shape[axis] == scales.size();
  if (zeros.size() != scales.size() || (scales.size() > 1 && !fitsAxis))
    return "scales or zero points that do not fit its shape";
  return "";
}

StringRef bytesOf(const FlatFile& file, const schema::Tensor& tensor) {
  if (tensor.buffer() == 0) return "";
  const schema::Buffer& buffer = entryOf(file.model().buffers(), tensor.buffer(), "buffer");
  return file.bytes(buffer.data(), buffer.offset(), buffer.size());
}

std::vector<char> unpacked(StringRef bytes, int bits) {
  spendWork(bytes.size() * 8.0 / bits);
  return unpackBits(llvm::arrayRefFromStringRef(bytes), std::ssize(bytes) * 8 / bits, bits,
                    /*isSigned=*/true);
}

}  // namespace

frontend::StatedTensor statementOf(const schema::Tensor& tensor, bool isConstant) {
  require(sizeOf(tensor.shape()) <= kMaxRank, "a tensor is over the limit of ", kMaxRank, " axes");
  const std::optional<DType> dtype = dtypeOf(tensor.type());
  frontend::StatedTensor stated{.dtype = dtype.value_or(DType::F32),
                                .isComplex = tensor.type() == TensorType::COMPLEX64,
                                .shape = Ints(ArrayRef(listOf<int64_t>(tensor.shape())))};
  const schema::QuantizationParameters* quantization = tensor.quantization();
  if (!dtype) {
    stated.unsupported = describeMissing(tensor.type());
  } else if (packedBitsOf(tensor.type()) != 0 && !isConstant) {
    stated.unsupported = "activations of fewer than 8 bits";
  } else if (tensor.external_buffer() != 0) {
    stated.unsupported = "data in another file";
  } else if (quantization && quantization->details_type() != schema::QuantizationDetails::NONE) {
    stated.unsupported = "integers with scales in blocks, or of a custom kind";
  } else if (quantization && isInt(*dtype) && *dtype != DType::U64) {
    stated.scaling = scalingOf(*quantization, std::ssize(stated.shape));
    if (stated.scaling) stated.unsupported = whatIsWrongWithScaling(stated);
  }
  return stated;
}

bool isConstant(const FlatFile& file, const schema::Tensor& tensor) {
  return !bytesOf(file, tensor).empty() || tensor.sparsity() != nullptr;
}

Tensor dataOf(const FlatFile& file, const schema::Tensor& tensor,
              const frontend::StatedTensor& stated) {
  const Type type{stated.dtype, stated.shape};
  checkLimits(type);
  StringRef bytes = bytesOf(file, tensor);
  std::vector<char> own;
  if (const int bits = packedBitsOf(tensor.type())) {
    own = unpacked(bytes, bits);
    bytes = StringRef(own.data(), own.size());
  } else if (type.dtype == DType::Bool) {
    spendWork(bytes.size());
    llvm::append_range(own, llvm::map_range(bytes, [](char byte) { return byte != 0; }));
    bytes = StringRef(own.data(), own.size());
  }
  if (tensor.sparsity()) return densified(*tensor.sparsity(), type, bytes);
  require(bytes.size() >= type.bytes(), type, " needs ", type.bytes(), " bytes, but it has ",
          bytes.size());
  const bool isAligned = llvm::isAddrAligned(llvm::Align(ingot::bytesOf(type.dtype)), bytes.data());
  if (own.empty() && isAligned) return {type, bytes.begin(), file.ownerOf(bytes)};
  spendWork(type.elements());
  return {type, std::vector<char>(bytes.begin(), bytes.begin() + int64_t{type.bytes()})};
}

}  // namespace ingot::tflite
