#include "codegen/kernels/int8/linear_sum.h"

#include <cmath>

#include "compiler/ops/quantized.h"

namespace ingot::int8 {
namespace {

// The results by a + 128 and then b + 128.
using Results = std::vector<int8_t>;

// Sets the offset, if any gives all the results without overflow.
bool fitOffset(LinearSum& sum, const Results& results, const Rescale& range) {
  int64_t least = INT32_MIN, most = INT32_MAX;
  const int8_t* result = results.data();
  for (int64_t a = -128; a < 128 && least <= most; ++a) {
    for (int64_t b = -128; b < 128; ++b, ++result) {
      const int64_t part = a * sum.by[0] + b * sum.by[1],
                    floor = *result * (int64_t{1} << sum.shift);
      least = std::max(least, (*result > range.low ? floor : INT32_MIN) - part);
      most =
          std::min(most, (*result < range.high ? floor + (1 << sum.shift) - 1 : INT32_MAX) - part);
    }
  }
  sum.offset = least;
  return least <= most;
}

}  // namespace

std::optional<LinearSum> linearSumOf(const Op& add) {
  const Rescale range = Rescale::of(add);
  const auto isBytes = [](const Value* x) { return x->dtype() == DType::I8; };
  if (!isBytes(add.result()) || !llvm::all_of(add.operands(), isBytes)) return std::nullopt;
  const int bits = sumBitsOf(DType::I8, DType::I8);
  const Ints by = add.get(attr::multipliers), shifts = add.get(attr::shifts),
             zeros = add.get(attr::inputZeros);
  const auto worthOf = [&](int i) { return std::ldexp(by[i], static_cast<int>(-31 - shifts[i])); };
  const double slopes[] = {std::ldexp(worthOf(0) * worthOf(2), bits),
                           std::ldexp(worthOf(1) * worthOf(2), bits)};
  double reach = 129 + std::abs(range.zero);
  for (const int i : {0, 1})
    reach += std::abs(slopes[i]) * static_cast<double>(128 + std::abs(zeros[i]));
  // The bound is generous, so a greater shift may do, and is finer.
  const int safeShift = 30 - std::ilogb(reach);
  if (safeShift < 8) return std::nullopt;

  Results results;
  const auto function = pairFunctionOf(add);
  for (int pair = 0; pair < 256 * 256; ++pair)
    results.push_back(static_cast<int8_t>(function(pair / 256 - 128, pair % 256 - 128)));
  for (const int shift : {safeShift + 1, safeShift}) {
    for (const int first : {0, 1, -1, 2, -2}) {
      for (const int second : {0, 1, -1, 2, -2}) {
        LinearSum sum{{std::llround(std::ldexp(slopes[0], shift)) + first,
                       std::llround(std::ldexp(slopes[1], shift)) + second},
                      0,
                      shift};
        if (fitOffset(sum, results, range)) return sum;
      }
    }
  }
  return std::nullopt;
}

}  // namespace ingot::int8
