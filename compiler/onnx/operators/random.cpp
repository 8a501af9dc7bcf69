// Operators that draw random numbers. The caller's seed takes the place of the attribute `seed`.

#include "compiler/frontend/building.h"
#include "compiler/frontend/walk/known.h"
#include "compiler/frontend/walk/seeds.h"
#include "compiler/onnx/operators.h"

namespace ingot::frontend {
namespace {

// From the attributes, and from the input of an operator that has one.
Type resultType(Node& n) {
  n.ignore("seed");
  if (!n.has(0)) return {typeAttr(n, "dtype", DType::F32), n.ints("shape")};
  return {typeAttr(n, "dtype", n.input(0)->dtype()), n.input(0)->shape()};
}

Expr normal(Node& n) {
  return drawn(n.b, "normal", resultType(n), n.real("scale", 1), n.real("mean", 0));
}

Expr uniform(Node& n) {
  const double low = n.real("low", 0);
  return drawn(n.b, "uniform", resultType(n), n.real("high", 1) - low, low);
}

// True with this probability: never at 0, and always at 1.
Expr happens(Expr probability, const Shape& shape) {
  const DType dtype = workingType(probability->dtype());
  return drawn(probability.builder(), "uniform", {dtype, shape}) < probability.to(dtype);
}

Expr bernoulli(Node& n) {
  const Type type = resultType(n);
  return happens(n.input(0), type.shape).to(type.dtype);
}

Expr multinomial(Node& n) {
  n.ignore("seed");
  return drawnClasses(n.input(0, 2), n.positive("sample_size", 1))
      .to(typeAttr(n, "dtype", DType::I32));
}

Items dropout(Node& n) {
  for (const char* name : {"is_test", "ratio", "seed"}) n.ignore(name);
  const Expr x = n.input(0);
  if (n.has(2) && n.constantInt(2) != 0) {
    const Expr ratio = n.has(1) ? n.scalarInput(1) : x.like(0.5);
    const std::optional<Tensor> known = knownValue(ratio, n.scope().session());
    if (!known || known->splat() != 0.0) {
      const Expr kept = !happens(ratio, x->shape());
      const Expr wide = x.to(workingType(x->dtype()));
      const Expr scaled = wide / (wide.like(1) - ratio.to(wide->dtype()));
      return {kept.select(scaled, wide.like(0)).to(x->dtype()), kept};
    }
  }
  return {x, filled(n.b, {n.opset < 10 ? x->dtype() : DType::Bool, x->shape()}, 1)};
}

}  // namespace

Operators randomOperators() {
  return {
      {"Bernoulli", 1, 1, "dtype seed", bernoulli},
      {"Dropout", 1, 3, "is_test ratio seed", dropout},
      {"Multinomial", 1, 1, "dtype sample_size seed", multinomial},
      {"RandomNormal", 0, 0, "dtype mean scale seed shape", normal},
      {"RandomNormalLike", 1, 1, "dtype mean scale seed", normal},
      {"RandomUniform", 0, 0, "dtype high low seed shape", uniform},
      {"RandomUniformLike", 1, 1, "dtype high low seed", uniform},
  };
}

}  // namespace ingot::frontend
