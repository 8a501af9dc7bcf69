// What the compiler knows about a kind of op. The definitions are in compiler/ops.
#pragma once

#include <vector>

#include "compiler/ir/tensor.h"

namespace ingot {

class Op;
struct ScalarFunction;

// Axis, Axes and PerAxis are an integer or a list that refers to the first operand's axes. The
// verifier checks their range, and `layout` renumbers them.
enum class AttrKind : uint8_t { Int, Real, Ints, Word, Axis, Axes, PerAxis };

struct AttrSpec {
  const char* name;
  AttrKind kind;
  bool optional = false;
  bool mayBeOpen = false;  // For a list of extents.
};

// Which operands have the results' axes, one for one. Such an op gives the same elements under any
// order of those axes, so a transpose can move through it. Rank-0 operands never count.
enum class AxisMap : uint8_t { None, FirstOperand, AllOperands };

using Types = SmallVector<Type, 1>;
using Tensors = std::vector<Tensor>;

constexpr int kAnyCount = 1 << 30;

struct OpDef {
  const char* name;
  int minOperands = 1;
  int maxOperands = 1;
  std::vector<AttrSpec> attrs = {};
  int regions = 0;
  AxisMap axisMap = AxisMap::None;
  // The results' types; an Error says why the op is malformed. The operand count and the
  // attributes' kinds have been checked by then.
  Types (*infer)(const Op& op) = nullptr;
  // The reference meaning. Null for an op that only the target can run.
  Tensors (*evaluate)(const Op& op, ArrayRef<Tensor> operands) = nullptr;
  // Multiply-accumulates, where the op has any.
  Extent (*macs)(const Op& op) = nullptr;
  // The work of evaluating it, apart from those. Null stands for one sweep over its tensors.
  double (*steps)(const Op& op) = nullptr;
  bool folds = true;  // False keeps it in the graph even when its operands are constants.
  bool hasEffect =
      false;  // It defines or checks sizes, so it stays though nothing reads its result.
  const ScalarFunction* scalar = nullptr;  // Set for the elementwise ops.
};

}  // namespace ingot
