#include "tools/lib/quantizer/cells.h"

#include "compiler/ops/indexing.h"

namespace ingot::quantizer {
namespace {

// The positions of a recurrent operator's inputs.
enum Operand : uint8_t {
  kSteps,
  kInputWeights,
  kStateWeights,
  kBiases,
  kLengths,
  kFirstState,
  kPeepholes = 7
};

Names usualActivations(const SourceNode& layer) {
  if (layer.op == "RNN") return {"Tanh"};
  return layer.op == "GRU" ? Names{"Sigmoid", "Tanh"} : Names{"Sigmoid", "Tanh", "Tanh"};
}

// One step in one direction.
class Cell {
 public:
  Cell(Network& network, const SourceNode& layer, int64_t direction)
      : layer_(layer),
        direction_(direction),
        out_{network, graph_.nodes, direction == 0 ? layer.name : layer.name + "/back"},
        size_(operand(kStateWeights)->shape()[2]) {}

  // Its inputs are the states and then x. Its outputs are the next states, and h once more.
  SourceGraph build() {
    const std::string h = input("h"), c = layer_.op == "LSTM" ? input("c") : "";
    x_ = input("x");
    Names results = layer_.op == "LSTM"
                        ? lstm(h, c)
                        : Names{layer_.op == "GRU" ? gru(h) : activated(0, gates(h, 0, 1))};
    results.push_back(out_.add("Identity", {results.front()}));
    for (const std::string& name : results) graph_.outputs.push_back({name, DType::F32});
    return std::move(graph_);
  }

 private:
  const Tensor* operand(Operand which) const {
    return out_.network.constant(nameAt(layer_.inputs, which));
  }

  std::string input(StringRef name) {
    return graph_.inputs
        .emplace_back(
            frontend::Declaration{out_.network.newName(str(out_.stem, "/", name)), DType::F32})
        .name;
  }

  // x times the weights of `count` gates, plus those of the biases that `takes` names.
  std::string product(const std::string& x, Operand weights, int64_t first, int64_t count,
                      ArrayRef<Operand> takes) {
    const Tensor& all = *operand(weights);
    const int64_t rows = all.shape()[1], depth = all.shape()[2], width = count * size_;
    std::vector<double> bias(width);
    for (const Operand half : operand(kBiases) ? takes : ArrayRef<Operand>()) {
      const int64_t start = (2 * direction_ + (half == kStateWeights)) * rows + first * size_;
      for (int64_t i = 0; i < width; ++i) bias[i] += operand(kBiases)->doubleAt(start + i);
    }
    const Tensor part =
        takeStrided(all, {width, depth}, {depth, 1}, (direction_ * rows + first * size_) * depth);
    return out_.add("Gemm",
                    {x, out_.network.addConstant(layer_.inputs[weights], part),
                     out_.network.addConstant(out_.stem + "/bias",
                                              Tensor::fromDoubles({DType::F32, {width}}, bias))},
                    {{"transB", int64_t{1}}});
  }

  std::string gates(const std::string& h, int64_t first, int64_t count) {
    return out_.add("Add",
                    {product(x_, kInputWeights, first, count, {kInputWeights, kStateWeights}),
                     product(h, kStateWeights, first, count, {})});
  }

  std::string activated(size_t which, const std::string& x) {
    const Names usual = usualActivations(layer_);
    const auto given = attrOf<Names>(layer_, "activations");
    return out_.add(given ? (*given)[direction_ * usual.size() + which] : usual[which], {x});
  }

  Names split(const std::string& x, int64_t count) {
    Names parts{
        out_.add("Split", {x, out_.integers(IntList(count, size_))}, {{"axis", int64_t{1}}})};
    while (std::ssize(parts) < count) parts.push_back(out_.network.newName(parts.front()));
    return graph_.nodes.back().outputs = parts;
  }

  Names lstm(const std::string& h, const std::string& c) {
    const Names gate = split(activated(0, gates(h, 0, 3)), 3);  // Input, output, forget.
    const std::string kept = out_.add("Mul", {gate[2], c});
    const std::string next =
        out_.add("Add", {kept, out_.add("Mul", {gate[0], activated(1, gates(h, 3, 1))})});
    for (const std::string& name : {kept, next}) out_.network.wideTensors.insert(name);
    return {out_.add("Mul", {gate[1], activated(2, next)}), next};
  }

  std::string gru(const std::string& h) {
    const Names gate = split(activated(0, gates(h, 0, 2)), 2);  // Update, reset.
    const std::string sum =
        attrOf<int64_t>(layer_, "linear_before_reset").value_or(0) == 0
            ? gates(out_.add("Mul", {gate[1], h}), 2, 1)
            : out_.add(
                  "Add",
                  {product(x_, kInputWeights, 2, 1, kInputWeights),
                   out_.add("Mul", {gate[1], product(h, kStateWeights, 2, 1, kStateWeights)})});
    const std::string fresh = activated(1, sum);
    return out_.add("Add", {fresh, out_.add("Mul", {gate[0], out_.add("Sub", {h, fresh})})});
  }

  const SourceNode& layer_;
  int64_t direction_;
  SourceGraph graph_;
  NodeWriter out_;
  int64_t size_;
  std::string x_;
};

bool hasCell(const Network& network, const SourceNode& node) {
  if (!isOneOf(node, {"LSTM", "GRU", "RNN"})) return false;
  const auto isWeights = [&](Operand which) {
    const Tensor* weights = network.constant(nameAt(node.inputs, which));
    return weights ? weights->dtype() == DType::F32 : nameAt(node.inputs, which).empty();
  };
  const auto isPlain = [](StringRef name) {
    return name == "Sigmoid" || name == "Tanh" || name == "Relu";
  };
  const Tensor* peepholes = network.constant(nameAt(node.inputs, kPeepholes));
  return isWeights(kInputWeights) && isWeights(kStateWeights) && isWeights(kBiases) &&
         nameAt(node.inputs, kLengths).empty() &&
         (nameAt(node.inputs, kPeepholes).empty() || (peepholes && peepholes->splat() == 0.0)) &&
         !attrOf<double>(node, "clip") && attrOf<int64_t>(node, "input_forget").value_or(0) == 0 &&
         llvm::all_of(attrOf<Names>(node, "activations").value_or(Names()), isPlain);
}

// The nodes around the Scans, which turn the layer's tensors into theirs and back.
class Surroundings {
 public:
  Surroundings(Network& network, std::vector<SourceNode>& nodes, const SourceNode& layer)
      : layer_(layer),
        out_{network, nodes, layer.name},
        batchFirst_(attrOf<int64_t>(layer, "layout") == 1),
        direction_(attrOf<std::string>(layer, "direction").value_or("forward")),
        directions_(direction_ == "bidirectional" ? 2 : 1) {}

  void write() {
    const std::string steps = swapped(layer_.inputs[kSteps]);
    std::vector<Names> results;
    for (int64_t direction = 0; direction < directions_; ++direction)
      results.push_back(scan(steps, direction));
    for (const auto [index, name] : llvm::enumerate(layer_.outputs)) {
      if (name.empty()) continue;
      const int64_t axis = (index == 0) + batchFirst_;
      Names parts;
      for (const Names& made : results)
        parts.push_back(out_.add("Unsqueeze", {index == 0 ? swapped(made.back()) : made[index - 1],
                                               out_.integers(axis)}));
      if (directions_ == 1) out_.nodes.back().outputs = {name};
      if (directions_ == 2) out_.add("Concat", parts, {{"axis", axis}}, name);
    }
  }

 private:
  std::string swapped(const std::string& x) {
    return batchFirst_ ? out_.add("Transpose", {x}, {{"perm", IntList{1, 0, 2}}}) : x;
  }

  std::string firstState(const std::string& steps, size_t index, int64_t direction) {
    std::string given = nameAt(layer_.inputs, kFirstState + index);
    if (given.empty()) {
      const int64_t size = out_.network.constant(layer_.inputs[kStateWeights])->shape()[2];
      const std::string batch = out_.add("Gather", {out_.add("Shape", {steps}), out_.integers(1)});
      return out_.add("ConstantOfShape",
                      {out_.add("Concat", {batch, out_.integers(size)}, {{"axis", int64_t{0}}})});
    }
    const std::string axis = out_.integers(int64_t{batchFirst_});
    if (directions_ == 2)
      given =
          out_.add("Slice", {given, out_.integers(direction), out_.integers(direction + 1), axis});
    return out_.add("Squeeze", {given, axis});
  }

  Names scan(const std::string& steps, int64_t direction) {
    const auto cell = std::make_shared<SourceGraph>(Cell(out_.network, layer_, direction).build());
    Names inputs;
    while (inputs.size() + 1 < cell->inputs.size())
      inputs.push_back(firstState(steps, inputs.size(), direction));
    inputs.push_back(steps);
    const IntList backwards{direction == 1 || direction_ == "reverse"};
    Names outputs{out_.add("Scan", inputs,
                           {{"body", cell},
                            {"num_scan_inputs", int64_t{1}},
                            {"scan_input_directions", backwards},
                            {"scan_output_directions", backwards}})};
    while (outputs.size() < cell->outputs.size())
      outputs.push_back(out_.network.newName(outputs.front()));
    out_.network.cells.insert(out_.nodes.back().name);
    return out_.nodes.back().outputs = outputs;
  }

  const SourceNode& layer_;
  NodeWriter out_;
  bool batchFirst_;
  std::string direction_;
  int64_t directions_;
};

}  // namespace

void writeOutCells(Network& network) {
  for (SourceNode& node : std::exchange(network.graph().nodes, {})) {
    if (hasCell(network, node)) {
      Surroundings(network, network.graph().nodes, node).write();
    } else {
      network.graph().nodes.push_back(std::move(node));
    }
  }
  network.dropUnreadNodes();
}

}  // namespace ingot::quantizer
