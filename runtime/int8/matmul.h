// The product of two batches of matrices that both come at run time. Each right one is put in the
// order of conv.h's weights, and the left one then goes through that kernel.
//
// L is a fully connected layer as in conv.h, and also has:
//   kRightRowStride, kRightColumnStride
//   left(m), right(m), out(m)  where matrix m starts
//   kPackedBytes               the start of the scratch, which holds the right one
#pragma once

#include "../isa/dot.h"
#include "conv.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// `words` are those of the multiplier.
template <class L, int WordCount>
INGOT_KERNEL void packColumns(const int8_t* right, int leftZero, int rightZero,
                              const int32_t* words, int8_t* block) {
  constexpr int kDepth = L::kInChannels, kRun = L::kRun;
  for (int first = 0; first < L::kOutChannels; first += L::kBlock) {
    const int width = L::kLastBlock == L::kBlock || first + L::kBlock < L::kOutChannels
                          ? L::kBlock
                          : L::kLastBlock;
    int32_t* after = at<int32_t>(block + (4 + L::kDepth) * width);
    for (int c = 0; c < width; ++c) {
      const int8_t* from = right + lesser(first + c, L::kOutChannels - 1) * L::kRightColumnStride;
      int8_t* to = block + 4 * width + c * kRun;
      int32_t sum = 0;
      for (int k = 0; k < L::kDepth; k += kRun, to += width * kRun) {
        INGOT_UNROLL
        for (int r = 0; r < kRun; ++r) {
          const int8_t weight = kDepth == L::kDepth || k + r < kDepth
                                    ? read(from + (k + r) * L::kRightRowStride)
                                    : int8_t{0};
          write(to + r, weight);
          sum += weight;
        }
      }
      write(at<int32_t>(block) + c,
            static_cast<int32_t>(int64_t{leftZero} * (kDepth * rightZero - sum)));
      if constexpr (L::kWeightZeros) write(after + c, int32_t{-rightZero});
      for (int i = 0; i < WordCount; ++i)
        write(after + (L::kWeightZeros + i) * width + c, words[i]);
    }
    block = at<int8_t>(after + (L::kWeightZeros + WordCount) * width);
  }
}

// A range is of matrices.
template <class L, class In, class Out, class Rescaling>
INGOT_KERNEL void matmulInt8(const In* left, const int8_t* right, Out* out, Rescaling rescaling,
                             int leftZero, int rightZero, int32_t multiplier, int32_t shift,
                             int8_t* scratch, Range matrices) {
  const int32_t words[] = {multiplier, shift};
  for (int m = matrices.begin; m < matrices.end; ++m) {
    packColumns<L, Rescaling::kWords>(right + L::right(m), leftZero, rightZero, words, scratch);
    convInt8<L, Panel>(left + L::left(m), scratch,
                       IntegerOutput<Out, typename L::Out, Rescaling>(out + L::out(m), rescaling),
                       0, scratch + L::kPackedBytes, {0, L::Y::kOut},
                       {0, divideUp(L::kOutChannels, L::kBlock)});
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
