// Fourier transforms. A complex number is a last axis of size 2: real part, then imaginary.
#pragma once

#include <complex>

#include "compiler/ir/builder.h"

namespace ingot {

namespace ops {
// {length, inverse?, onesided?}, along axis 1 of [rows, length, 1 or 2]. One-sided, it takes real
// rows to their first length / 2 + 1 bins or, if inverse, such bins to real rows.
extern const OpDef Dft;
// (signal, window, filters?) {step, pads?, reflect?, power?, epsilon?}: real [batch, samples] to
// one-sided [batch, frames, bins, 2]. The two pads read as zero, or as the signal's reflection.
// With power 2 it gives re^2 + im^2 + epsilon as [batch, frames, bins], and with power 1 the root
// of that. Constant filters [bins, bands] then multiply each frame.
extern const OpDef Stft;
}  // namespace ops

inline int64_t onesidedBins(int64_t length) { return length / 2 + 1; }

using ComplexNumbers = std::vector<std::complex<double>>;
// exp(-2 pi i k / n)
std::complex<double> rootOfUnity(int64_t k, int64_t n);
ComplexNumbers fourierTransform(const ComplexNumbers& x);

// The rows of one column of a matrix, from the first that is not zero to the last. Never empty.
struct Band {
  int64_t first, count;
};
std::vector<Band> bandsOf(const Tensor& filters);

}  // namespace ingot
