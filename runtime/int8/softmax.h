// Softmax on int8 or int16 without floats, over the middle axis of [lines / Inner][Size][Inner].
// The output may be the input, if they have one type.
#pragma once

#include "../isa/ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// `exponentials` holds 2^30 * exp(-distance * scale): for int16, of the distance's high byte and
// then of its low one. `unit` is 1 / the output's scale, times 2^16 for int8 and 2^8 for int16.
template <int Size, int Inner, class In, class Out, class Rescaling, class... Open>
INGOT_KERNEL void softmaxInt8(const In* in, const uint32_t* exponentials, Out* out, uint32_t unit,
                              Rescaling bounds, Range lines, Open... open) {
  constexpr int kShift = sizeof(Out) == 1 ? 14 : 6;
  // A short line is unrolled, and its exponentials are kept on the stack.
  constexpr bool kIsShort = sizeof...(Open) == 0 && Size <= 32;
  const int size = neededOf<0, Size>(open...).size;
  if (size == 0) return;
  const auto forEach = [&](auto visit) INGOT_LAMBDA {
    if constexpr (kIsShort) {
      INGOT_UNROLL
      for (int i = 0; i < Size; ++i) visit(i * Inner);
    } else {
      for (int i = 0; i < size; ++i) visit(i * Inner);
    }
  };
  for (int line = lines.begin; line < lines.end; ++line) {
    const int first = line / Inner * Size * Inner + line % Inner;
    const In* x = in + first;
    int greatest = INT16_MIN;
    if constexpr (kIsShort && sizeof(In) == 1 && Inner == 1 && ByteVec::kLanes == 4 && Size >= 8) {
      ByteVec four = ByteVec::splat(INT8_MIN);
      INGOT_UNROLL
      for (int i = 0; i < Size; i += 4) four = four.max(ByteVec::load(x + lesser(i, Size - 4)));
      int8_t lanes[ByteVec::kLanes];
      four.store(lanes);
      for (const int8_t lane : lanes) greatest = greater(greatest, lane);
    } else {
      forEach([&](int i) INGOT_LAMBDA { greatest = greater(greatest, read(x + i)); });
    }
    const auto exponential = [&](int i) INGOT_LAMBDA {
      const int distance = greatest - read(x + i);
      if constexpr (sizeof(In) == 1) return read(exponentials + distance);
      const uint64_t high = read(exponentials + (distance >> 8));
      return static_cast<uint32_t>(high * read(exponentials + 256 + (distance & 255)) >> 30);
    };
    uint64_t sum = 0;
    uint32_t kept[kIsShort ? Size : 1];
    forEach([&](int i) INGOT_LAMBDA { sum += kept[kIsShort ? i / Inner : 0] = exponential(i); });
    const uint64_t factor = static_cast<uint32_t>((uint64_t{unit} << 30) / sum);
    const int offset = (2 * bounds.zero + 1) * (1 << (kShift - 1));
    forEach([&](int i) INGOT_LAMBDA {
      const uint32_t own = kIsShort ? kept[i / Inner] : exponential(i);
      const int steps = (static_cast<int>(own * factor >> 32) + offset) >> kShift;
      if constexpr (IntVec::kLanes == 1) {
        bounds.store(out + first + i, IntVec::splat(steps));
      } else {
        write(out + first + i, static_cast<Out>(lesser(greater(steps, bounds.low), bounds.high)));
      }
    });
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
