// Chooses kernels, and which neighbouring steps run together row by row.
#pragma once

#include <llvm/Support/Allocator.h>

#include "codegen/plan/rows.h"

namespace ingot {

// Every way to run each short run of steps, with its cost and its live bytes. A plan is a path
// through them.
class StageChoices {
 public:
  // The draft has its views, and outlives this. Without `savesRam`, only the ways that might be
  // faster are looked at.
  StageChoices(const Plan& draft, const CodegenOptions& options, bool savesRam);

  // The lowest peak of live bytes on any path.
  int64_t leastBytes() const;
  // The draft with its stages, kernels and rings. The limit is at least leastBytes().
  Plan cheapestWithin(int64_t liveBytes) const;

 private:
  enum class Goal : uint8_t { Speed, Ram };

  struct Way {
    size_t begin;
    ArrayRef<RowMember> members;  // With no rows per turn, the one step runs whole.
    double cost;
    int64_t bytes;
    int64_t bands = 1;
    size_t end() const { return begin + members.size(); }
  };

  void avoidFrames();
  void addWhole(size_t index);
  void addByRows(size_t begin, Goal goal, ArrayRef<int64_t> tileCounts);
  void addPrefixes(size_t begin, ArrayRef<RowMember> run, int64_t bands);
  std::vector<RowMember> longestRun(ArrayRef<Step> steps, Goal goal, int64_t tilesPerTurn) const;
  // With no tiles per turn, it has the fewest rows and the least scratch.
  std::optional<RowMember> rowMember(const Step& step, int64_t tilesPerTurn) const;
  bool acceptsViews(const Step& step, const Kernel& kernel) const;
  int64_t liveBytes(size_t begin, size_t end) const;
  void apply(const Way& way, Plan& plan) const;

  const Plan& draft_;
  const CodegenOptions& options_;
  std::vector<Lifetime> lifetimes_;
  // For each step: the bytes alive in it, and those first written up to and in it.
  std::vector<int64_t> alive_, bornSoFar_;
  llvm::BumpPtrAllocator members_;  // Of the ways, which share them.
  std::vector<Way> ways_;           // In the order of their first steps.
};

}  // namespace ingot
