// Any function of one byte, as a table of 256 entries. The output may be the input.
#pragma once

#include "../isa/ints.h"
#include "runs.h"

namespace ingot {
inline namespace INGOT_VARIANT {

inline INGOT_KERNEL void lookUpRun(const int8_t* in, const int8_t* table, int8_t* out, int count) {
  int i = 0;
  for (; i + ByteVec::kLanes <= count; i += ByteVec::kLanes)
    ByteVec::load(in + i).lookUp(table).store(out + i);
  for (; i < count; ++i) write(out + i, read(table + static_cast<uint8_t>(read(in + i))));
}

template <class L>
INGOT_INLINE void lookUp(const void* in, const void* table, void* out, Range pixels) {
  forEachRun<L>(at<int8_t>(in), at<int8_t>(out), pixels,
                [&](const int8_t* from, int8_t* to, int count)
                    INGOT_LAMBDA { lookUpRun(from, at<int8_t>(table), to, count); });
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
