#include "compiler/ops/registry.h"

#include "compiler/ops/attention.h"
#include "compiler/ops/bitcast.h"
#include "compiler/ops/blocks.h"
#include "compiler/ops/camera.h"
#include "compiler/ops/channel_lookup.h"
#include "compiler/ops/control.h"
#include "compiler/ops/detection.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/extern.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/ordering.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/random.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/ring.h"
#include "compiler/ops/signal.h"
#include "compiler/ops/sizes.h"
#include "compiler/ops/state.h"
#include "compiler/ops/trees.h"
#include "compiler/ops/window.h"

namespace ingot {

ArrayRef<const OpDef*> allOps() {
  static const std::vector<const OpDef*> all = [] {
    std::vector<const OpDef*> defs;
    const auto add = [&](ArrayRef<const OpDef*> family) { llvm::append_range(defs, family); };
    using namespace ops;
    add({&Conv, &Pool, &Resize, &MatMul, &Attention, &BiasAdd, &ChannelLookup, &Fused});
    add({&Reduce, &ArgReduce, &Softmax, &Norm, &GroupNorm});
    add({&Reshape, &Transpose, &Broadcast, &Slice, &Concat, &Pad, &Gather});
    add({&DepthToSpace, &SpaceToDepth});
    add({&Sizes, &Count, &CheckSizes, &EnterSizes, &Enlarge, &Shrink});
    add({&Dft, &Stft, &ReadRows, &DecodePixels});
    add({&SplitSeed, &Random});
    add(quantizedOps());
    add({&BlockMatMul, &BlockGather});
    add({&If, &Loop, &Guard, &CountOf, &Extern, &Offload});
    add({&ReadState, &UpdateState, &ScatterState, &ShiftState, &AppendState});
    add({&WriteRing, &ReadRing});
    add({&Scatter, &TopK, &Cumulate, &Bitcast, &SuppressBoxes, &RoiAlign, &WalkTrees});
    add(elementwiseOps());
    return defs;
  }();
  return all;
}

const OpDef* findOp(StringRef name) {
  const auto found = llvm::find_if(allOps(), [&](const OpDef* def) { return name == def->name; });
  return found == allOps().end() ? nullptr : *found;
}

}  // namespace ingot
