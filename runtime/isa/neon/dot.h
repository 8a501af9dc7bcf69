// The dot-product tile on NEON: SMLAL for runs of one weight, SDOT for four, and octets.h for
// eight.
#pragma once

#include "../../pixel_windows.h"
#include "octets.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Pixels, int Depth, class T>
class Panel : public PixelWindows<Pixels, Depth, T> {
  using PixelWindows<Pixels, Depth, T>::windows_;

 public:
  INGOT_INLINE explicit Panel(void* scratch) : PixelWindows<Pixels, Depth, T>(scratch) {}

  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width / 4]) const {
    static_assert(Width % 8 == 0 && Depth % 8 == 0, "no such tile");
    constexpr int kVectors = Width / 4;
    INGOT_UNROLL
    for (int i = 0; i < Pixels * kVectors; ++i) {
      sums[i / kVectors][i % kVectors] = IntVec::load(at<int32_t>(block) + i % kVectors * 4);
    }
    block += 4 * Width;
    if constexpr (Run == 8) {
      addOctets<Depth>(windows_, block, sums);
      return block + Depth * Width;
    } else {
      INGOT_NO_UNROLL
      for (int k = 0; k < Depth; k += 8, block += 8 * Width) {
        decltype(loadEight(windows_[0])) x[Pixels];
        INGOT_UNROLL
        for (int p = 0; p < Pixels; ++p) x[p] = loadEight(windows_[p] + k);
        add<Width, 0>(Int<Run>{}, x, block, sums);
      }
      return block;
    }
  }

 private:
  static INGOT_INLINE int8x8_t loadEight(const int8_t* from) { return vld1_s8(from); }
  static INGOT_INLINE int16x8_t loadEight(const int16_t* from) {
    return vreinterpretq_s16_s8(vld1q_s8(at<int8_t>(from)));
  }
  static INGOT_INLINE int16x8_t widened(int8x8_t x) { return vmovl_s8(x); }
  static INGOT_INLINE int16x8_t widened(int16x8_t x) { return x; }

  // Adds the products of the inputs from `Lane` on.
  template <int Width, int Lane, class Eight>
  static INGOT_INLINE void add(Int<1> run, const Eight (&x)[Pixels], const int8_t* weights,
                               IntVec (&sums)[Pixels][Width / 4]) {
    INGOT_UNROLL
    for (int v = 0; v < Width / 4; v += 2) {
      const int16x8_t w = vmovl_s8(vld1_s8(weights + Lane * Width + 4 * v));
      INGOT_UNROLL
      for (int p = 0; p < Pixels; ++p) {
        const int16x8_t wide = widened(x[p]);
        sums[p][v].v = vmlal_laneq_s16(sums[p][v].v, vget_low_s16(w), wide, Lane);
        sums[p][v + 1].v = vmlal_high_laneq_s16(sums[p][v + 1].v, w, wide, Lane);
      }
    }
    if constexpr (Lane < 7) add<Width, Lane + 1>(run, x, weights, sums);
  }

#if defined(INGOT_HAS_DOTPROD)
  template <int Width, int Lane>
  static INGOT_INLINE void add(Int<4> run, const int8x8_t (&x)[Pixels], const int8_t* weights,
                               IntVec (&sums)[Pixels][Width / 4]) {
    INGOT_UNROLL
    for (int v = 0; v < Width / 4; ++v) {
      const int8x16_t w = vld1q_s8(weights + 4 * Lane * Width + 16 * v);
      INGOT_UNROLL
      for (int p = 0; p < Pixels; ++p) {
        int32x4_t lanes = sums[p][v].v;
#if defined(INGOT_TILE_ASM)
        // GCC too would load ahead here.
        __asm__ volatile("sdot %0.4s, %1.16b, %2.4b[%c3]"
                         : "+w"(lanes)
                         : "w"(w), "w"(x[p]), "n"(Lane));
#else
        lanes = vdotq_lane_s32(lanes, w, x[p], Lane);
#endif
        sums[p][v].v = lanes;
      }
    }
    if constexpr (Lane == 0) add<Width, 1>(run, x, weights, sums);
  }
#endif
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
