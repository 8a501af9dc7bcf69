#include "codegen/write/ports.h"

#include <llvm/ADT/StringMap.h>

#include "codegen/text/names.h"
#include "compiler/ops/control.h"
#include "compiler/ops/random.h"

namespace ingot {
namespace {

StringRef roleOf(const Port& port) { return StringRef(port.numbered).split('_').first; }

std::string plainNameOf(const Port& port) {
  return StringRef(identifierFrom(port.modelName, roleOf(port))).lower();
}

void nameParameters(std::vector<Port>& ports) {
  NameTable names;
  // Each of these starts macros of its own, or is a parameter.
  for (const char* word : {"arena", "context", "state", "weights", "selftest"}) names.reserve(word);
  for (const Port& port : ports) names.reserve(port.numbered);
  for (Port& port : ports) {
    const bool goesByNumber = port.modelName.empty() || port.modelName == port.numbered;
    port.name = goesByNumber ? port.numbered
                             : names.claim(port.modelName, port.isInput ? "input" : "output");
  }
}

// A name that needs no change keeps its spelling, whatever others are cut down to it.
void spellNames(std::vector<Port>& ports) {
  llvm::StringSet<> taken;
  for (const bool unchanged : {true, false}) {
    for (Port& port : ports) {
      const std::string plain = plainNameOf(port);
      if (port.modelName.empty() || (plain == port.modelName) != unchanged) continue;
      const std::string base = port.spelled = str(roleOf(port).upper(), "_", plain);
      for (int number = 2; !taken.insert(port.spelled).second; ++number) {
        port.spelled = str(base, "_", number);
      }
    }
  }
}

}  // namespace

std::vector<std::string> Port::macroStems() const {
  std::vector<std::string> stems{StringRef(numbered).upper()};
  if (name != numbered) stems.push_back(StringRef(name).upper());
  if (!spelled.empty()) stems.push_back(spelled);
  return stems;
}

std::vector<Port> portsOf(const Graph& graph, const CodegenOptions& options) {
  const State& state = options.plan.state;
  std::vector<Port> ports;
  const auto quantize = [&](const PortQuantization& known) {
    ports.back().quantization = known;
    ports.back().quantizationIndex = &known - options.quantization.data();
  };
  int inputs = 0, outputs = 0, states = 0;
  for (const auto [index, input] : llvm::enumerate(inputsBesideSeed(graph))) {
    const StateSlot* slot = state.ofInput(index);
    ports.push_back(
        {input, input->name(), true, slot ? str("state_", states++) : str("input_", inputs++)});
    if (slot) {
      ports.back().stateOffset = slot->offset;
      ports.back().room = slot->room;
      ports.back().isPrivate = slot->isPrivate;
    }
    ports.back().comesByRows = index == state.byRows;
    ports.back().streamed = streamedAt(options.streamed.inputs, index);
    for (const PortQuantization& known : options.quantization) {
      if (known.isInput && known.index == index) quantize(known);
    }
  }
  const std::vector<OutputCount> counts = outputCountsOf(graph);
  for (const auto [index, output] : llvm::enumerate(graph.outputs())) {
    if (state.ofOutput(index)) continue;
    ports.push_back({output, graph.outputNames()[index], false, str("output_", outputs++)});
    ports.back().streamed = streamedAt(options.streamed.outputs, index);
    for (const PortQuantization& known : options.quantization) {
      if (!known.isInput && known.index == index) quantize(known);
    }
    for (const OutputCount& count : counts) {
      if (count.output == index) ports.back().countedAxis = count.axis;
      ports.back().isCount |= count.position == index;
    }
  }
  nameParameters(ports);
  spellNames(ports);
  return ports;
}

std::vector<PortSummary> summarizePorts(const Unit& unit, const Graph& graph) {
  std::vector<PortSummary> summaries;
  for (const Port& port : portsOf(graph, unit.options)) {
    summaries.push_back({port.modelName.str(), port.value, port.isInput,
                         unit.macro(port.macroStems().front()), port.stateOffset, port.quantization,
                         port.room, port.streamed});
  }
  return summaries;
}

std::vector<std::string> notesOnMacros(const Unit& unit, const Graph& graph) {
  const std::vector<Port> ports = portsOf(graph, unit.options);
  llvm::StringMap<const Port*> owners;
  for (const Port& port : ports) owners[port.numbered] = owners[port.name] = &port;
  std::vector<std::string> notes;
  for (const Port& port : ports) {
    const std::string plain = plainNameOf(port);
    const Port* owner = owners.lookup(plain);
    if (port.spelled.empty() || !owner || owner->modelName == port.modelName) continue;
    notes.push_back(str(unit.macro(StringRef(plain).upper()), "_BYTES and its like describe ",
                        quote(owner->modelName), "; for ", quote(port.modelName), " use ",
                        unit.macro(port.spelled), "_BYTES"));
  }
  return notes;
}

}  // namespace ingot
