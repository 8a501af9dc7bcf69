#include "compiler/target/machines/machines.h"

namespace ingot::machines {

Target generic() {
  return {.name = "generic",
          .description = "portable C++ for any machine",
          .isa = {.folder = "builtin"},
          .hostFeatures = std::vector<std::string>(),
          .weightsFamily = "portable4",
          .level1Cache = 32 * kKiB,
          .level2Cache = 256 * kKiB,
          .integers = {.panel = {.tiles = {{4, 8}, {2, 16}, {1, 32}},
                                 .depthStep = 8,
                                 .channelStep = 4,
                                 .run = 2},
                       .taps = {.channels = 8, .run = 2},
                       .vectorBytes = 16,
                       .product = 0.08,
                       .input = 0.12,
                       .weight = 0.1,
                       .result = 1.2}};
}

}  // namespace ingot::machines
