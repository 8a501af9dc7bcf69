#include "passes/quantized/lowering.h"

#include <cmath>

#include "compiler/ops/movement.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/window.h"

namespace ingot::quantized {

std::optional<Scaled> scaledOf(const Value* real, Packing packing) {
  const Op* op = real->producer(ops::Dequantize);
  if (!op || !isQuantizedType(op->operand(0)->dtype())) return std::nullopt;
  const std::optional<Destination> form = destinationOf(*op, packing);
  if (!form) return std::nullopt;
  return Scaled{op->operand(0), form->scale, form->rescale.zero};
}

std::optional<Destination> destinationOf(const Op& quantize, Packing packing) {
  const std::optional<double> scale = quantize.operand(1)->splat();
  const std::optional<double> zero = quantize.operand(2)->splat();
  const DType given = quantize.operand(2)->dtype();
  const bool isShort = isInt(given) && bitsOf(given) == 16 && kSincePacking2.contains(packing);
  if (!(isByte(given) || isShort) || !scale || !zero || !(*scale > 0) || std::isinf(*scale))
    return std::nullopt;
  const DType dtype = isShort ? DType::I16 : DType::I8;
  return Destination{*scale,
                     Rescale::to(dtype, std::lround(*zero) - lowestOf(given) + lowestOf(dtype)),
                     Quantizing::of(quantize)};
}

double reachOf(const Scaled& x) {
  return static_cast<double>(
      std::max(x.zero - lowestOf(x.integers->dtype()), highestOf(x.integers->dtype()) - x.zero));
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
