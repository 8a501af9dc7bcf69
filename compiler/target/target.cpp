#include "compiler/target/target.h"

#include <llvm/ADT/STLExtras.h>

#include "compiler/target/host.h"
#include "compiler/target/machines/machines.h"

namespace ingot {

std::vector<Memory> fastMemoriesOf(const Target& target) {
  std::vector<Memory> memories = memoriesFor(target.memories, &Memory::holdsTensors);
  if (!memories.empty()) memories.pop_back();
  return memories;
}

Target variantOf(const Target& target, size_t index) {
  Target variant = target.variants[index];
  std::tie(variant.limits, variant.accelerator, variant.memories) =
      std::tie(target.limits, target.accelerator, target.memories);
  return variant;
}

ArrayRef<Target> builtinTargets() {
  static const std::vector<Target> targets = [] {
    std::vector<Target> all{machines::generic()};
    for (const auto family :
         {machines::x86, machines::aarch64, machines::otherVectors, machines::microcontrollers}) {
      llvm::append_range(all, family());
    }
    return all;
  }();
  return targets;
}

Target findTarget(StringRef name) {
  if (name.equals_insensitive("host"))
    return *llvm::find_if(llvm::reverse(builtinTargets()), runsOnHost);
  std::vector<std::string> names{"host"};
  for (const Target& target : builtinTargets()) {
    if (name.equals_insensitive(target.name)) return target;
    names.push_back(target.name);
  }
  const std::string hint = suggestion(name, names);
  throw Error(str(quote(name), " is not a target"),
              hint.empty() ? "the targets are " + join(names) : hint);
}

Target withBFloat16(Target target) {
  if (!target.bfloat16) {
    std::vector<std::string> names;
    for (const Target& other : builtinTargets()) {
      if (other.bfloat16) names.push_back(other.name);
    }
    throw Error(str("the target ", target.name, " has no products of bfloat16"),
                str("leave out --precision bf16, or use --target ", join(names, " or ")));
  }
  target.compilerFlags.push_back(target.bfloat16->compilerFlag);
  if (target.hostFeatures) target.hostFeatures->push_back(target.bfloat16->hostFeature);
  return target;
}

}  // namespace ingot
