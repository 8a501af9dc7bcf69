#include "compiler/target/target.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

namespace ingot {
namespace {

constexpr int64_t kKiB = 1024;

StringRef hostTargetName() {
  const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  return features.lookup("avx2") && features.lookup("fma") ? "x86-64-v3" : "generic";
}

}  // namespace

ArrayRef<Target> builtinTargets() {
  static const std::vector<Target> targets = {
      {.name = "generic",
       .description = "portable C++ for any machine",
       .level1Cache = 32 * kKiB,
       .level2Cache = 256 * kKiB},
      {.name = "x86-64-v3",
       .description = "x86-64 with AVX2 and FMA",
       .isa = "avx2",
       .compilerFlags = {"-mavx2", "-mfma"},
       .lanes = 8,
       .alignment = 64,
       .level1Cache = 32 * kKiB,
       .level2Cache = 512 * kKiB},
  };
  return targets;
}

Target findTarget(StringRef name) {
  if (name.equals_insensitive("host")) name = hostTargetName();
  std::vector<std::string> names{"host"};
  for (const Target& target : builtinTargets()) {
    if (name.equals_insensitive(target.name)) return target;
    names.push_back(target.name);
  }
  const std::string hint = suggestion(name, names);
  throw Error(str(quote(name), " is not a target"),
              hint.empty() ? "the targets are " + join(names) : hint);
}

}  // namespace ingot
