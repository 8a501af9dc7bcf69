// What the fuzzers feed: each kind of file that ingot reads.
#pragma once

#include <string>

#include "compiler/support/text.h"
#include "tests/fuzz/mutations.h"

namespace ingot::fuzz {

struct Reader {
  const char* name;
  // Whether ingot took the file. A fault of ingot's own, as opposed to a refusal, aborts.
  bool (*read)(StringRef contents);
  std::string (*mutate)(StringRef contents, Dice& dice);
};

// "onnx", "tflite", "ir", "target" or "npy".
const Reader& findReader(StringRef name);

}  // namespace ingot::fuzz
