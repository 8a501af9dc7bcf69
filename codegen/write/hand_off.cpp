#include "codegen/write/hand_off.h"

#include "codegen/layer/forms.h"
#include "codegen/write/runtime.h"
#include "compiler/ops/extern.h"

namespace ingot {
namespace {

std::string prototypes(const HandOff& call) {
  if (call.isGraph) {
    return str("int ", call.function,
               "_setup(const ingot_graph* graph, void** handle, int32_t* refused_node);\nint ",
               call.function,
               "_run(void* handle, const void* const* inputs, void* const* outputs);\nvoid ",
               call.function, "_teardown(void* handle);\n");
  }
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

std::string descriptorOf(const Unit& unit, const DescribedHandOff& call, size_t index) {
  return unit.describesAtSetUp(call) ? str("&context->described[", index, "]")
                                     : "&::ingot::" + call.descriptor;
}

// Each section asks for the same calls. Gives its place, and whether it is new.
std::pair<size_t, bool> enter(Unit& unit, DescribedHandOff call) {
  const auto known = llvm::find_if(
      unit.handOffs, [&](const DescribedHandOff& x) { return x.layer == call.layer; });
  if (known != unit.handOffs.end()) return {known - unit.handOffs.begin(), false};
  call.descriptor = str("handOff", unit.handOffs.size());
  unit.handOffs.push_back(std::move(call));
  return {unit.handOffs.size() - 1, true};
}

bool takesGraphs(const Unit& unit) { return unit.options.target.accelerator.takesGraphs; }

std::string blobOf(const Unit& unit) {
  return unit.takesBlob() ? "ingot::at<unsigned char>(context->weights)" : "nullptr";
}

}  // namespace

std::string addHandOff(Unit& unit, DescribedHandOff call, ArrayRef<std::string> fields,
                       StringRef arguments) {
  const auto [index, isNew] = enter(unit, std::move(call));
  const DescribedHandOff& described = unit.handOffs[index];
  const std::string value = str("{\n", indented(join(fields, ",\n"), 4), "}");
  const std::string declarator = str(described.descriptorType(), " ", described.descriptor);
  if (isNew) {
    unit.descriptors += unit.describesAtSetUp(described)
                            ? block(str("static ", declarator, "(const unsigned char* blob)"),
                                    str("return ", value, ";")) +
                                  "\n"
                            : str("const ", declarator, " = ", value, ";\n\n");
  }
  return str("context->handle_count > ", index, " &&\n      ", described.function, "_run(",
             descriptorOf(unit, described, index), ", context->handles[", index, "], ", arguments,
             ") == 0");
}

GraphCall addGraph(Unit& unit, StringRef function, size_t layer, StringRef description) {
  const auto [index, isNew] = enter(unit, {{.function = function.str(), .isGraph = true}, layer});
  if (isNew) {
    unit.descriptors += block(str("static bool ", unit.handOffs[index].descriptor, "(", unit.symbol,
                                  "_context* context, [[maybe_unused]] const unsigned char* blob)"),
                              str(description, "int32_t node = 0;\nconst int status = ", function,
                                  "_setup(&graph, &context->handles[", index, "], &node);\n",
                                  block("if (status != 0 && context->refused_count++ == 0)",
                                        "context->refusal = status;\ncontext->refused = nodes[node "
                                        ">= 0 && node < graph.node_count ? node : 0].layer.name;"),
                                  "return context->taken[", index, "] = status == 0;")) +
                        "\n";
  }
  return {str("context->handle_count > ", index, " && context->taken[", index, "]"),
          str(function, "_run(context->handles[", index, "], from, to) == 0")};
}

std::vector<Placement> placementsOf(const Plan& plan, const Accelerator& accelerator) {
  std::vector<Placement> placements;
  for (const Step& step : plan.steps) {
    const Op& op = *step.layer.op;
    const auto place = [&](const Op& layer, const std::string& function,
                           const std::string& why = "") {
      if (!isMovement(layer))
        placements.push_back(
            {layer.origins.empty() ? layer.name().str() : layer.origins.front(), function, why});
    };
    if (op.is(ops::Offload)) {
      for (const Op& member : op.region().ops()) place(member, step.kernel().name);
    } else if (op.is(ops::Extern) ||
               (!accelerator.takesGraphs && isHandedOff(step.layer, accelerator))) {
      place(op, step.kernel().name);
    } else {
      place(op, "", accelerator.name.empty() ? "" : whyNotHandedOff(step.layer, accelerator));
    }
  }
  return placements;
}

std::string handOffMembers(const Unit& unit) {
  if (!unit.handsOff()) return "";
  const size_t count = std::max<size_t>(unit.handOffs.size(), 1);
  return str("/* What ", unit.symbol, "_setup made, and for how many layers. */\nvoid* handles[",
             count, "];\nint handle_count;\n",
             takesGraphs(unit) ? str("bool taken[", count,
                                     "];\n"
                                     "/* How many graphs it was refused; and of the first, the "
                                     "layer's name and the accelerator's\n   result. */\n"
                                     "int refused_count;\nconst char* refused;\nint refusal;\n")
             : unit.takesBlob()
                 ? str("ingot_layer layers[", count,
                       "];\nconst ingot_layer* described; /* `layers`, also in a copy */\n")
                 : "");
}

std::string declareHandOffs(const Unit& unit) {
  if (!unit.handsOff()) return "";
  std::string text = runtimeText("hand_off.h").str();
  if (takesGraphs(unit)) text += str("\n", runtimeText("hand_off_graph.h"));
  text += "\n/* You supply these. A result other than 0 is a failure. */\n";
  std::set<std::string> declared;
  for (const HandOff& call : unit.handOffs) {
    if (declared.insert(call.function).second) text += prototypes(call);
  }
  return text + "\n";
}

std::string declareSetUpAndTearDown(const Unit& unit) {
  if (!unit.handsOff()) return "";
  return str("/* Call it before the first run. If it fails, nothing is left set up. */\n",
             signature(unit, "int", "setup"), ";\n", signature(unit, "void", "teardown"), ";\n\n");
}

std::string defineSetUpAndTearDown(const Unit& unit) {
  if (!unit.handsOff()) return "";
  std::string up = "context->handle_count = 0;\n", down;
  if (takesGraphs(unit)) {
    up += "context->refused_count = context->refusal = 0;\ncontext->refused = nullptr;\n";
  } else if (unit.takesBlob()) {
    up += "context->described = context->layers;\n";
  }
  const std::string giveUp =
      str(unit.symbol, "_teardown(context);\nreturn ", unit.macro("HAND_OFF_FAILED"), ";");
  for (const auto [index, call] : llvm::enumerate(unit.handOffs)) {
    const std::string descriptor = descriptorOf(unit, call, index);
    const std::string handle = str("context->handles[", index, "]");
    up += handle + " = nullptr;\n";
    if (unit.describesAtSetUp(call))
      up +=
          str("context->layers[", index, "] = ingot::", call.descriptor, "(", blobOf(unit), ");\n");
    const std::string succeeds =
        call.isGraph ? str("ingot::", call.descriptor, "(context, ", blobOf(unit), ")")
                     : str("(", call.function, "_setup(", descriptor, ", &", handle, ") == 0)");
    up += call.isGraph && unit.options.fallsBack ? succeeds + ";\n"
                                                 : block(str("if (!", succeeds, ")"), giveUp);
    up += "++context->handle_count;\n";
    down.insert(0,
                str("if (context->handle_count > ", index,
                    call.isGraph ? str(" && context->taken[", index, "]") : "", ") ", call.function,
                    "_teardown(", call.isGraph ? "" : descriptor + ", ", handle, ");\n"));
  }
  return str(signature(unit, "int", "setup"), " {\n", indented(up + "return 0;"), "}\n\n",
             signature(unit, "void", "teardown"), " {\n",
             indented(down + "context->handle_count = 0;"), "}\n\n");
}

}  // namespace ingot
