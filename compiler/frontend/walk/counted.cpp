#include "compiler/frontend/walk/counted.h"

#include "compiler/frontend/indices.h"
#include "compiler/frontend/walk/scope.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/ops/control.h"
#include "compiler/ops/sizes.h"

namespace ingot::frontend {

Item withCount(Node& n, Value* value, int64_t axis, Value* count) {
  if (value->dim(axis) == 0) return value;
  if (count->constant()) return sliced(n.expr(value), axis, 0, count->constant()->intAt(0));
  if (kSincePacking2.contains(n.packing()))
    return sliced(n.expr(value), axis, 0, countOf(n, n.expr(count), value->dim(axis).most()));
  n.scope().session().capacities.try_emplace(count, value->dim(axis));
  Item item(value);
  item.count = count;
  item.countedAxis = axis;
  return item;
}

Expr sizeOf(Builder& b, const Item& item, int64_t axis) {
  if (item.count && item.countedAxis == axis) return {b, item.count};
  return {b, sizeValue(b, item.value->dim(axis))};
}

Expr validPositions(Builder& b, const Item& item) {
  const int64_t axis = item.countedAxis;
  return countedUp(b, item.value->dim(axis), axis, item.value->rank()) <
         Expr(b, item.count).to(DType::I32);
}

Expr maskedPastCount(Builder& b, const Item& item, double filler) {
  const Expr x(b, item.value);
  return item.count ? validPositions(b, item).select(x, x.like(filler)) : x;
}

}  // namespace ingot::frontend
