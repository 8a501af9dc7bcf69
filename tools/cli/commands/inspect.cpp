#include <llvm/Support/Path.h>

#include "tools/cli/options/compilation.h"
#include "tools/cli/options/model_source.h"
#include "tools/lib/inspect/report.h"
#include "tools/lib/quantizer/summary.h"
#include "tools/lib/samples/sample_sizes.h"

namespace ingot {
namespace {

void printPorts(const GeneratedCode& code) {
  Table table("lllrl");
  for (const PortSummary& port : code.ports) {
    const auto& q = port.quantization;
    const char* kind = port.isInput ? "input" : "output";
    table.add({port.stateOffset ? "state" : kind, printable(port.name), str(port.value->type()),
               withCommas(port.room.bytes()) + " bytes",
               q ? str("scale ", shortest(q->scale), ", zero point ", q->zero) : ""});
  }
  table.print(llvm::outs());
}

void printLayers(const GeneratedCode& code) {
  Table table("rllrrrl");
  table.add({"#", "nodes", "kernel", "MACs", "weight bytes", "live bytes", "shapes"});
  for (const auto [index, layer] : llvm::enumerate(code.layers)) {
    table.add({str(index), shortNameOf(layer), layer.kernel, withCommas(layer.macs.most()),
               withCommas(layer.weightBytes), withCommas(layer.liveBytes),
               str(join(layer.inputs), " -> ", join(layer.outputs))});
  }
  table.print(llvm::outs());
}

// With each size that depends on data at its most.
void printCosts(const GeneratedCode& code, const Graph& graph) {
  if (code.dimensions.empty()) return;
  Table table("lrr");
  table.add({"sizes", "MACs", "arena bytes"});
  for (const double share : {0.0, 0.125, 0.25, 0.5, 1.0}) {
    const SizeValues sizes = sizesAt(graph, share);
    const auto sizeOf = [&](const Symbol& symbol) { return sizes.ofOrMost(symbol); };
    table.add({describeSizes(graph, sizes), withCommas(code.macs.valueAt(sizeOf)),
               withCommas(code.arenaBytesAt(sizeOf))});
  }
  table.print(llvm::outs());
  llvm::outs() << '\n';
}

class Inspect : public Command {
 public:
  void declare(Options& options) override {
    source_.declare(options);
    compilation_.declare(options);
    options.value("--report", "FILE", "Write the same as JSON, instead of printing it",
                  into(report_));
    options.value("--html", "FILE", "Write a page with the graph, the arena and each pass's IR",
                  into(page_));
  }

  void run(Console& console) override {
    compilation_.passes.target.check();
    compilation_.codegen.name = llvm::sys::path::stem(source_.path);
    if (!page_.empty()) compilation_.passes.observer = std::bind_front(&Inspect::keep, this);
    const ImportedModel model = compilation_.load(source_, console);
    const GeneratedCode code = compilation_.run(*model.graph, source_, console);
    if (report_.empty() && page_.empty()) return print(code, *model.graph);
    const auto errors = model.metadata.find(quantizer::kSummaryKey);
    write(code, errors == model.metadata.end() ? "" : errors->second);
    compilation_.summarize(code).print(console.summary());
  }

 private:
  void keep(StringRef stage, const Graph& graph) {
    llvm::raw_string_ostream out(stages_.emplace_back(IrStage{stage.str(), ""}).text);
    printGraph(out, graph);
  }

  void print(const GeneratedCode& code, const Graph& graph) const {
    printPorts(code);
    llvm::outs() << '\n';
    printLayers(code);
    llvm::outs() << '\n';
    printCosts(code, graph);
    compilation_.summarize(code).print(llvm::outs());
  }

  void write(const GeneratedCode& code, StringRef errors) const {
    const CodegenOptions& options = compilation_.codegen;
    std::vector<OutputFile> files;
    if (!report_.empty()) {
      files.push_back({report_, [&](llvm::raw_ostream& out) { writeReport(out, code, options); }});
    }
    if (!page_.empty()) {
      files.push_back(
          {page_, [&](llvm::raw_ostream& out) { writePage(out, code, options, stages_, errors); }});
    }
    writeFiles(files);
  }

  ModelSource source_;
  Compilation compilation_;
  std::string report_, page_;
  std::vector<IrStage> stages_;
};

}  // namespace

const Subcommand kInspect = {"inspect", "Show inputs, outputs, and each layer's cost and memory",
                             "ingot inspect net.onnx --target cortex-m4 --html net.html",
                             makeCommand<Inspect>};

}  // namespace ingot
