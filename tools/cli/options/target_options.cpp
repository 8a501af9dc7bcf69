#include "tools/cli/options/target_options.h"

#include "compiler/target/spellings.h"
#include "compiler/target/target_file.h"

namespace ingot {

void TargetOptions::declare(Options& options) {
  options.value("--target", "TARGET",
                "A machine of 'ingot targets', or a target file (default: host)",
                [this](StringRef text) { name_ = text, isGiven_ = true; });
  options.value("--max-rank", "N", "The highest rank that a tensor may have",
                [this](StringRef text) { maxRank_ = parseMaxRank(text); });
}

void TargetOptions::declareMemories(Options& options) {
  // As on-chip memory is beside one on a serial bus.
  constexpr double kFastSpeed = 4;
  options.value(
      "--fast-ram", "SIZE", "Put the busiest tensors in a second arena of this size",
      [this](StringRef text) {
        memories_.push_back(
            {.name = "fast", .bytes = parseSize(text), .speed = kFastSpeed, .holdsTensors = true});
        memories_.push_back({.name = "ram", .holdsTensors = true});
      });
  options.value("--fast-weights", "SECTION=SIZE",
                "Put so much of the busiest weights in this section", [this](StringRef text) {
                  const auto [section, size] = parseBinding(text, ".dtcm=32K");
                  memories_.push_back({.name = "fast_weights",
                                       .bytes = parseSize(size),
                                       .speed = kFastSpeed,
                                       .section = parseSection(section),
                                       .holdsWeights = true});
                  memories_.push_back({.name = "flash", .holdsWeights = true});
                });
}

std::string TargetOptions::file() const { return isTargetFile(name_) ? name_ : ""; }

const Target& TargetOptions::get() {
  if (target_) return *target_;
  target_ = loadTarget(name_);
  if (needsBFloat16) asUsage([&] { target_ = withBFloat16(*target_); });
  if (!memories_.empty() && !target_->memories.empty())
    throw UsageError(Error("the target file lists its memories already",
                           "leave out --fast-ram and --fast-weights"));
  llvm::append_range(target_->memories, memories_);
  if (maxRank_) target_->limits.maxRank = *maxRank_;
  return *target_;
}

}  // namespace ingot
