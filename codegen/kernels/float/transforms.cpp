#include "codegen/kernels/float/transforms.h"

#include <cmath>

#include "compiler/ops/signal.h"

namespace ingot {
namespace {

constexpr int64_t kLargestRadix = 13;

// Nothing if `size` has a prime factor above `largest`.
std::optional<Ints> radicesOf(int64_t size, int64_t largest) {
  Ints radices;
  for (const int64_t radix : {4, 2, 3, 5, 7, 11, 13}) {
    for (; radix <= largest && size % radix == 0; size /= radix) radices.push_back(radix);
  }
  return size == 1 ? std::optional(radices) : std::nullopt;
}

std::string complexTable(Emitter& e, int64_t count,
                         llvm::function_ref<std::complex<double>(int64_t)> at) {
  std::vector<double> parts;
  for (int64_t i = 0; i < count; ++i) parts.insert(parts.end(), {at(i).real(), at(i).imag()});
  return e.table(Tensor::fromDoubles({DType::F32, {count, 2}}, parts));
}

std::string fixedTable(Emitter& e, int64_t count,
                       llvm::function_ref<std::complex<double>(int64_t)> at) {
  std::vector<int64_t> parts;
  for (int64_t i = 0; i < 2 * count; ++i)
    parts.push_back(std::min<int64_t>(
        std::llround(0x1p31 * (i % 2 == 0 ? at(i / 2).real() : at(i / 2).imag())), INT32_MAX));
  return e.table(Tensor::fromInts({DType::I32, {count, 2}}, parts));
}

std::complex<double> untangling(int64_t bin, int64_t length) {
  return std::complex(0.0, -0.5) * rootOfUnity(bin, length);
}

// The counterpart of Fft and FftTables in runtime/float/fft.h.
class Passes {
 public:
  Passes(int64_t length, bool real)
      : length_(length), size_(real && length % 2 == 0 ? length / 2 : length) {
    std::optional<Ints> radices = radicesOf(size_, kLargestRadix);
    for (int64_t padded = 2 * size_ - 1; !radices; ++padded) radices = radicesOf(padded, 5);
    radices_ = *radices;
  }

  int64_t bufferVectors() const { return 2 * product(radices_); }

  double cycles() const {
    const auto size = static_cast<double>(product(radices_));
    return (isChirped() ? 2 : 1) * 3 * size * std::log2(size) + 8 * static_cast<double>(length_);
  }

  std::string type() const { return instance("Radices", join(radices_)); }

  std::string tables(Emitter& e) const {
    const int64_t passSize = product(radices_);
    const auto untangle = [&](int64_t k) { return untangling(k, length_); };
    const std::string pointers[] = {
        complexTable(e, passSize, [&](int64_t k) { return rootOfUnity(k, passSize); }),
        placesTable(e), isChirped() ? chirpTable(e) : "nullptr",
        size_ != length_ ? complexTable(e, size_ + 1, untangle) : "nullptr"};
    return str("FftTables{", join(pointers), "}");
  }

  bool isChirped() const { return product(radices_) != size_; }

  std::string fixedType() const {
    return instance("FixedFft", length_, boolText(size_ != length_), join(radices_));
  }

  std::string fixedTables(Emitter& e) const {
    const std::string pointers[] = {
        fixedTable(e, size_, [&](int64_t k) { return rootOfUnity(k, size_); }), placesTable(e),
        size_ != length_
            ? fixedTable(e, size_ + 1, [&](int64_t k) { return untangling(k, length_); })
            : "nullptr"};
    return str("FixedFftTables{", join(pointers), "}");
  }

 private:
  std::string placesTable(Emitter& e) const {
    std::vector<int64_t> places;
    for (int64_t k = 0; k <= size_; ++k) places.push_back(isChirped() ? k % size_ : placeOf(k));
    return e.table(Tensor::fromInts({DType::I32, {size_ + 1}}, places));
  }

  // The bin's number with its digits reversed.
  int64_t placeOf(int64_t bin) const {
    int64_t place = 0;
    for (const int64_t radix : radices_) {
      place = place * radix + bin % radix;
      bin /= radix;
    }
    return place;
  }

  std::string chirpTable(Emitter& e) const {
    const int64_t padded = product(radices_);
    ComplexNumbers table(size_ + padded), filter(padded);
    for (int64_t t = 0; t < size_; ++t) {
      table[t] = rootOfUnity(t * t, 2 * size_);
      filter[t] = filter[(padded - t) % padded] = std::conj(table[t]) / static_cast<double>(padded);
    }
    const ComplexNumbers spectrum = fourierTransform(filter);
    for (int64_t k = 0; k < padded; ++k) table[size_ + placeOf(k)] = spectrum[k];
    return complexTable(e, std::ssize(table), [&](int64_t i) { return table[i]; });
  }

  int64_t length_;
  int64_t size_;  // In complex numbers.
  Ints radices_;
};

// For each of `rows`, the real parts of `columns` numbers and then their imaginary parts.
std::string planarTable(Emitter& e, int64_t rows, int64_t columns,
                        llvm::function_ref<std::complex<double>(int64_t, int64_t)> at) {
  std::vector<double> parts;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < columns; ++i) parts.push_back(at(row, i).real());
    for (int64_t i = 0; i < columns; ++i) parts.push_back(at(row, i).imag());
  }
  return e.table(Tensor::fromDoubles({DType::F32, {rows, 2, columns}}, parts));
}

}  // namespace

FourierTransform batchedTransform(int64_t length, bool real, int64_t lanes) {
  const Passes passes(length, real);
  return {.type = instance("Fft", length, boolText(real), passes.type()),
          .rows = lanes,
          .bufferFloats = passes.bufferVectors() * lanes,
          .cycles = passes.cycles(),
          .tables = [passes](Emitter& e) { return passes.tables(e); }};
}

std::optional<FourierTransform> fixedPointTransform(int64_t length, bool real) {
  const Passes passes(length, real);
  if (passes.isChirped() || length < 4) return {};
  // The costs are those of floats in hardware, so this stands for the ratio to floats in software.
  return FourierTransform{.type = passes.fixedType(),
                          .rows = 1,
                          .bufferFloats = passes.bufferVectors(),
                          .cycles = passes.cycles() / 6,
                          .tables = [passes](Emitter& e) { return passes.fixedTables(e); },
                          .isFixedPoint = true};
}

std::optional<FourierTransform> singleTransform(int64_t length, bool real, int64_t lanes) {
  constexpr double kCallCycles = 100;
  const int64_t size = real ? length / 2 : length;
  if ((real && length % 2 != 0) || size < 2 * lanes || !radicesOf(size, kLargestRadix)) return {};
  int64_t columns = lanes;
  while (size % columns != 0) --columns;
  if (columns == 1) return {};
  const int64_t rows = size / columns;
  const Passes down(rows, /*real=*/false), across(columns, /*real=*/false);
  const auto tables = [=](Emitter& e) {
    const auto twiddle = [&](int64_t row, int64_t lane) { return rootOfUnity(row * lane, size); };
    const auto untangle = [&](int64_t, int64_t bin) { return untangling(bin, length); };
    const std::string parts[] = {down.tables(e), across.tables(e),
                                 planarTable(e, rows, lanes, twiddle),
                                 real ? planarTable(e, 1, size + 1, untangle) : "nullptr"};
    return str("SingleFftTables{", join(parts), "}");
  };
  return FourierTransform{
      .type = instance("SingleFft", length, boolText(real), down.type(), across.type()),
      .rows = 1,
      .bufferFloats = 2 * roundUp(size + 1, lanes) + 2 * lanes * (rows + lanes),
      .cycles = down.cycles() +
                static_cast<double>(divideUp(rows, lanes)) * (across.cycles() + 8.0 * lanes) +
                4.0 * length / lanes + kCallCycles,
      .tables = tables};
}

}  // namespace ingot
