#include "codegen/write/needed_bytes.h"
#include "codegen/text/members.h"
#include "codegen/text/names.h"

namespace ingot {

namespace {

std::string signatureOf(const Unit& unit, StringRef memory) {
  return str("size_t ", unit.symbol, "_", memory, "_bytes(const ", unit.symbol, "_dims* dims)");
}

std::string rangeChecks(const Unit& unit) {
  std::string code;
  for (const Symbol* symbol : unit.dimensions()) {
    const std::string size = "dims->" + memberOf(*symbol);
    code +=
        str("if (", size, " < ", symbol->least, " || ", size, " > ", symbol->most, ") return 0;\n");
  }
  return code;
}

int64_t bytesPerShare(const ArenaScale& scale, int64_t mostBytes) {
  return (mostBytes - scale.start) / ArenaScale::kShares;
}

}  // namespace

std::string declareNeededBytes(const Unit& unit) {
  if (unit.dimensions().empty()) return "";
  return str(
      "/* The bytes that are enough for a run at these sizes; 0 if one is out of its range. */\n",
      signatureOf(unit, "arena"), ";\n",
      unit.state().slots.empty() ? "" : signatureOf(unit, "state") + ";\n", "\n");
}

std::string defineNeededBytes(Unit& unit, ArrayRef<Plan> plans) {
  if (unit.dimensions().empty()) return "";
  const auto bytesFor = [](const Plan& plan) {
    const ArenaScale& scale = plan.scale;
    if (scale.shares.empty()) return str(plan.arenaBytes);
    return str("smallerSize(", plan.arenaBytes, ", ", scale.start + scale.overread, " + ",
               bytesPerShare(scale, plan.arenaBytes), " * ", sharesFor(plan, "dims"), ")");
  };
  unit.include("open/sizes.h");
  const std::string arena = str("using namespace ingot;\nreturn static_cast<size_t>(largestSize(",
                                join(llvm::map_range(plans, bytesFor), ",\n    "), "));");
  std::string code = block(signatureOf(unit, "arena"), rangeChecks(unit) + arena) + "\n";
  if (unit.state().slots.empty()) return code;
  // Each row of a cache keeps the room for its greatest length, so that nothing ever moves.
  return code +
         block(signatureOf(unit, "state"),
               str(rangeChecks(unit), "return ", unit.macro("STATE_BYTES"), ";")) +
         "\n";
}

std::string sharesFor(const Plan& plan, StringRef dims) {
  const auto given = [&](const Symbol& symbol) { return str(dims, "->", memberOf(symbol)); };
  const auto each =
      llvm::map_range(plan.scale.shares, [&](Extent share) { return share.code(given); });
  return str("smallerSize(", ArenaScale::kShares, ", largestSize(\n    ", join(each, ",\n    "),
             "))");
}

int64_t arenaBytesAt(const ArenaScale& scale, int64_t mostBytes, Extent::Values sizes) {
  int64_t shares = scale.shares.empty() ? ArenaScale::kShares : 0;
  for (const Extent share : scale.shares) shares = std::max(shares, share.valueAt(sizes));
  return shares >= ArenaScale::kShares
             ? mostBytes
             : std::min(scale.start + scale.overread + shares * bytesPerShare(scale, mostBytes),
                        mostBytes);
}

}  // namespace ingot
