#include "compiler/onnx/parts/windows.h"

#include <cmath>

namespace ingot::frontend {
namespace {

Ints readSizes(Node& n, StringRef name, const Ints& fallback, int64_t least) {
  Ints sizes = n.ints(name, fallback);
  if (sizes.empty()) sizes = fallback;
  require(sizes.size() == fallback.size(), "attribute '", name, "' has ",
          counted(std::ssize(sizes), "number"), ", not ", fallback.size());
  for (const int64_t size : sizes) {
    require(size >= least && size <= kMaxElements, "attribute '", name, "' holds ", size,
            ", which is not from ", least, " to ", kMaxElements);
  }
  return sizes;
}

// Before and after, for auto_pad. With a stride they depend on the size.
std::pair<Extent, Extent> automaticPads(StringRef mode, const Window& window, int64_t i,
                                        Extent size) {
  const Extent total = mode == "VALID" ? Extent(0) : window.paddingToKeep(i, size);
  const Extent before = mode == "SAME_LOWER" ? total - floorOf(total, 2) : floorOf(total, 2);
  return {before, total - before};
}

// The padding at the end under ceil_mode, where `filled` positions and the padding `after` are
// there. No window starts in that padding.
Extent padForCeiling(const Window& window, int64_t i, Extent filled, Extent after) {
  const Extent stride = window.strides[i];
  const Extent steps = smaller(ceilingOf(larger(filled + after - window.span(i), 0), stride),
                               floorOf(filled - 1, stride));
  return larger(steps * stride + window.span(i) - filled, 0);
}

// Where open sizes decide the padding, gives the input with that padding, and a window without any.
std::pair<Value*, Window> withOpenPadding(Node& n, Value* x, ArrayRef<int64_t> taps,
                                          double filler) {
  const int64_t rank = x->rank() - 2;
  Window window = explicitWindow(n, rank, taps);
  const std::string mode = n.word("auto_pad", "");
  Shape before(x->rank(), 0), after = before;
  for (int64_t i = 0; i < rank; ++i) {
    const Extent size = x->dim(i + 2);
    std::tie(before[i + 2], after[i + 2]) =
        mode.empty() || mode == "NOTSET"
            ? std::pair<Extent, Extent>(window.pads[i], window.pads[i + rank])
            : automaticPads(mode, window, i, size);
    if (!n.flag("ceil_mode")) continue;
    after[i + 2] = padForCeiling(window, i, before[i + 2] + size, after[i + 2]);
  }
  window.pads.assign(2 * rank, 0);
  return {pad(n.b, x, before, after, n.b.scalar(x->dtype(), filler)), window};
}

bool padsToSame(Node& n) { return n.word("auto_pad", "").starts_with("SAME"); }

bool hasOpenPadding(Node& n, const Value* x) {
  const bool follows = padsToSame(n) || n.flag("ceil_mode");
  return follows && x->rank() >= 3 && !x->shape().dropFront(2).isFixed() &&
         llvm::any_of(n.ints("strides", {}), [](int64_t stride) { return stride != 1; });
}

}  // namespace

Window explicitWindow(Node& n, int64_t rank, ArrayRef<int64_t> taps) {
  require(!taps.empty() || n.hasAttr("kernel_shape"), "attribute 'kernel_shape' is missing");
  require(taps.empty() || std::ssize(taps) == rank, "its weights have the taps ", bracketed(taps),
          ", which do not fit an input of rank ", rank + 2);
  Window window;
  window.taps = readSizes(n, "kernel_shape", taps.empty() ? Ints(rank, 0) : Ints(taps), 1);
  require(taps.empty() || ArrayRef(window.taps) == taps, "its kernel_shape ",
          bracketed(window.taps), " is not that of its weights, ", bracketed(taps));
  window.strides = readSizes(n, "strides", Ints(rank, 1), 1);
  window.dilations = readSizes(n, "dilations", Ints(rank, 1), 1);
  window.pads = readSizes(n, "pads", Ints(2 * rank, 0), 0);
  for (int64_t i = 0; i < rank; ++i) {
    require(window.span(i) <= kMaxElements, "its window is too large");
  }
  return window;
}

Window readWindow(Node& n, const Shape& input, ArrayRef<int64_t> taps) {
  require(input.size() >= 3, "its input ", bracketed(input), " has no spatial axis");
  const int64_t rank = std::ssize(input) - 2;
  Window window = explicitWindow(n, rank, taps);
  const std::string mode = n.word("auto_pad", "");
  if (mode.empty() || mode == "NOTSET") return window;
  for (int64_t i = 0; i < rank; ++i) {
    const auto [before, after] = automaticPads(mode, window, i, input[i + 2]);
    window.pads[i] = before;
    window.pads[i + rank] = after;
  }
  return window;
}

Value* importConv(Node& n, Value* x, Value* weights) {
  require(x->rank() >= 3 && weights->rank() == x->rank(), "its weights ", weights->type(),
          " do not fit its input ", x->type());
  const Ints taps = weights->shape().dropFront(2);
  Window window;
  if (hasOpenPadding(n, x)) {
    std::tie(x, window) = withOpenPadding(n, x, taps, 0);
  } else {
    window = readWindow(n, x->shape(), taps);
  }
  return conv(n.b, x, weights, window, n.positive("group", 1));
}

Window poolWindow(Node& n, const Shape& input, Ints* stated) {
  Window window = readWindow(n, input);
  if (stated) *stated = window.pads;
  if (!n.flag("ceil_mode")) return window;
  for (int64_t i = 0; i < window.rank(); ++i) {
    if (!input[i + 2].isFixed() && window.strides[i] == 1) continue;
    const int64_t stride = window.strides[i], filled = window.pads[i] + input[i + 2];
    int64_t& after = window.pads[i + window.rank()];
    int64_t lastStart = roundUp(std::max<int64_t>(filled + after - window.span(i), 0), stride);
    // No window starts in the padding at the end.
    if (lastStart >= filled) lastStart -= stride;
    after = std::max<int64_t>(lastStart + window.span(i) - filled, 0);
    if (stated) (*stated)[i + window.rank()] = std::min((*stated)[i + window.rank()], after);
  }
  return window;
}

Value* importPool(Node& n, Value* x, StringRef kind) {
  if (hasOpenPadding(n, x) && isFloat(x->dtype())) {
    const auto pooled = [&](Value* input) {
      const auto [padded, window] = withOpenPadding(n, input, {}, kind == "max" ? -INFINITY : 0);
      return n.expr(pool(n.b, padded, kind, window));
    };
    const bool countsPads = kind == "average" && n.flag("count_include_pad");
    // Under SAME, ceil_mode adds nothing.
    const bool overhangs = n.flag("ceil_mode") && !padsToSame(n);
    if (kind == "max" || (countsPads && !overhangs)) return pooled(x);
    const bool isPadded =
        llvm::any_of(n.ints("pads", {}), [](int64_t amount) { return amount != 0; });
    if (!countsPads || !isPadded)
      return pooled(x) /
             pooled(filled(n.b, {x->dtype(), joinShapes({{1, 1}, x->shape().dropFront(2)})}, 1));
  }
  Ints stated;
  const Window window = poolWindow(n, x->shape(), &stated);
  if (kind != "average" || !n.flag("count_include_pad")) stated.clear();
  return pool(n.b, x, kind, window, stated);
}

}  // namespace ingot::frontend
