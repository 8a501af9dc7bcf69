#include "compiler/frontend/formulas.h"

#include "compiler/ops/signal.h"
#include "compiler/ops/window.h"

namespace ingot::frontend {

Expr cutOrPadded(Expr x, int64_t axis, int64_t size) {
  x = sliced(x, axis, 0, smaller(size, x->dim(axis)));
  Shape after(x->rank(), 0);
  after[axis] = size - x->dim(axis);
  return x.with(pad(x.builder(), x, Ints(x->rank(), 0), after, x.like(0)));
}

Expr transformed(Expr x, int64_t length, bool inverse, bool onesided) {
  const Shape rows(x->shape().dropBack(2));
  const bool halvesComplex = onesided && !inverse && x->dim(-1) == 2;
  Attrs attrs{{"length", length}};
  if (inverse) attrs.set(attr::inverse, int64_t{1});
  if (onesided && !halvesComplex) attrs.set(attr::onesided, int64_t{1});
  x = reshaped(x, {product(rows), x->dim(-2), x->dim(-1)});
  x = onesided && inverse ? cutOrPadded(cutOrPadded(x, 1, onesidedBins(length)), 2, 2)
                          : cutOrPadded(x, 1, length);
  x = x.with(x.builder().create(ops::Dft, {x}, attrs));
  if (halvesComplex) x = cutOrPadded(x, 1, onesidedBins(length));
  return reshaped(x, joinShapes({rows, {x->dim(1), x->dim(2)}}));
}

Expr locallyNormalized(Expr x, int64_t axis, const LocalResponse& how) {
  if (x->elements() == 0) return x;
  const Window window{
      {how.size}, {1}, {1}, {(how.size - 1) / 2, how.size / 2}, /*channelsLast=*/true};
  const Shape rows = {product(x->shape().takeFront(axis)), x->dim(axis),
                      product(x->shape().dropFront(axis + 1))};
  const Expr mean =
      x.with(pool(x.builder(), reshaped(x * x, rows), "average", window, window.pads));
  const Expr base = reshaped(mean, x->shape()) * how.alpha + how.bias;
  return x / base.apply(ops::Pow, x.like(how.beta));
}

}  // namespace ingot::frontend
