// The ops of object detectors. A box is two opposite corners, and all numbers are f32.
#pragma once

#include "compiler/ir/builder.h"

namespace ingot {

namespace ops {
// (boxes [batch, n, 4], scores [batch, classes, n], limit, overlap, threshold) {capacity}. For each
// class, keeps up to `limit` boxes that score above the threshold, best first, unless their
// intersection over union with a kept one is above `overlap`. Gives i64 rows of (batch, class,
// box), then zeros, and their number. Going past the capacity is a fault.
extern const OpDef SuppressBoxes;
// (x [batch, channels, h, w], boxes [n, 4], i64 images [n]) {kind, size, samples, least}: pools
// each box (x0, y0, x1, y1), widened to at least `least` pixels, to `size`; kind is average or max.
// Each bin is sampled on a grid of `samples` a side, or with 0, of about one for each pixel. An
// image out of range or a grid above kMaxRoiSamples is a fault.
extern const OpDef RoiAlign;
}  // namespace ops

constexpr int64_t kMaxRoiSamples = 4096;

}  // namespace ingot
