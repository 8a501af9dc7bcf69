#include "compiler/ops/camera.h"

#include <cmath>

namespace ingot {
namespace {

using Colour = std::array<int64_t, 3>;

bool isYuv(StringRef format) { return !format.starts_with("rgb"); }

Types inferReadRows(const Op& op) {
  const Value* x = op.operand(0);
  require(!x->producer() && !x->constant() && x->rank() >= 3 && x->type().isFixed() &&
              x->dim(0) == 1 && x->elements() > 0,
          "only an input of a fixed size [1, rows, ..., channels] can come by rows, not ",
          x->type());
  return {x->type()};
}

Types inferDecodePixels(const Op& op) {
  Type type = op.operand(0)->type();
  const StringRef format = op.get(attr::kind);
  require(llvm::is_contained(kPixelFormats, format), quote(format), " is no pixel format");
  require(type.dtype == DType::U8 && type.rank() >= 2 && type.isFixed() && type.shape.back() == 2,
          type, " does not hold pixels of two bytes");
  require(!isYuv(format) || type.shape.end()[-2] % 2 == 0, format, " needs an even width");
  type.shape.back() = op.get(attr::count);
  require(type.shape.back() == 1 || type.shape.back() == 3, "a pixel has 1 or 3 channels, not ",
          type.shape.back());
  return {type};
}

// The coefficients are whole 256ths, and a tie goes up.
int64_t mixed(int64_t base, int64_t parts) {
  return std::clamp<int64_t>(base + std::llround(std::floor(parts / 256.0 + 0.5)), 0, 255);
}

// The highest bits repeat below, so that white stays white.
Colour fromRgb565(int64_t word) {
  const int64_t red = word / 2048, green = word / 32 % 64, blue = word % 32;
  return {red * 8 + red / 4, green * 4 + green / 16, blue * 8 + blue / 4};
}

Colour fromYuv(int64_t y, int64_t u, int64_t v) {
  return {mixed(y, 359 * v), mixed(y, -88 * u - 183 * v), mixed(y, 454 * u)};
}

Tensors evaluateDecodePixels(const Op& op, ArrayRef<Tensor> operands) {
  const StringRef format = op.get(attr::kind);
  const std::vector<int64_t> x = operands[0].ints();
  const size_t first = format == "rgb565" || format == "yuyv" ? 0 : 1, second = 1 - first;
  std::vector<int64_t> result;
  for (size_t at = 0; at < x.size(); at += 2) {
    const size_t pair = at / 4 * 4 + second;
    const Colour colour = isYuv(format) ? fromYuv(x[at + first], x[pair] - 128, x[pair + 2] - 128)
                                        : fromRgb565(x[at + first] + 256 * x[at + second]);
    if (op.get(attr::count) == 3) {
      llvm::append_range(result, colour);
    } else {
      result.push_back(isYuv(format) ? x[at + first]
                                     : mixed(0, 77 * colour[0] + 150 * colour[1] + 29 * colour[2]));
    }
  }
  return {Tensor::fromInts(op.result()->type(), result)};
}

}  // namespace

const OpDef ops::ReadRows{
    .name = "read_rows",
    .infer = inferReadRows,
    .evaluate = [](const Op&, ArrayRef<Tensor> operands) { return operands.vec(); },
    .folds = false};

const OpDef ops::DecodePixels{.name = "decode_pixels",
                              .attrs = {{"kind", AttrKind::Word}, {"count", AttrKind::Int}},
                              .infer = inferDecodePixels,
                              .evaluate = evaluateDecodePixels};

std::optional<size_t> inputReadByRows(const Graph& graph) {
  std::optional<size_t> found;
  for (const auto [index, input] : llvm::enumerate(graph.inputs())) {
    if (!input->soleUser() || !input->soleUser()->is(ops::ReadRows)) continue;
    require(!found, "only one input can come by rows");
    found = index;
  }
  return found;
}

}  // namespace ingot
