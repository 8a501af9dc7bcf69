// Numbers of 1, 2, 4 or 8 bits, packed into bytes from the lowest bit up.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include <vector>

namespace ingot {

// Takes the lowest bits of each element.
inline std::vector<char> packBits(llvm::ArrayRef<char> elements, int64_t bits) {
  std::vector<char> bytes(llvm::divideCeil(elements.size() * bits, 8));
  for (size_t i = 0; i < elements.size(); ++i) {
    char& byte = bytes[i * bits / 8];
    byte = static_cast<char>(byte | (elements[i] & ((1 << bits) - 1)) << i * bits % 8);
  }
  return bytes;
}

inline int bitsAt(llvm::ArrayRef<uint8_t> bytes, int64_t index, int64_t bits) {
  return bytes[index * bits / 8] >> index * bits % 8 & ((1 << bits) - 1);
}

// Gives a byte for each of the first `count` elements.
inline std::vector<char> unpackBits(llvm::ArrayRef<uint8_t> bytes, int64_t count, int64_t bits,
                                    bool isSigned) {
  std::vector<char> elements(count);
  for (int64_t i = 0; i < count; ++i) {
    const int own = bitsAt(bytes, i, bits);
    elements[i] = static_cast<char>(isSigned ? llvm::SignExtend32(own, bits) : own);
  }
  return elements;
}

}  // namespace ingot
