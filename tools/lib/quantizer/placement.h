// Which tensors become integers, so that all between them has an integer form.
#pragma once

#include <cmath>

#include "tools/lib/quantizer/runner.h"

namespace ingot::quantizer {

// Tensors that have one scale and zero point.
struct Group {
  Names tensors;
  Names rounded = {};     // Those of them that are more than another's elements in a new order.
  bool isOutput = false;  // Whether nothing is computed from them.
};

struct Span {
  double low = -INFINITY, high = INFINITY;
};

// How the range of a tensor matters to its readers.
struct Use {
  std::string function = "";  // The only result that is computed from it, element by element.
  bool feedsSoftmax = false;  // Along the last axis.
  // The tensor that it is added to and their sum, where only a function of that is read.
  std::string addend = "", sum = "";
  bool isMask = false;  // It is added to such a tensor.
  Span kept = {};       // Once it has a range: beyond this, its readers saturate.
};

struct Placement {
  std::vector<Group> groups;
  llvm::StringMap<size_t> groupOf;
  llvm::StringMap<Use> uses;
  llvm::StringSet<> integerNodes;
  llvm::StringMap<int64_t> softmaxAxes;  // By the result.
  // By node: the quantized tensor in which its work ends.
  llvm::StringMap<std::string> resultOf;
};

Placement place(const Network& network, const llvm::StringSet<>& floatNodes, const Setting& setting,
                const Sample& sample);

}  // namespace ingot::quantizer
