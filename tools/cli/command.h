// What a subcommand is. Only command_line.cpp sees the parser behind this, which is slow to
// compile.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tools/cli/console.h"

namespace ingot {

enum class Count : uint8_t { Optional, Required, Any };

struct Option {
  enum class Kind : uint8_t { Argument, Value, Toggle };
  // Called with each value given. An Error from it means a wrong command line.
  using Take = std::function<void(StringRef)>;

  Kind kind;
  std::string names;  // "-o,--output", or an argument's "MODEL"
  std::string placeholder, help;
  Take take;
  Count count;
};

class Options {
 public:
  void argument(std::string name, std::string help, Option::Take take, Count count);
  void value(std::string names, std::string placeholder, std::string help, Option::Take take,
             Count count = Count::Optional);
  // Set by --name, and by --name=on, --name=off and their like.
  void toggle(std::string names, std::string help, std::function<void(bool)> set);
  void toggle(std::string names, std::string help, bool& flag);

  llvm::ArrayRef<Option> all() const { return options_; }

 private:
  std::vector<Option> options_;
};

Option::Take into(std::string& text);
Option::Take into(std::vector<std::string>& list);

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Options& /*options*/) {}
  // Fails by throwing.
  virtual void run(Console& console) = 0;
};

struct Subcommand {
  const char* name;
  const char* summary;
  const char* example;
  std::unique_ptr<Command> (*make)();
};

template <class Kind>
std::unique_ptr<Command> makeCommand() {
  return std::make_unique<Kind>();
}

// Each stands in the file of its name.
extern const Subcommand kCompile, kQuantize, kVerify, kRun, kInspect, kOpt, kBench, kTune, kOps,
    kTargets, kPasses, kMan, kCompletion;
llvm::ArrayRef<const Subcommand*> allSubcommands();

// The command's own, and those that all have.
Options optionsOf(Command& command, Console& console);
void forEachOption(const Subcommand& subcommand, llvm::function_ref<void(const Option&)> visit);

// Null if the command line asked only for help or the version. Throws UsageError.
std::unique_ptr<Command> parseCommandLine(int argc, const char* const* argv,
                                          llvm::ArrayRef<const Subcommand*> subcommands,
                                          Console& console);

}  // namespace ingot
