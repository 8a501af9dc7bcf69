#include "tools/lib/quantizer/opsets.h"

#include <llvm/ADT/StringExtras.h>

namespace ingot::quantizer {
namespace {

void setInput(SourceNode& node, size_t index, std::string name) {
  if (node.inputs.size() <= index) node.inputs.resize(index + 1);
  node.inputs[index] = std::move(name);
}

void listToInput(NodeWriter& out, SourceNode& node, StringRef attr, size_t index) {
  if (const auto list = takeAttr<IntList>(node, attr)) setInput(node, index, out.integers(*list));
}

void realToInput(NodeWriter& out, SourceNode& node, StringRef attr, size_t index) {
  if (const auto real = takeAttr<double>(node, attr))
    setInput(
        node, index,
        out.network.addConstant(str(out.stem, "/", attr), Tensor::filled({DType::F32, {}}, *real)));
}

void axesToInput(NodeWriter& out, SourceNode& node) { listToInput(out, node, "axes", 1); }

// It used to take all axes from its own on as one.
void flattenAround(NodeWriter& out, SourceNode& node) {
  const int64_t axis = attrOf<int64_t>(node, "axis").value_or(1);
  if (axis == -1) return;
  const std::string rows = out.network.newName(node.name + "/rows");
  SourceNode flat = node;
  flat.inputs = {out.add("Flatten", node.inputs, {{"axis", axis}})}, flat.outputs = {rows};
  flat.attrs = {{"axis", int64_t{-1}}};
  out.nodes.push_back(flat);
  node = {out.network.newName(node.name + "/Reshape"), "",          "Reshape", "",
          {rows, out.add("Shape", node.inputs)},       node.outputs};
}

void resizeByScales(NodeWriter& out, SourceNode& node) {
  if (const auto scales = takeAttr<std::vector<double>>(node, "scales"))
    setInput(
        node, 1,
        out.network.addConstant(node.name + "/scales",
                                Tensor::fromDoubles({DType::F32, {std::ssize(*scales)}}, *scales)));
  node.op = "Resize";
}

struct Change {
  int64_t opset;
  StringRef ops;
  void (*apply)(NodeWriter& out, SourceNode& node);
};

// In the order of their opsets. Each may put nodes before the one that it changes.
const Change kChanges[] = {
    {9, "BatchNormalization",
     [](NodeWriter&, SourceNode& node) { takeAttr<int64_t>(node, "spatial"); }},
    {10, "Upsample", resizeByScales},
    {10, "Slice",
     [](NodeWriter& out, SourceNode& node) {
       for (const auto [index, attr] : llvm::enumerate(std::array{"starts", "ends", "axes"}))
         listToInput(out, node, attr, index + 1);
     }},
    {10, "TopK",
     [](NodeWriter& out, SourceNode& node) {
       setInput(node, 1, out.integers(takeAttr<int64_t>(node, "k").value_or(0)));
     }},
    {11, "Clip",
     [](NodeWriter& out, SourceNode& node) {
       realToInput(out, node, "min", 1), realToInput(out, node, "max", 2);
     }},
    {11, "Pad",
     [](NodeWriter& out, SourceNode& node) {
       listToInput(out, node, "pads", 1);
       // Only then must it have the type of the elements.
       if (attrOf<double>(node, "value") == 0.0) takeAttr<double>(node, "value");
       realToInput(out, node, "value", 2);
     }},
    {11, "Scatter", [](NodeWriter&, SourceNode& node) { node.op = "ScatterElements"; }},
    {11, "Resize",
     [](NodeWriter&, SourceNode& node) {
       node.inputs.insert(node.inputs.begin() + 1, "");
       node.attrs.push_back({"coordinate_transformation_mode", std::string("asymmetric")});
       node.attrs.push_back({"nearest_mode", std::string("floor")});
     }},
    {12, "Dropout", [](NodeWriter&, SourceNode& node) { takeAttr<double>(node, "ratio"); }},
    {13, "Squeeze Unsqueeze ReduceSum", axesToInput},
    {13, "Split", [](NodeWriter& out, SourceNode& node) { listToInput(out, node, "split", 1); }},
    {13, "Softmax LogSoftmax Hardmax", flattenAround},
    {16, "RoiAlign",
     [](NodeWriter&, SourceNode& node) {
       node.attrs.push_back({"coordinate_transformation_mode", std::string("output_half_pixel")});
     }},
    {18,
     "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSumSquare",
     axesToInput},
    {18, "Split",
     [](NodeWriter&, SourceNode& node) {
       if (nameAt(node.inputs, 1).empty())
         node.attrs.push_back({"num_outputs", int64_t{std::ssize(node.outputs)}});
     }},
    {20, "GridSample",
     [](NodeWriter&, SourceNode& node) {
       const std::string mode = takeAttr<std::string>(node, "mode").value_or("bilinear");
       node.attrs.push_back({"mode", mode.substr(mode.starts_with("bi") ? 2 : 0)});
     }},
    {20, "DFT",
     [](NodeWriter& out, SourceNode& node) {
       setInput(
           node, 2,
           out.network.addConstant(
               node.name + "/axis",
               Tensor::fromInts({DType::I64, {}}, takeAttr<int64_t>(node, "axis").value_or(1))));
     }},
    {21, "GroupNormalization",
     [](NodeWriter&, SourceNode& node) {
       throw Error(node.describe() + " has a scale for each group, which opset 21 does not allow",
                   "export the model with opset 21");
     }},
};

void raise(Network& network, SourceGraph& graph, int64_t opset) {
  std::vector<SourceNode> nodes;
  for (SourceNode& node : graph.nodes) {
    for (SourceGraph* inner : node.subgraphs()) raise(network, *inner, opset);
    NodeWriter out{network, nodes, node.label()};
    for (const Change& change : kChanges) {
      if (change.opset > network.opset() && change.opset <= opset && node.domain.empty() &&
          llvm::is_contained(llvm::split(change.ops, ' '), node.op))
        change.apply(out, node);
    }
    nodes.push_back(std::move(node));
  }
  graph.nodes = std::move(nodes);
}

}  // namespace

void raiseOpset(Network& network, int64_t opset) {
  constexpr int64_t kOldest = 7;
  if (network.opset() >= opset) return;
  if (network.opset() < kOldest) {
    throw Error(str("the model has opset ", network.opset(),
                    ", and the oldest that can be quantized is ", kOldest),
                "export it again, or convert it with onnx.version_converter");
  }
  raise(network, network.graph(), opset);
  network.model.opsets[""] = opset;
}

}  // namespace ingot::quantizer
