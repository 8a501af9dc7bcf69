#include "compiler/ops/signal.h"

#include <numbers>

#include "compiler/ir/work.h"
#include "compiler/ops/matrix_product.h"
#include "compiler/ops/movement.h"

namespace ingot {
namespace {

// Splits by the smallest factor of `size`. The elements of the input are `stride` apart.
void transformInto(std::complex<double>* out, const std::complex<double>* in, int64_t size,
                   int64_t stride, const ComplexNumbers& roots) {
  if (size == 1) {
    *out = *in;
    return;
  }
  int64_t factor = 2;
  while (size % factor != 0) ++factor;
  const int64_t rest = size / factor;
  ComplexNumbers parts(size);
  for (int64_t part = 0; part < factor; ++part) {
    transformInto(&parts[part * rest], in + part * stride, rest, stride * factor, roots);
  }
  for (int64_t k = 0; k < size; ++k) {
    out[k] = parts[k % rest];
    for (int64_t part = 1; part < factor; ++part) {
      out[k] += parts[part * rest + k % rest] * roots[part * k % size * stride];
    }
  }
}

ComplexNumbers rootsOfUnity(int64_t count) {
  ComplexNumbers roots(count);
  for (int64_t k = 0; k < count; ++k) roots[k] = rootOfUnity(k, count);
  return roots;
}

ComplexNumbers transformed(const ComplexNumbers& x, const ComplexNumbers& roots) {
  ComplexNumbers spectrum(x.size());
  transformInto(spectrum.data(), x.data(), std::ssize(x), 1, roots);
  return spectrum;
}

// Its kernel has tables that long, which the compiler computes.
void checkLength(int64_t length) {
  constexpr int64_t kMaxLength = int64_t{1} << 22;
  require(length <= kMaxLength, "a transform of length ", length, " is over the limit of ",
          withCommas(kMaxLength));
}

Types inferDft(const Op& op) {
  const Type& x = op.operand(0)->type();
  const int64_t length = op.get(attr::length);
  checkLength(length);
  const bool inverse = op.get(attr::inverse), onesided = op.get(attr::onesided);
  require(isFloat(x.dtype) && x.rank() == 3 && length >= 1 &&
              x.shape[1] == (onesided && inverse ? onesidedBins(length) : length) &&
              (onesided ? x.shape[2] == (inverse ? 2 : 1) : x.shape[2] == 1 || x.shape[2] == 2),
          x, " does not fit this transform of length ", length);
  return {{x.dtype,
           {x.shape[0], onesided && !inverse ? onesidedBins(length) : length,
            onesided && inverse ? 1 : 2}}};
}

Tensors evaluateDft(const Op& op, ArrayRef<Tensor> operands) {
  const std::vector<double> in = operands[0].doubles();
  const int64_t length = op.get(attr::length);
  const int64_t given = op.operand(0)->dim(1), parts = op.operand(0)->dim(2);
  // The inverse is the transform of the conjugate, conjugated and scaled.
  const double sign = op.get(attr::inverse) ? -1 : 1;
  const double divisor = sign < 0 ? static_cast<double>(length) : 1;
  const ComplexNumbers roots = rootsOfUnity(length);
  std::vector<double> out;
  for (int64_t row = 0; row < op.result()->dim(0); ++row) {
    ComplexNumbers x(length);
    for (int64_t t = 0; t < given; ++t) {
      const double* element = &in[(row * given + t) * parts];
      x[t] = {element[0], parts == 2 ? sign * element[1] : 0};
    }
    for (int64_t t = given; t < length; ++t) x[t] = std::conj(x[length - t]);
    const ComplexNumbers spectrum = transformed(x, roots);
    for (const auto bin : ArrayRef(spectrum).take_front(op.result()->dim(1))) {
      out.push_back(bin.real() / divisor);
      if (op.result()->dim(2) == 2) out.push_back(sign * bin.imag() / divisor);
    }
  }
  return {Tensor::fromDoubles(op.result()->type(), out)};
}

Types inferStft(const Op& op) {
  const Value *signal = op.operand(0), *window = op.operand(1);
  require(isFloat(signal->dtype()) && signal->rank() == 2 && needAtMost(1, signal->dim(1)) &&
              window->dtype() == signal->dtype() && window->rank() == 1 && window->dim(0) > 0,
          "cannot cut ", signal->type(), " into frames of ", window->type());
  const Ints pads = op.get(attr::pads, {0, 0});
  const Extent most = op.get(attr::reflect) ? signal->dim(1) - 1 : Extent(kMaxElements);
  require(pads.size() == 2 &&
              llvm::all_of(pads, [&](int64_t n) { return n >= 0 && needAtMost(n, most); }),
          "the pads ", bracketed(pads), " do not fit ", signal->type());
  const int64_t step = op.get(attr::step), power = op.get(attr::power);
  const Extent samples = signal->dim(1) + pads[0] + pads[1];
  const int64_t length = window->dim(0);
  checkLength(length);
  require(step >= 1 && step <= kMaxElements, "the step between frames is ", step);
  require(needAtMost(length, samples) && samples.most() <= kMaxElements, "a frame of ", length,
          " does not fit a signal of ", samples);
  require(power >= 0 && power <= 2, "the power must be 1 or 2");
  Type type{signal->dtype(),
            {signal->dim(0), floorOf(samples - length, step) + 1, onesidedBins(length)}};
  if (op.operands().size() == 3) {
    const Value* filters = op.operand(2);
    require(power != 0 && filters->constant() && filters->dtype() == type.dtype &&
                filters->rank() == 2 && filters->dim(0) == type.shape[2],
            "the filters must be a constant matrix for the powers ", type);
    type.shape[2] = filters->dim(1);
  }
  if (power == 0) type.shape.push_back(2);
  return {type};
}

ComplexNumbers frameOf(const Op& op, ArrayRef<double> signal, ArrayRef<double> window,
                       int64_t frame) {
  const int64_t start = frame * op.get(attr::step) - op.get(attr::pads, {0, 0})[0];
  const bool reflects = op.get(attr::reflect);
  const auto samples = std::ssize(signal);
  ComplexNumbers x(window.size());
  for (int64_t t = 0; t < std::ssize(window); ++t) {
    const int64_t at = reflects ? paddedSource("reflect", start + t, samples) : start + t;
    x[t] = (at >= 0 && at < samples ? signal[at] : 0) * window[t];
  }
  return x;
}

Tensors evaluateStft(const Op& op, ArrayRef<Tensor> operands) {
  const std::vector<double> signals = operands[0].doubles(), window = operands[1].doubles();
  const int64_t samples = op.operand(0)->dim(1), frames = op.result()->dim(1);
  const int64_t rows = op.result()->dim(0) * frames, bins = onesidedBins(std::ssize(window));
  const int64_t power = op.get(attr::power);
  const double epsilon = op.get(attr::epsilon, 0);
  const ComplexNumbers roots = rootsOfUnity(std::ssize(window));
  std::vector<double> out;
  for (int64_t row = 0; row < rows; ++row) {
    const ArrayRef<double> signal = ArrayRef(signals).slice(row / frames * samples, samples);
    const ComplexNumbers spectrum = transformed(frameOf(op, signal, window, row % frames), roots);
    for (const auto bin : ArrayRef(spectrum).take_front(bins)) {
      const double squared = std::norm(bin) + epsilon;
      if (power == 0) out.insert(out.end(), {bin.real(), bin.imag()});
      if (power != 0) out.push_back(power == 1 ? std::sqrt(squared) : squared);
    }
  }
  if (operands.size() == 3) {
    std::vector<double> filtered(op.result()->elements());
    multiplyMatrices(out.data(), operands[2].doubles().data(), filtered.data(), rows, bins,
                     op.result()->dim(2));
    out = std::move(filtered);
  }
  return {Tensor::fromDoubles(op.result()->type(), out)};
}

// A Fourier transform takes this many steps for each element.
double sumOfPrimeFactors(int64_t number) {
  double sum = 0;
  for (int64_t factor = 2; factor * factor <= number; ++factor) {
    for (; number % factor == 0; number /= factor) sum += factor;
  }
  return sum + number;
}

double stepsOfDft(const Op& op) {
  return stepsOfOneSweep(op) +
         stepsOver(op.result()->shape()) * sumOfPrimeFactors(op.get(attr::length));
}

double stepsOfStft(const Op& op) {
  const int64_t length = op.operand(1)->dim(0);
  return stepsOfOneSweep(op) +
         stepsOver({op.result()->dim(0), op.result()->dim(1), length}) * sumOfPrimeFactors(length);
}

}  // namespace

const OpDef ops::Dft{.name = "dft",
                     .attrs = {{"length", AttrKind::Int},
                               {"inverse", AttrKind::Int, true},
                               {"onesided", AttrKind::Int, true}},
                     .infer = inferDft,
                     .evaluate = evaluateDft,
                     .steps = stepsOfDft};

const OpDef ops::Stft{.name = "stft",
                      .minOperands = 2,
                      .maxOperands = 3,
                      .attrs = {{"step", AttrKind::Int},
                                {"pads", AttrKind::Ints, true},
                                {"reflect", AttrKind::Int, true},
                                {"power", AttrKind::Int, true},
                                {"epsilon", AttrKind::Real, true}},
                      .infer = inferStft,
                      .evaluate = evaluateStft,
                      .steps = stepsOfStft};

std::complex<double> rootOfUnity(int64_t k, int64_t n) {
  return std::polar(1.0,
                    -2 * std::numbers::pi * static_cast<double>(k % n) / static_cast<double>(n));
}

ComplexNumbers fourierTransform(const ComplexNumbers& x) {
  return transformed(x, rootsOfUnity(std::ssize(x)));
}

std::vector<Band> bandsOf(const Tensor& filters) {
  const int64_t rows = filters.shape()[0], columns = filters.shape()[1];
  std::vector<Band> bands;
  for (int64_t column = 0; column < columns; ++column) {
    int64_t first = 0, last = rows - 1;
    while (last > 0 && filters.doubleAt(last * columns + column) == 0) --last;
    while (first < last && filters.doubleAt(first * columns + column) == 0) ++first;
    bands.push_back({first, last - first + 1});
  }
  return bands;
}

}  // namespace ingot
