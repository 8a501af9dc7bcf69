// What the classifiers and regressors of ai.onnx.ml share.
#pragma once

#include "compiler/frontend/walk/node.h"

// For an Operator's list of attributes.
#define INGOT_POST_TRANSFORM "post_transform=NONE|SOFTMAX|LOGISTIC|SOFTMAX_ZERO|PROBIT"

namespace ingot::frontend {

// Input 0 as [examples, features]. Doubles stay doubles only with `keepDoubles`.
Expr featuresOf(Node& n, bool keepDoubles = false);
// Applies the attribute post_transform to [examples, scores].
Expr postTransformed(Node& n, Expr scores);
// A single score as those of two classes: its negative, then itself.
Expr forBothClasses(Expr score);

class ClassLabels {
 public:
  // From classlabels_strings, or the attribute `integers`.
  ClassLabels(Node& n, StringRef integers);
  int64_t size() const { return size_; }
  // The label of the best of each row of scores. Where labels are strings, it is their position.
  Item ofBest(Expr scores) const;

 private:
  Ints integers_;
  int64_t size_;
};

}  // namespace ingot::frontend
