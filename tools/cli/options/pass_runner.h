// Runs passes as the command line asks: which ones, for which target, with what dumps.
#pragma once

#include <optional>

#include "compiler/ir/text.h"
#include "passes/pipeline.h"
#include "tools/cli/options/model_source.h"

namespace ingot {

class PassRunner {
 public:
  enum class Runs : uint8_t { WholePipeline, NamedPasses };
  void declare(Options& options, Runs runs);
  // Just the options that target() reads.
  void declareTarget(Options& options);

  void declareMemories(Options& options);

  const Target& target();
  // In the place of `host`.
  void preferTarget(StringRef name) {
    if (targetName_ == "host") targetName_ = name;
  }
  // Empty for a built-in target.
  std::string targetFile() const;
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

  StreamRequest stream;        // For run().
  bool needsBFloat16 = false;  // Of the target.

 private:
  void dump(const Graph& graph, int number, StringRef stage) const;

  std::string targetName_ = "host", dumpFolder_;
  std::optional<int64_t> maxRank_;
  std::vector<Memory> memories_;
  std::optional<Target> target_;
  std::vector<const Pass*> chosen_, disabled_;
  std::optional<Constants> constants_;
};

}  // namespace ingot
