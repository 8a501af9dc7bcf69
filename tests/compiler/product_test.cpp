#include "compiler/ops/matrix_product.h"

#include <gtest/gtest.h>

#include <vector>

namespace ingot {
namespace {

template <class T>
std::vector<T> productOfNothing() {
  std::vector<T> out(6, 1);
  multiplyMatrices(nullptr, nullptr, out.data(), 2, 0, 3);
  return out;
}

TEST(Product, AnEmptySumIsZero) {
  EXPECT_EQ(productOfNothing<double>(), std::vector<double>(6));
  EXPECT_EQ(productOfNothing<int64_t>(), std::vector<int64_t>(6));
}

}  // namespace
}  // namespace ingot
