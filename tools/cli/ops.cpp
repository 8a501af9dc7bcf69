#include "compiler/onnx/import.h"
#include "compiler/ops/registry.h"
#include "tools/cli/command.h"

namespace ingot {
namespace {

Table onnxOperators() {
  Table table("ll");
  for (const OnnxOperator& op : supportedOperators()) {
    table.add({op.name, op.domain.empty() ? "ai.onnx" : op.domain});
  }
  return table;
}

Table coreOps() {
  Table table("ll");
  for (const OpDef* def : allOps()) {
    const auto spelling = [](const AttrSpec& attr) {
      return str(attr.name, attr.optional ? "?" : "");
    };
    table.add({def->name, join(llvm::map_range(def->attrs, spelling))});
  }
  return table;
}

class Ops : public Command {
 public:
  void declare(Options& options) override {
    options.toggle("--core", "List the IR's own ops and their attributes instead", core_);
  }
  void run(Console& /*console*/) override {
    (core_ ? coreOps() : onnxOperators()).print(llvm::outs());
  }

 private:
  bool core_ = false;
};

}  // namespace

const Subcommand kOps = {"ops", "List the ONNX operators that this build imports", "ingot ops",
                         makeCommand<Ops>};

}  // namespace ingot
