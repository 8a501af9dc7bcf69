#include "tools/cli/options/data_sets.h"

#include "compiler/ops/control.h"
#include "compiler/ops/random.h"
#include "tools/lib/samples/sample_sizes.h"
#include "tools/lib/samples/samples.h"
#include "tools/lib/samples/test_data.h"

namespace ingot {
namespace {

class Loader {
 public:
  Loader(ModelSource& source, Compilation& compilation, int64_t seed)
      : source_(source), compilation_(compilation), seed_(seed) {}

  DataSets load(const Console& console);

 private:
  const Graph& graph() const { return *model_.graph; }
  void prepare(const Console& console);
  bool lacksState(const DataSet& set) const;
  void addInitialState(DataSet& set) const;
  Shape shapeOfState(const Value* input, size_t output, const DataSet& set) const;
  void requireLiveInput() const;
  Tensors expectedOutputs(std::vector<NamedTensor> outputs) const;

  ModelSource& source_;
  Compilation& compilation_;
  int64_t seed_;
  ImportedModel model_;
  std::vector<Sample> samples_;
  bool areConsecutive_ = false;
};

DataSets Loader::load(const Console& console) {
  TestData data = readTestData(source_.path);
  const std::string folder = std::exchange(source_.path, data.modelPath);
  model_ = compilation_.load(source_, console, data.sets.front().inputs);
  inFile(source_.path, [&] { requireLiveInput(); });
  if (seedInputOf(graph())) {
    console.note(
        "the model draws random numbers, so outputs that depend on them may differ from the test "
        "data; give the model's file to compare with the reference evaluator");
  }
  const std::vector<NamedTensor> first = data.sets.front().inputs;
  for (DataSet& set : data.sets) {
    inFile(joinPath(folder, set.name), [&] {
      llvm::erase_if(set.inputs, [&](const NamedTensor& x) {
        if (llvm::is_contained(model_.unneeded, x.name)) return true;
        if (!llvm::is_contained(model_.frozen, x.name)) return source_.isFrozen(x.name);
        require(llvm::any_of(first,
                             [&](const NamedTensor& y) {
                               return y.name == x.name && y.tensor.identical(x.tensor);
                             }),
                "input ", quote(x.name),
                " is needed at compile time, but differs from the first data set's");
        return true;
      });
      if (samples_.empty()) {
        areConsecutive_ = lacksState(set) || !compilation_.codegen.stream.inputs.empty();
        prepare(console);
      }
      if (areConsecutive_) addInitialState(set);
      compilation_.convertState(set.inputs);
      compilation_.convertState(set.outputs);
      source_.keepLastPositions(set.outputs);
      samples_.push_back(
          {set.name, fitInputs(graph(), set.inputs, seed_), expectedOutputs(set.outputs)});
    });
  }
  return {std::move(model_), std::move(samples_), data.tolerance, areConsecutive_};
}

void Loader::prepare(const Console& console) {
  if (!compilation_.mayChangePorts()) return;
  if (areConsecutive_) return compilation_.prepare(*model_.graph, source_, console);
  console.note("the data sets hold the state, so it keeps the model's layout, and has no rings");
  compilation_.codegen.disabledPasses.emplace_back("rings");
}

bool Loader::lacksState(const DataSet& set) const {
  const std::vector<StatePair>& states = compilation_.codegen.states;
  const auto isState = [&](const NamedTensor& x) {
    return llvm::any_of(states, [&](const StatePair& pair) { return pair.input == x.name; });
  };
  return !states.empty() && llvm::none_of(set.inputs, isState) &&
         set.inputs.size() + states.size() == inputsBesideSeed(graph()).size();
}

// As the calls so far have left it. The set's own inputs give the dimensions that do not grow.
Shape Loader::shapeOfState(const Value* input, size_t output, const DataSet& set) const {
  if (input->type().isFixed() || output == graph().outputs().size()) return input->shape().most();
  if (!samples_.empty()) {
    const Tensors& last = samples_.back().inputs;
    const Type made = outputTypesFor(graph(), last)[output];
    return made.elements() != 0
               ? made.shape
               : last[llvm::find(graph().inputs(), input) - graph().inputs().begin()].shape();
  }
  Shape shape = input->shape();
  for (const auto& [name, tensor] : set.inputs) {
    const auto* other =
        llvm::find_if(graph().inputs(), [&](const Value* x) { return x->name() == name; });
    if (other == graph().inputs().end()) continue;
    for (const auto [open, size] : llvm::zip((*other)->shape(), tensor.shape()))
      std::ranges::replace(shape, open, size);
  }
  return llvm::map_range(shape, std::mem_fn(&Extent::least));
}

// Each tensor of the graph needs a sample, though a stream neither feeds nor compares these.
void Loader::addInitialState(DataSet& set) const {
  const bool hasOutputs = !set.outputs.empty();
  for (const StatePair& pair : compilation_.codegen.states) {
    for (const Value* input : graph().inputs()) {
      if (input->name() != pair.input) continue;
      const size_t output = outputNamed(graph(), pair.output);
      const Type type{input->dtype(), shapeOfState(input, output, set)};
      set.inputs.push_back({pair.input, pair.initial && input->type().isFixed()
                                            ? *pair.initial
                                            : Tensor::filled(type, 0)});
      llvm::erase_if(set.outputs, [&](const NamedTensor& y) { return y.name == pair.output; });
      if (!hasOutputs || output == graph().outputs().size()) continue;
      const Value* next = graph().outputs()[output];
      set.outputs.push_back({pair.output, next->type().isFixed() ? Tensor::filled(next->type(), 0)
                                                                 : set.inputs.back().tensor});
    }
  }
}

// Otherwise the code would only copy out what the compiler has computed.
void Loader::requireLiveInput() const {
  const auto isRead = [](const Value* input) { return !input->users().empty(); };
  if (model_.frozen.empty() || llvm::any_of(inputsBesideSeed(graph()), isRead)) return;
  throw Error(str("the model needs ", join(llvm::map_range(model_.frozen, quote)),
                  " at compile time, and reads no other input, so nothing is left to run"),
              "'ingot compile' names the node that needs it");
}

// Under --outputs, the files serve only if they have all of those.
Tensors Loader::expectedOutputs(std::vector<NamedTensor> outputs) const {
  if (areConsecutive_ && outputs.empty()) return {};
  if (source_.isCut()) {
    const std::vector<std::string>& names = graph().outputNames();
    llvm::erase_if(outputs,
                   [&](const NamedTensor& y) { return !llvm::is_contained(names, y.name); });
    if (outputs.size() + outputCountsOf(graph()).size() < names.size()) return {};
  }
  return compilation_.asFedBack(fitOutputs(graph(), outputs));
}

}  // namespace

DataSets loadDataSets(ModelSource& source, Compilation& compilation, int64_t seed,
                      const Console& console) {
  return Loader(source, compilation, seed).load(console);
}

}  // namespace ingot
