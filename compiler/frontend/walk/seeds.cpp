#include "compiler/frontend/walk/seeds.h"

#include "compiler/frontend/building.h"
#include "compiler/ops/control.h"
#include "compiler/ops/random.h"

namespace ingot::frontend {
namespace {

// It has no reference meaning, so nothing that follows from it is known at compile time.
const OpDef kOpenSeed{
    .name = "open_seed", .minOperands = 0, .maxOperands = 0, .infer = [](const Op&) {
      return Types{Type{DType::U64, {}}};
    }};

bool needsSeed(const Op& op) {
  return op.is(kOpenSeed) || llvm::any_of(op.regions(), [](const auto& region) {
           return llvm::any_of(region->ops(), needsSeed);
         });
}

void connect(Graph& graph, Value* seed);

// The same branch or loop, with the seed as its last operand.
Values withSeed(Builder& b, const Op& op, Value* seed) {
  Regions regions = cloneRegions(op);
  for (const auto& region : regions) {
    Value* inner = region->addInput(seed->type());
    if (op.is(ops::Loop)) {
      Builder first(region->ops().front());
      inner = first.create(ops::SplitSeed, {inner, region->inputs().front()});
    }
    connect(*region, inner);
  }
  Values operands(op.operands());
  operands.push_back(seed);
  return b.createAll(op.def(), operands, op.attrs(), std::move(regions));
}

void connect(Graph& graph, Value* seed) {
  int splits = 0;
  for (Op& op : llvm::make_early_inc_range(graph.ops())) {
    if (!needsSeed(op)) continue;
    Builder b(op);
    Value* own = b.create(ops::SplitSeed, {seed, b.scalar(DType::I64, splits++)});
    const Values results = op.is(kOpenSeed) ? Values{own} : withSeed(b, op, own);
    for (const auto [old, result] : llvm::zip_equal(op.results(), results)) {
      old->replaceAllUsesWith(result);
    }
    graph.erase(&op);
  }
}

}  // namespace

Expr drawn(Builder& b, StringRef kind, const Type& type, double scale, double shift) {
  require(isFloat(type.dtype), "it cannot draw numbers of type ", type.dtype);
  checkLimits(type);
  const Attrs attrs{{"kind", kind.str()},
                    {"count", type.elements().most()},
                    {"to", nameOf(workingType(type.dtype)).str()},
                    {"scale", scale},
                    {"shift", shift}};
  const Expr numbers(b, b.create(ops::Random, b.create(kOpenSeed, {}), attrs));
  return reshaped(sliced(numbers, 0, 0, type.elements()), type.shape).to(type.dtype);
}

// The largest of the logits, each with Gumbel noise, is such a sample.
Expr drawnClasses(Expr logits, int64_t count) {
  const Shape shape{logits->dim(0), count, logits->dim(1)};
  logits = withAxis(logits.to(workingType(logits->dtype())), 1);
  // Neither 0 nor 1, so that the noise is finite.
  const Expr u = drawn(logits.builder(), "uniform", {logits->dtype(), shape}, 1 - 0x1p-23, 0x1p-24);
  const Expr scores = logits - reduced(logits, "max", {2}) - (-u.apply(ops::Log)).apply(ops::Log);
  return withoutAxes(argReduced(scores, "max", 2), {2});
}

void connectSeeds(Graph& graph) {
  if (llvm::any_of(graph.ops(), needsSeed)) connect(graph, addSeedInput(graph));
}

}  // namespace ingot::frontend
