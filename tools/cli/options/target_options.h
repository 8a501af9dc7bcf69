// The machine that the command line names, with what other options change of it.
#pragma once

#include "compiler/target/target.h"
#include "tools/cli/command.h"

namespace ingot {

class TargetOptions {
 public:
  void declare(Options& options);
  void declareMemories(Options& options);

  // In the place of the default.
  void prefer(StringRef name) {
    if (!isGiven_) name_ = name;
  }
  const Target& get();
  // So that a wrong one is reported before a large model is read.
  void check() { get(); }
  // Empty for a built-in target.
  std::string file() const;

  bool needsBFloat16 = false;

 private:
  std::string name_ = "host";
  bool isGiven_ = false;
  std::optional<int64_t> maxRank_;
  std::vector<Memory> memories_;
  std::optional<Target> target_;
};

}  // namespace ingot
