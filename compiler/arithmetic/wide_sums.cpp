#include "compiler/arithmetic/wide_sums.h"

#include "compiler/ir/work.h"
#include "compiler/ops/elementwise.h"
#include "compiler/ops/movement.h"

namespace ingot::quantized {
namespace {

template <class Term>
std::vector<int64_t> sumsByChannel(const Tensor& weights, int64_t weightAxis, Term term) {
  const int64_t channels = weights.shape()[weightAxis],
                run = stridesOf(weights.shape())[weightAxis];
  std::vector<int64_t> sums(channels);
  spendWork(weights.elements());
  for (int64_t i = 0; i < weights.elements(); ++i)
    sums[i / run % channels] += term(weights.intAt(i));
  return sums;
}

}  // namespace

std::vector<int64_t> totalsOf(const Tensor& weights, int64_t weightAxis) {
  return sumsByChannel(weights, weightAxis, std::identity());
}

int64_t reachOf(DType input, int64_t zero, const Tensor& weights, int64_t weightAxis) {
  const int64_t below = lowestOf(input) - zero, above = highestOf(input) - zero;
  int64_t reach = 0;
  for (const int64_t sign : {1, -1}) {
    const auto most = [&](int64_t weight) {
      return std::max(sign * weight * below, sign * weight * above);
    };
    for (const int64_t sum : sumsByChannel(weights, weightAxis, most)) reach = std::max(reach, sum);
  }
  return reach;
}

Value* sumsInParts(Builder& b, Value* x, int64_t zero, const Value* weights, ProductAxes axes,
                   llvm::function_ref<Value*(Value*, Value*)> product) {
  const Tensor& all = *weights->constant();
  const int64_t inputAxis = 1 - axes.weightAxis, inputs = all.shape()[inputAxis];
  if (x->dim(axes.axis) != inputs) return nullptr;
  const int64_t usual =
      divideUp(inputs, 1 + reachOf(x->dtype(), zero, all, axes.weightAxis) / INT32_MAX);
  Value* total = nullptr;
  for (int64_t first = 0, count = 0; first < inputs; first += count) {
    const auto part = [&] {
      return sliceAxis(b, b.constant(all, weights->name()), inputAxis, first, count);
    };
    count = std::min(usual, inputs - first);
    while (count > 0 && reachOf(x->dtype(), zero, *part()->constant(), axes.weightAxis) > INT32_MAX)
      count = count * 7 / 8;
    if (count == 0) return nullptr;
    Value* own = part();
    std::vector<int64_t> offsets = totalsOf(*own->constant(), axes.weightAxis);
    for (int64_t& offset : offsets) offset *= -zero;
    Value* bias =
        b.constant(Tensor::fromInts({DType::I32, {std::ssize(offsets)}}, offsets), "bias");
    Value* sums =
        cast(b, biasAdd(b, product(sliceAxis(b, x, axes.axis, first, count), own), bias, axes.axis),
             DType::I64);
    total = total ? b.create(ops::Add, {total, sums}) : sums;
  }
  return total;
}

}  // namespace ingot::quantized
