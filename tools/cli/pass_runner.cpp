#include "tools/cli/pass_runner.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Format.h>

#include "compiler/support/files.h"

namespace ingot {
namespace {

Option::Take passList(std::vector<const Pass*>& passes) {
  return [&passes](StringRef list) {
    for (StringRef name : llvm::split(list, ',')) {
      name = name.trim();
      if (name.equals_insensitive("all")) {
        llvm::append_range(passes, llvm::make_pointer_range(allPasses()));
      } else if (!name.empty()) {
        passes.push_back(&findPass(name));
      }
    }
  };
}

}  // namespace

void PassRunner::declare(Options& options, Choice choice) {
  options.value("--target", "TARGET",
                "The machine to compile for (default: host; see 'ingot targets')",
                into(targetName_));
  if (choice == Choice::NamedPasses) {
    options.value("--passes", "A,B", "The passes to run, in order; 'all' is the whole pipeline",
                  passList(chosen_), Count::Any);
  } else {
    passList(chosen_)("all");
  }
  options.value("--disable-pass", "PASS", "Leave a pass out (see 'ingot passes')",
                passList(disabled_), Count::Any);
  options.value("--dump-ir", "DIR", "Write the IR after import and after each pass",
                into(dumpFolder_));
  options.toggle("--dump-constants", "Keep large constants in IR text, so that it can be compiled",
                 [this](bool on) { constants_ = on ? Constants::Whole : Constants::ElideLarge; });
}

std::string PassRunner::targetFile() const {
  const bool builtin = llvm::any_of(builtinTargets(), [&](const Target& target) {
    return StringRef(targetName_).equals_insensitive(target.name);
  });
  const bool host = StringRef(targetName_).equals_insensitive("host");
  return !builtin && !host && llvm::sys::fs::exists(targetName_) ? targetName_ : "";
}

const Target& PassRunner::target() {
  const auto find = [&] { return findTarget(targetName_); };
  if (!target_) target_ = targetFile().empty() ? asUsage(find) : inFile(targetName_, find);
  return *target_;
}

Constants PassRunner::constants(Constants otherwise) const {
  return constants_.value_or(otherwise);
}

void PassRunner::dump(const Graph& graph, int number, StringRef stage) const {
  if (observer) observer(stage, graph);
  if (dumpFolder_.empty()) return;
  const OutputFile file{
      joinPath(dumpFolder_, str(llvm::format("%02d-", number), stage, ".ir")),
      [&](llvm::raw_ostream& out) { printGraph(out, graph, constants(Constants::ElideLarge)); }};
  writeFiles(file);
}

void PassRunner::runQuietlyThrough(Graph& graph, const Pass& last) {
  Remarks remarks;
  PassContext context{target(), remarks};
  for (const Pass* pass : chosen_) {
    if (pass <= &last && !llvm::is_contained(disabled_, pass)) runPasses(graph, pass, context);
  }
}

void PassRunner::run(Graph& graph, StringRef modelPath, const Console& console) {
  Remarks remarks;
  PassContext context{target(), remarks};
  dump(graph, 0, "import");
  int number = 0;
  for (const Pass* pass : chosen_) {
    if (llvm::is_contained(disabled_, pass)) continue;
    const Progress progress(console, str("running the pass ", pass->name));
    inFile(modelPath, [&] { runPasses(graph, pass, context); });
    console.flush(remarks);
    dump(graph, ++number, pass->name);
  }
}

}  // namespace ingot
