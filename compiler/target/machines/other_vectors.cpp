#include "compiler/target/machines/machines.h"

namespace ingot::machines {
namespace {

Target armV7() {
  Target target = neon();
  target.name = "armv7-neon";
  target.description = "32-bit Arm with NEON";
  target.isa.folder = "armv7";
  target.isa.architecture = "armv7";
  target.compilerFlags = {"-march=armv7-a", "-mfpu=neon"};
  target.hostFeatures = {"neon"};
  target.vectorRegisters = 16;
  target.tileOperands = TileOperands::ShorterSide;
  target.costs.sumLatency = 6;
  target.addressBits = 32;
  target.integers.panel.tiles = {{4, 8}, {2, 16}, {1, 32}};
  target.integers.shorts.tile = {2, 16};
  return target;
}

// Its engines have the registers of the machine below, and keep a few for themselves.
Target webAssembly() {
  Target target = generic();
  target.name = "wasm32";
  target.description = "WebAssembly with SIMD128";
  target.isa.macros = {"INGOT_PLAN_WASM"};
  target.isa.architecture = "wasm32";
  target.compilerFlags = {"-msimd128"};
  target.hostFeatures.reset();
  target.vectorRegisters = 14;
  target.addressBits = 32;
  return target;
}

// A vector is a pair of the shortest registers.
Target riscVWithVectors() {
  return {.name = "rv64gcv",
          .description = "64-bit RISC-V with vectors of any length",
          .isa = {.folder = "rvv", .architecture = "riscv64", .cpuHeader = "riscv.h"},
          .compilerFlags = {"-march=rv64gcv"},
          .weightsFamily = "rvv8",
          .lanes = 8,
          .alignment = 32,
          .level1Cache = 32 * kKiB,
          .level2Cache = 256 * kKiB,
          .integers = {.panel = {.tiles = {{6, 16}, {4, 16}, {8, 8}, {1, 32}},
                                 .depthStep = 1,
                                 .channelStep = 8,
                                 .run = 1},
                       .taps = {.channels = 8, .run = 1},
                       .vectorBytes = 32,
                       .product = 0.125,
                       .input = 1,
                       .weight = 0.3,
                       .result = 1.5}};
}

}  // namespace

std::vector<Target> otherVectors() { return {armV7(), webAssembly(), riscVWithVectors()}; }

}  // namespace ingot::machines
