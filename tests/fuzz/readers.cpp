#include "tests/fuzz/readers.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/xxhash.h>

#include <cstdlib>

#include "compiler/support/files.h"
#include "compiler/target/target_file.h"
#include "tools/cli/command.h"
#include "tools/lib/samples/npy.h"

// LLVM's libraries are built without the sanitizers, so they never undo what its headers poison.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __asan_default_options() { return "allow_user_poisoning=0"; }

namespace ingot::fuzz {
namespace {

// A model is compiled with one of each, as its hash chooses.
constexpr const char* kTargets[] = {"generic",   "x86-64-v3",  "x86-64-v4",     "aarch64",
                                    "cortex-m4", "cortex-m55", "cortex-m0plus", "aarch64+i8mm",
                                    "wasm32",    "x86-64"};
constexpr const char* kFlags[] = {"--weights=source",
                                  "--weights=incbin",
                                  "--weights=blob",
                                  "--optimize=ram",
                                  "--optimize=ram --io=arena",
                                  "--optimize=flash",
                                  "--fast-ram=256 --fast-weights=.fast=256",
                                  "--stream=x=1",
                                  "--stream=x=2",
                                  "--opaque-state=on",
                                  "--ram-limit=2K",
                                  "--threads=3",
                                  "--step-cycles=500",
                                  "--max-rank=3",
                                  "--capacity=4",
                                  "--rounding=onnx",
                                  "--rounding=tflite-micro",
                                  "--disable-pass=all",
                                  "--disable-pass=fold,layout",
                                  "--integer-io=on --hooks=on"};

class Scratch {
 public:
  Scratch() { require(!llvm::sys::fs::createUniqueDirectory("ingot-fuzz", path_), "no scratch"); }
  ~Scratch() { [[maybe_unused]] const auto failure = llvm::sys::fs::remove_directories(path_); }
  std::string operator/(StringRef name) const { return joinPath(path_, name); }

 private:
  llvm::SmallString<128> path_;
};

std::string scratchFile(StringRef name) {
  static const Scratch scratch;
  return scratch / name;
}

std::string saved(StringRef name, StringRef contents) {
  writeFile(scratchFile(name), contents);
  return scratchFile(name);
}

constexpr StringRef kInternal = "internal error";

// A message may quote the file, and libFuzzer learns these words and puts them there.
bool succeeds(StringRef contents, llvm::function_ref<void()> work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    for (const Problem& problem : error.problems()) {
      if (!StringRef(problem.what).contains(kInternal) || contents.contains(kInternal)) continue;
      llvm::errs() << problem.what << "\n";
      std::abort();
    }
    return false;
  }
}

void give(const Options& options, StringRef name, StringRef value) {
  for (const Option& option : options.all()) {
    if (llvm::is_contained(llvm::split(option.names, ','), name)) return option.take(value);
  }
  fail("internal error: there is no option ", name);
}

// As `ingot compile` does, without the time that parsing a command line takes.
bool compile(StringRef name, StringRef contents) {
  Dice dice(llvm::xxh3_64bits(contents));
  const StringRef target = dice.pick(kTargets);
  const std::string flags = str("--target=", target, " ", dice.pick(kFlags));
  if (std::getenv("INGOT_FUZZ_FLAGS")) llvm::errs() << flags << "\n";
  Console console;
  console.quiet = true;
  const std::unique_ptr<Command> command = kCompile.make();
  const Options options = optionsOf(*command, console);
  for (const StringRef flag : llvm::split(flags, ' ')) {
    give(options, flag.split('=').first, flag.split('=').second);
  }
  give(options, "MODEL", saved(name, contents));
  give(options, "--output", scratchFile("out"));
  give(options, "--report", scratchFile("out/report.json"));
  // Copying the runtime is most of the time that a small model takes. Variants cannot link it.
  give(options, "--runtime", dice.oneIn(16) || target == "x86-64" ? "embed" : "link");
  return succeeds(contents, [&] { command->run(console); });
}

bool readTarget(StringRef contents) {
  return succeeds(contents, [&] { loadTarget(saved("target.yaml", contents)); });
}

bool readNpy(StringRef contents) {
  return succeeds(contents, [&] {
    const Tensor tensor = parseNpy(contents);
    std::string written;
    llvm::raw_string_ostream out(written);
    writeNpy(out, tensor);
    require(parseNpy(written).identical(tensor), "internal error: a tensor reads back otherwise");
  });
}

constexpr Reader kReaders[] = {
    {"onnx", [](StringRef contents) { return compile("model.onnx", contents); }, mutateOnnx},
    {"tflite", [](StringRef contents) { return compile("model.tflite", contents); }, mutateTflite},
    {"ir", [](StringRef contents) { return compile("model.ir", contents); }, mutateText},
    {"target", readTarget, mutateText},
    {"npy", readNpy, mutateText},
};

}  // namespace

const Reader& findReader(StringRef name) {
  for (const Reader& reader : kReaders) {
    if (name == reader.name) return reader;
  }
  fail("there is no reader ", quote(name));
}

}  // namespace ingot::fuzz
