// The dot-product tile for weights of four bits on VMLADAV: one pixel by four channels.
#pragma once

#include "dot.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// A run is two vectors of inputs.
template <int Pixels, int Depth, class T>
class NibblePanel {
 public:
  static constexpr bool kOneSpace = true;

  INGOT_INLINE explicit NibblePanel(void* scratch) : scratch_(at<T>(scratch)) {}

  INGOT_INLINE T* space(int) const { return scratch_; }
  INGOT_INLINE int32_t set(int, const T* window) {
    window_ = window;
    int32_t sum = 0;
    INGOT_NO_UNROLL
    for (const T* end = window + Depth; window != end;) {
      HeliumWords x;
      __asm__ volatile("vldrb.8 %q1, [%2], #16\n vaddva.s%c3 %0, %q1"
                       : "+Te"(sum), "=&w"(x), "+r"(window)
                       : "n"(8 * sizeof(T))
                       : "memory");
    }
    return sum;
  }

  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[1][1]) const {
    static_assert(Pixels == 1 && Width == 4 && Run * sizeof(T) == 32, "no such tile");
    HeliumSums four(block);
    const HeliumWords mask = IntVec::splat(sizeof(T) == 1 ? 0x0F0F0F0F : 0x000F000F).v;
    INGOT_NO_UNROLL
    for (const T *x = window_, *end = x + Depth; x != end;) {
      HeliumWords first, second;
      __asm__ volatile("vldrb.8 %q0, [%2], #16\n vldrb.8 %q1, [%2], #16"
                       : "=w"(first), "=w"(second), "+r"(x)
                       :
                       : "memory");
      add(first, second, mask, block, four.a);
      add(first, second, mask, block, four.b);
      add(first, second, mask, block, four.c);
      add(first, second, mask, block, four.d);
    }
    sums[0][0] = four.vector();
    return block;
  }

 private:
  static INGOT_INLINE void add(HeliumWords first, HeliumWords second, HeliumWords mask,
                               const int8_t*& w, int32_t& sum) {
    HeliumWords low, high;
    if constexpr (sizeof(T) == 1) {
      __asm__ volatile("vldrb.8 %q0, [%1], #16" : "=w"(high), "+r"(w) : : "memory");
    } else {
      __asm__ volatile("vldrb.u16 %q0, [%1], #8" : "=w"(high), "+l"(w) : : "memory");
    }
    __asm__(
        "vand %q[low], %q[high], %q[mask]\n"
        "vmladava.s%c[bits] %[sum], %q[first], %q[low]\n"
        "vshr.u%c[bits] %q[high], %q[high], #4\n"
        "vmladava.s%c[bits] %[sum], %q[second], %q[high]"
        : [sum] "+Te"(sum), [low] "=&w"(low), [high] "+&w"(high)
        : [first] "w"(first), [second] "w"(second), [mask] "w"(mask), [bits] "n"(8 * sizeof(T)));
  }

  T* scratch_;
  const T* window_ = nullptr;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
