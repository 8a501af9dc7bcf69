#include "codegen/codegen.h"

#include <llvm/ADT/StringExtras.h>

#include "codegen/legalize/legalize.h"
#include "codegen/plan/plan.h"
#include "codegen/write/body.h"
#include "codegen/write/context.h"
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

}  // namespace

GeneratedCode generateCode(Graph& graph, const CodegenOptions& options, Remarks&) {
  const int64_t macs = macsOf(graph);
  const State state = layOutState(graph, options.states, options.target.alignment);
  legalize(graph, options);
  verify(graph);
  Plan plan = makePlan(graph, options);
  const int64_t staging = std::exchange(plan.arenaBytes, plan.arenaBytes + state.bytes);

  const auto unit = std::make_shared<Unit>(options);
  unit->state = state;
  Body body = writeBody(*unit, plan, options.layerHooks);
  const std::string code = str(statePrologue(*unit, plan, staging, body.code), body.code,
                               stateEpilogue(*unit, plan), "return 0;\n");
  const std::string functions =
      str("int ", unit->symbol, "_run(", parameterList(plan, code, unit.get()),
          ") {\n  using namespace ingot;\n\n", indented(code), "}\n", resetFunction(*unit));
  const std::string stem = fileStemOf(*unit), header = writeHeader(*unit, plan);
  return {.symbol = unit->symbol,
          .arenaBytes = plan.arenaBytes,
          .weightBytes = unit->weightBytes,
          .macs = macs,
          .state = state,
          .layers = std::move(body.layers),
          .files = {{stem + ".h", [=](llvm::raw_ostream& out) { out << header; }},
                    {stem + ".cpp", [=](llvm::raw_ostream& out) {
                       writeSource(out, *unit, stem + ".h", functions);
                     }}}};
}

}  // namespace ingot
