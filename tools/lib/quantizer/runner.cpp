#include "tools/lib/quantizer/runner.h"

#include "codegen/compile.h"
#include "compiler/ir/evaluator.h"
#include "compiler/ir/work.h"
#include "compiler/onnx/onnx.h"
#include "tools/lib/harness/driver.h"

namespace ingot::quantizer {
namespace {

// Makes the tensor an output of the model. One of a cell goes out through its Scan.
std::string exposedName(Network& network, const std::string& tensor) {
  for (SourceNode& node : network.graph().nodes) {
    SourceGraph* cell = network.cellOf(node);
    const auto isIt = [&](const frontend::Declaration& input) { return input.name == tensor; };
    const auto makesIt = [&](const SourceNode& inner) {
      return llvm::is_contained(inner.outputs, tensor);
    };
    if (!cell || (llvm::none_of(cell->inputs, isIt) && llvm::none_of(cell->nodes, makesIt)))
      continue;
    cell->outputs.push_back({NodeWriter{network, cell->nodes, tensor}.add("Identity", {tensor})});
    takeAttr<IntList>(node, "scan_output_directions");
    IntList directions(cell->outputs.size() - cell->inputs.size() + 1,
                       attrOf<IntList>(node, "scan_input_directions")->front());
    node.attrs.push_back({"scan_output_directions", directions});
    return node.outputs.emplace_back(network.newName(tensor + "/steps"));
  }
  return NodeWriter{network, network.graph().nodes, tensor}.add("Identity", {tensor});
}

std::string shapesOf(const Sample& sample) {
  return join(llvm::map_range(sample, [](const NamedTensor& x) { return x.tensor.type(); }));
}

double stepsToEvaluate(const Graph& graph) {
  double steps = 0;
  for (const Op& op : graph.ops()) steps += ingot::stepsToEvaluate(op);
  return steps;
}

}  // namespace

std::unique_ptr<Graph> importNetwork(const Network& network, const Setting& setting,
                                     const Sample& sample, const Names& tensors) {
  Network probed = network.copy();
  if (!tensors.empty()) probed.graph().outputs.clear();
  for (const std::string& tensor : tensors)
    probed.graph().outputs.push_back({exposedName(probed, tensor)});
  for (const StatePair& pair : tensors.empty() ? ArrayRef<StatePair>() : ArrayRef(setting.states))
    probed.graph().outputs.push_back({pair.output});
  ImportOptions options = setting.options;
  for (const auto& [name, tensor] : sample) options.samples.emplace_back(name, tensor);
  Remarks unheeded;
  return importModel(onnxFormat(), probed.model, options, unheeded).graph;
}

Tensors argumentsFor(const Graph& graph, const Sample& sample) {
  Tensors arguments;
  for (const Value* input : graph.inputs()) {
    const auto given =
        llvm::find_if(sample, [&](const NamedTensor& x) { return x.name == input->name(); });
    arguments.push_back(given == sample.end() ? Tensor::filled(input->type(), 0) : given->tensor);
  }
  return arguments;
}

// For samples of one shape. Compiled code is for the generic target, so that every machine gets the
// same numbers.
class Runner::Program {
 public:
  Program(std::unique_ptr<Graph> graph, const Setting& setting, const Sample& sample, int64_t calls)
      : graph_(std::move(graph)), states_(setting.states) {
    constexpr double kStepsOfABuild = 4e8;
    const Target target = findTarget("generic");
    if (setting.compiles.value_or(stepsToEvaluate(*graph_) * static_cast<double>(calls) >
                                  kStepsOfABuild)) {
      setting.progress("building the model for this machine");
      build(target, sample);
      return;
    }
    Remarks unheeded;
    PassContext context{target, unheeded};
    runPassesThrough(*graph_, "lower-quantized", context);
  }

  std::vector<Tensors> run(const Sequence& sequence) {
    std::vector<Tensors> calls, results;
    for (const Sample& sample : sequence) calls.push_back(argumentsFor(*graph_, sample));
    if (harness_) {
      for (Outcome& outcome : harness_->runOn(*graph_, calls).outcomes) {
        require(outcome.status == 0, "the model fails on a sample, with status ", outcome.status);
        results.push_back(std::move(outcome.outputs));
      }
      return results;
    }
    for (Tensors& arguments : calls) {
      if (!results.empty()) feedBack(results.back(), arguments);
      results.push_back(evaluate(*graph_, arguments));
    }
    return results;
  }

 private:
  void build(const Target& target, const Sample& sample) {
    const std::vector<Tensors> first{argumentsFor(*graph_, sample)};
    CallTypes types = CallTypes::of(*graph_, first);
    types.areConsecutive = !states_.empty();
    compiled_ = graph_->clone();
    code_ = compile(
        *compiled_,
        {.name = "net", .target = target, .states = states_, .weights = WeightStorage::Blob});
    machine_ = hostMachine(target, {.flags = {"-ffp-contract=off"}});
    harness_.emplace(*machine_, code_, types, first, Measure::Nothing);
  }

  void feedBack(const Tensors& results, Tensors& arguments) const {
    for (const StatePair& pair : states_)
      arguments[inputNamed(*graph_, pair.input)] = results[outputNamed(*graph_, pair.output)];
  }

  std::unique_ptr<Graph> graph_, compiled_;
  std::vector<StatePair> states_;
  GeneratedCode code_;
  std::unique_ptr<Machine> machine_;
  std::optional<Harness> harness_;
};

Runner::Runner(const Network& network, Names tensors, const Setting& setting, const Data& data,
               int64_t times)
    : network_(network), tensors_(std::move(tensors)), setting_(setting) {
  for (const Sequence& sequence : data.sequences)
    calls_[shapesOf(sequence.front())] += times * std::ssize(sequence);
}

Runner::~Runner() = default;

std::vector<Readings> Runner::run(const Sequence& sequence) {
  const std::string shapes = shapesOf(sequence.front());
  std::unique_ptr<Program>& program = programs_[shapes];
  if (!program)
    program =
        std::make_unique<Program>(importNetwork(network_, setting_, sequence.front(), tensors_),
                                  setting_, sequence.front(), calls_[shapes]);
  std::vector<Readings> all;
  for (const Tensors& results : program->run(sequence)) {
    Readings& readings = all.emplace_back();
    for (const auto [name, tensor] : llvm::zip(tensors_, results)) readings[name] = tensor;
  }
  calls_[shapes] -= std::ssize(sequence);
  if (calls_[shapes] <= 0) programs_.erase(shapes);
  return all;
}

void forEachReading(const Network& network, Names tensors, const Setting& setting, const Data& data,
                    StringRef activity, llvm::function_ref<void(const Readings&)> visit) {
  Runner runner(network, std::move(tensors), setting, data);
  for (const auto [done, sequence] : llvm::enumerate(data.sequences)) {
    setting.progress(str(activity, ": ", done + 1, " of ", data.sequences.size()));
    llvm::for_each(runner.run(sequence), visit);
  }
}

Names plainOutputsOf(const Network& network, const Setting& setting) {
  Names names;
  for (const auto& output : network.graph().outputs) {
    if (llvm::none_of(setting.states,
                      [&](const StatePair& pair) { return pair.output == output.name; }))
      names.push_back(output.name);
  }
  return names;
}

}  // namespace ingot::quantizer
