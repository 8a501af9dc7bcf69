#include "passes/rewrite/axes.h"

namespace ingot {

std::vector<AxisGroup> groupAxes(const Shape& from, const Shape& to) {
  const Ints fromAxes = longAxesIn(iota(from.size()), from),
             toAxes = longAxesIn(iota(to.size()), to);
  std::vector<AxisGroup> groups;
  // Open spans that cannot be compared end up in one group.
  Extent fromSpan = 1, toSpan = 1;
  for (size_t i = 0, j = 0; i < fromAxes.size() || j < toAxes.size();) {
    if (fromSpan == toSpan) groups.emplace_back();
    const bool isBehind = fromSpan.isFixed() && toSpan.isFixed()
                              ? fromSpan <= toSpan
                              : exactQuotientOf(toSpan, fromSpan).has_value();
    if (j == toAxes.size() || (isBehind && i < fromAxes.size())) {
      groups.back().from.push_back(fromAxes[i]);
      fromSpan *= from[fromAxes[i++]];
    } else {
      groups.back().to.push_back(toAxes[j]);
      toSpan *= to[toAxes[j++]];
    }
  }
  return groups;
}

std::optional<Shape> repeatedAlike(const Shape& term, const Shape& from, const Shape& to) {
  Shape result(to.size(), 1);
  size_t next = 0;
  for (size_t axis = 0; axis < from.size();) {
    // A run of axes along all of which the term varies, or along none.
    const bool varies = term[axis] != 1;
    Extent size = 1;
    for (; axis < from.size() && (from[axis] == 1 || (term[axis] != 1) == varies); ++axis)
      size *= from[axis];
    for (; size != 1; ++next) {
      const std::optional<Extent> left =
          next < to.size() ? exactQuotientOf(size, to[next]) : std::nullopt;
      if (!left) return std::nullopt;
      size = *left;
      if (varies) result[next] = to[next];
    }
  }
  return result;
}

Ints longAxesIn(ArrayRef<int64_t> order, const Shape& shape) {
  return Ints(llvm::make_filter_range(order, [&](int64_t axis) { return shape[axis] != 1; }));
}

bool followsAxes(const Op& op, size_t operand) {
  if (op.operand(operand)->rank() == 0) return false;
  const AxisMap map = op.def().axisMap;
  return map == AxisMap::AllOperands || (map == AxisMap::FirstOperand && operand == 0);
}

Attrs permutedAttrs(const Op& op, ArrayRef<int64_t> perm) {
  const Ints position = inversePerm(perm);
  Attrs attrs = op.attrs();
  for (const AttrSpec& spec : op.def().attrs) {
    if (!attrs.has(spec.name)) continue;
    if (spec.kind == AttrKind::Axis) {
      attrs.set(spec.name, position[attrs.get(Attribute<int64_t>{spec.name})]);
    } else if (spec.kind == AttrKind::PerAxis) {
      attrs.set(spec.name, permute(attrs.get(Attribute<Shape>{spec.name}), perm));
    } else if (spec.kind == AttrKind::Axes) {
      Ints axes = attrs.get(Attribute<Ints>{spec.name});
      for (int64_t& axis : axes) axis = position[axis];
      llvm::sort(axes);
      attrs.set(spec.name, axes);
    }
  }
  return attrs;
}

bool namesAxis(const Op& op, int64_t axis) {
  return llvm::any_of(op.def().attrs, [&](const AttrSpec& spec) {
    if (!op.attrs().has(spec.name)) return false;
    if (spec.kind == AttrKind::Axis) return op.get(Attribute<int64_t>{spec.name}) == axis;
    if (spec.kind == AttrKind::Axes)
      return llvm::is_contained(op.get(Attribute<Ints>{spec.name}), axis);
    return spec.kind == AttrKind::PerAxis;
  });
}

bool ignoresAxis(const Op& op, int64_t axis) {
  if (op.def().axisMap == AxisMap::None || op.resultCount() != 1) return false;
  for (size_t i = 1; i < op.operands().size(); ++i) {
    if (followsAxes(op, i) && op.operand(i)->dim(axis) != 1) return false;
  }
  return !namesAxis(op, axis);
}

}  // namespace ingot
