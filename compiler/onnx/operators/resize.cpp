// Resize and Upsample, one axis at a time, by tables.
#include <cmath>

#include "compiler/frontend/building.h"
#include "compiler/frontend/walk/known.h"
#include "compiler/frontend/walk/scope.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/onnx/operators.h"
#include "compiler/onnx/parts/open_resize.h"
#include "compiler/ops/window.h"

namespace ingot::frontend {
namespace {

struct ResizedAxis {
  int64_t axis, in, out = 0;
  float scale = 1;
  // The length that the scale asks for, which `out` rounds.
  float length = 0;
  float roiStart = 0, roiEnd = 1;
};

struct OpenAxis {
  int64_t axis;
  Extent out;
  std::optional<float> scale;  // Nothing where it is out / in.
};

// A table holds the places along each axis whose sizes are fixed.
struct ResizedAxes {
  std::vector<ResizedAxis> fixed;
  std::vector<OpenAxis> open;
};

// In float, as exporters and other runtimes compute it: which neighbour is nearest can depend on
// the last bit.
float sourceOf(const ResizeMethod& method, const ResizedAxis& a, int64_t position) {
  const auto x = static_cast<float>(position), in = static_cast<float>(a.in);
  const float halfPixel = (x + 0.5f) / a.scale - 0.5f;
  const StringRef kind = method.coordinates;
  if (kind == "asymmetric") return x / a.scale;
  if (kind == "tf_half_pixel_for_nn") return (x + 0.5f) / a.scale;
  if (kind == "pytorch_half_pixel") return a.out > 1 ? halfPixel : 0;
  if (kind == "align_corners") return a.out > 1 ? x * (in - 1) / (a.length - 1) : 0;
  if (kind == "half_pixel_symmetric") return (in - 1) / 2 + (x - (a.out - 1) / 2.0f) / a.scale;
  if (kind != "tf_crop_and_resize") return halfPixel;
  if (a.out == 1) return 0.5f * (a.roiStart + a.roiEnd) * (in - 1);
  return a.roiStart * (in - 1) + x * (a.roiEnd - a.roiStart) * (in - 1) / (a.length - 1);
}

int64_t clampedIndex(double place, int64_t size) {
  return place > 0 ? static_cast<int64_t>(std::min<double>(place, size - 1)) : 0;
}

Expr resizeNearest(Expr x, const ResizeMethod& method, const ResizedAxis& a) {
  StringRef rounding = method.rounding;
  if (rounding.empty()) rounding = a.scale < 1 ? "ceil" : "floor";
  Ints indices;
  for (int64_t i = 0; i < a.out; ++i) {
    const double source = sourceOf(method, a, i);
    const double nearest = rounding == "floor"               ? std::floor(source)
                           : rounding == "ceil"              ? std::ceil(source)
                           : rounding == "round_prefer_ceil" ? std::floor(source + 0.5)
                                                             : std::ceil(source - 0.5);
    indices.push_back(clampedIndex(nearest, a.in));
  }
  if (a.in == a.out && indices == iota(a.in)) return x;
  return gathered(x, integers(x.builder(), {a.out}, indices, DType::I32), a.axis);
}

double filterWeight(const ResizeMethod& method, double distance) {
  const double d = std::abs(distance), a = method.cubic;
  if (method.mode == "linear") return std::max(1 - d, 0.0);
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? ((a * d - 5 * a) * d + 8 * a) * d - 4 * a : 0;
}

Expr resizeSmooth(Expr x, const ResizeMethod& method, const ResizedAxis& a) {
  const double squeeze = method.antialias ? std::min(a.scale, 1.0f) : 1;
  const double support = (method.mode == "linear" ? 1 : 2) / squeeze;
  const int64_t reach = clampedIndex(std::ceil(support), kMaxElements), taps = 2 * reach;
  checkedProduct({a.out, taps}, kMaxTableElements);
  std::vector<int64_t> indices;
  std::vector<double> weights;
  bool identity = a.in == a.out;
  for (int64_t i = 0; i < a.out; ++i) {
    const double source = sourceOf(method, a, i);
    identity &= source == i;
    double total = 0;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const double place = std::floor(source) - reach + 1 + tap;
      const bool dropped = method.excludeOutside && (place < 0 || place >= a.in);
      indices.push_back(clampedIndex(place, a.in));
      weights.push_back(dropped ? 0 : filterWeight(method, (place - source) * squeeze));
      total += weights.back();
    }
    for (double& weight : llvm::drop_begin(weights, i * taps)) weight /= total != 0 ? total : 1;
  }
  if (identity && squeeze == 1) return x;
  Builder& b = x.builder();
  return x.with(b.create(ops::Resize,
                         {x, integers(b, {a.out, taps}, indices, DType::I32),
                          reals(b, {a.out, taps}, weights, x->dtype())},
                         {{"axis", a.axis}}));
}

Expr fillOutside(Expr x, const ResizeMethod& method, const ResizedAxis& a) {
  Ints inside;
  for (int64_t i = 0; i < a.out; ++i) {
    const float source = sourceOf(method, a, i);
    inside.push_back(source >= 0 && source <= a.in - 1);
  }
  if (!llvm::is_contained(inside, 0)) return x;
  return alongAxis(integers(x.builder(), {a.out}, inside, DType::Bool), a.axis, x->rank())
      .select(x, x.like(method.outside));
}

Expr resizeAxes(Expr input, const ResizeMethod& method, ResizedAxes all) {
  std::vector<ResizedAxis>& axes = all.fixed;
  const bool nearest = method.mode == "nearest";
  Expr x = nearest ? input : input.to(workingType(input->dtype()));
  // Shrinking first and growing last makes for the least work.
  llvm::sort(axes, [](const auto& a, const auto& b) {
    return std::tie(a.scale, b.axis) < std::tie(b.scale, a.axis);
  });
  for (const ResizedAxis& a : axes) {
    require(a.in > 0 || a.out == 0, "axis ", a.axis, " is empty and cannot grow");
    if (a.out == 0) {
      x = sliced(x, a.axis, 0, 0);
    } else {
      x = nearest ? resizeNearest(x, method, a) : resizeSmooth(x, method, a);
    }
  }
  for (const ResizedAxis& a : axes) {
    if (method.coordinates == "tf_crop_and_resize") x = fillOutside(x, method, a);
  }
  for (const OpenAxis& a : llvm::reverse(all.open))
    x = resizeOpenAxis(x, method, a.axis, a.out, a.scale);
  if (!nearest && !isFloat(input->dtype())) x = x.apply(ops::Round);
  return x.to(input->dtype());
}

void applyScale(ResizedAxis& a, double scale) {
  a.scale = static_cast<float>(scale);
  a.length = a.scale * a.in;
  require(scale > 0 && a.length <= kMaxTableElements, "the scale ", shortest(a.scale),
          " is out of range");
  a.out = static_cast<int64_t>(a.length);
}

ResizedAxes byScales(Node& n, const ResizeMethod& method, const Ints& numbers, size_t input,
                     ArrayRef<double> scales) {
  require(scales.size() == numbers.size(), "it needs ", counted(std::ssize(numbers), "scale"));
  ResizedAxes axes;
  for (const auto [axis, scale] : llvm::zip(numbers, scales)) {
    const Extent in = n.input(0)->dim(axis);
    if (in.isFixed()) {
      applyScale(axes.fixed.emplace_back(ResizedAxis{axis, in}), scale);
    } else if (scale != 1) {
      require(method.coordinates != "align_corners" || scale == std::trunc(scale),
              "it cannot align the corners of an open size that it scales by a fraction");
      const Expr length = n.expr(sizeValue(n.b, in)).to(DType::F32) * scale;
      axes.open.push_back({axis, sizeOf(n, length.to(DType::I64), input, {}), scale});
    }
  }
  return axes;
}

ResizedAxes bySizes(Node& n, const Ints& numbers, const Shape& sizes, StringRef policy) {
  require(sizes.size() == numbers.size(), "it needs ", counted(std::ssize(numbers), "size"));
  ResizedAxes axes;
  std::vector<double> scales;
  for (const auto [axis, size] : llvm::zip(numbers, sizes)) {
    const Extent in = n.input(0)->dim(axis);
    if (!in.isFixed() || !size.isFixed()) {
      require(policy == "stretch", "it cannot keep the ratio of sizes that are open");
      if (size != in) axes.open.push_back({axis, size, std::nullopt});
      continue;
    }
    ResizedAxis& a = axes.fixed.emplace_back(ResizedAxis{axis, in});
    a.out = checkedProduct({size}, kMaxTableElements);
    a.length = static_cast<float>(a.out);
    a.scale = a.in ? a.length / a.in : 1;
    scales.push_back(a.scale);
  }
  if (policy == "stretch") return axes;
  for (ResizedAxis& a : axes.fixed) {
    applyScale(a, policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales));
    a.out = std::lround(a.length);
  }
  return axes;
}

void applyRegion(std::vector<ResizedAxis>& axes, const Ints& numbers, ArrayRef<double> roi) {
  require(roi.size() == 2 * numbers.size(), "its region needs ", 2 * numbers.size(), " numbers");
  for (const auto [axis, start, end] : llvm::zip(numbers, roi, roi.drop_front(numbers.size()))) {
    const auto own = std::ranges::find(axes, axis, &ResizedAxis::axis);
    if (own == axes.end()) {
      require(start == 0 && end == 1, "it cannot crop along an axis whose size is open");
    } else {
      own->roiStart = static_cast<float>(start), own->roiEnd = static_cast<float>(end);
    }
  }
}

// Also Resize in opset 10.
Expr upsample(Node& n) {
  const Expr x = n.input(0);
  const std::vector<double> scales = n.opset < 9 ? n.reals("scales") : n.constant(1).doubles();
  const std::string mode = n.word("mode", "nearest");
  const ResizeMethod method{mode == "bilinear" ? "linear" : mode, "asymmetric", ""};
  return resizeAxes(x, method, byScales(n, method, iota(x->rank()), 1, scales));
}

// ONNX's tests interpolate by a scale even where the length that it gives is rounded. PyTorch, and
// ONNX Runtime, under which its quantizer calibrates, align the corners of the rounded length, and
// copy a tensor whose shape stays.
void settleLengths(Node& n, const ResizeMethod& method, ResizedAxes& all) {
  std::vector<ResizedAxis>& axes = all.fixed;
  const bool keepsShape =
      all.open.empty() && llvm::all_of(axes, [](const ResizedAxis& a) { return a.in == a.out; });
  const auto isRounded = [](const ResizedAxis& a) { return a.length != a.out; };
  if (method.coordinates == "tf_crop_and_resize" || llvm::none_of(axes, isRounded) ||
      (!keepsShape && method.coordinates != "align_corners")) {
    return;
  }
  const Session& session = n.scope().session();
  const std::optional<bool> chosen = session.options.roundsResizeLengths;
  const bool rounds =
      chosen.value_or(llvm::is_contained({"pytorch", "onnx.quantize"}, session.model.producer));
  if (!chosen && !rounds) {
    n.note(
        "has scales that give a fractional length, which is used as the standard says; for the "
        "result of PyTorch and ONNX Runtime add --resize-lengths rounded");
  }
  if (!rounds) return;
  for (ResizedAxis& a : axes) a.length = static_cast<float>(a.out);
  if (keepsShape) axes.clear();
}

// By its formula tf_half_pixel_for_nn would shift an axis of scale 1, such as the channels.
void skipUnscaledAxes(Node& n, const ResizeMethod& method, std::vector<ResizedAxis>& axes) {
  const auto isShifted = [](const ResizedAxis& a) { return a.scale == 1 && a.in > 1; };
  const bool roundsBack = method.mode == "nearest" && StringRef(method.rounding).ends_with("floor");
  if (method.coordinates != "tf_half_pixel_for_nn" || roundsBack ||
      llvm::none_of(axes, isShifted) || keepsFault(n, "shifts the axes that it does not scale")) {
    return;
  }
  llvm::erase_if(axes, isShifted);
}

Expr resize(Node& n) {
  if (n.opset < 11) return upsample(n);
  const Expr x = n.input(0);
  const ResizeMethod method{n.word("mode", "nearest"),
                            n.word("coordinate_transformation_mode", "half_pixel"),
                            n.word("nearest_mode", "round_prefer_floor"),
                            n.real("cubic_coeff_a", -0.75),
                            n.real("extrapolation_value", 0),
                            n.flag("antialias"),
                            n.flag("exclude_outside")};
  const Ints numbers = normalizeAxes(n.ints("axes", iota(x->rank())), x->rank());
  const auto given = [&](size_t index) { return n.has(index) && n.input(index)->elements() > 0; };
  require(given(2) != given(3), "it needs either scales or sizes");
  const std::string policy = n.word("keep_aspect_ratio_policy", "stretch");
  ResizedAxes axes = given(2) ? byScales(n, method, numbers, 2, n.constant(2).doubles())
                              : bySizes(n, numbers, sizesOf(n, 3), policy);
  if (method.coordinates == "tf_crop_and_resize" && given(1))
    applyRegion(axes.fixed, numbers, n.constant(1).doubles());
  settleLengths(n, method, axes);
  skipUnscaledAxes(n, method, axes.fixed);
  return resizeAxes(x, method, axes);
}

}  // namespace

Operators resizeOperators() {
  return {
      {"Resize", 1, 4,
       "antialias axes cubic_coeff_a exclude_outside extrapolation_value mode=nearest|linear|cubic "
       "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|"
       "align_corners|asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize "
       "keep_aspect_ratio_policy=stretch|not_larger|not_smaller "
       "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil",
       resize},
      {"Upsample", 1, 2, "mode=nearest|linear|bilinear scales", upsample},
  };
}

}  // namespace ingot::frontend
