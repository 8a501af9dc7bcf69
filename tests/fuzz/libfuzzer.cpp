// The hooks of libFuzzer: ingot_fuzz --READER [LIBFUZZER'S ARGUMENTS...]
#include <algorithm>

#include "tests/fuzz/readers.h"

namespace {

const ingot::fuzz::Reader* reader = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  reader = &ingot::fuzz::findReader(llvm::StringRef(*count > 1 ? (*arguments)[1] : "").ltrim('-'));
  return 0;
}

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  reader->read({data, size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  ingot::fuzz::Dice dice(seed);
  // libFuzzer's own mutations learn the constants that a parser compares with.
  const bool isSmall =
      reader->name == llvm::StringRef("target") || reader->name == llvm::StringRef("npy");
  if (dice.oneIn(isSmall ? 2 : 16)) return LLVMFuzzerMutate(data, size, capacity);
  const std::string changed = reader->mutate({reinterpret_cast<char*>(data), size}, dice);
  return std::copy_n(changed.begin(), std::min(changed.size(), capacity), data) - data;
}
}
// NOLINTEND(readability-identifier-naming)
