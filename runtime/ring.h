// Histories in a model's state: each call writes one of a ring's slots, the one after the last.
#pragma once

#include "core.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// The slot so far after this call's. It is in range whatever the state holds.
template <int Slots, int Ahead = 0>
INGOT_INLINE int slotAt(const int32_t* position) {
  return static_cast<int>((static_cast<unsigned>(read(position)) + Ahead) % Slots);
}

// The pixels of a layer that reads a ring as the rows of an image, with `Each` outputs to a slot.
template <int Each>
INGOT_INLINE Range inSlot(int slot, Range pixels) {
  return {slot * Each + pixels.begin, slot * Each + pixels.end};
}

// Copies `Count` elements from `first` on, which may run over the end of the ring.
template <int Size, int Count, class T>
INGOT_INLINE void unroll(const T* ring, int first, T* to) {
  const int start = first < Size ? first : first - Size;
  const size_t head = static_cast<size_t>(lesser(Count, Size - start));
  memcpy(to, ring + start, head * sizeof(T));
  memcpy(to + head, ring, (Count - head) * sizeof(T));
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
