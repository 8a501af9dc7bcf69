#include "codegen/write/source.h"

#include "codegen/text/names.h"
#include "codegen/write/provenance.h"
#include "codegen/write/runtime.h"
#include "codegen/write/variants.h"
#include "codegen/write/weights.h"

namespace ingot {
namespace {

constexpr StringRef kPreamble = R"(#if __cplusplus < 201703L && !defined(_MSC_VER)
#error "This model is C++17: build it with -std=c++17 or later"
#endif

// Weights are long string literals, which build ten times as fast as lists of numbers.
#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Woverlength-strings"
#endif
)";

void writeHeaderChecks(llvm::raw_ostream& out, const Unit& unit, StringRef name, StringRef id) {
  const std::string macro = unit.macro("HEADER_ID");
  out << "#if !defined(" << macro << ") || " << macro << " != " << id << "\n#error \"" << name
      << " is not the header that was generated with this file: take both from one compile\"\n"
      << "#endif\nstatic_assert(" << unit.macro("ARENA_BYTES")
      << " + 1ull <= (~size_t{0} >> 1), \"The arena is too large for this machine\");\n\n";
}

std::vector<std::string> macrosOf(const Target& target) {
  std::vector<std::string> macros{"INGOT_PLAN " + target.isa.folder};
  llvm::append_range(macros,
                     llvm::concat<const std::string>(target.isa.macros, target.switchedOn.macros));
  macros.push_back(str("INGOT_QUAD_OFFSET ", target.integers.quads.inputOffset));
  macros.push_back(str("INGOT_LANES ", target.lanes));
  if (target.sharedLanes) macros.push_back(str("INGOT_SHARED_LANES ", target.storedLanes()));
  return macros;
}

void writeTargetMacros(llvm::raw_ostream& out, const Target& target) {
  for (const std::string& macro : macrosOf(target)) out << "#define " << macro << "\n";
  out << "\n";
}

void writeLayers(llvm::raw_ostream& out, const Section& section, StringRef descriptors = "") {
  out << "namespace ingot {\ninline namespace INGOT_VARIANT {\n\n"
      << descriptors << section.declarations
      << "}  // namespace INGOT_VARIANT\n}  // namespace ingot\n\n"
      << section.stages;
}

// Each has a copy of the runtime, in a namespace where its instructions are on. No header of the
// system may be opened first in there.
void writeBetterVariants(llvm::raw_ostream& out, const Unit& unit) {
  out << "#if !defined(INGOT_PORTABLE)\n#include <math.h>\n\n";
  for (size_t i = unit.sections.size() - 1; i-- > 0;) {
    const Section& section = unit.sections[i];
    const std::string attribute = str("target(\"", section.target.switchedOn.instructions, "\")");
    out << "// ---- The same for " << section.target.name << "\n\n";
    for (const StringRef macro : macrosOf(unit.sections[i + 1].target))
      out << "#undef " << macro.split(' ').first << "\n";
    writeTargetMacros(out, section.target);
    out << "#if defined(__clang__)\n#pragma clang attribute push(__attribute__((" << attribute
        << ")), apply_to = function)\n"
        << "#elif defined(__GNUC__)\n#pragma GCC push_options\n#pragma GCC " << attribute
        << "\n#endif\n"
        << "namespace " << namespaceOf(section.target) << " {\n\n"
        << section.run;
    embedRuntime(out, section.includes, section.target, {"strict_floats.h"});
    writeLayers(out, section);
    out << "}  // namespace " << namespaceOf(section.target)
        << "\n#if defined(__clang__)\n#pragma clang attribute pop\n#elif "
           "defined(__GNUC__)\n#pragma GCC pop_options\n#endif\n\n";
  }
  out << "#endif\n\n";
}

// Each way of building the runtime has a namespace of its own, so the linker merges only what is
// equal.
void linkRuntime(llvm::raw_ostream& out, const Unit& unit) {
  const Target& target = unit.options.target;
  const std::string variant = identifierFrom(str(target.name, "_", target.weightsFamily), "for");
  const auto define = [&](StringRef suffix) {
    return str("#define INGOT_VARIANT INGOT_WITH_DIGEST(", variant, suffix, ")\n");
  };
  out << "#include <ingot_runtime_version.h>\n#if INGOT_RUNTIME_VERSION != " << runtimeVersion()
      << "\n#error \"This model was made for another version of ingot's runtime: compile it "
         "again\"\n#endif\n\n"
      << "#if defined(INGOT_PORTABLE)\n"
      << define("_plain") << "#elif !defined(__OPTIMIZE__)\n"
      << define("_debug") << "#else\n"
      << define("") << "#endif\n\n";
  for (const std::string& header : unit.sections.back().includes) {
    out << "#include <runtime/" << header << ">\n";
  }
  out << "\n";
}

void writeHookDefaults(llvm::raw_ostream& out, const Unit& unit) {
  out << "#ifdef " << unit.macro("HOOKS_HEADER") << "\n#include " << unit.macro("HOOKS_HEADER")
      << "\n#endif\n";
  for (const auto& [hook, parameters] :
       {std::pair("LAYER_BEGIN", "(index)"), std::pair("LAYER_END", "(index, arena)")}) {
    out << "#ifndef " << unit.macro(hook) << "\n#define " << unit.macro(hook) << parameters
        << "\n#endif\n";
  }
  out << "\n";
}

}  // namespace

void writeSource(llvm::raw_ostream& out, const Unit& unit, StringRef headerName, StringRef headerId,
                 StringRef others, llvm::function_ref<uint32_t()> blobChecksum) {
  const Section& section = unit.sections.back();
  const Target& target = section.target;
  out << openingComment(unit) << "// First comes "
      << (unit.hasVariants() ? "runModel" : unit.symbol + "_run")
      << ", then the runtime, the layers, and the weights.\n#include \"" << headerName << "\"\n\n"
      << kPreamble << "\n";
  writeHeaderChecks(out, unit, headerName, headerId);
  out << section.run;
  writeTargetMacros(out, target);
  if (unit.options.layerHooks) writeHookDefaults(out, unit);
  if (unit.options.linkRuntime) {
    linkRuntime(out, unit);
  } else {
    embedRuntime(out, section.includes, target);
  }
  out << "// ---- The layers\n\n";
  declareWeights(out, unit);
  writeLayers(out, section, unit.descriptors);
  if (unit.hasVariants()) writeBetterVariants(out, unit);
  out << others;
  defineWeights(out, unit, blobChecksum);
}

}  // namespace ingot
