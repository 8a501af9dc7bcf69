#include <cmath>

#include "compiler/ops/movement.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/provenance.h"
#include "passes/rules/rules.h"

namespace ingot {
namespace {

constexpr size_t kMaxChain = 8;
// Past this, a table of indices costs more than the movements that it replaces.
constexpr int64_t kMaxChannels = 4096;

bool isTraceable(const Op* op) {
  return op && (op->is(ops::Reshape) || op->is(ops::Transpose) || op->is(ops::Slice) ||
                (op->is(ops::Gather) && dataOf(op->operand(1))));
}

std::optional<Provenance> viewThrough(ArrayRef<const Op*> chain) {
  std::optional<Provenance> view = Provenance::of(chain.front()->operand(0)->shape());
  for (const Op* op : chain) {
    if (view) view = view->after(*op);
  }
  return view;
}

// Tries `raise` on each chain of two or more movements that ends in `root`, the longest first.
Value* raiseChain(Op& root, llvm::function_ref<Value*(ArrayRef<const Op*>)> raise) {
  if (!isTraceable(&root)) return nullptr;
  SmallVector<const Op*, kMaxChain> chain;
  for (const Op* op = &root; isTraceable(op) && chain.size() < kMaxChain;
       op = op->operand(0)->producer()) {
    chain.insert(chain.begin(), op);
  }
  for (ArrayRef<const Op*> tail = chain; tail.size() >= 2; tail = tail.drop_front()) {
    if (tail.front()->operand(0)->rank() != root.result()->rank()) continue;
    if (Value* raised = raise(tail)) return raised;
  }
  return nullptr;
}

// The indices along `axis` that give the view, if it takes all of the other axes as they are.
std::optional<std::vector<int64_t>> indicesAlong(const Provenance& view, const Shape& source,
                                                 int64_t axis) {
  Provenance others = *Provenance::of(source);
  others.base = view.base;
  others.offsets[axis] = view.offsets[axis];
  if (others != view) return std::nullopt;
  const int64_t stride = stridesOf(source)[axis];
  std::vector<int64_t> indices = view.offsets[axis];
  for (int64_t& index : indices) {
    const int64_t offset = view.base + index;
    index = offset / stride;
    if (offset % stride != 0 || index >= source[axis]) return std::nullopt;
  }
  return indices;
}

bool couldSelectChannels(const Value* source, const Value* result, int64_t axis) {
  Shape shape = source->shape();
  shape[axis] = result->dim(axis);
  return shape == result->shape() && shape[axis].isFixed() && shape[axis] <= kMaxChannels &&
         shape[axis] < result->elements().most();
}

Value* raiseChannelGather(Op& op, Builder& b) {
  if (op.result()->rank() < 3) return nullptr;
  return raiseChain(op, [&](ArrayRef<const Op*> chain) -> Value* {
    Value* source = chain.front()->operand(0);
    // Slices alone merge into a slice, which needs no table.
    if (llvm::all_of(chain, [](const Op* step) { return step->is(ops::Slice); })) return nullptr;
    for (const int64_t axis : {int64_t{1}, source->rank() - 1}) {
      if (!couldSelectChannels(source, op.result(), axis)) continue;
      const std::optional<Provenance> view = viewThrough(chain);
      const auto indices = view ? indicesAlong(*view, source->shape(), axis) : std::nullopt;
      if (indices) return gather(b, source, b.indices(*indices), axis);
    }
    return nullptr;
  });
}

Attrs blockAttrs(int64_t block, StringRef mode, bool channelsLast) {
  Attrs attrs{{"block", block}, {"mode", mode.str()}};
  if (channelsLast) attrs.set(attr::channelsLast, int64_t{1});
  return attrs;
}

// The block size by which `deep` has more channels and `wide` more rows and columns, or 0.
int64_t blockBetween(const Shape& deep, const Shape& wide, bool channelsLast) {
  const int64_t rows = channelsLast ? 1 : 2, channels = channelsLast ? 3 : 1;
  const int64_t block = deep[rows] > 0 ? int64_t{wide[rows] / deep[rows]} : 0;
  const bool fits = block > 1 && deep[0] == wide[0] && deep[rows] * block == wide[rows] &&
                    deep[rows + 1] * block == wide[rows + 1] &&
                    deep[channels] == wide[channels] * block * block;
  return fits ? block : 0;
}

template <const OpDef& kShuffle>
Value* raiseBlockShuffle(Op& op, Builder& b) {
  if (op.result()->rank() != 4) return nullptr;
  return raiseChain(op, [&](ArrayRef<const Op*> chain) -> Value* {
    Value *source = chain.front()->operand(0), *deep = source, *wide = op.result();
    if (&kShuffle == &ops::SpaceToDepth) std::swap(deep, wide);
    if (source->constant()) return nullptr;
    for (const bool channelsLast : {false, true}) {
      const int64_t block = blockBetween(deep->shape(), wide->shape(), channelsLast);
      const std::optional<Provenance> view = block ? viewThrough(chain) : std::nullopt;
      if (!view) continue;
      for (const StringRef mode : {"dcr", "crd"}) {
        Value* raised = b.create(kShuffle, {source}, blockAttrs(block, mode, channelsLast));
        if (viewThrough({raised->producer()}) == view) return raised;
      }
    }
    return nullptr;
  });
}

// Which pixel of each block the slice takes, in row-major order.
std::optional<int64_t> blockPosition(const Op* part, const Value* source, int64_t block,
                                     int64_t rows) {
  if (!part || part->operand(0) != source) return std::nullopt;
  const Ints &starts = part->get(attr::starts), steps = stepsOf(*part);
  for (int64_t axis = 0; axis < 4; ++axis) {
    const int64_t step = axis == rows || axis == rows + 1 ? block : 1;
    if (steps[axis] != step || part->result()->dim(axis) * step != source->dim(axis)) {
      return std::nullopt;
    }
  }
  return starts[rows] * block + starts[rows + 1];
}

// Strided slices, one for each pixel of a block, joined along the channels in any order.
Value* raiseInterleavedSlices(Op& op, Builder& b) {
  const int64_t axis = op.get(attr::axis), parts = op.operands().size();
  const int64_t block = std::llround(std::sqrt(parts));
  const Op* first = op.operand(0)->producer(ops::Slice);
  if (!first || op.result()->rank() != 4 || axis % 2 == 0 || block < 2 || block * block != parts) {
    return nullptr;
  }
  Value* source = first->operand(0);
  std::vector<int64_t> channels;
  for (const Value* part : op.operands()) {
    const auto position =
        blockPosition(part->producer(ops::Slice), source, block, axis == 1 ? 2 : 1);
    if (!position) return nullptr;
    for (int64_t c = 0; c < source->dim(axis); ++c)
      channels.push_back(*position * source->dim(axis) + c);
  }
  Value* deep = b.create(ops::SpaceToDepth, {source}, blockAttrs(block, "dcr", axis == 3));
  return gather(b, deep, b.indices(channels), axis);
}

}  // namespace

Rules shuffleRules() {
  static const Rule rules[] = {
      {nullptr, raiseBlockShuffle<ops::DepthToSpace>, "raised depth_to_space"},
      {nullptr, raiseBlockShuffle<ops::SpaceToDepth>, "raised space_to_depth"},
      {&ops::Concat, raiseInterleavedSlices, "raised space_to_depth"},
      {nullptr, raiseChannelGather, "raised a selection of channels to one gather"},
  };
  return rules;
}

}  // namespace ingot
