#include "tools/cli/options/pass_runner.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Format.h>

#include "codegen/legalize/legalize.h"
#include "compiler/support/files.h"

namespace ingot {
namespace {

// "all" stands for the passes that can be switched off.
Option::Take passList(std::vector<const Pass*>& passes, bool takesLegalizing) {
  return [&passes, takesLegalizing](StringRef list) {
    const auto optional = llvm::to_vector(llvm::make_pointer_range(allPasses()));
    auto known = optional;
    llvm::append_range(known, llvm::make_pointer_range(legalizingPasses()));
    for (StringRef name : llvm::split(list, ',')) {
      name = name.trim();
      if (name.equals_insensitive("all")) {
        llvm::append_range(passes, optional);
      } else if (!name.empty()) {
        passes.push_back(&findPass(name, known));
        require(takesLegalizing || llvm::is_contained(optional, passes.back()),
                "code cannot be generated without the pass ", quote(name));
      }
    }
  };
}

}  // namespace

void PassRunner::declare(Options& options, Runs runs) {
  target.declare(options);
  if (runs == Runs::NamedPasses) {
    options.value("--passes", "A,B", "The passes to run, in order; 'all' is the whole pipeline",
                  passList(chosen_, true), Count::Any);
  }
  options.value("--disable-pass", "PASS", "Leave a pass out (see 'ingot passes')",
                passList(disabled_, false), Count::Any);
  options.value("--dump-ir", "DIR", "Write the IR after import and after each pass",
                into(dumpFolder_));
  options.toggle("--dump-constants", "Keep large constants in IR text, so that it can be compiled",
                 [this](bool on) { constants_ = on ? Constants::Whole : Constants::ElideLarge; });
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

std::vector<std::string> PassRunner::disabled() const {
  std::vector<std::string> names;
  for (const Pass& pass : allPasses()) {
    if (llvm::is_contained(disabled_, &pass)) names.emplace_back(pass.name);
  }
  return names;
}

PassObserver PassRunner::observe(const Graph& graph, const Console& console) const {
  dump(graph, 0, "import");
  const auto progress = std::make_shared<std::optional<Progress>>();
  return {
      [progress, &console](StringRef activity) { progress->emplace(console, activity); },
      [this, &console, number = 0](const Pass& pass, const Graph& after, Remarks& remarks) mutable {
        console.flush(remarks);
        dump(after, ++number, pass.name);
      }};
}

void PassRunner::runQuietlyThrough(Graph& graph, const ModelSource& source, StringRef last) {
  Remarks remarks;
  PassContext context{target.get(), remarks, source.packing()};
  runPassesThrough(graph, last, context, disabled());
}

void PassRunner::run(Graph& graph, const ModelSource& source, const Console& console) {
  Remarks remarks;
  PassContext context{
      .target = target.get(), .remarks = remarks, .packing = source.packing(), .stream = stream};
  const PassObserver watching = observe(graph, console);
  for (const Pass* pass : chosen_) {
    if (!llvm::is_contained(disabled_, pass))
      inFile(source.path, [&] { runPass(graph, *pass, context, watching); });
  }
}

}  // namespace ingot
