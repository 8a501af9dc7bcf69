#include "codegen/write/context.h"

#include "codegen/write/body.h"

namespace ingot {

std::string contextMembers(const Unit& unit) {
  std::string members;
  if (!unit.state.slots.empty()) {
    members += str("void* state; /* ", unit.macro("STATE_BYTES"), " bytes, aligned to ",
                   unit.macro("STATE_ALIGN"), " */\n");
  }
  return members;
}

std::string statePrologue(const Unit& unit, const Plan& plan, int64_t staging, StringRef body) {
  std::string code;
  for (const StateSlot& slot : unit.state.slots) {
    const std::string type = cTypeOf(plan.graph->inputs()[slot.input]->dtype());
    const std::string last = parameterName(Buffer::Kind::Input, slot.input);
    const std::string next = parameterName(Buffer::Kind::Output, slot.output);
    if (mentions(body, last)) {
      code += str("const ", type, "* const ", last, " = at<", type, ">(context->state, ",
                  slot.offset, ");\n");
    }
    code += str(type, "* const ", next, " = at<", type, ">(arena, ", staging + slot.offset, ");\n");
  }
  return code.empty() ? code : code + "\n";
}

std::string stateEpilogue(const Unit& unit, const Plan& plan) {
  std::string code;
  for (const StateSlot& slot : unit.state.slots) {
    code += str("memcpy(at<char>(context->state, ", slot.offset, "), ",
                parameterName(Buffer::Kind::Output, slot.output), ", ",
                plan.graph->inputs()[slot.input]->type().bytes(), ");\n");
  }
  return code;
}

std::string resetFunction(const Unit& unit) {
  if (unit.state.slots.empty()) return "";
  return str("\nvoid ", unit.symbol, "_reset(", unit.symbol,
             "_context* context) {\n  memset(context->state, 0, ", unit.macro("STATE_BYTES"),
             ");\n}\n");
}

}  // namespace ingot
