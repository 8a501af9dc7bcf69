#include "tools/lib/quantizer/errors.h"
#include "tools/lib/quantizer/ranges.h"

#include <cmath>
#include <set>

namespace ingot::quantizer {
namespace {

bool picks(const Tensor& scores, int64_t label) {
  const std::vector<double> all = scores.doubles();
  require(label < std::ssize(all), "a label is ", label, ", but the model's first output has only ",
          counted(all.size(), "element"));
  return llvm::max_element(all) - all.begin() == label;
}

}  // namespace

void Deviation::add(const Tensor& exact, const Tensor& got) {
  for (const auto [x, y] : llvm::zip(exact.doubles(), got.doubles())) {
    if (std::isfinite(x)) signal += x * x, noise += (x - y) * (x - y);
  }
}

double Deviation::decibels() const {
  return std::fmin(std::fmax(-10 * std::log10(share()), -200), 200);
}

Errors compare(const Network& exact, const Network& quantized, const llvm::StringMap<Use>& uses,
               const Setting& setting, const Data& data) {
  const Names outputs = plainOutputsOf(exact, setting);
  std::set<std::string> all(outputs.begin(), outputs.end());
  for (const StringRef name : uses.keys()) all.insert(name.str());
  const Names tensors(all.begin(), all.end());
  Runner before(exact, tensors, setting, data), after(quantized, tensors, setting, data);
  Errors errors;
  if (!data.labels.empty() && !outputs.empty()) errors.accuracy.emplace(0, 0);
  for (const auto [index, sequence] : llvm::enumerate(data.sequences)) {
    setting.progress(str("measuring the error: ", index + 1, " of ", data.sequences.size()));
    const std::vector<Readings> wanted = before.run(sequence), got = after.run(sequence);
    for (const auto [x, y] : llvm::zip(wanted, got)) {
      for (const std::string& name : tensors)
        errors.tensors[name].add(asUsed(x.at(name), uses.lookup(name)),
                                 asUsed(y.at(name), uses.lookup(name)));
    }
    if (!errors.accuracy) continue;
    const auto count = static_cast<double>(data.labels.size());
    errors.accuracy->first += picks(wanted.back().at(outputs[0]), data.labels[index]) / count;
    errors.accuracy->second += picks(got.back().at(outputs[0]), data.labels[index]) / count;
  }
  return errors;
}

}  // namespace ingot::quantizer
