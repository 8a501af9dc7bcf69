// A choice between two subgraphs.

#include "compiler/frontend/building.h"
#include "compiler/frontend/operators/operators.h"
#include "compiler/frontend/walk/captures.h"
#include "compiler/frontend/walk/counted.h"
#include "compiler/frontend/walk/known.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/ops/control.h"

namespace ingot::frontend {
namespace {

struct Branch {
  Graph* region;
  Items results;
  Values outputs = {};
};

// The axes of result `index` whose sizes the branch decides; nothing if the results are not alike.
std::optional<Ints> varyingAxes(ArrayRef<Branch> branches, size_t index) {
  const Item &a = branches[0].results[index], &b = branches[1].results[index];
  const auto sameType = [](const Value* x, const Value* y) { return x->type() == y->type(); };
  if (a.kind != b.kind || a.kind == Item::Kind::StandIn ||
      !std::ranges::equal(a.elements, b.elements, sameType))
    return std::nullopt;
  Ints axes;
  if (!a.value) return axes;
  if (a.value->dtype() != b.value->dtype() || a.value->rank() != b.value->rank())
    return std::nullopt;
  for (int64_t axis = 0; axis < a.value->rank(); ++axis) {
    const bool counted = (a.count && a.countedAxis == axis) || (b.count && b.countedAxis == axis);
    if (counted || a.value->dim(axis) != b.value->dim(axis)) axes.push_back(axis);
  }
  return axes;
}

// Makes both branches give result `index` under one type, and then the size of each of those axes.
void addOutputs(llvm::MutableArrayRef<Branch> branches, size_t index, const Ints& axes,
                Packing packing) {
  for (Branch& branch : branches) {
    const Item& item = branch.results[index];
    llvm::append_range(branch.outputs, item.elements);
    if (!item.value) continue;
    Builder b(*branch.region);
    Shape room = item.value->shape(), none(room.size(), 0), after = none;
    for (const int64_t axis : axes) {
      room[axis] = std::max(branches[0].results[index].value->dim(axis).most(),
                            branches[1].results[index].value->dim(axis).most());
      after[axis] = room[axis] - item.value->dim(axis);
    }
    branch.outputs.push_back(packing == Packing::V1
                                 ? pad(b, item.value, none, after, b.scalar(item.value->dtype(), 0))
                                 : enlarge(b, item.value, room));
    for (const int64_t axis : axes) branch.outputs.push_back(sizeOf(b, item, axis));
  }
}

Items resultsLike(Node& n, const Items& models, ArrayRef<Ints> axes, ArrayRef<Value*> values) {
  const auto next = [&] { return std::exchange(values, values.drop_front()).front(); };
  Items results = models;
  for (auto [item, varying] : llvm::zip(results, axes)) {
    for (Value*& element : item.elements) element = next();
    if (item.value) item = next();
    for (const int64_t axis : varying) item = withCount(n, item.value, axis, next());
  }
  return results;
}

// A branch that cannot be compiled may be one that the user never takes.
void suggestFreezing(const Value* condition, Session& session, size_t firstProblem) {
  try {
    requireKnown(condition, session, "");
  } catch (const Error& error) {
    const std::string& hint = error.problems().front().hint;
    for (Problem& problem : llvm::drop_begin(session.problems, firstProblem)) {
      if (problem.hint.empty() && !hint.empty())
        problem.hint = "an input chooses this branch; " + hint;
    }
  }
}

}  // namespace

Items conditional(Node& n) {
  const SourceGraph* sources[] = {&n.graph("then_branch"), &n.graph("else_branch")};
  require(sources[0]->outputs.size() == sources[1]->outputs.size(),
          "its branches differ in their number of outputs");
  const Expr condition = n.scalarInput(0);
  Session& session = n.scope().session();
  if (const std::optional<Tensor> known = knownValue(condition, session)) {
    return n.scope().runInline(*sources[known->intAt(0) ? 0 : 1], {});
  }
  const Captures captures(n, sources);
  const size_t problems = session.problems.size();
  Regions regions;
  std::vector<Branch> branches;
  for (const SourceGraph* source : sources) {
    Graph& region = *regions.emplace_back(std::make_unique<Graph>());
    for (const Value* value : captures.values()) region.addInput(value->type());
    branches.push_back({&region, captures.import(*source, region, region.inputs(), {})});
  }
  const bool failed = anyFailed(branches[0].results) || anyFailed(branches[1].results);
  std::vector<Ints> axes;
  for (size_t index = 0; !failed && index < branches[0].results.size(); ++index) {
    const std::optional<Ints> varying = varyingAxes(branches, index);
    session.wantsSizesFromData |=
        varying && varying->size() > 1 && kSincePacking2.contains(n.packing());
    if (!varying || (varying->size() > 1 && !session.takesSizesFromData)) break;
    addOutputs(branches, index, axes.emplace_back(*varying), n.packing());
  }
  if (axes.size() < branches[0].results.size() || branches[0].outputs.empty()) {
    llvm::move(regions, std::back_inserter(session.abandoned));
    if (!failed)
      requireKnown(condition, session, "its branches give different types, so its condition");
    suggestFreezing(condition, session, problems);
    return Item::failed();
  }
  for (const Branch& branch : branches) branch.region->setOutputs(branch.outputs);
  Values operands = {condition};
  operands.append(captures.values());
  return resultsLike(n, branches[0].results, axes,
                     n.b.createAll(ops::If, operands, {}, std::move(regions)));
}

}  // namespace ingot::frontend
