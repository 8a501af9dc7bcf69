#include "tools/cli/options/compilation.h"

#include <llvm/ADT/StringExtras.h>

#include "codegen/compile.h"
#include "codegen/select/select.h"
#include "codegen/write/blob.h"
#include "compiler/ops/sizes.h"
#include "compiler/target/spellings.h"
#include "tools/cli/options/state_patterns.h"
#include "tools/cli/options/streaming.h"
#include "tools/lib/harness/driver.h"

namespace ingot {
namespace {

constexpr int64_t kMaxThreads = 256, kDefaultSliceCycles = 100'000;

void declarePlanOptions(Options& options, CodegenOptions& codegen) {
  PlanOptions& plan = codegen.plan;
  options.value(
      "--io", "args|arena", "Where inputs and outputs live (default: args)",
      [&](StringRef text) { plan.ioInArena = parseChoice(text, {"args", "arena"}) == 1; });
  options.value("--optimize", "speed|ram|flash", "What the code aims for (default: speed)",
                [&](StringRef text) {
                  const size_t goal = parseChoice(text, {"speed", "ram", "flash"});
                  plan.leastRam = goal == 1;
                  codegen.leastFlash = goal == 2;
                });
  options.value("--ram-limit", "SIZE", "Take the fastest plan whose arena fits, such as 48K",
                [&](StringRef text) { plan.ramLimit = parseSize(text); });
  options.value("--threads", "N", "Split layers through the caller's parallel-for (default: 1)",
                [&](StringRef text) {
                  plan.threads = parseCount(text);
                  require(plan.threads >= 1 && plan.threads <= kMaxThreads, "give 1 to ",
                          kMaxThreads, " threads");
                });
  options.toggle(
      "--steps", "Add NAME_step, which runs one bounded slice of the model", [&](bool on) {
        plan.sliceCycles =
            on ? std::optional(plan.sliceCycles.value_or(kDefaultSliceCycles)) : std::nullopt;
      });
  options.value("--step-cycles", "N", "As --steps, with slices of about N cycles (default: 100000)",
                [&](StringRef text) {
                  plan.sliceCycles = parseCount(text);
                  require(plan.sliceCycles > 0, "a slice needs at least one cycle");
                });
}

std::string missedBound(const GeneratedCode& code) {
  const int64_t excess = code.arenaBytes - code.liveBytes;
  return excess <= 0 ? "" : str(" (", withCommas(excess), " more than are ever alive at once)");
}

}  // namespace

// Exporters' names are paths, which differ at the end.
std::string shortNameOf(const LayerSummary& layer) {
  constexpr size_t kLongestName = 48;
  const Origins& origins = layer.origins;
  if (origins.empty()) return "-";
  std::string name = printable(origins.front());
  if (name.size() > kLongestName) {
    const auto continuesCharacter = [](char c) { return (c & 0xC0) == 0x80; };
    name = str("...", StringRef(name).take_back(kLongestName - 3).drop_while(continuesCharacter));
  }
  return origins.size() == 1 ? name : str(name, " +", origins.size() - 1);
}

void Compilation::declare(Options& options) {
  passes.declare(options, PassRunner::Runs::WholePipeline);
  declareState(options, "Feed an output back as an input, through a state block; * is a pattern",
               codegen.states);
  options.toggle("--opaque-state", "Let ingot choose how state is stored, such as in integers",
                 codegen.opaqueState);
  declareStream(options, codegen.stream);
  options.toggle("--half-cache", "Store a state that grows as float16", halfCache_);
  options.toggle("--half-weights",
                 "Store weights as float16 or bfloat16 where that is exact (default: on)",
                 codegen.halfWeights);
  options.toggle(
      "--round-activations",
      "Multiply weights in blocks by inputs that are rounded to int8 (default: as the model says)",
      [this](bool on) { codegen.roundsActivations = on; });
  options.toggle("--winograd",
                 "Allow Winograd's algorithm for convolutions of three to five taps (default: on)",
                 codegen.winograd);
  options.value(
      "--precision", "f32|bf16",
      "With bf16, float products may round their inputs and weights to bfloat16 (default: f32)",
      [this](StringRef text) {
        codegen.roundsToBFloat16 = parseChoice(text, {"f32", "bf16"}) == 1;
        passes.target.needsBFloat16 = codegen.roundsToBFloat16;
      });
  options.toggle("--fallback",
                 "Keep ingot's own kernels for the graphs that an accelerator refuses",
                 codegen.fallsBack);
  options.value("--weights-section", "NAME", "Put the weights in this section, for a linker script",
                [this](StringRef text) { codegen.weightsSection = parseSection(text); });
  options.value("--weights", "source|incbin|blob",
                "Weights in the source, in a file that it includes, or supplied at run time "
                "(default: source)",
                [this](StringRef text) {
                  codegen.weights =
                      static_cast<WeightStorage>(parseChoice(text, {"source", "incbin", "blob"}));
                });
  options.value(
      "--scales", "code|blob",
      "Where scales and zero points go; in a blob, they can change with it (default: code)",
      [this](StringRef text) { codegen.storesScales = parseChoice(text, {"code", "blob"}) == 1; });
  options.value("--match-weights", "FILE",
                "Make code that accepts this stored blob of weights, or fail", into(storedBlob));
  options.value("--choices", "FILE",
                "Take each layer's kernel and tile from what 'ingot tune' wrote",
                into(choicesFile));
  declarePlanOptions(options, codegen);
  passes.target.declareMemories(options);
  options.toggle("--stack-bound",
                 "Build the code for its microcontroller, and state the most stack that it can use",
                 boundsStack_);
}

Table Compilation::summarize(const GeneratedCode& code) const {
  const Target& target = codegen.target;
  Table table("ll");
  const std::string flags = join(target.compilerFlags, " ");
  table.add({"target", target.name + (flags.empty() ? "" : " (build with " + flags + ")")});
  table.add({"arena", withCommas(code.arenaBytes) + " bytes" + missedBound(code)});
  if (code.state.bytes > 0) table.add({"state", withCommas(code.state.bytes) + " bytes"});
  if (const StreamFacts& facts = code.streamed; !facts.inputs.empty()) {
    table.add(
        {"stream", str(counted(facts.inputs.front().step, "position"), " a call; valid ",
                       facts.warmUp == 0 ? "at once" : "after " + counted(facts.warmUp, "call"))});
  }
  table.add({"weights", withCommas(code.weightBytes) + " bytes"});
  if (codegen.plan.sliceCycles)
    table.add({"longest slice", withCommas(code.longestSlice) + " cycles, estimated"});
  if (code.stackBound)
    table.add({"stack", str("at most ", withCommas(*code.stackBound), " bytes")});
  for (const MemoryUse& use : code.memories) {
    table.add({"in " + use.memory.name, str(withCommas(use.arenaBytes), " bytes of tensors, ",
                                            withCommas(use.weightBytes), " of weights")});
  }
  table.add({"MACs", withCommas(code.macs.most())});
  return table;
}

void Compilation::matchWeights(ModelSource& source) {
  if (codegen.weights != WeightStorage::Blob)
    throw UsageError(Error("--match-weights needs --weights blob"));
  inFile(storedBlob, [&] {
    codegen.matchedWeights = describeBlob(readFile(storedBlob)->getBuffer(), storedBlob);
    source.adoptPacking(codegen.matchedWeights->identity.packing);
  });
  codegen.storesScales |= codegen.matchedWeights->storesScales;
}

ImportedModel Compilation::load(ModelSource& source, const Console& console,
                                ArrayRef<NamedTensor> samples) {
  if (!storedBlob.empty()) matchWeights(source);
  codegen.states = inFile(source.path, [&] { return expandPatterns(codegen.states, source); });
  if (codegen.opaqueState) source.makeStateOpaque();
  if (halfCache_) source.makeCachesHalves();
  for (const StatePair& pair : codegen.states) source.keepForState(pair.output, pair.input);
  configure(source);
  bindStreamedAxis(source, codegen);
  // The samples of a stream are its calls, and say nothing of the model's own length.
  ImportedModel model =
      source.load(console, codegen.stream.inputs.empty() ? samples : ArrayRef<NamedTensor>());
  for (StatePair& pair : codegen.states) feedBack(*model.graph, pair, source.packing(), console);
  for (const OwnState& state : model.states)
    codegen.states.push_back({state.output, state.input, state.initial, /*isOwn=*/true});
  return model;
}

// A pair that does not fit is left for compile to refuse.
void Compilation::feedBack(Graph& graph, StatePair& pair, Packing packing, const Console& console) {
  const size_t index = outputNamed(graph, pair.output);
  const auto* input = graph.inputs().begin() + inputNamed(graph, pair.input);
  if (index == graph.outputs().size() || input == graph.inputs().end()) return;
  Value* output = graph.outputs()[index];
  const bool isOpen = !(*input)->type().isFixed() && output->dtype() == (*input)->dtype();
  if (output->type() != (*input)->type() && !isOpen) return;

  if (const auto q = codegen.opaqueState ? quantizationOfInput(*input) : std::nullopt)
    stored_[pair.input] = stored_[pair.output] = *q;
  const Feedback feedback(output, *input);
  pair.initial = feedback.zero();
  if (feedback.isAmbiguous()) {
    console.note(str("the state ", quote(pair.input),
                     " has no one known scale and zero point, so it is fed back unchanged; check "
                     "that its value after a reset stands for zero"));
  }
  if (!feedback.needsRescaling()) return;
  const bool rescales = kSincePacking2.contains(packing);
  console.note(str("output ", quote(pair.output), " has another scale or zero point than input ",
                   quote(pair.input),
                   rescales ? ", so the state is rescaled"
                            : ", and packing 1 feeds it back unchanged; packing 2 rescales it"));
  if (!rescales) return;
  Builder b(graph);
  b.origins = {pair.output};
  graph.returnOp().setOperand(index, feedback.rescale(b, output));
  rescaled_.emplace(index, feedback);
}

void Compilation::convertState(std::vector<NamedTensor>& samples) const {
  for (auto& [name, tensor] : samples) {
    const auto found = stored_.find(name);
    if (found != stored_.end() && tensor.dtype() == DType::F32)
      tensor = quantizeReals(tensor, found->second);
  }
}

void Compilation::resetState(const Graph& graph, Tensors& inputs) const {
  for (const StateSlot& slot : stateOf(graph).slots) {
    if (!slot.grows) inputs[slot.input] = shrunk(slot.initial, inputs[slot.input].shape());
  }
}

Tensors Compilation::asFedBack(Tensors outputs) const {
  for (const auto& [index, feedback] : rescaled_) outputs[index] = feedback.rescale(outputs[index]);
  return outputs;
}

void Compilation::configure(const ModelSource& source) {
  codegen.target = passes.target.get();
  codegen.packing = source.packing();
  codegen.modelOptions = source.optionsText();
  codegen.disabledPasses = passes.disabled();
  if (codegen.storesScales) {
    asUsage([&] {
      require(codegen.weights == WeightStorage::Blob, "--scales blob needs --weights blob");
      require(kSincePacking2.contains(codegen.packing), "--scales blob needs packing 2");
    });
  }
  asUsage([&] {
    require(!codegen.roundsToBFloat16 || kSincePacking2.contains(codegen.packing),
            "--precision bf16 needs packing 2");
    require(!codegen.leastFlash || kSincePacking2.contains(codegen.packing),
            "--optimize flash needs packing 2");
    require(!codegen.leastFlash || !codegen.storesScales,
            "--optimize flash cannot go with --scales blob");
  });
}

bool Compilation::mayChangePorts() const {
  return !codegen.stream.inputs.empty() || codegen.opaqueState ||
         llvm::any_of(codegen.states, std::mem_fn(&StatePair::isOwn));
}

void Compilation::prepare(Graph& graph, const ModelSource& source, const Console& console) {
  inFile(source.path, [&] {
    stateOf(graph);
    ingot::prepare(graph, codegen, observer_.emplace(passes.observe(graph, console)));
  });
}

GeneratedCode Compilation::run(Graph& graph, const ModelSource& source, const Console& console) {
  if (!choicesFile.empty()) {
    codegen.choices =
        inFile(choicesFile, [&] { return parseChoices(readText(choicesFile), choicesFile); });
  }
  const PassObserver observer =
      observer_ ? *std::exchange(observer_, {}) : passes.observe(graph, console);
  try {
    GeneratedCode code = compile(graph, codegen, observer);
    if (boundsStack_) code.stackBound = stackBoundOf(code, codegen.target);
    return code;
  } catch (const MismatchError&) {
    throw;
  } catch (const Error& error) {
    throw FileError(source.path, error);
  }
}

}  // namespace ingot
