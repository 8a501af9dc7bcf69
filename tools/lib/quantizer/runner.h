// Runs a network on samples, and gives any of its tensors.
#pragma once

#include <map>

#include "codegen/write/generated_code.h"
#include "tools/lib/quantizer/data.h"
#include "tools/lib/quantizer/network.h"
#include "tools/lib/quantizer/setting.h"

namespace ingot::quantizer {

// The network at a sample's shapes. With `tensors`, it gives those in the place of its outputs.
std::unique_ptr<Graph> importNetwork(const Network& network, const Setting& setting,
                                     const Sample& sample, const Names& tensors = {});
// The arguments of a first call of such a graph.
Tensors argumentsFor(const Graph& graph, const Sample& sample);

// What a call gave, by name. A tensor of a cell has a first axis for the steps.
using Readings = llvm::StringMap<Tensor>;

class Runner {
 public:
  // It is meant for the samples of `data`, so many times each.
  Runner(const Network& network, Names tensors, const Setting& setting, const Data& data,
         int64_t times = 1);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  // One for each call.
  std::vector<Readings> run(const Sequence& sequence);

 private:
  class Program;

  const Network& network_;
  Names tensors_;
  const Setting& setting_;
  std::map<std::string, int64_t> calls_;  // These two go by the shapes of a sample.
  std::map<std::string, std::unique_ptr<Program>> programs_;
};

// Runs all the data, and shows how far it is.
void forEachReading(const Network& network, Names tensors, const Setting& setting, const Data& data,
                    StringRef activity, llvm::function_ref<void(const Readings&)> visit);

// The model's outputs that are no state.
Names plainOutputsOf(const Network& network, const Setting& setting);

}  // namespace ingot::quantizer
