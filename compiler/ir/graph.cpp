#include "compiler/ir/graph.h"

#include <llvm/ADT/DenseMap.h>

namespace ingot {
namespace {

const OpDef kReturn{.name = "return", .minOperands = 0, .maxOperands = kAnyCount};

// From both ends: the use that goes is mostly the latest, or in a sweep the earliest.
void removeOne(SmallVector<Op*, 2>& users, Op* user) {
  Op **first = users.begin(), **last = users.end() - 1;
  for (; *last != user && *first != user; --last) ++first;
  users.erase(*last == user ? last : first);
}

bool hasUsers(const Op& op) {
  return llvm::any_of(op.results(), [](const Value* result) { return !result->users().empty(); });
}

template <class Visit>
void forEachShape(const Op& op, Visit visit) {
  for (const Value* operand : op.operands()) visit(operand->shape());
  for (size_t i = 0; i < op.resultCount(); ++i) visit(op.result(i)->shape());
  for (const Attr& attr : op.attrs()) {
    if (const auto* list = std::get_if<Shape>(&attr.value)) visit(*list);
  }
}

void addSymbols(Symbols& all, const Symbols& more) {
  for (const Symbol* symbol : more) {
    if (!llvm::is_contained(all, symbol)) all.push_back(symbol);
  }
}

void addSymbols(Symbols& all, const Shape& shape) {
  for (const Extent extent : shape) addSymbols(all, extent.symbols());
}

}  // namespace

Symbols symbolsOf(const Graph& graph) {
  Symbols all;
  for (const Value* input : graph.inputs()) addSymbols(all, input->shape());
  for (const Op& op : graph.ops()) addSymbols(all, op.symbols());
  return all;
}

Op* Value::producer(const OpDef& def) const {
  return producer_ && producer_->is(def) ? producer_ : nullptr;
}

bool Value::isLargeAndUnused() const {
  constexpr int64_t kLargeBytes = 1 << 20;
  return constant_ && users_.empty() && !constant_->isElided() && type_.bytes() >= kLargeBytes;
}

void Value::replaceAllUsesWith(Value* other) {
  if (other == this) return;
  require(other->type_ == type_, "internal error: ", other->type_, " cannot replace ", type_);
  other = graph_->own(other);
  for (Op* user : users_) {
    *llvm::find(user->operands_, this) = other;
    other->users_.push_back(user);
  }
  users_.clear();
}

void mergeOrigins(Origins& into, const Origins& more) {
  for (const std::string& name : more) {
    if (!llvm::is_contained(into, name)) into.push_back(name);
  }
}

Op::~Op() = default;

void Op::attach(ArrayRef<Value*> operands) {
  operands_.assign(operands.begin(), operands.end());
  for (Value*& operand : operands_) {
    operand = graph_->own(operand);
    operand->users_.push_back(this);
  }
}

void Op::detach() {
  for (Value* operand : operands_) removeOne(operand->users_, this);
  operands_.clear();
}

void Op::setOperand(size_t index, Value* value) {
  removeOne(operands_[index]->users_, this);
  operands_[index] = graph_->own(value);
  operands_[index]->users_.push_back(this);
}

Values Op::results() const {
  Values values;
  for (const auto& result : results_) values.push_back(result.get());
  return values;
}

bool Op::isUnused() const { return !def_->hasEffect && !hasUsers(*this); }

const Symbol* Op::definedSymbol() const {
  return def_->hasEffect && has(attr::defines) ? get(attr::defines).front().asSymbol() : nullptr;
}

bool Op::isOpen() const {
  bool isOpen = false;
  forEachShape(*this, [&](const Shape& shape) { isOpen |= !shape.isFixed(); });
  return isOpen;
}

Symbols Op::symbols() const {
  Symbols all;
  forEachShape(*this, [&](const Shape& shape) { addSymbols(all, shape); });
  for (const auto& region : regions_) addSymbols(all, symbolsOf(*region));
  return all;
}

std::string Op::describe() const {
  if (origins.empty()) return str("op ", name());
  return str("node ", quote(origins.front()), " (", name(), ")");
}

Graph::Graph() : return_(new Op(this, kReturn)) {}

Graph::~Graph() {
  ops_.clearAndDispose([](Op* op) { delete op; });
}

Value* Graph::addInput(Type type, std::string name) {
  return insertInput(inputs_.size(), std::move(type), std::move(name));
}

Value* Graph::insertInput(size_t index, Type type, std::string name) {
  checkLimits(type);
  const auto place = ownedInputs_.begin() + static_cast<ptrdiff_t>(index);
  Value* input = ownedInputs_.emplace(place, new Value(this, std::move(type)))->get();
  input->name_ = std::move(name);
  inputs_.insert(inputs_.begin() + index, input);
  return input;
}

void Graph::eraseInput(const Value* input) {
  const auto index = llvm::find(inputs_, input) - inputs_.begin();
  require(inputs_[index]->users_.empty(), "internal error: erasing an input that is in use");
  inputs_.erase(inputs_.begin() + index);
  ownedInputs_.erase(ownedInputs_.begin() + static_cast<ptrdiff_t>(index));
}

Value* Graph::addConstant(Tensor tensor, std::string name) {
  Value* constant = constants_.emplace_back(new Value(this, tensor.type())).get();
  constant->constant_ = std::move(tensor);
  constant->name_ = std::move(name);
  return constant;
}

Value* Graph::own(Value* value) {
  if (value->graph_ == this || !value->constant_) return value;
  return addConstant(*value->constant_, value->name_);
}

void Graph::dropUnusedConstants() {
  llvm::erase_if(constants_, [](const auto& constant) { return constant->users_.empty(); });
}

void Graph::setOutputs(ArrayRef<Value*> values, std::vector<std::string> names) {
  const Values kept(values);  // They may be a view of the present outputs.
  return_->detach();
  return_->attach(kept);
  names.resize(kept.size());
  outputNames_ = std::move(names);
}

Op* Graph::insert(Op* before, const OpDef& def, ArrayRef<Value*> operands, Attrs attrs,
                  Regions regions) {
  std::unique_ptr<Op> op(new Op(this, def));
  op->operands_.assign(operands.begin(), operands.end());
  op->attrs_ = std::move(attrs);
  op->regions_ = std::move(regions);
  for (Type& type : op->inferTypes()) {
    op->results_.emplace_back(new Value(this, std::move(type)))->producer_ = op.get();
  }
  op->attach(operands);
  ops_.insert(before && before != return_.get() ? before->getIterator() : ops_.end(), *op);
  return op.release();
}

void Graph::erase(Op* op) {
  require(!hasUsers(*op), "internal error: erasing a ", op->name(), " that is in use");
  op->detach();
  ops_.remove(*op);
  delete op;
}

void Graph::moveBefore(Op* op, Op* before) {
  if (op == before) return;
  ops_.remove(*op);
  ops_.insert(before && before != return_.get() ? before->getIterator() : ops_.end(), *op);
}

Op* Graph::next(Op* op) const {
  const auto after = std::next(op->getIterator());
  return after == ops_.end() ? return_.get() : &*after;
}

void Graph::eraseDeadCode() {
  // Reading every shape takes longer than all the rest.
  const bool definesSymbols = llvm::any_of(ops_, std::mem_fn(&Op::definedSymbol));
  Symbols needed;
  for (Op& op : llvm::make_early_inc_range(llvm::reverse(ops_))) {
    const Symbol* defined = op.definedSymbol();
    if (defined ? !hasUsers(op) && !llvm::is_contained(needed, defined) : op.isUnused()) {
      erase(&op);
    } else {
      for (const auto& region : op.regions()) region->eraseDeadCode();
      if (definesSymbols) addSymbols(needed, op.symbols());
    }
  }
  dropUnusedConstants();
}

std::unique_ptr<Graph> Graph::clone() const {
  auto copy = std::make_unique<Graph>();
  for (const Value* input : inputs_) copy->addInput(input->type(), input->name());
  copy->setOutputs(inlineGraph(*this, copy->inputs(), *copy), outputNames_);
  return copy;
}

Regions cloneRegions(const Op& op) {
  Regions regions;
  for (const auto& region : op.regions()) regions.push_back(region->clone());
  return regions;
}

Values inlineGraph(const Graph& source, ArrayRef<Value*> inputs, Graph& into, Op* before) {
  llvm::DenseMap<const Value*, Value*> copies;
  for (auto [from, to] : llvm::zip_equal(source.inputs(), inputs)) copies[from] = to;
  const auto copiesOf = [&](ArrayRef<Value*> values) {
    Values mapped;
    for (const Value* value : values) {
      Value*& copy = copies[value];
      if (!copy) copy = into.addConstant(*value->constant(), value->name());
      mapped.push_back(copy);
    }
    return mapped;
  };
  for (const Op& op : source.ops()) {
    Op* copy = into.insert(before, op.def(), copiesOf(op.operands()), op.attrs(), cloneRegions(op));
    copy->origins = op.origins;
    for (size_t i = 0; i < op.resultCount(); ++i) copies[op.result(i)] = copy->result(i);
  }
  return copiesOf(source.outputs());
}

}  // namespace ingot
