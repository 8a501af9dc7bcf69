// Walks over output pixels, and copies their windows with the padding filled in.
#pragma once

#include "../image.h"
#include "../isa/ints.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// These step past the vector. An instruction set overloads them where compilers miss that it can.
template <class Vector, class T>
INGOT_INLINE void loadNext(Vector& vector, const T*& from) {
  vector = Vector::load(from);
  from += Vector::kLanes;
}
template <class Vector>
INGOT_INLINE void storeNext(Vector vector, int8_t*& to) {
  vector.store(to);
  to += Vector::kLanes;
}

// Calls move(back) for vectors that cover `Count` bytes. The last starts so many bytes back in the
// one before.
template <int Count, class Move>
INGOT_INLINE void coverBytes(Move move) {
  constexpr int kRun = 8 * ByteVec::kLanes, kLooped = Count > 2 * kRun ? Count / kRun * kRun : 0;
  INGOT_NO_UNROLL
  for (int run = 0; run < kLooped; run += kRun) {
    INGOT_UNROLL
    for (int i = 0; i < kRun; i += ByteVec::kLanes) move(0);
  }
  INGOT_UNROLL
  for (int i = kLooped; i < Count; i += ByteVec::kLanes)
    move(greater(i + ByteVec::kLanes - Count, 0));
}

template <int Count>
INGOT_INLINE void fillBytes(ByteVec pattern, int8_t* to) {
  coverBytes<Count>([&](int back) INGOT_LAMBDA { storeNext(pattern, to -= back); });
}

template <int Count, class T>
INGOT_INLINE void copyElements(const T* from, T* to) {
  constexpr int kBytes = Count * int{sizeof(T)};
  if constexpr (kBytes < ByteVec::kLanes || ByteVec::kLanes == 1) {
    memcpy(to, from, kBytes);
  } else {
    const int8_t* source = at<int8_t>(from);
    int8_t* target = at<int8_t>(to);
    coverBytes<kBytes>([&](int back) INGOT_LAMBDA {
      ByteVec vector;
      loadNext(vector, source -= back);
      storeNext(vector, target -= back);
    });
  }
}

template <int Count>
INGOT_INLINE void fillElements(int16_t value, int16_t* to) {
  if constexpr (2 * Count >= ByteVec::kLanes && ByteVec::kLanes > 1) {
    int16_t lanes[divideUp(ByteVec::kLanes, 2)];
    for (int16_t& lane : lanes) write(&lane, value);
    fillBytes<2 * Count>(ByteVec::load(at<int8_t>(lanes)), at<int8_t>(to));
  } else {
    for (int i = 0; i < Count; ++i) write(to + i, value);
  }
}

template <int Count>
INGOT_INLINE void fillElements(int8_t value, int8_t* to) {
  if constexpr (Count >= ByteVec::kLanes && ByteVec::kLanes > 1) {
    fillBytes<Count>(ByteVec::splat(value), to);
  } else if constexpr (Count >= 4 && Count < 32 && ByteVec::kLanes > 1) {
    const int8_t word[4] = {value, value, value, value};
    INGOT_UNROLL
    for (int i = 0; i < Count; i += 4) memcpy(to + lesser(i, Count - 4), word, 4);
  } else {
    memset(to, value, Count);
  }
}

// An output pixel's coordinates, kept without a division for each pixel.
template <class L>
struct Cursor {
  int x, y, firstRow;  // firstRow: where this image of the batch starts in the input.

  INGOT_INLINE explicit Cursor(int pixel) {
    const unsigned index = static_cast<unsigned>(pixel), row = index / L::X::kOut;
    x = static_cast<int>(index % L::X::kOut);
    y = static_cast<int>(L::kBatch == 1 ? row : row % L::Y::kOut);
    firstRow = L::kBatch == 1 ? 0 : static_cast<int>(row / L::Y::kOut) * L::Y::kIn;
  }

  INGOT_INLINE void advance() {
    if (++x < L::X::kOut) return;
    x = 0;
    if (++y < L::Y::kOut || L::kBatch == 1) return;
    y = 0;
    firstRow += L::Y::kIn;
  }

  INGOT_INLINE bool inner() const { return L::X::inner(x) && L::Y::inner(y); }
  INGOT_INLINE bool hasRow(int tap) const { return L::Y::inside(L::Y::input(y, tap)); }
  template <class T>
  INGOT_INLINE const T* input(const T* in, int tapY, int tapX = 0) const {
    return L::In::row(in, firstRow + L::Y::input(y, tapY)) +
           L::X::input(x, tapX) * L::In::kPixelStride;
  }
};

// Whether the taps of one row of a window follow each other in memory.
template <class L, int Channels>
constexpr bool kRowsInOnePiece =
    L::X::kTaps == 1 || L::X::kDilation * L::In::kPixelStride == Channels;

// Whether `Count` elements from `from` on lie within the input, whatever they hold. `in` may point
// at any group of `Channels` channels.
template <class L, int Channels, int Count, class T>
INGOT_INLINE bool mayRead(const T* in, const T* from) {
  using In = typename L::In;
  constexpr ptrdiff_t kRows = In::kRing ? In::kRingRows : L::kBatch * L::Y::kIn;
  return from - in <= (kRows * In::kWidth - 1) * In::kPixelStride + Channels - Count;
}

// Writes T[X::kTaps][Channels]; `taps` are those that fall inside the input.
template <class L, int Channels, class T>
INGOT_INLINE void gatherRow(const T* in, const Cursor<L>& cursor, int tapY, Range taps, T inputZero,
                            T* to) {
  using X = typename L::X;
  constexpr int kRow = X::kTaps * Channels;
  // A short row is quicker to fill or copy whole than tap by tap.
  if constexpr (kRowsInOnePiece<L, Channels> && kRow * sizeof(T) <= 12 * ByteVec::kLanes &&
                X::kTaps <= 16) {
    const bool present = cursor.hasRow(tapY);
    if (present && X::inner(cursor.x)) return copyElements<kRow>(cursor.input(in, tapY), to);
    fillElements<kRow>(inputZero, to);
    if (!present || taps.begin >= taps.end) return;
    const T* from = cursor.input(in, tapY, taps.begin);
    INGOT_UNROLL
    for (int i = 0; i + 1 < X::kTaps; ++i) {
      if (i > 0 && i == taps.end - taps.begin) return;
      copyElements<Channels>(from + i * Channels, to + (taps.begin + i) * Channels);
    }
  } else {
    if (!cursor.hasRow(tapY)) taps.end = 0;
    INGOT_NO_UNROLL
    for (int tapX = 0; tapX < X::kTaps; ++tapX, to += Channels) {
      if (tapX >= taps.begin && tapX < taps.end) {
        copyElements<Channels>(cursor.input(in, tapY, tapX), to);
      } else {
        fillElements<Channels>(inputZero, to);
      }
    }
  }
}

// Writes T[Y::kTaps][X::kTaps][Channels], for any pixel.
template <class L, int Channels, class T>
INGOT_KERNEL void gatherAnyWindow(const T* in, int x, int y, int firstRow, T inputZero, T* to) {
  Cursor<L> cursor(0);
  cursor.x = x, cursor.y = y, cursor.firstRow = L::kBatch == 1 ? 0 : firstRow;
  const Range taps = L::X::taps(x);
  INGOT_NO_UNROLL
  for (int tapY = 0; tapY < L::Y::kTaps; ++tapY, to += L::X::kTaps * Channels) {
    gatherRow<L, Channels>(in, cursor, tapY, taps, inputZero, to);
  }
}

// The same, and may write up to a vector more, of at most 32 bytes.
template <class L, int Channels, class T>
INGOT_INLINE void gatherWindow(const T* in, const Cursor<L>& cursor, T inputZero, T* to) {
  constexpr int kRow = L::X::kTaps * Channels;
  // Short rows move as whole vectors, each overwriting the excess of the one before.
  constexpr int kMoved =
      L::In::kRing ? kRow : greater(kRow, lesser(ByteVec::kLanes, 32) / int{sizeof(T)});
  if (!kRowsInOnePiece<L, Channels> || !cursor.inner() ||
      (kMoved > kRow && !mayRead<L, Channels, kMoved>(in, cursor.input(in, L::Y::kTaps - 1)))) {
    gatherAnyWindow<L, Channels>(in, cursor.x, cursor.y, cursor.firstRow, inputZero, to);
  } else if constexpr (L::Y::kTaps * kRow * sizeof(T) <= 16 * ByteVec::kLanes) {
    INGOT_UNROLL
    for (int y = 0; y < L::Y::kTaps; ++y) {
      copyElements<kMoved>(cursor.input(in, y), to + y * kRow);
    }
  } else {
    INGOT_NO_UNROLL
    for (int y = 0; y < L::Y::kTaps; ++y) {
      copyElements<kMoved>(cursor.input(in, y), to + y * kRow);
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
