#include "tools/lib/samples/samples.h"

#include <random>

#include "compiler/ir/evaluator.h"
#include "compiler/ops/control.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/random.h"
#include "compiler/ops/reduction.h"
#include "compiler/support/files.h"
#include "tools/lib/samples/npy.h"
#include "tools/lib/samples/sample_sizes.h"

namespace ingot {
namespace {

struct Slot {
  std::string name;
  Type type;
  const Tensor* sample = nullptr;
  int64_t countedAxis = -1;
};

Tensor converted(const Tensor& sample, Type type) {
  const auto fits = [](Extent own, Extent size) { return own == size || !size.isFixed(); };
  require(std::ranges::equal(sample.shape(), type.shape, fits), "it has the shape ",
          bracketed(type.shape), ", but the sample has ", bracketed(sample.shape()));
  return convertedTo(type.dtype, sample);
}

// With zeros up to the capacity, as generated code gives it.
Tensor filledUp(const Tensor& sample, const Slot& slot) {
  const int64_t axis = slot.countedAxis;
  if (axis < 0 || sample.type().rank() != slot.type.rank() ||
      sample.shape()[axis] > slot.type.shape[axis])
    return sample;
  Graph graph;
  Builder b(graph);
  Ints none(slot.type.rank(), 0), after = none;
  after[axis] = slot.type.shape[axis] - sample.shape()[axis];
  return requiredConstant(pad(b, b.constant(sample), none, after, b.scalar(sample.dtype(), 0)));
}

void assign(std::vector<Slot>& slots, ArrayRef<NamedTensor> samples, StringRef noun) {
  std::vector<std::string> names;
  for (const Slot& slot : slots) names.push_back(slot.name);
  if (samples.size() != slots.size()) {
    throw Error(
        str("the model has ", counted(slots.size(), noun), ", but there ",
            samples.size() == 1 ? "is " : "are ", counted(samples.size(), "sample")),
        names.empty() ? "" : str("give one each for ", join(llvm::map_range(names, quote))));
  }
  std::vector<const Tensor*> unnamed;
  for (const NamedTensor& sample : samples) {
    const auto slot = llvm::find_if(slots, [&](const Slot& s) {
      return !s.sample && !sample.name.empty() && s.name == sample.name;
    });
    if (slot == slots.end()) {
      unnamed.push_back(&sample.tensor);
    } else {
      slot->sample = &sample.tensor;
    }
  }
  auto next = unnamed.begin();
  for (Slot& slot : slots) {
    if (!slot.sample) slot.sample = *next++;
  }
}

Tensors fit(std::vector<Slot>& slots, ArrayRef<NamedTensor> samples, StringRef noun) {
  assign(slots, samples, noun);
  Problems problems;
  Tensors tensors;
  for (const Slot& slot : slots) {
    try {
      tensors.push_back(converted(filledUp(*slot.sample, slot), slot.type));
    } catch (const Error& error) {
      problems.add(str(noun, " ", quote(slot.name)), error);
    }
  }
  problems.throwIfAny();
  return tensors;
}

Tensors withSeed(const Graph& graph, Tensors inputs, uint64_t seed) {
  if (const Value* input = seedInputOf(graph)) {
    inputs.push_back(Tensor::fromInts(input->type(), static_cast<int64_t>(seed)));
  }
  return inputs;
}

// The standard's distributions differ between libraries; its engines do not.
double draw(std::mt19937_64& engine, DType dtype) {
  if (isFloat(dtype)) return static_cast<double>(engine() >> 40) * 0x1p-23 - 1;
  if (!isInt(dtype) || bitsOf(dtype) > 8) return static_cast<double>(engine() >> 63);
  return static_cast<double>(lowestOf(dtype) +
                             static_cast<int64_t>(engine() >> (64 - bitsOf(dtype))));
}

// A decoder takes the length of its cache from the sum of such an input.
bool isCountedMask(const Value* input) {
  const Op* user = input->soleUser();
  return isInt(input->dtype()) && bitsOf(input->dtype()) >= 32 && user && user->is(ops::Reduce) &&
         user->get(attr::kind) == "sum";
}

}  // namespace

Tensor convertedTo(DType dtype, const Tensor& sample) {
  const Type type{dtype, sample.shape()};
  if (sample.dtype() == dtype) return sample;
  const std::vector<double> values = sample.doubles();
  Tensor result = isFloat(sample.dtype()) ? Tensor::fromDoubles(type, values)
                                          : Tensor::fromInts(type, sample.ints());
  require(isFloat(dtype) || result.doubles() == values, "it is ", dtype,
          ", which cannot hold the sample's ", sample.dtype(), " values");
  return result;
}

bool isSampleFile(StringRef text) {
  return text.ends_with_insensitive(".npy") || text.ends_with_insensitive(".pb");
}

NamedTensor readSample(StringRef path) {
  const auto file = readFile(path);
  if (!isNpy(file->getBuffer()) && path.ends_with_insensitive(".pb")) return readTensorProto(path);
  if (!isNpy(file->getBuffer())) {
    throw Error(str(quote(path), " is neither a .npy file nor an ONNX tensor (.pb)"),
                "write one array with numpy.save");
  }
  try {
    return {"", parseNpy(file->getBuffer())};
  } catch (const Error& error) {
    throw error.at(quote(path));
  }
}

Tensors fitInputs(const Graph& graph, ArrayRef<NamedTensor> samples, uint64_t seed) {
  std::vector<Slot> slots;
  for (const Value* input : inputsBesideSeed(graph))
    slots.push_back({input->name(), input->type()});
  Tensors inputs = withSeed(graph, fit(slots, samples, "input"), seed);
  sizesOf(graph, inputs);
  return inputs;
}

Tensors fitOutputs(const Graph& graph, ArrayRef<NamedTensor> samples) {
  std::vector<Slot> slots;
  for (const Value* output : graph.outputs()) {
    slots.push_back({outputName(graph, slots.size()), output->type()});
  }
  const std::vector<OutputCount> counts = outputCountsOf(graph);
  for (const OutputCount& count : counts) slots[count.output].countedAxis = count.axis;
  slots.resize(slots.size() - counts.size());
  Tensors outputs = fit(slots, samples, "output");
  for (const OutputCount& count : counts) {
    outputs.push_back(Tensor::fromInts({DType::I64, {}},
                                       int64_t{slots[count.output].sample->shape()[count.axis]}));
  }
  return outputs;
}

Tensors validParts(const Graph& graph, Tensors outputs) {
  const std::vector<OutputCount> counts = outputCountsOf(graph);
  for (const OutputCount& count : counts) {
    Tensor& output = outputs[count.output];
    Shape shape = output.shape();
    shape[count.axis] = std::clamp<int64_t>(outputs[count.position].intAt(0), 0, shape[count.axis]);
    output = takeStrided(output, shape, stridesOf(output.shape()));
  }
  outputs.resize(outputs.size() - counts.size());
  return outputs;
}

Tensors seededInputs(const Graph& graph, uint64_t seed, const SizeValues& sizes) {
  std::mt19937_64 engine(seed);
  Tensors inputs;
  for (const Value* input : inputsBesideSeed(graph)) {
    std::vector<double> values(sizes.of(input->elements()), 1);
    if (!isCountedMask(input)) {
      for (double& value : values) value = draw(engine, input->dtype());
    }
    inputs.push_back(Tensor::fromDoubles(sizes.of(input->type()), values));
  }
  return withSeed(graph, std::move(inputs), seed);
}

std::string outputName(const Graph& graph, size_t index) {
  const std::vector<std::string>& names = graph.outputNames();
  return index < names.size() && !names[index].empty() ? names[index] : str("output_", index);
}

std::string elementText(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::U64) return str(static_cast<uint64_t>(tensor.intAt(index)));
  if (!isFloat(tensor.dtype())) return str(tensor.intAt(index));
  const double value = tensor.doubleAt(index);
  return tensor.dtype() == DType::F64 ? shortest(value) : shortest(static_cast<float>(value));
}

}  // namespace ingot
