#include "tools/lib/quantizer/summary.h"

#include <llvm/Support/JSON.h>

#include <cmath>

#include "compiler/support/text.h"

namespace ingot::quantizer {

std::string Summary::json() const {
  namespace json = llvm::json;
  const auto coarse = [](double decibels) { return std::round(decibels * 8) / 8; };
  json::Array layerList, outputList;
  for (const Layer& layer : layers) {
    layerList.push_back(json::Object{{"node", json::fixUTF8(layer.node)},
                                     {"op", layer.op},
                                     {"weight_bits", layer.weightBits},
                                     {"activation_bits", layer.activationBits},
                                     {"snr_db", coarse(layer.decibels)}});
  }
  for (const Output& output : outputs)
    outputList.push_back(
        json::Object{{"name", json::fixUTF8(output.name)}, {"snr_db", coarse(output.decibels)}});
  json::Object all{{"version", 1},
                   {"samples", samples},
                   {"layers", std::move(layerList)},
                   {"outputs", std::move(outputList)}};
  if (accuracy)
    all["accuracy"] = json::Object{{"before", accuracy->first}, {"after", accuracy->second}};
  return str(json::Value(std::move(all)));
}

}  // namespace ingot::quantizer
