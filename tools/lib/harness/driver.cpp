#include "tools/lib/harness/driver.h"

#include <llvm/Support/Endian.h>

#include "compiler/ops/indexing.h"
#include "compiler/ops/sizes.h"
#include "tools/lib/harness/process.h"
#include "tools/lib/samples/sample_sizes.h"

namespace ingot {
namespace {

// The driver's fixed part. It reads the number of samples and those. It writes 64-bit numbers and
// raw tensors: for each sample any layers' results after their numbers, -1, the status and the
// outputs, then for each round the calls and their ticks, and the same per layer.
constexpr StringRef kDriver = R"(
static void put(uint64_t number) { harness_write(&number, sizeof number); }
static void dirty(void* data, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i) static_cast<volatile unsigned char*>(data)[i] = kDirt;
}

static bool timingLayers;
static uint64_t layerStart, layerTicks[kLayers + 1];
void harness_layer_begin() {
  if (timingLayers) layerStart = harness_clock();
}
void harness_layer_end(int index) {
  if (timingLayers) layerTicks[index] += harness_clock() - layerStart;
  for (const Traced* t = traced; t->layer >= 0; ++t) {
    if (t->layer != index) continue;
    if (t == traced || t[-1].layer != index) put(static_cast<uint64_t>(index));
    harness_write(t->data, t->bytes);
  }
}

static void timeCalls(uint64_t calls) {
  const uint64_t start = harness_clock();
  for (uint64_t i = 0; i < calls; ++i) callAgain();
  const uint64_t ticks = harness_clock() - start;
  put(calls);
  put(ticks);
}

static void measure() {
  uint64_t calls = 0;
  const uint64_t start = harness_clock();
  while (harness_clock() - start + 1 <= kTicksPerRound && callAgain() == 0) ++calls;
  if (calls == 0) calls = 1;
  for (int round = 0; round < kRounds; ++round) {
    timeCalls(calls);
    for (uint64_t& ticks : layerTicks) ticks = 0;
    timingLayers = true;
    for (uint64_t i = 0; i < calls; ++i) callAgain();
    timingLayers = false;
    for (int layer = 0; layer < kLayers; ++layer) put(layerTicks[layer]);
  }
}

int harness_main() {
  const int failure = setUp();
  uint64_t samples = 0;
  for (harness_read(&samples, sizeof samples); samples > 0; --samples) {
    dirty(arena, sizeof arena);
    for (const Buffer* b = outputs; b->data; ++b) {
      if (!b->isState) dirty(b->data, b->bytes);
    }
    for (const Buffer* b = inputs; b->data; ++b) {
      if (!kIsStream || !b->isState) harness_read(b->data, b->bytes);
    }
    const int status = failure ? failure : harness_call(call);
    put(~uint64_t{0});
    put(static_cast<uint64_t>(status));
    for (const Buffer* b = outputs; b->data; ++b) harness_write(b->data, b->bytes);
  }
  if (kRounds > 0) measure();
  return 0;
}
)";

constexpr StringRef kDeclarations = R"(#include <stddef.h>
#include <stdint.h>

void harness_read(void* data, size_t bytes);
void harness_write(const void* data, size_t bytes);
uint64_t harness_clock();
int harness_call(int (*call)());

struct Buffer {
  void* data;
  size_t bytes;
  bool isState = false;
  template <class T>
  operator T*() const { return static_cast<T*>(data); }
};

struct Traced {
  int layer;
  const unsigned char* data;
  size_t bytes;
};
)";

constexpr StringRef kBlob =
    R"cpp(extern "C" const unsigned char harness_blob[];
          __asm__(
              ".pushsection .rodata.blob, \"a\"\n.balign 64\n.globl harness_blob\nharness_blob:\n"
              ".incbin \"" __FILE__ ".bin\"\n.popsection");
    )cpp";

// The elements from a result's first to its last, with whatever lies between them.
Type spanOf(const LayerResult& result) {
  int64_t span = 1;
  for (const auto [size, stride] : llvm::zip(result.value->shape().most(), result.strides)) {
    span += (size - 1) * stride;
  }
  return {result.value->dtype(), {result.value->elements() == 0 ? 0 : span}};
}

void printTraced(llvm::raw_ostream& out, ArrayRef<LayerSummary> layers) {
  out << "static const Traced traced[] = {";
  for (const auto& [index, layer] : llvm::enumerate(layers)) {
    for (const LayerResult& result : layer.results) {
      out << '{' << index << ", " << (result.output ? str("outputs", *result.output) : "arena")
          << " + " << result.offset << ", " << spanOf(result).bytes() << "},\n";
    }
  }
  out << "{-1, nullptr, 0}};\n";
}

std::string placeOf(const StateSlot* slot) { return slot ? str("state + ", slot->offset) : ""; }

// Declares a buffer for each tensor that has no place in the context, and a list of them all, and
// adds them to the call's arguments.
void printBuffers(llvm::raw_ostream& out, StringRef list, ArrayRef<Type> types,
                  llvm::function_ref<std::string(size_t)> placeOf, ArrayRef<int64_t> arenaOffsets,
                  std::string& arguments, std::string entries = "") {
  for (const auto& [k, type] : llvm::enumerate(types)) {
    if (const std::string place = placeOf(k); !place.empty()) {
      entries += str("{", place, ", ", type.bytes(),
                     StringRef(place).starts_with("state") ? ", true" : "", "}, ");
      continue;
    }
    if (!arenaOffsets.empty()) {
      entries += str("{arena + ", arenaOffsets[k], ", ", type.bytes(), "}, ");
      continue;
    }
    out << "alignas(64) static unsigned char " << list << k << '['
        << std::max<int64_t>(type.bytes(), 1) << "];\n";
    entries += str('{', list, k, ", ", type.bytes(), "}, ");
    arguments += str(", Buffer{", list, k, ", 0}");
  }
  out << "static const Buffer " << list << "[] = {" << entries << "{nullptr, 0}};\n";
}

// The dimensions are read before the inputs.
std::string dimensionBuffers(const GeneratedCode& code) {
  std::string entries;
  for (const OpenDimension& dimension : code.dimensions) {
    entries += str("{&context.dims.", dimension.member, ", 8, ",
                   code.state.growth.contains(dimension.symbol) ? "true" : "false", "}, ");
  }
  return entries;
}

std::string driverSource(const GeneratedCode& code, const Signature& signature, const Clock& clock,
                         Measure measure) {
  std::string source, arguments;
  llvm::raw_string_ostream out(source);
  out << "#include \"" << code.files.front().path << "\"\n" << kDeclarations << '\n';
  out << "constexpr int kRounds = " << clock.rounds
      << ", kLayers = " << (clock.rounds > 0 ? code.layers.size() : 0)
      << ";\n"
      // What lies past an open size is then NaN, which shows wherever it leaks.
      << "constexpr unsigned char kDirt = "
      << (code.macsBySize.isFixed() && code.dimensions.empty() ? "0xA5" : "0xFF") << ";\n"
      << "constexpr bool kIsStream = " << (signature.isStream ? "true" : "false") << ";\n"
      << "constexpr uint64_t kTicksPerRound = " << clock.ticksPerRound << ";\n";
  out << "alignas(" << StringRef(code.symbol).upper() << "_ARENA_ALIGN) static unsigned char arena["
      << std::max<int64_t>(code.arenaBytes, 1) << "];\n";
  const bool hasState = !code.state.slots.empty();
  if (hasState) out << "alignas(64) static unsigned char state[" << code.state.bytes + 1 << "];\n";
  if (code.runTakesContext) {
    out << "static " << code.symbol << "_context context;\n";
    arguments = ", &context";
  }
  printBuffers(
      out, "inputs", signature.inputs,
      [&](size_t k) {
        return k == code.state.seed ? "&context.seed" : placeOf(code.state.ofInput(k));
      },
      code.inputOffsets, arguments, dimensionBuffers(code));
  printBuffers(
      out, "outputs", signature.outputs, [&](size_t k) { return placeOf(code.state.ofOutput(k)); },
      code.outputOffsets, arguments);
  if (!code.blobFile.empty()) out << kBlob;
  out << "static int call() {\n  return " << code.symbol << "_run(arena" << arguments << ");\n}\n";
  out << "static int callAgain() {\n";
  for (const OpenDimension& dimension : code.dimensions)
    out << "  context.dims." << dimension.member << " = "
        << signature.sizes.back().of(Extent(*dimension.symbol)) << ";\n";
  out << "  return call();\n}\n";
  out << "static int setUp() {\n"
      << (hasState ? "  context.state = state;\n" : "")
      << (code.blobFile.empty() ? "" : "  context.weights = harness_blob;\n")
      << (signature.isStream ? str("  ", code.symbol, "_reset(&context);\n") : "") << "  return "
      << (code.needsSetUp ? code.symbol + "_setup(&context)" : "0") << ";\n}\n";
  printTraced(out, ArrayRef(code.layers).take_front(measure == Measure::LayerResults ? -1 : 0));
  out << kDriver;
  return source;
}

std::string hookedSource(const GeneratedCode& code, StringRef path) {
  const std::string prefix = StringRef(code.symbol).upper();
  return str("void harness_layer_begin();\nvoid harness_layer_end(int index);\n",  //
             "#define ", prefix, "_LAYER_BEGIN(index) harness_layer_begin()\n",    //
             "#define ", prefix, "_LAYER_END(index, arena) harness_layer_end(index)\n",
             "#include \"", path, "\"\n");
}

// Each buffer is read whole, whatever the sample's sizes.
std::string inputOf(const GeneratedCode& code, const Signature& signature, ArrayRef<Tensor> sample,
                    const SizeValues& sizes) {
  std::string input;
  for (const OpenDimension& dimension : code.dimensions) {
    if (signature.isStream && code.state.growth.contains(dimension.symbol)) continue;
    llvm::append_range(
        input, Tensor::fromInts({DType::I64, {}}, sizes.of(Extent(*dimension.symbol))).bytes());
  }
  for (const auto& [k, x] : llvm::enumerate(sample)) {
    const StateSlot* slot = code.state.ofInput(k);
    if (slot && signature.isStream) continue;
    const Tensor laidOut = slot ? enlarged(x, slot->room.shape) : x;
    input.append(laidOut.bytes().begin(), laidOut.bytes().end());
    input.append(signature.inputs[k].bytes() - laidOut.type().bytes(), static_cast<char>(0xFF));
  }
  return input;
}

std::string inputOf(const GeneratedCode& code, const Signature& signature,
                    ArrayRef<Tensors> samples) {
  std::string input;
  llvm::append_range(input, Tensor::fromInts({DType::I64, {}}, std::ssize(samples)).bytes());
  for (const auto [sample, sizes] : llvm::zip_equal(samples, signature.sizes))
    input += inputOf(code, signature, sample, sizes);
  return input;
}

Program programFor(const GeneratedCode& code, const Signature& signature, const Clock& clock,
                   Measure measure) {
  Program program{code.files, {}, ""};
  const auto addSource = [&](const std::string& path, const std::string& text) {
    program.files.push_back(sourceFile(path, text, /*mark=*/"harness_layer_begin()"));
    program.sources.push_back(path);
  };
  addSource("driver.cpp", driverSource(code, signature, clock, measure));
  for (const OutputFile& file : code.files) {
    if (file.path == code.blobFile) program.files.push_back({"driver.cpp.bin", file.write});
    if (!StringRef(file.path).ends_with(".cpp")) continue;
    if (measure != Measure::Nothing) {
      addSource("hooked_" + file.path, hookedSource(code, file.path));
    } else {
      program.sources.push_back(file.path);
    }
  }
  if (measure == Measure::Nothing) program.entry = code.symbol + "_run";
  program.bufferBytes = code.arenaBytes + code.state.bytes;
  for (const PortSummary& port : code.ports) {
    if (!port.stateOffset && code.outputOffsets.empty()) {
      program.bufferBytes += port.room.bytes();
    }
  }
  return program;
}

class Reader {
 public:
  explicit Reader(StringRef output) : rest_(output) {}

  int64_t number() { return static_cast<int64_t>(llvm::support::endian::read64le(take(8).data())); }
  Tensor tensor(const Type& type) {
    const StringRef bytes = take(type.bytes());
    return {type, std::vector<char>(bytes.begin(), bytes.end())};
  }

 private:
  StringRef take(size_t bytes) {
    require(bytes <= rest_.size(), "the generated code stopped before it had written its results");
    return std::exchange(rest_, rest_.drop_front(bytes)).take_front(bytes);
  }

  StringRef rest_;
};

void readMeasurements(Reader& reader, const Clock& clock, size_t layers, Execution& execution) {
  std::vector<double> totals;
  std::vector<std::vector<double>> perLayer(layers);
  for (int round = 0; round < clock.rounds; ++round) {
    const auto calls = static_cast<double>(reader.number());
    totals.push_back(reader.number() / calls);
    for (std::vector<double>& ticks : perLayer) ticks.push_back(reader.number() / calls);
  }
  const auto summarize = [&](std::vector<double>& rounds) {
    llvm::sort(rounds);
    return rounds[clock.takesLeast ? 0 : rounds.size() / 2];
  };
  execution.ticks = summarize(totals);
  for (std::vector<double>& ticks : perLayer) execution.layerTicks.push_back(summarize(ticks));
}

}  // namespace

Signature Signature::of(const Graph& graph, ArrayRef<Tensors> samples) {
  Signature signature;
  for (const Value* input : graph.inputs()) signature.inputs.push_back(input->type().most());
  for (const Value* output : graph.outputs()) signature.outputs.push_back(output->type().most());
  for (const Tensors& inputs : samples) {
    signature.sizes.push_back(sizesOf(graph, inputs));
    signature.outputsOfSamples.push_back(outputTypesFor(graph, inputs));
  }
  return signature;
}

Harness::Harness(Machine& machine, const GeneratedCode& code, Signature signature,
                 ArrayRef<Tensors> samples, Measure measure, std::optional<Clock> clock)
    : machine_(machine),
      code_(code),
      signature_(std::move(signature)),
      clock_(clock.value_or(machine.clock())) {
  for (const StateSlot& slot : code.state.slots)
    signature_.inputs[slot.input] = signature_.outputs[slot.output] = slot.room;
  if (measure != Measure::Layers) clock_.rounds = 0;
  if (clock_.rounds > 0 && clock_.unit == Clock::Unit::None) {
    throw Error(
        "this target runs under an emulator that neither keeps time nor counts instructions",
        "run ingot bench on a machine of that kind");
  }
  program_ = programFor(code, signature_, clock_, measure);
  program_.input = inputOf(code, signature_, samples);
  machine.build(program_);
}

Execution Harness::runOn(const Graph& graph, ArrayRef<Tensors> samples) {
  Signature theirs = Signature::of(graph, samples);
  signature_.sizes = std::move(theirs.sizes);
  signature_.outputsOfSamples = std::move(theirs.outputsOfSamples);
  program_.input = inputOf(code_, signature_, samples);
  return run();
}

Execution Harness::run() const {
  const ProgramResult result = machine_.run(program_);
  Execution execution{{}, result.figures, clock_.unit};
  Reader reader(result.output);
  for (size_t i = 0; i < signature_.sizes.size(); ++i) {
    Outcome& outcome = execution.outcomes.emplace_back();
    for (int64_t layer = reader.number(); layer >= 0; layer = reader.number()) {
      require(layer < std::ssize(code_.layers), "the generated code overwrote the harness's data");
      outcome.layers[layer].clear();
      for (const LayerResult& place : code_.layers[layer].results) {
        outcome.layers[layer].push_back(
            takeStrided(reader.tensor(spanOf(place)), place.value->shape().most(), place.strides));
      }
    }
    outcome.status = static_cast<int>(reader.number());
    for (const auto [k, room, type] :
         llvm::enumerate(signature_.outputs, signature_.outputsOfSamples[i])) {
      const Tensor all = reader.tensor(room);
      outcome.outputs.push_back(takeStrided(
          all, type.shape, stridesOf(code_.state.ofOutput(k) ? room.shape : type.shape)));
    }
  }
  if (clock_.rounds > 0) readMeasurements(reader, clock_, code_.layers.size(), execution);
  return execution;
}

}  // namespace ingot
