// The built-in descriptors, a file for each family, each from its least machine up.
#pragma once

#include "compiler/target/target.h"

namespace ingot::machines {

constexpr int64_t kKiB = 1024;

Target generic();
Target neon();
std::vector<Target> x86();
std::vector<Target> aarch64();
std::vector<Target> otherVectors();
std::vector<Target> microcontrollers();

// The variants must be able to read each other's layouts of weights.
inline Target anyOf(const char* name, const char* description, std::vector<Target> variants) {
  for (Target& variant : variants) {
    variant.weightsFamily = name;
    variant.alignment = variants.back().alignment;
    variant.isa.cpuHeader = variants.back().isa.cpuHeader;
    variant.compilerFlags.clear();
    variant.hostFeatures.reset();
    variant.bfloat16.reset();
  }
  Target target = variants.back();
  target.name = name;
  target.description = description;
  target.variants = std::move(variants);
  return target;
}

}  // namespace ingot::machines
