#include "compiler/onnx/file/read_model.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FileSystem.h>
#include <onnx/onnx_pb.h>

#include "compiler/frontend/source/file_kind.h"
#include "compiler/ir/work.h"
#include "compiler/onnx/file/codes.h"
#include "compiler/onnx/file/tensor_proto.h"
#include "compiler/onnx/file/wire.h"
#include "compiler/support/files.h"

namespace ingot::frontend {
namespace {

// Fields that came after ONNX 1.12, the oldest that ingot builds against.
constexpr int kNodeOverloadField = 8, kFunctionDefaultsField = 11, kFunctionOverloadField = 13;

Names fieldByNumber(const google::protobuf::MessageLite& message, int number) {
  return wireField(message.SerializeAsString(), number).value_or(Names());
}

std::string textByNumber(const google::protobuf::MessageLite& message, int number) {
  const Names found = fieldByNumber(message, number);
  return found.empty() ? "" : found.back();
}

std::string domainOf(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

template <class Imports>
Opsets convertOpsets(const Imports& imports) {
  Opsets opsets;
  for (const auto& opset : imports) {
    int64_t& version = opsets[domainOf(opset.domain())];
    version = std::max(version, opset.version());
  }
  return opsets;
}

void convertType(const onnx::TypeProto& type, Declaration& into) {
  if (type.has_optional_type() && !into.optional && !into.sequence) {
    into.optional = true;
    convertType(type.optional_type().elem_type(), into);
  } else if (type.has_sequence_type() && !into.sequence) {
    into.sequence = true;
    convertType(type.sequence_type().elem_type(), into);
  } else if (type.has_tensor_type()) {
    const int code = type.tensor_type().elem_type();
    into.dtype = dtypeOfCode(code);
    if (!into.dtype && code != 0) into.unsupported = describeMissingType(code);
    if (!type.tensor_type().has_shape()) return;
    into.dims.emplace();
    for (const auto& dim : type.tensor_type().shape().dim()) {
      const std::string symbol = dim.dim_param() == "?" ? "" : dim.dim_param();
      into.dims->push_back({dim.has_dim_value() ? dim.dim_value() : -1, symbol});
    }
  } else if (type.value_case() != onnx::TypeProto::VALUE_NOT_SET) {
    into.unsupported = type.has_map_type() ? "maps" : "nested or sparse values";
  }
}

template <class Infos>
std::vector<Declaration> convertDeclarations(const Infos& infos) {
  std::vector<Declaration> declarations;
  for (const auto& info : infos) {
    declarations.push_back({info.name()});
    convertType(info.type(), declarations.back());
  }
  return declarations;
}

// Of initializers with one name the last counts, as in ONNX Runtime.
void dropShadowed(std::vector<Initializer>& initializers) {
  llvm::StringMap<int64_t> left;
  for (const Initializer& initializer : initializers) ++left[initializer.name];
  llvm::erase_if(initializers, [&](const Initializer& each) { return --left[each.name] > 0; });
}

class Converter {
 public:
  Converter(StringRef path, bool followLinks) : external_(path, followLinks) {}

  SourceModel convert(onnx::ModelProto& proto) {
    SourceModel model;
    model.opsets = convertOpsets(proto.opset_import());
    for (const auto& function : proto.functions()) {
      hasOverloads_ |= !textByNumber(function, kFunctionOverloadField).empty();
    }
    for (auto& function : *proto.mutable_functions()) {
      const std::string key = functionKey(domainOf(function.domain()), function.name(),
                                          textByNumber(function, kFunctionOverloadField));
      require(model.functions.emplace(key, convert(function)).second, "function ",
              quote(function.name()), " is defined twice");
    }
    model.graph = convert(*proto.mutable_graph());
    model.producer = proto.producer_name();
    for (const auto& entry : proto.metadata_props()) model.metadata[entry.key()] = entry.value();
    model.files = external_.paths();
    return model;
  }

 private:
  template <class Proto>
  std::variant<Unsupported, Tensor> take(Proto& proto, StringRef name) {
    try {
      return takeTensor(proto, external_);
    } catch (const Error& error) {
      throw error.at("tensor " + quote(name));
    }
  }

  template <class Proto>
  Initializer initializer(Proto& proto, std::string name) {
    Problem problem;
    try {
      auto value = takeTensor(proto, external_);
      if (auto* tensor = std::get_if<Tensor>(&value)) return {std::move(name), std::move(*tensor)};
      problem.what = str("initializer ", quote(name), " holds ", std::get<Unsupported>(value).what,
                         ", which ingot does not support");
    } catch (const LimitError& error) {
      throw error.at("tensor " + quote(name));
    } catch (const Error& error) {
      problem = error.at("tensor " + quote(name)).problems().front();
    }
    return {std::move(name), std::move(problem)};
  }

  SourceAttr convert(onnx::AttributeProto& proto, StringRef owner) {
    using Proto = onnx::AttributeProto;
    const std::string& name = proto.name();
    const auto wrap = [&](const auto& value) { return SourceAttr{name, value}; };
    if (!proto.ref_attr_name().empty()) return wrap(AttrReference{proto.ref_attr_name()});
    switch (proto.type()) {
      case Proto::INT: return wrap(int64_t{proto.i()});
      case Proto::FLOAT: return wrap(double{proto.f()});
      case Proto::STRING: return wrap(proto.s());
      case Proto::INTS: return wrap(std::vector<int64_t>(proto.ints().begin(), proto.ints().end()));
      case Proto::FLOATS:
        return wrap(std::vector<double>(proto.floats().begin(), proto.floats().end()));
      case Proto::STRINGS: return wrap(Names(proto.strings().begin(), proto.strings().end()));
      case Proto::TENSOR: return std::visit(wrap, take(*proto.mutable_t(), owner));
      case Proto::SPARSE_TENSOR:
        return std::visit(wrap, take(*proto.mutable_sparse_tensor(), owner));
      case Proto::GRAPH: return wrap(std::make_shared<SourceGraph>(convert(*proto.mutable_g())));
      default: return wrap(Unsupported{"values of another kind"});
    }
  }

  SourceNode convert(onnx::NodeProto& proto) {
    SourceNode node{proto.name(), domainOf(proto.domain()), proto.op_type()};
    if (hasOverloads_) node.overload = textByNumber(proto, kNodeOverloadField);
    node.inputs.assign(proto.input().begin(), proto.input().end());
    node.outputs.assign(proto.output().begin(), proto.output().end());
    for (auto& attr : *proto.mutable_attribute()) node.attrs.push_back(convert(attr, node.label()));
    return node;
  }

  SourceGraph convert(onnx::GraphProto& proto) {
    SourceGraph graph{convertDeclarations(proto.input()), convertDeclarations(proto.output()),
                      convertDeclarations(proto.value_info())};
    for (auto& tensor : *proto.mutable_initializer()) {
      graph.initializers.push_back(initializer(tensor, tensor.name()));
    }
    for (auto& sparse : *proto.mutable_sparse_initializer()) {
      graph.initializers.push_back(initializer(sparse, sparse.values().name()));
    }
    dropShadowed(graph.initializers);
    graph.name = proto.name();
    for (auto& node : *proto.mutable_node()) graph.nodes.push_back(convert(node));
    return graph;
  }

  SourceFunction convert(onnx::FunctionProto& proto) {
    SourceFunction function;
    function.opsets = convertOpsets(proto.opset_import());
    function.attrNames.assign(proto.attribute().begin(), proto.attribute().end());
    for (const std::string& bytes : fieldByNumber(proto, kFunctionDefaultsField)) {
      onnx::AttributeProto attr;
      require(attr.ParseFromString(bytes), "function ", quote(proto.name()),
              " has a damaged attribute");
      function.attrNames.push_back(attr.name());
      function.defaults.push_back(convert(attr, proto.name()));
    }
    for (const std::string& name : proto.input()) function.body.inputs.push_back({name});
    for (const std::string& name : proto.output()) function.body.outputs.push_back({name});
    for (auto& node : *proto.mutable_node()) function.body.nodes.push_back(convert(node));
    return function;
  }

  ExternalData external_;
  bool hasOverloads_ = false;
};

// Lets go of a mapped file's pages as it moves on, so that the model is not in memory twice.
class PassingStream : public google::protobuf::io::ZeroCopyInputStream {
 public:
  explicit PassingStream(const llvm::MemoryBuffer& file)
      : file_(file),
        pieces_(file.getBufferStart(), static_cast<int>(file.getBufferSize()), kPieceBytes) {}

  bool Next(const void** data, int* size) override {
    releasePages(file_);
    return pieces_.Next(data, size);
  }
  void BackUp(int count) override { pieces_.BackUp(count); }
  bool Skip(int count) override { return pieces_.Skip(count); }
  int64_t ByteCount() const override { return pieces_.ByteCount(); }

 private:
  const llvm::MemoryBuffer& file_;
  google::protobuf::io::ArrayInputStream pieces_;
};

void parse(StringRef path, onnx::ModelProto& proto) {
  constexpr const char* kFromSavedModel =
      "convert it with python -m tf2onnx.convert --saved-model FOLDER";
  if (llvm::sys::fs::is_directory(path)) {
    const bool saved = llvm::sys::fs::exists(joinPath(path, "saved_model.pb"));
    throw Error("this is a folder, not an ONNX model",
                saved ? kFromSavedModel : "give the path of the .onnx file");
  }
  const auto file = readFile(path);
  const StringRef contents = file->getBuffer();
  refuseForeignFile(contents, "an ONNX model");
  if (contents.size() > INT32_MAX) {
    throw Error("the file is over 2 GiB, the limit of ONNX's format",
                "save the model with its weights as external data");
  }
  allowWorkFor(contents.size());
  PassingStream stream(*file);
  if (proto.ParseFromZeroCopyStream(&stream) && proto.has_graph()) return;
  if (path.ends_with("saved_model.pb")) {
    throw Error("this is a TensorFlow SavedModel, not an ONNX model", kFromSavedModel);
  }
  if (contents.starts_with("\x08")) {
    throw Error("the file starts as an ONNX model, but is truncated, damaged or nested too deeply",
                "download or export the model again");
  }
  throw Error("this is not an ONNX model", "export the model to ONNX from its framework");
}

}  // namespace

SourceModel readModel(StringRef path, bool followLinks) {
  onnx::ModelProto proto;
  parse(path, proto);
  SourceModel model = Converter(path, followLinks).convert(proto);
  model.files.insert(model.files.begin(), path.str());
  return model;
}

}  // namespace ingot::frontend
