// Turns a model's file into a graph, whatever its format.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "compiler/ir/arithmetic.h"
#include "compiler/ir/graph.h"
#include "compiler/ir/packing.h"

namespace ingot {
namespace frontend {
class Node;
class OperatorTable;
struct Items;
struct Operator;
struct SourceModel;
struct SourceNode;
}  // namespace frontend

struct ImportOptions {
  std::vector<std::pair<std::string, Shape>> shapes;  // By input name.
  std::vector<std::pair<std::string, Extent>> dims;   // By symbolic dimension.
  // Axes of inputs that have `assumedLength` if nothing else binds them.
  std::vector<std::pair<std::string, int64_t>> streamedAxes;
  int64_t assumedLength = 0;
  // Inputs to freeze: at a tensor, or at text such as "16000" or "[1, 2]" in the input's type.
  std::vector<std::pair<std::string, std::variant<Tensor, std::string>>> constants;
  // Example values of inputs. Each gives its input's shape, and is frozen if a node needs it at
  // compile time.
  std::vector<std::pair<std::string, Tensor>> samples;
  // --follow-links: external data may be a link to a file outside the model's folder.
  bool followLinks = false;
  // --resize-lengths: whether Resize rounds a fractional length. Unset, the model's producer
  // decides.
  std::optional<bool> roundsResizeLengths;
  // --capacity: the most that any size which depends on data may be.
  int64_t capacity = kMaxElements;
  std::vector<std::pair<std::string, int64_t>> capacities;  // In its place, by node or tensor.
  // --extern-op: operators that the user implements, each as DOMAIN.OP.
  std::vector<std::string> externOps;
  // --outputs: the tensors to give in the place of the model's own outputs.
  std::vector<std::string> outputs;
  // --state: outputs that the caller never sees, and that so need no count.
  std::vector<std::string> stateOutputs;
  // --rounding. Unset, it is that of the model's format.
  std::optional<Arithmetic> arithmetic;
  // --signature: which of the model's entry points to take.
  std::string signature;
  Packing packing = kNewestPacking;
};

// State that the model keeps itself. The graph has it as an input and an output.
struct OwnState {
  std::string input, output;
  Tensor initial;
};

struct ImportedModel {
  std::unique_ptr<Graph> graph;
  std::vector<std::string> files;     // The model and its external data.
  std::vector<std::string> frozen;    // The samples that became constants.
  std::vector<std::string> unneeded;  // The inputs that went with --outputs.
  std::vector<OwnState> states;
  std::map<std::string, std::string> metadata;
};

// What differs from one kind of file to another.
struct Format {
  frontend::SourceModel (*read)(StringRef path, const ImportOptions& options);
  const frontend::OperatorTable& operators;
  Problem (*explainUnknown)(const frontend::SourceNode& node);
  // Runs an operator's import function, with whatever the format does around each.
  frontend::Items (*import)(const frontend::Operator& op, frontend::Node& n);
  Arithmetic arithmetic;
  const char* lastHint;  // For problems that have none of their own.
};

// Throws one Error with every problem that it found.
ImportedModel importModel(const Format& format, StringRef path, const ImportOptions& options,
                          Remarks& remarks);

// The same for a model that has been read.
ImportedModel importModel(const Format& format, const frontend::SourceModel& model,
                          const ImportOptions& options, Remarks& remarks);

// What an element of a sequence is called among a graph's inputs and outputs: "name[2]".
inline std::string elementName(StringRef sequence, int64_t index) {
  return str(sequence, "[", index, "]");
}

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

// An input or an output of a model, as far as its test data's format depends on it.
struct ModelPort {
  std::string name;
  bool sequence = false, optional = false;
};
struct ModelPorts {
  std::vector<ModelPort> inputs, outputs;
};
// Empty if the model cannot be read.
ModelPorts readPorts(const Format& format, StringRef path, const ImportOptions& options = {});

// Each as its domain and its name.
std::vector<std::pair<std::string, std::string>> operatorsOf(const Format& format);

}  // namespace ingot
