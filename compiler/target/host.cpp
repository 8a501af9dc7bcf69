#include "compiler/target/host.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>

namespace ingot {

bool isNative(const Target& target) {
  return target.isa.architecture.empty() || llvm::Triple(llvm::sys::getProcessTriple()).getArch() ==
                                                llvm::Triple(target.isa.architecture).getArch();
}

bool runsOnHost(const Target& target) {
  static const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  return target.hostFeatures && isNative(target) &&
         llvm::all_of(*target.hostFeatures, [](StringRef name) { return features.lookup(name); });
}

}  // namespace ingot
