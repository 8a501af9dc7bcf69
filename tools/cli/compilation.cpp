#include "tools/cli/compilation.h"

namespace ingot {

void Compilation::declare(Options& options) {
  passes.declare(options, PassRunner::Choice::WholePipeline);
}

GeneratedCode Compilation::run(Graph& graph, StringRef modelPath, const Console& console) {
  passes.run(graph, modelPath, console);
  codegen.target = passes.target();
  Remarks remarks;
  GeneratedCode code = inFile(modelPath, [&] { return generateCode(graph, codegen, remarks); });
  console.flush(remarks);
  return code;
}

}  // namespace ingot
