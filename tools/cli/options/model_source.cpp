#include "tools/cli/options/model_source.h"

#include <llvm/ADT/StringExtras.h>

#include <cmath>

#include "compiler/ir/evaluator.h"
#include "compiler/ir/text.h"
#include "compiler/ir/verifier.h"
#include "compiler/ops/camera.h"
#include "compiler/support/files.h"
#include "compiler/target/spellings.h"
#include "passes/decoder_boundary.h"
#include "tools/lib/samples/samples.h"

namespace ingot {
namespace {

constexpr StringRef kRoundings[] = {"onnx", "tflite", "tflite-micro"};

template <class Bindings>
bool binds(const Bindings& bindings, StringRef name) {
  return llvm::is_contained(llvm::make_first_range(bindings), name);
}

template <class Bindings, class Parse>
Option::Take binding(Bindings& bindings, const char* example, Parse parse) {
  return [&bindings, example, parse](StringRef text) {
    const auto [name, value] = parseBinding(text, example);
    require(!binds(bindings, name), quote(name), " is given twice");
    bindings.emplace_back(name.str(), parse(value));
  };
}

Option::Take nameList(std::vector<std::string>& names) {
  return [&names](StringRef list) {
    for (StringRef name : llvm::split(list, ',')) {
      name = name.trim();
      require(!name.empty(), "a name is missing in ", quote(list));
      require(!llvm::is_contained(names, name), quote(name), " is given twice");
      names.push_back(name.str());
    }
  };
}

std::vector<double> parseNumbers(StringRef list) {
  std::vector<double> numbers;
  for (const StringRef word : llvm::split(list, ',')) {
    double& number = numbers.emplace_back();
    require(!word.trim().getAsDouble(number) && std::isfinite(number), quote(word),
            " is not a number");
  }
  return numbers;
}

Normalization parseNormalization(StringRef text) {
  const auto [mean, deviation] = text.split('/');
  require(!deviation.empty(), "write MEAN/DEVIATION, as in 127.5/127.5 or 124,116,104/58,57,57");
  const Normalization parsed{parseNumbers(mean), parseNumbers(deviation)};
  require(!llvm::is_contained(parsed.deviation, 0.0), "a deviation cannot be 0");
  const size_t fewer = std::min(parsed.mean.size(), parsed.deviation.size());
  require(fewer == 1 || fewer == parsed.channels(), "give as many means as deviations, or one");
  return parsed;
}

std::pair<std::string, Extent> parseDimension(StringRef text) {
  const auto [name, size] = parseBinding(text, "batch=1 or length=1..64");
  if (!size.contains("..")) return {name.str(), parseCount(size)};
  const auto [least, most] = size.split("..");
  const Symbol symbol{asSymbolName(name), parseCount(least), parseCount(most)};
  require(symbol.least <= symbol.most && symbol.most <= kMaxElements, quote(size),
          " is not a range from a least to a greatest size");
  return {name.str(), symbol.least == symbol.most ? Extent(symbol.most) : Extent(symbol)};
}

void declareBoundary(Options& options, Boundary& boundary) {
  options.value("--channels-last", "INPUT", "Take this input with its axis 1 moved to the end",
                into(boundary.channelsLast), Count::Any);
  options.toggle("--integer-io", "Take and give integers where the model quantizes at its edge",
                 boundary.integers);
  options.value("--uint8-image", "INPUT=MEAN/DEVIATION",
                "Take this input as bytes; the model gets (byte - MEAN) / DEVIATION",
                binding(boundary.images, "images=127.5/127.5", parseNormalization), Count::Any);
  options.value(
      "--pixel-format", "INPUT=FORMAT",
      "Take this image's pixels as rgb565, rgb565be, yuyv or uyvy",
      binding(boundary.formats, "image=rgb565",
              [](StringRef text) { return kPixelFormats[parseChoice(text, kPixelFormats)].str(); }),
      Count::Any);
  options.value("--by-rows", "INPUT", "Ask the caller for this image a row at a time",
                into(boundary.byRows));
  options.value("--last-position", "OUTPUT",
                "Give only the last row of this output, as of a prompt's logits",
                into(boundary.lastPosition), Count::Any);
}

}  // namespace

void ModelSource::declare(Options& options, std::string argument, std::string help) {
  options.argument(std::move(argument), std::move(help), into(path), Count::Required);
  options.value("--shape", "INPUT=SHAPE", "Fix an input's shape, as in images=1x3x224x224",
                binding(options_.shapes, "images=1x3x224x224", parseShape), Count::Any);
  options.value(
      "--dim", "NAME=SIZE|MIN..MAX",
      "Fix a symbolic dimension wherever it appears, or leave it open within a range",
      [this](StringRef text) { addDimension(options_.dims, text); }, Count::Any);
  options.value(
      "--const", "INPUT=VALUE", "Freeze an input at a number, a list, or a .npy or .pb file",
      binding(options_.constants, "rate=16000", [](StringRef text) { return text.str(); }),
      Count::Any);
  options.value("--outputs", "NAME,...",
                "Give these tensors, inner ones too, and keep only what they need",
                nameList(options_.outputs), Count::Any);
  options.value(
      "--capacity", "[NAME=]N",
      "The most that a size which depends on data may be: any, or that of one node or tensor",
      [this](StringRef text) {
        const auto [name, size] =
            text.contains('=') ? parseBinding(text, "boxes=100") : std::pair(StringRef(), text);
        const int64_t capacity = std::min(parseCount(size), kMaxElements);
        if (name.empty()) {
          options_.capacity = capacity;
        } else {
          options_.capacities.emplace_back(name, capacity);
        }
      },
      Count::Any);
  options.value("--resize-lengths", "fractional|rounded",
                "Resize by scales as the standard does, or as PyTorch and ONNX Runtime do",
                [this](StringRef text) {
                  options_.roundsResizeLengths = parseChoice(text, {"fractional", "rounded"}) == 1;
                });
  options.value("--signature", "NAME", "Which entry point of a TensorFlow Lite model to take",
                into(options_.signature));
  options.value("--rounding", "onnx|tflite|tflite-micro",
                "Whose integer arithmetic a quantized model gets (default: that of its format)",
                [this](StringRef text) {
                  options_.arithmetic = static_cast<Arithmetic>(parseChoice(text, kRoundings));
                });
  options.value("--extern-op", "DOMAIN.OP", "Make this operator a call to a C function of yours",
                into(options_.externOps), Count::Any);
  options.toggle("--follow-links", "Read external data through links that leave the model's folder",
                 options_.followLinks);
  options.value("--packing", "1|2",
                "How layers are formed and their weights stored; 1 is release 0.1.0's (default: 2)",
                [this](StringRef text) {
                  packing_ = static_cast<Packing>(parseChoice(text, {"1", "2"}) + 1);
                });
  declareBoundary(options, boundary_);
}

std::string ModelSource::optionsText() const {
  std::string text;
  const auto add = [&](const auto&... option) { text += str(" --", option...); };
  const auto list = [](ArrayRef<double> numbers) {
    return join(llvm::map_range(numbers, [](double x) { return shortest(x); }), ",");
  };
  for (const auto& [input, shape] : options_.shapes) add("shape=", input, "=", join(shape, "x"));
  for (const auto& [name, size] : options_.dims)
    add("dim=", name, "=", size.least(), size.isFixed() ? "" : str("..", size.most()));
  for (const auto& [input, value] : options_.constants) {
    const std::string& given = std::get<std::string>(value);
    add("const=", input, "=", isSampleFile(given) ? "FILE" : given);
  }
  if (isCut()) add("outputs=", join(options_.outputs, ","));
  if (options_.capacity != kMaxElements) add("capacity=", options_.capacity);
  for (const auto& [name, size] : options_.capacities) add("capacity=", name, "=", size);
  if (const auto rounds = options_.roundsResizeLengths)
    add("resize-lengths=", *rounds ? "rounded" : "fractional");
  if (!options_.signature.empty()) add("signature=", options_.signature);
  if (const auto rounding = options_.arithmetic)
    add("rounding=", kRoundings[static_cast<int>(*rounding)]);
  for (const std::string& op : options_.externOps) add("extern-op=", op);
  for (const std::string& input : boundary_.channelsLast) add("channels-last=", input);
  for (const auto& [input, image] : boundary_.images)
    add("uint8-image=", input, "=", list(image.mean), "/", list(image.deviation));
  for (const auto& [input, format] : boundary_.formats) add("pixel-format=", input, "=", format);
  if (!boundary_.byRows.empty()) add("by-rows=", boundary_.byRows);
  if (boundary_.integers) add("integer-io");
  if (boundary_.opaqueState) add("opaque-state");
  if (boundary_.halfCache) add("half-cache");
  for (const std::string& output : boundary_.lastPosition) add("last-position=", output);
  return text;
}

void ModelSource::adoptPacking(Packing stored) {
  if (packing_.value_or(stored) != stored) {
    throw Error(str("these weights have packing ", static_cast<int>(stored)),
                "leave out --packing");
  }
  packing_ = stored;
}

void ModelSource::keepLastPositions(std::vector<NamedTensor>& outputs) const {
  for (auto& [name, tensor] : outputs) {
    if (!llvm::is_contained(boundary_.lastPosition, name)) continue;
    Graph graph;
    Builder b(graph);
    tensor = requiredConstant(lastPositionOf(b, b.constant(tensor), name));
  }
}

bool ModelSource::isFrozen(StringRef input) const { return binds(options_.constants, input); }

void ModelSource::keepForState(const std::string& output, const std::string& input) {
  boundary_.states.emplace_back(output, input);
  options_.stateOutputs.push_back(output);
  if (isCut() && !llvm::is_contained(options_.outputs, output)) options_.outputs.push_back(output);
}

ModelPorts ModelSource::ports() const {
  if (!isIr()) return readPorts(formatOf(path), path, options_);
  const ImportedModel model = loadIr();
  ModelPorts ports;
  for (const Value* input : model.graph->inputs()) ports.inputs.push_back({input->name()});
  for (const std::string& name : model.graph->outputNames()) ports.outputs.push_back({name});
  return ports;
}

void ModelSource::nameByPosition(std::vector<NamedTensor>& samples) const {
  const auto isUnnamed = [](const NamedTensor& sample) { return sample.name.empty(); };
  if (llvm::none_of(samples, isUnnamed)) return;
  std::vector<ModelPort> free = readPorts(formatOf(path), path, options_).inputs;
  llvm::erase_if(free, [&](const ModelPort& port) {
    return isFrozen(port.name) ||
           llvm::any_of(samples, [&](const NamedTensor& x) { return x.name == port.name; });
  });
  if (free.size() != llvm::count_if(samples, isUnnamed)) return;
  for (auto [sample, port] : llvm::zip(llvm::make_filter_range(samples, isUnnamed), free))
    sample.name = port.name;
}

ImportedModel ModelSource::load(const Console& console, ArrayRef<NamedTensor> samples) const {
  const Progress progress(console, "reading the model");
  ImportedModel model = read(console, samples);
  if (boundary_.changesNothing()) return model;
  Boundary boundary = boundary_;
  for (const OwnState& state : model.states)
    boundary.states.emplace_back(state.output, state.input);
  Remarks remarks;
  model.graph = inFile(path, [&] { return withBoundary(*model.graph, boundary, remarks); });
  console.flush(remarks);
  return model;
}

ImportedModel ModelSource::read(const Console& console, ArrayRef<NamedTensor> samples) const {
  if (isIr()) return loadIr();
  ImportOptions shaped = options_;
  for (const auto& [name, tensor] : samples) {
    if (!name.empty() && !isFrozen(name)) shaped.samples.emplace_back(name, tensor);
  }
  if (shaped.samples.empty()) return loadModel(options_, console);
  try {
    return loadModel(shaped, console);
  } catch (const FileError& withSamples) {
    // Samples may have other names than the inputs, or wrong shapes. Fitting them to the inputs
    // deals with both, so a model that needs nothing from them goes on.
    try {
      return loadModel(options_, console);
    } catch (const FileError&) {
      throw withSamples;
    }
  }
}

ImportedModel ModelSource::loadModel(ImportOptions options, const Console& console) const {
  options.packing = packing();
  if (options.packing == Packing::V1 &&
      options.arithmetic.value_or(formatOf(path).arithmetic) != Arithmetic::Onnx)
    throw UsageError(Error("TensorFlow Lite's rounding needs packing 2"));
  std::vector<std::string> constantFiles;
  for (auto& [name, value] : options.constants) {
    const std::string text = std::get<std::string>(value);
    if (!isSampleFile(text)) continue;
    value = readSample(text).tensor;
    constantFiles.push_back(text);
  }
  Remarks remarks;
  ImportedModel model =
      inFile(path, [&] { return importModel(formatOf(path), path, options, remarks); });
  if (!model.frozen.empty()) {
    remarks.notes.push_back(
        "frozen at the sample's values, which the model needs at compile time: " +
        join(llvm::map_range(model.frozen, quote)));
  }
  console.flush(remarks);
  llvm::append_range(model.files, constantFiles);
  return model;
}

ImportedModel ModelSource::loadIr() const {
  if (!options_.shapes.empty() || !options_.dims.empty() || !options_.constants.empty()) {
    throw UsageError(Error("--shape, --dim and --const do not apply to IR text",
                           "shapes in IR text are already fixed: edit the file instead"));
  }
  if (options_.arithmetic || !options_.signature.empty() || options_.roundsResizeLengths) {
    throw UsageError(Error("--rounding, --signature and --resize-lengths do not apply to IR text",
                           "give them to the command that writes it"));
  }
  if (isCut()) {
    throw UsageError(
        Error("--outputs does not apply to IR text", "edit the file's return instead"));
  }
  return inFile(path, [&] {
    ImportedModel model{parseGraph(readText(path), path), {path}};
    verify(*model.graph);
    return model;
  });
}

void addDimension(std::vector<std::pair<std::string, Extent>>& dims, StringRef text) {
  const auto [name, size] = parseDimension(text);
  for (const auto& [other, its] : dims) {
    require(other != name, quote(name), " is given twice");
    require(
        size.isFixed() || its.isFixed() || !StringRef(size.text()).equals_insensitive(its.text()),
        quote(name), " and ", quote(other), " would have the same name in the header");
  }
  dims.emplace_back(name, size);
}

}  // namespace ingot
