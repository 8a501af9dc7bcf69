#include "codegen/write/provenance.h"

#include "codegen/text/names.h"
#include "codegen/write/runtime.h"

namespace ingot {
namespace {

// In one spelling, and without paths, so that equal code has equal files.
std::string optionsText(const CodegenOptions& options) {
  const PlanOptions& plan = options.plan;
  std::string text = str("--target=", options.target.name,
                         " --packing=", static_cast<int>(options.packing), options.modelOptions);
  const auto add = [&](bool isGiven, const auto&... option) {
    if (isGiven) text += str(" --", option...);
  };
  add(options.target.limits.maxRank != kMaxRank, "max-rank=", options.target.limits.maxRank);
  for (const std::string& pass : options.disabledPasses) add(true, "disable-pass=", pass);
  for (const StatePair& pair : options.states)
    add(!pair.isOwn, "state=", pair.output, "=", pair.input);
  for (const auto& [input, axis] : options.stream.inputs) add(true, "stream=", input, "=", axis);
  add(options.stream.step.has_value(), "stream-step=", options.stream.step.value_or(0));
  add(plan.leastRam, "optimize=ram");
  add(options.leastFlash, "optimize=flash");
  add(plan.ramLimit.has_value(), "ram-limit=", plan.ramLimit.value_or(0));
  for (const Memory& memory : options.target.memories) {
    add(memory.name == "fast", "fast-ram=", memory.bytes);
    add(memory.name == "fast_weights", "fast-weights=", memory.section, "=", memory.bytes);
  }
  add(plan.ioInArena, "io=arena");
  add(plan.threads > 1, "threads=", plan.threads);
  add(plan.sliceCycles.has_value(), "step-cycles=", plan.sliceCycles.value_or(0));
  add(options.fallsBack, "fallback");
  add(!options.winograd, "winograd=off");
  add(options.roundsToBFloat16, "precision=bf16");
  add(options.roundsActivations.has_value(),
      "round-activations=", options.roundsActivations == true ? "on" : "off");
  add(!options.halfWeights, "half-weights=off");
  add(options.choices.has_value(), "choices=FILE");
  add(options.weights != WeightStorage::Source,
      "weights=", options.weights == WeightStorage::Blob ? "blob" : "incbin");
  add(options.storesScales, "scales=blob");
  add(!options.weightsSection.empty(), "weights-section=", options.weightsSection);
  add(options.linkRuntime, "runtime=link");
  add(options.layerHooks, "hooks");
  add(options.selfTestInputs.has_value(), "emit-selftest");
  return text;
}

}  // namespace

std::string openingComment(const Unit& unit) {
  const CodegenOptions& options = unit.options;
  return str("/* ", kBanner, commentText(options.target.name),
             ". Do not edit.\n   Version: ", ingotVersion(),
             "\n   Model:   ", commentText(options.modelName), "\n   SHA-256: ", options.modelHash,
             "\n   Options: ", wholeCommentText(optionsText(options)), " */\n");
}

std::string provenanceMacros(const Unit& unit) {
  const auto define = [&](StringRef suffix, StringRef text) {
    return str("#define ", unit.macro(suffix), " ", stringLiteral(text), "\n");
  };
  return define("INGOT_VERSION", ingotVersion()) + define("MODEL_NAME", unit.options.modelName) +
         define("MODEL_SHA256", unit.options.modelHash) +
         define("OPTIONS", optionsText(unit.options));
}

}  // namespace ingot
