// Something that builds and runs a program for a target: this computer, or an emulator.
#pragma once

#include <memory>
#include <utility>

#include "compiler/support/files.h"
#include "compiler/target/target.h"

namespace ingot {

struct BuildOptions {
  std::vector<std::string> compiler;  // The command's words; empty for the machine's default.
  std::vector<std::string> flags;     // They follow the machine's own.
  std::vector<std::string> runner;    // What starts the program; empty for the machine's default.
  std::string folder;                 // Where to build; empty for a temporary folder.
  llvm::raw_ostream* log = &llvm::nulls();  // Gets each command that is run.
};

struct SerialOptions {
  std::string port;
  int64_t baud = 115200, timeoutSeconds = 30;
};

struct Clock {
  enum class Unit : uint8_t { Nanoseconds, Instructions, Cycles, None };
  Unit unit;
  // A measurement is the median of `rounds`, each of as many calls as fill `ticksPerRound`.
  int rounds = 1;
  int64_t ticksPerRound = 0;
  bool takesLeast = false;  // In place of the median.
};

// A program has no main and uses no library. It defines
//   int harness_main();
// and the machine supplies, with C++ linkage,
//   void harness_read(void* data, size_t bytes);          the next bytes of `input`
//   void harness_write(const void* data, size_t bytes);   more bytes of the output
//   uint64_t harness_clock();
//   int harness_call(int (*call)());                      runs the model, and may measure it
struct Program {
  std::vector<OutputFile> files;     // Paths are bare file names.
  std::vector<std::string> sources;  // Those of the files that are compiled.
  std::string input;
  std::string function;            // The model's.
  bool hasHooks = false;           // Then it is not as users build it, and has no figures.
  int64_t bufferBytes = 0;         // What the function's caller supplies.
  std::string inputWithoutRounds;  // For a trace, in which nothing is timed.
};

using Figures = std::vector<std::pair<std::string, int64_t>>;

struct ProgramResult {
  std::string output;
  Figures figures;  // What else the machine measured, such as {"flash bytes", 41200}.
};

class Machine {
 public:
  virtual ~Machine() = default;
  virtual Clock clock() const = 0;
  // A missing tool, a failed build and a crash are Errors. What was built last can run many times.
  virtual void build(const Program& program) = 0;
  virtual ProgramResult run(const Program& program) = 0;
  // Of what was built last, where the machine can tell.
  virtual std::optional<int64_t> estimateCycles(const Program&) { return std::nullopt; }
  // These need no harness_main.
  virtual std::optional<int64_t> flashBytes(const Program&) { return std::nullopt; }
  virtual std::optional<int64_t> boundStack(const Program&) { return std::nullopt; }
};

std::unique_ptr<Machine> machineFor(const Target& target, const BuildOptions& options);
std::unique_ptr<Machine> hostMachine(const Target& target, const BuildOptions& options);
// Null for a target that has no emulated board.
std::unique_ptr<Machine> boardMachine(const Target& target, const BuildOptions& options);
std::unique_ptr<Machine> serialMachine(const SerialOptions& options);
// What the firmware at the other end is built from.
std::vector<OutputFile> firmwareFilesOf(const Program& program);

}  // namespace ingot
