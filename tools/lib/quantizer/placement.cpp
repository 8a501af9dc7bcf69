#include "tools/lib/quantizer/placement.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/IntEqClasses.h>

#include "compiler/ops/reduction.h"
#include "passes/pipeline.h"
#include "tools/lib/quantizer/layers.h"
#include "tools/lib/quantizer/roles.h"

namespace ingot::quantizer {
namespace {

// For each norm or softmax that an exporter has spelled out, the nodes that the compiler takes as
// it.
std::vector<Origins> spelledOutOps(Graph& graph) {
  Remarks unheeded;
  const Target target = findTarget("generic");
  PassContext context{target, unheeded};
  runPassesThrough(graph, "canonicalize", context);
  std::vector<Origins> all;
  for (const Op& op : graph.ops()) {
    if (op.isOneOf({&ops::Norm, &ops::Softmax}) && op.origins.size() > 1) all.push_back(op.origins);
  }
  return all;
}

class Placer {
 public:
  Placer(const Network& network, const llvm::StringSet<>& floatNodes, const Setting& setting,
         const Sample& sample)
      : network_(network),
        wiring_(network),
        nodes_(network.nodes()),
        setting_(setting),
        floatNodes_(floatNodes) {
    for (const SourceNode* node : nodes_) {
      steps_[node] = {roleOf(network, wiring_, *node), operandsOf(network, wiring_, *node)};
    }
    for (const Layer& layer : layersOf(network)) takeLayer(layer);
    for (const Origins& origins : spelledOutOps(*importNetwork(network, setting, sample)))
      takeAsOne(origins);
    for (const SourceNode* node : nodes_) {
      if (floatNodes.contains(node->name)) steps_[node].role = Role::Float;
    }
    keepOnlyFloats(sample);
  }

  Placement run() {
    hideInsidesOfTables();
    hideBeforeClamps();
    mark();
    formGroups();
    for (const SourceNode* node : llvm::reverse(nodes_)) describe(*node);
    return std::move(result_);
  }

 private:
  struct Step {
    Role role = Role::Float;
    Names operands;
  };

  Role role(const SourceNode* node) const { return node ? steps_.at(node).role : Role::Float; }
  const Names& operands(const SourceNode* node) const { return steps_.at(node).operands; }
  bool isQuantized(const std::string& tensor) const { return numbers_.contains(tensor); }
  bool moves(const SourceNode* node) const {
    return role(node) == Role::Rearranges || role(node) == Role::Selects;
  }
  Names results(const SourceNode* node) const {
    return role(node) == Role::Repeats || node->op == "Split" ? node->outputs
                                                              : Names{node->outputs[0]};
  }

  void takeLayer(const Layer& layer) {
    steps_[layer.node] = {Role::Computes, {layer.input()}};
    if (layer.node->op != "MatMul") return;
    steps_[wiring_.producers.at(layer.output)] = {Role::Computes, {}};
    hidden_.insert(layer.node->outputs[0]);
  }

  // With the gains and the biases that follow it.
  void takeAsOne(const Origins& origins) {
    std::vector<const SourceNode*> parts;
    for (const SourceNode* node : nodes_) {
      if (llvm::is_contained(origins, node->name) && wiring_.variables.contains(node->outputs[0]))
        parts.push_back(node);
    }
    if (parts.empty() || llvm::any_of(parts, [&](const SourceNode* part) {
          return floatNodes_.contains(part->name);
        }))
      return;
    const auto isConstant = [&](const std::string& x) { return network_.constant(x); };
    for (const SourceNode* next = nullptr;
         (next = wiring_.soleReader(parts.back()->outputs[0])) && isOneOf(*next, {"Add", "Mul"}) &&
         llvm::any_of(next->inputs, isConstant) &&
         llvm::none_of(parts,
                       [](const SourceNode* part) { return isOneOf(*part, {"Exp", "Softmax"}); }) &&
         llvm::all_of(next->inputs, [&](const std::string& x) {
           return !isConstant(x) || network_.constant(x)->type().rank() <= 1;
         });)
      parts.push_back(next);
    for (const SourceNode* part : parts) {
      Names variables = part->inputs;
      llvm::erase_if(variables,
                     [&](const std::string& x) { return !wiring_.variables.contains(x); });
      steps_[part] = {Role::Computes, variables};
      wholes_.insert(part);
      if (part != parts.back()) hidden_.insert(part->outputs[0]);
    }
  }

  void keepOnlyFloats(const Sample& sample) {
    Names tensors;
    for (const SourceNode* node : network_.nodes()) {
      if (role(node) != Role::Float || isElementwise(network_, wiring_, *node))
        tensors.push_back(node->outputs[0]);
    }
    if (tensors.empty()) return;
    const std::unique_ptr<Graph> graph = importNetwork(network_, setting_, sample, tensors);
    for (const auto [tensor, value] : llvm::zip(tensors, graph->outputs())) {
      const SourceNode* node = wiring_.producers.at(tensor);
      if (value->dtype() != DType::F32) steps_[node].role = Role::Float, wholes_.insert(node);
    }
  }

  // x * sigmoid(x) is one table. A tensor that anything else reads ends one, and starts the next.
  void hideInsidesOfTables() {
    for (llvm::StringSet<> ends; !findTables(ends);) {
    }
    for (const auto& [tensor, root] : rootOf_)
      steps_[wiring_.producers.at(tensor)].role = Role::Function;
  }

  // False if it has met more ends.
  bool findTables(llvm::StringSet<>& ends) {
    rootOf_.clear();
    const auto rootOf = [&](const std::string& x) {
      return rootOf_.contains(x) && !ends.contains(x) ? rootOf_[x] : x;
    };
    for (const SourceNode* node : nodes_) {
      if (wholes_.contains(node) || floatNodes_.contains(node->name) ||
          !isElementwise(network_, wiring_, *node))
        continue;
      const auto roots = llvm::to_vector(llvm::map_range(operands(node), rootOf));
      if (!roots.empty() && llvm::all_equal(roots)) rootOf_[node->outputs[0]] = roots.front();
    }
    const size_t before = ends.size();
    for (const auto& [tensor, root] : rootOf_) {
      const auto isInside = [&](const SourceNode* reader) {
        return rootOf_.contains(reader->outputs[0]);
      };
      if (wiring_.exposed.contains(tensor) || followsArithmetic(wiring_.producers.at(tensor)) ||
          !llvm::all_of(wiring_.readers.lookup(tensor), isInside))
        ends.insert(tensor);
    }
    if (ends.size() != before) return false;
    for (const auto& [tensor, root] : rootOf_) {
      if (!ends.contains(tensor)) hidden_.insert(tensor);
    }
    return true;
  }

  // Whether it is a clamp that the op before it can apply.
  bool followsArithmetic(const SourceNode* node) const {
    const SourceNode* before = wiring_.producers.lookup(node->inputs[0]);
    return isOneOf(*node, {"Relu", "Clip"}) && wiring_.soleReader(node->inputs[0]) &&
           role(before) == Role::Computes && !rootOf_.contains(node->inputs[0]);
  }

  void hideBeforeClamps() {
    for (const SourceNode* node : nodes_) {
      if (role(node) == Role::Function && followsArithmetic(node)) hidden_.insert(node->inputs[0]);
    }
  }

  void quantize(const std::string& tensor) {
    if (!hidden_.contains(tensor) && numbers_.try_emplace(tensor, tensors_.size()).second)
      tensors_.push_back(tensor);
  }

  void makeInteger(const SourceNode* node) {
    result_.integerNodes.insert(node->name);
    for (const Names& names : {operands(node), results(node)})
      llvm::for_each(names, std::bind_front(&Placer::quantize, this));
  }

  // Elements move as integers if they come as such, or if all of them are about to become so.
  void mark() {
    for (const SourceNode* node : nodes_) {
      if (role(node) == Role::Computes || role(node) == Role::Function ||
          role(node) == Role::Repeats)
        makeInteger(node);
      if (const SourceGraph* cell =
              role(node) == Role::Repeats ? network_.cellOf(*node) : nullptr) {
        for (const auto& port :
             llvm::concat<const frontend::Declaration>(cell->inputs, cell->outputs))
          quantize(port.name);
      }
    }
    for (size_t before = 0;
         std::exchange(before, result_.integerNodes.size()) != result_.integerNodes.size();) {
      for (const SourceNode* node : nodes_) {
        if (moves(node) && isQuantized(node->inputs[0])) makeInteger(node);
      }
      for (const SourceNode* node : llvm::reverse(nodes_)) {
        if ((role(node) == Role::Joins || moves(node)) && isQuantized(node->outputs[0]) &&
            takesAllOf(node))
          makeInteger(node);
      }
    }
  }

  bool takesAllOf(const SourceNode* node) const {
    const bool keepsAll = role(node) == Role::Rearranges || node->op == "Pad";
    return role(node) == Role::Joins || network_.constant(node->inputs[0]) ||
           (keepsAll && wiring_.soleReader(node->inputs[0]));
  }

  void formGroups() {
    llvm::IntEqClasses classes(tensors_.size());
    llvm::StringSet<> copies;
    const auto tie = [&](const std::string& from, const std::string& to, bool isCopy = true) {
      if (!isQuantized(from) || !isQuantized(to)) return;
      classes.join(numbers_[from], numbers_[to]);
      if (isCopy) copies.insert(to);
    };
    for (const SourceNode* node : nodes_) {
      if (!result_.integerNodes.contains(node->name)) continue;
      for (const std::string& made : moves(node) ? results(node) : Names())
        tie(node->inputs[0], made);
      for (const std::string& part : role(node) == Role::Joins ? operands(node) : Names()) {
        if (wiring_.soleReader(part)) tie(part, node->outputs[0], false);
      }
      if (const SourceGraph* cell = network_.cellOf(*node)) {
        for (const auto [outer, inner] : llvm::zip(node->inputs, cell->inputs))
          tie(outer, inner.name);
        for (const auto [inner, outer] : llvm::zip(cell->outputs, node->outputs))
          tie(inner.name, outer);
        for (const auto [next, state] : llvm::zip(cell->outputs, llvm::drop_end(cell->inputs)))
          tie(next.name, state.name);
      }
    }
    for (const StatePair& pair : setting_.states) tie(pair.output, pair.input, false);
    classes.compress();
    result_.groups.resize(classes.getNumClasses());
    for (const auto [number, tensor] : llvm::enumerate(tensors_)) {
      Group& group = result_.groups[result_.groupOf[tensor] = classes[number]];
      group.tensors.push_back(tensor);
      group.isOutput |= wiring_.exposed.contains(tensor) && !wiring_.readers.contains(tensor);
      if (!copies.contains(tensor)) group.rounded.push_back(tensor);
    }
  }

  // Its readers have been described.
  void describe(const SourceNode& node) {
    if (!result_.integerNodes.contains(node.name)) return;
    const std::string& made = node.outputs[0];
    const auto readers = wiring_.readers.lookup(made);
    result_.resultOf[node.name] =
        isQuantized(made) ? made : result_.resultOf.lookup(readers.front()->name);
    if (role(&node) == Role::Function && isQuantized(made)) {
      const std::string& root = rootOf_.at(made);
      const auto endsHere = [&](const SourceNode* reader) {
        return role(reader) == Role::Function && endOf(reader) == made;
      };
      if (!wiring_.exposed.contains(root) && llvm::all_of(wiring_.readers.lookup(root), endsHere))
        result_.uses[root].function = made;
    }
    if (node.op == "Softmax" && attrOf<int64_t>(node, "axis").value_or(-1) == -1 &&
        wiring_.soleReader(node.inputs[0]))
      result_.uses[node.inputs[0]].feedsSoftmax = true;
    if (node.op == "Softmax")
      result_.softmaxAxes[made] = attrOf<int64_t>(node, "axis").value_or(-1);
    const Use use = result_.uses.lookup(made);
    for (const int side : {0, 1}) {
      if (node.op != "Add" || !isQuantized(made) || use.function.empty() ||
          operands(&node).size() != 2 || !wiring_.soleReader(node.inputs[side]))
        continue;
      result_.uses[node.inputs[side]].addend = node.inputs[1 - side];
      result_.uses[node.inputs[side]].sum = made;
    }
    if ((node.op == "Add" && use.feedsSoftmax) ||
        (use.isMask && (moves(&node) || role(&node) == Role::Function))) {
      for (const std::string& operand : operands(&node)) result_.uses[operand].isMask = true;
    }
  }

  // Of the table that the node is a part of; "" if it is a part of several.
  std::string endOf(const SourceNode* node) const {
    if (!hidden_.contains(node->outputs[0])) return node->outputs[0];
    Names ends;
    for (const SourceNode* reader : wiring_.readers.at(node->outputs[0]))
      ends.push_back(endOf(reader));
    return llvm::all_equal(ends) ? ends.front() : "";
  }

  const Network& network_;
  const Wiring wiring_;
  const std::vector<SourceNode*> nodes_;
  const Setting& setting_;
  const llvm::StringSet<>& floatNodes_;
  llvm::DenseMap<const SourceNode*, Step> steps_;
  llvm::DenseSet<const SourceNode*> wholes_;  // They are no part of any table.
  llvm::StringSet<> hidden_;                  // These lie within what becomes one op.
  llvm::StringMap<std::string> rootOf_;       // The tensor that each is a function of.
  Names tensors_;                             // The quantized ones, with their numbers.
  llvm::StringMap<unsigned> numbers_;
  Placement result_;
};

}  // namespace

Placement place(const Network& network, const llvm::StringSet<>& floatNodes, const Setting& setting,
                const Sample& sample) {
  return Placer(network, floatNodes, setting, sample).run();
}

}  // namespace ingot::quantizer
