// Bounds what the compiler computes, since a small file can describe any amount of work.
#pragma once

#include "compiler/ir/graph.h"

namespace ingot {

// The most elements of a table or a range that the compiler writes out.
constexpr int64_t kMaxTableElements = int64_t{1} << 24;

// It ends a stage at once: whatever came next would meet the same limit.
class LimitError : public Error {
 public:
  using Error::Error;
};

// While one exists, work is counted in steps, each about one element made. The outermost counts.
class WorkLimit {
 public:
  explicit WorkLimit(int64_t modelBytes);
  explicit WorkLimit(const Graph& graph);
  WorkLimit(const WorkLimit&) = delete;
  WorkLimit& operator=(const WorkLimit&) = delete;
  ~WorkLimit();

 private:
  bool isOutermost_;
};

// Raises the limit for a part of the model that has just been read.
void allowWorkFor(int64_t modelBytes);

// Comes before the work. Past the limit it throws a LimitError, and spends nothing.
void spendWork(double steps);
// The same check, for work that will be spent piece by piece.
void requireWork(double steps);

// What making an op takes, or evaluating the smallest.
constexpr int64_t kStepsPerOp = 256;
double stepsToEvaluate(const Op& op);

// For an OpDef's `steps`: of a loop over this shape, of writing the op's results, and of reading
// its operands too.
double stepsOver(const Shape& shape);
double stepsOfResults(const Op& op);
double stepsOfOneSweep(const Op& op);

}  // namespace ingot
