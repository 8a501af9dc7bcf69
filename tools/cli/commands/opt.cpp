#include "compiler/support/files.h"
#include "compiler/target/spellings.h"
#include "tools/cli/options/model_source.h"
#include "tools/cli/options/pass_runner.h"
#include "tools/cli/options/streaming.h"
#include "tools/lib/inspect/graphviz.h"

namespace ingot {
namespace {

class Opt : public Command {
 public:
  void declare(Options& options) override {
    options.value("-o,--output", "FILE",
                  "Write the IR here, constants and all, instead of printing it", into(output_));
    options.value("--format", "ir|dot", "IR text, or a graph for Graphviz (default: ir)",
                  [this](StringRef text) { graphviz_ = parseChoice(text, {"ir", "dot"}) == 1; });
    source_.declare(options, "FILE");
    passes_.declare(options, PassRunner::Runs::NamedPasses);
    declareStream(options, passes_.stream);
  }

  void run(Console& console) override {
    passes_.target.check();
    const ImportedModel model = source_.load(console);
    passes_.run(*model.graph, source_, console);
    if (output_.empty() || output_ == "-") {
      print(llvm::outs(), *model.graph, Constants::ElideLarge);
      return;
    }
    const OutputFile file{
        output_, [&](llvm::raw_ostream& out) { print(out, *model.graph, Constants::Whole); }};
    writeFiles(file);
  }

 private:
  void print(llvm::raw_ostream& out, const Graph& graph, Constants constants) const {
    if (graphviz_) return printGraphviz(out, graph);
    printGraph(out, graph, passes_.constants(constants));
  }

  bool graphviz_ = false;
  ModelSource source_;
  PassRunner passes_;
  std::string output_;
};

}  // namespace

const Subcommand kOpt = {"opt", "Run chosen passes on a model or on IR, and print the IR",
                         "ingot opt net.onnx --passes canonicalize,layout", makeCommand<Opt>};

}  // namespace ingot
