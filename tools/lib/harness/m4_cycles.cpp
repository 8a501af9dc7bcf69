// The timings are those of Arm's technical reference manual for the Cortex-M4.
#include "tools/lib/harness/m4_cycles.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Regex.h>

#include "tools/lib/harness/stack_bound.h"

namespace ingot {
namespace {

// The middles of their ranges: 1 to 3, and 2 to 12.
constexpr int64_t kRefill = 2, kDivision = 7;

// Instructions that run one after the other, and may end with a branch.
struct Block {
  uint64_t start = 0, end = 0;
  int64_t cycles = 0;
  std::string loaded;  // By the last instruction, if that was a single load.

  void add(StringRef name, StringRef operands) {
    const auto isAny = [&](std::initializer_list<StringRef> stems) {
      return llvm::any_of(stems, [&](StringRef stem) { return name.starts_with(stem); });
    };
    const StringRef address = operands.split('[').second.split(']').first;
    const std::string before = std::exchange(loaded, "");
    // A load or a store overlaps with a load before it, unless it needs that one's result.
    const bool overlaps = !before.empty() && !address.contains(before);
    if (isAny({"ldm", "stm", "push", "pop", "vldm", "vstm", "vpush", "vpop"})) {
      cycles += 1 + wordsInList(operands);
    } else if (isAny({"ldrd", "strd", "vfm", "vfnm", "vml", "vnml"}) ||
               (isAny({"vldr", "vstr"}) && operands.starts_with("d"))) {
      cycles += 3;
    } else if (isAny({"ldr", "vldr"})) {
      cycles += overlaps ? 1 : 2;
      loaded = operands.split(',').first;
    } else if (isAny({"str", "vstr"})) {
      cycles += overlaps || address.contains('#') || !address.contains(',') ? 1 : 2;
    } else {
      cycles += isAny({"vdiv", "vsqrt"})  ? 14
                : isAny({"sdiv", "udiv"}) ? kDivision
                : isAny({"tbb", "tbh"})   ? 2
                                          : 1;
    }
  }
};

}  // namespace

int64_t m4CyclesOf(StringRef entry, StringRef trace) {
  const llvm::Regex instruction("^0x([0-9a-f]+):  [0-9a-f]{4}( [0-9a-f]{4})? +([a-z][^ ]*) *(.*)$");
  llvm::StringMap<Block> blocks;  // By where QEMU keeps each.
  std::optional<Block> fresh;
  int64_t cycles = 0;
  uint64_t entryAddress = 0, nextAddress = 0;
  std::string previous, caller;
  for (const StringRef line : llvm::split(trace, '\n')) {
    llvm::SmallVector<StringRef, 5> groups;
    if (line.starts_with("IN:")) fresh.emplace();
    if (fresh && line.starts_with("0x") && instruction.match(line, &groups)) {
      const uint64_t address = std::stoull(groups[1].str(), nullptr, 16);
      if (fresh->cycles == 0) fresh->start = address;
      fresh->end = address + (groups[2].empty() ? 2 : 4);
      fresh->add(groups[3], groups[4]);
    }
    if (!line.starts_with("Trace")) continue;
    const auto [place, function] = line.split("] ");
    Block& block = blocks[place.split(" [").first];
    if (fresh) block = *std::exchange(fresh, std::nullopt);
    if (function == entry && entryAddress == 0) entryAddress = block.start;
    if (function == entry && block.start == entryAddress) {
      cycles = 0;
      caller = previous;
    }
    // The call may have been a jump, which returns to the harness's function before it.
    if (function == caller || function.contains("harness_call")) caller.clear();
    if (!caller.empty() && !function.contains("harness_"))
      cycles += block.cycles + (block.start == nextAddress ? 0 : kRefill);
    nextAddress = block.end;
    previous = function;
  }
  return cycles;
}

}  // namespace ingot
