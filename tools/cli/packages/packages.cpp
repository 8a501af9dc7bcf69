#include "tools/cli/packages/packages.h"

#include "tools/cli/packages/arduino.h"
#include "tools/cli/packages/flat_interface.h"
#include "tools/cli/packages/sdks.h"
#include "tools/cli/packages/wasm.h"
#include "tools/lib/harness/host_tools.h"

namespace ingot {
namespace {

void checkForSharedLibrary(const CodegenOptions& options, const Target& target) {
  require(isNative(target), "--package shared needs a target of this machine's kind");
  checkForFlatInterface(options, "--package shared");
}

std::vector<OutputFile> sharedLibrary(const GeneratedCode& code, const CodegenOptions& options) {
  return {
      builtFlatInterface(code, options.target, ".so", {"-shared", "-fPIC", "-fvisibility=hidden"})};
}

}  // namespace

ArrayRef<Package> allPackages() {
  static const Package packages[] = {
      {"none", [](const CodegenOptions&, const Target&) {},
       [](const GeneratedCode& code, const CodegenOptions&) { return code.files; }},
      {"arduino", checkForSdk, arduinoLibrary},
      {"zephyr", checkForSdk, zephyrModule},
      {"esp-idf", checkForSdk, espIdfComponent},
      {"cmsis-pack", checkForSdk, cmsisPack},
      {"wasm", checkForWasm, wasmPackage, "wasm32"},
      {"shared", checkForSharedLibrary, sharedLibrary}};
  return packages;
}

}  // namespace ingot
