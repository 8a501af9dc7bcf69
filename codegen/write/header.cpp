#include "codegen/write/header.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include "codegen/text/names.h"
#include "codegen/write/blob_functions.h"
#include "codegen/write/context.h"
#include "codegen/write/hand_off.h"
#include "codegen/write/needed_bytes.h"
#include "codegen/write/ports.h"
#include "codegen/write/provenance.h"
#include "codegen/write/variants.h"

namespace ingot {
namespace {

constexpr size_t kMaxNamesOfLayer = 4;

class HeaderWriter {
 public:
  HeaderWriter(const Unit& unit, const Plan& plan)
      : unit_(unit), plan_(plan), ports_(portsOf(*plan.graph, unit.options)), out_(text_) {}

  Header write(const Body& body, const std::optional<SelfTest>& selfTest) {
    const std::string guard = str("INGOT_MODEL_", unit_.symbol, "_H");
    out_ << openingComment(unit_) << "#ifndef " << guard << "\n#define " << guard << "\n\n"
         << "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n\n"
         << provenanceMacros(unit_) << "\n"
         << "/* The working memory that the caller supplies. It may hold anything on entry. */\n";
    define("ARENA_BYTES", plan_.arenaBytes);
    define("ARENA_ALIGN", unit_.options.target.alignment);
    if (!unit_.state().slots.empty()) {
      out_ << "\n/* What the model carries from one call to the next. */\n";
      define("STATE_BYTES", unit_.state().bytes);
      define("STATE_ALIGN", unit_.options.target.alignment);
    }
    describeMemories();
    describeStream();
    describeDimensions();
    for (const Port& port : ports_) {
      if (!port.isPrivate && (!port.isCount || unit_.options.plan.ioInArena)) describe(port);
    }
    out_ << "\n/* Results of " << unit_.symbol << "_run. */\n";
    if (llvm::is_contained({"F_OK", "R_OK", "W_OK", "X_OK"}, unit_.macro("OK"))) {
      out_ << "/* Success is 0. It has no macro, since that name belongs to <unistd.h>. */\n";
    } else {
      define("OK", 0);
    }
    if (unit_.handsOff()) define("HAND_OFF_FAILED", static_cast<int>(Fault::HandOffFailed));
    if (unit_.state().byRows) define("ROW_MISSING", static_cast<int>(Fault::RowMissing));
    define("INDEX_OUT_OF_RANGE", static_cast<int>(Fault::IndexOutOfRange));
    define("SIZE_OUT_OF_RANGE", static_cast<int>(Fault::SizeOutOfRange));
    if (unit_.options.plan.sliceCycles) {
      out_ << "/* Of " << unit_.symbol
           << "_step alone, and how many calls of it make one run. */\n";
      define("MORE", "(-1)");
      define("STEP_COUNT", std::max<int64_t>(body.slices, 1));
      out_ << "/* The longest slice, by the planner's estimate. */\n";
      define("STEP_LONGEST_CYCLES", body.longestSlice);
    }
    if (unit_.options.layerHooks) listLayers(body.layers);
    out_ << "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n";
    out_ << declareHandOffs(unit_);
    declareDimensions();
    declareContext();
    out_ << declareSupport(unit_) << declareNeededBytes(unit_) << declareSetUpAndTearDown(unit_);
    out_ << "/* Runs the model once. No two of the buffers may overlap. */\n";
    declareFunction("run", runTakesContext(unit_));
    if (unit_.options.plan.sliceCycles) {
      out_ << "\n/* Runs one slice. Call it with the same arguments while it returns "
           << unit_.macro("MORE") << ". */\n";
      declareFunction("step", true);
    }
    if (unit_.takesBlob()) out_ << declareBlobFunctions(unit_);
    if (selfTest) declareSelfTest(*selfTest);
    const std::string id = str("0x", llvm::utohexstr(llvm::xxh3_64bits(text_)), "u");
    out_ << "\n#ifdef __cplusplus\n}\n#endif\n\n"
         << "/* The source builds only with the header that was generated with it. */\n";
    define("HEADER_ID", id);
    out_ << "#endif\n";
    return {text_, id};
  }

 private:
  template <class T>
  void define(StringRef suffix, const T& value) {
    out_ << "#define " << unit_.macro(StringRef(suffix).upper()) << " " << value << "\n";
  }

  template <class T>
  void define(const Port& port, StringRef suffix, const T& value) {
    for (const std::string& stem : port.macroStems()) {
      out_ << "#define " << unit_.macro(str(stem, "_", suffix)) << " " << value << "\n";
    }
  }

  void describeMemories() {
    const auto isOnlyOne = [&](bool Memory::* holds) {
      return memoriesFor(unit_.options.target.memories, holds).size() <= 1;
    };
    if (isOnlyOne(&Memory::holdsTensors) && isOnlyOne(&Memory::holdsWeights)) return;
    out_ << "\n/* What each memory holds. The slowest for tensors has the arena, and the context "
            "has\n"
            "   a member for each of the others. */\n";
    for (const auto& [memory, arenaBytes, weightBytes, start] : unit_.memories) {
      const auto state = [&](StringRef suffix, const auto& value) {
        out_ << "#define " << unit_.macroOf(memory, suffix) << " " << value << "\n";
      };
      if (memory.holdsTensors) state("ARENA_BYTES", arenaBytes);
      if (memory.holdsWeights) state("WEIGHT_BYTES", weightBytes);
      if (!memory.section.empty()) state("SECTION", stringLiteral(memory.section));
    }
  }

  void describeStream() {
    const StreamFacts& facts = unit_.options.streamed;
    if (facts.inputs.empty()) return;
    out_ << "\n/* The positions that a call takes, and the calls that pass after a reset before "
            "all\n"
            "   outputs are valid. */\n";
    define("STREAM_STEP", facts.inputs.front().step);
    define("STREAM_WARM_UP", facts.warmUp);
  }

  void describeDimensions() {
    if (unit_.dimensions().empty()) return;
    out_ << "\n/* The ranges of the open dimensions. A tensor is dense at the sizes of a run, and "
            "its\n   macros hold for the largest. */\n";
    for (const Symbol* symbol : unit_.dimensions()) {
      define(str("DIM_", symbol->name, "_MIN"), symbol->least);
      define(str("DIM_", symbol->name, "_MAX"), symbol->most);
    }
  }

  void declareDimensions() {
    if (unit_.dimensions().empty()) return;
    out_ << "typedef struct " << unit_.symbol << "_dims {\n";
    for (const Symbol* symbol : unit_.dimensions()) {
      out_ << "  int64_t " << memberOf(*symbol) << ";"
           << (unit_.state().growth.contains(symbol)
                   ? " /* Of the state: a reset and each run set it */\n"
                   : "\n");
    }
    out_ << "} " << unit_.symbol << "_dims;\n\n";
  }

  void describe(const Port& port) {
    const Type& type = port.room;
    out_ << "\n/* "
         << (port.stateOffset ? "State "
             : port.isInput   ? "Input "
                              : "Output ")
         << commentText(port.modelName) << ": " << port.value->type() << " */\n";
    define(port, "RANK", type.rank());
    if (type.rank() > 0) define(port, "SHAPE", str("{", join(type.shape), "}"));
    define(port, "ELEMENTS", type.elements());
    define(port, "BYTES", type.bytes());
    if (port.stateOffset) {
      define(port, "OFFSET", *port.stateOffset);
    } else if (port.comesByRows) {
      define(port, "ROW_BYTES", type.bytes() / type.shape[1]);
    } else if (unit_.options.plan.ioInArena) {
      define(port, "OFFSET", plan_.arenaOffsetOf(port.value));
    }
    if (port.quantization && unit_.options.storesScales) {
      define(port, "QUANTIZATION", port.quantizationIndex);
    } else if (port.quantization) {
      out_ << "/* An element q stands for (q - zero point) * scale. */\n";
      define(port, "SCALE", floatLiteral(port.quantization->scale));
      const int64_t zero = port.quantization->zero;
      define(port, "ZERO_POINT", zero < 0 ? str("(", zero, ")") : str(zero));
    }
    if (port.streamed) define(port, "STREAM_AXIS", port.streamed->axis);
    if (port.streamed && !port.isInput) {
      out_ << "/* Its positions come so many later than the call's own. */\n";
      define(port, "STREAM_DELAY", port.streamed->delay);
    }
    if (!port.countedAxis) return;
    out_ << "/* Its count says how much of axis " << *port.countedAxis
         << " is valid; the rest is zero. */\n";
    define(port, "COUNTED_AXIS", *port.countedAxis);
    define(port, "CAPACITY", type.shape[*port.countedAxis]);
  }

  void listLayers(ArrayRef<LayerSummary> layers) {
    out_ << "\n/* The layers, by the index that the hooks get. */\n";
    define("LAYER_COUNT", layers.size());
    const auto nameOf = [](const LayerSummary& layer) {
      const ArrayRef<std::string> shown = ArrayRef(layer.origins).take_front(kMaxNamesOfLayer);
      return " \\\n  " + stringLiteral(shown.empty() ? layer.kernel : join(shown));
    };
    define("LAYER_NAMES", str("{", join(llvm::map_range(layers, nameOf), ","), "}"));
  }

  void declareSelfTest(const SelfTest& test) {
    out_ << "\n/* The error allowed in a float output, as a share of its largest magnitude. */\n"
         << "#ifndef " << unit_.macro("SELFTEST_TOLERANCE") << "\n";
    define("SELFTEST_TOLERANCE", unit_.isApproximate ? floatLiteral(kRoundingTolerance) : "1e-4f");
    out_ << "#endif\n";
    define("SELFTEST_BYTES", test.memoryBytes);
    define("SELFTEST_MISMATCH", kSelfTestMismatch);
    out_ << "/* Runs the model on a stored input, and gives 0 if its outputs are the expected "
            "ones.\n"
         << "   `memory` has " << unit_.macro("SELFTEST_BYTES")
         << " bytes, aligned as an arena. */\n"
         << test.signature << ";\n";
  }

  void declareContext() {
    if (contextMembers(unit_).empty()) return;
    const std::string type = unit_.symbol + "_context";
    out_ << "typedef struct " << type << " {\n"
         << indented(contextMembers(unit_)) << "} " << type << ";\n\n";
    if (unit_.state().slots.empty()) return;
    out_ << "/* Makes the state stand for zero. Call it at the start of each stream. */\nvoid "
         << unit_.symbol << "_reset(" << type << "* context);\n\n";
  }

  void declareFunction(StringRef name, bool withContext) {
    out_ << "int " << unit_.symbol << "_" << name << "(void* arena";
    if (withContext) out_ << ", " << unit_.symbol << "_context* context";
    for (const Port& port : ports_) {
      if (port.stateOffset || port.comesByRows || unit_.options.plan.ioInArena) continue;
      out_ << ", " << (port.isInput ? "const " : "") << cTypeOf(port.value->dtype()) << "* "
           << port.name;
    }
    out_ << ");\n";
  }

  const Unit& unit_;
  const Plan& plan_;
  std::vector<Port> ports_;
  std::string text_;
  llvm::raw_string_ostream out_;
};

}  // namespace

Header writeHeader(const Unit& unit, const Plan& plan, const Body& body,
                   const std::optional<SelfTest>& selfTest) {
  return HeaderWriter(unit, plan).write(body, selfTest);
}

}  // namespace ingot
