// Evenly spaced numbers.
#include <llvm/Support/MathExtras.h>

#include <cmath>

#include "compiler/frontend/operators/operators.h"
#include "compiler/frontend/walk/known.h"
#include "compiler/frontend/walk/sizes.h"

namespace ingot::frontend {
namespace {

// Floats subtract in their own precision, as ONNX's shape inference and ONNX Runtime do.
double rangeLength(Node& n) {
  const double start = n.constantReal(0), limit = n.constantReal(1), delta = n.constantReal(2);
  require(delta != 0, "its step is 0");
  const auto stepsOver = [&](double span) { return std::max(std::ceil(span / delta), 0.0); };
  const DType dtype = n.input(0)->dtype();
  const double inDouble = stepsOver(limit - start);
  double steps = dtype == DType::F32 ? stepsOver(static_cast<float>(limit - start)) : inDouble;
  if (int64_t span = 0;
      isInt(dtype) && !llvm::SubOverflow(n.constantInt(1), n.constantInt(0), span)) {
    steps = stepsOver(static_cast<double>(span));
  }
  return steps != inDouble && keepsFault(n, "has the wrong length") ? inDouble : steps;
}

// Its length follows from its ends, as a size would.
Expr openRange(Node& n) {
  const Expr start = n.scalarInput(0), span = n.scalarInput(1) - start, delta = n.scalarInput(2);
  const double step = n.constantReal(2);
  require(step != 0, "its step is 0");
  const Expr steps = isFloat(span->dtype())
                         ? (span / delta).apply(ops::Ceil)
                         : (span * std::copysign(1, step) + (std::abs(step) - 1)) / std::abs(step);
  const Extent count = sizeOf(n, steps.to(DType::I64).max(integers(n.b, {}, {0})),
                              knownValue(start, n.scope().session()) ? 1 : 0, {});
  return positions(n.b, count, 0, 1, start->dtype()) * step + start;
}

}  // namespace

Expr range(Node& n) {
  Session& session = n.scope().session();
  if (!knownValue(n.input(0), session) || !knownValue(n.input(1), session)) return openRange(n);
  const DType dtype = n.input(0)->dtype();
  const double start = n.constantReal(0), delta = n.constantReal(2);
  const double steps = rangeLength(n);
  require(steps <= kMaxTableElements, "its range is over the limit of ",
          withCommas(kMaxTableElements), " elements");
  const auto count = static_cast<int64_t>(steps);
  if (isInt(dtype)) {
    std::vector<int64_t> values(count);
    const uint64_t first = n.constantInt(0), step = n.constantInt(2);
    for (int64_t i = 0; i < count; ++i) values[i] = first + i * step;
    return integers(n.b, {count}, values, dtype);
  }
  std::vector<double> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = start + i * delta;
  return reals(n.b, {count}, values, dtype);
}

}  // namespace ingot::frontend
