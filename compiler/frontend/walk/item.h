#pragma once

#include "compiler/ops/expr.h"

namespace ingot::frontend {

// What a name of the model stands for during import.
struct Item {
  enum class Kind : uint8_t {
    Absent,  // An input that was left out, or an empty optional.
    Failed,  // Its node had a problem, which has been reported.
    Tensor,
    Sequence,
    StandIn,  // A tensor in place of strings or maps. It can only be an output of the model.
  };

  Item() = default;
  // Null is Absent.
  Item(Value* tensor) : kind(tensor ? Kind::Tensor : Kind::Absent), value(tensor) {}
  Item(const Expr& tensor) : Item(static_cast<Value*>(tensor)) {}

  static Item failed() { return Item(Kind::Failed); }
  static Item sequence(ArrayRef<Value*> elements) {
    Item item(Kind::Sequence);
    item.elements.assign(elements.begin(), elements.end());
    return item;
  }

  static Item standIn(Value* tensor) {
    Item item(Kind::StandIn);
    item.value = tensor;
    return item;
  }

  bool isPlainTensor() const { return kind == Kind::Tensor && !count; }

  Kind kind = Kind::Absent;
  Value* value = nullptr;
  std::vector<Value*> elements;
  // Where the size of an axis depends on data: that size, as a rank-0 i64. The axis of `value` is
  // then the capacity, and what lies past the count means nothing.
  Value* count = nullptr;
  int64_t countedAxis = 0;

 private:
  explicit Item(Kind of) : kind(of) {}
};

// A node's outputs. An import function returns one value or a list of them.
struct Items : std::vector<Item> {
  using std::vector<Item>::vector;
  Items(Value* value) : std::vector<Item>{Item(value)} {}
  Items(const Expr& value) : std::vector<Item>{Item(value)} {}
  Items(const Item& item) : std::vector<Item>{item} {}
  Items(const Values& values) : std::vector<Item>(values.begin(), values.end()) {}
};

}  // namespace ingot::frontend
