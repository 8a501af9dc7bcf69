// The check of a file of weights. docs/guides/weights.md gives the format.
#pragma once

#include "core.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// CRC-32 as zlib computes it, four bits at a time, for the smallest table.
struct CrcTable {
  uint32_t entries[16] = {};

  constexpr CrcTable() {
    for (uint32_t value = 0; value < 16; ++value) {
      uint32_t crc = value;
      for (int bit = 0; bit < 4; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
      entries[value] = crc;
    }
  }
};

INGOT_INLINE uint32_t smallCrc(uint32_t crc, const unsigned char* data, size_t bytes) {
  static constexpr CrcTable kTable;
  for (size_t i = 0; i < bytes; ++i) {
    crc ^= data[i];
    crc = crc >> 4 ^ kTable.entries[crc & 15];
    crc = crc >> 4 ^ kTable.entries[crc & 15];
  }
  return crc;
}

// The CRC's polynomial divides x^300 + x^155 + x^117 + x^89 + 1, and so that polynomial's powers of
// two. A word can thus be taken out of the data, if it is xored into the words that come 145, 183,
// 211 and 300 later. This needs no table and no special instruction.
class CrcRing {
 public:
  static constexpr size_t kWords = 300, kBytes = kWords * sizeof(size_t);

  explicit CrcRing(uint32_t crc) : words_{crc} {}

  // Takes kBytes out. The ring then holds what they add to those that follow.
  INGOT_INLINE void takeOut(const unsigned char* data) {
    takeOut<0, kWords - 155>(data);
    takeOut<kWords - 155, kWords - 117>(data);
    takeOut<kWords - 117, kWords - 89>(data);
    takeOut<kWords - 89, kWords>(data);
  }

  // The CRC up to the end of the next kBytes.
  INGOT_INLINE uint32_t finish(const unsigned char* data) {
    for (size_t i = 0; i < kWords; ++i) {
      words_[i] ^= wordAt(data, i) ^ orZero(i + 89) ^ orZero(i + 117) ^ orZero(i + 155);
    }
    return smallCrc(0, reinterpret_cast<const unsigned char*>(words_), kBytes);
  }

 private:
  static INGOT_INLINE size_t wordAt(const unsigned char* data, size_t index) {
    size_t word;
    memcpy(&word, data + index * sizeof word, sizeof word);
    return word;
  }

  INGOT_INLINE size_t orZero(size_t index) const { return index < kWords ? words_[index] : 0; }

  // A range in which no index wraps around.
  template <size_t Begin, size_t End>
  INGOT_INLINE void takeOut(const unsigned char* data) {
    for (size_t i = 0; i < End - Begin; ++i) {
      words_[Begin + i] ^= wordAt(data, Begin + i) ^ words_[(Begin + 89) % kWords + i] ^
                           words_[(Begin + 117) % kWords + i] ^ words_[(Begin + 155) % kWords + i];
    }
  }

  size_t words_[kWords];
};

INGOT_INLINE uint32_t fastCrc(uint32_t crc, const unsigned char* data, size_t bytes) {
  const size_t laps = bytes / CrcRing::kBytes, done = laps * CrcRing::kBytes;
  if (laps > 0) {
    CrcRing ring(crc);
    for (size_t lap = 0; lap + 1 < laps; ++lap) ring.takeOut(data + lap * CrcRing::kBytes);
    crc = ring.finish(data + done - CrcRing::kBytes);
  }
  return smallCrc(crc, data + done, bytes - done);
}

enum class BlobFault : uint8_t {
  None,
  Truncated,
  Corrupt,
  ForOtherCode,
  Misaligned,
  UnknownVersion
};

// `header` is what a blob for this code starts with, and `size` is its length.
template <size_t HeaderBytes>
BlobFault checkBlobHeader(const void* blob, size_t available,
                          const unsigned char (&header)[HeaderBytes], size_t size,
                          size_t alignment) {
  constexpr size_t kMagicEnd = 8, kVersionsEnd = 16;
  const unsigned char* bytes = static_cast<const unsigned char*>(blob);
  if (!bytes || available < HeaderBytes) return BlobFault::Truncated;
  for (size_t i = 0; i < HeaderBytes; ++i) {
    if (bytes[i] == header[i]) continue;
    if (i < kMagicEnd) return BlobFault::Corrupt;
    return i < kVersionsEnd ? BlobFault::UnknownVersion : BlobFault::ForOtherCode;
  }
  if (available < size) return BlobFault::Truncated;
  return bitCast<uintptr_t>(blob) % alignment != 0 ? BlobFault::Misaligned : BlobFault::None;
}

// The fast way has a CrcRing on the stack.
template <bool Fast>
bool hasRightChecksum(const void* blob, size_t size) {
  const unsigned char* bytes = static_cast<const unsigned char*>(blob);
  uint32_t stored;
  size -= sizeof stored;
  memcpy(&stored, bytes + size, sizeof stored);
  return stored == ~(Fast ? fastCrc(0xFFFFFFFF, bytes, size) : smallCrc(0xFFFFFFFF, bytes, size));
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
