// Gives each value that a variable takes a name of its own, so that the graph has no side effects.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>

#include <functional>

#include "compiler/frontend/source/model.h"

namespace ingot::tflite {

struct Variable {
  std::string input;  // Its value when a run starts.
  frontend::StatedTensor stated;
  std::string initial = {};  // Empty unless the model gives one.
};

// The current values of the variables in one graph.
class Versions {
 public:
  // Names the value that a variable has on entry. It is asked once for each.
  using Entry = std::function<std::string(Variable&)>;
  explicit Versions(Entry entry) : entry_(std::move(entry)) {}

  std::string read(Variable& variable) {
    if (!current_.contains(&variable)) {
      std::string name = entry_(variable);
      current_[&variable] = std::move(name);
    }
    return current_[&variable];
  }
  void assign(Variable& variable, std::string name) {
    current_[&variable] = std::move(name);
    assigned_.insert(&variable);
  }
  ArrayRef<Variable*> assigned() const { return assigned_.getArrayRef(); }

 private:
  Entry entry_;
  llvm::DenseMap<Variable*, std::string> current_;
  llvm::SetVector<Variable*> assigned_;
};

}  // namespace ingot::tflite
