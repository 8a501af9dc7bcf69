// The versions of how a model becomes layers and stored weights. See
// docs/reference/compatibility.md.
#pragma once

#include <cstdint>

namespace ingot {

enum class Packing : uint8_t { V1 = 1, V2 = 2 };
constexpr Packing kNewestPacking = Packing::V2;

// The packings that a rewrite or a kernel belongs to, inclusive.
struct Packings {
  Packing first = Packing::V1, last = kNewestPacking;

  constexpr bool contains(Packing packing) const { return first <= packing && packing <= last; }
};
constexpr Packings kSincePacking2{.first = Packing::V2};
constexpr Packings kOnlyPacking1{.last = Packing::V1};

}  // namespace ingot
