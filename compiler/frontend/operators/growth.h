#pragma once

#include <map>
#include "compiler/frontend/walk/node.h"

namespace ingot::frontend {

// A Loop's carried value whose size changes travels at its most, and its sizes after all the
// values.
class Growth {
 public:
  explicit Growth(Node& loop) : n_(loop), rooms_(loop.inputCount() - 2) {}

  Values pack(Builder& b, Values values) const;
  Values unpack(Builder& b, ArrayRef<Value*> packed) const;
  // Whether an iteration gives what it took, but for the axes that have room.
  bool isSteady(ArrayRef<Value*> taken, ArrayRef<Item> given) const;
  // Gives room to the axes that changed. False if there is no new one.
  bool makeRoom(ArrayRef<Value*> taken, ArrayRef<Item> given);

 private:
  Node& n_;
  std::vector<std::map<int64_t, int64_t>> rooms_;  // For each value, by axis.
};

}  // namespace ingot::frontend
