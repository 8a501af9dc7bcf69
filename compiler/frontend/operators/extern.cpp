// Operators that the user supplies, with --extern-op.
#include "compiler/ops/extern.h"

#include "compiler/frontend/building.h"
#include "compiler/frontend/operators/operators.h"

namespace ingot::frontend {
namespace {

Value* valueOf(Builder& b, const SourceAttr& attr) {
  const auto& value = attr.value;
  if (const auto* x = std::get_if<int64_t>(&value)) return integers(b, {}, *x);
  if (const auto* x = std::get_if<double>(&value)) return reals(b, {}, *x);
  if (const auto* x = std::get_if<Tensor>(&value)) return b.constant(*x);
  if (const auto* x = std::get_if<std::vector<int64_t>>(&value)) return b.indices(*x);
  if (const auto* x = std::get_if<std::vector<double>>(&value)) {
    return reals(b, {std::ssize(*x)}, *x);
  }
  Names texts;
  if (const auto* x = std::get_if<std::string>(&value)) {
    texts = {*x};
  } else {
    require(std::holds_alternative<Names>(value), "attribute ", quote(attr.name),
            " cannot be handed to a C function");
    texts = std::get<Names>(value);
  }
  std::vector<char> bytes;
  for (const std::string& text : texts) llvm::append_range(bytes, text + '\0');
  return b.constant(Tensor({DType::U8, {std::ssize(bytes)}}, bytes));
}

Items importExtern(Node& n) {
  ExternCall call{n.source().qualifiedName(), {}, {}};
  for (size_t i = 0; i < n.inputCount(); ++i) call.inputs.push_back(n.optionalInput(i));
  for (const SourceAttr& attr : n.attrs())
    call.attributes.emplace_back(attr.name, valueOf(n.b, attr));
  Types types;
  for (size_t i = 0; i < n.outputCount(); ++i) {
    const std::optional<Type> type = n.wants(i) ? n.declaredType(i) : Type{DType::F32, {0}};
    if (!type) {
      throw Error(str("the model does not state the type and shape of its output ",
                      quote(n.source().outputs[i])),
                  "add them to the graph's value_info, and fix symbolic sizes with --dim");
    }
    types.push_back(*type);
  }
  return call.create(n.b, types);
}

}  // namespace

const Operator& externOperator() {
  static const Operator kOperator{"extern", 0, kAnyCount, nullptr, importExtern};
  return kOperator;
}

}  // namespace ingot::frontend
