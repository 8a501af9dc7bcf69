#include "compiler/frontend/operators/growth.h"

#include <cmath>

#include "compiler/frontend/walk/scope.h"
#include "compiler/frontend/walk/sizes.h"

namespace ingot::frontend {

Values Growth::pack(Builder& b, Values values) const {
  for (const auto [k, axes] : llvm::enumerate(rooms_)) {
    Shape room = values[k]->shape();
    for (const auto& [axis, most] : axes) {
      values.push_back(sizeValue(b, room[axis]));
      room[axis] = most;
    }
    values[k] = enlarge(b, values[k], room);
  }
  return values;
}

Values Growth::unpack(Builder& b, ArrayRef<Value*> packed) const {
  Values values(packed.take_front(rooms_.size()));
  size_t next = rooms_.size();
  for (const auto [k, axes] : llvm::enumerate(rooms_)) {
    for (const auto& [axis, most] : axes)
      values[k] = sliceAxis(b, values[k], axis, 0, countOf(n_, {b, packed[next++]}, most));
  }
  return values;
}

bool Growth::isSteady(ArrayRef<Value*> taken, ArrayRef<Item> given) const {
  for (const auto [axes, last, next] : llvm::zip(rooms_, taken, given)) {
    if (!next.isPlainTensor() || next.value->dtype() != last->dtype() ||
        next.value->rank() != last->rank())
      return false;
    for (int64_t axis = 0; axis < last->rank(); ++axis) {
      if (!axes.contains(axis) && next.value->dim(axis) != last->dim(axis)) return false;
    }
  }
  return true;
}

bool Growth::makeRoom(ArrayRef<Value*> taken, ArrayRef<Item> given) {
  Session& session = n_.scope().session();
  session.wantsSizesFromData |= kSincePacking2.contains(n_.packing());
  const std::optional<Shape> trips =
      n_.has(0) ? session.sizes.extentsOf(n_.input(0)) : std::nullopt;
  const double rounds = trips ? std::max<double>(trips->front().most(), 0) : INFINITY;
  bool isNew = false;
  for (auto [axes, last, next] : llvm::zip(rooms_, taken, given)) {
    if (!session.takesSizesFromData || !next.isPlainTensor() || next.value->rank() != last->rank())
      return false;
    for (int64_t axis = 0; axis < last->rank(); ++axis) {
      if (axes.contains(axis) || next.value->dim(axis) == last->dim(axis)) continue;
      // A growth that speeds up passes this, which is a fault at run time.
      const int64_t gain = (next.value->dim(axis) - last->dim(axis)).most();
      const double steady = last->dim(axis).most() + (gain > 0 ? rounds * gain : 0);
      const int64_t capacity = capacityAt(n_);
      axes[axis] = capacity < kMaxElements
                       ? capacity
                       : static_cast<int64_t>(std::min<double>(steady, kMaxElements));
      if (axes[axis] == kMaxElements) {
        session.lacksCapacity = true;
        throw Error("nothing bounds the size of a value that it carries", "add --capacity N");
      }
      isNew = true;
    }
  }
  return isNew;
}

}  // namespace ingot::frontend
