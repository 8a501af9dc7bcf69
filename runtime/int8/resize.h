// Interpolation of an int8 image. Y and X give the sizes and the taps; each table is
// int32[kOut][kTaps][2], an input position and its weight.
#pragma once

#include "output.h"
#include "window.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <class L, class Output, class Factor>
INGOT_KERNEL void resizeInt8(const int8_t* in, const int32_t* rowTable, const int32_t* columnTable,
                             Output output, int inputZero, Factor multiplier, Range pixels) {
  constexpr int kRows = L::Y::kTaps, kColumns = L::X::kTaps;
  Cursor<L> cursor(pixels.begin);
  for (int pixel = pixels.begin; pixel < pixels.end; ++pixel, cursor.advance()) {
    const int32_t* rows = rowTable + 2 * kRows * cursor.y;
    const int32_t* columns = columnTable + 2 * kColumns * cursor.x;
    const auto place = output.place(pixel);
    forVectors<L::kChannels>([&](int channel, auto lanes) INGOT_LAMBDA {
      constexpr int kUsed = decltype(lanes)::kValue;
      IntVec sum = IntVec::splat(0);
      for (int y = 0; y < kRows; ++y) {
        const int8_t* row = L::In::row(in, cursor.firstRow + read(rows + 2 * y)) + channel;
        for (int x = 0; x < kColumns; ++x) {
          const IntVec value = loadLanes<kUsed>(row + read(columns + 2 * x) * L::In::kPixelStride);
          const IntVec weight = IntVec::splat(read(rows + 2 * y + 1) * read(columns + 2 * x + 1));
          sum = sum + (value + IntVec::splat(-inputZero)) * weight;
        }
      }
      output(lanes, place + channel, sum.shiftRight<L::kSumShift>(), factorOf(multiplier));
    });
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
