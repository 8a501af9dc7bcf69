#include "tools/cli/packages/flat_interface.h"

#include "tools/lib/harness/host_tools.h"
#include "tools/lib/harness/process.h"

namespace ingot {
namespace {

std::string sizeOf(Extent extent) {
  return extent.code([](const Symbol& symbol) { return "context.dims." + memberOf(symbol); });
}

std::string casesOf(StringRef value, StringRef cases) {
  return block(str("switch (", value, ")"), str(cases, "default: break;"));
}

std::string flatInterfaceOf(const GeneratedCode& code) {
  require(!code.needsSetUp && !code.state.byRows && code.allArenaBytes == code.arenaBytes,
          "a package cannot hand layers off, take an image by rows or have a second arena");
  const auto buffer = [](StringRef name, int64_t bytes) {
    return str("alignas(64) static unsigned char ", name, "[", bytes + 1, "];\n");
  };
  std::string globals = buffer("arena", code.arenaBytes), arguments, reset, dimensions, addresses,
              sizes;
  if (code.runTakesContext) {
    globals += str("static ::", code.symbol, "_context context;\n");
    arguments = ", &context";
  }
  if (!code.state.slots.empty()) {
    globals += buffer("state", code.state.bytes);
    reset = str("context.state = state;\n::", code.symbol, "_reset(&context);\n");
  }
  if (code.state.seed) reset += "context.seed = seed;\n";
  for (const auto [index, dimension] : llvm::enumerate(code.dimensions)) {
    if (!code.state.growth.contains(dimension.symbol))
      dimensions += str("case ", index, ": context.dims.", dimension.member, " = size; break;\n");
  }
  for (const auto [index, port] : llvm::enumerate(flatTensorsOf(code))) {
    globals += buffer(str("tensor", index), port->room.bytes());
    arguments += str(", at<", cTypeOf(port->value->dtype()), ">(tensor", index, ")");
    addresses += str("case ", index, ": return tensor", index, ";\n");
    for (const auto [axis, extent] : llvm::enumerate(port->value->shape()))
      sizes += str("if (tensor == ", index, " && axis == ", axis, ") return static_cast<int>(",
                   sizeOf(extent), ");\n");
  }
  const auto define = [](StringRef signature, const std::string& body) {
    return block(str("extern \"C\" __attribute__((visibility(\"default\"))) ", signature), body);
  };
  return str(
      "#include \"", code.files.back().path, "\"\n\nnamespace ingot::flat {\n", globals,
      define("void flat_reset(uint64_t seed)", reset),
      define("void flat_set_dimension(int index, int size)", casesOf("index", dimensions)),
      define("void* flat_tensor(int index)", casesOf("index", addresses) + "return nullptr;"),
      define("int flat_size(int tensor, int axis)", sizes + "return 0;"),
      define("int flat_run()", str("return ::", code.symbol, "_run(arena", arguments, ");")),
      "}\n");
}

}  // namespace

void checkForFlatInterface(const CodegenOptions& options, StringRef user) {
  require(options.weights != WeightStorage::Blob, user, " needs --weights source or incbin");
  require(!options.linkRuntime, user, " needs --runtime embed");
  require(!options.plan.ioInArena, user, " needs --io args");
}

std::vector<const PortSummary*> flatTensorsOf(const GeneratedCode& code) {
  std::vector<const PortSummary*> tensors;
  for (const PortSummary& port : code.ports) {
    if (!port.stateOffset) tensors.push_back(&port);
  }
  return tensors;
}

OutputFile builtFlatInterface(const GeneratedCode& code, const Target& target, StringRef suffix,
                              ArrayRef<std::string> flags) {
  const Workspace workspace("", llvm::nulls());
  workspace.write(code.files);
  workspace.write(textFile("flat interface.cpp", flatInterfaceOf(code), /*mark=*/""));
  std::vector<std::string> command = hostedCompilerFor(target, {.flags = flags});
  command.insert(command.end(),
                 {workspace.path("flat interface.cpp"), "-o", workspace.path("built")});
  workspace.run("building the generated code", command);
  return textFile(str(StringRef(code.files.front().path).drop_back(2), suffix),
                  readFile(workspace.path("built"))->getBuffer().str(), /*mark=*/"flat_run");
}

}  // namespace ingot
