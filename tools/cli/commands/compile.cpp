#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SHA256.h>

#include "codegen/write/blob.h"
#include "compiler/support/originals.h"
#include "compiler/target/spellings.h"
#include "tools/cli/options/compilation.h"
#include "tools/cli/options/model_source.h"
#include "tools/cli/output/depfile.h"
#include "tools/cli/output/placements.h"
#include "tools/cli/packages/packages.h"
#include "tools/lib/inspect/report.h"
#include "tools/lib/samples/sample_sizes.h"
#include "tools/lib/samples/samples.h"

namespace ingot {
namespace {

// The folder is on the include path, and some file systems ignore case.
void requireOwnName(StringRef header) {
  constexpr StringRef kSystemHeaders =
      "/alloca/assert/complex/ctype/endian/errno/features/fenv/float/inttypes/limits/locale/malloc"
      "/math/memory/pthread/sched/setjmp/signal/stdarg/stdbool/stddef/stdint/stdio/stdlib/string"
      "/strings/time/unistd/wchar/";
  if (kSystemHeaders.contains_insensitive(str("/", llvm::sys::path::stem(header), "/"))) {
    throw Error(str(quote(header), " would hide a header of the C library"),
                "choose another name with --name");
  }
}

class Compile : public Command {
 public:
  void declare(Options& options) override {
    options.value("-o,--output", "DIR", "The folder for the generated files", into(folder_),
                  Count::Required);
    options.value("--name", "NAME", "Names the files and symbols (default: the model file's stem)",
                  [this](StringRef name) { setName(name); });
    source_.declare(options);
    compilation_.declare(options);
    declareExtras(options, compilation_.codegen);
    options.value("--report", "FILE", "Write sizes and each layer's cost as JSON", into(report_));
    options.value("--depfile", "FILE", "Write the files read as a Makefile rule", into(depfile_));
  }

  void run(Console& console) override {
    if (package_->target) compilation_.passes.target.prefer(package_->target);
    const Target& target = compilation_.passes.target.get();
    std::string& name = compilation_.codegen.name;
    if (name.empty()) name = llvm::sys::path::stem(source_.path);
    asUsage([&] { package_->check(compilation_.codegen, target); });
    CodegenOptions& codegen = compilation_.codegen;
    const ImportedModel model = compilation_.load(source_, console);
    if (!codegen.weightsId.empty() &&
        (codegen.weights != WeightStorage::Blob || source_.packing() == Packing::V1)) {
      throw UsageError(Error("--weights-id needs --weights blob, and packing 2"));
    }
    codegen.modelName = llvm::sys::path::filename(source_.path);
    codegen.modelHash = hashOf(model.files);
    if (selfTest_.value_or(!selfTestFiles_.empty())) {
      if (compilation_.mayChangePorts()) compilation_.prepare(*model.graph, source_, console);
      compilation_.codegen.selfTestInputs = selfTestInputs(*model.graph);
    }
    const GeneratedCode code = compilation_.run(*model.graph, source_, console);
    requireOwnName(code.files.front().path);
    for (const std::string& note : code.notes) console.note(note);
    Table summary = compilation_.summarize(code);
    summary.add({"wrote", printable(join(write(code, model.files, console)))});
    summary.print(console.summary());
    printPlacements(console, code.placements);
  }

 private:
  void declareExtras(Options& options, CodegenOptions& codegen) {
    options.value(
        "--runtime", "embed|link",
        "Copy the kernels into the source, or include the installed ones (default: embed)",
        [&](StringRef text) { codegen.linkRuntime = parseChoice(text, {"embed", "link"}) == 1; });
    options.value("--weights-id", "TEXT", "A name or version of your own, for the blob's header",
                  [&](StringRef text) {
                    require(text.size() <= kLongestWeightsId, "an id has at most ",
                            kLongestWeightsId, " bytes");
                    codegen.weightsId = text;
                  });
    options.toggle("--hooks",
                   "Call NAME_LAYER_BEGIN and NAME_LAYER_END, where the build defines them",
                   codegen.layerHooks);
    options.toggle("--emit-selftest", "Add NAME_selftest, with a stored input and its outputs",
                   [this](bool on) { selfTest_ = on; });
    options.value("--selftest-input", "FILE", "A .npy or .pb file for each input of the self-test",
                  into(selfTestFiles_), Count::Any);
    const auto names =
        llvm::to_vector_of<StringRef>(llvm::map_range(allPackages(), std::mem_fn(&Package::name)));
    options.value(
        "--package", join(names, "|"),
        "Write a folder for an SDK, a module for JavaScript or a shared library",
        [this, names](StringRef text) { package_ = &allPackages()[parseChoice(text, names)]; });
  }

  void setName(StringRef name) {
    if (name.empty() || name.find_first_of("/\\") != StringRef::npos) {
      throw Error(str(quote(name), " is not a file name"), "give the folder with -o");
    }
    compilation_.codegen.name = name;
  }

  // Of the model's file, followed by those of its external data.
  static std::string hashOf(ArrayRef<std::string> files) {
    llvm::SHA256 hash;
    for (const std::string& path : files) {
      const auto file = readFile(path);
      for (size_t start = 0; start < file->getBufferSize(); start += kPieceBytes) {
        hash.update(file->getBuffer().substr(start, kPieceBytes));
        releasePages(*file);
      }
    }
    return llvm::toHex(hash.final(), /*LowerCase=*/true);
  }

  // Gives the paths written.
  std::vector<std::string> write(const GeneratedCode& code, std::vector<std::string> read,
                                 const Console& console) const {
    const Progress progress(console, "packing the weights and writing");
    const CodegenOptions& options = compilation_.codegen;
    std::vector<OutputFile> files = package_->filesOf(code, options);
    std::vector<std::string> paths;
    for (OutputFile& file : files) {
      file.path = joinPath(folder_, file.path);
      paths.push_back(file.path);
    }
    const std::string& storedBlob = compilation_.storedBlob;
    // New weights may take the place of the stored ones that they match.
    const bool updatesBlob =
        llvm::sys::fs::equivalent(storedBlob, joinPath(folder_, code.blobFile));
    if (updatesBlob) releaseInput(storedBlob);
    if (!depfile_.empty()) {
      const std::string targetFile = compilation_.passes.target.file();
      if (!targetFile.empty()) read.push_back(targetFile);
      if (!storedBlob.empty() && !updatesBlob) read.push_back(storedBlob);
      if (!compilation_.choicesFile.empty()) read.push_back(compilation_.choicesFile);
      llvm::append_range(read, selfTestFiles_);
      // Ninja takes them as they are, and would not take Make's escapes.
      if (folder_.find_first_of("=%") != std::string::npos) {
        console.note("Make cannot read a depfile whose outputs have = or % in their path");
      }
      files.push_back(textFile(depfile_, makefileRule(paths, read), /*mark=*/""));
      paths.push_back(depfile_);
    }
    if (!report_.empty()) {
      files.push_back({report_, [&](llvm::raw_ostream& out) { writeReport(out, code, options); }});
      paths.push_back(report_);
    }
    writeFiles(files);
    return paths;
  }

  // Seeded, with the state as it is after a reset, unless files give them.
  Tensors selfTestInputs(const Graph& graph) const {
    if (!selfTestFiles_.empty()) {
      std::vector<NamedTensor> samples;
      for (const std::string& file : selfTestFiles_) samples.push_back(readSample(file));
      compilation_.convertState(samples);
      for (const StatePair& pair : compilation_.codegen.states) {
        if (pair.isPrivate) samples.push_back({pair.input, pair.initial.value()});
      }
      return fitInputs(graph, samples);
    }
    // The least sizes take the least flash.
    Tensors inputs = seededInputs(graph, 0, sampleSizes(graph, 0));
    inFile(source_.path, [&] { compilation_.resetState(graph, inputs); });
    return inputs;
  }

  ModelSource source_;
  Compilation compilation_;
  std::string folder_, depfile_, report_;
  std::vector<std::string> selfTestFiles_;
  std::optional<bool> selfTest_;
  const Package* package_ = allPackages().begin();
};

}  // namespace

const Subcommand kCompile = {"compile", "Compile a model into NAME.h and NAME.cpp",
                             "ingot compile net.onnx -o generated --shape images=1x3x224x224",
                             makeCommand<Compile>};

}  // namespace ingot
