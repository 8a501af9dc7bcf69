#include "compiler/frontend/walk/scope.h"

#include <llvm/ADT/StringSet.h>

#include "compiler/frontend/operators/operators.h"
#include "compiler/ir/work.h"

namespace ingot::frontend {
namespace {

constexpr int64_t kMaxProblems = 10'000;

void countNode(const SourceNode& node, Session& session) {
  if (++session.nodes > kMaxNodes) {
    throw LimitError(
        str("unrolled, the model has more than the limit of ", withCommas(kMaxNodes), " nodes"),
        "export loops whose shapes stay the same, which are not unrolled");
  }
  if (std::ssize(session.problems) >= kMaxProblems)
    throw LimitError("ingot gives up here, after so many problems");
  spendWork(kStepsPerOp + node.inputs.size() + node.outputs.size());
}

using NamesByNode = std::vector<SmallVector<StringRef, 2>>;

// For each node, the names that nothing reads after it.
NamesByNode lastReadsIn(const SourceGraph& graph) {
  NamesByNode names(graph.nodes.size());
  llvm::StringSet<> readLater;
  for (const Declaration& output : graph.outputs) readLater.insert(output.name);
  for (size_t index = names.size(); index-- > 0;) {
    const auto read = [&](const std::string& name) {
      if (readLater.insert(name).second) names[index].push_back(name);
    };
    llvm::for_each(graph.nodes[index].inputs, read);
    for (const SourceGraph* body : graph.nodes[index].subgraphs())
      llvm::for_each(body->captures, read);
  }
  return names;
}

}  // namespace

bool anyFailed(const Items& items) {
  return llvm::any_of(items, [](const Item& item) { return item.kind == Item::Kind::Failed; });
}

void Session::note(std::string text) {
  if (!llvm::is_contained(notes, text)) notes.push_back(std::move(text));
}

void Session::report(StringRef place, const Error& error) {
  const Error placed = error.at(place);
  llvm::append_range(problems, placed.problems());
}

Scope::Scope(Session& session, Graph& graph)
    : session_(session),
      source_(session.model.graph),
      graph_(graph),
      opsets_(&session.model.opsets) {}

Scope::Scope(Scope& parent, const SourceGraph& source, Graph& graph)
    : session_(parent.session_),
      source_(source),
      graph_(graph),
      parent_(&parent),
      opsets_(parent.opsets_),
      callAttrs_(parent.callAttrs_),
      prefix_(parent.prefix_),
      depth_(parent.depth_ + 1) {
  require(depth_ <= kMaxNesting, "it nests deeper than the limit of ", kMaxNesting);
}

Item Scope::lookup(StringRef name) const {
  if (name.empty()) return {};
  for (const Scope* scope = this; scope; scope = scope->parent_) {
    const auto found = scope->items_.find(name);
    if (found == scope->items_.end()) continue;
    spendWork(found->second.elements.size() / 8.0);
    return found->second;
  }
  fail(quote(name), " is not defined here");
}

void Scope::defineInitializers() {
  for (const Initializer& initializer : source_.initializers) {
    if (items_.contains(initializer.name)) continue;
    if (const auto* tensor = std::get_if<Tensor>(&initializer.value)) {
      define(initializer.name, graph_.addConstant(*tensor, initializer.name));
      continue;
    }
    session_.problems.push_back(std::get<Problem>(initializer.value));
    define(initializer.name, Item::failed());
  }
}

// Weights that were transposed or converted would otherwise be in memory twice.
void Scope::letGoOf(StringRef name) {
  Value* const value = items_.lookup(name).value;
  if (!value || !value->isLargeAndUnused()) return;
  items_.erase(name);
  for (Initializer& initializer : session_.model.graph.initializers) {
    if (initializer.name != name) continue;
    initializer.value = Tensor::elided(value->type());
    session_.hasUsedUpModel = true;
  }
  const auto holdsIt = [&](const auto& entry) {
    return entry.second.value == value || llvm::is_contained(entry.second.elements, value);
  };
  if (llvm::none_of(items_, holdsIt)) value->discardData();
}

Items Scope::run() {
  defineInitializers();
  const auto lastReads = depth_ == 0 ? lastReadsIn(source_) : NamesByNode();
  for (const auto [index, node] : llvm::enumerate(source_.nodes)) {
    Items results;
    try {
      countNode(node, session_);
      results = importNode(node);
    } catch (const LimitError& error) {
      if (depth_ > 0) throw;
      session_.report(node.describe(), error);
      return Items(source_.outputs.size(), Item::failed());
    } catch (const Error& error) {
      session_.report(node.describe(), error);
    }
    results.resize(node.outputs.size(), Item::failed());
    for (const auto& [name, item] : llvm::zip(node.outputs, results)) define(name, item);
    if (depth_ > 0) continue;
    for (const StringRef name : lastReads[index]) letGoOf(name);
  }
  Items outputs;
  for (const Declaration& output : source_.outputs) outputs.push_back(lookup(output.name));
  return outputs;
}

void Scope::defineInputs(const Items& arguments) {
  require(arguments.size() == source_.inputs.size(), "its subgraph has ",
          counted(std::ssize(source_.inputs), "input"), ", not ", arguments.size());
  for (const auto& [input, item] : llvm::zip(source_.inputs, arguments)) define(input.name, item);
}

Items Scope::runInline(const SourceGraph& body, const Items& arguments) {
  Scope inner(*this, body, graph_);
  inner.defineInputs(arguments);
  return inner.run();
}

std::vector<SourceAttr> Scope::resolveAttrs(const SourceNode& node) const {
  std::vector<SourceAttr> attrs;
  for (const SourceAttr& attr : node.attrs) {
    if (findAttr(attrs, attr.name)) fail("attribute ", quote(attr.name), " is given twice");
    const auto* reference = std::get_if<AttrReference>(&attr.value);
    if (const SourceAttr* given = reference ? findAttr(callAttrs_, reference->name) : &attr) {
      attrs.push_back({attr.name, given->value});
    }
  }
  return attrs;
}

int64_t Scope::opsetOf(const SourceNode& node) const {
  const auto found = opsets_->find(node.domain);
  if (!node.domain.empty()) return found == opsets_->end() ? 1 : found->second;
  require(found != opsets_->end(), "the model names no version of the standard opset");
  return found->second;
}

// Gives no items if the node, or one before it, has a problem that is already reported.
Items Scope::importNode(const SourceNode& node) {
  Items inputs;
  for (const std::string& name : node.inputs) inputs.push_back(lookup(name));
  const bool isExtern = llvm::is_contained(session_.options.externOps, node.qualifiedName());
  if (const SourceFunction* function = isExtern ? nullptr : session_.model.calledBy(node)) {
    return call(node, *function, inputs);
  }
  const Operator* op =
      isExtern ? &externOperator() : session_.format.operators.find(node.domain, node.op);
  if (!op) {
    session_.problems.push_back(session_.format.explainUnknown(node));
    return {};
  }
  std::vector<SourceAttr> attrs = resolveAttrs(node);
  std::vector<Problem> problems;
  checkSignature(*op, node, attrs, problems);
  if (!problems.empty()) throw Error(std::move(problems));
  const int64_t opset = opsetOf(node);
  if (anyFailed(inputs)) {
    // Subgraphs are still searched for problems of their own.
    for (const SourceAttr& attr : attrs) {
      const auto* body = std::get_if<std::shared_ptr<SourceGraph>>(&attr.value);
      if (body) runInline(**body, Items((*body)->inputs.size(), Item::failed()));
    }
    return {};
  }

  Node view(*this, node, std::move(inputs), std::move(attrs), opset);
  Items results = session_.format.import(*op, view);
  if (anyFailed(results)) return {};
  if (op->attrs) view.requireAllAttrsRead();
  for (size_t index = results.size(); index < node.outputs.size(); ++index) {
    require(!view.wants(index), "it has ", node.outputs.size(), " outputs, but gives ",
            results.size());
  }
  return results;
}

Items Scope::call(const SourceNode& node, const SourceFunction& function, const Items& inputs) {
  const SourceGraph& body = function.body;
  require(inputs.size() <= body.inputs.size() && node.outputs.size() <= body.outputs.size(),
          "its function has only ", counted(std::ssize(body.inputs), "input"), " and ",
          counted(std::ssize(body.outputs), "output"));
  std::vector<SourceAttr> attrs = resolveAttrs(node);
  for (const SourceAttr& attr : attrs) {
    require(llvm::is_contained(function.attrNames, attr.name), "its function has no attribute ",
            quote(attr.name));
  }
  llvm::append_range(attrs, function.defaults);

  Scope inner(*this, body, graph_);
  inner.parent_ = nullptr;
  inner.opsets_ = &function.opsets;
  inner.callAttrs_ = attrs;
  inner.prefix_ = str(prefix_, node.label(), "/");
  for (size_t index = 0; index < body.inputs.size(); ++index) {
    inner.define(body.inputs[index].name, index < inputs.size() ? inputs[index] : Item());
  }
  const size_t before = session_.problems.size();
  Items results = inner.run();
  for (Problem& problem : llvm::drop_begin(session_.problems, before)) {
    problem.what = str("in ", node.describe(), ", ", problem.what);
  }
  return results;
}

std::optional<Type> Scope::declaredType(StringRef name) const {
  for (const Declaration& declared :
       llvm::concat<const Declaration>(source_.outputs, source_.intermediates)) {
    if (declared.name != name || !declared.dtype || !declared.dims || declared.sequence) continue;
    Type type{*declared.dtype, {}};
    for (const Dimension& dim : *declared.dims) {
      const auto bound = session_.symbols.find(dim.symbol);
      if (dim.size < 0 && bound == session_.symbols.end()) return std::nullopt;
      type.shape.push_back(dim.size < 0 ? bound->second : Extent(dim.size));
    }
    checkLimits(type);
    return type;
  }
  return std::nullopt;
}

}  // namespace ingot::frontend
