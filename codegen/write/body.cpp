#include "codegen/write/body.h"

#include <cmath>

#include "codegen/text/names.h"
#include "codegen/write/state.h"
#include "codegen/write/step_emitter.h"
#include "compiler/ops/macs.h"

namespace ingot {
namespace {

constexpr size_t kMaxNamesInComment = 4;

LayerSummary summarize(const Step& step) {
  const Op& op = *step.layer.op;
  LayerSummary summary{.origins = op.origins,
                       .kernel = step.kernel().name,
                       .op = &op,
                       .cycles = step.kernel().cost,
                       .tile = step.kernel().tile,
                       .layout = step.kernel().layout,
                       .macs = macsOf(op)};
  for (const Value* input : step.reads) {
    if (!input->constant()) summary.inputs.push_back(input->type());
  }
  for (const Value* output : step.writes) summary.outputs.push_back(output->type());
  summary.outputs.front().shape = step.layer.needed();
  return summary;
}

std::vector<LayerResult> resultsOf(const Plan& plan, const Step& step) {
  if (isMovement(*step.layer.op) || step.layer.op->def().hasEffect) return {};
  std::vector<LayerResult> results;
  for (const Value* value : step.layer.op->results()) {
    const View& view = plan.views.at(value);
    const Buffer& buffer = plan.buffers[view.buffer];
    if (buffer.kind == Buffer::Kind::Output) {
      results.push_back({value, buffer.parameter, view.offset, view.strides});
    } else if (buffer.kind == Buffer::Kind::Arena && buffer.ringRows == 0) {
      results.push_back({value, std::nullopt, buffer.offset + view.offset, view.strides});
    } else {
      return {};
    }
  }
  return results;
}

std::string commentOn(const LayerSummary& layer) {
  const ArrayRef<std::string> shown = ArrayRef(layer.origins).take_front(kMaxNamesInComment);
  std::string text;
  if (!shown.empty()) {
    text = str("// ", join(llvm::map_range(shown, commentText)),
               shown.size() < layer.origins.size() ? ", ..." : "", "\n");
  }
  return str(text, "// ", layer.kernel, ": ", join(layer.inputs), " -> ", join(layer.outputs),
             "\n");
}

// The ranges of the part whose number is the expression `part`.
Portion portionOf(const Step& step, StringRef part) {
  const Split& split = step.kernel().split;
  const Division& division = step.division;
  const auto range = [](int64_t total, int64_t size, StringRef index) {
    return size >= total ? str("{0, ", total, "}")
                         : str(instance("partOf", total, size), "(", index, ")");
  };
  const bool both = division.pixelParts > 1 && division.blockParts > 1;
  Portion portion{range(split.pixels, division.pixels,
                        both ? str(part, " / ", division.blockParts) : part.str()),
                  range(split.blocks, division.blocks,
                        both ? str(part, " % ", division.blockParts) : part.str()),
                  {division.pixels}};
  if (split.pixels % division.pixels != 0)
    portion.pixelCounts.push_back(split.pixels % division.pixels);
  return portion;
}

class BodyWriter {
 public:
  BodyWriter(Unit& unit, const Plan& plan, bool isModel)
      : unit_(unit),
        plan_(plan),
        withHooks_(isModel && unit.options.layerHooks),
        inSlices_(isModel && unit.options.plan.sliceCycles) {}

  Body write() {
    body_.layers.reserve(plan_.steps.size());
    body_.stages.reserve(plan_.stages.size());
    for (const auto [index, stage] : llvm::enumerate(plan_.stages)) {
      liveBytes_ = plan_.liveBytes[index];
      code_ = {.name = stage.turns.empty() ? str("layer", stage.begin)
                                           : str("layers", stage.begin, "To", stage.end - 1)};
      stage.turns.empty() ? writeWhole(plan_.steps[stage.begin]) : writeTurns(stage);
      body_.slices += code_.slices;
      body_.stages.push_back(std::move(code_));
    }
    return std::move(body_);
  }

 private:
  void writeWhole(const Step& step) {
    const int64_t parts = step.division.parts();
    const int64_t tasks = step.division.tasks, slices = inSlices_ ? divideUp(parts, tasks) : 1;
    code_.statements = hooked(tasks == 1 ? writeCall(step, "slice")
                                         : writeTasks(step, divideUp(parts, slices), slices));
    code_.slices = inSlices_ ? slices : 0;
    showUpdates(unit_, plan_, step, code_);
  }

  std::string writeTasks(const Step& step, int64_t partsPerCall, int64_t calls) {
    const Division& division = step.division;
    const std::string parts = calls == 1
                                  ? str("{0, ", partsPerCall, "}")
                                  : instance("partOf", division.parts(), partsPerCall) + "(slice)";
    return inParallel(division.tasks, parts, "part", writeCall(step, "part"));
  }

  std::string inParallel(int64_t tasks, StringRef parts, StringRef name, StringRef statements) {
    unit_.include("threads.h");
    code_.needs.names.insert("context");
    return block(str(instance("inParallel", tasks), "(context, ", parts, ", [&](int ", name,
                     ", [[maybe_unused]] int task)"),
                 statements, "});");
  }

  // Hooks are called on the caller's thread, and the last layer's stand around the whole stage.
  std::string writeBands(const Stage& stage, StringRef table, StringRef dispatch) {
    std::vector<std::string> starts{"0"};
    for (const int64_t end : stage.bandEnds) starts.push_back(str(end));
    const std::string first = unit_.declareArray("kBands", "int", starts);
    const int64_t bands = std::ssize(stage.bandEnds);
    std::string code = hooked(
        inParallel(bands, str("{0, ", bands, "}"), "band",
                   block(str("for (int i = ", first, "[band]; i < ", first, "[band + 1]; ++i)"),
                         str("const Turn turn = ", table, "[i];\n", dispatch))));
    for (size_t back = stage.end - stage.begin - 1; back > 0; --back) code += hooked("", back);
    return code;
  }

  void writeTurns(const Stage& stage) {
    code_.heading = "// Row by row:\n";
    const bool inBands = stage.bandEnds.size() > 1;
    std::string cases;
    for (size_t i = stage.begin; i < stage.end; ++i) {
      const std::string call = writeCall(plan_.steps[i], "turn.part");
      cases += str("case ", i - stage.begin, ":\n",
                   indented((inBands ? call : hooked(call)) + "break;"));
    }
    std::vector<std::string> turns;
    for (const Turn turn : stage.turns) turns.push_back(str("{", turn.step, ", ", turn.part, "}"));
    unit_.include("parts.h");
    const std::string table = unit_.declareArray("kTurns", "Turn", turns);
    const std::string dispatch = block("switch (turn.layer)", cases);
    if (inBands) {
      code_.statements = writeBands(stage, table, dispatch);
      return;
    }
    code_.statements = inSlices_ ? str("const Turn turn = ", table,
                                       turns.size() > 1 ? "[slice];\n" : "[0];\n", dispatch)
                                 : block(str("for (const Turn turn : ", table, ")"), dispatch);
    code_.slices = inSlices_ ? std::ssize(turns) : 0;
  }

  // Also adds the layer's summary, which hooked() then refers to.
  std::string writeCall(const Step& step, StringRef part) {
    const int64_t weightsBefore = unit_.weightBytes();
    if (step.division.parts() > 1) unit_.include("parts.h");
    std::string code = writeStep(unit_, plan_, step, portionOf(step, part), code_.needs, part);
    const Split& split = step.kernel().split;
    const double share =
        1.0 * step.division.pixels * step.division.blocks / (1.0 * split.pixels * split.blocks);
    body_.longestSlice =
        std::max<int64_t>(body_.longestSlice, std::llround(share * step.kernel().cost));
    LayerSummary& summary = body_.layers.emplace_back(summarize(step));
    summary.weightBytes = unit_.weightBytes() - weightsBefore;
    summary.liveBytes = liveBytes_;
    summary.results = resultsOf(plan_, step);
    summary.number = unit_.layers.numbers.at(step.layer.op);
    code_.heading += commentOn(summary);
    return code;
  }

  // For the layer that was written last, or one so many before it.
  std::string hooked(const std::string& code, size_t back = 0) {
    if (!withHooks_) return code;
    size_t index = body_.layers.size() - 1 - back;
    if (unit_.sections.size() > 1) index = unit_.hookIndices.lookup(body_.layers[index].op);
    code_.needs.names.insert("arena");
    return str(unit_.macro("LAYER_BEGIN"), "(", index, ");\n", code, unit_.macro("LAYER_END"), "(",
               index, ", arena);\n");
  }

  Unit& unit_;
  const Plan& plan_;
  bool withHooks_, inSlices_;
  Body body_;
  StageCode code_;
  int64_t liveBytes_ = 0;
};

}  // namespace

Body writeBody(Unit& unit, const Plan& plan, bool isModel) {
  return BodyWriter(unit, plan, isModel).write();
}

}  // namespace ingot
