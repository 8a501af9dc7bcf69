// All that the samples tell of a network, for any widths.
#pragma once

#include "tools/lib/quantizer/ranges.h"
#include "tools/lib/quantizer/rounding.h"

namespace ingot::quantizer {

// In bits.
struct Widths {
  std::map<std::string, int> weights;  // By the name of the constant.
  std::vector<int> groups;
};

class Calibration {
 public:
  Calibration(const Network& network, Placement placement, const Setting& setting,
              const Data& data);

  Scale scaleOf(size_t group, int bits) const;
  // Its scales are large enough for the bias to fit 32 bits.
  const Rounded& rounded(const Layer& layer, const Widths& widths) const;

  const Network& network;
  const Placement placement;
  const Setting& setting;
  const Data& data;
  std::vector<Layer> layers;  // Those that become integer.

 private:
  Span usefulSpanOf(const Group& group) const;
  void take(const Readings& readings);

  std::vector<Histogram> histograms_;
  std::map<size_t, float> leastSteps_;  // By group, for 8 bits.
  std::map<std::string, Moments> moments_;
  mutable std::map<std::pair<size_t, int>, Scale> scales_;
  mutable std::map<std::tuple<std::string, int, std::vector<int>>, Rounded> rounded_;
};

}  // namespace ingot::quantizer
