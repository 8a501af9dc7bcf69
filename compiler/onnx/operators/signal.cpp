// Fourier transforms, their windows, and the mel filter bank.
#include "compiler/ops/signal.h"

#include <cmath>

#include "compiler/frontend/building.h"
#include "compiler/frontend/formulas.h"
#include "compiler/onnx/operators.h"

namespace ingot::frontend {
namespace {

int64_t sizeInput(Node& n, size_t index, StringRef name, int64_t least = 1) {
  const int64_t size = n.constantInt(index);
  require(size >= least && size <= kMaxTableElements, name, " is ", size, ", not from ", least,
          " to ", kMaxTableElements);
  return size;
}

void requireRealOrComplex(Expr x) {
  require(x->dim(-1) == 1 || x->dim(-1) == 2, "the last axis of ", x->type(),
          " must have size 1, for real numbers, or 2, for complex ones");
}

Items dft(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 2);
  requireRealOrComplex(x);
  const int64_t rank = x->rank();
  const int64_t axis =
      n.opset < 20 ? n.axis(rank, 1) : normalizeAxis(n.has(2) ? n.constantInt(2) : -2, rank);
  require(axis != rank - 1, "the last axis holds the parts of a number, and cannot be transformed");
  const bool inverse = n.flag("inverse"), onesided = n.flag("onesided");
  const Extent natural = inverse && onesided ? 2 * (x->dim(axis) - 1) : x->dim(axis);
  const int64_t length = n.has(1) ? Extent(sizeInput(n, 1, "dft_length")) : natural;
  require(length >= 1, "the transform would have length ", length);
  return movedAxis(transformed(movedAxis(x, axis, rank - 2), length, inverse, onesided), rank - 2,
                   axis);
}

// [batch, samples, parts] to [batch, frames, length, parts].
Expr framesOf(Expr x, int64_t length, int64_t step) {
  const Extent all = floorOf(x->dim(1) - length, step) + 1;
  const int64_t frames = all.most();
  std::vector<int64_t> samples(checkedProduct({frames, length}, kMaxTableElements));
  for (int64_t i = 0; i < std::ssize(samples); ++i) samples[i] = i / length * step + i % length;
  return gathered(x, sliced(integers(x.builder(), {frames, length}, samples), 0, 0, all), 1);
}

Items stft(Node& n) {
  // PyTorch leaves out the last axis of a real signal.
  const Expr x = n.input(0)->rank() == 2 ? withAxis(n.input(0), 2) : n.input(0, 3);
  requireRealOrComplex(x);
  const int64_t step = sizeInput(n, 1, "frame_step");
  const Extent natural = n.has(2) ? n.input(2, 1)->dim(0) : x->dim(1);
  const int64_t length = n.has(3) ? Extent(sizeInput(n, 3, "frame_length")) : natural;
  require(length >= 1 && needAtMost(length, x->dim(1)), "a frame of ", length,
          " does not fit a signal of ", x->dim(1));
  const Expr window = n.has(2) ? n.input(2, 1) : filled(n.b, {x->dtype(), {length}}, 1);
  require(window->dim(0) == length, "the window has ", window->dim(0),
          " elements, but frame_length is ", length);
  const bool onesided = n.flag("onesided", true);
  if (onesided && x->dim(2) == 1) {
    return n.b.create(ops::Stft, {withoutAxes(x, {2}), window}, {{"step", step}});
  }
  return transformed(framesOf(x, length, step) * withAxis(window, 1), length, false, onesided);
}

// a0 - a1 cos(x) + a2 cos(2x), over one period.
Operator cosineWindow(const char* name, double a0, double a1, double a2) {
  return {name, 1, 1, "output_datatype periodic", [=](Node& n) {
            const int64_t size = sizeInput(n, 0, "size", 0);
            const int64_t period = n.flag("periodic", true) ? size : size - 1;
            std::vector<double> window(size, NAN);  // The formula's 0 / 0, for a period of 0.
            for (int64_t i = 0; i < size && period > 0; ++i) {
              window[i] =
                  a0 - a1 * rootOfUnity(i, period).real() + a2 * rootOfUnity(2 * i, period).real();
            }
            return reals(n.b, {size}, window, typeAttr(n, "output_datatype", DType::F32));
          }};
}

// The bins at which the triangles start, peak and end.
std::vector<int64_t> melCorners(Node& n, int64_t count, int64_t length) {
  const auto rate = static_cast<double>(sizeInput(n, 2, "sample_rate"));
  const auto melOf = [](double hertz) { return 2595 * std::log10(1 + hertz / 700); };
  const double low = melOf(n.constantReal(3)), high = melOf(n.constantReal(4));
  require(low >= 0 && low <= high, "the edges must be in order, and not negative");
  std::vector<int64_t> corners;
  for (int64_t i = 0; i < count; ++i) {
    const double mel = low + static_cast<double>(i) * ((high - low) / static_cast<double>(count));
    const double hertz = 700 * (std::pow(10, mel / 2595) - 1);
    const double bin = std::floor(static_cast<double>(length + 1) * hertz / rate);
    require(bin < static_cast<double>(onesidedBins(length) + (i == count - 1 ? 1 : 0)),
            "upper_edge_hertz is above half of the sample rate");
    corners.push_back(static_cast<int64_t>(bin));
  }
  return corners;
}

Items melWeightMatrix(Node& n) {
  const int64_t bands = sizeInput(n, 0, "num_mel_bins"), length = sizeInput(n, 1, "dft_length");
  const Shape shape{onesidedBins(length), bands};
  std::vector<double> weights(checkedProduct(shape, kMaxTableElements));
  const std::vector<int64_t> corners = melCorners(n, bands + 2, length);
  for (int64_t band = 0; band < bands; ++band) {
    const int64_t start = corners[band], peak = corners[band + 1], end = corners[band + 2];
    for (int64_t bin = start; bin < end; ++bin) {
      const int64_t foot = bin < peak ? start : end;
      weights[bin * bands + band] =
          static_cast<double>(std::abs(bin - foot)) / static_cast<double>(std::abs(peak - foot));
    }
    weights[peak * bands + band] = 1;
  }
  return reals(n.b, shape, weights, typeAttr(n, "output_datatype", DType::F32));
}

}  // namespace

Operators signalOperators() {
  return {
      cosineWindow("BlackmanWindow", 0.42, 0.5, 0.08),
      {"DFT", 1, 3, "axis inverse onesided", dft},
      cosineWindow("HammingWindow", 25.0 / 46, 21.0 / 46, 0),
      cosineWindow("HannWindow", 0.5, 0.5, 0),
      {"MelWeightMatrix", 5, 5, "output_datatype", melWeightMatrix},
      {"STFT", 2, 4, "onesided", stft},
  };
}

}  // namespace ingot::frontend
