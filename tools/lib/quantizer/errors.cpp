#include "tools/lib/quantizer/errors.h"
#include "tools/lib/quantizer/ranges.h"

#include <cmath>
#include <set>

namespace ingot::quantizer {
namespace {

bool isLabel(const Type& output) { return isInt(output.dtype) && output.elements() == 1; }

bool picks(const Tensor& output, int64_t label) {
  if (isLabel(output.type())) return output.intAt(0) == label;
  const std::vector<double> all = output.doubles();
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

void checkLabels(const Graph& graph, const Names& outputs, ArrayRef<int64_t> labels) {
  if (labels.empty() || outputs.empty()) return;
  const Type& type = graph.outputs()[outputNamed(graph, outputs[0])]->type();
  const int64_t scores = type.elements().most(), highest = *llvm::max_element(labels);
  if (isLabel(type) || (scores > 1 && highest < scores)) return;
  throw Error(str("a label is ", highest, ", but the model's first output has only ",
                  counted(scores, "element")),
              "labels need a first output that is the class itself, or a score for each class");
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
