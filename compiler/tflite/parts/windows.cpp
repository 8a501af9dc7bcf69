#include "compiler/tflite/parts/windows.h"

namespace ingot::tflite {

Window windowOf(Node& n, const Shape& input, ArrayRef<int64_t> taps) {
  const int64_t rank = std::ssize(taps);
  require(input.size() == rank + 2 && checkedProduct(taps) > 0, "a window of ", bracketed(taps),
          " does not fit ", bracketed(input));
  const std::string padding = n.word("padding", "SAME");
  require(padding == "SAME" || padding == "VALID", "it has the unknown padding ", padding);
  Window window{Ints(taps), {}, {}, Ints(2 * rank, 0), /*channelsLast=*/true};
  for (int64_t i = 0; i < rank; ++i) {
    const char axis = StringRef("dhw").take_back(rank)[i];
    const int64_t stride = n.positive(str("stride_", axis));
    window.strides.push_back(stride);
    window.dilations.push_back(n.positive(str("dilation_", axis, "_factor"), 1));
    require(window.span(i) <= kMaxElements, "its window is too large");
    if (padding == "VALID") continue;
    const int64_t total = window.paddingToKeep(i, input[i + 1]);
    window.pads[i] = total / 2;
    window.pads[i + rank] = total - total / 2;
  }
  return window;
}

}  // namespace ingot::tflite
