// The check of a file of weights. docs/weights.md gives the format.
#pragma once

#include "core.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// CRC-32 as zlib computes it, four bits at a time to keep the table small.
inline uint32_t crc32Of(const unsigned char* data, size_t bytes) {
  static constexpr uint32_t kTable[16] = {0x00000000, 0x1DB71064, 0x3B6E20C8, 0x26D930AC,
                                          0x76DC4190, 0x6B6B51F4, 0x4DB26158, 0x5005713C,
                                          0xEDB88320, 0xF00F9344, 0xD6D6A3E8, 0xCB61B38C,
                                          0x9B64C2B0, 0x86D3D2D4, 0xA00AE278, 0xBDBDF21C};
  uint32_t crc = 0xFFFFFFFF;
  for (size_t i = 0; i < bytes; ++i) {
    crc ^= data[i];
    crc = crc >> 4 ^ kTable[crc & 15];
    crc = crc >> 4 ^ kTable[crc & 15];
  }
  return ~crc;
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
BlobFault checkBlob(const void* blob, size_t available, const unsigned char (&header)[HeaderBytes],
                    size_t size, size_t alignment) {
  constexpr size_t kMagicEnd = 8, kVersionsEnd = 16;
  const unsigned char* bytes = static_cast<const unsigned char*>(blob);
  if (!bytes || available < HeaderBytes) return BlobFault::Truncated;
  for (size_t i = 0; i < HeaderBytes; ++i) {
    if (bytes[i] == header[i]) continue;
    if (i < kMagicEnd) return BlobFault::Corrupt;
    return i < kVersionsEnd ? BlobFault::UnknownVersion : BlobFault::ForOtherCode;
  }
  if (available < size) return BlobFault::Truncated;
  if (bitCast<uintptr_t>(blob) % alignment != 0) return BlobFault::Misaligned;
  uint32_t stored;
  memcpy(&stored, bytes + size - sizeof stored, sizeof stored);
  return stored == crc32Of(bytes, size - sizeof stored) ? BlobFault::None : BlobFault::Corrupt;
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
