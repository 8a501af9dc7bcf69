// Serializes a model that was read and then changed.
#include <onnx/onnx_pb.h>

#include "compiler/frontend/source/model.h"
#include "compiler/onnx/file/codes.h"
#include "compiler/onnx/onnx.h"
#include "compiler/support/bits.h"

namespace ingot::frontend {
namespace {

void store(const SourceGraph& graph, onnx::GraphProto& proto);

void store(const Tensor& tensor, onnx::TensorProto& proto) {
  proto.set_data_type(codeOf(tensor.dtype()));
  for (const int64_t size : tensor.shape()) proto.add_dims(size);
  const std::vector<char> bytes = packBits(tensor.bytes(), 8 / elementsPerByte(tensor.dtype()));
  proto.set_raw_data(bytes.data(), bytes.size());
}

void store(const Declaration& declared, onnx::ValueInfoProto& proto) {
  require(declared.unsupported.empty(), quote(declared.name), " holds ", declared.unsupported,
          ", which ingot cannot write");
  proto.set_name(declared.name);
  if (!declared.dtype) return;
  onnx::TypeProto* type = proto.mutable_type();
  if (declared.optional) type = type->mutable_optional_type()->mutable_elem_type();
  if (declared.sequence) type = type->mutable_sequence_type()->mutable_elem_type();
  type->mutable_tensor_type()->set_elem_type(codeOf(*declared.dtype));
  if (!declared.dims) return;
  onnx::TensorShapeProto& shape = *type->mutable_tensor_type()->mutable_shape();
  for (const Dimension& dim : *declared.dims) {
    auto& stored = *shape.add_dim();
    if (dim.size >= 0) stored.set_dim_value(dim.size);
    if (dim.size < 0 && !dim.symbol.empty()) stored.set_dim_param(dim.symbol);
  }
}

struct AttributeWriter {
  using Proto = onnx::AttributeProto;
  const SourceNode& node;
  Proto& proto;

  void operator()(int64_t x) const { proto.set_type(Proto::INT), proto.set_i(x); }
  void operator()(double x) const {
    proto.set_type(Proto::FLOAT), proto.set_f(static_cast<float>(x));
  }
  void operator()(const std::string& x) const { proto.set_type(Proto::STRING), proto.set_s(x); }
  void operator()(const std::vector<int64_t>& x) const {
    proto.set_type(Proto::INTS), proto.mutable_ints()->Add(x.begin(), x.end());
  }
  void operator()(const std::vector<double>& x) const {
    proto.set_type(Proto::FLOATS), proto.mutable_floats()->Add(x.begin(), x.end());
  }
  void operator()(const Names& x) const {
    proto.set_type(Proto::STRINGS), proto.mutable_strings()->Add(x.begin(), x.end());
  }
  void operator()(const Tensor& x) const {
    proto.set_type(Proto::TENSOR), store(x, *proto.mutable_t());
  }
  void operator()(const std::shared_ptr<SourceGraph>& x) const {
    proto.set_type(Proto::GRAPH), store(*x, *proto.mutable_g());
  }
  void operator()(const auto&) const {
    fail(node.describe(), ": ingot cannot write its attribute ", quote(proto.name()));
  }
};

void store(const SourceGraph& graph, onnx::GraphProto& proto) {
  proto.set_name(graph.name.empty() ? "graph" : graph.name);
  for (const Declaration& input : graph.inputs) store(input, *proto.add_input());
  for (const Declaration& output : graph.outputs) store(output, *proto.add_output());
  for (const auto& [name, value] : graph.initializers) {
    if (const auto* problem = std::get_if<Problem>(&value))
      throw Error(problem->what, problem->hint);
    onnx::TensorProto& tensor = *proto.add_initializer();
    tensor.set_name(name);
    store(std::get<Tensor>(value), tensor);
  }
  for (const SourceNode& node : graph.nodes) {
    onnx::NodeProto& stored = *proto.add_node();
    stored.set_name(node.name);
    stored.set_op_type(node.op);
    if (!node.domain.empty()) stored.set_domain(node.domain);
    stored.mutable_input()->Add(node.inputs.begin(), node.inputs.end());
    stored.mutable_output()->Add(node.outputs.begin(), node.outputs.end());
    for (const SourceAttr& attr : node.attrs) {
      onnx::AttributeProto& each = *stored.add_attribute();
      each.set_name(attr.name);
      std::visit(AttributeWriter{node, each}, attr.value);
    }
  }
}

// The version of the file format that came with the opset.
int64_t irVersionFor(int64_t opset) {
  static constexpr int64_t kFirstOpsets[] = {15, 19, 21, 23, 24, 25};  // Of version 8 and later.
  return 7 + llvm::count_if(kFirstOpsets, [&](int64_t first) { return opset >= first; });
}

}  // namespace
}  // namespace ingot::frontend

void ingot::writeOnnxModel(llvm::raw_ostream& out, const frontend::SourceModel& model) {
  onnx::ModelProto proto;
  proto.set_ir_version(frontend::irVersionFor(model.opsets.at("")));
  // How a Resize rounds depends on it.
  proto.set_producer_name(model.producer);
  for (const auto& [domain, version] : model.opsets) {
    onnx::OperatorSetIdProto& opset = *proto.add_opset_import();
    opset.set_domain(domain);
    opset.set_version(version);
  }
  for (const auto& [key, value] : model.metadata) {
    onnx::StringStringEntryProto& entry = *proto.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  frontend::store(model.graph, *proto.mutable_graph());
  require(proto.ByteSizeLong() <= INT32_MAX,
          "the model would be over 2 GiB, the limit of ONNX's format");
  out << proto.SerializeAsString();
}
