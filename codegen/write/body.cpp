#include "codegen/write/body.h"

#include <llvm/ADT/StringExtras.h>

#include "codegen/plan/views.h"
#include "codegen/write/context.h"
#include "codegen/write/emitter.h"
#include "codegen/write/names.h"
#include "compiler/ops/fused.h"

namespace ingot {
namespace {

constexpr size_t kMaxNamesInComment = 4;

LayerSummary summarize(const Step& step) {
  const Op& op = *step.layer.op;
  LayerSummary summary{.origins = op.origins, .kernel = step.kernel().name, .macs = macsOf(op)};
  for (const Value* input : step.reads) {
    if (!input->constant()) summary.inputs.push_back(input->type());
  }
  for (const Value* output : step.writes) summary.outputs.push_back(output->type());
  return summary;
}

std::vector<LayerResult> resultsOf(const Plan& plan, const Step& step) {
  if (isMovement(*step.layer.op)) return {};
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

std::string rangeOf(int64_t count) { return str("{0, ", count, "}"); }

class BodyWriter {
 public:
  BodyWriter(Unit& unit, const Plan& plan, bool withHooks)
      : unit_(unit), plan_(plan), withHooks_(withHooks) {}

  Body write() {
    for (const auto [index, stage] : llvm::enumerate(plan_.stages)) {
      liveBytes_ = plan_.liveBytes[index];
      body_.code += writeWhole(plan_.steps[stage.begin]) + "\n";
    }
    return std::move(body_);
  }

 private:
  std::string writeWhole(const Step& step) {
    const Split& split = step.kernel().split;
    const std::string code =
        writeStep(step, {rangeOf(split.pixels), rangeOf(split.blocks), {split.pixels}});
    return commentOn(body_.layers.back()) + code;
  }

  std::string writeStep(const Step& step, Portion portion) {
    const int64_t weightsBefore = unit_.weightBytes;
    const size_t index = body_.layers.size();
    Emitter emitter(unit_, plan_, step, std::move(portion));
    if (withHooks_) emitter.call(unit_.macro("LAYER_BEGIN"), {str(index)});
    step.kernel().emit(emitter);
    if (withHooks_) emitter.call(unit_.macro("LAYER_END"), {str(index), "arena"});
    LayerSummary& summary = body_.layers.emplace_back(summarize(step));
    summary.weightBytes = unit_.weightBytes - weightsBefore;
    summary.liveBytes = liveBytes_;
    summary.results = resultsOf(plan_, step);
    return emitter.code();
  }

  Unit& unit_;
  const Plan& plan_;
  bool withHooks_;
  Body body_;
  int64_t liveBytes_ = 0;
};

}  // namespace

bool mentions(StringRef code, StringRef word) {
  const auto isWordCharacter = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  for (const StringRef line : llvm::split(code, '\n')) {
    if (line.ltrim().starts_with("//")) continue;
    for (size_t at = line.find(word); at != StringRef::npos; at = line.find(word, at + 1)) {
      const StringRef after = line.drop_front(at + word.size());
      if ((at == 0 || !isWordCharacter(line[at - 1])) &&
          (after.empty() || !isWordCharacter(after[0]))) {
        return true;
      }
    }
  }
  return false;
}

Body writeBody(Unit& unit, const Plan& plan, bool withHooks) {
  return BodyWriter(unit, plan, withHooks).write();
}

std::string parameterName(Buffer::Kind kind, size_t index) {
  return str(kind == Buffer::Kind::Input ? "in" : "out", index);
}

std::string parameterList(const Plan& plan, StringRef body, const Unit* model) {
  std::vector<std::string> parameters;
  const auto add = [&](StringRef type, StringRef name) {
    parameters.push_back(mentions(body, name) ? str(type, " ", name) : type.str());
  };
  add("void*", "arena");
  if (model && !contextMembers(*model).empty()) add(model->symbol + "_context*", "context");
  for (const auto [index, input] : llvm::enumerate(plan.graph->inputs())) {
    if (model && model->state.ofInput(index)) continue;
    add(str("const ", cTypeOf(input->dtype()), "*"), parameterName(Buffer::Kind::Input, index));
  }
  for (const auto [index, output] : llvm::enumerate(plan.graph->outputs())) {
    if (model && model->state.ofOutput(index)) continue;
    add(str(cTypeOf(output->dtype()), "*"), parameterName(Buffer::Kind::Output, index));
  }
  return join(parameters);
}

}  // namespace ingot
