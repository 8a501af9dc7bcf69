#include "codegen/kernels/general/ring.h"

#include "compiler/ops/ring.h"

namespace ingot {

std::string slotOf(Emitter& e, const Op& ringOp, int64_t ahead) {
  e.include("ring.h");
  return str(instance("slotAt", slotsOf(ringOp), ahead % slotsOf(ringOp)), "(",
             e.pointer(ringOp.operand(1)), " + ", ringOp.get(attr::first), ")");
}

Kernel unrollKernel(const Op& read, const Target& target) {
  const Value *ring = read.operand(0), *result = read.result();
  const int64_t row = ring->elements() / ring->dim(1);
  require(result->elements() == row * result->dim(1), read.describe(), " must read whole rows");
  return {.name = "unroll",
          .cost = static_cast<double>(result->type().bytes()) / (2 * target.lanes),
          .split = {.divisible = false},
          .emit = [=, &read](Emitter& e) {
            e.call(instance("unroll", ring->elements(), result->elements()),
                   {e.pointer(ring),
                    str(slotOf(e, read, 1), " * ", read.get(attr::step) * row, " + ",
                        read.get(attr::starts)[1] * row),
                    e.pointer(result)});
          }};
}

}  // namespace ingot
