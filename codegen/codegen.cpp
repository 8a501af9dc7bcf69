#include "codegen/codegen.h"

#include <llvm/ADT/StringExtras.h>

#include "codegen/legalize/legalize.h"
#include "codegen/plan/plan.h"
#include "codegen/write/body.h"
#include "codegen/write/context.h"
#include "codegen/write/functions.h"
#include "codegen/write/header.h"
#include "codegen/write/source.h"
#include "compiler/ir/verifier.h"
#include "compiler/ops/fused.h"

namespace ingot {
namespace {

// The name as given, if it is safe in a path and in an #include.
std::string fileStemOf(const Unit& unit) {
  const StringRef name = unit.options.name;
  const auto isSafe = [](char c) { return llvm::isAlnum(c) || StringRef("_-+. ").contains(c); };
  const bool usable =
      !name.empty() && name[0] != '.' && name[0] != '-' && llvm::all_of(name, isSafe);
  return usable ? name.str() : unit.symbol;
}

// A limit also forbids the rewrites that trade memory for time, which the usual plan may afford.
bool fitsWithoutTrying(const Graph& graph, CodegenOptions options) {
  const std::optional<int64_t> limit = std::exchange(options.plan.ramLimit, std::nullopt);
  if (!limit || options.plan.leastRam) return false;
  const std::unique_ptr<Graph> trial = graph.clone();
  legalize(*trial, options);
  return makeModelPlan(*trial, options).arenaBytes <= *limit;
}

}  // namespace

GeneratedCode generateCode(Graph& graph, const CodegenOptions& given, Remarks&) {
  CodegenOptions options = given;
  options.plan.state = layOutState(graph, options.states, options.target.alignment);
  GeneratedCode code{.macs = macsOf(graph), .state = options.plan.state};
  if (fitsWithoutTrying(graph, options)) options.plan.ramLimit.reset();
  legalize(graph, options);
  verify(graph);
  const Plan plan = makeModelPlan(graph, options);

  const auto unit = std::make_shared<Unit>(options);
  Body body = writeBody(*unit, plan, /*isModel=*/true);
  const std::string functions = writeFunctions(*unit, plan, body);
  const std::string stem = fileStemOf(*unit), header = writeHeader(*unit, plan, body.slices);
  code.symbol = unit->symbol;
  code.arenaBytes = plan.arenaBytes;
  code.liveBytes = plan.peakBytes();
  code.weightBytes = unit->weightBytes;
  code.runTakesContext = runTakesContext(*unit);
  if (options.plan.ioInArena) {
    for (const Value* x : graph.inputs()) code.inputOffsets.push_back(plan.arenaOffsetOf(x));
    for (const Value* y : graph.outputs()) code.outputOffsets.push_back(plan.arenaOffsetOf(y));
  }
  code.layers = std::move(body.layers);
  code.files = {{stem + ".h", [=](llvm::raw_ostream& out) { out << header; }},
                {stem + ".cpp",
                 [=](llvm::raw_ostream& out) { writeSource(out, *unit, stem + ".h", functions); }}};
  return code;
}

}  // namespace ingot
