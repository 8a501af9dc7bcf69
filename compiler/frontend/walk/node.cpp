#include "compiler/frontend/walk/node.h"

#include "compiler/frontend/walk/known.h"
#include "compiler/ops/movement.h"

namespace ingot::frontend {
namespace {

std::string describeKind(const SourceAttr& attr) {
  if (const auto* other = std::get_if<Unsupported>(&attr.value)) return other->what;
  constexpr const char* kKinds[] = {"",
                                    "a reference",
                                    "an integer",
                                    "a float",
                                    "a string",
                                    "a list of integers",
                                    "a list of floats",
                                    "a list of strings",
                                    "a tensor",
                                    "a graph"};
  return kKinds[attr.value.index()];
}

}  // namespace

Node::Node(Scope& scope, const SourceNode& source, Items inputs, std::vector<SourceAttr> attrs,
           int64_t version)
    : b(scope.graph()),
      opset(version),
      scope_(scope),
      source_(source),
      inputs_(std::move(inputs)),
      attrs_(std::move(attrs)),
      read_(attrs_.size()) {
  b.origins = {scope.prefix() + source.label()};
}

Packing Node::packing() const { return scope_.session().options.packing; }

void Node::note(StringRef text) const { scope_.session().note(str(source_.describe(), " ", text)); }

std::string Node::describeInput(size_t index) const {
  if (index >= source_.inputs.size() || source_.inputs[index].empty()) return str("input ", index);
  return "input " + quote(source_.inputs[index]);
}

const Item& Node::item(size_t index) const {
  static const Item kAbsent;
  return index < inputs_.size() ? inputs_[index] : kAbsent;
}

Expr Node::input(size_t index) {
  if (item(index).kind == Item::Kind::StandIn) {
    fail(describeInput(index), " holds strings or maps, which ingot does not support");
  }
  if (!item(index).value) {
    fail(describeInput(index), has(index) ? " is a sequence, not a tensor" : " is missing");
  }
  return expr(item(index).value);
}

Expr Node::input(size_t index, int64_t rank) {
  const Expr x = input(index);
  if (x->rank() != rank) fail(describeInput(index), " is ", x->type(), ", not of rank ", rank);
  return x;
}

Expr Node::inputOfRankAtLeast(size_t index, int64_t rank) {
  const Expr x = input(index);
  if (x->rank() < rank) fail(describeInput(index), " is ", x->type(), ", below rank ", rank);
  return x;
}

Expr Node::scalarInput(size_t index) {
  const Expr x = input(index);
  if (x->elements() != 1) fail(describeInput(index), " is ", x->type(), ", not one number");
  return expr(reshape(b, x, {}));
}

Value* Node::optionalInput(size_t index) {
  if (!has(index)) return nullptr;
  return input(index);
}

Values Node::inputs(size_t first) {
  Values values;
  for (size_t index = first; index < inputCount(); ++index) values.push_back(input(index));
  return values;
}

ArrayRef<Value*> Node::sequence(size_t index) const {
  require(item(index).kind == Item::Kind::Sequence, describeInput(index), " is not a sequence");
  return item(index).elements;
}

Tensor Node::constant(size_t index) {
  const Expr x = input(index);
  return x->constant() ? *x->constant() : requireKnown(x, scope_.session(), describeInput(index));
}

Ints Node::constantInts(size_t index) {
  const Expr x = input(index);
  if (!isInt(x->dtype()) && x->dtype() != DType::Bool) {
    fail(describeInput(index), " is ", x->type(), ", not integers");
  }
  return Ints(ArrayRef<int64_t>(constant(index).ints()));
}

int64_t Node::constantInt(size_t index) {
  scalarInput(index);
  return constant(index).intAt(0);
}

double Node::constantReal(size_t index) {
  scalarInput(index);
  return constant(index).doubleAt(0);
}

std::optional<Ints> Node::intsFromAttrOrInput(StringRef name, size_t index, int64_t since) {
  if (opset >= since) return has(index) ? std::optional(constantInts(index)) : std::nullopt;
  require(!has(index), "before opset ", since, ", '", name, "' is an attribute and not an input");
  return hasAttr(name) ? std::optional(ints(name)) : std::nullopt;
}

template <class T>
const T* Node::find(StringRef name) {
  for (size_t i = 0; i < attrs_.size(); ++i) {
    if (attrs_[i].name != name) continue;
    read_[i] = true;
    if (const T* value = std::get_if<T>(&attrs_[i].value)) return value;
    if (const auto* other = std::get_if<Unsupported>(&attrs_[i].value)) {
      fail("attribute '", name, "' holds ", other->what, ", which ingot does not support");
    }
    fail("attribute '", name, "' is ", describeKind(attrs_[i]), ", not ", describeKind({"", T{}}));
  }
  return nullptr;
}

template <class T>
const T& Node::get(StringRef name) {
  const T* value = find<T>(name);
  if (!value) fail("attribute '", name, "' is missing");
  return *value;
}

Arithmetic Node::arithmetic() const {
  return scope_.session().options.arithmetic.value_or(scope_.session().format.arithmetic);
}

bool Node::hasAttr(StringRef name) const { return findAttr(attrs_, name) != nullptr; }

int64_t Node::integer(StringRef name) { return get<int64_t>(name); }

int64_t Node::integer(StringRef name, int64_t fallback) {
  return hasAttr(name) ? integer(name) : fallback;
}

int64_t Node::positive(StringRef name, std::optional<int64_t> fallback) {
  const int64_t value = fallback ? integer(name, *fallback) : integer(name);
  require(value >= 1 && value <= kMaxElements, "attribute '", name, "' is ", value,
          ", not from 1 to ", kMaxElements);
  return value;
}

double Node::real(StringRef name, double fallback) {
  // Attributes are floats, so their defaults are too.
  return hasAttr(name) ? get<double>(name) : static_cast<float>(fallback);
}

Ints Node::ints(StringRef name) { return Ints(ArrayRef(get<std::vector<int64_t>>(name))); }

Ints Node::ints(StringRef name, Ints fallback) {
  return hasAttr(name) ? ints(name) : std::move(fallback);
}

std::vector<double> Node::reals(StringRef name) {
  return hasAttr(name) ? get<std::vector<double>>(name) : std::vector<double>();
}

std::string Node::word(StringRef name) { return get<std::string>(name); }

std::string Node::word(StringRef name, StringRef fallback) {
  return hasAttr(name) ? word(name) : fallback.str();
}

Names Node::words(StringRef name) { return hasAttr(name) ? get<Names>(name) : Names(); }

Tensor Node::tensor(StringRef name) { return get<Tensor>(name); }

const SourceGraph& Node::graph(StringRef name) { return *get<std::shared_ptr<SourceGraph>>(name); }

int64_t Node::axis(int64_t rank, std::optional<int64_t> fallback) {
  return normalizeAxis(fallback ? integer("axis", *fallback) : integer("axis"), rank);
}

void Node::ignore(StringRef name) {
  for (size_t i = 0; i < attrs_.size(); ++i) {
    if (attrs_[i].name == name) read_[i] = true;
  }
}

void Node::requireAllAttrsRead() const {
  for (size_t i = 0; i < attrs_.size(); ++i) {
    if (!read_[i]) fail("attribute ", quote(attrs_[i].name), " does not apply in opset ", opset);
  }
}

bool Node::wants(size_t output) const {
  return output < outputCount() && !source_.outputs[output].empty();
}

std::optional<Type> Node::declaredType(size_t output) const {
  return scope_.declaredType(source_.outputs[output]);
}

int64_t normalizeAxis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank, "axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + rank : axis;
}

Ints normalizeAxes(ArrayRef<int64_t> axes, int64_t rank) {
  Ints normal;
  for (const int64_t axis : axes) {
    require(!llvm::is_contained(normal, normalizeAxis(axis, rank)), "axis ", axis, " is repeated");
    normal.push_back(normalizeAxis(axis, rank));
  }
  return normal;
}

bool keepsFault(const Node& n, StringRef fault) {
  if (n.packing() != Packing::V1) return false;
  n.note(str(fault, " in packing 1, as in release 0.1.0; packing 2 mends that"));
  return true;
}

}  // namespace ingot::frontend
