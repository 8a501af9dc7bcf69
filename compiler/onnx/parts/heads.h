// What the operators of attention share.
#pragma once

#include "compiler/frontend/walk/node.h"

namespace ingot::frontend {

// Of [batch, heads, rows, depth] by [batch, fewer heads, depth, columns]. The heads that share a
// matrix are taken as more rows, so nothing is repeated.
Expr groupedProduct(Expr perQuery, Expr shared);

// The rotary embedding of the first `turned` elements along the last of x's four axes. The tables
// have a number for each pair.
Expr rotated(Node& n, Expr x, Expr cos, Expr sin, int64_t turned, bool interleaved);

}  // namespace ingot::frontend
