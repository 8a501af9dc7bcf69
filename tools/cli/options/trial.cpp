#include "tools/cli/options/trial.h"

#include <llvm/Support/FileSystem.h>

#include "compiler/ops/control.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/random.h"
#include "compiler/ops/sizes.h"
#include "compiler/support/originals.h"
#include "compiler/target/spellings.h"
#include "tools/lib/harness/process.h"
#include "tools/lib/samples/sample_sizes.h"
#include "tools/lib/samples/samples.h"

namespace ingot {

void Trial::declare(Options& options) {
  source_.declare(
      options, "MODEL",
      "A model or .ir file, or a folder with model.onnx or model.tflite and test_data_set_*");
  compilation_.declare(options);
  options.value("--seed", "N",
                "Seeds random operators, and inputs where there is no test data (default: 0)",
                [this](StringRef text) { seed_ = parseCount(text); });
  options.value("--cxx", "COMMAND", "The C++ compiler (default on the host: $CXX, or c++)",
                [this](StringRef text) { build_.compiler = splitWords(text); });
  options.value(
      "--cxx-flags", "FLAGS", "More flags for it, as in --cxx-flags='-O3 -g'",
      [this](StringRef text) { llvm::append_range(build_.flags, splitWords(text)); }, Count::Any);
  options.value("--runner", "COMMAND",
                "Start the built program under this, such as wine or 'qemu-x86_64 -cpu Nehalem'",
                [this](StringRef text) { build_.runner = splitWords(text); });
  options.value("--keep", "DIR", "Build in this folder and leave the files there",
                into(build_.folder));
}

void Trial::declareBoard(Options& options) {
  const auto positive = [](int64_t& number) {
    return [&number](StringRef text) {
      number = parseCount(text);
      require(number > 0 && number <= kMaxElements, "give 1 to ", kMaxElements);
    };
  };
  options.value("--emit-harness", "DIR",
                "Write the sources for a firmware of yours, and run nothing", into(harnessFolder_));
  options.value("--serial", "PORT", "Run on the board at this port, which has that firmware",
                into(serial_.port));
  options.value("--baud", "N", "The port's rate (default: 115200)", positive(serial_.baud));
  options.value("--timeout", "SECONDS", "How long the board may be silent (default: 30)",
                positive(serial_.timeoutSeconds));
}

void Trial::load(const Console& console, std::optional<int64_t> seededSamples) {
  target();
  if (llvm::sys::fs::is_directory(source_.path)) return loadFolder(console);
  model_ = compilation_.load(source_, console);
  if (compilation_.mayChangePorts() && seedSequence(console, seededSamples)) return;
  const int64_t count = seededSamples.value_or(dimensionsOf(graph()).empty() ? 2 : 4);
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t seed = static_cast<uint64_t>(seed_) + i;
    const SizeValues sizes =
        inFile(source_.path, [&] { return sampleSizes(graph(), count == 1 ? 1 : i); });
    const std::string described = describeSizes(graph(), sizes);
    samples.push_back({str("seed ", seed, described.empty() ? "" : ", ", described),
                       seededInputs(graph(), seed, sizes),
                       {}});
  }
}

// Private state cannot be set or compared from outside, so the samples must follow each other.
bool Trial::seedSequence(const Console& console, std::optional<int64_t> calls) {
  const CodegenOptions& options = compilation_.codegen;
  const std::vector<StatePair> states = options.states;
  whole_ = inFile(source_.path, [&] { return reference(); });
  compilation_.prepare(*model_.graph, source_, console);
  const bool hasPrivate = llvm::any_of(options.states, std::mem_fn(&StatePair::isPrivate));
  if (!hasPrivate && options.streamed.inputs.empty()) return false;
  if (!dimensionsOf(graph()).empty()) {
    whole_ = graph().clone();
    return false;
  }
  sequence.emplace(*whole_, states, graph(), options.states, options.streamed, seed_, calls);
  for (int64_t call = 0; call < sequence->calls(); ++call)
    samples.push_back({str("call ", call), sequence->inputsOf(call), {}});
  return isStream = true;
}

void Trial::loadFolder(const Console& console) {
  TestData data = readTestData(source_.path);
  const std::string folder = std::exchange(source_.path, data.modelPath);
  folderTolerance = data.tolerance;
  model_ = compilation_.load(source_, console, data.sets.front().inputs);
  inFile(source_.path, [&] { requireLiveInput(); });
  if (seedInputOf(graph())) {
    console.note(
        "the model draws random numbers, so outputs that depend on them may differ from the test "
        "data; give the model's file to compare with the reference evaluator");
  }
  const std::vector<NamedTensor> first = data.sets.front().inputs;
  for (DataSet& set : data.sets) {
    inFile(joinPath(folder, set.name), [&] {
      llvm::erase_if(set.inputs, [&](const NamedTensor& x) {
        if (llvm::is_contained(model_.unneeded, x.name)) return true;
        if (!llvm::is_contained(model_.frozen, x.name)) return source_.isFrozen(x.name);
        require(llvm::any_of(first,
                             [&](const NamedTensor& y) {
                               return y.name == x.name && y.tensor.identical(x.tensor);
                             }),
                "input ", quote(x.name),
                " is needed at compile time, but differs from the first data set's");
        return true;
      });
      if (samples.empty()) {
        isStream = lacksState(set) || !compilation_.codegen.stream.inputs.empty();
        prepare(console);
      }
      if (isStream) addInitialState(set);
      compilation_.convertState(set.inputs);
      compilation_.convertState(set.outputs);
      source_.keepLastPositions(set.outputs);
      samples.push_back(
          {set.name, fitInputs(graph(), set.inputs, seed_), expectedOutputs(set.outputs)});
    });
  }
}

void Trial::prepare(const Console& console) {
  if (!compilation_.mayChangePorts()) return;
  if (isStream) return compilation_.prepare(*model_.graph, source_, console);
  console.note("the data sets hold the state, so it keeps the model's layout, and has no rings");
  compilation_.codegen.disabledPasses.emplace_back("rings");
}

bool Trial::lacksState(const DataSet& set) const {
  const std::vector<StatePair>& states = compilation_.codegen.states;
  const auto isState = [&](const NamedTensor& x) {
    return llvm::any_of(states, [&](const StatePair& pair) { return pair.input == x.name; });
  };
  return !states.empty() && llvm::none_of(set.inputs, isState) &&
         set.inputs.size() + states.size() == inputsBesideSeed(graph()).size();
}

// As the calls so far have left it. The set's own inputs give the dimensions that do not grow.
Shape Trial::shapeOfState(const Value* input, size_t output, const DataSet& set) const {
  if (input->type().isFixed() || output == graph().outputs().size()) return input->shape().most();
  if (!samples.empty()) {
    const Tensors& last = samples.back().inputs;
    const Type made = outputTypesFor(graph(), last)[output];
    return made.elements() != 0
               ? made.shape
               : last[llvm::find(graph().inputs(), input) - graph().inputs().begin()].shape();
  }
  Shape shape = input->shape();
  for (const auto& [name, tensor] : set.inputs) {
    const auto* other =
        llvm::find_if(graph().inputs(), [&](const Value* x) { return x->name() == name; });
    if (other == graph().inputs().end()) continue;
    for (const auto [open, size] : llvm::zip((*other)->shape(), tensor.shape()))
      std::ranges::replace(shape, open, size);
  }
  return llvm::map_range(shape, std::mem_fn(&Extent::least));
}

// Each tensor of the graph needs a sample, though a stream neither feeds nor compares these.
void Trial::addInitialState(DataSet& set) const {
  const bool hasOutputs = !set.outputs.empty();
  for (const StatePair& pair : compilation_.codegen.states) {
    for (const Value* input : graph().inputs()) {
      if (input->name() != pair.input) continue;
      const size_t output = outputNamed(graph(), pair.output);
      const Type type{input->dtype(), shapeOfState(input, output, set)};
      set.inputs.push_back({pair.input, pair.initial && input->type().isFixed()
                                            ? *pair.initial
                                            : Tensor::filled(type, 0)});
      llvm::erase_if(set.outputs, [&](const NamedTensor& y) { return y.name == pair.output; });
      if (!hasOutputs || output == graph().outputs().size()) continue;
      const Value* next = graph().outputs()[output];
      set.outputs.push_back({pair.output, next->type().isFixed() ? Tensor::filled(next->type(), 0)
                                                                 : set.inputs.back().tensor});
    }
  }
}

// Otherwise the code would only copy out what the compiler has computed.
void Trial::requireLiveInput() const {
  const auto isRead = [](const Value* input) { return !input->users().empty(); };
  if (model_.frozen.empty() || llvm::any_of(inputsBesideSeed(graph()), isRead)) return;
  throw Error(str("the model needs ", join(llvm::map_range(model_.frozen, quote)),
                  " at compile time, and reads no other input, so nothing is left to run"),
              "'ingot compile' names the node that needs it");
}

// Under --outputs, the files serve only if they have all of those.
Tensors Trial::expectedOutputs(std::vector<NamedTensor> outputs) const {
  if (isStream && outputs.empty()) return {};
  if (source_.isCut()) {
    const std::vector<std::string>& names = graph().outputNames();
    llvm::erase_if(outputs,
                   [&](const NamedTensor& y) { return !llvm::is_contained(names, y.name); });
    if (outputs.size() + outputCountsOf(graph()).size() < names.size()) return {};
  }
  return compilation_.asFedBack(fitOutputs(graph(), outputs));
}

std::unique_ptr<Graph> Trial::reference() {
  if (whole_) return whole_->clone();
  std::unique_ptr<Graph> copy = graph().clone();
  if (llvm::any_of(copy->ops(), [](const Op& op) { return op.is(ops::Quantize); })) {
    compilation_.passes.runQuietlyThrough(*copy, source_, "lower-quantized");
  }
  return copy;
}

std::vector<Tensors> Trial::inputs() const {
  std::vector<Tensors> all;
  for (const Sample& sample : samples) all.push_back(sample.inputs);
  return all;
}

Signature Trial::compile(const Console& console, bool withHooks) {
  compilation_.codegen.name = "net";
  compilation_.codegen.layerHooks = withHooks;
  Signature signature = Signature::of(graph(), inputs());
  signature.isStream = isStream;
  code_ = compilation_.run(*model_.graph, source_, console);
  return signature;
}

bool Trial::emitHarness(const Console& console) {
  if (harnessFolder_.empty()) return false;
  const Signature signature = compile(console, /*withHooks=*/true);
  std::vector<OutputFile> files = firmwareFilesOf(programFor(code_, signature));
  for (OutputFile& file : files) file.path = joinPath(harnessFolder_, file.path);
  writeFiles(files);
  console.summary() << "wrote " << counted(files.size(), "file") << "; "
                    << printable(joinPath(harnessFolder_, "ingot_harness.h"))
                    << " says what your project supplies\n";
  return true;
}

Execution Trial::execute(const Console& console, Measure measure) {
  // A trace takes about two bytes for each instruction.
  constexpr double kMostTraced = 2e8;
  const bool isRemote = !serial_.port.empty();
  build_.log = &console.detail();
  const std::unique_ptr<Machine> machine =
      isRemote ? serialMachine(serial_) : machineFor(target(), build_);
  const Signature signature = compile(console, isRemote || measure != Measure::Nothing);
  const Progress progress(
      console, isRemote ? "running on the board" : "building and running the generated code");
  const Harness harness(*machine, code_, signature, inputs(), measure);
  Execution execution = harness.run();
  if (measure == Measure::Layers && execution.unit == Clock::Unit::Cycles && execution.ticks == 0) {
    throw Error(
        "the board's cycle counter stands still",
        "build its firmware with -DINGOT_OWN_CYCLES, and give it ingot_cycles from a timer");
  }
  if (measure == Measure::Layers && execution.ticks * std::ssize(samples) <= kMostTraced) {
    if (const auto cycles = harness.estimateCycles())
      execution.figures.emplace_back("cycles, estimated", *cycles);
  }
  for (size_t i = 1; isStream && i < samples.size(); ++i) {
    for (const StateSlot& slot : code_.state.slots) {
      const Tensor& made = execution.outcomes[i - 1].outputs[slot.output];
      samples[i].inputs[slot.input] =
          made.elements() != 0 ? made : samples[i - 1].inputs[slot.input];
    }
  }
  return execution;
}

TuningSubject Trial::subject(const Console& console) {
  build_.log = &console.detail();
  compilation_.codegen.name = "net";
  const std::unique_ptr<Graph> copy = graph().clone();
  const GeneratedCode code = compilation_.run(*copy, source_, console);
  code_.isApproximate = code.isApproximate;
  // The choices may be brought up to date.
  releaseInput(compilation_.choicesFile);
  return {graph(), code.choices, compilation_.codegen, build_, samples.front().inputs};
}

void printFigures(llvm::raw_ostream& out, const Execution& execution) {
  Table table("lr");
  for (const auto& [name, amount] : execution.figures) table.add({name, withCommas(amount)});
  table.print(out);
}

}  // namespace ingot
