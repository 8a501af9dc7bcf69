// The int8 dot-product tile on VMLADAV: one pixel by four channels.
#pragma once

#include "ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Pixels, int Depth>
class Panel {
 public:
  static constexpr bool kOneSpace = true;

  INGOT_INLINE explicit Panel(void* scratch) : scratch_(at<int8_t>(scratch)) {}

  INGOT_INLINE int8_t* space(int) const { return scratch_; }
  INGOT_INLINE void set(int, const int8_t* window) { window_ = window; }

  // VMLADAV sums into even registers only. Loads and products alternate, so that they overlap.
  template <int Width, int Run>
  INGOT_INLINE const int8_t* dot(const int8_t* block, IntVec (&sums)[1][1]) const {
    static_assert(Pixels == 1 && Width == 4 && Run == 16, "no such tile");
    constexpr int kSteps = Depth / 16, kRun = kSteps / divideUp(kSteps, 12);
    constexpr int kTurns = kSteps / kRun > 1 ? kSteps / kRun : 0;
    const int8_t* x = window_;
    HeliumWords weights;
    __asm__ volatile(
        "ldm %[w]!, {r6, r8, r10, r12}\n"
        ".irp steps, %c[run], %c[rest]\n"
        ".if \\steps\n"
        ".if (\\steps == %c[run]) && %c[turns]\n"
        "movw lr, %[turns]\n"
        "dls lr, lr\n"
        "1:\n"
        ".endif\n"
        ".rept \\steps\n"
        "vldrb.8 %q[sums], [%[x]], #16\n"
        ".irp sum, r6, r8, r10, r12\n"
        "vldrb.8 %q[weights], [%[w]], #16\n"
        "vmladava.s8 \\sum, %q[sums], %q[weights]\n"
        ".endr\n"
        ".endr\n"
        ".if (\\steps == %c[run]) && %c[turns]\n"
        "le lr, 1b\n"
        ".endif\n"
        ".endif\n"
        ".endr\n"
        "vmov %q[sums][2], %q[sums][0], r6, r10\n"
        "vmov %q[sums][3], %q[sums][1], r8, r12"
        : [w] "+r"(block), [x] "+r"(x), [sums] "=&w"(sums[0][0].v), [weights] "=&w"(weights)
        : [run] "n"(kRun), [turns] "n"(kTurns), [rest] "n"(kSteps % kRun)
        : "r6", "r8", "r10", "r12", "lr", "memory");
    return block;
  }

 private:
  int8_t* scratch_;
  const int8_t* window_ = nullptr;
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
