#include "tools/lib/harness/driver.h"

#include <llvm/Support/Endian.h>

#include "codegen/write/runtime.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/sizes.h"
#include "tools/lib/harness/process.h"
#include "tools/lib/samples/sample_sizes.h"

namespace ingot {
namespace {

// The driver's fixed part. It reads whether to trace layers, each sample after a 1, a 0, and a
// Clock's rounds and ticks. It writes 64-bit numbers and
// raw tensors: for each sample any layers' results after their numbers, -1, the status and the
// outputs, then for each round the calls and their ticks, and the same per layer.
constexpr StringRef kDriver = R"(
static void put(uint64_t number) { harness_write(&number, sizeof number); }
static void dirty(void* data, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i) static_cast<volatile unsigned char*>(data)[i] = kDirt;
}

static uint64_t get() {
  uint64_t number;
  harness_read(&number, sizeof number);
  return number;
}

static bool timingLayers, tracingLayers;
static uint64_t layerStart, layerTicks[kLayers + 1];
void harness_layer_begin() {
  if (timingLayers) layerStart = harness_clock();
}
void harness_layer_end(int index) {
  if (timingLayers) layerTicks[index] += harness_clock() - layerStart;
  for (const Traced* t = traced; tracingLayers && t->layer >= 0; ++t) {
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
  const uint64_t rounds = get(), ticksPerRound = get();
  uint64_t calls = 0;
  const uint64_t start = harness_clock();
  while (rounds > 0 && harness_clock() - start < ticksPerRound && callAgain() == 0) ++calls;
  if (calls == 0) calls = 1;
  for (uint64_t round = 0; round < rounds; ++round) {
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
  for (tracingLayers = get() != 0; get() != 0;) {
    dirty(arena, sizeof arena);
    for (const Buffer* b = outputs; b->data; ++b) {
      if (!b->isState) dirty(b->data, b->bytes);
    }
    for (const Buffer* b = inputs; b->data; ++b) {
      if (!kAreConsecutive || !b->isState) harness_read(b->data, b->bytes);
    }
    keepSizes();
    const int status = failure ? failure : harness_call(call);
    put(~uint64_t{0});
    put(static_cast<uint64_t>(status));
    for (const Buffer* b = outputs; b->data; ++b) harness_write(b->data, b->bytes);
  }
  measure();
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

constexpr StringRef kBlob = R"(#include "include_binary.h"
extern "C" const unsigned char harness_blob[];
INGOT_INCLUDE_BINARY(INGOT_CONSTANTS("blob"), "harness_blob", "64", INGOT_BINARY_BESIDE_SOURCE);
)";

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

std::string driverSource(const GeneratedCode& code, const CallTypes& types) {
  std::string source, arguments;
  llvm::raw_string_ostream out(source);
  out << "#include \"" << code.files.front().path << "\"\n" << kDeclarations << '\n';
  out << "constexpr int kLayers = " << (code.hasHooks ? code.layers.size() : 0)
      << ";\n"
      // What lies past an open size is then NaN, which shows wherever it leaks.
      << "constexpr unsigned char kDirt = "
      << (code.macs.isFixed() && code.dimensions.empty() ? "0xA5" : "0xFF") << ";\n"
      << "constexpr bool kAreConsecutive = " << (types.areConsecutive ? "true" : "false") << ";\n";
  out << "alignas(" << StringRef(code.symbol).upper() << "_ARENA_ALIGN) static unsigned char arena["
      << std::max<int64_t>(code.allArenaBytes, 1) << "];\n";
  const bool hasState = !code.state.slots.empty();
  if (hasState) out << "alignas(64) static unsigned char state[" << code.state.bytes + 1 << "];\n";
  if (code.runTakesContext) {
    out << "static " << code.symbol << "_context context;\n";
    arguments = ", &context";
  }
  const std::optional<size_t> byRows = code.state.byRows;
  if (byRows) out << "static unsigned char frame[" << types.inputs[*byRows].bytes() << "];\n";
  printBuffers(
      out, "inputs", types.inputs,
      [&](size_t k) {
        return k == code.state.seed ? "&context.seed"
               : k == byRows        ? "frame"
                                    : placeOf(code.state.ofInput(k));
      },
      code.inputOffsets, arguments, dimensionBuffers(code));
  printBuffers(
      out, "outputs", types.outputs, [&](size_t k) { return placeOf(code.state.ofOutput(k)); },
      code.outputOffsets, arguments);
  if (!code.blobFile.empty()) out << kBlob;
  out << "static int call() {\n  return " << code.symbol << "_run(arena" << arguments << ");\n}\n";
  // A call changes the sizes of a state that grows.
  const bool isOpen = !code.dimensions.empty();
  if (isOpen) out << "static " << code.symbol << "_dims dims;\n";
  out << "static void keepSizes() {" << (isOpen ? " dims = context.dims; " : "") << "}\n"
      << "static int callAgain() {\n"
      << (isOpen ? "  context.dims = dims;\n" : "") << "  return call();\n}\n";
  out << "static int setUp() {\n";
  for (const MemoryUse& use : code.memories) {
    if (use.arenaStart)
      out << "  context." << use.memory.name << "_arena = arena + " << *use.arenaStart << ";\n";
  }
  if (byRows) {
    out << "  context.read_row = [](void*, int row) -> const void* { return frame + row * "
        << types.inputs[*byRows].bytes() / types.inputs[*byRows].shape[1] << "; };\n";
  }
  out << (hasState ? "  context.state = state;\n" : "")
      << (code.blobFile.empty() ? "" : "  context.weights = harness_blob;\n")
      << (types.areConsecutive ? str("  ", code.symbol, "_reset(&context);\n") : "") << "  return "
      << (code.needsSetUp ? code.symbol + "_setup(&context)" : "0") << ";\n}\n";
  printTraced(out, ArrayRef(code.layers).take_front(code.hasHooks ? -1 : 0));
  out << kDriver;
  return source;
}

// The model's source, with its hooks calling the harness.
OutputFile hookedSource(const GeneratedCode& code, OutputFile file) {
  const std::string prefix = StringRef(code.symbol).upper();
  file.write = [prefix, write = file.write](llvm::raw_ostream& out) {
    out << "void harness_layer_begin();\nvoid harness_layer_end(int index);\n"
        << "#define " << prefix << "_LAYER_BEGIN(index) harness_layer_begin()\n"
        << "#define " << prefix << "_LAYER_END(index, arena) harness_layer_end(index)\n";
    write(out);
  };
  return file;
}

std::string numbers(ArrayRef<int64_t> values) {
  const Tensor words = Tensor::fromInts({DType::I64, {std::ssize(values)}}, values);
  return {words.bytes().begin(), words.bytes().end()};
}

// Each buffer is read whole, whatever the sample's sizes.
std::string inputOf(const GeneratedCode& code, const CallTypes& types, ArrayRef<Tensor> sample,
                    const SizeValues& sizes) {
  std::string input;
  for (const OpenDimension& dimension : code.dimensions) {
    if (types.areConsecutive && code.state.growth.contains(dimension.symbol)) continue;
    input += numbers(sizes.of(Extent(*dimension.symbol)));
  }
  for (const auto& [k, x] : llvm::enumerate(sample)) {
    const StateSlot* slot = code.state.ofInput(k);
    if (slot && types.areConsecutive) continue;
    const Tensor laidOut = slot ? enlarged(x, slot->room.shape) : x;
    input.append(laidOut.bytes().begin(), laidOut.bytes().end());
    input.append(types.inputs[k].bytes() - laidOut.type().bytes(), static_cast<char>(0xFF));
  }
  return input;
}

Program programOf(const GeneratedCode& code) {
  Program program{.files = code.files, .function = code.symbol + "_run", .hasHooks = code.hasHooks};
  for (const OutputFile& file : code.files) {
    if (StringRef(file.path).ends_with(".cpp")) program.sources.push_back(file.path);
  }
  return program;
}

// A state has room to grow.
CallTypes withStateRooms(CallTypes types, const GeneratedCode& code) {
  for (const StateSlot& slot : code.state.slots)
    types.inputs[slot.input] = types.outputs[slot.output] = slot.room;
  return types;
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

Program programFor(const GeneratedCode& code, const CallTypes& types) {
  Program program = programOf(code);
  for (OutputFile& file : program.files) {
    if (file.path == code.blobFile) file.path = "driver.cpp.bin";
    if (code.hasHooks && llvm::is_contained(program.sources, file.path))
      file = hookedSource(code, file);
  }
  program.files.push_back(textFile("driver.cpp", driverSource(code, withStateRooms(types, code)),
                                   /*mark=*/"harness_layer_begin()"));
  program.sources.emplace_back("driver.cpp");
  if (!code.blobFile.empty())
    program.files.push_back(textFile("include_binary.h", runtimeText("include_binary.h").str(),
                                     /*mark=*/"INGOT_INCLUDE_BINARY"));
  program.bufferBytes = code.allArenaBytes + code.state.bytes;
  for (const auto [index, port] : llvm::enumerate(code.ports)) {
    if (!port.stateOffset && code.outputOffsets.empty() && index != code.state.byRows)
      program.bufferBytes += port.room.bytes();
  }
  return program;
}

int64_t stackBoundOf(const GeneratedCode& code, const Target& target) {
  const std::unique_ptr<Machine> board = boardMachine(target, {});
  require(board != nullptr, "--stack-bound is for microcontrollers, and ", target.name, " is none");
  require(!code.needsSetUp,
          "--stack-bound cannot link the functions that layers are handed off to");
  const std::optional<int64_t> bound = board->boundStack(programOf(code));
  require(bound.has_value(), "the compiler gives some function a frame of no fixed size");
  return *bound;
}

int64_t flashBytesOf(const GeneratedCode& code, const Target& target) {
  return boardMachine(target, {})->flashBytes(programOf(code)).value();
}

CallTypes CallTypes::of(const Graph& graph, ArrayRef<Tensors> samples) {
  CallTypes types;
  for (const Value* input : graph.inputs()) types.inputs.push_back(input->type().most());
  for (const Value* output : graph.outputs()) types.outputs.push_back(output->type().most());
  for (const Tensors& inputs : samples) {
    types.sizes.push_back(sizesOf(graph, inputs));
    types.outputsOfSamples.push_back(outputTypesFor(graph, inputs));
  }
  return types;
}

Harness::Harness(Machine& machine, const GeneratedCode& code, CallTypes types,
                 ArrayRef<Tensors> samples, Measure measure, std::optional<Clock> clock)
    : machine_(machine),
      code_(code),
      types_(withStateRooms(std::move(types), code)),
      measure_(measure),
      clock_(clock.value_or(machine.clock())) {
  if (measure != Measure::Layers) clock_.rounds = 0;
  if (clock_.rounds > 0 && clock_.unit == Clock::Unit::None) {
    throw Error(
        "this target runs under an emulator that neither keeps time nor counts instructions",
        "run ingot bench on a machine of that kind");
  }
  program_ = programFor(code, types_);
  setInput(samples);
  machine.build(program_);
}

void Harness::setInput(ArrayRef<Tensors> samples) {
  std::string input = numbers(measure_ == Measure::LayerResults);
  for (const auto [sample, sizes] : llvm::zip_equal(samples, types_.sizes))
    input += numbers(1) + inputOf(code_, types_, sample, sizes);
  program_.input = input + numbers({0, clock_.rounds, clock_.ticksPerRound});
  program_.inputWithoutRounds = input + numbers({0, 0, 0});
}

Execution Harness::runOn(const Graph& graph, ArrayRef<Tensors> samples) {
  CallTypes theirs = CallTypes::of(graph, samples);
  types_.sizes = std::move(theirs.sizes);
  types_.outputsOfSamples = std::move(theirs.outputsOfSamples);
  setInput(samples);
  return run();
}

Execution Harness::run() const {
  const ProgramResult result = machine_.run(program_);
  Execution execution{{}, result.figures, clock_.unit};
  Reader reader(result.output);
  for (size_t i = 0; i < types_.sizes.size(); ++i) {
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
    for (const auto [k, room, type] : llvm::enumerate(types_.outputs, types_.outputsOfSamples[i])) {
      const Tensor all = reader.tensor(room);
      outcome.outputs.push_back(takeStrided(
          all, type.shape, stridesOf(code_.state.ofOutput(k) ? room.shape : type.shape)));
    }
  }
  if (clock_.rounds > 0) readMeasurements(reader, clock_, code_.layers.size(), execution);
  return execution;
}

}  // namespace ingot
