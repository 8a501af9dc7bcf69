// Decision trees.
#pragma once

#include "core.h"

namespace ingot {
inline namespace INGOT_VARIANT {

// A branch is (2 * feature + whether NaN goes low, low, high), and a negative node is ~leaf.
template <int Rows, int Features, int Trees, class T, class Node>
INGOT_KERNEL void walkTrees(const T* in, const Node* roots, const Node* branches,
                            const T* thresholds, int32_t* leaves) {
  for (ptrdiff_t row = 0; row < Rows; ++row) {
    for (int tree = 0; tree < Trees; ++tree) {
      ptrdiff_t node = read(roots + tree);
      while (node >= 0) {
        const int test = read(branches + 3 * node);
        const T x = read(in + row * Features + (test >> 1));
        const bool low = (x <= read(thresholds + node)) | ((x != x) & ((test & 1) != 0));
        node = read(branches + 3 * node + 2 - low);
      }
      write(leaves + row * Trees + tree, static_cast<int32_t>(~node));
    }
  }
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
