#include "tools/lib/harness/host_tools.h"
#include "tools/lib/harness/process.h"

namespace ingot {
namespace {

constexpr StringRef kHostPlatform = R"(#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void harness_read(void* data, size_t bytes) {
  if (fread(data, 1, bytes, stdin) != bytes) abort();
}
void harness_write(const void* data, size_t bytes) {
  if (fwrite(data, 1, bytes, stdout) != bytes) abort();
}
uint64_t harness_clock() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1000000000u + static_cast<uint64_t>(now.tv_nsec);
}
int harness_call(int (*call)()) { return call(); }
int harness_main();
#if defined(_WIN32)
#include <fcntl.h>
#include <io.h>
int main() { return _setmode(0, _O_BINARY) < 0 || _setmode(1, _O_BINARY) < 0 || harness_main(); }
#else
int main() { return harness_main(); }
#endif
)";

class Host : public Machine {
 public:
  Host(const Target& target, const BuildOptions& options)
      : compiler_(hostedCompilerFor(target, options)),
        runner_(runnerFor(target, options)),
        keepsTime_(runner_.empty() || !StringRef(runner_.front()).contains("qemu")),
        workspace_(options.folder, *options.log) {}

  Clock clock() const override {
    return {keepsTime_ ? Clock::Unit::Nanoseconds : Clock::Unit::None, 15, 20'000'000};
  }

  void build(const Program& program) override {
    workspace_.write(program.files);
    workspace_.write(textFile("host.cpp", kHostPlatform.str(), /*mark=*/"harness_main()"));
    std::vector<std::string> command = compiler_;
    for (const std::string& source : program.sources) command.push_back(workspace_.path(source));
    command.insert(command.end(), {workspace_.path("host.cpp"), "-o", executable()});
    workspace_.run("building the generated code", command);
  }

  ProgramResult run(const Program& program) override {
    std::vector<std::string> command = runner_;
    command.push_back(executable());
    return {workspace_.run("running the generated code", command, program.input), {}};
  }

 private:
  // A compiler for Windows would add the suffix by itself.
  std::string executable() const {
    return workspace_.path(StringRef(join(compiler_, " ")).contains("mingw") ? "harness.exe"
                                                                             : "harness");
  }

  std::vector<std::string> compiler_, runner_;
  bool keepsTime_;
  Workspace workspace_;
};

}  // namespace

std::unique_ptr<Machine> hostMachine(const Target& target, const BuildOptions& options) {
  return std::make_unique<Host>(target, options);
}

}  // namespace ingot
