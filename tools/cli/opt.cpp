#include "compiler/support/files.h"
#include "tools/cli/model_source.h"
#include "tools/cli/pass_runner.h"

namespace ingot {
namespace {

class Opt : public Command {
 public:
  void declare(Options& options) override {
    options.value("-o,--output", "FILE",
                  "Write the IR here, constants and all, instead of printing it", into(output_));
    source_.declare(options, "FILE");
    passes_.declare(options, PassRunner::Choice::NamedPasses);
  }

  void run(Console& console) override {
    passes_.target();
    const ImportedModel model = source_.load(console);
    passes_.run(*model.graph, source_.path, console);
    if (output_.empty() || output_ == "-") {
      printGraph(llvm::outs(), *model.graph, passes_.constants(Constants::ElideLarge));
      return;
    }
    const OutputFile file{output_, [&](llvm::raw_ostream& out) {
                            printGraph(out, *model.graph, passes_.constants(Constants::Whole));
                          }};
    writeFiles(file);
  }

 private:
  ModelSource source_;
  PassRunner passes_;
  std::string output_;
};

}  // namespace

const Subcommand kOpt = {"opt", "Run chosen passes on a model or on IR, and print the IR",
                         "ingot opt net.onnx --passes canonicalize,layout", makeCommand<Opt>};

}  // namespace ingot
