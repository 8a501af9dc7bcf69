#include "codegen/write/write.h"

#include <llvm/ADT/StringExtras.h>

#include "codegen/text/names.h"
#include "codegen/write/blob.h"
#include "codegen/write/blob_functions.h"
#include "codegen/write/context.h"
#include "codegen/write/entry_points.h"
#include "codegen/write/hand_off.h"
#include "codegen/write/header.h"
#include "codegen/write/memories.h"
#include "codegen/write/needed_bytes.h"
#include "codegen/write/ports.h"
#include "codegen/write/provenance.h"
#include "codegen/write/reset.h"
#include "codegen/write/source.h"
#include "codegen/write/variants.h"

namespace ingot {
namespace {

void checkFlash(ArrayRef<LayerSummary> layers, int64_t bytes, const Limits& limits) {
  if (!limits.flash || bytes <= *limits.flash) return;
  const LayerSummary& largest = *llvm::max_element(
      layers, [](const auto& a, const auto& b) { return a.weightBytes < b.weightBytes; });
  fail("the weights take ", withCommas(bytes), " bytes, and the limit on flash is ",
       withCommas(*limits.flash), "; the most, ", withCommas(largest.weightBytes),
       ", are for node ",
       quote(largest.origins.empty() ? largest.kernel : largest.origins.front()));
}

// No object may take more than half of the addresses.
void checkAddresses(const GeneratedCode& code, const Target& target) {
  const auto most = static_cast<int64_t>((uint64_t{1} << (target.addressBits - 1)) - 1);
  const auto check = [&](StringRef what, int64_t bytes, const char* hint) {
    if (bytes <= most) return;
    throw Error(str(what, " would take ", withCommas(bytes), " bytes, and nothing on ", target.name,
                    " can be larger than ", withCommas(most)),
                hint);
  };
  check("the arena", code.arenaBytes, "try --optimize ram, or smaller inputs");
  check("the state", code.state.bytes, "make it smaller");
  check("the weights", code.weightBytes, "quantize the model, or take a smaller one");
  for (const PortSummary& port : code.ports) {
    check(quote(port.name), port.room.bytes(), "make the inputs smaller");
  }
}

std::vector<std::string> noteOnSize(WeightStorage storage, int64_t bytes) {
  // A source takes about three times the weights, and Clang eighty times. Linkers reach 2 GiB.
  constexpr int64_t kMostInSource = 16'000'000, kMostInProgram = 1'500'000'000;
  if (storage != WeightStorage::Blob && bytes > kMostInProgram)
    return {"a program with over 1.5 GB of weights may not link: use --weights blob"};
  if (storage == WeightStorage::Source && bytes > kMostInSource)
    return {
        "a source with over 16 MB of weights takes a compiler much time and memory: use --weights "
        "incbin or --weights blob"};
  return {};
}

// The name as given, if it is safe in a path and in an #include.
std::string fileStemOf(const Unit& unit) {
  const StringRef name = unit.options.name;
  const auto isSafe = [](char c) { return llvm::isAlnum(c) || StringRef("_-+. ").contains(c); };
  const bool usable =
      !name.empty() && name[0] != '.' && name[0] != '-' && llvm::all_of(name, isSafe);
  return usable ? name.str() : unit.symbol;
}

std::vector<OutputFile> filesOf(const std::shared_ptr<Unit>& unit, const Header& header,
                                std::string others) {
  const std::string stem = fileStemOf(*unit);
  std::vector<OutputFile> files{
      {stem + ".h", [=](llvm::raw_ostream& out) { out << header.text; }, kBanner}};
  // The weights come before the source, which then has their checksum without packing them again.
  const auto known = std::make_shared<std::optional<uint32_t>>();
  if (unit->options.weights != WeightStorage::Source) {
    files.push_back({stem + (unit->takesBlob() ? ".weights" : ".cpp.bin"),
                     [=](llvm::raw_ostream& out) { *known = writeBlob(out, *unit); }});
  }
  files.push_back({stem + ".cpp",
                   [=, others = std::move(others)](llvm::raw_ostream& out) {
                     writeSource(out, *unit, stem + ".h", header.id, others, [&] {
                       return known->has_value() ? known->value() : writeBlob(llvm::nulls(), *unit);
                     });
                   },
                   kBanner});
  return files;
}

std::vector<ArenaBlock> blocksOf(const Unit& unit, const Plan& plan) {
  std::vector<ArenaBlock> blocks;
  if (plan.stages.empty()) return blocks;
  std::vector<bool> isScratch(plan.buffers.size());
  for (const Step& step : plan.steps) {
    if (step.scratch >= 0) isScratch[step.scratch] = true;
  }
  const auto stage = [&](int index) -> const Stage& {
    return plan.stages[std::clamp<int64_t>(index, 0, std::ssize(plan.stages) - 1)];
  };
  for (const auto [index, buffer] : llvm::enumerate(plan.buffers)) {
    if (buffer.kind != Buffer::Kind::Arena || buffer.last < 0 || buffer.bytes == 0) continue;
    blocks.push_back({buffer.offset, buffer.bytes, stage(buffer.first).begin,
                      stage(buffer.last).end - 1, isScratch[index], buffer.ringRows != 0,
                      memoryOf(unit, buffer)});
  }
  return blocks;
}

Body writeSection(Unit& unit, const Plan& plan) {
  const Target& target = unit.options.target;
  unit.sections.push_back(
      {unit.hasVariants() ? variantOf(target, target.variants.size() - 1 - unit.sections.size())
                          : target});
  Body body = writeBody(unit, plan, /*isModel=*/true);
  writeFunctions(unit, plan, body);
  return body;
}

std::vector<Choice> choicesOf(const Unit& unit) {
  const auto choices = llvm::map_range(unit.records, std::mem_fn(&LayerRecord::choice));
  return {choices.begin(), choices.end()};
}

std::function<int64_t(Extent::Values)> arenaBytesOf(ArrayRef<Plan> plans) {
  std::vector<std::pair<ArenaScale, int64_t>> arenas;
  for (const Plan& plan : plans) arenas.emplace_back(plan.scale, plan.arenaBytes);
  return [arenas](Extent::Values sizes) {
    int64_t bytes = 0;
    for (const auto& [scale, most] : arenas)
      bytes = std::max(bytes, arenaBytesAt(scale, most, sizes));
    return bytes;
  };
}

}  // namespace

Choices layoutsOf(const Plan& plan, LayerList layers, CodegenOptions options) {
  Unit unit(std::move(options), std::move(layers));
  writeSection(unit, plan);
  Choices layouts;
  for (const Choice& choice : choicesOf(unit))
    layouts.layers.push_back({.signature = choice.signature, .layout = choice.layout});
  return layouts;
}

GeneratedCode writeCode(llvm::MutableArrayRef<Plan> plans, LayerList layers, int64_t spareBytes,
                        CodegenOptions given) {
  const auto unit = std::make_shared<Unit>(std::move(given), std::move(layers));
  const CodegenOptions& options = unit->options;
  // What the header and the tools tell is of the best variant, but for the arena's size.
  Plan& plan = plans.front();
  const Graph& graph = *plan.graph;
  Body body = writeSection(*unit, plan);
  GeneratedCode code{.state = options.plan.state,
                     .streamed = options.streamed,
                     .arenaBytesAt = arenaBytesOf(plans),
                     .choices = {.spareBytes = spareBytes, .layers = choicesOf(*unit)}};
  for (size_t i = 0; unit->hasVariants() && i < body.layers.size(); ++i)
    unit->hookIndices[body.layers[i].op] = i;
  for (const Plan& lesser : plans.drop_front()) writeSection(*unit, lesser);
  std::string others = defineSupport(*unit, plan);
  others += defineReset(*unit) + defineNeededBytes(*unit, plans) + defineSetUpAndTearDown(*unit);
  for (const Plan& lesser : plans) plan.arenaBytes = std::max(plan.arenaBytes, lesser.arenaBytes);
  const std::string quantization = storeQuantization(*unit);
  layOutBlob(*unit, graph, spareBytes);
  placeWeights(*unit, plan);
  if (options.matchedWeights) checkAccepts(*unit, *options.matchedWeights);
  if (unit->takesBlob()) others += defineBlobFunctions(*unit, quantization);
  std::optional<SelfTest> selfTest;
  if (options.selfTestInputs) others += selfTest.emplace(writeSelfTest(*unit, plan)).definition;
  const Header header = writeHeader(*unit, plan, body, selfTest);

  code.symbol = unit->symbol;
  for (const Symbol* symbol : unit->dimensions())
    code.dimensions.push_back({symbol, memberOf(*symbol)});
  code.arenaBytes = plan.arenaBytes;
  code.liveBytes = plan.peakBytes();
  code.weightBytes = unit->weightBytes();
  code.isApproximate = unit->isApproximate;
  code.needsSetUp = unit->handsOff();
  if (code.needsSetUp) code.placements = placementsOf(plan, options.target.accelerator);
  code.hasHooks = options.layerHooks;
  code.runTakesContext = runTakesContext(*unit);
  checkFlash(body.layers, code.weightBytes, options.target.limits);
  if (options.plan.ioInArena) {
    for (const Value* x : graph.inputs()) code.inputOffsets.push_back(plan.arenaOffsetOf(x));
    for (const Value* y : graph.outputs()) code.outputOffsets.push_back(plan.arenaOffsetOf(y));
  }
  code.layers = std::move(body.layers);
  for (LayerSummary& layer : code.layers) layer.weightMemory = memoryOfWeights(*unit, layer.number);
  code.blocks = blocksOf(*unit, plan);
  code.memories = unit->memories;
  code.allArenaBytes = plan.allArenaBytes();
  code.longestSlice = body.longestSlice;
  code.ports = summarizePorts(*unit, graph);
  checkAddresses(code, options.target);
  code.notes = notesOnMacros(*unit, graph);
  if (unit->takesBlob() && !options.weightsSection.empty()) {
    code.notes.emplace_back(
        "--weights-section does not place a blob: put the file where you want it, and give its "
        "address in the context");
  }
  llvm::append_range(code.notes, noteOnSize(options.weights, code.weightBytes));
  code.files = filesOf(unit, header, std::move(others));
  if (unit->takesBlob()) code.blobFile = code.files[1].path;
  return code;
}

}  // namespace ingot
