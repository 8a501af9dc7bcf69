// The operators that pick a detector's boxes. A box is (y0, x0, y1, x1).
#include "compiler/ops/detection.h"

#include "compiler/frontend/formulas.h"
#include "compiler/frontend/indices.h"
#include "compiler/tflite/parts/numbers.h"

namespace ingot::tflite {
namespace {

Expr realInput(Node& n, size_t index, int64_t rank) {
  const Expr x = n.input(index, rank);
  return isFloat(x->dtype()) ? x.to(DType::F32) : dequantized(x, statedInput(n, index));
}

// A FlexBuffer may hold a whole number as either kind.
double numberOf(Node& n, StringRef name, std::optional<double> fallback = {}) {
  if (const SourceAttr* attr = findAttr(n.attrs(), name)) {
    return std::holds_alternative<double>(attr->value) ? n.real(name, 0)
                                                       : static_cast<double>(n.integer(name));
  }
  require(fallback.has_value(), "its option '", name, "' is missing");
  return *fallback;
}

int64_t countOption(Node& n, StringRef name, std::optional<double> fallback = {}) {
  const double count = numberOf(n, name, fallback);
  require(count >= 1 && count <= kMaxTableElements, "its option '", name, "' cannot be ",
          shortest(count));
  return static_cast<int64_t>(count);
}

// The best of each class that do not overlap, and then zeros.
struct Survivors {
  Expr classes, boxes, count;

  // Boxes [n, 4] and scores [classes, n].
  static Survivors of(Expr boxes, Expr scores, int64_t limit, Expr overlap, Expr threshold) {
    Builder& b = boxes.builder();
    const Values found = b.createAll(
        ops::SuppressBoxes,
        {withAxis(boxes, 0), withAxis(scores, 0), integers(b, {}, {limit}), overlap, threshold},
        {{"capacity", checkedProduct({scores->dim(0), limit}).most()}});
    return {picked(boxes.with(found[0]), 1, 1), picked(boxes.with(found[0]), 1, 2),
            boxes.with(found[1])};
  }

  // Of a tensor with a row for each.
  Expr cleared(Expr rows, double filler = 0) const {
    return (positions(rows.builder(), rows->dim(0), 0, rows->rank()) < count)
        .select(rows, rows.like(filler));
  }
};

// Each encoding moves the centre of its anchor, and scales its height and width.
Expr decodedBoxes(Node& n) {
  const Expr codes = withoutAxes(realInput(n, 0, 3), {0}), anchors = realInput(n, 2, 2);
  const auto scaled = [&](int64_t first, const char* y, const char* x) {
    return sliced(codes, 1, first, 2) / reals(n.b, {1, 2}, {numberOf(n, y), numberOf(n, x)});
  };
  const Expr sizes = sliced(anchors, 1, 2, 2), moves = scaled(0, "y_scale", "x_scale") * sizes;
  const Expr centres = moves + sliced(anchors, 1, 0, 2);
  const Expr halves = scaled(2, "h_scale", "w_scale").apply(ops::Exp) * sizes * 0.5;
  return concatenated({centres - halves, centres + halves}, 1);
}

Survivors survivorsOf(Node& n, Expr boxes, Expr scores, int64_t limit) {
  // A score at the threshold counts.
  const float under =
      std::nextafter(static_cast<float>(numberOf(n, "nms_score_threshold")), -INFINITY);
  return Survivors::of(boxes, scores, limit, scores.like(numberOf(n, "nms_iou_threshold")),
                       scores.like(under));
}

// Each box competes with its best score, and then names its best classes.
Items bestOfAllClasses(Node& n, Expr boxes, Expr scores, int64_t limit) {
  const Survivors kept =
      survivorsOf(n, boxes, permuted(reduced(scores, "max", {1}), {1, 0}), limit);
  const int64_t room = countOption(n, "max_classes_per_detection"),
                named = std::min<int64_t>(room, scores->dim(1));
  const auto [best, classes] = topK(gathered(scores, kept.boxes, 0), 1, named, /*smallest=*/false);
  const auto laidOut = [&](Expr rows) {
    const Expr all = cutOrPadded(kept.cleared(rows), 1, room);
    return reshaped(all, joinShapes({{1, limit * room}, all->shape().dropFront(2)}));
  };
  const Expr corners = broadcastTo(withAxis(gathered(boxes, kept.boxes, 0), 1), {limit, named, 4});
  return {laidOut(corners), laidOut(classes.to(DType::F32)), laidOut(best),
          flattened(kept.count.to(DType::F32))};
}

Items bestOfEachClass(Node& n, Expr boxes, Expr scores, int64_t limit) {
  Survivors kept = survivorsOf(n, boxes, permuted(scores, {1, 0}),
                               std::min(countOption(n, "detections_per_class", 100), limit));
  const Expr own = kept.cleared(
      gathered(flattened(scores), kept.boxes * scores->dim(1) + kept.classes, 0), -INFINITY);
  const auto [best, order] = topK(own, 0, smaller(limit, own->dim(0)), /*smallest=*/false);
  const auto laidOut = [&](Expr rows) {
    return withAxis(cutOrPadded(kept.cleared(rows), 0, limit), 0);
  };
  return {laidOut(gathered(boxes, gathered(kept.boxes, order, 0), 0)),
          laidOut(gathered(kept.classes, order, 0).to(DType::F32)), laidOut(best),
          flattened(kept.count.min(kept.count.like(limit)).to(DType::F32))};
}

Items postProcess(Node& n) {
  const Expr boxes = decodedBoxes(n), all = withoutAxes(realInput(n, 1, 3), {0});
  const int64_t classes = countOption(n, "num_classes"), limit = countOption(n, "max_detections");
  // The background comes first.
  const Expr scores = sliced(all, 1, all->dim(1) - classes, classes);
  return numberOf(n, "use_regular_nms", 0) != 0 ? bestOfEachClass(n, boxes, scores, limit)
                                                : bestOfAllClasses(n, boxes, scores, limit);
}

Items suppressBoxes(Node& n) {
  const Expr boxes = n.input(0, 2), scores = n.input(1, 1), overlap = n.scalarInput(3);
  require(!n.has(5) || n.constantReal(5) == 0,
          "soft suppression, with a sigma above 0, is not supported");
  const Survivors kept =
      Survivors::of(boxes, withAxis(scores, 0), n.constantInt(2), overlap, n.scalarInput(4));
  Items results{kept.boxes.to(DType::I32), kept.count.to(DType::I32)};
  if (n.has(5)) results.insert(results.begin() + 1, kept.cleared(gathered(scores, kept.boxes, 0)));
  return results;
}

}  // namespace

Builtins detectionOperators() {
  return {
      {"NON_MAX_SUPPRESSION_V4", 5, 5, suppressBoxes},
      {"NON_MAX_SUPPRESSION_V5", 6, 6, suppressBoxes},
      {"TFLite_Detection_PostProcess", 3, 3, postProcess},
  };
}

}  // namespace ingot::tflite
