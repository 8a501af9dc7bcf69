#include <llvm/Support/Path.h>

#include "tools/cli/compilation.h"
#include "tools/cli/depfile.h"
#include "tools/cli/model_source.h"

namespace ingot {
namespace {

class Compile : public Command {
 public:
  void declare(Options& options) override {
    options.value("-o,--output", "DIR", "The folder for the generated files", into(folder_),
                  Count::Required);
    options.value("--name", "NAME", "Names the files and symbols (default: the model file's stem)",
                  [this](StringRef name) { setName(name); });
    source_.declare(options);
    compilation_.declare(options);
    options.value("--depfile", "FILE", "Write the files read as a Makefile rule", into(depfile_));
  }

  void run(Console& console) override {
    const Target& target = compilation_.passes.target();
    std::string& name = compilation_.codegen.name;
    if (name.empty()) name = llvm::sys::path::stem(source_.path);
    const ImportedModel model = source_.load(console);
    const GeneratedCode code = compilation_.run(*model.graph, source_.path, console);
    summarize(console, target, code, write(code, model.files));
  }

 private:
  void setName(StringRef name) {
    if (name.empty() || name.find_first_of("/\\") != StringRef::npos) {
      throw Error(str(quote(name), " is not a file name"), "give the folder with -o");
    }
    compilation_.codegen.name = name;
  }

  // Gives the paths written.
  std::vector<std::string> write(const GeneratedCode& code, std::vector<std::string> read) const {
    std::vector<OutputFile> files = code.files;
    std::vector<std::string> paths;
    for (OutputFile& file : files) {
      file.path = joinPath(folder_, file.path);
      paths.push_back(file.path);
    }
    if (!depfile_.empty()) {
      const std::string targetFile = compilation_.passes.targetFile();
      if (!targetFile.empty()) read.push_back(targetFile);
      const std::string rule = makefileRule(paths, read);
      files.push_back({depfile_, [rule](llvm::raw_ostream& out) { out << rule; }});
      paths.push_back(depfile_);
    }
    writeFiles(files);
    return paths;
  }

  static std::string missedBound(const GeneratedCode& code) {
    const int64_t excess = code.arenaBytes - code.liveBytes;
    return excess <= 0 ? "" : str(" (", withCommas(excess), " more than are ever alive at once)");
  }

  static void summarize(const Console& console, const Target& target, const GeneratedCode& code,
                        ArrayRef<std::string> paths) {
    Table table("ll");
    const std::string flags = join(target.compilerFlags, " ");
    table.add({"target", target.name + (flags.empty() ? "" : " (build with " + flags + ")")});
    table.add({"arena", withCommas(code.arenaBytes) + " bytes" + missedBound(code)});
    table.add({"weights", withCommas(code.weightBytes) + " bytes"});
    table.add({"MACs", withCommas(code.macs)});
    table.add({"wrote", printable(join(paths))});
    table.print(console.summary());
  }

  ModelSource source_;
  Compilation compilation_;
  std::string folder_, depfile_;
};

}  // namespace

const Subcommand kCompile = {"compile", "Compile a model into NAME.h and NAME.cpp",
                             "ingot compile net.onnx -o generated --shape images=1x3x224x224",
                             makeCommand<Compile>};

}  // namespace ingot
