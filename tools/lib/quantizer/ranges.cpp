#include "tools/lib/quantizer/ranges.h"

#include <bit>
#include <cmath>

namespace ingot::quantizer {
namespace {

constexpr int kBinsOfASign = 64 * 64;

int binOf(float value) {
  constexpr int kFirst = (127 - 32) * 64;
  const int magnitude =
      std::clamp(static_cast<int>(std::bit_cast<uint32_t>(std::abs(value)) >> 17) - kFirst, 0,
                 kBinsOfASign - 1);
  return value < 0 ? kBinsOfASign - 1 - magnitude : kBinsOfASign + magnitude;
}

// What lies far below the greatest of its row has no probability, whatever it is.
void raiseUnlikely(std::vector<float>& values, int64_t row) {
  constexpr float kFar = 8;
  for (auto first = values.begin(); first != values.end(); first += row) {
    const float floor = *std::max_element(first, first + row) - kFar;
    std::for_each(first, first + row, [&](float& x) { x = std::max(x, floor); });
  }
}

// A bin's means, and how its results follow its values.
struct Point {
  double count, value, result, slope = 1;
};

double squaredError(ArrayRef<Point> points, double low, double high) {
  const auto resultAt = [&](double value) {
    const Point* near =
        std::min(llvm::partition_point(points, [&](const Point& p) { return p.value < value; }),
                 &points.back());
    return near->result + near->slope * (value - near->value);
  };
  const double rounding = std::pow((high - low) / 255, 2) / 12, below = resultAt(low),
               above = resultAt(high);
  double total = 0;
  for (const Point& p : points) {
    const double clipped = p.value < low ? p.result - below : p.value > high ? p.result - above : 0;
    total +=
        p.count * (clipped * clipped + p.slope * p.slope * std::min(rounding, p.value * p.value));
  }
  return total;
}

}  // namespace

Tensor Scale::quantized(const Tensor& reals) const {
  std::vector<double> steps = reals.doubles();
  for (double& x : steps)
    x = std::clamp<double>(std::nearbyint(x / step) + static_cast<double>(zero),
                           static_cast<double>(lowestOf(dtype)),
                           static_cast<double>(highestOf(dtype)));
  return Tensor::fromDoubles({dtype, reals.shape()}, steps);
}

Tensor asUsed(const Tensor& values, const Use& use) {
  // Exporters mask with -10,000 or less. A much smaller number does as well.
  constexpr float kMasking = -5000, kMasked = -60;
  if (!use.isMask && !use.feedsSoftmax) return values;
  std::vector<float> all = values.as<float>().vec();

  std::ranges::replace_if(all, [](float x) { return x < kMasking; }, kMasked);
  if (use.feedsSoftmax && values.type().rank() > 0) raiseUnlikely(all, values.shape().back());
  return Tensor::fromFloats(values.shape(), all);
}

void Histogram::add(const Tensor& values, const Tensor* results) {
  bins_.resize(2 * kBinsOfASign);
  const Tensor& seen = results && results->elements() == values.elements() ? *results : values;
  for (const auto [value, result] : llvm::zip(values.as<float>(), seen.as<float>())) {
    if (!std::isfinite(value) || !std::isfinite(result)) continue;
    Bin& bin = bins_[binOf(value)];
    bin.count += 1, bin.values += value, bin.results += result;
    least_ = std::min(least_, value), greatest_ = std::max(greatest_, value);
  }
}

Scale Histogram::scaleFor(int bits) const {
  if (greatest_ - least_ < 1e-20)
    return {bits == 8 ? 0x1p-7f : 0x1p-15f, 0, bits == 8 ? DType::I8 : DType::I16};
  if (bits == 16) return {std::max(greatest_, -least_) / 16384, 0, DType::I16};
  std::vector<Point> points;
  for (const Bin& bin : bins_) {
    if (bin.count > 0)
      points.push_back({bin.count, bin.values / bin.count, bin.results / bin.count});
  }
  for (size_t i = 0; points.size() > 1 && i < points.size(); ++i) {
    // Over a span on which the results' own rounding does not count.
    const double span = (greatest_ - least_) / 4096;
    size_t first = i - (i > 0), last = std::min(i + 1, points.size() - 1);
    while (last + 1 < points.size() && points[last].value - points[first].value < span) ++last;
    while (first > 0 && points[last].value - points[first].value < span) --first;
    points[i].slope =
        (points[last].result - points[first].result) / (points[last].value - points[first].value);
  }
  double ends[] = {least_, greatest_}, best = squaredError(points, least_, greatest_);
  for (int turn = 0; turn < 6; ++turn) {
    double tried[] = {ends[0], ends[1]};
    tried[turn % 2] = turn % 2 == 0 ? least_ : greatest_;
    for (int i = 0; i < 200; ++i, tried[turn % 2] *= 0.97) {
      const double error = squaredError(points, tried[0], tried[1]);
      if (error < best) best = error, ends[turn % 2] = tried[turn % 2];
    }
  }
  const double step = (ends[1] - ends[0]) / 255;
  return {static_cast<float>(step), -128 - std::llround(ends[0] / step), DType::I8};
}

}  // namespace ingot::quantizer
