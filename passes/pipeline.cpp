#include "passes/pipeline.h"

#include "compiler/ir/verifier.h"
#include "compiler/ir/work.h"
#include "passes/canonicalize.h"
#include "passes/fold.h"
#include "passes/fuse.h"
#include "passes/layout.h"
#include "passes/limit_rank.h"
#include "passes/lower_quantized.h"
#include "passes/stream/stream.h"
#include "passes/trim.h"

namespace ingot {

ArrayRef<Pass> allPasses() {
  static const Pass passes[] = {
      // First, so that the others meet one spelling: a shuffle as a gather lets a layout through.
      {"canonicalize", "Raise exporters' decompositions to single ops, and drop identities",
       canonicalize},
      // Before layout and fold, which would scatter the float ops that it looks for.
      {"lower-quantized",
       "Turn dequantize, float op, quantize into integer ops; drop dead channels", lowerQuantized},
      {"layout", "Make convolutions channels-last, and cancel transposes", chooseLayout},
      // After layout, which takes away the transposes between a layer and its batch norm or pad.
      {"fold", "Compute constants; fold scales, shifts and pads into their layers", fold},
      // After fold, so that each layer has its own padding, and its integers are the whole model's.
      {"stream", "With --stream, take a few positions a call, and keep a history of the others",
       stream},
      // After stream, which needs every position.
      {"trim", "Compute only the positions that a slice keeps", trim},
      {"rings", "Make rings of the states that a concat and a slice move along", makeRings},
      // After the passes that raise or cancel most of the ops with a high rank.
      {"limit-rank", "Merge axes and split transposes, to meet the target's highest rank",
       limitRank},
      // Last, since no pass looks inside a fused op.
      {"fuse", "Make biases, activations and residual adds part of their kernels", fuse},
  };
  return passes;
}

const Pass& findPass(StringRef name, ArrayRef<const Pass*> among) {
  std::vector<std::string> names;
  for (const Pass* pass : among) {
    if (name.equals_insensitive(pass->name)) return *pass;
    names.emplace_back(pass->name);
  }
  const std::string near = suggestion(name, names);
  throw Error(str("there is no pass ", quote(name)),
              near.empty() ? "the passes are " + join(names) : near);
}

void runPass(Graph& graph, const Pass& pass, PassContext& context, const PassObserver& observer) {
  if (observer.starting) observer.starting(str("running the pass ", pass.name));
  const WorkLimit limit(graph);
  pass.run(graph, context);
  try {
    verify(graph);
  } catch (const Error& error) {
    const bool isOptional = llvm::is_contained(llvm::make_pointer_range(allPasses()), &pass);
    throw Error(str("internal error after pass ", quote(pass.name), ": ", error.what()),
                isOptional ? str("--disable-pass ", pass.name, " avoids it") : "");
  }
  if (observer.finished) observer.finished(pass, graph, context.remarks);
}

void runPassesThrough(Graph& graph, StringRef last, PassContext& context,
                      ArrayRef<std::string> disabled) {
  for (const Pass& pass : allPasses()) {
    if (!llvm::is_contained(disabled, pass.name)) runPass(graph, pass, context);
    if (pass.name == last) return;
  }
  fail("internal error: there is no pass ", last);
}

}  // namespace ingot
