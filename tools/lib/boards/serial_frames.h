// The frames between ingot and a board, for both ends. ingot asks, and asks again until an answer
// with the same number comes whole. The board never speaks first.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ingot_serial {

enum Kind : uint8_t {
  kStart,  // From ingot: begins a run, and ends any other. The answer is kReady.
  kNext,   // From ingot, with more input if the last answer was kWant.
  kReady,  // With the firmware's id.
  kWant,
  kOutput,
  kDone,  // With the last output.
  kIdle   // The board knows nothing of this run: it has been reset.
};

struct Frame {
  static constexpr size_t kMostData = 128;

  uint32_t number;  // Each question has the next.
  Kind kind;
  uint8_t size;
  uint8_t data[kMostData + 4];  // The checksum follows on the line.

  uint8_t* bytes() { return reinterpret_cast<uint8_t*>(this); }
  size_t length() const { return offsetof(Frame, data) + size; }
};

// On the line a frame lies between two marks, which do not occur within it.
constexpr uint8_t kMark = 0x7E, kEscape = 0x7D, kFlipped = 0x20;

// CRC-32. Over a frame and its checksum it gives kWhole.
constexpr uint32_t kWhole = 0x2144DF1C;
inline uint32_t checksumOf(const uint8_t* bytes, size_t count) {
  uint32_t sum = ~uint32_t{0};
  for (size_t i = 0; i < count; ++i) {
    sum ^= bytes[i];
    for (int bit = 0; bit < 8; ++bit) sum = (sum >> 1) ^ (sum & 1 ? 0xEDB88320u : 0);
  }
  return ~sum;
}

template <class Put>
void send(Frame& frame, Put put) {
  const uint32_t sum = checksumOf(frame.bytes(), frame.length());
  for (int i = 0; i < 4; ++i) frame.data[frame.size + i] = static_cast<uint8_t>(sum >> (8 * i));
  put(kMark);
  for (size_t i = 0; i < frame.length() + 4; ++i) {
    const uint8_t byte = frame.bytes()[i];
    if (byte == kMark || byte == kEscape) put(kEscape);
    put(byte == kMark || byte == kEscape ? static_cast<uint8_t>(byte ^ kFlipped) : byte);
  }
  put(kMark);
}

struct Receiver {
  Frame frame;
  size_t count;
  bool isEscaped;

  // Whether the byte has completed a frame. Whatever is damaged is dropped.
  bool take(uint8_t byte) {
    if (byte == kMark) {
      const bool isWhole = frame.size <= Frame::kMostData && count == frame.length() + 4 &&
                           checksumOf(frame.bytes(), count) == kWhole;
      count = 0;
      isEscaped = false;
      return isWhole;
    }
    if (byte != kEscape && count < sizeof frame)
      frame.bytes()[count++] = isEscaped ? static_cast<uint8_t>(byte ^ kFlipped) : byte;
    isEscaped = byte == kEscape;
    return false;
  }
};

}  // namespace ingot_serial
