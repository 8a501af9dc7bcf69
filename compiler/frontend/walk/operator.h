// The operators of a format, each with the function that imports it.
#pragma once

#include <functional>

#include "compiler/frontend/walk/node.h"

namespace ingot::frontend {

struct Operator {
  const char* name;
  int minInputs, maxInputs;
  // Every attribute of every version, with blanks between: "axis mode=DCR|CRD". These are checked
  // even where an earlier node has failed and `import` cannot run. With null it takes any.
  const char* attrs;
  std::function<Items(Node&)> import;
  const char* domain = "";
  bool computes = false;  // Whether it does arithmetic on floats, and does not only move them.
};

using Operators = std::vector<Operator>;

class OperatorTable {
 public:
  void add(const Operators& family);
  // Null if there is none.
  const Operator* find(StringRef domain, StringRef name) const;
  // By domain, and then by name.
  auto all() const { return llvm::make_second_range(operators_); }

 private:
  std::map<std::pair<StringRef, StringRef>, Operator> operators_;
};

Problem unknownOperator(const SourceNode& node);
// Adds what is wrong with the node's input count and attributes.
void checkSignature(const Operator& op, const SourceNode& node, ArrayRef<SourceAttr> attrs,
                    std::vector<Problem>& problems);

}  // namespace ingot::frontend
