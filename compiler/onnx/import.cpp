#include "compiler/onnx/import.h"

#include <llvm/ADT/StringSet.h>

#include "compiler/ir/work.h"
#include "compiler/onnx/counted.h"
#include "compiler/onnx/inputs.h"
#include "compiler/onnx/read_model.h"
#include "compiler/onnx/structure.h"
#include "compiler/ops/control.h"
#include "compiler/ops/widen.h"

namespace ingot {
namespace frontend {
namespace {

void setOutputs(Graph& graph, const Items& items, Session& session) {
  Values values;
  Names names;
  std::vector<std::pair<int64_t, const Item*>> counted;
  for (const auto& [declared, item] : llvm::zip(session.model.graph.outputs, items)) {
    const std::string place = "output " + quote(declared.name);
    if (item.kind == Item::Kind::Absent) session.problems.push_back({place + " has no value"});
    for (const auto [index, element] : llvm::enumerate(item.elements)) {
      values.push_back(element);
      names.push_back(elementName(declared.name, index));
    }
    if (!item.value) continue;
    if (declared.dtype && *declared.dtype != item.value->dtype()) {
      session.problems.push_back({str(place, " is declared as ", *declared.dtype,
                                      ", but computed as ", item.value->dtype())});
    }
    if (item.count) counted.emplace_back(values.size(), &item);
    values.push_back(item.value);
    names.push_back(declared.name);
  }
  Builder b(graph);
  for (const auto& [index, item] : counted) {
    values[index] = maskedPastCount(b, *item, 0);
    values.push_back(
        b.create(ops::CountOf, {item->count}, {{"output", index}, {"axis", item->countedAxis}}));
    names.push_back(names[index] + " count");
  }
  graph.setOutputs(values, std::move(names));
}

std::unique_ptr<Graph> importGraph(Session& session) {
  auto graph = std::make_unique<Graph>();
  Scope scope(session, *graph);
  bindInputs(scope);
  setOutputs(*graph, scope.run(), session);
  graph->eraseDeadCode();
  if (session.problems.empty()) widenSmallTypes(*graph);
  return graph;
}

// Makes constants of the samples that the session needed. False if there was none.
bool freezeNeededSamples(const Session& session, ImportOptions& options, Names& frozen) {
  const size_t before = frozen.size();
  for (const auto& [name, sample] : options.samples) {
    if (!session.neededInputs.contains(name) || llvm::is_contained(frozen, name)) continue;
    options.constants.emplace_back(name, sample);
    frozen.push_back(name);
  }
  return frozen.size() > before;
}

// An unrolled loop meets the same problem in each iteration.
std::vector<Problem> withoutRepeats(std::vector<Problem> problems) {
  llvm::StringSet<> seen;
  llvm::erase_if(problems,
                 [&](const Problem& problem) { return !seen.insert(problem.what).second; });
  return problems;
}

ImportedModel importFile(StringRef path, const ImportOptions& options, Remarks& remarks) {
  const WorkLimit limit(0);
  OnnxModel model = readModel(path, options.followLinks);
  checkStructure(model);
  ImportedModel imported{nullptr, model.files};
  for (ImportOptions attempt = options;;) {
    Session session{model, attempt};
    imported.graph = importGraph(session);
    if (session.problems.empty()) {
      llvm::append_range(remarks.notes, session.notes);
      return imported;
    }
    if (!freezeNeededSamples(session, attempt, imported.frozen)) {
      throw Error(withoutRepeats(std::move(session.problems)));
    }
  }
}

}  // namespace
}  // namespace frontend

OnnxPorts readPorts(StringRef modelPath) {
  const WorkLimit limit(0);
  frontend::OnnxGraph graph;
  try {
    graph = frontend::readModel(modelPath, /*followLinks=*/false).graph;
  } catch (const Error&) {
    return {};
  }
  llvm::StringSet<> initialized;
  for (const auto& initializer : graph.initializers) initialized.insert(initializer.name);
  OnnxPorts ports;
  for (const auto& x : graph.inputs) {
    if (!initialized.contains(x.name)) ports.inputs.push_back({x.name, x.sequence, x.optional});
  }
  for (const auto& y : graph.outputs) ports.outputs.push_back({y.name, y.sequence, y.optional});
  return ports;
}

ImportedModel importOnnx(StringRef path, const ImportOptions& options, Remarks& remarks) {
  try {
    return frontend::importFile(path, options, remarks);
  } catch (const Error& error) {
    std::vector<Problem> problems = error.problems();
    if (llvm::all_of(problems, [](const Problem& problem) { return problem.hint.empty(); })) {
      problems.back().hint =
          "export the model again, without this part if onnx.checker finds it valid";
    }
    throw Error(std::move(problems));
  }
}

}  // namespace ingot
