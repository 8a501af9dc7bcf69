#include "compiler/target/target.h"
#include "tools/cli/command.h"

namespace ingot {
namespace {

class Targets : public Command {
 public:
  void run(Console& /*console*/) override {
    Table table("lll");
    table.add({"host", str("The best target that this machine runs: ", findTarget("host").name)});
    for (const Target& target : builtinTargets()) {
      table.add({target.name, target.description, join(target.compilerFlags, " ")});
    }
    table.print(llvm::outs());
  }
};

}  // namespace

const Subcommand kTargets = {"targets",
                             "List the built-in targets, with the compiler flags they need",
                             "ingot targets", makeCommand<Targets>};

}  // namespace ingot
