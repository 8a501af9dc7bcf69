#include "compiler/ops/matrix_product.h"

// Fixed blocking gives the same order of sums, and so the same bytes, on every machine.
#define EIGEN_NO_CPUID
#include <Eigen/Core>
#include <algorithm>

namespace ingot {
namespace {

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class T>
using MappedMatrix = Eigen::Map<const Matrix<T>>;

// An empty operand is a null pointer, which Eigen would add offsets to.
template <class T>
bool zeroedIfEmpty(T* out, int64_t m, int64_t k, int64_t n) {
  if (m > 0 && k > 0 && n > 0) return false;
  std::fill_n(out, m * n, T{});
  return true;
}

}  // namespace

void multiplyMatrices(const double* left, const double* right, double* out, int64_t m, int64_t k,
                      int64_t n) {
  if (zeroedIfEmpty(out, m, k, n)) return;
  Eigen::Map<Matrix<double>>(out, m, n).noalias() =
      MappedMatrix<double>(left, m, k) * MappedMatrix<double>(right, k, n);
}

void multiplyMatrices(const int64_t* left, const int64_t* right, int64_t* out, int64_t m, int64_t k,
                      int64_t n) {
  if (zeroedIfEmpty(out, m, k, n)) return;
  const MappedMatrix<uint64_t> a(reinterpret_cast<const uint64_t*>(left), m, k);
  const MappedMatrix<uint64_t> b(reinterpret_cast<const uint64_t*>(right), k, n);
  Eigen::Map<Matrix<uint64_t>>(reinterpret_cast<uint64_t*>(out), m, n) = a.lazyProduct(b);
}

}  // namespace ingot
