#include "codegen/write/state.h"

#include "codegen/kernels/general/open_copy.h"
#include "codegen/kernels/general/state.h"
#include "codegen/text/names.h"
#include "codegen/write/step_emitter.h"
#include "compiler/ops/state.h"

namespace ingot {
namespace {

using EmitWrite = void(Emitter&, const Op&, StringRef);

std::string addressOf(const StateSlot& slot) {
  return typedPointer(slot.room.dtype, "context->state", str(slot.offset));
}

// For statements on the state, which are no step of the plan.
std::string writeWithoutLayer(Unit& unit, const Plan& plan, const Op& op, Needs& needs,
                              std::function<void(Emitter&)> emit) {
  needs.names.insert("context");
  const Kernel kernel{.name = "state", .split = {.divisible = false}, .emit = std::move(emit)};
  Step step{.layer = Layer(op)};
  step.offer({kernel});
  return writeStep(unit, plan, step, {}, needs);
}

// For each of the updates that lead to the version in this buffer.
std::string writeEach(Unit& unit, const Plan& plan, const Buffer& buffer, EmitWrite* emit,
                      Needs& needs) {
  const std::string state = addressOf(*unit.state().ofInput(buffer.parameter));
  std::string code;
  for (const Op* update : updatesUpTo(buffer.version))
    code +=
        writeWithoutLayer(unit, plan, *update, needs, [&](Emitter& e) { emit(e, *update, state); });
  return code;
}

}  // namespace

void showUpdates(Unit& unit, const Plan& plan, const Step& step, StageCode& code) {
  std::string before, after;
  for (const Buffer* buffer : plan.updatedStatesOf(step)) {
    before += writeEach(unit, plan, *buffer, emitUpdate, code.needs);
    after += writeEach(unit, plan, *buffer, emitRestore, code.needs);
  }
  if (before.empty()) return;
  code.heading += "// The state is updated only while this runs, since the run may still fail.\n";
  if (code.needs.canFail) {
    code.statements = block("const int status = [&]", code.statements + "return 0;", "}();");
    after += "if (status) return status;\n";
  }
  code.statements = before + code.statements + after;
}

std::string commitState(Unit& unit, const Plan& plan, Needs& needs) {
  std::string code;
  for (const StateSlot& slot : unit.state().slots) {
    const Buffer& next = plan.buffers[plan.bufferOf(plan.graph->outputs()[slot.output])];
    if (next.version) {
      code += writeEach(unit, plan, next, emitUpdate, needs);
      continue;
    }
    if (next.kind != Buffer::Kind::Arena) continue;  // It has been appended to, or is a ring.
    if (const Value* output = plan.graph->outputs()[slot.output]; output->type() != slot.room) {
      code += writeWithoutLayer(unit, plan, *output->producer(), needs, [&](Emitter& e) {
        const Copy copy{output->type(), e.view(output), {.strides = stridesOf(slot.room.shape)}};
        if (output->elements() != 0)
          e.statement(openCopy(e, copy, e.pointer(output), addressOf(slot)));
      });
      continue;
    }
    // In packing 1 the whole next state waits in the arena.
    needs.names.insert({"arena", "context"});
    code += str("memcpy(at<char>(context->state, ", slot.offset, "), at<char>(arena, ", next.offset,
                "), ", next.bytes, ");\n");
  }
  for (const auto& growth : unit.state().growth) {
    code += writeWithoutLayer(
        unit, plan, *plan.graph->outputs().front()->producer(), needs, [&](Emitter& e) {
          e.statement(
              str("context->dims.", memberOf(*growth.first), " = ", e.size(growth.second), ";"));
        });
  }
  return code;
}

}  // namespace ingot
