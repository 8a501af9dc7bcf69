#include "compiler/ir/tensor.h"

#include <llvm/Support/xxhash.h>

#include <cstring>

#include "compiler/ir/element.h"
#include "compiler/ir/work.h"

namespace ingot {
namespace {

template <class T>
Tensor convertAll(Type type, ArrayRef<T> values, void (*store)(DType, char*, T)) {
  require(static_cast<int64_t>(values.size()) == type.elements(), values.size(),
          " values do not fill ", type);
  const int size = bytesOf(type.dtype);
  std::vector<char> bytes(values.size() * size);
  for (size_t i = 0; i < values.size(); ++i) store(type.dtype, &bytes[i * size], values[i]);
  return {std::move(type), std::move(bytes)};
}

template <class T>
std::vector<T> loadAll(const Tensor& tensor, T (*load)(DType, const char*)) {
  const char* data = tensor.bytes().data();
  const int size = bytesOf(tensor.dtype());
  std::vector<T> values(tensor.elements());
  for (size_t i = 0; i < values.size(); ++i) values[i] = load(tensor.dtype(), data + i * size);
  return values;
}

}  // namespace

Tensor::Tensor(Type type, std::vector<char> bytes) : type_(std::move(type)) {
  checkLimits(type_);
  require(static_cast<int64_t>(bytes.size()) == type_.bytes(), bytes.size(), " bytes do not fill ",
          type_);
  auto owner = std::make_shared<const std::vector<char>>(std::move(bytes));
  data_ = owner->data();
  owner_ = std::move(owner);
}

Tensor::Tensor(Type type, const char* data, std::shared_ptr<const void> owner)
    : type_(std::move(type)), data_(data), owner_(std::move(owner)) {
  checkLimits(type_);
}

Tensor Tensor::fromDoubles(Type type, ArrayRef<double> values) {
  return convertAll(std::move(type), values, storeDouble);
}

Tensor Tensor::fromInts(Type type, ArrayRef<int64_t> values) {
  return convertAll(std::move(type), values, storeInt);
}

Tensor Tensor::fromFloats(Shape shape, ArrayRef<float> values) {
  const auto* first = reinterpret_cast<const char*>(values.data());
  return {Type{DType::F32, std::move(shape)},
          std::vector<char>(first, first + values.size() * sizeof(float))};
}

Tensor Tensor::filled(Type type, double value) {
  checkLimits(type);
  spendWork(type.elements());
  char element[8];
  storeDouble(type.dtype, element, value);
  const size_t size = bytesOf(type.dtype);
  std::vector<char> bytes(type.bytes());
  for (size_t at = 0; at < bytes.size(); at += size) std::memcpy(&bytes[at], element, size);
  return {std::move(type), std::move(bytes)};
}

Tensor Tensor::elided(Type type) { return {std::move(type), nullptr, nullptr}; }

ArrayRef<char> Tensor::bytes() const {
  if (isElided()) {
    throw Error(str("the data of a constant ", type_, " was left out of the IR text"),
                "write the IR again with --dump-constants");
  }
  return {data_, static_cast<size_t>(type_.bytes())};
}

double Tensor::doubleAt(int64_t index) const {
  return loadDouble(dtype(), (data_ ? data_ : bytes().data()) + index * bytesOf(dtype()));
}

int64_t Tensor::intAt(int64_t index) const {
  return loadInt(dtype(), (data_ ? data_ : bytes().data()) + index * bytesOf(dtype()));
}

std::vector<double> Tensor::doubles() const { return loadAll(*this, loadDouble); }
std::vector<int64_t> Tensor::ints() const { return loadAll(*this, loadInt); }

std::optional<double> Tensor::splat() const {
  if (isElided() || elements() == 0) return std::nullopt;
  const size_t size = bytesOf(dtype());
  if (std::memcmp(data_, data_ + size, bytes().size() - size) != 0) return std::nullopt;
  return doubleAt(0);
}

Tensor Tensor::encodedAs(Encoding encoding) const {
  Tensor encoded = *this;
  encoded.encoding_ = encoding;
  return encoded;
}

Tensor Tensor::reshaped(Shape shape) const {
  require(product(shape) == elements(), "cannot reshape ", type_, " to ", bracketed(shape));
  return {Type{dtype(), std::move(shape)}, data_, owner_};
}

bool Tensor::identical(const Tensor& other) const {
  if (type_ != other.type_ || isElided() || other.isElided()) return false;
  return data_ == other.data_ || bytes() == other.bytes();
}

uint64_t Tensor::hash() const {
  return llvm::xxh3_64bits(StringRef(bytes().data(), bytes().size()));
}

}  // namespace ingot
