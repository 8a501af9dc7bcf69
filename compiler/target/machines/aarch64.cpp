#include "compiler/target/machines/machines.h"

namespace ingot::machines {

Target neon() {
  return {.name = "aarch64",
          .description = "64-bit Arm with NEON",
          .isa = {.folder = "neon", .architecture = "aarch64", .cpuHeader = "arm.h"},
          .hostFeatures = std::vector<std::string>(),
          .weightsFamily = "neon4",
          .vectorRegisters = 32,
          .level1Cache = 32 * kKiB,
          .level2Cache = 256 * kKiB,
          .tileOperands = TileOperands::BothSides,
          .integers = {.panel = {.tiles = {{4, 16}, {8, 8}, {1, 32}},
                                 .depthStep = 8,
                                 .channelStep = 8,
                                 .run = 1},
                       .taps = {.channels = 8, .run = 1},
                       .shorts = {.tile = {5, 16}, .run = 1, .product = 0.125},
                       .vectorBytes = 16,
                       .product = 0.125,
                       .input = 0.1,
                       .weight = 0.12,
                       .result = 0.8}};
}

namespace {

Target dotProduct() {
  Target target = neon();
  target.name = "aarch64+dotprod";
  target.description = "64-bit Arm with NEON and the int8 dot product";
  target.isa.macros = {"INGOT_PLAN_DOTPROD"};
  target.compilerFlags = {"-march=armv8.2-a+dotprod"};
  target.hostFeatures.reset();  // Code for `host` builds without flags there.
  target.weightsFamily = "neon4dotprod";
  target.integers = {.panel = {.tiles = {{6, 16}, {4, 16}, {8, 8}, {1, 32}},
                               .depthStep = 8,
                               .channelStep = 8,
                               .run = 4},
                     .widePanel = neon().integers.panel,
                     .taps = {.channels = 8, .run = 1},
                     .quads = {.depthwise = true},
                     .vectorBytes = 16,
                     .product = 0.031,
                     .input = 0.06,
                     .weight = 0.03,
                     .result = 0.8};
  return target;
}

Target matrixProduct() {
  Target target = dotProduct();
  target.name = "aarch64+i8mm";
  target.description = "64-bit Arm with NEON and the int8 matrix product";
  target.isa.macros.emplace_back("INGOT_PLAN_I8MM");
  target.compilerFlags = {"-march=armv8.2-a+dotprod+i8mm"};
  target.weightsFamily = "neon4i8mm";
  target.integers.panel.run = 8;
  target.integers.product = 0.016;
  return target;
}

// All read the weights of the last. Each needs a tile for every width of its blocks.
Target anyArm() {
  Target least = neon(), middle = dotProduct(), best = matrixProduct();
  least.integers.widePanel = best.integers.widePanel;
  least.integers.quads = best.integers.quads;
  least.integers.panel = middle.integers.panel = best.integers.panel;
  least.integers.panel.tiles = {{4, 16}, {4, 8}, {1, 32}};
  middle.integers.panel.tiles = {{6, 16}, {4, 16}, {6, 8}, {1, 32}};
  middle.switchedOn = {"arch=armv8.2-a+dotprod", "kDotProd", {"INGOT_HAS_DOTPROD"}};
  best.switchedOn = {
      "arch=armv8.2-a+dotprod+i8mm", "kDotProd | kI8mm", {"INGOT_HAS_DOTPROD", "INGOT_HAS_I8MM"}};
  return anyOf("aarch64-any", "64-bit Arm, with the best kernels that the processor runs",
               {least, middle, best});
}

}  // namespace

std::vector<Target> aarch64() { return {neon(), dotProduct(), matrixProduct(), anyArm()}; }

}  // namespace ingot::machines
