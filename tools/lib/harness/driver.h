// Wraps generated code in a program that feeds it samples, and reads back what that program says.
#pragma once

#include <map>

#include "codegen/write/generated_code.h"
#include "compiler/ir/size_values.h"
#include "tools/lib/harness/machine.h"

namespace ingot {

// The tensors that the generated function takes, and their sizes in each sample.
struct CallTypes {
  std::vector<Type> inputs, outputs;
  std::vector<SizeValues> sizes;
  std::vector<std::vector<Type>> outputsOfSamples;
  // Whether the samples are one stream of calls after a reset. Their state is then not used.
  bool areConsecutive = false;

  static CallTypes of(const Graph& graph, ArrayRef<Tensors> samples);
};

// The layers' costs, and their results, need code that was generated with layer hooks.
enum class Measure : uint8_t { Nothing, Layers, LayerResults };

// Where the code has hooks, it can take every Measure.
Program programFor(const GeneratedCode& code, const CallTypes& types);
// Builds the code alone. Throws unless the target is a microcontroller.
int64_t stackBoundOf(const GeneratedCode& code, const Target& target);
// Likewise, for a target with a board: the code, its weights and what it takes of the C library.
int64_t flashBytesOf(const GeneratedCode& code, const Target& target);

struct Outcome {
  int status = 0;
  Tensors outputs;
  std::map<size_t, Tensors> layers;  // By index, the results of those that have any.
};

struct Execution {
  std::vector<Outcome> outcomes;  // One for each sample.
  Figures figures;
  // Per call on the last sample. The total is measured apart, without the layers' clock readings.
  Clock::Unit unit = Clock::Unit::Nanoseconds;
  double ticks = 0;
  std::vector<double> layerTicks;
};

// The code, built for a machine. Both outlive this.
class Harness {
 public:
  // Without a clock, it takes the machine's own.
  Harness(Machine& machine, const GeneratedCode& code, CallTypes types, ArrayRef<Tensors> samples,
          Measure measure, std::optional<Clock> clock = {});

  // The arena and the outputs are dirtied before each sample.
  Execution run() const;
  std::optional<int64_t> estimateCycles() const { return machine_.estimateCycles(program_); }
  // With other samples for the same graph.
  Execution runOn(const Graph& graph, ArrayRef<Tensors> samples);

 private:
  void setInput(ArrayRef<Tensors> samples);

  Machine& machine_;
  const GeneratedCode& code_;
  CallTypes types_;
  Measure measure_;
  Clock clock_;
  Program program_;
};

}  // namespace ingot
