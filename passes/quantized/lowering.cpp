#include "passes/quantized/lowering.h"

#include <cmath>

#include "compiler/ops/movement.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/window.h"

namespace ingot::quantized {

std::optional<Source> sourceOf(const Value* real) {
  const Op* op = real->producer(ops::Dequantize);
  if (!op || op->operand(0)->dtype() != DType::I8) return std::nullopt;
  const std::optional<Destination> form = destinationOf(*op);
  if (!form) return std::nullopt;
  return Source{op->operand(0), form->scale, form->rescale.zero};
}

std::optional<Destination> destinationOf(const Op& quantize) {
  const std::optional<double> scale = quantize.operand(1)->splat();
  const std::optional<double> zero = quantize.operand(2)->splat();
  const DType dtype = quantize.operand(2)->dtype();
  if (!isByte(dtype) || !scale || !zero || !(*scale > 0) || std::isinf(*scale)) return std::nullopt;
  return Destination{*scale,
                     {.zero = std::lround(*zero) - (dtype == DType::U8 ? 128 : 0)},
                     Quantizing::of(quantize)};
}

bool movesElements(const Op& op) {
  if (op.is(ops::Pool)) return op.get(attr::kind) == "max";
  if (op.is(ops::Reduce))
    return op.get(attr::kind) == "max" && op.operand(0)->elements().least() > 0;
  if (op.is(ops::Pad)) return op.operands().size() == 1;
  return op.is(ops::Reshape) || op.is(ops::Transpose) || op.is(ops::Slice) || op.is(ops::Gather) ||
         op.is(ops::Broadcast) || op.is(ops::DepthToSpace) || op.is(ops::SpaceToDepth);
}

}  // namespace ingot::quantized
