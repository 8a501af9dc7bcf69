// Operators that read an image between its pixels.
#include <cmath>

#include "compiler/frontend/building.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/onnx/operators.h"
#include "compiler/onnx/parts/windows.h"
#include "compiler/ops/detection.h"
#include "compiler/ops/indexing.h"

namespace ingot::frontend {
namespace {

struct Sampling {
  std::string mode = "linear", padding = "zeros";
  bool alignCorners = false;
};

struct Tap {
  Expr index;
  std::optional<Expr> weight;
};

// The i32 pixel that stands for a whole-numbered place. For zeros, that is one past the last.
Expr pixelAt(Expr place, Extent size, const Sampling& how) {
  if (how.padding == "zeros") {
    return ((place >= 0) & (place < size)).select(place, place.like(size)).to(DType::I32);
  }
  if (how.padding == "reflection" && size.most() > 1) {
    const Extent period = how.alignCorners ? larger(2 * size - 2, 1) : 2 * size;
    const Expr phase = place - (place / period).apply(ops::Floor) * period;
    place = phase.min(place.like(how.alignCorners ? period : period - 1) - phase);
  }
  return place
      .with(elementwise(place.builder(), ops::Clip, {place, place.like(0), place.like(size - 1)}))
      .to(DType::I32);
}

std::vector<Tap> tapsAt(Expr place, Extent size, const Sampling& how) {
  if (how.mode == "nearest") return {{pixelAt(place.apply(ops::Round), size, how), {}}};
  const Expr low = place.apply(ops::Floor), t = place - low, u = t.like(1) - t;
  const auto at = [&](int offset) { return pixelAt(low + offset, size, how); };
  if (how.mode == "linear") return {{at(0), u}, {at(1), t}};
  constexpr double kA = -0.75;
  const auto near = [&](Expr d) { return (d * (kA + 2) - (kA + 3)) * d * d + 1; };
  return {{at(-1), t * u * u * kA}, {at(0), near(t)}, {at(1), near(u)}, {at(2), u * t * t * kA}};
}

// Reads [batch, channels, space...] at `places`, one [batch, points] for each spatial axis, in
// pixels. Gives [batch, points, channels].
Expr sample(Expr image, ArrayRef<Expr> places, const Sampling& how) {
  Builder& b = image.builder();
  const int64_t rank = image->rank(), space = rank - 2;
  require(space <= 3, "it has more than 3 spatial axes");
  Ints none(rank, 0), after = none;
  std::fill_n(after.begin() + 1, space, how.padding == "zeros");
  const Expr pixels = image.with(pad(b, movedAxis(image, 1, rank - 1), none, after, image.like(0)));
  const Shape strides = stridesOf(pixels->shape().dropBack());
  std::vector<std::vector<Tap>> taps;
  for (int64_t axis = 0; axis < space; ++axis) {
    require(needAtMost(1, image->dim(axis + 2)), "its image is empty");
    taps.push_back(tapsAt(places[axis], image->dim(axis + 2), how));
  }
  const Expr rows = asMatrix(pixels, rank - 1);
  std::optional<Expr> sum;
  forEachIndex(Shape(space, std::ssize(taps[0])), [&](ArrayRef<int64_t> chosen) {
    Expr row = positions(b, image->dim(0), 0, 2, DType::I32) * strides[0];
    std::optional<Expr> weight;
    for (int64_t axis = 0; axis < space; ++axis) {
      const Tap& tap = taps[axis][chosen[axis]];
      row = row + tap.index * strides[axis + 1];
      weight = weight ? *weight * *tap.weight : tap.weight;
    }
    Expr term = gathered(rows, row, 0);
    if (weight) term = term.to((*weight)->dtype()) * withAxis(*weight, 2);
    sum = sum ? *sum + term : term;
  });
  return sum->to(image->dtype());
}

Expr gridSample(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 3), grid = n.input(1, x->rank());
  const int64_t space = x->rank() - 2;
  require(needEqual(grid->dim(-1), space) && needEqual(grid->dim(0), x->dim(0)), "its grid ",
          grid->type(), " does not fit ", x->type());
  Sampling how{n.word("mode", "linear"), n.word("padding_mode", "zeros"), n.flag("align_corners")};
  if (StringRef(how.mode).starts_with("bi")) how.mode.erase(0, 2);
  const Shape points = grid->shape().dropFront().dropBack();
  const Expr flat =
      reshaped(grid.to(workingType(grid->dtype())), {x->dim(0), product(points), space});
  SmallVector<Expr> places;
  for (int64_t axis = 0; axis < space; ++axis) {
    const Expr shifted = picked(flat, 2, space - 1 - axis) + 1;
    const Extent size = x->dim(axis + 2);
    places.push_back(how.alignCorners ? shifted * 0.5 * (size - 1) : (shifted * size - 1) * 0.5);
  }
  return reshaped(movedAxis(sample(x, places, how), 2, 1),
                  joinShapes({{x->dim(0), x->dim(1)}, points}));
}

Expr affineGrid(Node& n) {
  const Expr theta = n.input(0, 3);
  const Shape size = sizesOf(n, 1);
  const int64_t space = theta->dim(1);
  require(
      size.size() == space + 2 && needEqual(size[0], theta->dim(0)) && theta->dim(2) == space + 1,
      "its size ", bracketed(size), " does not fit ", theta->type());
  const bool alignCorners = n.flag("align_corners");
  const auto column = [&](int64_t index) {
    return reshaped(picked(theta, 2, index), joinShapes({{size[0]}, Shape(space, 1), {space}}));
  };
  Expr grid = column(space);
  for (int64_t axis = 0; axis < space; ++axis) {
    const Extent count = size[axis + 2];
    const Expr steps = positions(n.b, count, axis + 1, space + 2, theta->dtype());
    const Expr place = alignCorners ? steps * 2 / larger(count - 1, 1) : (steps * 2 + 1) / count;
    grid = grid + (place - 1) * column(space - 1 - axis);
  }
  return grid;
}

Expr deformableConvolution(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 3), weights = n.input(1, x->rank());
  const Window window = readWindow(n, x->shape(), weights->shape().dropFront(2));
  const int64_t groups = n.positive("group", 1), parts = n.positive("offset_group", 1);
  const int64_t batch = x->dim(0), channels = x->dim(1), space = window.rank();
  require(channels % parts == 0 && weights->dim(1) * groups == channels &&
              weights->dim(0) % groups == 0,
          "its groups do not fit its channels");
  const Shape result = window.resultShape(x->shape(), weights->dim(0));
  const Shape grid = joinShapes({window.taps, window.spatialOf(result)});
  const int64_t taps = product(window.taps),
                pixels = checkedProduct(grid, kMaxTableElements) / taps;
  const Expr offsets = reshaped(n.input(2), {batch * parts, taps, space, pixels});
  SmallVector<Expr> places;
  for (int64_t axis = 0; axis < space; ++axis) {
    Ints steps(2 * space, 0);
    steps[axis] = window.dilations[axis];
    steps[axis + space] = window.strides[axis];
    const Expr usual =
        integers(n.b, {taps, pixels}, stridedOffsets(grid, steps, -window.pads[axis]), x->dtype());
    places.push_back(asMatrix(picked(offsets, 2, axis) + usual, 1));
  }
  const Shape split = joinShapes({{batch * parts, channels / parts}, window.spatialOf(x->shape())});
  Expr columns = sample(reshaped(x, split), places, {});
  if (n.has(4)) columns = columns * reshaped(n.input(4), {batch * parts, taps * pixels, 1});
  const int64_t depth = weights->dim(1) * taps;
  const Expr y = reshaped(times(reshaped(weights, {1, groups, weights->dim(0) / groups, depth}),
                                reshaped(movedAxis(columns, 2, 1), {batch, groups, depth, pixels})),
                          result);
  return n.has(3) ? y.with(biasAdd(n.b, y, n.input(3, 1), 1)) : y;
}

Expr roiAlign(Node& n) {
  const Expr x = n.input(0, 4);
  const bool centered = n.word("coordinate_transformation_mode",
                               n.opset < 16 ? "output_half_pixel" : "half_pixel") == "half_pixel";
  const Expr boxes =
      n.input(1, 2).to(DType::F32) * n.real("spatial_scale", 1) - (centered ? 0.5 : 0);
  const Attrs attrs{{"kind", std::string(n.word("mode", "avg") == "max" ? "max" : "average")},
                    {"size", Ints{n.positive("output_height", 1), n.positive("output_width", 1)}},
                    {"samples", std::max<int64_t>(n.integer("sampling_ratio", 0), 0)},
                    {"least", centered ? -double{INFINITY} : 1.0}};
  return x.with(n.b.create(ops::RoiAlign, {x.to(DType::F32), boxes, n.input(2, 1)}, attrs))
      .to(x->dtype());
}

}  // namespace

Operators samplingOperators() {
  return {
      {"AffineGrid", 2, 2, "align_corners", affineGrid},
      {"DeformConv", 3, 5, "dilations group kernel_shape offset_group pads strides",
       deformableConvolution},
      {"GridSample", 2, 2,
       "align_corners mode=linear|bilinear|nearest|cubic|bicubic "
       "padding_mode=zeros|border|reflection",
       gridSample},
      {"RoiAlign", 3, 3,
       "coordinate_transformation_mode=half_pixel|output_half_pixel mode=avg|max output_height "
       "output_width sampling_ratio spatial_scale",
       roiAlign},
  };
}

}  // namespace ingot::frontend
