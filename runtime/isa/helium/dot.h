// The dot-product tile on VMLADAV: one pixel by four or eight channels, or two by four.
#pragma once

#include "../ints.h"
#include "eight_sums.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// Four sums, in the even registers that VMLADAV needs. Compilers count lines to size a statement,
// so none repeats with .rept.
struct HeliumSums {
  int32_t a, b, c, d;

  // LDM takes its registers in rising order, and these are no frame, base or platform register.
  INGOT_INLINE explicit HeliumSums(const int8_t*& biases) {
    register int32_t r2 __asm__("r2"), r4 __asm__("r4"), r8 __asm__("r8"), r12 __asm__("r12");
    __asm__ volatile("ldm %0!, {r2, r4, r8, r12}"
                     : "+&r"(biases), "=&r"(r2), "=&r"(r4), "=&r"(r8), "=&r"(r12)
                     :
                     : "memory");
    a = r2, b = r4, c = r8, d = r12;
  }

  // A step takes 16 inputs. Loads and products alternate, so that they overlap.
  template <int Steps>
  INGOT_INLINE void add(const int8_t*& x, const int8_t*& w) {
    HeliumWords inputs, weights;
    __asm__ volatile(
        "vldrb.8 %q[inputs], [%[x]], #16\n"
        "vldrb.8 %q[weights], [%[w]], #16\n"
        "vmladava.s8 %[a], %q[inputs], %q[weights]\n"
        "vldrb.8 %q[weights], [%[w]], #16\n"
        "vmladava.s8 %[b], %q[inputs], %q[weights]\n"
        "vldrb.8 %q[weights], [%[w]], #16\n"
        "vmladava.s8 %[c], %q[inputs], %q[weights]\n"
        "vldrb.8 %q[weights], [%[w]], #16\n"
        "vmladava.s8 %[d], %q[inputs], %q[weights]"
        : [w] "+r"(w), [x] "+r"(x), [a] "+Te"(a), [b] "+Te"(b), [c] "+Te"(c), [d] "+Te"(d),
          [inputs] "=&w"(inputs), [weights] "=&w"(weights)
        :
        : "memory");
    if constexpr (Steps > 1) add<Steps - 1>(x, w);
  }

  // The same for 8 inputs. A widening load takes a low register.
  template <int Steps>
  INGOT_INLINE void add(const int16_t*& x, const int8_t*& w) {
    HeliumWords inputs, weights;
    __asm__ volatile(
        "vldrb.8 %q[inputs], [%[x]], #16\n"
        "vldrb.s16 %q[weights], [%[w]], #8\n"
        "vmladava.s16 %[a], %q[inputs], %q[weights]\n"
        "vldrb.s16 %q[weights], [%[w]], #8\n"
        "vmladava.s16 %[b], %q[inputs], %q[weights]\n"
        "vldrb.s16 %q[weights], [%[w]], #8\n"
        "vmladava.s16 %[c], %q[inputs], %q[weights]\n"
        "vldrb.s16 %q[weights], [%[w]], #8\n"
        "vmladava.s16 %[d], %q[inputs], %q[weights]"
        : [w] "+l"(w), [x] "+r"(x), [a] "+Te"(a), [b] "+Te"(b), [c] "+Te"(c), [d] "+Te"(d),
          [inputs] "=&w"(inputs), [weights] "=&w"(weights)
        :
        : "memory");
    if constexpr (Steps > 1) add<Steps - 1>(x, w);
  }

  INGOT_INLINE IntVec vector() const {
    IntVec sums;
    __asm__("vmov %q0[2], %q0[0], %1, %3\n vmov %q0[3], %q0[1], %2, %4"
            : "=w"(sums.v)
            : "r"(a), "r"(b), "r"(c), "r"(d));
    return sums;
  }
};

template <int Pixels, int Depth, class T>
class Panel {
 public:
  static constexpr bool kOneSpace = Pixels == 1;

  INGOT_INLINE explicit Panel(void* scratch) : scratch_(at<T>(scratch)) {}

  INGOT_INLINE T* space(int pixel) const { return scratch_ + pixel * Depth; }
  INGOT_INLINE void set(int pixel, const T* window) {
    windows_[pixel] = window;
    rest_ = window + 16 * kHeld;
    INGOT_UNROLL
    for (int i = 0; i < kHeld; ++i) held_[i] = ByteVec::load(at<int8_t>(window) + 16 * i);
  }

  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[Pixels][Width / 4]) const {
    static_assert(Pixels * Width <= 8 && Run * sizeof(T) == 16, "no such tile");
    constexpr int kSteps = Depth / Run, kRun = kSteps / divideUp(kSteps, 12);
    if constexpr (Pixels == 2) {
      EightSums<kSteps>::ofTwoPixels(windows_[0], windows_[1], block, sums[0][0], sums[1][0]);
    } else if constexpr (Width == 8) {
      EightSums<kSteps - kHeld>::template ofOnePixel<kHeld != 0>(held_, rest_, block, sums[0][0],
                                                                 sums[0][1]);
    } else {
      const T* x = windows_[0];
      HeliumSums four(block);
      INGOT_NO_UNROLL
      for (int turn = kSteps / kRun; turn > 0; --turn) four.add<kRun>(x, block);
      if constexpr (kSteps % kRun != 0) four.add<kSteps % kRun>(x, block);
      sums[0][0] = four.vector();
    }
    return block;
  }

 private:
  static constexpr int kHeld = Pixels == 1 && sizeof(T) == 1 && Depth > 48 ? 3 : 0;

  T* scratch_;
  // A tile steps through them and back, which takes no other register.
  mutable const T *windows_[Pixels] = {}, *rest_ = nullptr;
  ByteVec held_[3] = {};
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
