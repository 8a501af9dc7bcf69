// When buffers are in use, counted in steps.
#pragma once

#include "codegen/plan/plan.h"

namespace ingot {

// Inclusive. An input's starts at -1, and an output's ends at the number of steps.
struct Lifetime {
  int first = INT32_MAX, last = -1;
  bool isUsed() const { return first != INT32_MAX; }
};

std::vector<Lifetime> lifetimesOf(const Plan& plan);

// The buffer whose place the output of a step can take, when this kernel runs it whole; or -1.
int donorOf(const Plan& plan, ArrayRef<Lifetime> lifetimes, size_t step, const Kernel& kernel);

}  // namespace ingot
