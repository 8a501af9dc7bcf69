// A binary heap of indices, in the caller's memory.
#pragma once

#include "core.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// `before(a, b)` says whether a belongs nearer the top.
template <class Index, int Stride, class Before>
struct Heap {
  Index* slots;
  int size;
  Before before;

  Index top() const { return get(0); }

  void arrange() {
    for (int i = size / 2 - 1; i >= 0; --i) sink(i, get(i));
  }

  void replaceTop(Index index) { sink(0, index); }

  // The top moves to the slot that the heap gives up.
  Index pop() {
    const Index first = get(0), last = get(--size);
    sink(0, last);
    set(size, first);
    return first;
  }

  Index get(int i) const { return read(slots + ptrdiff_t{i} * Stride); }
  void set(int i, Index index) { write(slots + ptrdiff_t{i} * Stride, index); }

  void sink(int hole, Index index) {
    while (hole < size / 2) {
      int child = 2 * hole + 1;
      if (child + 1 < size && before(get(child + 1), get(child))) ++child;
      if (!before(get(child), index)) break;
      set(hole, get(child));
      hole = child;
    }
    set(hole, index);
  }
};

}  // namespace INGOT_VARIANT
}  // namespace ingot
