#include "compiler/target/spellings.h"
#include "compiler/target/target.h"
#include "compiler/target/target_file.h"
#include "tools/cli/command.h"

namespace ingot {
namespace {

class Targets : public Command {
 public:
  void declare(Options& options) override {
    options.value("--flags", "TARGET", "Print only this target's compiler flags", into(only_));
    options.value("--precision", "f32|bf16", "With --flags, those for code of this precision",
                  [this](StringRef text) { bfloat16_ = parseChoice(text, {"f32", "bf16"}) == 1; });
  }

  void run(Console& /*console*/) override {
    if (!only_.empty()) {
      const Target target = loadTarget(only_);
      llvm::outs() << join((bfloat16_ ? withBFloat16(target) : target).compilerFlags, " ") << '\n';
      return;
    }
    asUsage([&] { require(!bfloat16_, "--precision needs --flags"); });
    Table table("lll");
    table.add({"host", str("The best target that this machine runs: ", findTarget("host").name)});
    for (const Target& target : builtinTargets()) {
      table.add({target.name, target.description, join(target.compilerFlags, " ")});
    }
    table.print(llvm::outs());
  }

 private:
  std::string only_;
  bool bfloat16_ = false;
};

}  // namespace

const Subcommand kTargets = {"targets",
                             "List the built-in targets, with the compiler flags they need",
                             "ingot targets", makeCommand<Targets>};

}  // namespace ingot
