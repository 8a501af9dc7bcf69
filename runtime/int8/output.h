// Where an integer kernel hands its sums, as a float kernel hands its own to a generated functor.
#pragma once

#include "../image.h"
#include "arithmetic.h"

namespace ingot {
inline namespace INGOT_VARIANT {

struct NoResidual {};

template <class Add>
constexpr bool kAddsResidual = true;
template <>
inline constexpr bool kAddsResidual<NoResidual> = false;

// Rescales sums, perhaps adds a residual image of T to them, and stores them as T: int8, int16, or
// with KeepSums int32. The output may be the residual. The steps are bases, so that those without
// numbers take no register.
template <class T, class Out, class Rescaling, class Residual = Out, class Add = NoResidual>
class IntegerOutput {
 public:
  using Element = T;
  static constexpr bool kResidual = kAddsResidual<Add>;
  static constexpr int kFactorWords = Rescaling::kWords;

  // Whether pixels of so many channels follow each other without a gap.
  template <int Channels>
  static constexpr bool kIsOneRun = Out::kPixelStride == Channels && !Out::kRing &&
                                    Residual::kPixelStride == Channels && !Residual::kRing;

  // A channel of a pixel, for kernels that step from one to the next.
  struct Place {
    T* to;
    const T* other;

    INGOT_INLINE Place operator+(ptrdiff_t channels) const {
      return {to + channels, kResidual ? other + channels : nullptr};
    }
  };

  INGOT_INLINE IntegerOutput(T* out, Rescaling rescaling, const T* residual = nullptr, Add add = {})
      : parts_{rescaling, add, {out, residual}} {}

  INGOT_INLINE const Rescaling& rescaling() const { return parts_; }

  // Each word of a vector of channels lies `stride` int32 after the one before.
  static INGOT_INLINE auto factorAt(const int32_t* words, ptrdiff_t stride) {
    return Rescaling::factor([&](int i) INGOT_LAMBDA { return IntVec::load(words + i * stride); });
  }

  INGOT_INLINE Place place(int pixel) const {
    return {Out::pixel(parts_.first.to, pixel),
            kResidual ? Residual::pixel(parts_.first.other, pixel) : nullptr};
  }
  // From a place in `pixel`, `count` pixels further on.
  INGOT_INLINE Place after(Place from, int pixel, int count) const {
    return {from.to + distance<Out>(pixel, count),
            kResidual ? from.other + distance<Residual>(pixel, count) : nullptr};
  }
  // The same within a row, which never wraps around.
  static INGOT_INLINE Place along(Place from, ptrdiff_t count) {
    return {from.to + count * Out::kPixelStride,
            kResidual ? from.other + count * Residual::kPixelStride : nullptr};
  }

  // `Count` lanes that have been rescaled, and that run on from each vector into the next.
  template <int Count>
  INGOT_INLINE void store(Place at, IntVec* values) const {
    if constexpr (kResidual) {
      constexpr int kEach = IntVec::kLanes, kLast = (Count - 1) / kEach;
      INGOT_UNROLL
      for (int i = 0; i <= kLast; ++i) {
        const T* from = at.other + i * kEach;
        const IntVec other =
            i < kLast ? loadLanes<kEach>(from) : loadLanes<Count - kLast * kEach>(from);
        values[i] = add().apply(rescaling().clamp(values[i]), other);
      }
      add().template store<Count>(at.to, values);
    } else {
      rescaling().template store<Count>(at.to, values);
    }
  }

  // The same for results that are of type T already.
  template <int Count>
  INGOT_INLINE void store(Place at, const T* results) const {
    if constexpr (kResidual) {
      combine<Count>(add(), results, at.other, at.to);
    } else {
      memcpy(at.to, results, Count * sizeof(T));
    }
  }

  // Rescales and stores the first N lanes.
  template <int N, class Factor>
  INGOT_INLINE void operator()(Int<N>, Place at, IntVec sums, Factor factor) const {
    IntVec value = rescaling().apply(sums, factor);
    store<N>(at, &value);
  }

 private:
  INGOT_INLINE const Add& add() const { return parts_; }

  template <class Pixels>
  static INGOT_INLINE ptrdiff_t distance(int pixel, int count) {
    return Pixels::kRing ? Pixels::offset(pixel + count) - Pixels::offset(pixel)
                         : count * Pixels::kPixelStride;
  }

  struct Parts : Rescaling, Add {
    Place first;
  } parts_;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
