// The dot-product tile for AVX2.
#pragma once

#include "pair_panel.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <int Pixels, int Depth, class T>
using Panel = PairPanel<Pixels, Depth, T>;

}  // namespace INGOT_VARIANT
}  // namespace ingot
