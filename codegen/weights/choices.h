// How each layer is computed, as plain data. The planner gives it out, and can be given it.
#pragma once

#include <string>
#include <vector>

#include "compiler/target/target.h"

namespace ingot {

// The order of a layer's stored weights. With the layer and the family of targets, it decides every
// byte. Any kernel that names it can read them.
struct WeightLayout {
  std::string form = "";  // Empty where constants are stored as they are.
  DType element = DType::I8;
  int64_t block = 0;  // Output channels that lie together; 0 where the form fixes that.
  Ints details = {};

  // As "panels f32 48", or "plain".
  std::string text() const;
  static WeightLayout parse(StringRef text);
  bool operator==(const WeightLayout&) const = default;
};

struct Choice {
  uint64_t signature = 0;   // Of the layer that it is for: see LayerList.
  std::string nodes = "";   // For people.
  std::string kernel = "";  // Empty for any.
  Tile tile = {};           // Zeros for any.
  std::optional<WeightLayout> layout = {};
};

struct Choices {
  std::string path;  // Of the file that they came from.
  // The largest copy that legalizing may make to gain time. The layers follow from it.
  int64_t spareBytes = INT64_MAX;
  std::vector<Choice> layers = {};
};

// JSON. docs/guides/tuning.md gives the format.
Choices parseChoices(StringRef text, StringRef path);
void writeChoices(llvm::raw_ostream& out, const Choices& choices);

}  // namespace ingot
