#include "tools/lib/tuning/build.h"

#include "codegen/compile.h"

namespace ingot {
namespace {

// Whatever else the machine does only adds time, so the least of many short rounds is steadiest.
Clock quickClock(Clock clock, const GeneratedCode& code) {
  constexpr double kCyclesPerRun = 2e8, kFewestRounds = 2, kMostRounds = 12;
  constexpr int64_t kNanosecondsPerRound = 500'000;
  if (clock.unit != Clock::Unit::Nanoseconds) return clock;
  double cycles = 1;
  for (const LayerSummary& layer : code.layers) cycles += layer.cycles;
  const double rounds = std::clamp(kCyclesPerRun / cycles, kFewestRounds, kMostRounds);
  return {clock.unit, static_cast<int>(rounds), kNanosecondsPerRound, /*takesLeast=*/true};
}

}  // namespace

TimedBuild::TimedBuild(const TuningSubject& subject, Choices choices)
    : subject_(subject), choices_(std::move(choices)), graph_(subject.graph.clone()) {
  CodegenOptions options = subject.codegen;
  options.choices = choices_;
  options.layerHooks = true;
  // The C++ compiler need not read large weights again for each build.
  if (options.weights == WeightStorage::Source && !options.target.board)
    options.weights = WeightStorage::Incbin;
  code_ = compile(*graph_, std::move(options));
}

void TimedBuild::build(StringRef name) {
  BuildOptions options = subject_.build;
  if (!options.folder.empty()) options.folder = joinPath(options.folder, name);
  machine_ = machineFor(subject_.codegen.target, options);
  harness_ = std::make_unique<Harness>(
      *machine_, code_, CallTypes::of(subject_.graph, subject_.inputs), subject_.inputs,
      Measure::Layers, quickClock(machine_->clock(), code_));
}

Timing TimedBuild::run() {
  Execution execution = harness_->run();
  outcome_ = std::move(execution.outcomes.front());
  require(outcome_.status == 0, "the generated code returned status ", outcome_.status);
  Timing timing{execution.ticks, std::vector<double>(choices_.layers.size())};
  for (const auto [layer, ticks] : llvm::zip_equal(code_.layers, execution.layerTicks)) {
    timing.layerTicks[layer.number] += ticks;
  }
  return timing;
}

void Ratios::add(double ticks, double otherTicks) {
  // A layer can take less than one tick of the clock.
  const double ratio = std::max(ticks, 1.0) / std::max(otherTicks, 1.0);
  sorted_.insert(llvm::upper_bound(sorted_, ratio), ratio);
}

bool Ratios::gainMoreThan(double share) const {
  return !empty() && median() < 1 - share && sorted_[sorted_.size() * 3 / 4] < 1;
}

}  // namespace ingot
