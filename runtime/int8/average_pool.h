// The average pool of int8 or int16. Beside the geometry, L has the axes
// CountedY and CountedX, whose inputs include the padding that counts. Where either is padded,
// `multipliers` is indexed by the number of taps counted; otherwise it has one element.
#pragma once

#include "output.h"
#include "window.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <class L, class T, class Output>
INGOT_KERNEL void averagePoolInt8(const T* in, const int32_t* multipliers, Output output,
                                  int inputZero, Range pixels) {
  const auto size = [](Range range) { return greater(range.end - range.begin, 0); };
  constexpr bool kCountVaries = L::CountedY::kPadded || L::CountedX::kPadded;
  Cursor<L> cursor(pixels.begin);
  for (int pixel = pixels.begin; pixel < pixels.end; ++pixel, cursor.advance()) {
    const Range rows = L::Y::taps(cursor.y), columns = L::X::taps(cursor.x);
    const int count = size(L::CountedY::taps(cursor.y)) * size(L::CountedX::taps(cursor.x));
    const int32_t* words = multipliers + (kCountVaries ? count : 0) * Output::kFactorWords;
    const auto multiplier = output.rescaling().factor(
        [&](int i) INGOT_LAMBDA { return IntVec::splat(read(words + i)); });
    const IntVec start = IntVec::splat(-inputZero * size(rows) * size(columns));
    const auto place = output.place(pixel);
    forVectors<L::kOutChannels>([&](int channel, auto lanes) INGOT_LAMBDA {
      constexpr int kUsed = decltype(lanes)::kValue;
      IntVec sum = start;
      for (int y = rows.begin; y < rows.end; ++y) {
        INGOT_UNROLL_BY_4
        for (int x = columns.begin; x < columns.end; ++x) {
          sum = sum + loadLanes<kUsed>(cursor.input(in, y, x) + channel);
        }
      }
      output(lanes, place + channel, sum, multiplier);
    });
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
