// The matrix product under the reference convolution and matmul. It keeps Eigen in one file.
#pragma once

#include <cstdint>

namespace ingot {

// out[m, n] = left[m, k] * right[k, n], all row-major. Integers wrap.
void multiplyMatrices(const double* left, const double* right, double* out, int64_t m, int64_t k,
                      int64_t n);
void multiplyMatrices(const int64_t* left, const int64_t* right, int64_t* out, int64_t m, int64_t k,
                      int64_t n);

}  // namespace ingot
