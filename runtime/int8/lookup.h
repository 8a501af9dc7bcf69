// Any function of one byte, as a table of 256 entries. The output may be the input.
#pragma once

#include "../isa/ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

INGOT_KERNEL inline void lookUpBytes(const int8_t* in, const int8_t* table, int8_t* out,
                                     int count) {
  int i = 0;
  for (; i + ByteVec::kLanes <= count; i += ByteVec::kLanes)
    ByteVec::load(in + i).lookUp(table).store(out + i);
  for (; i < count; ++i) write(out + i, read(table + static_cast<uint8_t>(read(in + i))));
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
