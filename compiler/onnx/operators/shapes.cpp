// Operators that keep all elements and change their arrangement.

#include "compiler/frontend/building.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/onnx/operators.h"

namespace ingot::frontend {
namespace {

Expr reshapeTo(Node& n) {
  const Expr x = n.input(0);
  const Shape asked = sizesOf(n, 1);
  const bool allowZero = n.flag("allowzero");
  Shape shape = asked;
  for (const auto [axis, size] : llvm::enumerate(shape)) {
    if (size != 0 || allowZero) continue;
    require(axis < x->rank(), "the 0 in ", bracketed(asked), " has no axis to copy in ", x->type());
    size = x->dim(axis);
  }
  return reshapedToFit(x, shape);
}

Expr flatten(Node& n) {
  const Expr x = n.input(0);
  return asMatrix(x, n.integer("axis", 1) == x->rank() ? x->rank() : n.axis(x->rank(), 1));
}

Expr squeeze(Node& n) {
  const Expr x = n.input(0);
  const std::optional<Ints> axes = n.intsFromAttrOrInput("axes", 1, 13);
  if (axes && !axes->empty()) return withoutAxes(x, normalizeAxes(*axes, x->rank()));
  return squeezed(n);
}

Expr unsqueeze(Node& n) {
  const std::optional<Ints> given = n.intsFromAttrOrInput("axes", 1, 13);
  require(given.has_value(), "its axes are missing");
  Shape shape = n.input(0)->shape();
  require(given->size() <= kMaxRank, "its result is over the limit of ", kMaxRank, " axes");
  Ints axes = normalizeAxes(*given, std::ssize(shape) + std::ssize(*given));
  llvm::sort(axes);
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return reshaped(n.input(0), shape);
}

Expr transposeAxes(Node& n) {
  const Expr x = n.input(0);
  const Ints all = iota(x->rank());
  const Ints perm = n.ints("perm", Ints(all.rbegin(), all.rend()));
  require(perm.size() == all.size(), bracketed(perm), " is not an order of the axes of ",
          x->type());
  return permuted(x, normalizeAxes(perm, x->rank()));
}

Expr expand(Node& n) {
  const Shape shape = sizesOf(n, 1);
  checkedProduct(shape);
  return broadcastTo(n.input(0), broadcastShapes(n.input(0)->shape(), shape));
}

Value* shuffleBlocks(Node& n, const OpDef& def) {
  return n.b.create(
      def, {n.input(0, 4)},
      {{"block", n.positive("blocksize")}, {"mode", StringRef(n.word("mode", "DCR")).lower()}});
}

}  // namespace

Operators shapeOperators() {
  return {
      {"DepthToSpace", 1, 1, "blocksize mode=DCR|CRD",
       [](Node& n) { return shuffleBlocks(n, ops::DepthToSpace); }},
      {"Expand", 2, 2, "", expand},
      {"Flatten", 1, 1, "axis", flatten},
      {"Identity", 1, 1, "", [](Node& n) { return n.item(0); }},
      {"Reshape", 2, 2, "allowzero", reshapeTo},
      {"SpaceToDepth", 1, 1, "blocksize",
       [](Node& n) { return shuffleBlocks(n, ops::SpaceToDepth); }},
      {"Squeeze", 1, 2, "axes", squeeze},
      {"Tile", 2, 2, "", [](Node& n) { return tiled(n.input(0), sizesOf(n, 1)); }},
      {"Transpose", 1, 1, "perm", transposeAxes},
      {"Unsqueeze", 1, 2, "axes", unsqueeze},
  };
}

}  // namespace ingot::frontend
