// Elements of any type, one for each lane of a vector.
#pragma once

#include "../isa/vec.h"
#include "../scalar.h"

namespace ingot {
inline namespace INGOT_VARIANT {

template <class T>
struct Lanes {
  T at[kLanes];
};

INGOT_INLINE Lanes<float> lanesOf(Vec x) {
  Lanes<float> lanes;
  store(lanes.at, x);
  return lanes;
}

template <int N, class Element>
INGOT_INLINE auto byLane(Element element) {
  Lanes<decltype(element(0))> lanes = {};
  INGOT_UNROLL
  for (int i = 0; i < N; ++i) lanes.at[i] = element(i);
  return lanes;
}

INGOT_INLINE Lanes<bool> lanesOf(Mask mask) {
  const Lanes<float> ones = lanesOf(select(mask, splat(1), splat(0)));
  return byLane<kLanes>([&](int i) INGOT_LAMBDA { return ones.at[i] > 0; });
}

INGOT_INLINE Mask maskOf(const Lanes<bool>& lanes) {
  const auto ones = byLane<kLanes>([&](int i) INGOT_LAMBDA { return lanes.at[i] ? 1.0f : 0.0f; });
  return less(splat(0), load(ones.at));
}

}  // namespace INGOT_VARIANT
}  // namespace ingot
