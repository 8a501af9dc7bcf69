// From a loaded model to generated code. The options that shape the code are declared here, so that
// `compile`, `verify` and `bench` all take them.
#pragma once

#include <map>

#include "codegen/write/generated_code.h"
#include "passes/feedback.h"
#include "tools/cli/options/pass_runner.h"

namespace ingot {

class Compilation {
 public:
  void declare(Options& options);
  // The model, with each state's output made fit for its input.
  ImportedModel load(ModelSource& source, const Console& console,
                     ArrayRef<NamedTensor> samples = {});
  // Gives float samples of a state the integer type that --opaque-state has chosen for it.
  void convertState(std::vector<NamedTensor>& samples) const;
  // What the graph from load() gives where the model itself gives these outputs.
  Tensors asFedBack(Tensors outputs) const;
  // Puts each state as a reset leaves it among inputs of these sizes.
  void resetState(const Graph& graph, Tensors& inputs) const;
  State stateOf(const Graph& graph) const { return layOutState(graph, codegen.states, 1); }

  // Whether the passes may change what the model takes and gives.
  bool mayChangePorts() const;
  // Runs those passes ahead of run().
  void prepare(Graph& graph, const ModelSource& source, const Console& console);
  // Leaves `graph` as the kernels run it.
  GeneratedCode run(Graph& graph, const ModelSource& source, const Console& console);
  // The target, and what the code takes of it.
  Table summarize(const GeneratedCode& code) const;

  PassRunner passes;
  CodegenOptions codegen;
  std::string choicesFile, storedBlob;

 private:
  void configure(const ModelSource& source);
  void matchWeights(ModelSource& source);
  void feedBack(Graph& graph, StatePair& pair, Packing packing, const Console& console);

  bool halfCache_ = false, boundsStack_ = false;
  std::optional<PassObserver> observer_;        // From prepare to run.
  std::map<std::string, Quantization> stored_;  // By the names of both ends of a state.
  std::map<size_t, Feedback> rescaled_;         // By the position of the output.
};

// For a table: its first node, and how many more it has.
std::string shortNameOf(const LayerSummary& layer);

}  // namespace ingot
