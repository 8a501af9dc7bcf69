#include <llvm/Support/Format.h>

#include "compiler/ir/evaluator.h"
#include "compiler/target/spellings.h"
#include "tools/cli/options/trial.h"
#include "tools/lib/harness/layer_check.h"
#include "tools/lib/samples/compare.h"
#include "tools/lib/samples/samples.h"

namespace ingot {
namespace {

bool lacksOutputs(const Sample& sample) { return sample.expected.empty(); }

class Verify : public Command {
 public:
  void declare(Options& options) override {
    trial_.declare(options);
    trial_.declareBoard(options);
    options.value(
        "--samples", "N",
        "How many seeded inputs to try without test data (default: 2, or 4 at open sizes)",
        [this](StringRef text) {
          seededSamples_ = parseCount(text);
          require(seededSamples_ > 0, "at least one sample is needed");
        });
    options.value(
        "--tolerance", "SHARE",
        "The error allowed, as a share of an output's largest magnitude "
        "(default: 1e-4 for float32, 0 for integers, 0.03 where products round their inputs)",
        [this](StringRef text) { tolerance_ = parseAmount(text); });
    options.toggle("--layers", "Compare each layer with the reference evaluator on its own inputs",
                   layers_);
  }

  void run(Console& console) override {
    if (layers_ && !trial_.target().variants.empty()) {
      throw UsageError(Error("--layers cannot know which kernels the processor will choose",
                             "name one machine, such as " + trial_.target().variants.back().name));
    }
    trial_.load(console, seededSamples_);
    if (trial_.emitHarness(console)) return;
    if (!layers_ && !trial_.areConsecutive) {
      const Progress progress(console, "evaluating the reference");
      evaluateMissingOutputs();
    }
    const Execution execution =
        trial_.execute(console, layers_ ? Measure::LayerResults : Measure::Nothing);

    for (auto [sample, outcome] : llvm::zip_equal(trial_.samples, execution.outcomes)) {
      if (layers_ && outcome.status == 0) checkEachLayer(sample, outcome);
      check(sample, outcome);
    }
    if (trial_.sequence) {
      checkSequence(execution);
    } else if (trial_.areConsecutive && !layers_ && llvm::all_of(trial_.samples, lacksOutputs)) {
      problems_.add("no data set has outputs to compare with", "add them, or use --layers");
    }
    table_.print(console.summary());
    printFigures(console.summary(), execution);
    inFile(trial_.modelPath(), [&] { problems_.throwIfAny(); });
    console.summary() << "verified on " << trial_.target().name << ": "
                      << counted(trial_.samples.size(), trial_.sequence ? "call" : "sample")
                      << '\n';
  }

 private:
  void evaluateMissingOutputs() {
    if (llvm::none_of(trial_.samples, lacksOutputs)) return;
    inFile(trial_.modelPath(), [&] {
      const std::unique_ptr<Graph> reference = trial_.reference();
      for (Sample& sample : trial_.samples) {
        if (sample.expected.empty()) sample.expected = evaluate(*reference, sample.inputs);
      }
    });
  }

  void checkEachLayer(Sample& sample, const Outcome& outcome) {
    const LayerCheck result = inFile(trial_.modelPath(), [&] {
      const bool isLoose = !tolerance_ && trial_.code().isApproximate;
      return checkLayers(trial_.graph(), trial_.code(), sample.inputs, outcome,
                         isLoose ? trial_.usualTolerance() : tolerance_);
    });
    const std::optional<Problem>& fault = result.firstFault;
    table_.add({sample.name, counted(result.compared, "layer"), "", fault ? "FAILED" : "ok"});
    if (fault) problems_.add(str(sample.name, ": ", fault->what), fault->hint);
    if (sample.expected.empty()) sample.expected = result.outputs;
  }

  void check(const Sample& sample, const Outcome& outcome) {
    if (outcome.status != 0) {
      problems_.add(str(sample.name, ": the generated code returned status ", outcome.status),
                    "the generated header says what each status means");
      return;
    }
    for (size_t k = 0; k < sample.expected.size(); ++k) {
      if (trial_.areConsecutive && trial_.code().state.ofOutput(k)) continue;
      compare(sample.name, k, outcome.outputs[k], sample.expected[k]);
    }
  }

  void checkSequence(const Execution& execution) {
    std::vector<Tensors> outputs;
    for (const Outcome& outcome : execution.outcomes) outputs.push_back(outcome.outputs);
    const auto all = inFile(trial_.modelPath(), [&] { return trial_.sequence->compare(outputs); });
    for (const auto& [place, output, got, expected] : all) compare(place, output, got, expected);
    if (all.empty())
      problems_.add("no output became valid in these calls",
                    "give more --samples, or a longer input");
  }

  // Rounded inputs move real numbers, and are no excuse for a wrong index or class.
  double allowedFor(size_t output, DType dtype) const {
    const auto isQuantized = [&](const PortSummary& port) {
      return !port.isInput && port.quantization && port.quantization->index == output;
    };
    const bool isReal = isFloat(dtype) || llvm::any_of(trial_.code().ports, isQuantized);
    const std::optional<double> usual = isReal ? trial_.usualTolerance() : trial_.folderTolerance;
    return tolerance_.value_or(usual.value_or(defaultTolerance(dtype)));
  }

  void compare(const std::string& place, size_t output, const Tensor& got, const Tensor& expected) {
    const std::string name = outputName(trial_.graph(), output);
    if (got.type() != expected.type()) {
      return problems_.add(
          str(place, ": output ", quote(name), " is ", got.type(), ", not ", expected.type()));
    }
    const double allowed = allowedFor(output, expected.dtype());
    const Difference difference = compareTensors(got, expected);
    const std::string error =
        str(llvm::format("error %.3g, allowed %.3g", difference.share, allowed));
    const bool passes = difference.share <= allowed;
    table_.add({place, printable(name), error, passes ? "ok" : "FAILED"});
    if (passes) return;
    problems_.add(str(place, ": output ", quote(name), " differs: ", error),
                  describeDifference(got, expected, difference));
  }

  Trial trial_;
  std::optional<int64_t> seededSamples_;
  std::optional<double> tolerance_;
  bool layers_ = false;
  Table table_{"llll"};
  Problems problems_;
};

}  // namespace

const Subcommand kVerify = {"verify",
                            "Build and run the generated code, and compare it with test data or "
                            "the reference evaluator",
                            "ingot verify net.onnx --target generic", makeCommand<Verify>};

}  // namespace ingot
