#include "codegen/write/hand_off.h"

#include "codegen/write/runtime.h"

namespace ingot {
namespace {

std::string prototypes(const HandOff& call) {
  const std::string start = str("(const ", call.descriptorType(), "* descriptor, void*");
  const std::string tensors =
      call.layerElements.empty()
          ? "const void* const* inputs, void* const* outputs"
          : str("const ", call.layerElements, "* input, ", call.layerElements, "* output");
  return str("int ", call.function, "_setup", start, "* handle);\nint ", call.function, "_run",
             start, " handle, ", tensors, ");\nvoid ", call.function, "_teardown", start,
             " handle);\n");
}

std::string signature(const Unit& unit, StringRef result, StringRef name) {
  return str(result, " ", unit.symbol, "_", name, "(", unit.symbol, "_context* context)");
}

}  // namespace

std::string handOffMembers(const Unit& unit) {
  if (!unit.handsOff()) return "";
  return str("/* What ", unit.symbol, "_setup made, and for how many layers. */\nvoid* handles[",
             std::max<size_t>(unit.handOffs.size(), 1), "];\nint handle_count;\n");
}

std::string declareHandOffs(const Unit& unit) {
  if (!unit.handsOff()) return "";
  std::string text = llvm::find_if(runtimeFiles(), [](const RuntimeFile& file) {
                       return StringRef(file.path) == "hand_off.h";
                     })->text;
  text += "\n/* You supply these. A result other than 0 is a failure. */\n";
  std::set<std::string> declared;
  for (const HandOff& call : unit.handOffs) {
    if (declared.insert(call.function).second) text += prototypes(call);
  }
  return str(text, "\n/* Call it before the first run. If it fails, nothing is left set up. */\n",
             signature(unit, "int", "setup"), ";\n", signature(unit, "void", "teardown"), ";\n\n");
}

std::string defineSetUpAndTearDown(const Unit& unit) {
  if (!unit.handsOff()) return "";
  std::string up = "context->handle_count = 0;\n", down;
  for (const auto [index, call] : llvm::enumerate(unit.handOffs)) {
    const std::string descriptor = "&ingot::" + call.descriptor;
    const std::string handle = str("context->handles[", index, "]");
    up += str(handle, " = nullptr;\nif (", call.function, "_setup(", descriptor, ", &", handle,
              ") != 0) {\n  ", unit.symbol, "_teardown(context);\n  return ",
              unit.macro("HAND_OFF_FAILED"), ";\n}\n++context->handle_count;\n");
    down.insert(0, str("if (context->handle_count > ", index, ") ", call.function, "_teardown(",
                       descriptor, ", ", handle, ");\n"));
  }
  return str(signature(unit, "int", "setup"), " {\n", indented(up + "return 0;"), "}\n\n",
             signature(unit, "void", "teardown"), " {\n",
             indented(down + "context->handle_count = 0;"), "}\n\n");
}

}  // namespace ingot
