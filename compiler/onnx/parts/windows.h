// The attributes that convolutions and pools share.
#pragma once

#include "compiler/frontend/walk/node.h"
#include "compiler/ops/window.h"

// For an Operator's list of attributes.
#define INGOT_WINDOW_ATTRS \
  "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER| dilations kernel_shape pads strides"

namespace ingot::frontend {

// Reads strides, dilations, pads and kernel_shape. With weights, `taps` are theirs.
Window explicitWindow(Node& n, int64_t rank, ArrayRef<int64_t> taps = {});
// Those, and auto_pad, for a channels-first input.
Window readWindow(Node& n, const Shape& input, ArrayRef<int64_t> taps = {});

// The convolution of a node with Conv's attributes, without its bias.
Value* importConv(Node& n, Value* x, Value* weights);
// The pool of a node with MaxPool's or AveragePool's attributes; `kind` is max or average.
Value* importPool(Node& n, Value* x, StringRef kind);
// A pool's window, with ceil_mode turned into more padding at the end. `stated` gets the pads
// without that.
Window poolWindow(Node& n, const Shape& input, Ints* stated = nullptr);

}  // namespace ingot::frontend
