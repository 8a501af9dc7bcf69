// A subgraph that runs again and again.

#include "compiler/frontend/building.h"
#include "compiler/frontend/operators/growth.h"
#include "compiler/frontend/operators/operators.h"
#include "compiler/frontend/operators/trip_count.h"
#include "compiler/frontend/walk/captures.h"
#include "compiler/frontend/walk/counted.h"
#include "compiler/frontend/walk/known.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/ops/control.h"

namespace ingot::frontend {
namespace {

// The body's inputs: the iteration, the condition, which holds while it runs, and what is carried.
Items loopArguments(Builder& b, const SourceGraph& body, Value* iteration, ArrayRef<Item> carried) {
  Items arguments;
  for (Value* scalar : {iteration, b.scalar(DType::Bool, 1)}) {
    const auto& dims = body.inputs[arguments.size()].dims;
    arguments.push_back(reshape(b, scalar, Shape(dims && dims->size() == 1, 1)));
  }
  llvm::append_range(arguments, carried);
  return arguments;
}

Items initialValues(const Node& n) {
  Items carried;
  for (size_t index = 2; index < n.inputCount(); ++index) carried.push_back(n.item(index));
  return carried;
}

Items unrolledLoop(Node& n, const SourceGraph& body) {
  Session& session = n.scope().session();
  const auto known = [&](Value* value, StringRef what) {
    return requireKnown(
               reshape(n.b, value, {}), session,
               str("the loop's shapes change from one iteration to the next, so its ", what))
        .intAt(0);
  };
  const int64_t trips = n.has(0) ? known(n.input(0), "trip count") : INT64_MAX;
  Items carried = initialValues(n);
  std::vector<Values> rows(body.outputs.size() - 1 - carried.size());
  Value* go = n.optionalInput(1);
  for (int64_t i = 0; i < trips && (!go || known(go, "condition")); ++i) {
    require(i < kMaxUnrolled, "it must be unrolled, but runs more than the limit of ",
            withCommas(kMaxUnrolled), " times");
    const Items made =
        n.scope().runInline(body, loopArguments(n.b, body, integers(n.b, {}, {i}), carried));
    if (anyFailed(made)) return Item::failed();
    if (go) go = plainTensors(made[0])[0];
    std::copy_n(made.begin() + 1, carried.size(), carried.begin());
    const Values next = plainTensors(ArrayRef<Item>(made).take_back(rows.size()));
    for (auto [all, row] : llvm::zip(rows, next)) all.push_back(row);
  }
  for (const auto [all, declared] :
       llvm::zip(rows, ArrayRef(body.outputs).take_back(rows.size()))) {
    carried.push_back(stackedRows(n, all, declared));
  }
  return carried;
}

// Room for the rows that the loop stacks.
int64_t loopCapacity(Node& n, const std::optional<TripCount>& counted) {
  Session& session = n.scope().session();
  const int64_t given = std::min(capacityAt(n), counted ? counted->most : INT64_MAX);
  const std::optional<Bounds> trips = n.has(0) ? boundsOf(n.scalarInput(0), session) : std::nullopt;
  const std::optional<Shape> open =
      n.has(0) && !trips ? session.sizes.extentsOf(n.input(0)) : std::nullopt;
  const int64_t capacity = std::clamp<int64_t>(trips  ? trips->most.intAt(0)
                                               : open ? open->front().most()
                                                      : given,
                                               0, given);
  if (capacity < kMaxElements) return capacity;
  try {
    if (n.has(0)) n.constant(0);
  } catch (const Error& error) {
    throw error.orElse("bound it with --capacity N");
  }
  throw Error("nothing bounds the number of rows that it collects", "add --capacity N");
}

// The loop again, with room for its rows, and the counts of those.
Items withRoomForRows(Node& n, const Op& draft) {
  Session& session = n.scope().session();
  Values operands(draft.operands());
  Regions regions = cloneRegions(draft);
  bool stopsEarly = operands[1]->splat() != 1.0 || regions[0]->outputs()[0]->splat() != 1.0;
  session.hasOpenLoop |= stopsEarly;
  const auto trips = stopsEarly && session.countsTrips ? countTrips(draft, session) : std::nullopt;
  if (trips && trips->isExact) {
    operands[0] = integers(n.b, {}, {trips->most});
    regions[0]->returnOp().setOperand(0, Builder(*regions[0]).scalar(DType::Bool, 1));
    stopsEarly = false;
  }
  const int64_t capacity = loopCapacity(n, trips);
  Attrs attrs = draft.attrs();
  attrs.set(attr::capacity, capacity);
  const LoopResults made =
      resultsOf(*n.b.createAll(ops::Loop, operands, attrs, std::move(regions))[0]->producer());
  const bool fills = !stopsEarly && operands[0]->splat() == capacity;
  Items results(made.carried);
  std::optional<Extent> rows;
  if (!fills && kSincePacking2.contains(n.packing())) {
    const std::optional<Shape> asked =
        stopsEarly ? std::nullopt : session.sizes.extentsOf(operands[0]);
    rows = asked && !asked->isFixed() ? clamped(asked->front(), 0, capacity)
                                      : countOf(n, n.expr(made.iterations), capacity);
  }
  for (Value* stack : made.stacked) {
    results.push_back(fills  ? stack
                      : rows ? sliced(n.expr(stack), 0, 0, *rows)
                             : withCount(n, stack, 0, made.iterations));
  }
  return results;
}

// Nothing if the body cannot be compiled once for all iterations.
std::optional<Items> rolledLoop(Node& n, const SourceGraph& body, Growth& growth) {
  Session& session = n.scope().session();
  const Captures captures(n, &body);
  const size_t count = n.inputCount() - 2;
  LoopValues operands{growth.pack(n.b, n.inputs(2)), {}, captures.values()};
  operands.trips = n.has(0) ? n.scalarInput(0) : integers(n.b, {}, {INT64_MAX});
  if (n.has(1)) operands.go = n.scalarInput(1);
  bool failed = false, steady = true, hasMoreRoom = false;
  const size_t problems = session.problems.size();
  const bool outerNeed = std::exchange(session.neededIteration, false);
  const auto iterate = [&](Builder& b, Value* iteration, const LoopValues& in) {
    const Values taken = growth.unpack(b, in.carried);
    const Items made = captures.import(body, b.graph(), in.shared,
                                       loopArguments(b, body, iteration, Items(taken)));
    const ArrayRef<Item> carried = ArrayRef<Item>(made).slice(1, count);
    failed = anyFailed(made);
    steady = failed ? !session.neededIteration : growth.isSteady(taken, carried);
    hasMoreRoom = !failed && !steady && growth.makeRoom(taken, carried);
    if (failed || !steady) return Iteration{in.carried, {}};
    Value* go = operands.go ? reshape(b, plainTensors(made[0])[0], {}) : nullptr;
    const Values rows = plainTensors(ArrayRef<Item>(made).drop_front(1 + count));
    for (const Op& op : b.graph().ops()) {
      for (const Value* row : op.definedSymbol() ? rows : Values()) {
        require(!llvm::is_contained(row->elements().symbols(), op.definedSymbol()),
                "the rows that it collects differ in size");
      }
    }
    return Iteration{growth.pack(b, plainTensors(carried)), rows, go};
  };
  const LoopResults made = loop(n.b, operands, /*rows=*/0, /*reverse=*/false, iterate);
  session.neededIteration = outerNeed;
  if (!steady) {
    session.problems.resize(problems);
    return hasMoreRoom ? rolledLoop(n, body, growth) : std::nullopt;
  }
  if (failed) return Item::failed();
  Items all =
      made.stacked.empty() ? Items(made.carried) : withRoomForRows(n, *made.iterations->producer());
  const ArrayRef<Item> packed = ArrayRef<Item>(all).take_front(made.carried.size());
  Items results(growth.unpack(n.b, plainTensors(packed)));
  llvm::append_range(results, llvm::drop_begin(all, packed.size()));
  return results;
}

}  // namespace

Values plainTensors(ArrayRef<Item> items) {
  Values values;
  for (const Item& item : items) {
    require(item.isPlainTensor(), "its body must give tensors of fixed size");
    values.push_back(item.value);
  }
  return values;
}

Value* stackedRows(Node& n, ArrayRef<Value*> rows, const Declaration& declared) {
  SmallVector<Expr> parts;
  for (Value* row : rows) parts.push_back(withAxis(n.expr(row), 0));
  if (!parts.empty()) return concatenated(parts, 0);
  Type type{declared.dtype.value_or(DType::F32), {0}};
  for (const Dimension& dim : declared.dims.value_or(std::vector<Dimension>())) {
    type.shape.push_back(std::max<int64_t>(dim.size, 0));
  }
  return filled(n.b, type, 0);
}

Items generalLoop(Node& n) {
  const SourceGraph& body = n.graph("body");
  const Items carried = initialValues(n);
  require(body.inputs.size() == carried.size() + 2 && body.outputs.size() > carried.size(),
          "its body does not fit its ", counted(std::ssize(carried), "carried value"));
  require(n.has(0) || n.has(1), "it has neither a trip count nor a condition, so it never ends");
  if (llvm::all_of(carried, [](const Item& item) { return item.isPlainTensor(); })) {
    Growth growth(n);
    if (std::optional<Items> results = rolledLoop(n, body, growth)) return *results;
  }
  return unrolledLoop(n, body);
}

}  // namespace ingot::frontend
