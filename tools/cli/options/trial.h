// What `verify`, `bench` and `tune` share: a model with data for it, compiled, built and run.
#pragma once

#include "tools/cli/options/compilation.h"
#include "tools/cli/options/data_sets.h"
#include "tools/cli/options/model_source.h"
#include "tools/lib/harness/driver.h"
#include "tools/lib/samples/sequence.h"
#include "tools/lib/tuning/build.h"

namespace ingot {

class Trial {
 public:
  void declare(Options& options);
  // For running on the user's own board.
  void declareBoard(Options& options);

  // Reads the model and its test data, or for a bare model makes this many seeded samples. One
  // alone has the largest sizes.
  void load(const Console& console, std::optional<int64_t> seededSamples);
  // What to compare generated code with. For a quantized model that is its integer form, since a
  // deep network makes many steps out of one different rounding.
  std::unique_ptr<Graph> reference();
  // Compiles the model, which rewrites graph(), and runs the code on the samples. Those of a stream
  // then hold the state that each call found.
  Execution execute(const Console& console, Measure measure);
  // Whether it was asked for the harness, and has written that instead.
  bool emitHarness(const Console& console);
  // The model with its first sample, to be built many times instead.
  TuningSubject subject(const Console& console);

  const std::string& modelPath() const { return source_.path; }
  const Graph& graph() const { return *model_.graph; }
  const GeneratedCode& code() const { return code_; }
  // What the folder or the compiled kernels allow, where that is not the element type's default.
  std::optional<double> usualTolerance() const {
    return code_.isApproximate ? std::max(kRoundingTolerance, folderTolerance.value_or(0))
                               : folderTolerance;
  }
  const Target& target() { return compilation_.passes.target.get(); }

  std::vector<Sample> samples;
  std::optional<Sequence> sequence;  // That the samples are the calls of, for a bare model.
  std::optional<double> folderTolerance;
  // Whether the data sets hold no state, and so are consecutive calls after a reset.
  bool areConsecutive = false;

 private:
  CallTypes compile(const Console& console, bool withHooks);
  std::vector<Tensors> inputs() const;
  bool seedSequence(const Console& console, std::optional<int64_t> calls);

  ModelSource source_;
  Compilation compilation_;
  BuildOptions build_;
  SerialOptions serial_;
  std::string harnessFolder_;
  int64_t seed_ = 0;
  ImportedModel model_;
  std::unique_ptr<Graph> whole_;  // The reference, from before the passes changed the ports.
  GeneratedCode code_;
};

// The machine's own figures, such as flash and stack bytes, a line each.
void printFigures(llvm::raw_ostream& out, const Execution& execution);

}  // namespace ingot
