#include "tools/harness/machine.h"

namespace ingot {

std::unique_ptr<Machine> machineFor(const Target& target, const BuildOptions& options) {
  return hostMachine(target, options);
}

}  // namespace ingot
