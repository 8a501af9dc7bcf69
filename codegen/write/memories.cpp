#include "codegen/write/memories.h"

#include <numeric>

namespace ingot {
namespace {

MemoryUse& useOf(Unit& unit, const Memory& memory) {
  return *llvm::find_if(unit.memories,
                        [&](const MemoryUse& use) { return use.memory.name == memory.name; });
}

void countTensors(Unit& unit, const Plan& plan) {
  for (const auto [index, memory] :
       llvm::enumerate(memoriesFor(unit.options.target.memories, &Memory::holdsTensors))) {
    MemoryUse& use = useOf(unit, memory);
    const bool isFast = index < plan.fastArenas.size();
    use.arenaBytes = isFast ? plan.fastArenas[index].bytes : plan.arenaBytes;
    if (isFast) use.arenaStart = plan.fastArenas[index].start;
  }
}

}  // namespace

void placeWeights(Unit& unit, const Plan& plan) {
  const Target& target = unit.options.target;
  for (const Memory& memory : target.memories) unit.memories.push_back({memory});
  countTensors(unit, plan);
  std::vector<Memory> memories = memoriesFor(target.memories, &Memory::holdsWeights);
  if (memories.empty()) return;
  if (memories.size() > 1 && unit.options.weights != WeightStorage::Source) {
    throw Error("weights in a file of their own cannot be spread over several memories",
                "use --weights source, or one memory for weights");
  }
  const ArrayRef<StoredArray> arrays = unit.weights.arrays();
  const auto density = [&](size_t i) {
    return unit.weightWork[i] / static_cast<double>(arrays[i].bytes + 1);
  };
  std::vector<size_t> order(arrays.size());
  std::iota(order.begin(), order.end(), 0);
  llvm::stable_sort(order, [&](size_t a, size_t b) { return density(a) > density(b); });
  unit.weightMemories.resize(arrays.size());
  for (const size_t index : order) {
    // With the closing zero of its literal.
    const int64_t bytes = roundUp(arrays[index].bytes + 1, target.alignment);
    const auto found = llvm::find_if(memories, [&](const Memory& memory) {
      const MemoryUse& use = useOf(unit, memory);
      return use.arenaBytes + use.weightBytes + bytes <= memory.bytes;
    });
    require(found != memories.end(), "the weights take ", withCommas(unit.weightBytes()),
            " bytes, and no memory has room left for the ", withCommas(bytes), " of ",
            arrays[index].comment);
    MemoryUse& use = useOf(unit, *found);
    use.weightBytes += bytes;
    unit.weightMemories[index] = &use.memory;
  }
}

std::string memoryOfWeights(const Unit& unit, size_t layer) {
  std::pair<int64_t, std::string> largest;
  for (const LayerRecord::Use& use : unit.records[layer].uses) {
    if (use.array && !unit.weightMemories.empty())
      largest = std::max(largest, {unit.weights.arrays()[*use.array].bytes,
                                   unit.weightMemories[*use.array]->name});
  }
  return largest.second;
}

std::string memoryOf(const Unit& unit, const Buffer& buffer) {
  const std::vector<Memory> memories =
      memoriesFor(unit.options.target.memories, &Memory::holdsTensors);
  return memories.empty()
             ? ""
             : (buffer.fastArena < 0 ? memories.back() : memories[buffer.fastArena]).name;
}

}  // namespace ingot
