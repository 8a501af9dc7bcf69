// The FFTs of the runtime: the choice of passes, and their tables.
#pragma once

#include "codegen/kernels/emitter.h"

namespace ingot {

struct FourierTransform {
  std::string type;  // The runtime's Fft or SingleFft.
  int64_t rows;      // That it takes at a time.
  int64_t bufferFloats;
  double cycles;  // For those rows.
  std::function<std::string(Emitter&)> tables;
  bool isFixedPoint = false;
};

// With a row in each lane.
FourierTransform batchedTransform(int64_t length, bool real, int64_t lanes);
// With one row across the lanes, if its length has factors that suit them.
std::optional<FourierTransform> singleTransform(int64_t length, bool real, int64_t lanes);

// In integers, a row at a time. Nothing for a length with a large prime factor.
std::optional<FourierTransform> fixedPointTransform(int64_t length, bool real);

}  // namespace ingot
