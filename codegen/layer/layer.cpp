#include "codegen/layer/layer.h"

#include "compiler/ops/elementwise.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/interpolate.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/ring.h"
#include "compiler/ops/sizes.h"
#include "compiler/ops/state.h"

namespace ingot {

Layer::Layer(const Op& op) : op(&op) {
  if (op.is(ops::Fused)) {
    for (const Op& member : op.region().ops()) epilogue.push_back(&member);
  } else {
    epilogue.push_back(&op);
  }
  if (epilogue.size() > 1 && canLead(*epilogue[0], *epilogue[1])) {
    prologue = epilogue.front();
    epilogue.erase(epilogue.begin());
  }
  if (!isPointwise(*epilogue.front())) {
    anchor = epilogue.front();
    epilogue.erase(epilogue.begin());
  }
}

const Value* Layer::outer(const Value* value) const {
  if (!op->is(ops::Fused)) return value;
  const ArrayRef<Value*> inputs = op->region().inputs();
  const auto* found = llvm::find(inputs, value);
  return found == inputs.end() ? value : op->operand(found - inputs.begin());
}

const Value* Layer::input(size_t index) const {
  if (prologue && index == 0) return outer(prologue->operand(0));
  return index < anchor->operands().size() ? outer(anchor->operand(index)) : nullptr;
}

Shape Layer::needed() const {
  // Every layer asks, so following a long chain to its end would take quadratic time.
  constexpr int kFarthestShrink = 16;
  const Value* value = output();
  const Op* user = value->soleUser();
  for (int distance = 0; distance < kFarthestShrink && user && keepsPositions(*user) &&
                         user->result()->shape() == value->shape();
       ++distance) {
    value = user->result();
    user = value->soleUser();
  }
  return user && user->is(ops::Shrink) ? user->result()->shape() : value->shape();
}

bool isMovement(const Op& op) {
  using namespace ops;
  return op.isOneOf({&Reshape, &Transpose, &Broadcast, &Slice, &Concat, &Enlarge, &Shrink,
                     &AppendState}) ||
         isStateOp(op) || isRingOp(op);
}

bool keepsPositions(const Op& op) {
  using namespace ops;
  if (op.is(Fused)) return llvm::all_of(op.region().ops(), isPointwise);
  return isPointwise(op) || op.isOneOf({&Quantize, &Dequantize, &Requantize, &ScaledAdd, &ScaledMul,
                                        &Lookup, &Interpolate});
}

}  // namespace ingot
