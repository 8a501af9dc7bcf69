#include <set>

#include <llvm/Support/FileSystem.h>

#include "compiler/ir/evaluator.h"
#include "compiler/support/files.h"
#include "compiler/target/spellings.h"
#include "tools/cli/options/model_source.h"
#include "tools/cli/options/pass_runner.h"
#include "tools/lib/samples/npy.h"
#include "tools/lib/samples/samples.h"

namespace ingot {
namespace {

// FILE or INPUT=FILE. A path that exists is taken whole, whatever it holds.
bool isNamed(StringRef argument) {
  return argument.contains('=') && !llvm::sys::fs::exists(argument);
}

NamedTensor readArgument(StringRef argument) {
  if (!isNamed(argument)) return readSample(argument);
  const auto [name, path] = argument.rsplit('=');
  return {name.str(), readSample(path).tensor};
}

// A name inside a .pb file may be stale, and then its position counts. One that was typed may not.
void checkTypedNames(const ImportedModel& model, ArrayRef<std::string> arguments,
                     ArrayRef<NamedTensor> samples) {
  std::vector<std::string> names = model.unneeded;
  llvm::append_range(names, namesOf(model.graph->inputs()));
  std::set<std::string> typed;
  for (const auto& [argument, sample] : llvm::zip_equal(arguments, samples)) {
    if (!isNamed(argument)) continue;
    positionOfName(sample.name, names, "input");
    require(typed.insert(sample.name).second, "input ", quote(sample.name), " is given twice");
  }
}

std::string firstElements(const Tensor& tensor) {
  constexpr int64_t kShown = 16;
  std::vector<std::string> elements;
  for (int64_t i = 0; i < std::min(tensor.elements(), kShown); ++i) {
    elements.push_back(elementText(tensor, i));
  }
  if (tensor.elements() > kShown) elements.emplace_back("...");
  return bracketed(elements);
}

class RunCommand : public Command {
 public:
  void declare(Options& options) override {
    options.value("-o,--output", "DIR", "Also write the outputs whole, as output_K.npy",
                  into(folder_));
    source_.declare(options);
    options.argument("INPUT", "A .npy or .pb file for each input, in order or as NAME=FILE",
                     into(arguments_), Count::Any);
    options.value("--seed", "N", "Seeds random operators, as context.seed does (default: 0)",
                  [this](StringRef text) { seed_ = parseCount(text); });
    passes_.declare(options, PassRunner::Runs::NamedPasses);
  }

  void run(Console& console) override {
    passes_.target.check();
    std::vector<NamedTensor> samples;
    for (const std::string& argument : arguments_) samples.push_back(readArgument(argument));
    source_.nameByPosition(samples);
    const ImportedModel model = source_.load(console, samples);
    Graph& graph = *model.graph;
    checkTypedNames(model, arguments_, samples);
    llvm::erase_if(samples, [&](const NamedTensor& x) {
      return llvm::is_contained(model.frozen, x.name) || llvm::is_contained(model.unneeded, x.name);
    });
    for (const OwnState& state : model.states) {
      if (llvm::none_of(samples, [&](const NamedTensor& x) { return x.name == state.input; }))
        samples.push_back({state.input, state.initial});
    }
    const Tensors inputs = fitInputs(graph, samples, seed_);
    passes_.run(graph, source_, console);
    const Tensors outputs =
        inFile(source_.path, [&] { return validParts(graph, evaluate(graph, inputs)); });

    if (!folder_.empty()) save(outputs);
    llvm::raw_ostream& out = folder_.empty() ? llvm::outs() : console.summary();
    for (size_t k = 0; k < outputs.size(); ++k) {
      out << printable(outputName(graph, k)) << ": " << outputs[k].type() << " = "
          << firstElements(outputs[k]) << '\n';
    }
  }

 private:
  void save(const Tensors& outputs) const {
    std::vector<OutputFile> files;
    for (const Tensor& output : outputs) {
      files.push_back({joinPath(folder_, str("output_", files.size(), ".npy")),
                       [&output](llvm::raw_ostream& out) { writeNpy(out, output); }});
    }
    writeFiles(files);
  }

  ModelSource source_;
  PassRunner passes_;
  std::vector<std::string> arguments_;
  std::string folder_;
  int64_t seed_ = 0;
};

}  // namespace

const Subcommand kRun = {"run", "Evaluate a model on sample tensors, with the reference evaluator",
                         "ingot run net.onnx image.npy -o results", makeCommand<RunCommand>};

}  // namespace ingot
