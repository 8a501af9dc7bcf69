#include "compiler/frontend/building.h"

#include "compiler/frontend/indices.h"
#include "compiler/ir/evaluator.h"
#include "compiler/ir/work.h"
#include "compiler/ops/matmul.h"

namespace ingot::frontend {

Extent checkedProduct(const Shape& sizes, int64_t limit) {
  int64_t nonZero = 1;
  for (const int64_t size : sizes.most()) {
    if (size < 0) fail("the shape ", bracketed(sizes), " has a negative size");
    if (size > limit / nonZero) {
      fail("the shape ", bracketed(sizes), " is over the limit of ", withCommas(limit),
           " elements");
    }
    nonZero *= std::max<int64_t>(size, 1);
  }
  return product(sizes);
}

Ints axesFrom(int64_t first, int64_t rank) {
  Ints axes;
  for (int64_t axis = first; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

Shape joinShapes(std::initializer_list<Shape> parts) {
  Shape shape;
  for (const Shape& part : parts) llvm::append_range(shape, part);
  return shape;
}

Expr reshaped(Expr x, const Shape& shape) { return x.with(reshape(x.builder(), x, shape)); }

Expr reshapedToFit(Expr x, const Shape& asked) {
  Shape shape = asked;
  Extent* const inferred = llvm::find(shape, Extent(-1));
  if (inferred != shape.end()) *inferred = 1;
  const Extent known = checkedProduct(shape);
  if (inferred != shape.end() && known != 0) *inferred = floorOf(x->elements(), known);
  require(needEqual(product(shape), x->elements()).has_value(), x->type(),
          " cannot take the shape ", bracketed(asked));
  return reshaped(x, shape);
}

Expr flattened(Expr x) { return reshaped(x, {x->elements()}); }

Expr permuted(Expr x, ArrayRef<int64_t> perm) { return x.with(transpose(x.builder(), x, perm)); }

Expr broadcastTo(Expr x, const Shape& shape) {
  checkedProduct(shape);
  require(needEqual(broadcastShapes(x->shape(), shape), shape).has_value(), x->type(),
          " does not broadcast to ", bracketed(shape));
  return x.with(broadcast(x.builder(), x, shape));
}

Expr tiled(Expr x, const Shape& repeats) {
  require(repeats.size() == x->rank(), "it has ", repeats.size(), " repeats for ", x->type());
  Shape spread, repeated, result;
  for (const auto [size, count] : llvm::zip(x->shape(), repeats)) {
    result.push_back(checkedProduct({count, size}));
    if (count != 1 && size != 1) {
      spread.push_back(1);
      repeated.push_back(count);
    }
    spread.push_back(size);
    repeated.push_back(size == 1 ? count : size);
  }
  return reshaped(broadcastTo(reshaped(x, spread), repeated), result);
}

Expr sliced(Expr x, int64_t axis, Extent start, Extent size, int64_t step) {
  return x.with(sliceAxis(x.builder(), x, axis, start, size, step));
}

Expr reversed(Expr x, int64_t axis) {
  return x->dim(axis).most() > 1 ? sliced(x, axis, x->dim(axis) - 1, x->dim(axis), -1) : x;
}

Expr gathered(Expr x, Value* indices, int64_t axis) {
  return x.with(gather(x.builder(), x, indices, axis));
}

Expr reduced(Expr x, StringRef kind, ArrayRef<int64_t> axes) {
  return axes.empty() ? x : x.with(reduce(x.builder(), x, kind, axes));
}

Expr argReduced(Expr x, StringRef kind, int64_t axis, bool last) {
  Attrs attrs{{"kind", kind.str()}, {"axis", axis}};
  if (last) attrs.set(attr::last, int64_t{1});
  return x.with(x.builder().create(ops::ArgReduce, {x}, attrs));
}

Expr softmaxed(Expr x, int64_t axis, bool log) {
  Attrs attrs{{"axis", axis}};
  if (log) attrs.set(attr::log, int64_t{1});
  return x.with(x.builder().create(ops::Softmax, {x}, attrs));
}

Expr normalized(Expr x, const char* kind, const Ints& axes, double epsilon) {
  return x.with(x.builder().create(
      ops::Norm, {x}, {{"kind", std::string(kind)}, {"axes", axes}, {"epsilon", epsilon}}));
}

Expr times(Expr left, Value* right) { return left.with(matmul(left.builder(), left, right)); }

Expr concatenated(ArrayRef<Expr> parts, int64_t axis) {
  require(!parts.empty(), "there is nothing to concatenate");
  return parts[0].with(concat(parts[0].builder(), Values(parts.begin(), parts.end()), axis));
}

Values splitAxis(Expr x, int64_t axis, const Shape& sizes) {
  Values parts;
  Extent start = 0;
  for (const Extent size : sizes) {
    if (!needAtMost(0, size) || !needAtMost(start + size, x->dim(axis))) break;
    parts.push_back(sliced(x, axis, size == 0 ? size : start, size));
    start += size;
  }
  require(parts.size() == sizes.size() && needEqual(start, x->dim(axis)), "the parts ",
          bracketed(sizes), " do not make up axis ", axis, " of ", x->type());
  return parts;
}

Expr withAxis(Expr x, int64_t axis) {
  Shape shape = x->shape();
  shape.insert(shape.begin() + axis, 1);
  return reshaped(x, shape);
}

Expr withoutAxes(Expr x, ArrayRef<int64_t> axes) {
  Shape shape;
  for (int64_t axis = 0; axis < x->rank(); ++axis) {
    if (!llvm::is_contained(axes, axis)) {
      shape.push_back(x->dim(axis));
    } else {
      require(needEqual(x->dim(axis), 1).has_value(), "axis ", axis, " of ", x->type(),
              " does not have size 1");
    }
  }
  return reshaped(x, shape);
}

Expr picked(Expr x, int64_t axis, Extent index) {
  return withoutAxes(sliced(x, axis, index, 1), {axis});
}

Expr movedAxis(Expr x, int64_t from, int64_t to) {
  Ints perm = iota(x->rank());
  perm.erase(perm.begin() + from);
  perm.insert(perm.begin() + to, from);
  return permuted(x, perm);
}

Expr asMatrix(Expr x, int64_t axis) {
  return reshaped(x, {product(x->shape().takeFront(axis)), product(x->shape().dropFront(axis))});
}

Expr alongAxis(Expr x, int64_t axis, int64_t rank) {
  Shape shape(rank, 1);
  shape[axis] = x->elements();
  return reshaped(x, shape);
}

Expr splitHeads(Expr x, int64_t heads) {
  require(x->rank() == 3 && x->dim(2) % heads == 0, x->type(), " does not split into ",
          counted(heads, "head"));
  return reshaped(x, {x->dim(0), x->dim(1), heads, x->dim(2) / heads});
}

Expr joinHeads(Expr x) {
  return reshaped(permuted(x, {0, 2, 1, 3}), {x->dim(0), x->dim(2), x->dim(1) * x->dim(3)});
}

Expr plusBias(Expr x, Value* bias) {
  if (!bias) return x;
  require(needEqual(broadcastShapes(x->shape(), bias->shape()), x->shape()).has_value(),
          "the bias ", bias->type(), " does not broadcast to ", x->type());
  for (int64_t axis = -1; axis >= -bias->rank(); --axis) {
    if (bias->dim(axis) == bias->elements() && bias->dim(axis) == x->dim(axis)) {
      return x.with(biasAdd(x.builder(), x, flattened(x.with(bias)), axis + x->rank()));
    }
  }
  return x + bias;
}

Expr filled(Builder& b, const Type& type, double value) {
  return broadcastTo({b, b.scalar(type.dtype, value)}, type.shape);
}

Expr integers(Builder& b, Shape shape, ArrayRef<int64_t> values, DType dtype) {
  require(checkedProduct(shape) == values.size(), values.size(), " values do not fill ",
          bracketed(shape));
  spendWork(values.size());
  return {b, b.constant(Tensor::fromInts({dtype, std::move(shape)}, values))};
}

Expr reals(Builder& b, Shape shape, ArrayRef<double> values, DType dtype) {
  require(checkedProduct(shape) == values.size(), values.size(), " values do not fill ",
          bracketed(shape));
  spendWork(values.size());
  return {b, b.constant(Tensor::fromDoubles({dtype, std::move(shape)}, values))};
}

Expr positions(Builder& b, Extent count, int64_t axis, int64_t rank, DType dtype) {
  if (!count.isFixed()) {
    // A table of the most is quickest, where it is small.
    constexpr int64_t kLongestTable = 1024;
    const Expr all = count.most() <= kLongestTable
                         ? sliced(positions(b, count.most(), 0, 1, dtype), 0, 0, count)
                         : countedUp(b, count).to(dtype);
    return alongAxis(all, axis, rank);
  }
  checkedProduct({count}, kMaxTableElements);
  return alongAxis(integers(b, {count}, iota(count), dtype), axis, rank);
}

Expr settled(Expr derived, const Value* source) {
  if (!source->constant() || derived == source) return derived;
  const std::optional<Tensor> data = evaluateConstant(derived);
  return data ? derived.with(derived.builder().constant(*data, source->name())) : derived;
}

}  // namespace ingot::frontend
