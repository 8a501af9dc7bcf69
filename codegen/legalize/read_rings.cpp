// Lets convolutions and pools read a ring where it lies. The planner unrolls it for other layers.
#include "codegen/layer/forms.h"
#include "codegen/legalize/passes.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/ring.h"
#include "compiler/ops/window.h"
#include "passes/rewrite/rewriter.h"

namespace ingot {
namespace {

// The kernel takes the ring as a tall image, of which each call computes the rows of one slot.
bool canTakeRing(const Layer& layer, int64_t step, const Target& target) {
  const bool isImageWindow = isFloatConv(layer) || isFloatPool(layer) || isIntegerPool(layer) ||
                             (layer.is(ops::Conv) && isIntegerProduct(layer));
  if (!isImageWindow || layer.prologue || isHandedOff(layer, target.accelerator) ||
      (layer.is(ops::Conv) && !layer.input(1)->constant()))
    return false;
  const Window window = Window::of(*layer.anchor);
  const Value* output = layer.output();
  const bool keepsPace = output->dim(1) == 1 || output->dim(1) * window.strides[0] == step;
  // An operand with the output's pixels wraps around with it, which others with rows could not.
  const auto wraps = [&](const Value* x) {
    return x->rank() != output->rank() || x->dim(1) == 1 ||
           x->shape().dropBack() == output->shape().dropBack();
  };
  const auto otherOperandsWrap = llvm::all_of(layer.epilogue, [&](const Op* op) {
    return llvm::all_of(op->operands(), wraps) &&
           (!op->has(attr::axis) || op->get(attr::axis) == output->rank() - 1);
  });
  return keepsPace && otherOperandsWrap && window.pads[0] == 0 && window.pads[window.rank()] == 0 &&
         llvm::count(layer.op->operands(), layer.input()) == 1 &&
         (!layer.op->is(ops::Fused) || layer.anchor->operand(0)->soleUser());
}

void readInPlace(Op& op, const Target& target) {
  const Layer layer(op);
  if (!layer.is(ops::Conv) && !layer.is(ops::Pool)) return;
  const Value* input = layer.input();
  // Kernels take some of the channels of an image that is one pixel wide.
  const Op* cut = input->producer(ops::Slice);
  if (cut &&
      (cut->has(attr::steps) || product(cut->operand(0)->shape().dropFront(2).dropBack()) != 1))
    return;
  const Op* read = (cut ? cut->operand(0) : input)->producer(ops::ReadRing);
  if (!read || !canTakeRing(layer, read->get(attr::step), target)) return;
  Attrs attrs = read->attrs();
  Shape starts = read->get(attr::starts);
  for (auto [axis, start] : llvm::enumerate(starts))
    start += cut ? cut->get(attr::starts)[axis] : Extent(0);
  attrs.set(attr::starts, starts);
  attrs.set(attr::sizes, input->shape());
  attrs.set(attr::inPlace, 1);
  op.setOperand(llvm::find(op.operands(), input) - op.operands().begin(),
                Builder(op).create(ops::ReadRing, read->operands(), attrs));
}

}  // namespace

void readRings(Graph& graph, PassContext& context) {
  for (Op* op : snapshot(graph)) readInPlace(*op, context.target);
  graph.eraseDeadCode();
}

}  // namespace ingot
