// Operators whose results are known at compile time.

#include "compiler/frontend/building.h"
#include "compiler/frontend/operators/operators.h"
#include "compiler/frontend/walk/counted.h"
#include "compiler/frontend/walk/sizes.h"
#include "compiler/onnx/operators.h"

namespace ingot::frontend {
namespace {

Tensor constantData(Node& n) {
  require(n.attrs().size() == 1, "it needs exactly one attribute");
  const std::string name = n.attrs().front().name;
  if (name == "value_float") return Tensor::filled({DType::F32, {}}, n.real(name, 0));
  if (name == "value_int") return Tensor::fromInts({DType::I64, {}}, {n.integer(name)});
  if (name == "value_floats") {
    return Tensor::fromDoubles({DType::F32, {std::ssize(n.reals(name))}}, n.reals(name));
  }
  if (name == "value_ints") {
    return Tensor::fromInts({DType::I64, {std::ssize(n.ints(name))}}, n.ints(name));
  }
  require(!StringRef(name).contains("string"), "it holds strings, which ingot does not support");
  return n.tensor(name);
}

Value* constant(Node& n) {
  return n.b.constant(constantData(n), n.wants(0) ? n.source().outputs[0] : "");
}

Expr constantOfShape(Node& n) {
  const Tensor value = n.hasAttr("value") ? n.tensor("value") : Tensor::filled({}, 0);
  require(value.elements() == 1, "its value is ", value.type(), ", not one number");
  return broadcastTo(n.expr(n.b.constant(value.reshaped({}))), sizesOf(n, 0));
}

Expr eyeLike(Node& n) {
  const Expr x = n.input(0, 2);
  const int64_t offset = std::clamp(n.integer("k", 0), -kMaxElements, kMaxElements);
  const Expr rows = positions(n.b, x->dim(0), 0, 2), columns = positions(n.b, x->dim(1), 1, 2);
  return (rows + offset).equals(columns).to(typeAttr(n, "dtype", x->dtype()));
}

Value* shape(Node& n) {
  const Shape& sizes = n.input(0)->shape();
  const int64_t rank = std::ssize(sizes);
  const auto bound = [&](int64_t at) {
    return std::clamp<int64_t>(at < 0 ? at + rank : at, 0, rank);
  };
  const int64_t start = bound(n.integer("start", 0)), end = bound(n.integer("end", rank));
  const Item& x = n.item(0);
  if (!x.count || x.countedAxis < start || x.countedAxis >= end) {
    return sizeValues(n.b, sizes.dropFront(start).takeFront(std::max<int64_t>(end - start, 0)));
  }
  Values parts;
  for (int64_t axis = start; axis < end; ++axis) parts.push_back(flattened(sizeOf(n.b, x, axis)));
  return concat(n.b, parts, 0);
}

Expr size(Node& n) {
  const Expr x = n.input(0);
  const Item& item = n.item(0);
  if (!item.count) return n.expr(sizeValue(n.b, x->elements()));
  return n.expr(item.count) * (x->elements() / x->dim(item.countedAxis));
}

}  // namespace

Operators constantOperators() {
  return {
      {"Constant", 0, 0,
       "sparse_value value value_float value_floats value_int value_ints value_string "
       "value_strings",
       constant},
      {"ConstantOfShape", 1, 1, "value", constantOfShape},
      {"EyeLike", 1, 1, "dtype k", eyeLike},
      {"Range", 3, 3, "stash_type",
       [](Node& n) {
         n.ignore("stash_type");
         return range(n);
       }},
      {"Shape", 1, 1, "end start", shape},
      {"Size", 1, 1, "", size},
  };
}

}  // namespace ingot::frontend
