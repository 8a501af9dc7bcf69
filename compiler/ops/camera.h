// An image as a camera gives it.
#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

namespace ops {
// (input): gives it. Generated code asks the caller for each row along axis 1 of [1, rows, ...].
extern const OpDef ReadRows;
// (x) {kind, count}: u8 [..., width, 2] in one of kPixelFormats to `count` channels: red, green and
// blue, or their luma alone. YUV is BT.601's with the full range, as in JPEG.
extern const OpDef DecodePixels;
}  // namespace ops

constexpr StringRef kPixelFormats[] = {"rgb565", "rgb565be", "yuyv", "uyvy"};

// The position of the input that a read_rows takes, if any.
std::optional<size_t> inputReadByRows(const Graph& graph);

}  // namespace ingot
