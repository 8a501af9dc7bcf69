#include <llvm/ADT/StringExtras.h>
#include <onnx/onnx_pb.h>

#include "compiler/formats/formats.h"
#include "compiler/ir/element.h"
#include "compiler/onnx/operators.h"
#include "tests/fuzz/mutations.h"

namespace ingot::fuzz {
namespace {

using Attribute = onnx::AttributeProto;
constexpr int kTypeCodes = 28;
constexpr int64_t kMostElements = 512;

void collectGraphs(onnx::GraphProto& graph, std::vector<onnx::GraphProto*>& all) {
  all.push_back(&graph);
  for (auto& node : *graph.mutable_node()) {
    for (auto& attr : *node.mutable_attribute()) {
      if (attr.has_g()) collectGraphs(*attr.mutable_g(), all);
    }
  }
}

auto& dimsOf(onnx::ValueInfoProto& value) {
  return *value.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim();
}

// The bytes that a tensor's shape and type call for, if they are few.
std::optional<size_t> bytesWanted(const onnx::TensorProto& tensor) {
  const std::optional<DType> dtype = frontend::dtypeOfCode(tensor.data_type());
  int64_t count = 1;
  for (const int64_t size : tensor.dims()) {
    if (size < 0 || size > kMostElements || count * size > kMostElements) return std::nullopt;
    count *= size;
  }
  return dtype ? std::optional(divideUp(count * bitsOf(*dtype), 8)) : std::nullopt;
}

class Mutator {
 public:
  Mutator(onnx::ModelProto& model, onnx::GraphProto& graph, Dice& dice)
      : model_(model), graph_(graph), dice_(dice) {}

  void run() {
    using M = Mutator;
    constexpr void (M::* kChanges[])() = {
        &M::changeAttribute, &M::changeAttribute, &M::addAttribute, &M::addAttribute,
        &M::changeOperator,  &M::changeOperands,  &M::appendNode,   &M::changeInput,
        &M::changeSize,      &M::changeSize,      &M::changeType,   &M::changeConstant,
        &M::changeConstant,  &M::freezeInput,     &M::thawConstant, &M::changeOutputs,
        &M::changeOpset};
    if (!graph_.node().empty()) (this->*dice_.pick(kChanges))();
  }

 private:
  onnx::NodeProto& anyNode() { return dice_.pick(*graph_.mutable_node()); }

  std::string anyValue() {
    std::vector<std::string> names{""};
    for (const auto& input : graph_.input()) names.push_back(input.name());
    for (const auto& tensor : graph_.initializer()) names.push_back(tensor.name());
    for (const auto& node : graph_.node()) llvm::append_range(names, node.output());
    return dice_.pick(names);
  }

  int anyType() {
    using T = onnx::TensorProto;
    constexpr int kCommon[] = {T::FLOAT, T::INT8, T::UINT8, T::INT32, T::INT64, T::FLOAT16};
    return dice_.oneIn(2) ? dice_.pick(kCommon) : dice_.below(kTypeCodes);
  }

  template <class List, class Change>
  void changeList(List& list, Change change) {
    if (list.empty() || dice_.oneIn(8)) return change(*list.Add());
    if (dice_.oneIn(8)) return list.RemoveLast();
    if (dice_.oneIn(8)) return list.SwapElements(0, dice_.below(list.size()));
    change(dice_.pick(list));
  }

  void changeInts(google::protobuf::RepeatedField<int64_t>& list) {
    changeList(list, [&](int64_t& value) { value = dice_.integer(value); });
  }

  void setElement(onnx::TensorProto& tensor, size_t index) {
    const DType dtype = frontend::dtypeOfCode(tensor.data_type()).value_or(DType::U8);
    if ((index + 1) * bytesOf(dtype) > tensor.raw_data().size()) return;
    char* element = &(*tensor.mutable_raw_data())[index * bytesOf(dtype)];
    if (isFloat(dtype)) return storeDouble(dtype, element, dice_.real());
    storeInt(dtype, element, dice_.integer(loadInt(dtype, element)));
  }

  // Repeats or cuts the data until it fits the shape again.
  void refit(onnx::TensorProto& tensor) {
    const std::optional<size_t> size = bytesWanted(tensor);
    if (!size) return;
    std::string& data = *tensor.mutable_raw_data();
    while (!data.empty() && data.size() < *size) data += data;
    data.resize(*size);
  }

  void changeTensor(onnx::TensorProto& tensor) {
    if (dice_.oneIn(4)) changeInts(*tensor.mutable_dims());
    refit(tensor);
    const size_t width = bytesOf(frontend::dtypeOfCode(tensor.data_type()).value_or(DType::U8));
    setElement(tensor, dice_.below(std::max<size_t>(tensor.raw_data().size() / width, 1)));
  }

  void changeValue(Attribute& attr) {
    switch (attr.type()) {
      case Attribute::INT: return attr.set_i(dice_.integer(attr.i()));
      case Attribute::FLOAT: return attr.set_f(static_cast<float>(dice_.real()));
      case Attribute::STRING: return attr.set_s(mutateBytes(attr.s(), dice_));
      case Attribute::INTS: return changeInts(*attr.mutable_ints());
      case Attribute::TENSOR: return changeTensor(*attr.mutable_t());
      case Attribute::FLOATS:
        return changeList(*attr.mutable_floats(),
                          [&](float& value) { value = static_cast<float>(dice_.real()); });
      default:
        return changeList(*attr.mutable_strings(), [&](std::string& text) {
          text = std::string(dice_.pick(attr.strings()));
        });
    }
  }

  void changeAttribute() {
    auto& attrs = *anyNode().mutable_attribute();
    if (!attrs.empty()) changeList(attrs, [&](Attribute& attr) { changeValue(attr); });
  }

  // One that the importer's table lists for the operator.
  void addAttribute() {
    onnx::NodeProto& node = anyNode();
    const frontend::Operator* op = frontend::findOperator(node.domain(), node.op_type());
    if (!op || !*op->attrs) return changeConstant();
    const auto entries = llvm::to_vector(llvm::split(op->attrs, ' '));
    const auto [name, choices] = dice_.pick(entries).split('=');
    auto& attrs = *node.mutable_attribute();
    const auto present =
        llvm::find_if(attrs, [name = name](const Attribute& attr) { return attr.name() == name; });
    Attribute& attr = present == attrs.end() ? *attrs.Add() : *present;
    attr.set_name(name.str());
    if (!choices.empty()) {
      const auto words = llvm::to_vector(llvm::split(choices, '|'));
      attr.set_type(Attribute::STRING);
      return attr.set_s(dice_.pick(words).str());
    }
    if (!attr.has_type()) attr.set_type(likelyType(name));
    for (int count = 1 << dice_.below(3); attr.ints_size() < count;) attr.add_ints(dice_.below(3));
    changeValue(attr);
  }

  Attribute::AttributeType likelyType(StringRef name) {
    const bool plural = name.ends_with("s") || name.ends_with("shape");
    if (plural != dice_.oneIn(4)) return Attribute::INTS;
    return dice_.oneIn(4) ? Attribute::FLOAT : Attribute::INT;
  }

  void setOperator(onnx::NodeProto& node) {
    static const auto kAll = operatorsOf(onnxFormat());
    const auto& [domain, name] = dice_.pick(kAll);
    const frontend::Operator& op = *frontend::findOperator(domain, name);
    node.set_domain(domain);
    node.set_op_type(name);
    if (dice_.oneIn(2) || !*op.attrs) node.clear_attribute();
    while (node.input_size() < op.minInputs) node.add_input(anyValue());
    while (node.input_size() > op.maxInputs) node.mutable_input()->RemoveLast();
  }

  void changeOperator() { setOperator(anyNode()); }

  void changeOperands() {
    changeList(*anyNode().mutable_input(), [&](std::string& name) { name = anyValue(); });
  }

  // A copy of a node or a new one, which takes the place of an output.
  void appendNode() {
    if (graph_.output().empty()) return;
    onnx::NodeProto node = anyNode();
    onnx::ValueInfoProto& output = dice_.pick(*graph_.mutable_output());
    if (node.input().empty()) node.add_input();
    node.set_input(0, output.name());
    if (!dice_.oneIn(3)) setOperator(node);
    output.set_name(str("added", graph_.node_size()));
    node.clear_output();
    node.add_output(output.name());
    *graph_.add_node() = std::move(node);
  }

  void changeInput() {
    if (graph_.input().empty()) return changeConstant();
    changeList(dimsOf(dice_.pick(*graph_.mutable_input())),
               [&](auto& dim) { dim.set_dim_value(dice_.integer(dim.dim_value())); });
  }

  // Everywhere at once, so that operands still fit each other.
  void changeSize() {
    const int64_t from = 1 + dice_.below(dice_.oneIn(2) ? 5 : 16), to = dice_.integer(from);
    for (auto& input : *graph_.mutable_input()) {
      if (!input.type().has_tensor_type()) continue;
      for (auto& dim : dimsOf(input)) {
        if (dim.dim_value() == from) dim.set_dim_value(to);
      }
    }
    for (auto& tensor : *graph_.mutable_initializer()) {
      std::ranges::replace(*tensor.mutable_dims(), from, to);
      refit(tensor);
    }
  }

  void changeType() {
    const int from = dice_.oneIn(2) ? onnx::TensorProto::FLOAT : anyType(), to = anyType();
    const bool all = !dice_.oneIn(4);
    for (auto& input : *graph_.mutable_input()) {
      if (all ? input.type().tensor_type().elem_type() != from : dice_.oneIn(2)) continue;
      input.mutable_type()->mutable_tensor_type()->set_elem_type(to);
    }
    for (auto& tensor : *graph_.mutable_initializer()) {
      if (all ? tensor.data_type() != from : dice_.oneIn(2)) continue;
      tensor.set_data_type(to);
      refit(tensor);
    }
  }

  void changeConstant() {
    if (graph_.initializer().empty()) return freezeInput();
    changeTensor(dice_.pick(*graph_.mutable_initializer()));
  }

  void freezeInput() {
    auto& inputs = *graph_.mutable_input();
    if (inputs.empty()) return;
    inputs.SwapElements(dice_.below(inputs.size()), inputs.size() - 1);
    onnx::ValueInfoProto& input = inputs[inputs.size() - 1];
    onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(input.name());
    tensor.set_data_type(input.type().tensor_type().elem_type());
    for (const auto& dim : dimsOf(input)) tensor.add_dims(dim.dim_value());
    refit(tensor);
    for (size_t i = dice_.oneIn(2) ? tensor.raw_data().size() : 0; i-- > 0;) setElement(tensor, i);
    inputs.RemoveLast();
  }

  void thawConstant() {
    auto& tensors = *graph_.mutable_initializer();
    if (tensors.empty()) return;
    tensors.SwapElements(dice_.below(tensors.size()), tensors.size() - 1);
    const onnx::TensorProto& tensor = tensors[tensors.size() - 1];
    onnx::ValueInfoProto& input = *graph_.add_input();
    input.set_name(tensor.name());
    auto& dims = dimsOf(input);
    input.mutable_type()->mutable_tensor_type()->set_elem_type(tensor.data_type());
    for (const int64_t size : tensor.dims()) dims.Add()->set_dim_value(size);
    tensors.RemoveLast();
  }

  void changeOutputs() {
    if (dice_.oneIn(3)) anyNode().add_output(str("extra", dice_.below(100)));
    changeList(*graph_.mutable_output(), [&](auto& output) { output.set_name(anyValue()); });
  }

  void changeOpset() {
    for (auto& opset : *model_.mutable_opset_import()) {
      if (opset.domain().empty()) opset.set_version(dice_.below(frontend::kNewestOpset + 2));
    }
  }

  onnx::ModelProto& model_;
  onnx::GraphProto& graph_;
  Dice& dice_;
};

}  // namespace

std::string mutateOnnx(StringRef contents, Dice& dice) {
  const google::protobuf::LogSilencer namesNeedNotBeUtf8;
  onnx::ModelProto model;
  if (dice.oneIn(32) || !model.ParseFromString(contents.str())) return mutateBytes(contents, dice);
  do {
    std::vector<onnx::GraphProto*> graphs;
    collectGraphs(*model.mutable_graph(), graphs);
    Mutator(model, *dice.pick(graphs), dice).run();
  } while (dice.oneIn(3));
  return model.SerializeAsString();
}

}  // namespace ingot::fuzz
