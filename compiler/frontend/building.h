// Small pieces of graph that a frontend's decompositions need.
#pragma once

#include "compiler/ir/work.h"
#include "compiler/ops/expr.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/reduction.h"

namespace ingot::frontend {

// The product of sizes that a model gave; an Error if one is negative or it passes `limit`.
Extent checkedProduct(const Shape& sizes, int64_t limit = kMaxElements);
// The axes from `first` to the last.
Ints axesFrom(int64_t first, int64_t rank);
Shape joinShapes(std::initializer_list<Shape> parts);

Expr reshaped(Expr x, const Shape& shape);
// One size may be -1, for what the others leave.
Expr reshapedToFit(Expr x, const Shape& shape);
Expr flattened(Expr x);
Expr permuted(Expr x, ArrayRef<int64_t> perm);
Expr broadcastTo(Expr x, const Shape& shape);
Expr tiled(Expr x, const Shape& repeats);
Expr sliced(Expr x, int64_t axis, Extent start, Extent size, int64_t step = 1);
Expr reversed(Expr x, int64_t axis);
Expr gathered(Expr x, Value* indices, int64_t axis);
Expr reduced(Expr x, StringRef kind, ArrayRef<int64_t> axes);
Expr argReduced(Expr x, StringRef kind, int64_t axis, bool last = false);
Expr softmaxed(Expr x, int64_t axis, bool log = false);
Expr normalized(Expr x, const char* kind, const Ints& axes, double epsilon);
Expr times(Expr left, Value* right);  // The matrix product.
Expr concatenated(ArrayRef<Expr> parts, int64_t axis);
Values splitAxis(Expr x, int64_t axis, const Shape& sizes);

Expr withAxis(Expr x, int64_t axis);
// The axes must have size 1.
Expr withoutAxes(Expr x, ArrayRef<int64_t> axes);
// Position `index` of an axis, without that axis.
Expr picked(Expr x, int64_t axis, Extent index);
Expr movedAxis(Expr x, int64_t from, int64_t to);
// Rank 2: the axes before `axis`, by the rest.
Expr asMatrix(Expr x, int64_t axis);
// All of `x` along one axis of a tensor of this rank.
Expr alongAxis(Expr x, int64_t axis, int64_t rank);
// [batch, steps, heads * size] to [batch, steps, heads, size]
Expr splitHeads(Expr x, int64_t heads);
// [batch, heads, steps, size] to [batch, steps, heads * size]
Expr joinHeads(Expr x);
// Adds a bias that broadcasts to `x`: as a bias_add where it varies along one axis only.
Expr plusBias(Expr x, Value* bias);

Expr filled(Builder& b, const Type& type, double value);
Expr integers(Builder& b, Shape shape, ArrayRef<int64_t> values, DType dtype = DType::I64);
Expr reals(Builder& b, Shape shape, ArrayRef<double> values, DType dtype = DType::F32);
// 0, 1, ..., count - 1 along one axis of a tensor of this rank.
Expr positions(Builder& b, Extent count, int64_t axis = 0, int64_t rank = 1,
               DType dtype = DType::I64);

// `derived` as a constant named after `source`, if that is one. For rearranged weights, which must
// not be left to run time even where they grow.
Expr settled(Expr derived, const Value* source);
// The type in which to do arithmetic of several steps on such floats.
inline DType workingType(DType dtype) { return dtype == DType::F64 ? dtype : DType::F32; }

}  // namespace ingot::frontend
