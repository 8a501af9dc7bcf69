#include "tools/lib/quantizer/widths.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/Support/Format.h>

#include "codegen/compile.h"
#include "tools/lib/harness/driver.h"
#include "tools/lib/quantizer/qdq.h"
#include "tools/lib/quantizer/switchboard.h"

namespace ingot::quantizer {
namespace {

// The items with the least cost whose savings come to `need`; all of them if none do.
std::vector<size_t> cheapestFor(int64_t need, ArrayRef<int64_t> savings, ArrayRef<double> costs) {
  struct Choice {
    double cost = INFINITY;
    std::vector<size_t> items = {};
  };
  const int64_t unit = divideUp(need, 2048);
  std::vector<Choice> best(divideUp(need, unit) + 1);  // By the units saved at least.
  best[0].cost = 0;
  for (size_t item = 0; item < savings.size(); ++item) {
    for (int64_t units = std::ssize(best) - 1; units > 0; --units) {
      const Choice& rest = best[std::max<int64_t>(units - savings[item] / unit, 0)];
      if (!(rest.cost + costs[item] < best[units].cost)) continue;
      best[units] = {rest.cost + costs[item], rest.items};
      best[units].items.push_back(item);
    }
  }
  const auto all = llvm::seq(savings.size());
  return best.back().items.empty() ? std::vector<size_t>(all.begin(), all.end())
                                   : best.back().items;
}

struct Search {
  const OpenWidths& open;
  const Goals& goals;
  const Calibration& calibration;
  const Setting& setting = calibration.setting;
  const Data& data = calibration.data;
  std::vector<double> costsOfWeights = {};

  int64_t flashOf(const Widths& widths) const {
    const std::unique_ptr<Graph> graph =
        importNetwork(withQdqNodes(calibration, widths), setting, data.first());
    setting.progress("building the model for " + goals.target.name);
    return flashBytesOf(
        compile(*graph, {.name = "net", .target = goals.target, .states = setting.states}),
        goals.target);
  }

  double worstOutputOf(const Widths& widths) const {
    double worst = INFINITY;
    for (const auto& [name, deviation] :
         compare(calibration.network, withQdqNodes(calibration, widths), {}, setting, data).tensors)
      worst = std::min(worst, deviation.decibels());
    return worst;
  }

  // Narrows weights so as to save so many bytes. False if all are narrow already.
  bool save(Widths& widths, int64_t bytes) {
    if (llvm::all_of(open.weights,
                     [&](const std::string& name) { return widths.weights[name] == 4; }))
      return false;
    std::vector<int64_t> savings;
    for (const std::string& name : open.weights) {
      const Layer& layer = *llvm::find_if(calibration.layers,
                                          [&](const Layer& each) { return each.weights == name; });
      const Shape& shape = calibration.network.constant(name)->shape();
      // Each channel then has an offset. Depthwise layers have one form only.
      savings.push_back(
          layer.groups() > 1 && shape[1] == 1
              ? 0
              : std::max<int64_t>(product(shape) / 2 - 4 * shape[layer.weightAxis()], 0));
      widths.weights[name] = 8;
    }
    if (costsOfWeights.empty())
      costsOfWeights = Switchboard(calibration, widths, open.weights, {}).costs();
    for (const size_t item : cheapestFor(bytes, savings, costsOfWeights))
      widths.weights[open.weights[item]] = 4;
    return true;
  }

  // Widens the fewest groups, the most harmful first.
  void reachDecibels(Widths& widths) const {
    double worst = worstOutputOf(widths);
    if (worst >= *goals.decibels) return;
    Switchboard board(calibration, widths, {}, open.groups);
    const std::vector<double> costs = board.costs();
    auto order = llvm::to_vector(llvm::seq(costs.size()));
    llvm::stable_sort(order, [&](size_t a, size_t b) { return costs[a] > costs[b]; });
    size_t count =
        *llvm::partition_point(llvm::to_vector(llvm::seq(order.size() + 1)), [&](size_t wide) {
          return wide < order.size() &&
                 llvm::any_of(
                     board.deviations(ArrayRef(order).drop_front(wide)),
                     [&](const Deviation& x) { return x.decibels() < *goals.decibels; });
        });
    // That was with a few of the samples, and in floats.
    for (size_t more = 1;; count = std::min(count + more, order.size()), more *= 2) {
      for (const size_t item : ArrayRef(order).take_front(count))
        widths.groups[open.groups[item]] = 16;
      worst = worstOutputOf(widths);
      if (worst >= *goals.decibels) return;
      if (count == order.size()) break;
    }
    throw Error(
        str("--min-snr cannot be met: with 16 bits for every activation, an output has ",
            llvm::format("%.1f", worst), " dB"),
        "ask for less, give the weights more bits, or keep a layer float with --layer NAME=float");
  }
};

}  // namespace

std::optional<int64_t> meetGoals(Widths& widths, const OpenWidths& open, const Goals& goals,
                                 const Calibration& calibration) {
  Search search{open, goals, calibration};
  for (int64_t toSave = 0;;) {
    if (goals.decibels) search.reachDecibels(widths);
    if (!goals.flashBytes) return std::nullopt;
    const int64_t flash = search.flashOf(widths);
    if (flash <= *goals.flashBytes) return flash;
    // A little more each time, or a large layer could be chosen again and again.
    toSave += std::max(flash - *goals.flashBytes, toSave / 16);
    if (search.save(widths, toSave)) continue;
    throw Error(str("--flash-limit cannot be met: with 4 bits for every weight that may have them, "
                    "the model takes ",
                    withCommas(flash), " bytes on ", goals.target.name),
                "raise the limit, or train a smaller model");
  }
}

}  // namespace ingot::quantizer
