#include "compiler/target/machines/machines.h"

namespace ingot::machines {
namespace {

constexpr IntegerUnit::Quads kUnsignedQuads{.dense = true, .depthwise = true, .inputOffset = 128};

Target avx2() {
  return {.name = "x86-64-v3",
          .description = "x86-64 with AVX2 and FMA",
          .isa = {.folder = "avx2", .architecture = "x86_64", .cpuHeader = "x86.h"},
          .compilerFlags = {"-mavx2", "-mfma"},
          .hostFeatures = std::vector<std::string>{"avx2", "fma"},
          .weightsFamily = "avx28",
          .lanes = 8,
          .alignment = 64,
          .level1Cache = 32 * kKiB,
          .level2Cache = 512 * kKiB,
          .integers = {.panel = {.tiles = {{6, 16}, {4, 16}, {3, 24}, {8, 8}, {2, 32}, {1, 64}},
                                 .depthStep = 2,
                                 .channelStep = 8,
                                 .run = 2,
                                 .widens = true},
                       .taps = {.channels = 8, .run = 2, .fasterInFloats = true},
                       .shorts = {.tile = {6, 16}, .run = 2, .product = 0.031},
                       .vectorBytes = 32,
                       .product = 0.031,
                       .input = 0.03,
                       .weight = 0.03,
                       .result = 0.4}};
}

Target avxVnni() {
  Target target = avx2();
  target.name = "x86-64-v3+vnni";
  target.description = "x86-64 with AVX2, FMA and AVX-VNNI";
  target.compilerFlags.emplace_back("-mavxvnni");
  target.hostFeatures->emplace_back("avxvnni");
  target.integers.quads = kUnsignedQuads;
  return target;
}

Target avx512() {
  return {
      .name = "x86-64-v4",
      .description = "x86-64 with AVX-512 and VNNI",
      .isa = {.folder = "avx512", .architecture = "x86_64", .cpuHeader = "x86.h"},
      .compilerFlags = {"-march=x86-64-v4", "-mavx512vnni"},
      .hostFeatures = std::vector<std::string>{"avx512vnni", "avx512bw"},
      .weightsFamily = "avx216avx512",
      .lanes = 16,
      .vectorRegisters = 32,
      .alignment = 64,
      .level1Cache = 32 * kKiB,
      .level2Cache = 1024 * kKiB,
      .integers = {.panel = {.tiles = {{6, 64}, {8, 48}, {8, 32}, {8, 16}, {1, 64}},
                             .depthStep = 4,
                             .channelStep = 16,
                             .run = 4},
                   .widePanel = IntegerUnit::Panel{.tiles = {{6, 64}, {8, 32}, {8, 16}, {1, 64}},
                                                   .depthStep = 2,
                                                   .channelStep = 16,
                                                   .run = 2,
                                                   .widens = true},
                   .taps = {.channels = 8, .run = 2, .fasterInFloats = true},
                   .shorts = {.tile = {14, 32}, .run = 2, .product = 0.0156},
                   .quads = kUnsignedQuads,
                   .vectorBytes = 32,
                   .product = 0.008,
                   .input = 0.03,
                   .weight = 0.01,
                   .result = 0.4},
      .bfloat16 = Extension{"-mavx512bf16", "avx512bf16"}};
}

// All read the weights of the last, in panels of 16 channels.
Target anyX86() {
  std::vector<Target> variants{generic(), avx2(), avxVnni(), avx512()};
  variants[0].name = "x86-64-v1";
  variants[1].switchedOn = {"avx2,fma,f16c", "kAvx2", {"INGOT_HAS_AVX2"}};
  variants[2].switchedOn = {
      "avx2,fma,f16c,avxvnni", "kAvx2 | kAvxVnni", {"INGOT_HAS_AVX2", "INGOT_HAS_AVXVNNI"}};
  variants[3].switchedOn = {
      "avx2,fma,f16c,bmi,bmi2,avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512vnni",
      "kAvx512 | kAvx512Vnni",
      {"INGOT_HAS_AVX512", "INGOT_HAS_AVX512VNNI"}};
  for (const auto [index, variant] : llvm::enumerate(variants)) {
    variant.sharedLanes = {variants.front().lanes, variants.back().lanes};
    IntegerUnit& unit = variant.integers;
    unit.quads = kUnsignedQuads;
    unit.quads.inParts = index < 2;
    unit.taps = {.channels = 16, .run = 2};
    unit.widePanel = {.tiles = {{index == 0 ? 2 : 6, 16}, {1, 16}},
                      .depthStep = 8,
                      .channelStep = 16,
                      .run = 2,
                      .widens = index > 0};
  }
  return anyOf("x86-64", "x86-64, with the best kernels that the processor runs", variants);
}

}  // namespace

std::vector<Target> x86() { return {anyX86(), avx2(), avxVnni(), avx512()}; }

}  // namespace ingot::machines
