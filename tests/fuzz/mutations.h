// Small changes to files that keep most of their structure, so that they get past the parser.
#pragma once

#include <iterator>
#include <random>
#include <string>

#include "compiler/support/text.h"

namespace ingot::fuzz {

// The same on every machine.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  int below(size_t count) { return static_cast<int>(engine_() % count); }
  bool oneIn(size_t count) { return below(count) == 0; }
  template <class Items>
  auto& pick(Items& items) {
    return items[below(std::size(items))];
  }
  // Mostly small or near `present`, and sometimes at the edge of a type's range.
  int64_t integer(int64_t present);
  double real();

 private:
  std::mt19937_64 engine_;
};

std::string mutateBytes(StringRef contents, Dice& dice);
// Changes numbers, words and lines.
std::string mutateText(StringRef contents, Dice& dice);
// Changes operators, attributes, operands, shapes, types and constants.
std::string mutateOnnx(StringRef contents, Dice& dice);
std::string mutateTflite(StringRef contents, Dice& dice);

}  // namespace ingot::fuzz
