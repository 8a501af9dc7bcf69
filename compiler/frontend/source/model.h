// A model's file as plain structs, so that only its reader sees how it is serialized.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/ir/tensor.h"

namespace ingot::frontend {

// After functions and unrolled loops have been expanded.
constexpr int64_t kMaxNodes = 1'000'000;
// Of subgraphs and function calls together.
constexpr int kMaxNesting = 64;

using Names = std::vector<std::string>;
// By domain; the standard one is "".
using Opsets = std::map<std::string, int64_t>;

struct SourceGraph;

// Well-formed data that ingot cannot hold, such as strings.
struct Unsupported {
  std::string what;
};
// In a function's body: the attribute of the call that gives the value.
struct AttrReference {
  std::string name;
};

// NOLINTNEXTLINE(bugprone-exception-escape): a false alarm about moving a std::variant.
struct SourceAttr {
  std::string name;
  std::variant<Unsupported, AttrReference, int64_t, double, std::string, std::vector<int64_t>,
               std::vector<double>, Names, Tensor, std::shared_ptr<SourceGraph>>
      value;
};

// Integers stand for (integer - zero) * scale: one pair for all, or one for each position of
// `axis`.
struct Scaling {
  std::vector<float> scales;
  std::vector<int64_t> zeros;
  int64_t axis = 0;
};

// For a format in which an operator's meaning depends on what the file states of its tensors.
struct StatedTensor {
  DType dtype = DType::F32;
  bool isComplex = false;  // Each u64 then holds two f32.
  Ints shape = {};
  std::shared_ptr<const Scaling> scaling = {};
  std::string unsupported = {};  // Such as "strings".
  bool isPort = false;           // An input or an output of the model.
};
struct StatedTensors {
  std::vector<StatedTensor> inputs, outputs, inner;
};

struct SourceNode {
  std::string name, domain, op, overload;
  Names inputs, outputs;  // An optional one that is left out is "".
  std::vector<SourceAttr> attrs;
  std::shared_ptr<const StatedTensors> stated = {};

  // Its name or, lacking one, that of its first output.
  std::string label() const;
  // "node 'conv1' (Conv)"
  std::string describe() const;
  // "DOMAIN.OP", or "OP" in the standard domain.
  std::string qualifiedName() const { return domain.empty() ? op : str(domain, ".", op); }
  SmallVector<SourceGraph*> subgraphs() const;
};

struct Dimension {
  int64_t size = -1;  // Negative while unbound.
  std::string symbol;
  int64_t usual = -1;  // What the file proposes for one that is unbound.
};

// What the file says of a value.
struct Declaration {
  std::string name;
  std::optional<DType> dtype;
  std::optional<std::vector<Dimension>> dims;
  bool sequence = false, optional = false;
  std::string unsupported;  // Such as "strings".
  bool isRead = true;       // For an input; prune fills this in.
};

// NOLINTNEXTLINE(bugprone-exception-escape): as for SourceAttr.
struct Initializer {
  std::string name;
  // A Problem says why its data could not be read, which matters only if something uses it.
  std::variant<Problem, Tensor> value;
};

struct SourceGraph {
  std::vector<Declaration> inputs, outputs, intermediates;
  std::vector<Initializer> initializers;
  std::vector<SourceNode> nodes;
  // What it uses of the graphs around it. checkStructure fills this in.
  Names captures;
  std::string name;

  // With copies of its subgraphs too.
  SourceGraph copy() const;
};

struct SourceFunction {
  SourceGraph body;
  Opsets opsets;
  Names attrNames;
  std::vector<SourceAttr> defaults;
};

// State that the model keeps itself: an input of its graph, the tensor that is its next value, and
// the constant that is its first.
struct SourceState {
  std::string input, next, initial;
};

struct SourceModel {
  SourceGraph graph;
  Opsets opsets;
  std::map<std::string, SourceFunction> functions;  // By functionKey.
  Names files;
  std::string producer;
  std::vector<SourceState> states;
  std::map<std::string, std::string> aliases;  // Second names of inputs and outputs.
  std::map<std::string, std::string> metadata;

  SourceModel copy() const;
  // Null unless the node calls a function of the model.
  const SourceFunction* calledBy(const SourceNode& node) const;
};

std::string functionKey(StringRef domain, StringRef name, StringRef overload);

// Null if there is none.
const SourceAttr* findAttr(ArrayRef<SourceAttr> attrs, StringRef name);

// Nothing unless the node has the attribute, with this type.
template <class T>
std::optional<T> attrOf(const SourceNode& node, StringRef name) {
  const SourceAttr* attr = findAttr(node.attrs, name);
  const T* value = attr ? std::get_if<T>(&attr->value) : nullptr;
  return value ? std::optional(*value) : std::nullopt;
}

}  // namespace ingot::frontend
