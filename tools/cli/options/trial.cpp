#include "tools/cli/options/trial.h"

#include <llvm/Support/FileSystem.h>

#include "compiler/ops/quantized.h"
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
  asUsage([&] {
    require(harnessFolder_.empty() || serial_.port.empty(),
            "--emit-harness cannot go with --serial");
  });
  if (llvm::sys::fs::is_directory(source_.path)) {
    DataSets sets = loadDataSets(source_, compilation_, seed_, console);
    model_ = std::move(sets.model), samples = std::move(sets.samples);
    folderTolerance = sets.tolerance, areConsecutive = sets.areConsecutive;
    return;
  }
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
  return areConsecutive = true;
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

CallTypes Trial::compile(const Console& console, bool withHooks) {
  compilation_.codegen.name = "net";
  compilation_.codegen.layerHooks = withHooks;
  CallTypes types = CallTypes::of(graph(), inputs());
  types.areConsecutive = areConsecutive;
  code_ = compilation_.run(*model_.graph, source_, console);
  return types;
}

bool Trial::emitHarness(const Console& console) {
  if (harnessFolder_.empty()) return false;
  const CallTypes types = compile(console, /*withHooks=*/true);
  std::vector<OutputFile> files = firmwareFilesOf(programFor(code_, types));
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
  const CallTypes types = compile(console, isRemote || measure != Measure::Nothing);
  const Progress progress(
      console, isRemote ? "running on the board" : "building and running the generated code");
  const Harness harness(*machine, code_, types, inputs(), measure);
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
  for (size_t i = 1; areConsecutive && i < samples.size(); ++i) {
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
