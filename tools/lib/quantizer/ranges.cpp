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

// New samples go past the furthest of those seen, by about as much as the furthest few lie apart.
// These are points for one such sample, beyond `last`.
std::vector<Point> unseenBeyond(const Point& last, std::vector<float> peaks, double sign) {
  constexpr int kPoints = 16;
  llvm::sort(peaks, std::greater());
  const size_t few = std::min<size_t>(peaks.size() / 4, 8);
  double usual = 0;
  for (size_t i = 0; i < few; ++i) usual += (peaks[i] - peaks[few]) / static_cast<double>(few);
  std::vector<Point> points;
  for (int i = 1; usual > 0 && i <= kPoints; ++i) {
    const double value = sign * (peaks[0] + usual * i / 2);
    points.push_back({std::exp(-0.5 * i) * 0.65, value,
                      last.result + last.slope * (value - last.value), last.slope});
  }
  return points;
}

double squaredError(ArrayRef<Point> points, double low, double high, double clippingWeight) {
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
    total += p.count * (clippingWeight * clipped * clipped +
                        p.slope * p.slope * std::min(rounding, p.value * p.value));
  }
  return total;
}

}  // namespace

Span Scale::span() const {
  return {static_cast<double>(lowestOf(dtype) - zero) * step,
          static_cast<double>(highestOf(dtype) - zero) * step};
}

Tensor Scale::quantized(const Tensor& reals) const {
  std::vector<double> steps = reals.doubles();
  for (double& x : steps)
    x = std::clamp<double>(std::nearbyint(x / step) + static_cast<double>(zero),
                           static_cast<double>(lowestOf(dtype)),
                           static_cast<double>(highestOf(dtype)));
  return Tensor::fromDoubles({dtype, reals.shape()}, steps);
}

std::string Scale::addRounding(NodeWriter out, const std::string& real) const {
  const auto number = [&](double x) {
    return out.network.addConstant("number", Tensor::filled({DType::F32, {}}, x));
  };
  const std::string clipped = out.add("Clip", {real, number(span().low), number(span().high)});
  return out.add("Mul",
                 {out.add("Round", {out.add("Div", {clipped, number(step)})}), number(step)});
}

Tensor asUsed(const Tensor& values, const Use& use) {
  // Exporters mask with -10,000 or less. A much smaller number does as well.
  constexpr float kMasking = -5000, kMasked = -60;
  if (values.dtype() != DType::F32) return values;
  std::vector<float> all = values.as<float>().vec();

  for (float& x : all)
    x = (use.isMask || use.feedsSoftmax) && x < kMasking
            ? kMasked
            : static_cast<float>(std::clamp<double>(x, use.kept.low, use.kept.high));
  if (use.feedsSoftmax && values.type().rank() > 0) raiseUnlikely(all, values.shape().back());
  return Tensor::fromFloats(values.shape(), all);
}

void Histogram::add(const Tensor& values, const Tensor* results) {
  bins_.resize(2 * kBinsOfASign);
  float &below = peaks_[0].emplace_back(), &above = peaks_[1].emplace_back();
  const Tensor& seen = results && results->elements() == values.elements() ? *results : values;
  for (const auto [value, result] : llvm::zip(values.as<float>(), seen.as<float>())) {
    if (!std::isfinite(value) || !std::isfinite(result)) continue;
    Bin& bin = bins_[binOf(value)];
    bin.count += 1, bin.values += value, bin.results += result;
    below = std::max(below, -value), above = std::max(above, value);
  }
}

Scale Histogram::scaleFor(int bits, bool isOutput, Span useful) const {
  const auto furthest = [](ArrayRef<float> peaks) {
    return peaks.empty() ? 0 : *llvm::max_element(peaks);
  };
  const float least = -furthest(peaks_[0]), greatest = furthest(peaks_[1]);
  if (greatest - least < 1e-20)
    return {bits == 8 ? 0x1p-7f : 0x1p-15f, 0, bits == 8 ? DType::I8 : DType::I16};
  if (bits == 16) return {std::max(greatest, -least) / 16384, 0, DType::I16};
  std::vector<Point> points;
  double elements = 0;
  for (const Bin& bin : bins_) {
    elements += bin.count;
    if (bin.count > 0)
      points.push_back({bin.count, bin.values / bin.count, bin.results / bin.count});
  }
  for (size_t i = 0; points.size() > 1 && i < points.size(); ++i) {
    // Over a span on which the results' own rounding does not count.
    const double span = (greatest - least) / 4096;
    size_t first = i - (i > 0), last = std::min(i + 1, points.size() - 1);
    while (last + 1 < points.size() && points[last].value - points[first].value < span) ++last;
    while (first > 0 && points[last].value - points[first].value < span) --first;
    points[i].slope =
        (points[last].result - points[first].result) / (points[last].value - points[first].value);
  }
  const std::vector<Point> lower = unseenBeyond(points.front(), peaks_[0], -1);
  llvm::append_range(points, unseenBeyond(points.back(), peaks_[1], 1));
  points.insert(points.begin(), lower.rbegin(), lower.rend());
  for (Point& p : points) {
    if (p.value < useful.low || p.value > useful.high)
      p.result = std::clamp(p.value, useful.low, useful.high), p.slope = 0;
  }
  // In a large tensor, later layers average rounding errors away. Clipping errs the same way
  // wherever a feature is.
  const double clippingWeight =
      isOutput ? 1 : std::clamp(elements / static_cast<double>(64 * peaks_[0].size()), 1.0, 1000.0);
  const double widest[] = {std::min<double>(points.front().value, least),
                           std::max<double>(points.back().value, greatest)};
  double ends[] = {widest[0], widest[1]},
         best = squaredError(points, ends[0], ends[1], clippingWeight);
  for (int turn = 0; turn < 6; ++turn) {
    double tried[] = {ends[0], ends[1]};
    tried[turn % 2] = widest[turn % 2];
    for (int i = 0; i < 320; ++i, tried[turn % 2] *= 0.98) {
      const double error = squaredError(points, tried[0], tried[1], clippingWeight);
      if (error < best) best = error, ends[turn % 2] = tried[turn % 2];
    }
  }
  const double step = (ends[1] - ends[0]) / 255;
  return {static_cast<float>(step), -128 - std::llround(ends[0] / step), DType::I8};
}

}  // namespace ingot::quantizer
