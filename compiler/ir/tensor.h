// Constant data: an immutable buffer that copies of the tensor share.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "compiler/ir/type.h"

namespace ingot {

// How generated code stores a constant. The pass encode-weights decides it.
struct Encoding {
  // A narrower type that holds every element exactly, and that kernels widen as they load it.
  std::optional<DType> element = {};
  // Whether a blob may bring other values, so that the code must not depend on these.
  bool isReplaceable = false;
};

// Fewer weights would save less in 16 bits than the conversion's code takes.
constexpr int64_t kLeastHalves = 256;

class Tensor {
 public:
  Tensor() = default;
  // Little-endian elements in row-major order.
  Tensor(Type type, std::vector<char> bytes);
  // Borrows `data`, which is aligned for its elements and which `owner` keeps alive.
  Tensor(Type type, const char* data, std::shared_ptr<const void> owner);

  // These convert as a cast does: floats round to nearest even, integers wrap.
  static Tensor fromDoubles(Type type, ArrayRef<double> values);
  static Tensor fromInts(Type type, ArrayRef<int64_t> values);
  static Tensor fromFloats(Shape shape, ArrayRef<float> values);
  static Tensor filled(Type type, double value);
  // A constant that a dump left out. It has a type, and reading its data is an Error.
  static Tensor elided(Type type);

  const Type& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t elements() const { return type_.elements(); }
  bool isElided() const { return owner_ == nullptr; }

  ArrayRef<char> bytes() const;
  template <class T>
  ArrayRef<T> as() const {
    return {reinterpret_cast<const T*>(bytes().data()), bytes().size() / sizeof(T)};
  }
  double doubleAt(int64_t index) const;
  // A u64 comes back with the same bits; a float is truncated.
  int64_t intAt(int64_t index) const;
  std::vector<double> doubles() const;
  std::vector<int64_t> ints() const;
  // The value that all elements have, if there is one.
  std::optional<double> splat() const;

  const Encoding& encoding() const { return encoding_; }
  Tensor encodedAs(Encoding encoding) const;

  // The same buffer under another shape.
  Tensor reshaped(Shape shape) const;
  // Same type and same bits. An elided tensor equals nothing.
  bool identical(const Tensor& other) const;
  // Of its bytes alone. Blobs depend on it.
  uint64_t hash() const;

 private:
  Type type_;
  Encoding encoding_;
  const char* data_ = nullptr;
  std::shared_ptr<const void> owner_;
};

}  // namespace ingot
