// What ONNX Runtime's optimizer makes of a layer and the nodes around it.

#include "compiler/frontend/building.h"
#include "compiler/onnx/operators.h"
#include "compiler/onnx/parts/windows.h"

namespace ingot::frontend {
namespace {

Expr asStandard(StringRef name, Node& n) {
  return n.expr(findOperator("", name)->import(n)[0].value);
}

// The standard operator that the attribute `activation` names, with these attributes.
Expr activated(Node& n, Expr x, std::vector<SourceAttr> attrs) {
  constexpr int64_t kOpsetWithClipAttrs = 10;
  if (!n.hasAttr("activation")) return x;
  Node activation(n.scope(), n.source(), x, std::move(attrs), kOpsetWithClipAttrs);
  const Expr y = asStandard(n.word("activation"), activation);
  activation.requireAllAttrsRead();
  return x.with(y);
}

Expr fusedConv(Node& n) {
  const std::vector<double> values = n.reals("activation_params");
  require(values.size() <= 2, "it has more than 2 activation_params");
  const Names names =
      n.word("activation", "") == "Clip" ? Names{"min", "max"} : Names{"alpha", "beta"};
  std::vector<SourceAttr> attrs;
  for (const auto [name, value] : llvm::zip(names, values)) attrs.push_back({name, value});
  if (n.word("activation", "") == "HardSwish") attrs.clear();  // Its two are fixed.
  const Expr y = asStandard("Conv", n);
  return activated(n, n.has(3) ? y + n.input(3) : y, std::move(attrs));
}

Expr fusedGemm(Node& n) {
  std::vector<SourceAttr> attrs;
  for (const std::string name : {"alpha", "beta", "gamma"}) {
    if (n.hasAttr("activation_" + name)) attrs.push_back({name, n.real("activation_" + name, 0)});
  }
  return activated(n, asStandard("Gemm", n), std::move(attrs));
}

Expr fusedMatMul(Node& n) {
  const auto operand = [&](size_t index, const std::string& letter) {
    Expr x = n.inputOfRankAtLeast(index, 1);
    const bool batchLast = n.flag("transBatch" + letter), transposed = n.flag("trans" + letter);
    const int64_t rows = x->rank() - 2;
    if (rows < 0) return x;
    if (batchLast) x = movedAxis(x, 0, rows);
    return transposed ? movedAxis(x, rows, rows + 1) : x;
  };
  const Expr left = operand(0, "A");
  return times(left, operand(1, "B")) * n.real("alpha", 1);
}

Operator biased(const char* name, int maxInputs, const OpDef& activation) {
  const auto import = [&activation](Node& n) {
    return plusBias(n.input(0), n.optionalInput(1)).apply(activation);
  };
  return {name, 1, maxInputs, "", import, kMicrosoftDomain};
}

Expr gemmFastGelu(Node& n) {
  return plusBias(asStandard("MatMul", n), n.optionalInput(2)).apply(ops::GeluTanh);
}

Expr quickGelu(Node& n) {
  const Expr x = n.input(0);
  return x * (x * n.real("alpha", 1.702)).apply(ops::Sigmoid);
}

Expr normalizedRows(Node& n, Expr x, const char* kind, size_t scale) {
  return normalized(x, kind, {x->rank() - 1}, n.real("epsilon", 1e-12)) * n.input(scale, 1);
}

// Outputs 1 and 2 are statistics for training, which ONNX Runtime does not compute either.
Items skipNormalization(Node& n, bool centers) {
  const Expr sum =
      plusBias(n.inputOfRankAtLeast(0, 2), n.optionalInput(centers ? 4 : 3)) + n.input(1);
  const Expr y = normalizedRows(n, sum, centers ? "layer" : "rms", 2);
  return {centers ? plusBias(y, n.optionalInput(3)) : y, Item(), Item(), sum};
}

Items embedLayerNormalization(Node& n) {
  const Expr ids = n.input(0, 2);
  const Expr places = n.has(8) ? n.input(8, 2) : positions(n.b, ids->dim(1), 1, 2);
  Expr sum = gathered(n.input(2, 2), ids, 0) + gathered(n.input(3, 2), places, 0);
  if (n.has(1)) sum = sum + gathered(n.input(4, 2), n.input(1, 2), 0);
  n.ignore("mask_index_type");
  Expr lengths = filled(n.b, {DType::I32, {ids->dim(0)}}, 0);
  if (n.has(7)) {
    const Expr mask = n.input(7, 2);
    lengths = flattened(reduced(mask.equals(mask.like(1)).to(DType::I32), "sum", {1}));
  }
  return {plusBias(normalizedRows(n, sum, "layer", 5), n.input(6, 1)), lengths, sum};
}

}  // namespace

Operators fusedOperators() {
  return {
      biased("BiasGelu", 2, ops::Gelu),
      biased("FastGelu", 2, ops::GeluTanh),
      biased("Gelu", 1, ops::Gelu),
      {"EmbedLayerNormalization", 7, 9, "epsilon mask_index_type", embedLayerNormalization,
       kMicrosoftDomain},
      {"FusedConv", 2, 4,
       INGOT_WINDOW_ATTRS " activation=Clip|HardSigmoid|HardSwish|LeakyRelu|Relu|Sigmoid|Tanh "
                          "activation_params group",
       fusedConv, kMicrosoftDomain},
      {"FusedGemm", 2, 3,
       "activation=Celu|Elu|HardSigmoid|HardSwish|LeakyRelu|Relu|Selu|Sigmoid|Softplus|Softsign|"
       "Tanh|ThresholdedRelu activation_alpha activation_beta activation_gamma alpha beta transA "
       "transB",
       fusedGemm, kMicrosoftDomain},
      {"FusedMatMul", 2, 2, "alpha transA transB transBatchA transBatchB", fusedMatMul,
       kMicrosoftDomain},
      {"GemmFastGelu", 2, 3, "", gemmFastGelu, kMicrosoftDomain},
      {"QuickGelu", 1, 1, "alpha", quickGelu, kMicrosoftDomain},
      {"SkipLayerNormalization", 3, 5, "epsilon",
       [](Node& n) { return skipNormalization(n, /*centers=*/true); }, kMicrosoftDomain},
      {"SkipSimplifiedLayerNormalization", 3, 4, "epsilon",
       [](Node& n) { return skipNormalization(n, /*centers=*/false); }, kMicrosoftDomain},
      {"TransposeMatMul", 2, 2, "alpha transA transB", fusedMatMul, kMicrosoftDomain},
  };
}

}  // namespace ingot::frontend
