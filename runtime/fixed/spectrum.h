// DFT and STFT layers as in float/spectrum.h, for cores without an FPU. The numbers of a row become
// int32 with one exponent, which gives about the precision of floats. A row that holds an infinity
// or a NaN gives NaN.
#pragma once

#include "../float/spectrum.h"
#include "fft.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// What the integers of a row are worth.
struct RowScale {
  int exponent;
  bool isFinite;

  INGOT_INLINE float of(int32_t x) const {
    return isFinite ? floatOf(x, exponent) : bitCast<float>(uint32_t{0x7FC00000});
  }
};

// The numbers, times those of `window` unless that is null, as integers of at most 2^29, `Step`
// apart.
template <int Step>
INGOT_KERNEL RowScale toSharedExponent(const float* numbers, const float* window, int count,
                                       int32_t* to) {
  const auto factor = [&](ptrdiff_t t) INGOT_LAMBDA {
    return window ? FloatParts::of(window + t) : FloatParts{0x3F800000};
  };
  int most = 0;
  bool isFinite = true;
  for (int t = 0; t < count; ++t) {
    const int own = FloatParts::of(numbers + t).exponent(), other = factor(t).exponent();
    isFinite &= own != FloatParts::kNotFinite && other != FloatParts::kNotFinite;
    most = greater(most, own + other);
  }
  uint32_t all = 1;
  for (ptrdiff_t t = 0; t < count; ++t) {
    const FloatParts x = FloatParts::of(numbers + t), by = factor(t);
    const int32_t product =
        window ? roughHighHalf(x.significand(), by.significand()) : x.significand() >> 2;
    write(to + t * Step, shiftedDown(product, most - x.exponent() - by.exponent()));
    all |= static_cast<uint32_t>(read(to + t * Step) ^ read(to + t * Step) >> 31);
  }
  const int spare = lesser(spareBits(all) - 2, 3);
  for (ptrdiff_t t = 0; t < count; ++t)
    write(to + t * Step, read(to + t * Step) * (1 << spare) >> 1);
  return {most - 2 * 157 + 33 - spare, isFinite};
}

template <class Layer, class Output>
INGOT_KERNEL void fixedDft(const float* in, const FixedFftTables& tables, int32_t* data,
                           Output output, Range rows) {
  using Transform = typename Layer::Transform;
  constexpr int kLength = Transform::kLength, kGiven = Layer::kIn * Layer::kInParts;
  constexpr int kStep = Layer::kInParts == 1 && !Transform::kPaired ? 2 : 1;
  for (int row = rows.begin; row < rows.end; ++row) {
    if constexpr (kStep == 2) memset(data, 0, sizeof(int32_t) * 2 * kLength);
    RowScale scale = toSharedExponent<kStep>(in + ptrdiff_t{row} * kGiven, nullptr, kGiven, data);
    scale.exponent += Transform::kHalvings;
    for (int k = Layer::kIn; k < kLength; ++k)
      FixedComplex::at(data, kLength - k).conjugate().put(data, k);
    Transform::run(data, tables);
    INGOT_NO_UNROLL
    for (int k = 0; k < Layer::kOut; ++k) {
      // The inverse has the same bins, from the last one down.
      const int bin = Layer::kInverse && k > 0 ? kLength - k : k;
      const FixedComplex z = Transform::kPaired && bin > kLength / 2
                                 ? Transform::bin(data, tables, kLength - bin).conjugate()
                                 : Transform::bin(data, tables, bin);
      for (int part = 0; part < Layer::kOutParts; ++part) {
        const float x = scale.of(part == 0 ? z.re : z.im);
        output(Int<1>{}, row, k * Layer::kOutParts + part,
               splat(Layer::kInverse ? x * (1.0f / kLength) : x));
      }
    }
  }
}

// A filter bank without its zeros. Each band has its first bin, the number of its bins, the
// exponent of its weights, and then those, whose magnitudes come to less than 2^31.
struct FixedBands {
  const int32_t* numbers;
};

// The sum of the squared magnitudes of some bins, times their weights unless those are null.
inline INGOT_KERNEL float weighedPower(const int32_t* bins, int count, const int32_t* weights,
                                       RowScale scale) {
  uint32_t all = 1;
  for (int i = 0; i < 2 * count; ++i)
    all |= static_cast<uint32_t>(read(bins + i) ^ read(bins + i) >> 31);
  const int spare = spareBits(all) - 1;
  int32_t sum = 0;
  for (int i = 0; i < count; ++i) {
    const FixedComplex z = FixedComplex::at(bins, i);
    const auto square = [&](int32_t x) INGOT_LAMBDA {
      x = static_cast<int32_t>(static_cast<uint32_t>(x) << spare);
      return static_cast<uint32_t>(greater(roughHighHalf(x, x), 0));
    };
    const auto power = static_cast<int32_t>((square(z.re) + square(z.im)) >> 1);
    sum += weights ? roughHighHalf(power, read(weights + i)) : power;
  }
  return RowScale{scale.exponent - 2 * spare + (weights ? 65 : 33), scale.isFinite}.of(sum);
}

// `scale` is that of the bins' squares. With these bands, kPower is 2 and there is no epsilon.
template <class Layer, class Put>
INGOT_INLINE void putPowers(const int32_t* bins, RowScale scale, float, FixedBands bands, Put put) {
  const int32_t* band = bands.numbers;
  INGOT_NO_UNROLL
  for (int i = 0; i < Layer::kBands; ++i, band += 3 + read(band + 1)) {
    put(i, splat(weighedPower(bins + 2 * read(band), read(band + 1), band + 3,
                              {scale.exponent + read(band + 2), scale.isFinite})));
  }
}

template <class Layer, class Put>
INGOT_INLINE void putPowers(int32_t* bins, RowScale scale, float epsilon, Bands bands, Put put) {
  constexpr int kBins = Layer::Transform::kLength / 2 + 1;
  float* powers = at<float>(bins);
  INGOT_NO_UNROLL
  for (int k = 0; k < kBins; ++k) {
    const Vec squared = splat(weighedPower(bins + 2 * k, 1, nullptr, scale) + epsilon);
    store(powers + k, Layer::kPower == 1 ? sqrt(squared) : squared);
  }
  applyBands<Layer::kBands>(powers, bands, powers + kBins);
  INGOT_NO_UNROLL
  for (int i = 0; i < (Layer::kBands > 0 ? Layer::kBands : kBins); ++i)
    put(i, load(powers + (Layer::kBands > 0 ? kBins : 0) + i));
}

template <class Layer, class AnyBands, class Output>
INGOT_KERNEL void fixedStft(const float* signals, const float* window, const FixedFftTables& tables,
                            float epsilon, AnyBands bands, int32_t* data, Output output,
                            Range rows) {
  using Transform = typename Layer::Transform;
  constexpr int kLength = Transform::kLength, kBins = kLength / 2 + 1;
  int32_t* const bins = data + 2 * Transform::kSize;
  for (int row = rows.begin; row < rows.end; ++row) {
    if constexpr (!Transform::kPaired) memset(data, 0, sizeof(int32_t) * 2 * kLength);
    RowScale scale = toSharedExponent<2 - Transform::kPaired>(
        frameAt<Layer>(signals, row, at<float>(bins)), window, kLength, data);
    scale.exponent += Transform::kHalvings;
    Transform::run(data, tables);
    INGOT_NO_UNROLL
    for (int k = 0; k < kBins; ++k) Transform::bin(data, tables, k).put(bins, k);
    const auto put = [&](int column, Vec x) INGOT_LAMBDA { output(Int<1>{}, row, column, x); };
    if constexpr (Layer::kPower == 0) {
      for (int i = 0; i < 2 * kBins; ++i) put(i, splat(scale.of(read(bins + i))));
    } else {
      scale.exponent *= 2;
      putPowers<Layer>(bins, scale, epsilon, bands, put);
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
