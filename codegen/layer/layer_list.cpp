#include "codegen/layer/layer_list.h"

#include <llvm/Support/xxhash.h>

#include "codegen/layer/layer.h"
#include "compiler/ops/blocks.h"
#include "compiler/ops/channel_lookup.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/fused.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/quantized.h"
#include "compiler/ops/reduction.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

// Whether the code is the same for all values of this constant operand. It is safe to say no.
bool isOnlyStored(const Op& op, size_t operand) {
  if (op.operand(operand)->constant()->encoding().isReplaceable) return true;
  if (op.is(ops::Conv) || op.is(ops::MatMul) || op.is(ops::Requantize)) return true;
  if (op.isOneOf({&ops::BlockMatMul, &ops::BlockGather}) && operand > 0)
    return op.operand(operand)->rank() == 2;
  if (op.operand(operand)->splat()) return false;
  return op.isElementwise() || isMovement(op) || (op.is(ops::Gather) && operand == 0) ||
         op.isOneOf({&ops::BiasAdd, &ops::Norm, &ops::Fused, &ops::Lookup, &ops::ChannelLookup});
}

// Whether the attribute follows from scales and zero points.
bool isQuantization(const Op& op, StringRef attribute) {
  using namespace attr;
  return op.operand(0)->dtype() != DType::F32 &&
         (op.is(ops::Conv) || op.is(ops::Pool) || op.isOneOf(quantizedOps())) &&
         llvm::is_contained<StringRef>(
             {shift, zero, low, high, multiplier, multipliers, offset, evenFrom, inputZero,
              inputZeros, padValue, scale, unit, shifts, steep},
             attribute);
}

// Blobs depend on this text: it must stay as it is.
class Describer {
 public:
  Describer(LayerList& list, bool storesScales, llvm::function_ref<std::string(const Op&)> remarkOn)
      : list_(list), storesScales_(storesScales), remarkOn_(remarkOn), out_(list.text) {}

  void describe(const Graph& graph, bool hasLayers) {
    out_ << "{";
    for (const Value* input : graph.inputs()) define(input);
    for (const Op& op : graph.ops()) describe(op, hasLayers);
    describe(graph.returnOp(), hasLayers);
    out_ << "}";
  }

 private:
  void define(const Value* value) {
    numbers_.try_emplace(value, numbers_.size());
    out_ << " " << value->type();
  }

  void use(const Op& op, size_t operand) {
    const Value* value = op.operand(operand);
    if (!value->constant()) {
      out_ << " %" << numbers_.at(value);
      return;
    }
    out_ << " " << value->type();
    list_.constants.try_emplace(value, LayerList::FirstUse{list_.layers.size(), constants_.size()});
    constants_.push_back(value);
    if (isOnlyStored(op, operand) || value->constant()->isElided()) return;
    const auto [hash, isNew] = hashes_.try_emplace(value);
    if (isNew) hash->second = value->constant()->hash();
    out_ << "=" << hash->second;
  }

  void write(const Shape& list) { out_ << bracketed(list); }
  void write(double real) { out_ << shortest(real); }
  void write(int64_t integer) { out_ << integer; }
  void write(const std::string& word) { out_ << word.size() << ":" << word; }

  void describe(const Op& op, bool isLayer) {
    const size_t start = list_.text.size();
    out_ << "\n" << op.name();
    for (size_t i = 0; i < op.operands().size(); ++i) use(op, i);
    for (const Attr& attr : op.attrs()) {
      if (storesScales_ && !op.operands().empty() && isQuantization(op, attr.name)) continue;
      out_ << " " << attr.name << "=";
      std::visit([&](const auto& value) { write(value); }, attr.value);
    }
    for (const auto& region : op.regions()) describe(*region, !op.is(ops::Fused));
    for (const Value* result : op.results()) define(result);
    if (!isLayer) return;
    list_.numbers[&op] = list_.layers.size();
    list_.layers.push_back({&op, llvm::xxh3_64bits(StringRef(list_.text).drop_front(start)),
                            std::exchange(constants_, {})});
    if (remarkOn_) out_ << remarkOn_(op);
  }

  LayerList& list_;
  bool storesScales_;
  llvm::function_ref<std::string(const Op&)> remarkOn_;
  llvm::raw_string_ostream out_;
  llvm::DenseMap<const Value*, size_t> numbers_;
  llvm::DenseMap<const Value*, uint64_t> hashes_;
  SmallVector<const Value*> constants_;  // Since the last layer.
};

}  // namespace

LayerList listLayers(const Graph& graph, bool storesScales,
                     llvm::function_ref<std::string(const Op&)> remarkOn) {
  LayerList list;
  Describer(list, storesScales, remarkOn).describe(graph, true);
  return list;
}

std::string describeLayer(const Op& op) {
  return &op == &op.graph().returnOp() ? "the outputs" : op.describe();
}

}  // namespace ingot
