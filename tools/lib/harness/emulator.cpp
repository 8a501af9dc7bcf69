// Bare-metal targets: a cross compiler, the board of tools/lib/boards, and QEMU.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Format.h>

#include "tools/lib/harness/board_files.h"
#include "tools/lib/harness/m4_cycles.h"
#include "tools/lib/harness/machine.h"
#include "tools/lib/harness/process.h"
#include "tools/lib/harness/stack_bound.h"

namespace ingot {
namespace {

using Words = std::vector<std::string>;

constexpr unsigned kTimeoutSeconds = 600;

struct Toolchain {
  const char *architecture, *compiler, *size, *disassembler, *packages, *flags, *startUp, *emulator,
      *emulatorPackage;
};

constexpr Toolchain kToolchains[] = {
    {.architecture = "arm",
     .compiler = "arm-none-eabi-gcc",
     .size = "arm-none-eabi-size",
     .disassembler = "arm-none-eabi-objdump",
     .packages = "gcc-arm-none-eabi, libnewlib-arm-none-eabi and libstdc++-arm-none-eabi-newlib",
     .flags = "",
     .startUp = "cortex_m.cpp",
     .emulator = "qemu-system-arm",
     .emulatorPackage = "qemu-system-arm"},
    {.architecture = "riscv32",
     .compiler = "riscv64-unknown-elf-gcc",
     .size = "riscv64-unknown-elf-size",
     .disassembler = "riscv64-unknown-elf-objdump",
     .packages = "gcc-riscv64-unknown-elf and picolibc-riscv64-unknown-elf",
     .flags = "--specs=picolibc.specs",
     .startUp = "riscv.cpp",
     .emulator = "qemu-system-riscv32",
     .emulatorPackage = "qemu-system-misc"}};

const Toolchain& toolchainOf(const Target& target) {
  for (const Toolchain& tools : kToolchains) {
    if (target.isa.architecture == tools.architecture) return tools;
  }
  fail("ingot has no toolchain with which to run code for ", target.name);
}

// After the program's own output come the instructions of its first call and the deepest stack.
constexpr StringRef kPlatform = R"(
static int input, output;
static uint64_t costs[2];
void harness_read(void* data, size_t bytes) { board_read(input, data, bytes); }
void harness_write(const void* data, size_t bytes) { board_write(output, data, bytes); }
uint64_t harness_clock() { return board_instructions(); }
int harness_call(int (*call)()) {
  board_stack_mark();
  const uint64_t before = board_instructions();
  const int status = call();
  const uint64_t instructions = board_instructions() - before, stack = board_stack_used();
  if (costs[0] == 0) costs[0] = instructions;
  if (costs[1] < stack) costs[1] = stack;
  return status;
}
int harness_main();
int main() {
  input = board_open(kInputPath, false);
  output = board_open(kOutputPath, true);
  const int status = harness_main();
  harness_write(costs, sizeof costs);
  return status;
}
)";

std::string pathConstant(StringRef name, StringRef path) {
  std::string text = str("static const char ", name, "[] = \"");
  for (const unsigned char byte : path) text += str(llvm::format("\\%03o", byte));
  return text + "\";\n";
}

Words joined(Words words, const Words& more) {
  llvm::append_range(words, more);
  return words;
}

class Emulator : public Machine {
 public:
  Emulator(const Target& target, const BuildOptions& options)
      : board_(target.board.value()),
        tools_(toolchainOf(target)),
        workspace_(options.folder, *options.log) {
    require(options.runner.empty(),
            "--runner is not for microcontrollers, which run on an emulated board");
    const Toolchain& tools = tools_;
    const std::string install = str("install Debian's packages ", tools.packages);
    const Words common =
        joined(target.compilerFlags, splitWords("-std=c++17 -O2 -fno-exceptions -fno-rtti "
                                                "-ffunction-sections -fdata-sections"));
    crossCompiler_ = joined({findProgram(tools.compiler, install)}, splitWords(tools.flags));
    compiler_ = options.compiler.empty() ? crossCompiler_ : options.compiler;
    compiler_.front() = findProgram(compiler_.front(), "--cxx names the cross compiler");
    compiler_ = joined(joined(compiler_, common), options.flags);
    hasCallGraphs_ = options.compiler.empty();
    if (hasCallGraphs_) compiler_.emplace_back("-fcallgraph-info=su");
    crossCompiler_ = joined(crossCompiler_, common);
    // The board and the C library must share the model's calling convention. Given two, GCC links
    // the library of neither.
    const auto setsAbi = [](StringRef flag) { return flag.starts_with("-mfloat-abi="); };
    for (const std::string& flag : llvm::make_filter_range(options.flags, setsAbi)) {
      llvm::erase_if(crossCompiler_, setsAbi);
      crossCompiler_.push_back(flag);
    }
    size_ = findProgram(tools.size, install);
    requireLibrary(install);
  }

  Clock clock() const override { return {Clock::Unit::Instructions}; }

  void build(const Program& program) override {
    compile(program);
    image_ = link("harness.elf", joined(writeBoard(), objects_));
  }

  std::optional<int64_t> estimateCycles(const Program& program) override {
    if (!board_.hasM4Timings) return std::nullopt;
    const std::string trace = workspace_.scratchPath("trace.txt");
    emulate(program.inputWithoutRounds, joined(splitWords(kTraceFlags), {trace}));
    const int64_t cycles = m4CyclesOf(program.function, readFile(trace)->getBuffer());
    return cycles > 0 ? std::optional(cycles) : std::nullopt;
  }

  std::optional<int64_t> boundStack(const Program& program) override {
    compile(program);
    writeBoard();
    return stackBoundIn(linkModel(program), program);
  }

  std::optional<int64_t> flashBytes(const Program& program) override {
    compile(program);
    writeBoard();
    return sizesOf(linkModel(program)).flash;
  }

  ProgramResult run(const Program& program) override {
    emulate(program.input, {"-icount", "shift=0,sleep=off"});
    const auto file = readFile(workspace_.scratchPath("output.bin"));
    const StringRef output = file->getBuffer();
    require(output.size() >= 16, "the emulator stopped before the program had ended");
    ProgramResult result{output.drop_back(16).str(), {}};
    if (!program.hasHooks) result.figures = figures(program, output.end() - 16);
    return result;
  }

 private:
  void compile(const Program& program) {
    workspace_.write(program.files);
    objects_.clear();
    for (const std::string& source : program.sources) {
      objects_.push_back(workspace_.path(source + ".o"));
      workspace_.run("building the generated code",
                     joined(compiler_, {"-c", workspace_.path(source), "-o", objects_.back()}));
    }
  }

  void emulate(StringRef input, const Words& flags) const {
    writeFile(workspace_.scratchPath("input.bin"), input);
    const std::string emulator =
        findProgram(tools_.emulator, str("install Debian's package ", tools_.emulatorPackage));
    const Words machine = joined(joined({emulator, "-M"}, splitWords(board_.machine)), flags);
    workspace_.run(
        "running the generated code",
        joined(joined(machine, splitWords("-display none -monitor none -serial none -nic none "
                                          "-semihosting-config enable=on,target=native -kernel")),
               {image_}),
        "", kTimeoutSeconds);
  }

  // It holds only what the model's function reaches.
  std::string linkModel(const Program& program) const {
    return link("model.elf",
                joined(objects_, {workspace_.path("board.cpp"), "-e", program.function}));
  }

  std::optional<int64_t> stackBoundIn(const std::string& image, const Program& program) const {
    std::string graphs;
    for (const std::string& source : hasCallGraphs_ ? program.sources : Words()) {
      const std::string path = workspace_.path(source + ".ci");
      if (llvm::sys::fs::exists(path)) graphs += readFile(path)->getBuffer();
    }
    const Words command{findProgram(tools_.disassembler, ""), "-d", "--no-show-raw-insn", image};
    return stackBoundOf(program.function, workspace_.run("disassembling the image", command),
                        graphs);
  }

  // The compiler's package does not bring the C library with it.
  void requireLibrary(const std::string& install) const {
    try {
      workspace_.run("", joined(crossCompiler_, {"-M", "-xc++", "-"}),
                     "#include <math.h>\n#include <string.h>\n");
    } catch (const Error&) {
      throw Error(str(tools_.compiler, " has no C library"), install);
    }
  }

  // Gives the arguments that compile it.
  Words writeBoard() const {
    for (const auto& [name, text] : boardFiles()) {
      workspace_.write(textFile(name, text, /*mark=*/StringRef(text).split('\n').first));
    }
    workspace_.write(
        textFile("platform.cpp",
                 str("#include \"board.h\"\n",
                     pathConstant("kInputPath", workspace_.scratchPath("input.bin")),
                     pathConstant("kOutputPath", workspace_.scratchPath("output.bin")), kPlatform),
                 /*mark=*/"harness_main()"));
    return {str("-DBOARD_MHZ=", board_.megahertz), workspace_.path("platform.cpp"),
            workspace_.path("board.cpp"), workspace_.path(tools_.startUp)};
  }

  std::string link(StringRef name, const Words& inputs) const {
    const std::string image = workspace_.path(name);
    const Words layout{
        "-nostartfiles",
        str("-Wl,--gc-sections,--defsym=board_boot=", board_.boot,
            ",--defsym=board_flash=", board_.flash, ",--defsym=board_ram=", board_.ram),
        "-T", workspace_.path("sections.ld")};
    workspace_.run("linking the generated code",
                   joined(joined(joined(crossCompiler_, layout), inputs), {"-lm", "-o", image}));
    return image;
  }

  struct ImageSizes {
    int64_t flash, ram;
  };

  ImageSizes sizesOf(const std::string& image) const {
    const std::string table = workspace_.run("measuring the image", {size_, image});
    const Words columns = splitWords(StringRef(table).split('\n').second);
    int64_t text = 0, data = 0, zeroed = 0;
    require(columns.size() >= 3 && llvm::to_integer(columns[0], text) &&
                llvm::to_integer(columns[1], data) && llvm::to_integer(columns[2], zeroed),
            "cannot read what ", size_, " printed");
    return {text + data, data + zeroed};
  }

  Figures figures(const Program& program, const char* costs) const {
    const std::string image = linkModel(program);
    const ImageSizes sizes = sizesOf(image);
    const auto instructions = static_cast<int64_t>(llvm::support::endian::read64le(costs));
    const auto stack = static_cast<int64_t>(llvm::support::endian::read64le(costs + 8));
    Figures figures{{"instructions", instructions},
                    {"RAM bytes", program.bufferBytes + sizes.ram + stack},
                    {"stack bytes", stack},
                    {"flash bytes", sizes.flash}};
    if (const auto bound = stackBoundIn(image, program))
      figures.emplace_back("stack bound", *bound);
    return figures;
  }

  EmulatedBoard board_;
  const Toolchain& tools_;
  Workspace workspace_;
  Words compiler_, crossCompiler_, objects_;
  std::string size_, image_;
  bool hasCallGraphs_;
};

}  // namespace

std::unique_ptr<Machine> boardMachine(const Target& target, const BuildOptions& options) {
  return target.board ? std::make_unique<Emulator>(target, options) : nullptr;
}

}  // namespace ingot
