#include "tools/cli/compilation.h"

#include "tools/cli/spellings.h"

namespace ingot {

void Compilation::declare(Options& options) {
  passes.declare(options, PassRunner::Choice::WholePipeline);
  options.value(
      "--state", "OUTPUT=INPUT", "Feed an output back as an input, through a state block",
      [this](StringRef text) {
        const auto [output, input] = parseBinding(text, "h_out=h_in");
        codegen.states.push_back({output.str(), input.str()});
      },
      Count::Any);
  options.toggle("--half-weights", "Store weights as float16 where that is exact (default: on)",
                 codegen.halfWeights);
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
