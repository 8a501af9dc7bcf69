#include "tools/lib/harness/layer_check.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/Format.h>

#include <llvm/ADT/DenseSet.h>
#include "codegen/layer/layer.h"
#include "compiler/ir/evaluator.h"
#include "compiler/ops/sizes.h"
#include "tools/lib/samples/compare.h"

namespace ingot {
namespace {

std::optional<Problem> faultOf(size_t index, const LayerSummary& layer, const Tensor& got,
                               const Tensor& expected, std::optional<double> tolerance) {
  const double usual = defaultTolerance(expected.dtype());
  const double allowed = isFloat(expected.dtype()) ? tolerance.value_or(usual) : usual;
  const Difference difference = compareTensors(got, expected);
  if (difference.share <= allowed) return std::nullopt;
  return Problem{str("the first layer that is off is #", index, " (", layer.kernel, "), from ",
                     join(llvm::map_range(layer.origins, quote)),
                     llvm::format(": error %.2g, allowed %.2g", difference.share, allowed)),
                 describeDifference(got, expected, difference)};
}

}  // namespace

LayerCheck checkLayers(const Graph& graph, const GeneratedCode& code, const Tensors& inputs,
                       const Outcome& outcome, std::optional<double> tolerance) {
  llvm::DenseMap<const Value*, size_t> layerOf;
  for (const auto& [index, results] : outcome.layers) {
    for (const LayerResult& result : code.layers[index].results) layerOf[result.value] = index;
  }
  // Values that hold more than a run needs, of which the rest may be anything.
  llvm::DenseSet<const Value*> enlargedValues;
  LayerCheck check;
  const auto review = [&](const Op& op, Tensors& results) {
    const auto isEnlarged = [&](const Value* x) { return enlargedValues.contains(x); };
    const bool hasRest =
        op.is(ops::Enlarge) || (!op.is(ops::Shrink) && llvm::any_of(op.operands(), isEnlarged));
    bool counted = false;
    for (const auto [k, result] : llvm::enumerate(op.results())) {
      if (hasRest) enlargedValues.insert(result);
      // A kernel need not write what nothing reads, such as a loop's count of iterations.
      if (check.firstFault || !layerOf.contains(result) || result->users().empty()) continue;
      const size_t index = layerOf.at(result);
      const Tensor expected =
          std::exchange(results[k], shrunk(outcome.layers.at(index)[k], results[k].shape()));
      if (hasRest && (k > 0 || !Layer(op).isOpen())) continue;
      const Shape needed =
          k > 0 ? expected.shape() : typeInThisRun({result->dtype(), Layer(op).needed()}).shape;
      check.compared += !std::exchange(counted, true);
      check.firstFault = faultOf(index, code.layers[index], shrunk(results[k], needed),
                                 shrunk(expected, needed), tolerance);
    }
  };
  try {
    check.outputs = evaluate(graph, inputs, review);
  } catch (const Error&) {
    if (!check.firstFault) throw;
  }
  if (check.firstFault) check.outputs.clear();
  return check;
}

}  // namespace ingot
