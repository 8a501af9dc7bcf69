#include "compiler/ops/extern.h"

#include "compiler/ir/evaluator.h"

namespace ingot {
namespace {

SmallVector<StringRef> wordsOf(StringRef text) {
  SmallVector<StringRef> words;
  text.split(words, ' ', -1, /*KeepEmpty=*/false);
  return words;
}

Types inferExtern(const Op& op) {
  ExternCall::of(op);
  const SmallVector<StringRef> names = wordsOf(op.get(attr::types));
  const Ints& ranks = op.get(attr::ranks);
  require(!names.empty() && names.size() == ranks.size(), "each result needs a type and a rank");
  ArrayRef<int64_t> sizes = op.get(attr::sizes);
  Types types;
  for (const auto [name, rank] : llvm::zip(names, ranks)) {
    const std::optional<DType> dtype = parseDType(name);
    if (!dtype) fail(quote(name), " is not an element type");
    require(rank >= 0 && rank <= std::ssize(sizes), "the ranks do not fit the sizes");
    types.push_back({*dtype, Shape(sizes.take_front(rank))});
    sizes = sizes.drop_front(rank);
  }
  require(sizes.empty(), "the ranks do not fit the sizes");
  return types;
}

Types inferOffload(const Op& op) {
  const auto typeOf = std::mem_fn(&Value::type);
  require(llvm::equal(llvm::map_range(op.region().inputs(), typeOf),
                      llvm::map_range(op.operands(), typeOf)),
          "the region's inputs are not the operands");
  return Types(llvm::map_range(op.region().outputs(), typeOf));
}

}  // namespace

const OpDef ops::Offload{
    .name = "offload",
    .maxOperands = kAnyCount,
    .regions = 1,
    .infer = inferOffload,
    .evaluate = [](const Op& op,
                   ArrayRef<Tensor> operands) { return evaluate(op.region(), operands); },
    .folds = false};

const OpDef ops::Extern{.name = "extern",
                        .minOperands = 0,
                        .maxOperands = kAnyCount,
                        .attrs = {{"name", AttrKind::Word},
                                  {"types", AttrKind::Word},
                                  {"ranks", AttrKind::Ints},
                                  {"sizes", AttrKind::Ints},
                                  {"absent", AttrKind::Ints, true},
                                  {"attributes", AttrKind::Word, true}},
                        .infer = inferExtern,
                        .folds = false};

ExternCall ExternCall::of(const Op& op) {
  const SmallVector<StringRef> names = wordsOf(op.get(attr::attributes, ""));
  require(names.size() <= op.operands().size(), "each attribute needs an operand");
  ExternCall call{op.get(attr::name).str(), Values(op.operands().drop_back(names.size())), {}};
  for (const auto [name, value] : llvm::zip(names, op.operands().take_back(names.size()))) {
    require(value->constant(), "the attribute ", quote(name), " is not a constant");
    call.attributes.emplace_back(name.str(), value);
  }
  for (const int64_t place : op.get(attr::absent, {})) {
    require(place >= 0 && place <= std::ssize(call.inputs), "there is no input ", place);
    call.inputs.insert(call.inputs.begin() + place, nullptr);
  }
  return call;
}

Values ExternCall::create(Builder& b, ArrayRef<Type> results) const {
  Values operands;
  Ints absent, ranks, sizes;
  for (const int64_t place : iota(std::ssize(inputs))) {
    if (inputs[place]) operands.push_back(inputs[place]);
    if (!inputs[place]) absent.push_back(place);
  }
  for (const auto& [attribute, value] : attributes) {
    require(!attribute.empty() && attribute.find(' ') == std::string::npos, quote(attribute),
            " is not a name for an attribute");
    operands.push_back(value);
  }
  std::vector<DType> types;
  for (const Type& type : results) {
    types.push_back(type.dtype);
    ranks.push_back(type.rank());
    sizes.append(type.shape);
  }
  Attrs attrs{{"name", name}, {"types", join(types, " ")}, {"ranks", ranks}, {"sizes", sizes}};
  if (!absent.empty()) attrs.set(attr::absent, absent);
  if (!attributes.empty())
    attrs.set(attr::attributes, join(llvm::make_first_range(attributes), " "));
  return b.createAll(ops::Extern, operands, attrs);
}

}  // namespace ingot
