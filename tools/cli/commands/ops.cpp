#include "compiler/formats/formats.h"
#include "compiler/ops/registry.h"
#include "tools/cli/options/target_options.h"

namespace ingot {
namespace {

Table modelOperators() {
  Table table("ll");
  for (const auto& [domain, name] : operatorsOf(onnxFormat()))
    table.add({name, domain.empty() ? "ai.onnx" : domain});
  for (const auto& [domain, name] : operatorsOf(tfliteFormat())) table.add({name, "tflite"});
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

// What a target adds to, or takes from, the list of operators.
Table restrictionsOf(const Target& target) {
  Table table("ll");
  const Limits& limits = target.limits;
  if (limits.maxRank < kMaxRank) table.add({"highest rank", str(limits.maxRank)});
  if (!limits.types.empty()) table.add({"element types", join(limits.types)});
  if (limits.ram) table.add({"RAM", withCommas(*limits.ram) + " bytes"});
  if (limits.flash) table.add({"flash", withCommas(*limits.flash) + " bytes"});
  for (const AcceptedLayers& accepted : target.accelerator.accepted) {
    std::string terms = str(nameOf(accepted.kind), " in ", join(accepted.types, " or "));
    for (const auto& [constraint, limit] : accepted.constraints) {
      terms += str(", ", constraint->key, " ", limit);
    }
    table.add({target.accelerator.name + " takes", terms});
  }
  return table;
}

class Ops : public Command {
 public:
  void declare(Options& options) override {
    options.toggle("--core", "List the IR's own ops and their attributes instead", core_);
    target_.declare(options);
  }
  void run(Console& /*console*/) override {
    std::string restrictions;
    llvm::raw_string_ostream out(restrictions);
    restrictionsOf(target_.get()).print(out);
    (core_ ? coreOps() : modelOperators()).print(llvm::outs());
    if (!restrictions.empty()) llvm::outs() << '\n' << restrictions;
  }

 private:
  bool core_ = false;
  TargetOptions target_;
};

}  // namespace

const Subcommand kOps = {"ops", "List the operators, and a target's limits and accelerator",
                         "ingot ops --target board.yaml", makeCommand<Ops>};

}  // namespace ingot
