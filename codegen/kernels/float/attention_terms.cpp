#include "codegen/kernels/float/attention_terms.h"

#include "codegen/text/names.h"
#include "compiler/ops/attention.h"

namespace ingot {

std::string matrixOffset(const Emitter& e, const Layer& layer, const Value* value) {
  return offsetExpression("i", layer.output()->shape().dropBack(2),
                          ArrayRef(e.repeatingStrides(value)).drop_back(2));
}

std::string emitTerms(Emitter& e, const Layer& layer) {
  Members members;
  std::vector<std::string> pointers, moved;
  const auto scale = static_cast<float>(layer.anchor->get(attr::scale));
  std::string scores = str("x = mul(x, splat(", floatLiteral(scale), "));\n"), limits;
  for (const auto [index, kind] : llvm::enumerate(termsOf(*layer.anchor))) {
    const Value* term = layer.input(kFirstAttentionTerm + index);
    const Ints strides = e.repeatingStrides(term);
    const std::string name = str("term", index), v = str("v", index);
    const std::string row = str(name, " + ptrdiff_t{row} * ", strides.end()[-2]);
    members.line(str("const float* ", name, ";"));
    pointers.push_back(e.pointer(term));
    moved.push_back(str(name, " + ptrdiff_t{", matrixOffset(e, layer, term), "}"));
    if (isLimit(kind)) {
      limits += str("keys = ", kind == AttentionTerm::LastKey ? "keysUpTo" : "keysFrom",
                    "(keys, read(", row, "));\n");
      continue;
    }
    scores += str(
        "const Vec ", v, " = ",
        strides.back() == 0 ? str("splat(read(", row, "))") : str("load<N>(", row, " + column)"),
        ";\nx = ",
        kind == AttentionTerm::Mask ? str("select(less(", v, ", splat(0)), ", v, ", x)")
                                    : str("add(x, ", v, ")"),
        ";\n");
  }
  members
      .line(block("INGOT_INLINE auto ofMatrix([[maybe_unused]] int i) const",
                  str("auto moved = *this;\nreturn moved = {", join(moved), "};")))
      .line(block("INGOT_INLINE Range keysOf([[maybe_unused]] int row, Range keys) const",
                  limits + "return keys;"))
      .line("template <int N>")
      .line(block("INGOT_INLINE Vec operator()(Int<N>, [[maybe_unused]] int row, [[maybe_unused]] "
                  "int column, Vec x) const",
                  scores + "return x;"));
  return str(e.declare("Scores", members), "{", join(pointers), "}");
}

}  // namespace ingot
