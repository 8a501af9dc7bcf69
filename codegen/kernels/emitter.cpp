#include "codegen/kernels/emitter.h"

#include <numeric>

#include "codegen/text/names.h"

namespace ingot {

std::string typedPointer(DType dtype, StringRef bytes, StringRef offset) {
  return str("at<", cTypeOf(dtype), ">(", bytes, offset == "0" ? "" : str(", ", offset), ")");
}

std::string Emitter::scalar(const Value* value) {
  return value->constant() ? literalOf(*value->constant()) : str("read(", pointer(value), ")");
}

std::string Emitter::image(const Value* value, int64_t width) const {
  const ArrayRef<int64_t> shape = value->shape();
  const int64_t stride =
      evenStride(shape.drop_back(), ArrayRef(strides(value)).drop_back(), shape.back()).value();
  const int64_t ring = ringPixels(value);
  if (const int64_t first = firstRingRow(value))
    return instance("Image", width, stride, ring / width, first);
  return ring ? instance("Image", width, stride, ring / width) : instance("Image", width, stride);
}

std::string Emitter::table(const Tensor& tensor) {
  return typedPointer(tensor.dtype(), store(Contents::Table, "", StoredArray::of(tensor)));
}

std::string Emitter::weights(const Tensor& packed, StringRef role) {
  return typedPointer(packed.dtype(), store(Contents::Weights, role, StoredArray::of(packed)));
}

std::string Emitter::weights(const Type& type, Tensors sources, std::function<Tensor()> pack) {
  return typedPointer(type.dtype, store(Contents::Weights, "weights",
                                        {type.bytes(), std::move(sources), std::move(pack)}));
}

std::string Emitter::scaleTable(StringRef role, const Tensor& tensor) {
  return storesScales() ? weights(tensor, role) : table(tensor);
}

std::string Emitter::scaleNumber(StringRef role, int64_t value, DType dtype) {
  const Tensor number = Tensor::fromInts({dtype, {}}, value);
  return storesScales() ? str("read(", weights(number, role), ")") : literalOf(number);
}

Emitter::Object Emitter::scaleObject(StringRef type, ArrayRef<int64_t> numbers) {
  if (!storesScales() && !sharesKernel)
    return {instance(type, join(numbers)), instance(type, join(numbers)) + "{}"};
  const std::string stored =
      scaleTable(type, Tensor::fromInts({DType::I32, {std::ssize(numbers)}}, numbers));
  return {str("Stored", type), str("Stored", type, "(", stored, ")")};
}

int64_t Emitter::tailOf(int64_t tile) const {
  if (portion_.endsAnywhere) return -1;
  int64_t tail = 0;
  for (const int64_t count : portion_.pixelCounts) tail = std::gcd(tail, count % tile);
  return tail;
}

void Emitter::call(StringRef function, ArrayRef<std::string> arguments) {
  constexpr size_t kLineWidth = 96;
  std::string line = str(function, "(");
  for (const auto [index, argument] : llvm::enumerate(arguments)) {
    if (index > 0) line += ",";
    if (line.size() + argument.size() > kLineWidth) {
      statement(std::exchange(line, "    "));
    } else if (index > 0) {
      line += " ";
    }
    line += argument;
  }
  statement(line + ");");
}

Ints Emitter::repeatingStrides(const Value* value) const {
  Ints all = strides(value);
  for (auto [stride, size] : llvm::zip(all, value->shape())) stride *= size != 1;
  return all;
}

}  // namespace ingot
