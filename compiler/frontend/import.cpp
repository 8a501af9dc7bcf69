#include "compiler/frontend/import.h"

#include <llvm/ADT/StringSet.h>

#include "compiler/frontend/source/cut.h"
#include "compiler/frontend/source/prune.h"
#include "compiler/frontend/source/structure.h"
#include "compiler/frontend/walk/counted.h"
#include "compiler/frontend/walk/inputs.h"
#include "compiler/frontend/walk/operator.h"
#include "compiler/frontend/walk/seeds.h"
#include "compiler/ir/evaluator.h"
#include "compiler/ir/work.h"
#include "compiler/ops/control.h"
#include "compiler/ops/sizes.h"
#include "compiler/ops/widen.h"
#include "compiler/support/causes.h"

namespace ingot {
namespace frontend {
namespace {

// The caller cannot know a size that depends on data. It gets room for the most, and the count.
Item countedOutput(Builder& b, Item item, StringRef place, Session& session) {
  Value* const open = item.value;
  for (int64_t axis = 0; axis < open->rank(); ++axis) {
    if (!open->dim(axis).dependsOnData()) continue;
    if (item.count) {
      session.problems.push_back(
          {str(place, " is ", open->type(), ", with more than one size that depends on data"),
           "end the model earlier with --outputs"});
      break;
    }
    item.value = enlargeAxis(b, open, axis, b.scalar(open->dtype(), 0));
    item.count = sizeValue(b, open->dim(axis));
    item.countedAxis = axis;
  }
  return item;
}

void setOutputs(Graph& graph, const Items& items, Session& session) {
  Values values;
  Names names;
  std::vector<std::pair<int64_t, Item>> counted;
  Builder b(graph);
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
    const bool isState = llvm::is_contained(session.options.stateOutputs, declared.name);
    const Item given = item.count || isState ? item : countedOutput(b, item, place, session);
    if (given.count) counted.emplace_back(values.size(), given);
    values.push_back(given.value);
    names.push_back(declared.name);
  }
  for (const auto& [index, item] : counted) {
    if (session.options.packing == Packing::V1) values[index] = maskedPastCount(b, item, 0);
    values.push_back(
        b.create(ops::CountOf, {item.count}, {{"output", index}, {"axis", item.countedAxis}}));
    names.push_back(names[index] + " count");
  }
  graph.setOutputs(values, std::move(names));
}

// The last outputs are the first values of the states.
std::vector<OwnState> takeStates(Items& outputs, Session& session) {
  std::vector<OwnState> states;
  const size_t first = outputs.size() - session.model.states.size();
  for (const auto [state, item] :
       llvm::zip(session.model.states, llvm::drop_begin(outputs, first))) {
    if (!item.value) continue;
    if (const std::optional<Tensor> initial = evaluateConstant(item.value)) {
      states.push_back({state.input, state.next, *initial});
    } else {
      session.problems.push_back(
          {str("the first value of ", quote(state.input), " is no constant")});
    }
  }
  outputs.resize(first);
  return states;
}

std::unique_ptr<Graph> importGraph(Session& session, std::vector<OwnState>& states) {
  auto graph = std::make_unique<Graph>();
  Scope scope(session, *graph);
  bindInputs(scope);
  Items outputs = scope.run();
  states = takeStates(outputs, session);
  setOutputs(*graph, outputs, session);
  graph->eraseDeadCode();
  if (!session.problems.empty()) return graph;
  connectSeeds(*graph);
  widenSmallTypes(*graph, session.options.packing);
  return graph;
}

// Makes constants of the samples that the session needed. False if there was none.
bool freezeNeededSamples(const std::set<std::string>& needed, ImportOptions& options,
                         Names& frozen) {
  const size_t before = frozen.size();
  for (const auto& [name, sample] : options.samples) {
    if (!needed.contains(name) || llvm::is_contained(frozen, name)) continue;
    options.constants.emplace_back(name, sample);
    frozen.push_back(name);
  }
  return frozen.size() > before;
}

// The hint is for when no problem has one of its own.
Error withHint(std::vector<Problem> problems, const std::string& hint) {
  if (llvm::all_of(problems, [](const Problem& problem) { return problem.hint.empty(); })) {
    problems = groupedByCause(problems);
    problems.back().hint = hint;
  }
  return Error(std::move(problems));
}

// An unrolled loop meets the same problem in each iteration.
std::vector<Problem> withoutRepeats(std::vector<Problem> problems) {
  llvm::StringSet<> seen;
  llvm::erase_if(problems,
                 [&](const Problem& problem) { return !seen.insert(problem.what).second; });
  return problems;
}

// Sizes that the user chose, or that ingot took, may be what a valid model cannot work with.
Error failureOf(Session& session) {
  std::vector<Problem> problems = withoutRepeats(std::move(session.problems));
  Names sizes;
  for (const auto& [symbol, size] : session.symbols)
    if (size.isFixed()) sizes.push_back(str(quote(symbol), " = ", size));
  const std::string check =
      sizes.empty() ? "" : str("check that the model works with ", join(sizes), "; if it does, ");
  return withHint(
      std::move(problems),
      check + "end the model earlier with --outputs, or supply a node with --extern-op");
}

void requireAllCapacitiesUsed(const Session& session) {
  for (const auto& [name, capacity] : session.options.capacities) {
    if (session.usedCapacities.contains(name)) continue;
    throw Error(str("--capacity: no size that depends on data arises at ", quote(name)),
                "name the node that finds or first uses the size, or one of its outputs");
  }
}

// The options then name each tensor by its first name.
SourceModel neededPartOf(SourceModel model, ImportOptions& options) {
  resolveAliases(model, options);
  if (!options.outputs.empty()) chooseOutputs(model.graph, options.outputs);
  keepNeededStates(model);
  checkStructure(model);
  prune(model, options.packing);
  return model;
}

ImportedModel importSource(const Format& format, llvm::function_ref<SourceModel()> read,
                           ImportOptions options, Remarks& remarks) {
  const WorkLimit limit(0);
  SourceModel model = neededPartOf(read(), options);
  ImportedModel imported{nullptr, model.files};
  imported.metadata = model.metadata;
  ImportOptions attempt = options;
  if (!options.outputs.empty()) imported.unneeded = dropUnreadInputs(model.graph, attempt);
  // Each only where it must be: the one takes away the parameter that gives a number of rows, and
  // the other keeps loops from being unrolled.
  bool countsTrips = false, takesSizesFromData = false;
  std::optional<Error> plainFailure;
  std::set<std::string> needed;
  while (true) {
    Session session{format, model, attempt, countsTrips, takesSizesFromData};
    imported.graph = importGraph(session, imported.states);
    if (session.problems.empty()) {
      requireAllCapacitiesUsed(session);
      llvm::append_range(remarks.notes, session.notes);
      return imported;
    }
    imported.graph.reset();
    if (session.hasUsedUpModel) {
      model.graph.initializers.clear();
      model.graph.initializers = neededPartOf(read(), options).graph.initializers;
    }
    if (session.hasOpenLoop && !std::exchange(countsTrips, true)) continue;
    needed.merge(session.neededInputs);
    const Error failure = failureOf(session);
    if (session.wantsSizesFromData && !std::exchange(takesSizesFromData, true)) {
      plainFailure = failure;
    } else if (freezeNeededSamples(needed, attempt, imported.frozen)) {
      takesSizesFromData = false;
    } else {
      // Where the user asked for no such sizes, --const is the likelier way out.
      const bool asked = options.capacity < kMaxElements || !options.capacities.empty();
      throw plainFailure && !asked && !session.lacksCapacity ? *plainFailure : failure;
    }
  }
}

}  // namespace
}  // namespace frontend

ModelPorts readPorts(const Format& format, StringRef path, const ImportOptions& options) {
  const WorkLimit limit(0);
  frontend::SourceModel model;
  try {
    model = format.read(path, options);
  } catch (const Error&) {
    return {};
  }
  const frontend::SourceGraph& graph = model.graph;
  llvm::StringSet<> initialized;
  for (const auto& state : model.states) initialized.insert(state.input);
  for (const auto& initializer : graph.initializers) initialized.insert(initializer.name);
  ModelPorts ports;
  for (const auto& x : graph.inputs) {
    if (!initialized.contains(x.name)) ports.inputs.push_back({x.name, x.sequence, x.optional});
  }
  for (const auto& y : graph.outputs) ports.outputs.push_back({y.name, y.sequence, y.optional});
  return ports;
}

ImportedModel importModel(const Format& format, StringRef path, const ImportOptions& options,
                          Remarks& remarks) {
  try {
    return frontend::importSource(
        format, [&] { return format.read(path, options); }, options, remarks);
  } catch (const Error& error) {
    throw frontend::withHint(error.problems().vec(), format.lastHint);
  }
}

ImportedModel importModel(const Format& format, const frontend::SourceModel& model,
                          const ImportOptions& options, Remarks& remarks) {
  const auto read = [&] {
    for (const frontend::Initializer& each : model.graph.initializers) {
      if (const auto* tensor = std::get_if<Tensor>(&each.value))
        allowWorkFor(tensor->type().bytes());
    }
    return model.copy();
  };
  return frontend::importSource(format, read, options, remarks);
}

std::vector<std::pair<std::string, std::string>> operatorsOf(const Format& format) {
  std::vector<std::pair<std::string, std::string>> names;
  for (const frontend::Operator& op : format.operators.all())
    names.emplace_back(op.domain, op.name);
  return names;
}

}  // namespace ingot
