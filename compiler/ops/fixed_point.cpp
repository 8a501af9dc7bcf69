#include "compiler/ops/fixed_point.h"

#include <llvm/Support/MathExtras.h>

#include <cmath>

namespace ingot {

int64_t highProduct(int64_t a, int64_t b, int bits) {
  return std::min((a * b + (int64_t{1} << (bits - 2))) >> (bits - 1), llvm::maxIntN(bits));
}

int64_t roundingShift(int64_t x, int64_t count) {
  if (count <= 0) return x;
  count = std::min<int64_t>(count, 62);
  const int64_t magnitude = (std::abs(x) + (int64_t{1} << (count - 1))) >> count;
  return x < 0 ? -magnitude : magnitude;
}

int64_t fixedReciprocal(int64_t x, int bits) {
  const auto narrowed = [&](int64_t value) { return llvm::SignExtend64(value, bits); };
  const auto constant = [&](double real) { return std::llround(std::ldexp(real, bits - 3)); };
  const int64_t half = (x + llvm::maxIntN(bits) + 1) >> 1;
  int64_t y = narrowed(constant(48.0 / 17) + highProduct(half, constant(-32.0 / 17), bits));
  for (int step = 0; step < 3; ++step) {
    const int64_t error = narrowed(constant(1) - highProduct(half, y, bits));
    y = narrowed(
        y + std::clamp(4 * highProduct(y, error, bits), llvm::minIntN(bits), llvm::maxIntN(bits)));
  }
  return y;
}

Rounding roundingIn(const Attrs& attrs) {
  if (!attrs.has(attr::rounding)) return Rounding::Plain;
  const StringRef word = attrs.get(attr::rounding);
  require(word == "once" || word == "twice", "the rounding is once or twice, not ", word);
  return word == "once" ? Rounding::Once : Rounding::Twice;
}

void setRounding(Attrs& attrs, Rounding rounding) {
  if (rounding != Rounding::Plain)
    attrs.set(attr::rounding, rounding == Rounding::Once ? "once" : "twice");
}

Multiplier Multiplier::of(double real) {
  // Converters give a tensor that was always zero a scale such as 1e-35. TensorFlow Lite then
  // shifts every bit out.
  if (real >= 0x1p31 && std::isfinite(real)) return {0, 31};
  require(real >= 0 && real < 0x1p29, "its scales ask for a factor of ", shortest(real));
  int exponent = 0;
  int64_t value = std::llround(std::ldexp(std::frexp(real, &exponent), 31));
  if (value > INT32_MAX) value /= 2, ++exponent;
  return value == 0 || exponent < -31 ? Multiplier{0, 31} : Multiplier{value, -exponent};
}

Multiplier Multiplier::above(double real) {
  const Multiplier nearest = of(real);
  return of(std::ldexp(nearest.value + 1, static_cast<int>(-31 - nearest.shift)));
}

void Multiplier::check() const {
  require(value >= 0 && value <= INT32_MAX && shift >= -30 && shift <= 31, value,
          " with a shift of ", shift, " is no multiplier");
}

int64_t Multiplier::times(int64_t x, Rounding rounding) const {
  const int64_t before = std::max<int64_t>((rounding == Rounding::Once) - shift, 0);
  x = static_cast<int32_t>(static_cast<uint64_t>(x) << before);
  if (rounding == Rounding::Twice) return roundingShift(highProduct(x, value), shift);
  const int64_t bits = 31 + shift + before;
  return (x * value + (int64_t{1} << (bits - 1))) >> bits;
}

}  // namespace ingot
