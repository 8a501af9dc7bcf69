#include "tools/lib/tuning/timings.h"

#include <llvm/Support/JSON.h>

namespace ingot {
namespace {

namespace json = llvm::json;

constexpr int kTimingsVersion = 1;

json::Object objectOf(const LayerGroup& group) {
  json::Array candidates;
  for (const Candidate& candidate : group.candidates) {
    if (candidate.ratios.empty()) continue;
    const Choice& choice = candidate.choice;
    candidates.push_back(
        json::Object{{"kernel", choice.kernel},
                     {"kind", candidate.kind},
                     {"tile", json::Array{choice.tile.pixels, choice.tile.channels}},
                     {"layout", choice.layout.value_or(WeightLayout()).text()},
                     {"estimated_cycles", candidate.cycles},
                     {"measured", group.ticksOf(candidate)}});
  }
  return json::Object{{"layers", group.numbers}, {"candidates", std::move(candidates)}};
}

}  // namespace

void writeTimings(llvm::raw_ostream& out, const Tuning& tuning, const Target& target) {
  json::Object factors;
  for (const auto& [kind, factor] : target.costs.factors) factors[kind] = factor;
  json::Array groups;
  for (const LayerGroup& group : tuning.groups) groups.push_back(objectOf(group));
  json::OStream(out, /*IndentSize=*/2)
      .value(json::Object{{"ingot_timings", kTimingsVersion},
                          {"target", json::fixUTF8(target.name)},
                          {"unit", target.board ? "instructions" : "nanoseconds"},
                          {"factors", std::move(factors)},
                          {"before", tuning.startTicks},
                          {"after", tuning.tunedTicks},
                          {"groups", std::move(groups)}});
  out << '\n';
}

}  // namespace ingot
