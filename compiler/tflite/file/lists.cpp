#include "compiler/tflite/file/lists.h"

#include <llvm/ADT/StringMap.h>

namespace ingot::tflite {

void joinListUpdates(frontend::SourceGraph& body) {
  llvm::StringMap<const frontend::SourceNode*> producers;
  for (frontend::SourceNode& node : body.nodes) {
    for (const std::string& name : node.outputs) producers[name] = &node;
    if (node.op != "CONCATENATION" || node.inputs.size() != 3 || node.outputs.size() != 1) continue;
    const auto *before = producers.lookup(node.inputs[0]),
               *after = producers.lookup(node.inputs[2]);
    const auto isSlice = [](const auto* x) {
      return x && x->op == "SLICE" && x->inputs.size() == 3;
    };
    if (!isSlice(before) || !isSlice(after) || before->inputs[0] != after->inputs[0] ||
        !producers.contains(before->inputs[2]) || !producers.contains(after->inputs[1]) ||
        before->stated->inputs[0].shape != node.stated->outputs[0].shape) {
      continue;
    }
    const auto &first = before->stated->inputs, &second = after->stated->inputs;
    node.stated = std::make_shared<frontend::StatedTensors>(frontend::StatedTensors{
        {first[0], node.stated->inputs[1], first[1], first[2], second[1], second[2]},
        node.stated->outputs,
        {}});
    node.inputs = {before->inputs[0], node.inputs[1],   before->inputs[1],
                   before->inputs[2], after->inputs[1], after->inputs[2]};
    node.attrs.push_back({"replaces_rows", int64_t{1}});
  }
}

}  // namespace ingot::tflite
