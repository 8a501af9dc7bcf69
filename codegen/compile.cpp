#include "codegen/compile.h"

#include <deque>

#include "codegen/legalize/legalize.h"
#include "codegen/packing1/spare_bytes.h"
#include "codegen/packing1/target.h"
#include "codegen/plan/plan.h"
#include "codegen/write/write.h"
#include "compiler/ops/macs.h"
#include "compiler/ops/ring.h"
#include "compiler/ops/sizes.h"
#include "passes/boundary.h"

namespace ingot {
namespace {

std::vector<PortQuantization> quantizationOf(const Graph& graph) {
  std::vector<PortQuantization> known;
  for (const auto [index, input] : llvm::enumerate(graph.inputs())) {
    if (const auto q = quantizationOfInput(input))
      known.push_back({true, index, q->scale, q->zero});
  }
  for (const auto [index, output] : llvm::enumerate(graph.outputs())) {
    if (const auto q = quantizationOfOutput(output))
      known.push_back({false, index, q->scale, q->zero});
  }
  return known;
}

// The layers follow from this, so stored weights and choices bring their own.
int64_t spareBytesFor(const Graph& graph, CodegenOptions& options, const PassContext& context) {
  if (options.packing == Packing::V1) return packing1::spareBytesFor(graph, options, context);
  if (options.matchedWeights) return options.matchedWeights->choices.spareBytes;
  if (options.choices) return options.choices->spareBytes;
  if (options.plan.leastRam || options.leastFlash) return 0;
  return options.plan.ramLimit ? spareBytesUnder(*options.plan.ramLimit, graph) : INT64_MAX;
}

void fitToTarget(CodegenOptions& options) {
  const Target& target = options.target;
  if (options.packing == Packing::V1) options.target = packing1::targetFor(target);
  require(!options.fallsBack || target.accelerator.takesGraphs,
          "--fallback needs a target file whose accelerator has 'takes: graphs', and packing 2");
  if (target.variants.empty()) return;
  // Each variant has a plan and a runtime of its own.
  const auto refuse = [&](bool isGiven, StringRef what) {
    if (isGiven)
      throw Error(str("the target ", target.name, " cannot go with ", what),
                  "name one machine, such as " + target.variants.back().name);
  };
  refuse(options.plan.ioInArena, "--io arena");
  refuse(options.plan.sliceCycles.has_value(), "--steps");
  refuse(options.linkRuntime, "--runtime link");
  refuse(!fastMemoriesOf(target).empty(), "a second arena");
  // Its layouts suit one machine only.
  options.winograd = false;
}

PassContext contextFor(const CodegenOptions& options, Remarks& remarks) {
  return {.target = options.target,
          .remarks = remarks,
          .packing = options.packing,
          .storesScales = options.storesScales,
          .halfWeights = options.halfWeights,
          .states = options.states,
          .opaqueState = options.opaqueState,
          .stream = options.stream};
}

}  // namespace

void prepare(Graph& graph, CodegenOptions& options, const PassObserver& observer) {
  if (std::exchange(options.isPrepared, true)) return;
  if (const auto ring = llvm::find_if(graph.ops(), isRingOp); ring != graph.ops().end()) {
    throw Error(str(ring->describe(), " can only come from the pass rings"),
                "compile the IR from before that pass");
  }
  fitToTarget(options);
  // The passes leave no trace of the scales.
  options.quantization = quantizationOf(graph);
  Remarks remarks;
  PassContext context = contextFor(options, remarks);
  for (const Pass& pass : allPasses()) {
    if (!llvm::is_contained(options.disabledPasses, pass.name))
      runPass(graph, pass, context, observer);
  }
  require(options.stream.inputs.size() == context.streamed.inputs.size(),
          "--stream needs the pass 'stream'");
  options.states = std::move(context.states);
  options.streamed = std::move(context.streamed);
}

GeneratedCode compile(Graph& graph, CodegenOptions options, const PassObserver& observer) {
  prepare(graph, options, observer);
  Remarks remarks;
  PassContext context = contextFor(options, remarks);
  checkTensors(graph, options.target.limits);
  if (!options.plan.ramLimit) options.plan.ramLimit = options.target.limits.ram;
  const std::vector<Memory> rams = memoriesFor(options.target.memories, &Memory::holdsTensors);
  if (!options.plan.ramLimit && !rams.empty() && rams.back().bytes != INT64_MAX)
    options.plan.ramLimit = rams.back().bytes;
  options.plan.fastMemories = fastMemoriesOf(options.target);
  options.plan.state = layOutState(graph, options.states, options.target.alignment);
  Builder last(graph);
  checkSizes(last, options.plan.state.conditions);
  const Extent macs = macsOf(graph);
  context.spareBytes = spareBytesFor(graph, options, context);
  for (const Pass& pass : legalizingPasses()) runPass(graph, pass, context, observer);

  options.plan.sizes = symbolsOf(graph);
  if (observer.starting) observer.starting("planning");
  LayerList layers = listLayers(graph, options.storesScales);
  // Kernels refer to the options that they were selected under.
  std::deque<CodegenOptions> lesser;
  std::vector<Plan> plans;
  plans.push_back(makeModelPlan(graph, selectKernels(layers, options), options));
  if (const size_t variants = options.target.variants.size()) {
    const Choices layouts = layoutsOf(plans.front(), layers, options);
    for (size_t i = variants - 1; i-- > 0;) {
      CodegenOptions& own = lesser.emplace_back(options);
      own.target = variantOf(options.target, i);
      own.choices = layouts;
      plans.push_back(makeModelPlan(graph, selectKernels(layers, own), own));
    }
  }
  GeneratedCode code = writeCode(plans, std::move(layers), context.spareBytes, options);
  code.macs = macs;
  return code;
}

}  // namespace ingot
