// Floats times weights of 4 bits in blocks, for cores without vectors. A table turns each byte of
// codes into two floats, which is quicker than converting them. L is as in matmul.h.
#pragma once

#include "../isa/weight_pairs.h"
#include "matmul.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <class L>
struct PairedRows {
  using B = typename L::Blocks;
  using Run = PanelRun<B>;
  const float *first, *pairs;

  template <int Rows>
  INGOT_INLINE void multiply(const Run& run, ptrdiff_t index, ptrdiff_t row,
                             Vec (&sums)[Rows][kPanelVectors]) const {
    const float* inputs = first + row * L::kRowStride + index * B::kRun;
    Vec own[Rows][kPanelVectors] = {}, totals[Rows] = {};
    INGOT_UNROLL
    for (int k = 0; k < B::kRun / 2; ++k) {
      INGOT_UNROLL
      for (ptrdiff_t m = 0; m < Rows; ++m) {
        const float* x = inputs + m * L::kRowStride + k / 4 * 8 + k % 4;
        const Vec low = load(x), high = load(x + 4);
        if constexpr (B::kHasZeros) totals[m] = add(add(totals[m], low), high);
        INGOT_UNROLL
        for (int v = 0; v < kPanelVectors; ++v)
          own[m][v] = addWeightPair(pairs + 2 * run.byte(k / 4, v, k % 4), low, high, own[m][v]);
      }
    }
    INGOT_UNROLL
    for (int i = 0; i < Rows * kPanelVectors; ++i) {
      const int m = i / kPanelVectors, v = i % kPanelVectors;
      if constexpr (B::kHasZeros) own[m][v] = mulAdd(neg(run.ownZero(v)), totals[m], own[m][v]);
      sums[m][v] = mulAdd(own[m][v], run.scale(v), sums[m][v]);
    }
  }
};

// `pairs` is float[256][2]: what the low and the high code of each byte stand for.
template <class L, class Output>
INGOT_KERNEL void pairedBlockMatmul(const float* in, const uint8_t* weights, const float* pairs,
                                    Output output, Range rows, Range panels) {
  multiplyPanels<L>(PairedRows<L>{in + ptrdiff_t{rows.begin} * L::kRowStride, pairs}, weights,
                    output, rows, panels);
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
