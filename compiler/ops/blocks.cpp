#include "compiler/ops/blocks.h"

#include <cmath>
#include <numeric>

#include "compiler/ir/work.h"
#include "compiler/ops/movement.h"
#include "compiler/support/bits.h"

namespace ingot {
namespace {

BlockWeights checkedWeights(const Op& op) {
  const BlockWeights w = BlockWeights::of(op);
  require(llvm::is_contained({2, 4, 8}, w.bits), "its codes must have 2, 4 or 8 bits");
  require(llvm::all_of(op.operands().drop_front(), std::mem_fn(&Value::constant)),
          "its weights must be constants");
  require(w.codes->dtype() == DType::U8 && w.codes->rank() == 2 &&
              w.scales->dtype() == DType::F32 && w.scales->rank() == 2 &&
              w.scales->elements() > 0 && w.scales->dim(0) == w.channels() &&
              w.depth() % w.scales->dim(1) == 0 && BlockWeights::fillWords(w.block(), w.bits),
          "the scales ", w.scales->type(), " do not fit the codes ", w.codes->type());
  const double zero = w.zeros->rank() == 0 ? w.zeros->splat().value_or(-1) : -1;
  const bool isCode =
      w.zeros->dtype() == DType::F32 && zero == std::trunc(zero) && zero >= 0 && zero < 1 << w.bits;
  require(isCode || w.zeros->type() == w.scales->type(), "the zero points ", w.zeros->type(),
          " do not fit the scales ", w.scales->type());
  require(!w.levels || (w.levels->type() == Type{DType::F32, {16}} && w.bits == 4 && zero == 0),
          "levels are 16 floats, for codes of 4 bits with a zero of 0");
  return w;
}

void decodeRow(const BlockWeights& w, int64_t channel, std::vector<double>& row) {
  const ArrayRef<uint8_t> codes = w.codes->constant()->as<uint8_t>();
  const int64_t depth = w.depth(), block = w.block();
  row.resize(depth);
  for (int64_t first = 0; first < depth; first += block) {
    const int64_t at = (channel * depth + first) / block;
    const double scale = w.scales->constant()->doubleAt(at);
    const double zero = w.zeros->constant()->doubleAt(w.zeros->rank() == 0 ? 0 : at);
    for (int64_t k = first; k < first + block; ++k) {
      const int code = bitsAt(codes, channel * depth + k, w.bits);
      row[k] = ((w.levels ? w.levels->constant()->doubleAt(code) : code) - zero) * scale;
    }
  }
}

Types inferBlockMatMul(const Op& op) {
  const BlockWeights w = checkedWeights(op);
  Type type = op.operand(0)->type();
  require(type.dtype == DType::F32 && type.rank() >= 2 && type.shape.back() == w.depth(),
          "cannot multiply ", type, " by rows of ", w.depth());
  type.shape.back() = w.channels();
  return {type};
}

Tensors evaluateBlockMatMul(const Op& op, ArrayRef<Tensor> operands) {
  const BlockWeights w = BlockWeights::of(op);
  const ArrayRef<float> x = operands[0].as<float>();
  const int64_t channels = w.channels(), depth = w.depth();
  std::vector<double> results(op.result()->elements()), weights;
  for (int64_t channel = 0; channel < channels; ++channel) {
    decodeRow(w, channel, weights);
    for (int64_t row = 0; row * depth < std::ssize(x); ++row) {
      results[row * channels + channel] =
          std::transform_reduce(weights.begin(), weights.end(), &x[row * depth], 0.0);
    }
  }
  return {Tensor::fromDoubles(op.result()->type(), results)};
}

Types inferBlockGather(const Op& op) {
  const Value* indices = op.operand(0);
  require(
      indices->rank() == 1 && (indices->dtype() == DType::I32 || indices->dtype() == DType::I64),
      "its indices must be i32 or i64, of rank 1");
  return {Type{DType::F32, {indices->dim(0), checkedWeights(op).depth()}}};
}

Tensors evaluateBlockGather(const Op& op, ArrayRef<Tensor> operands) {
  const BlockWeights w = BlockWeights::of(op);
  std::vector<double> results, row;
  for (const int64_t index : operands[0].ints()) {
    require(index >= -w.channels() && index < w.channels(), "index ", index,
            " is out of range for ", counted(w.channels(), "row"));
    decodeRow(w, index < 0 ? index + w.channels() : index, row);
    llvm::append_range(results, row);
  }
  return {Tensor::fromDoubles(op.result()->type(), results)};
}

Value* createOn(Builder& b, const OpDef& def, Value* first, const BlockWeights& w,
                Attrs attrs = {}) {
  Values operands{first, w.codes, w.scales, w.zeros};
  if (w.levels) operands.push_back(w.levels);
  attrs.set(attr::bits, w.bits);
  return b.create(def, operands, std::move(attrs));
}

}  // namespace

const OpDef ops::BlockMatMul{
    .name = "block_matmul",
    .minOperands = 4,
    .maxOperands = 5,
    .attrs = {{attr::bits.name, AttrKind::Int}, {attr::mayRound.name, AttrKind::Int, true}},
    .infer = inferBlockMatMul,
    .evaluate = evaluateBlockMatMul,
    .macs = [](const Op& op) { return op.result()->elements() * op.operand(0)->dim(-1); }};

const OpDef ops::BlockGather{.name = "block_gather",
                             .minOperands = 4,
                             .maxOperands = 5,
                             .attrs = {{attr::bits.name, AttrKind::Int}},
                             .infer = inferBlockGather,
                             .evaluate = evaluateBlockGather,
                             .steps = stepsOfResults,
                             .folds = false};

BlockWeights BlockWeights::of(const Op& op) {
  return {op.get(attr::bits), op.operand(1), op.operand(2), op.operand(3),
          op.operands().size() > 4 ? op.operand(4) : nullptr};
}

Value* blockMatMul(Builder& b, Value* x, const BlockWeights& weights, bool mayRound) {
  if (x->rank() == 1) {
    Value* row = reshape(b, x, {1, x->dim(0)});
    return reshape(b, blockMatMul(b, row, weights, mayRound), {weights.channels()});
  }
  Shape none(x->rank(), 0), after = none;
  after.back() = weights.depth() - x->dim(-1);
  Attrs attrs;
  if (mayRound) attrs.set(attr::mayRound, 1);
  return createOn(b, ops::BlockMatMul, pad(b, x, none, after, b.scalar(x->dtype(), 0)), weights,
                  attrs);
}

Value* blockGather(Builder& b, Value* indices, const BlockWeights& weights, int64_t depth) {
  Value* rows = createOn(b, ops::BlockGather, reshape(b, indices, {indices->elements()}), weights);
  Shape shape = indices->shape();
  shape.push_back(depth);
  return reshape(b, sliceAxis(b, rows, 1, 0, depth), shape);
}

Tensor packedCodes(const Tensor& codes, int64_t bits) {
  const int raised = isSignedInt(codes.dtype()) ? 1 << (bits - 1) : 0;
  Type type{DType::U8, codes.shape()};
  type.shape.back() /= 8 / bits;
  std::vector<char> all = codes.bytes();
  for (char& code : all) code = static_cast<char>(code + raised);
  return {type, packBits(all, bits)};
}

Tensor unpackedCodes(const Tensor& bytes, int64_t bits) {
  Type type{DType::U8, bytes.shape()};
  type.shape.back() *= 8 / bits;
  checkLimits(type);
  return {type, unpackBits(bytes.as<uint8_t>(), type.elements(), bits, /*isSigned=*/false)};
}

}  // namespace ingot
