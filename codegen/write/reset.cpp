#include "codegen/write/reset.h"

#include "codegen/text/names.h"
#include "codegen/write/weights.h"

namespace ingot {

ResetSource resetSourceOf(const Unit& unit, const StateSlot& slot) {
  if (slot.grows) return ResetSource::Zeros;
  if (unit.options.storesScales && isInt(slot.initial.dtype())) return ResetSource::Blob;
  const bool isZero = llvm::all_of(slot.initial.bytes(), [](char byte) { return byte == 0; });
  return isZero ? ResetSource::Zeros : ResetSource::Code;
}

std::string defineReset(Unit& unit) {
  if (unit.state().slots.empty()) return "";
  const State& state = unit.state();
  std::string arrays, body = "using namespace ingot;\n";
  if (state.growth.empty() || state.resetBytes > 0)
    body += str("memset(context->state, 0, ",
                state.growth.empty() ? unit.macro("STATE_BYTES") : str(state.resetBytes), ");\n");
  for (const auto& [dimension, next] : state.growth)
    body += str("context->dims.", memberOf(*dimension), " = 0;\n");
  for (const StateSlot& slot : unit.state().slots) {
    const ResetSource source = resetSourceOf(unit, slot);
    if (source == ResetSource::Zeros) continue;
    const Tensor& initial = slot.initial;
    const std::string place =
        str("at<", cTypeOf(initial.dtype()), ">(context->state, ", slot.offset, ")");
    if (source == ResetSource::Blob) {
      const size_t array = unit.addWeights(unit.records.size() - 1, str("state", slot.input),
                                           StoredArray::of(initial));
      body +=
          block("", str("const unsigned char* const blob = at<unsigned "
                        "char>(context->weights);\nmemcpy(",
                        place, ", ", unit.addressOf(array), ", ", initial.type().bytes(), ");"));
    } else if (initial.splat()) {
      body += str("for (int i = 0; i < ", initial.elements(), "; ++i) write(", place, " + i, ",
                  literalOf(initial), ");\n");
    } else {
      const std::string name = str(unit.symbol, "_initial", slot.input);
      arrays += arrayOf(unit, name, initial.bytes()) + "\n";
      body += str("memcpy(", place, ", ", name, ", ", initial.type().bytes(), ");\n");
    }
  }
  return str(arrays, "void ", unit.symbol, "_reset(", unit.symbol, "_context* context) {\n",
             indented(body), "}\n\n");
}

}  // namespace ingot
