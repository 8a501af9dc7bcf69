// Operators that keep all elements and change their arrangement.
#include "compiler/frontend/walk/sizes.h"
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

Expr reshapeTo(Node& n) {
  const bool hasShape = n.has(1) && n.input(1)->rank() == 1 && isInt(n.input(1)->dtype());
  Shape shape = hasShape ? sizesOf(n, 1) : Shape(n.ints("new_shape", statedOutput(n).shape));
  // Old converters write a scalar's shape so.
  if (shape == Shape{0} && n.input(0)->elements() == 1) shape.clear();
  return reshapedToFit(n.input(0), shape);
}

Expr squeeze(Node& n) {
  const Expr x = n.input(0);
  Ints axes = n.ints("squeeze_dims", {});
  for (int64_t& axis : axes) axis = normalizeAxis(axis, x->rank());
  if (!axes.empty()) return withoutAxes(x, axes);
  return squeezed(n);
}

Expr transposeAxes(Node& n) {
  const Expr x = n.input(0);
  const Ints perm = n.constantInts(1);
  require(perm.size() == x->rank(), bracketed(perm), " is not an order of the axes of ", x->type());
  return permuted(x, normalizeAxes(perm, x->rank()));
}

Expr reverse(Node& n) {
  Expr x = n.input(0);
  for (const int64_t axis : normalizeAxes(n.constantInts(1), x->rank())) x = reversed(x, axis);
  return x;
}

Value* shuffleBlocks(Node& n, const OpDef& def) {
  return n.b.create(def, {n.input(0, 4)},
                    {{"block", n.positive("block_size")}, {"mode", "dcr"}, {"channels_last", 1}});
}

// The blocks of the spatial axes, and what is added or taken at the ends of each.
struct Blocks {
  Ints sizes;
  Shape before, after;

  static Blocks of(Node& n) {
    const int64_t rank = n.input(0)->rank();
    Blocks blocks{n.constantInts(1), Shape(rank, 0), Shape(rank, 0)};
    const Ints ends = n.constantInts(2);
    require(std::ssize(blocks.sizes) < rank && ends.size() == 2 * blocks.sizes.size() &&
                checkedProduct(blocks.sizes) > 0,
            "its blocks do not fit ", n.input(0)->type());
    for (const auto [i, amount] : llvm::enumerate(ends))
      (i % 2 == 0 ? blocks.before : blocks.after)[1 + i / 2] = checkedProduct({amount});
    return blocks;
  }

  // From [batch, outer, block, outer, block, ..., rest] to [blocks..., batch, outers..., rest].
  Ints order() const {
    const int64_t count = std::ssize(sizes);
    Ints perm;
    for (int64_t i = 0; i < count; ++i) perm.push_back(2 + 2 * i);
    perm.push_back(0);
    for (int64_t i = 0; i < count; ++i) perm.push_back(1 + 2 * i);
    perm.push_back(1 + 2 * count);
    return perm;
  }
};

Expr spaceToBatch(Node& n) {
  const Blocks blocks = Blocks::of(n);
  const Expr x = n.expr(pad(n.b, n.input(0), blocks.before, blocks.after, zeroOf(n)));
  Shape split{x->dim(0)}, result = x->shape();
  result[0] *= product(blocks.sizes);
  for (const auto [i, size] : llvm::enumerate(blocks.sizes))
    split.append({result[i + 1] = floorOf(result[i + 1], size), size});
  split.push_back(product(result.dropFront(1 + blocks.sizes.size())));
  return reshaped(permuted(reshapedToFit(x, split), blocks.order()), result);
}

Expr batchToSpace(Node& n) {
  const Blocks blocks = Blocks::of(n);
  const Expr x = n.input(0);
  Shape whole = x->shape();
  whole[0] = floorOf(whole[0], product(blocks.sizes));
  const size_t rest = 1 + blocks.sizes.size();
  const Shape split =
      joinShapes({blocks.sizes, whole.takeFront(rest), {product(whole.dropFront(rest))}});
  for (const auto [i, size] : llvm::enumerate(blocks.sizes)) whole[i + 1] *= size;
  Expr y = reshapedToFit(permuted(reshapedToFit(x, split), inversePerm(blocks.order())), whole);
  for (size_t axis = 1; axis < rest; ++axis)
    y = sliced(y, axis, blocks.before[axis],
               whole[axis] - blocks.before[axis] - blocks.after[axis]);
  return y;
}

}  // namespace

Builtins shapeOperators() {
  return {
      {"BATCH_TO_SPACE_ND", 3, 3, batchToSpace},
      {"BROADCAST_TO", 2, 2, [](Node& n) { return broadcastTo(n.input(0), sizesOf(n, 1)); }},
      {"DEPTH_TO_SPACE", 1, 1, [](Node& n) { return shuffleBlocks(n, ops::DepthToSpace); }},
      {"EXPAND_DIMS", 2, 2,
       [](Node& n) {
         return withAxis(n.input(0), normalizeAxis(n.constantInt(1), n.input(0)->rank() + 1));
       }},
      {"RESHAPE", 1, 2, reshapeTo},
      {"REVERSE_V2", 2, 2, reverse},
      {"SPACE_TO_BATCH_ND", 3, 3, spaceToBatch},
      {"SPACE_TO_DEPTH", 1, 1, [](Node& n) { return shuffleBlocks(n, ops::SpaceToDepth); }},
      {"SQUEEZE", 1, 1, squeeze},
      {"TILE", 2, 2, [](Node& n) { return tiled(n.input(0), sizesOf(n, 1)); }},
      {"TRANSPOSE", 2, 2, transposeAxes},
  };
}

}  // namespace ingot::tflite
