// Runs passes as the command line asks: which ones, for which target, with what dumps.
#pragma once

#include <optional>

#include "compiler/ir/text.h"
#include "passes/pipeline.h"
#include "tools/cli/options/model_source.h"
#include "tools/cli/options/target_options.h"

namespace ingot {

class PassRunner {
 public:
  enum class Runs : uint8_t { WholePipeline, NamedPasses };
  void declare(Options& options, Runs runs);

  // What --dump-constants says, where it is given.
  Constants constants(Constants otherwise) const;

  // Tells of progress and remarks, and dumps the IR: `graph` at once, and again after each pass.
  PassObserver observe(const Graph& graph, const Console& console) const;
  std::vector<std::string> disabled() const;

  void run(Graph& graph, const ModelSource& source, const Console& console);
  // Those of the passes that come no later than `last`, without remarks or dumps.
  void runQuietlyThrough(Graph& graph, const ModelSource& source, StringRef last);

  // Called on the graph as imported, and after each pass.
  std::function<void(StringRef stage, const Graph&)> observer;

  TargetOptions target;
  StreamRequest stream;  // For run().

 private:
  void dump(const Graph& graph, int number, StringRef stage) const;

  std::string dumpFolder_;
  std::vector<const Pass*> chosen_, disabled_;
  std::optional<Constants> constants_;
};

}  // namespace ingot
