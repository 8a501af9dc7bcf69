#include "tools/cli/packages/arduino.h"
#include "tools/cli/packages/sdks.h"

namespace ingot {
namespace {

constexpr const char* kSketchTitle =
    "// Runs the model once a second, and prints its status and the time it took.";

// Its buffers are static, since a sketch's stack is small.
class SketchWriter {
 public:
  SketchWriter(const GeneratedCode& code, const CodegenOptions& options)
      : code_(code), options_(options), prefix_(StringRef(code.symbol).upper()) {}

  std::string write() {
    const bool tests = options_.selfTestInputs.has_value();
    buffer("arena", tests ? "SELFTEST" : "ARENA");
    if (code_.runTakesContext) passContext();
    if (code_.needsSetUp) {
      setup_ +=
          str("  // Define the functions that the header lists under \"You supply these\".\n  if (",
              code_.symbol, "_setup(&context) != 0) Serial.println(\"set-up FAILED\");\n");
    }
    if (tests) {
      setup_ += str("  Serial.println(", code_.symbol, "_selftest(arena", arguments_,
                    ") == 0 ? \"self-test passed\" : \"self-test FAILED\");\n");
    }
    for (const auto [index, port] : llvm::enumerate(code_.ports)) {
      if (index == code_.state.byRows) {
        passByRows(port);
      } else if (!port.stateOffset) {
        pass(port);
      }
    }
    return str(kSketchTitle, "\n#include <", code_.files.front().path, ">\n\n", globals_,
               "\nvoid setup() {\n  Serial.begin(115200);\n", setup_, "}\n\nvoid loop() {\n",
               "  // Fill the inputs here.\n  const unsigned long start = micros();\n",
               "  const int status = ", code_.symbol, "_run(arena", arguments_, ");\n",
               "  const unsigned long elapsed = micros() - start;\n",
               "  // Use the outputs here.\n\n  Serial.print(\"status \");\n",
               "  Serial.print(status);\n  Serial.print(\", microseconds \");\n",
               "  Serial.println(elapsed);\n  delay(1000);\n}\n");
  }

 private:
  void buffer(StringRef name, StringRef size) {
    globals_ += str("alignas(", prefix_, "_ARENA_ALIGN) static unsigned char ", name, "[", prefix_,
                    "_", size, "_BYTES];\n");
  }

  void passContext() {
    globals_ += str("static ", code_.symbol, "_context context;\n");
    arguments_ = ", &context";
    for (const MemoryUse& use : code_.memories) {
      if (!use.arenaStart) continue;
      const std::string name = use.memory.name + "_arena";
      buffer(name, "MEMORY_" + StringRef(name).upper());
      setup_ += str("  context.", name, " = ", name, ";\n");
    }
    for (const OpenDimension& dimension : code_.dimensions) {
      if (!code_.state.growth.contains(dimension.symbol))
        setup_ += str("  context.dims.", dimension.member, " = ", dimension.symbol->most, ";\n");
    }
    if (code_.state.slots.empty()) return;
    buffer("state", "STATE");
    setup_ += str("  context.state = state;\n  ", code_.symbol, "_reset(&context);\n");
  }

  void passByRows(const PortSummary& port) {
    globals_ +=
        str("alignas(4) static unsigned char row[", port.macro, "_ROW_BYTES];\n",
            "// Wait for the camera's row here.\n",
            "static const void* read_row(void* /* camera */, int /* number */) { return row; }\n");
    setup_ += "  context.read_row = read_row;\n";
  }

  void pass(const PortSummary& port) {
    const std::string name = StringRef(port.macro).drop_front(prefix_.size() + 1).lower();
    const std::string type = cTypeOf(port.value->dtype());
    if (options_.plan.ioInArena) {
      globals_ += str(type, "* const ", name, " = reinterpret_cast<", type, "*>(arena + ",
                      port.macro, "_OFFSET);");
    } else {
      globals_ +=
          str("static ", type, " ", name, "[", std::max<int64_t>(port.room.elements(), 1), "];");
      arguments_ += ", " + name;
    }
    globals_ += str("  // ", port.value->type(), "\n");
  }

  const GeneratedCode& code_;
  const CodegenOptions& options_;
  std::string prefix_, globals_, setup_, arguments_;
};

}  // namespace

std::vector<OutputFile> arduinoLibrary(const GeneratedCode& code, const CodegenOptions& options) {
  SdkFolder folder(code);
  const std::string &name = folder.name, &header = folder.header, &sentence = folder.sentence;
  folder.add(
      "library.properties",
      str("name=", name, "\nversion=1.0.0\nauthor=ingot\nmaintainer=ingot\nsentence=", sentence,
          "\nparagraph=It needs a core that compiles C++17.\ncategory=Data Processing\nurl=\n",
          "architectures=*\nincludes=", header, "\n"));
  folder.add("library.json",
             str("{\n  \"name\": \"", name, "\",\n  \"version\": \"1.0.0\",\n",
                 "  \"description\": \"", sentence, "\",\n  \"headers\": \"", header, R"(",
  "frameworks": "*",
  "platforms": "*",
  "build": {
    "flags": ["-std=gnu++17", "-O2"],
    "unflags": ["-std=gnu++11", "-std=gnu++14", "-Os"]
  }
}
)"));
  folder.add("examples/Run/Run.ino", SketchWriter(code, options).write(), kSketchTitle);
  return folder.files;
}

}  // namespace ingot
