// NAME_selftest: runs the model on a stored input, and compares its outputs with stored ones.
#pragma once

#include "codegen/plan/plan.h"
#include "codegen/write/unit.h"

namespace ingot {

// Its result where an output is off.
constexpr int kSelfTestMismatch = 32;

struct SelfTest {
  int64_t memoryBytes = 0;
  std::string signature, definition;
};

// The reference evaluator gives the expected outputs.
SelfTest writeSelfTest(Unit& unit, const Plan& plan);

}  // namespace ingot
