#include <llvm/Support/Format.h>

#include <cmath>
#include <numeric>

#include "tools/cli/options/trial.h"
#include "tools/lib/samples/sample_sizes.h"

namespace ingot {
namespace {

// Cost and rate, as a clock of this unit is best read.
class Scale {
 public:
  explicit Scale(Clock::Unit unit)
      : time_(unit == Clock::Unit::Nanoseconds), cycles_(unit == Clock::Unit::Cycles) {}

  const char* costTitle() const {
    return time_ ? "time (us)" : cycles_ ? "cycles" : "instructions";
  }
  const char* rateTitle() const { return time_ ? "GMAC/s" : "per MAC"; }
  std::string cost(double ticks) const {
    return time_ ? str(llvm::format("%.2f", ticks / 1000)) : withCommas(std::llround(ticks));
  }
  std::string rate(double ticks, int64_t macs) const {
    if (macs == 0 || ticks == 0) return "";
    return str(llvm::format("%.2f", time_ ? macs / ticks : ticks / macs));
  }

 private:
  bool time_, cycles_;
};

class Bench : public Command {
 public:
  void declare(Options& options) override {
    trial_.declare(options);
    trial_.declareBoard(options);
  }

  void run(Console& console) override {
    trial_.load(console, 1);
    if (trial_.emitHarness(console)) return;
    if (!trial_.areConsecutive) trial_.samples.resize(1);
    const Execution execution = trial_.execute(console, Measure::Layers);
    for (const auto [sample, outcome] : llvm::zip_equal(trial_.samples, execution.outcomes)) {
      require(outcome.status == 0, "the generated code returned status ", outcome.status, " on ",
              sample.name);
    }
    tabulate(execution).print(llvm::outs());
    printFigures(llvm::outs(), execution);
  }

 private:
  Table tabulate(const Execution& execution) const {
    const Scale scale(execution.unit);
    const GeneratedCode& code = trial_.code();
    const double sum =
        std::accumulate(execution.layerTicks.begin(), execution.layerTicks.end(), 0.0);
    const SizeValues sizes = sizesOf(trial_.graph(), trial_.samples.back().inputs);
    const auto sizeOf = [&](const Symbol& symbol) { return sizes.ofOrMost(symbol); };
    Table table("rllrrrrl");
    table.add(
        {"#", "kernel", "output", "MACs", scale.costTitle(), "share", scale.rateTitle(), "from"});
    for (const auto& [index, layer] : llvm::enumerate(code.layers)) {
      const double ticks = execution.layerTicks[index];
      const int64_t macs = layer.macs.valueAt(sizeOf);
      table.add({str(index), layer.kernel, join(layer.outputs), withCommas(macs), scale.cost(ticks),
                 str(llvm::format("%.1f%%", sum > 0 ? 100 * ticks / sum : 0.0)),
                 scale.rate(ticks, macs), shortNameOf(layer)});
    }
    const int64_t macs = code.macs.valueAt(sizeOf);
    table.add({"", "total", "", withCommas(macs), scale.cost(execution.ticks), "",
               scale.rate(execution.ticks, macs)});
    return table;
  }

  Trial trial_;
};

}  // namespace

const Subcommand kBench = {"bench", "Measure the generated code, per layer and in all",
                           "ingot bench net.onnx", makeCommand<Bench>};

}  // namespace ingot
