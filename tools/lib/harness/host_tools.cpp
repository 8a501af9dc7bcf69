#include "tools/lib/harness/host_tools.h"

#include <llvm/Support/Process.h>

#include "tools/lib/harness/process.h"

namespace ingot {
namespace {

// As Debian has them.
struct CrossTools {
  const char *architecture, *compiler, *packages, *flags, *runner, *runnerPackage;
};

constexpr CrossTools kCrossTools[] = {
    {"x86_64", "x86_64-linux-gnu-g++", "g++-x86-64-linux-gnu", "-static", "qemu-x86_64",
     "qemu-user"},
    {"aarch64", "aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu", "-static", "qemu-aarch64",
     "qemu-user"},
    {"armv7", "arm-linux-gnueabihf-g++", "g++-arm-linux-gnueabihf", "-static", "qemu-arm",
     "qemu-user"},
    {"riscv64", "clang++-19 --target=riscv64-linux-gnu",
     "clang-19, lld-19 and g++-riscv64-linux-gnu", "-static -fuse-ld=lld",
     "qemu-riscv64 -cpu rv64,v=true,vext_spec=v1.0", "qemu-user"},
    {"wasm32", "clang++-19 --target=wasm32-wasi",
     "clang-19, lld-19, wasi-libc and libclang-rt-19-dev-wasm32",
     "-nostdlib++ -nostdinc++ -fno-exceptions -Wl,-z,stack-size=1048576,--stack-first",
     "node --no-warnings --no-liftoff --experimental-wasi-unstable-preview1 -e \""
     "const wasi = new (require('wasi').WASI)({version: 'preview1', returnOnExit: true});"
     "const code = new WebAssembly.Module(require('fs').readFileSync(process.argv[1]));"
     "process.exitCode = wasi.start(new WebAssembly.Instance(code, {wasi_snapshot_preview1: "
     "wasi.wasiImport}));\"",
     "nodejs"}};

const CrossTools& crossToolsOf(const Target& target) {
  for (const CrossTools& tools : kCrossTools) {
    if (target.isa.architecture == tools.architecture) return tools;
  }
  fail("ingot has no toolchain with which to run code for ", target.name);
}

std::vector<std::string> located(std::vector<std::string> command, StringRef hint) {
  command.front() = findProgram(command.front(), hint);
  return command;
}

}  // namespace

std::vector<std::string> hostedCompilerFor(const Target& target, const BuildOptions& options) {
  std::vector<std::string> command = options.compiler;
  if (command.empty() && !isNative(target)) {
    const CrossTools& tools = crossToolsOf(target);
    command = located(splitWords(tools.compiler), str("install Debian's ", tools.packages));
  }
  if (command.empty()) command = splitWords(llvm::sys::Process::GetEnv("CXX").value_or(""));
  if (command.empty()) command = {"c++"};
  command =
      located(command, "install a C++ compiler (Debian's package g++), or name one with --cxx");
  command.insert(command.end(), {"-std=c++17", "-O2"});
  if (!isNative(target)) llvm::append_range(command, splitWords(crossToolsOf(target).flags));
  llvm::append_range(command, target.compilerFlags);
  llvm::append_range(command, options.flags);
  return command;
}

std::vector<std::string> runnerFor(const Target& target, const BuildOptions& options) {
  if (!options.runner.empty()) return located(options.runner, "--runner names it");
  if (isNative(target)) return {};
  const CrossTools& tools = crossToolsOf(target);
  return located(splitWords(tools.runner), str("install Debian's package ", tools.runnerPackage));
}

}  // namespace ingot
