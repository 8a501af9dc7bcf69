#include "tools/lib/quantizer/calibration.h"

#include <cmath>
#include <set>

namespace ingot::quantizer {

Calibration::Calibration(const Network& network, Placement placed, const Setting& setting,
                         const Data& data)
    : network(network),
      placement(std::move(placed)),
      setting(setting),
      data(data),
      histograms_(placement.groups.size()) {
  std::set<std::string> probes;
  for (const Layer& layer : layersOf(network)) {
    if (!placement.integerNodes.contains(layer.node->name)) continue;
    layers.push_back(layer);
    moments_.try_emplace(layer.weights, layer, network.constant(layer.weights)->shape(),
                         data.calls());
    probes.insert(layer.input());
  }
  for (const auto [group, histogram] : llvm::zip(placement.groups, histograms_)) {
    for (const std::string& tensor : group.rounded) {
      const Use use = placement.uses.lookup(tensor);
      if (const Tensor* values = network.constant(tensor)) {
        histogram.add(asUsed(*values, use));
      } else {
        probes.insert({tensor, use.function.empty() ? tensor : use.function});
      }
    }
  }
  forEachReading(network, {probes.begin(), probes.end()}, setting, data, "calibrating",
                 std::bind_front(&Calibration::take, this));
}

void Calibration::take(const Readings& readings) {
  for (const auto [group, histogram] : llvm::zip(placement.groups, histograms_)) {
    for (const std::string& tensor : group.rounded) {
      if (network.constant(tensor)) continue;
      const Tensor& values = readings.at(tensor);
      if (llvm::any_of(values.as<float>(), [](float x) { return std::isnan(x); }))
        throw Error(str("the float model gives NaN in ", quote(tensor)),
                    "check that the samples are prepared as the model expects them");
      const Use use = placement.uses.lookup(tensor);
      histogram.add(asUsed(values, use), use.function.empty() || group.tensors.size() > 1
                                             ? nullptr
                                             : &readings.at(use.function));
    }
  }
  // With finer steps than this, ONNX Runtime's integer softmax overflows and gives zeros.
  for (const auto& [tensor, axis] : placement.softmaxAxes) {
    if (!placement.groupOf.contains(tensor) || !readings.contains(tensor)) continue;
    const Shape& shape = readings.at(tensor).shape();
    float& least = leastSteps_[placement.groupOf.at(tensor)];
    least = std::max(
        least,
        1 / static_cast<float>(
                128 * std::max<int64_t>(shape[axis < 0 ? axis + std::ssize(shape) : axis], 1)));
  }
  for (const Layer& layer : layers)
    moments_.at(layer.weights).add(layer, readings.at(layer.input()));
}

// A term of a gate need not reach further than what saturates the gate, whatever the other term is.
Span Calibration::usefulSpanOf(const Group& group) const {
  // A cell's state may grow without bound, but by at most 1 a call, which must not be rounded away.
  if (llvm::any_of(group.tensors,
                   [&](const std::string& x) { return network.wideTensors.contains(x); }))
    return {-64, 64};
  const Use use = placement.uses.lookup(group.tensors.front());
  if (use.sum.empty() || group.tensors.size() > 1) return {};
  const auto spanOf = [&](const std::string& tensor) {
    return histograms_[placement.groupOf.at(tensor)].scaleFor(8, false).span();
  };
  const Span sum = spanOf(use.sum), other = spanOf(use.addend);
  return {sum.low - other.high, sum.high - other.low};
}

Scale Calibration::scaleOf(size_t group, int bits) const {
  if (const auto known = scales_.find({group, bits}); known != scales_.end()) return known->second;
  const Group& members = placement.groups[group];
  Scale scale = histograms_[group].scaleFor(bits, members.isOutput, usefulSpanOf(members));
  if (bits == 8 && leastSteps_.contains(group))
    scale.step = std::max(scale.step, leastSteps_.at(group));
  return scales_[{group, bits}] = scale;
}

const Rounded& Calibration::rounded(const Layer& layer, const Widths& widths) const {
  const Matrix weights = layer.matrixOf(*network.constant(layer.weights));
  require(weights.allFinite(), layer.node->describe(), " has weights that are not finite");
  Vector least = Vector::Constant(weights.rows(), weights.cwiseAbs().maxCoeff() * 0x1p-24 + 1e-20);
  std::vector<int> inputBits;
  for (const Layer& sharer : layers) {
    if (sharer.weights != layer.weights) continue;
    const size_t input = placement.groupOf.at(sharer.input());
    const double step = scaleOf(input, inputBits.emplace_back(widths.groups[input])).step;
    least = least.cwiseMax(vectorOf(*network.constant(sharer.bias)).cwiseAbs() / (step * 0x1p28));
  }
  const int bits = widths.weights.at(layer.weights);
  const std::tuple key(layer.weights, bits, inputBits);
  if (!rounded_.contains(key)) {
    setting.progress("rounding the weights of " + printable(layer.node->name));
    rounded_.emplace(
        key, roundWeights(weights, layer.groups(), moments_.at(layer.weights), bits, least));
  }
  return rounded_.at(key);
}

}  // namespace ingot::quantizer
