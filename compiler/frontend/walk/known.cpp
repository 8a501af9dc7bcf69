#include "compiler/frontend/walk/known.h"

#include <llvm/ADT/DenseMap.h>

#include "compiler/ir/evaluator.h"
#include "compiler/ir/work.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/movement.h"

namespace ingot::frontend {
namespace {

// What a value is computed from, across the borders of regions.
struct Ancestry {
  std::vector<const Value*> order;  // Operands before their users.
  std::vector<const Value*> inputs;
  bool hasCounts = false, hasOpenSizes = false, computable = true;
};

Ancestry ancestryOf(const Value* value, const Session& session, bool stopAtInput) {
  Ancestry found;
  llvm::DenseMap<const Value*, bool> finished;
  std::vector<const Value*> pending = {value};
  while (!pending.empty() && (found.inputs.empty() || !stopAtInput)) {
    const Value* next = pending.back();
    const auto [state, isNew] = finished.try_emplace(next, false);
    if (!isNew) {
      if (!std::exchange(state->second, true)) found.order.push_back(next);
      pending.pop_back();
    } else if (session.capacities.contains(next)) {
      found.hasCounts = true;
    } else if (next->producer()) {
      found.hasOpenSizes |= next->producer()->isOpen();
      found.computable &= next->producer()->def().evaluate != nullptr && !found.hasOpenSizes;
      llvm::append_range(pending, next->producer()->operands());
    } else if (session.captured.contains(next)) {
      pending.push_back(session.captured.at(next));
    } else if (!next->constant()) {
      found.inputs.push_back(next);
    }
  }
  return found;
}

// A value with every count at its capacity and at 0, and ones where it depends on a count.
struct Probe {
  Tensor full, empty;
  std::optional<Tensor> marks = {};
};

// Follows the marks element by element through the ops of shape arithmetic.
Tensor marksOf(const Op& op, const Type& type, ArrayRef<Probe> operands) {
  Tensors marks;
  for (const Probe& operand : operands) {
    marks.push_back(operand.marks.value_or(Tensor::filled(operand.full.type(), 0)));
  }
  if (op.is(ops::Gather) && !operands[1].marks)
    return evaluate(op, {marks[0], operands[1].full})[0];
  for (const OpDef* def : {&ops::Concat, &ops::Slice, &ops::Reshape, &ops::Broadcast}) {
    if (op.is(*def)) return evaluate(op, marks)[0];
  }
  std::vector<int64_t> any(type.elements(), !op.isElementwise());
  for (size_t k = 0; op.isElementwise() && k < marks.size(); ++k) {
    const Tensor spread =
        takeStrided(marks[k], type.shape, broadcastStrides(marks[k].shape(), type.rank()));
    for (size_t i = 0; i < any.size(); ++i) any[i] |= spread.intAt(i);
  }
  return Tensor::fromInts(type, any);
}

Probe probeResult(const Value* value, ArrayRef<Probe> operands) {
  const Op& op = *value->producer();
  const Values results = op.results();
  const auto run = [&](Tensor Probe::* side) {
    Tensors inputs;
    for (const Probe& operand : operands) inputs.push_back(operand.*side);
    return evaluate(op, inputs)[llvm::find(results, value) - results.begin()];
  };
  const Tensor full = run(&Probe::full);
  if (llvm::none_of(operands, [](const Probe& operand) { return operand.marks.has_value(); })) {
    return {full, full};
  }
  const Tensor marks = marksOf(op, value->type(), operands);
  if (marks.splat() == 0.0) return {full, full};
  return {full, run(&Probe::empty), marks};
}

Probe probe(const Ancestry& ancestry, const Session& session) {
  // At once, so that no time goes on the first part of what cannot be finished.
  double steps = 0;
  for (const Value* value : ancestry.order) {
    if (value->producer() && !session.capacities.contains(value))
      steps += stepsToEvaluate(*value->producer());
  }
  requireWork(steps);
  llvm::DenseMap<const Value*, Probe> probes;
  for (const Value* value : ancestry.order) {
    Probe made;
    if (value->constant()) {
      made = {*value->constant(), *value->constant()};
    } else if (session.capacities.contains(value)) {
      const auto number = [&](int64_t is) { return Tensor::fromInts(value->type(), is); };
      made = {number(session.capacities.at(value)), number(0), number(1)};
    } else if (value->producer()) {
      std::vector<Probe> operands;
      for (const Value* operand : value->producer()->operands())
        operands.push_back(probes.at(operand));
      made = probeResult(value, operands);
    } else {
      made = probes.at(session.captured.at(value));
    }
    probes[value] = std::move(made);
  }
  return probes.at(ancestry.order.back());
}

}  // namespace

std::optional<Bounds> boundsOf(const Value* value, const Session& session) {
  const Ancestry ancestry = ancestryOf(value, session, /*stopAtInput=*/true);
  if (!ancestry.inputs.empty() || !ancestry.computable) return std::nullopt;
  const Probe found = probe(ancestry, session);
  Bounds bounds{found.full, std::vector<bool>(value->elements())};
  if (!found.marks) return bounds;
  std::vector<double> most = found.full.doubles();
  for (size_t i = 0; i < most.size(); ++i) {
    bounds.varies[i] = found.marks->intAt(i) != 0;
    most[i] = std::max(most[i], found.empty.doubleAt(i));
  }
  bounds.most = Tensor::fromDoubles(value->type(), most);
  return bounds;
}

std::optional<Tensor> knownValue(const Value* value, Session& session) {
  const std::optional<Bounds> bounds = boundsOf(value, session);
  if (bounds) return bounds->isFixed() ? std::optional(bounds->most) : std::nullopt;
  const SizeArithmetic::Elements* elements =
      session.options.packing == Packing::V1 ? nullptr : session.sizes.elementsOf(value);
  const auto isFixed = [](const auto& element) {
    return element.numerator && element.numerator->isFixed();
  };
  if (!elements || !llvm::all_of(*elements, isFixed)) return std::nullopt;
  if (!isFloat(value->dtype()))
    return Tensor::fromInts(value->type(), *session.sizes.extentsOf(value));
  std::vector<double> reals;
  for (const auto& element : *elements)
    reals.push_back(1.0 * element.numerator->most() / element.denominator);
  return Tensor::fromDoubles(value->type(), reals);
}

Tensor requireKnown(const Value* value, Session& session, StringRef what) {
  if (std::optional<Tensor> tensor = knownValue(value, session)) return *tensor;
  const std::string but = str(what, " must be known at compile time, but ");
  const Ancestry ancestry = ancestryOf(value, session, /*stopAtInput=*/false);
  Names quoted, flags;
  for (const Value* input : ancestry.inputs) {
    session.neededIteration |= input->name().empty();
    require(!input->name().empty(), but, "changes from one iteration to the next");
    quoted.push_back(quote(input->name()));
    flags.push_back(str("--const ", printable(input->name()), "=VALUE"));
  }
  require(!ancestry.hasCounts, but, "is a size that depends on data");
  require(!quoted.empty() || !ancestry.hasOpenSizes, but, "depends on a size that is open");
  require(!quoted.empty(), but, "cannot be computed");
  for (const Value* input : ancestry.inputs) session.neededInputs.insert(input->name());
  const bool leavesInputs = quoted.size() < session.parameters;
  throw Error(
      str(but, "depends on the model's input", quoted.size() > 1 ? "s " : " ", join(quoted)),
      leavesInputs ? "if that never changes, add " + join(flags, " ") : "");
}

}  // namespace ingot::frontend
