#include "codegen/write/variants.h"

#include "codegen/text/names.h"
#include "codegen/write/entry_points.h"

namespace ingot {
namespace {

std::string macroOf(const Unit& unit, const Target& variant) {
  return unit.macro("KERNELS_" + StringRef(identifierFrom(variant.name, "")).upper());
}

// With INGOT_PORTABLE there is only the least.
std::string defineChoosingRun(Unit& unit, const Plan& plan) {
  const ArrayRef<Target> variants = unit.options.target.variants;
  const RunSignature run = runSignatureOf(unit, plan);
  const std::string least = macroOf(unit, variants.front());
  std::string choice, calls;
  for (const Target& variant : llvm::reverse(variants.drop_front())) {
    const std::string own = macroOf(unit, variant);
    choice += str("if (", unit.macro("KERNELS_AT_MOST"), " >= ", own, " && cpuHas(",
                  variant.switchedOn.features, ")) return ", own, ";\n");
    calls += str("if (context->kernels == ", own, ") return ", namespaceOf(variant), "::runModel(",
                 run.arguments, ");\n");
  }
  const auto unlessPortable = [](StringRef code) {
    return str("#if !defined(INGOT_PORTABLE)\n", code, "#endif\n");
  };
  return str(
      "namespace ingot {\n",
      block("static int bestKernels()", str(unlessPortable(choice), "return ", least, ";")),
      "}  // namespace ingot\n\n",
      block(run.head, str("if (context->kernels == 0) context->kernels = ingot::bestKernels();\n",
                          unlessPortable(calls), "return ::runModel(", run.arguments, ");")),
      "\n");
}

}  // namespace

std::string namespaceOf(const Target& variant) { return "for_" + identifierFrom(variant.name, ""); }

std::string declareSupport(const Unit& unit) {
  std::string text;
  const ArrayRef<Target> variants = unit.options.target.variants;
  if (!variants.empty()) {
    text = "/* What the first run may choose. A build can lower the limit. */\n";
    for (const auto [index, variant] : llvm::enumerate(variants))
      text += str("#define ", macroOf(unit, variant), " ", index + 1, "\n");
    const std::string most = unit.macro("KERNELS_AT_MOST");
    text += str("#ifndef ", most, "\n#define ", most, " ", macroOf(unit, variants.back()),
                "\n#endif\n\n");
  }
  return str(
      text, "/* Whether this processor has the instructions that the code was built with. */\nint ",
      unit.symbol, "_supported(void);\n\n");
}

std::string defineSupport(Unit& unit, const Plan& plan) {
  const std::string& header = unit.options.target.isa.cpuHeader;
  if (!header.empty()) unit.include("isa/cpu/" + header);
  return str(unit.hasVariants() ? defineChoosingRun(unit, plan) : "", "int ", unit.symbol,
             "_supported() { return ", header.empty() ? "1" : "ingot::cpuHas(ingot::kBuiltFor)",
             "; }\n\n");
}

}  // namespace ingot
