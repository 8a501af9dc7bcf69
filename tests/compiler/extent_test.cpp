#include "compiler/ir/extent.h"

#include <gtest/gtest.h>

namespace ingot {
namespace {

TEST(Extents, DoNotNegateTheLeastInteger) {
  EXPECT_THROW(exactQuotientOf(INT64_MIN, 1), Error);
  EXPECT_EQ(exactQuotientOf(INT64_MIN + 1, 1), Extent(INT64_MIN + 1));
}

}  // namespace
}  // namespace ingot
