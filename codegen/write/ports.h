// The tensors that the header describes, and what it calls them.
#pragma once

#include "codegen/write/unit.h"

namespace ingot {

struct Port {
  const Value* value;
  StringRef modelName;
  bool isInput;
  std::string numbered;      // "input_0"
  std::string name = "";     // Of its parameter: "image"
  std::string spelled = "";  // "INPUT_image". No other kind of macro has a lower-case letter.
  std::optional<int64_t> countedAxis = {}, stateOffset = {};
  Type room = value->type().most();
  bool isCount = false, isPrivate = false, comesByRows = false;
  std::optional<StreamedPort> streamed = {};
  std::optional<PortQuantization> quantization = {};
  size_t quantizationIndex = 0;  // Among those of the options.

  // What stands between the model's prefix and a suffix, in each of its macros.
  std::vector<std::string> macroStems() const;
};

std::vector<Port> portsOf(const Graph& graph, const CodegenOptions& options);
std::vector<PortSummary> summarizePorts(const Unit& unit, const Graph& graph);
// One for each tensor whose name leads to the macros of another.
std::vector<std::string> notesOnMacros(const Unit& unit, const Graph& graph);

}  // namespace ingot
