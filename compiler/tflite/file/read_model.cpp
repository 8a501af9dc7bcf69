#include "compiler/tflite/file/read_model.h"

#include "compiler/tflite/file/expansion.h"

namespace ingot::tflite {
namespace {

using namespace frontend;
using SignatureNames = flatbuffers::Vector<flatbuffers::Offset<schema::TensorMap>>;

// Null for the first subgraph, where no signature stands for it.
const schema::SignatureDef* chosenSignature(const schema::Model& model, StringRef asked) {
  Names keys;
  const schema::SignatureDef* usual = nullptr;
  for (int64_t i = 0; i < sizeOf(model.signature_defs()); ++i) {
    const schema::SignatureDef* signature = model.signature_defs()->Get(i);
    keys.push_back(textOf(signature->signature_key()));
    if (!asked.empty() && keys.back() == asked) return signature;
    if (keys.back() == "serving_default") usual = signature;
  }
  const std::string all =
      keys.empty() ? "it has none" : "it has " + join(llvm::map_range(keys, quote));
  if (!asked.empty()) throw Error("--signature: the model has no signature " + quote(asked), all);
  if (keys.size() > 1 && !usual)
    throw Error("the model has several signatures", "choose one with --signature; " + all);
  return keys.size() == 1 ? model.signature_defs()->Get(0) : usual;
}

Declaration declarationOf(std::string name, const schema::Tensor& tensor,
                          const StatedTensor& stated) {
  Declaration input{
      .name = std::move(name), .dtype = stated.dtype, .dims = std::vector<Dimension>()};
  input.unsupported = stated.isComplex ? "complex numbers" : stated.unsupported;
  const std::vector<int64_t> open = listOf<int64_t>(tensor.shape_signature());
  for (const auto [axis, size] : llvm::enumerate(stated.shape)) {
    if (size >= 0 && (open.size() != stated.shape.size() || open[axis] >= 0)) {
      input.dims->push_back({size, ""});
    } else {
      // The converter writes 1 where it was given no size.
      input.dims->push_back(
          {-1, str(asSymbolName(input.name), "_", axis), axis == 0 || size > 1 ? size : -1});
    }
  }
  return input;
}

class Reader {
 public:
  Reader(StringRef path, const ImportOptions& options)
      : file_(path),
        signature_(chosenSignature(file_.model(), options.signature)),
        index_(signature_ ? signature_->subgraph_index() : 0),
        source_(entryOf(file_.model().subgraphs(), index_, "subgraph")),
        expansion_(file_, model_) {
    model_.files = {path.str()};
    model_.opsets = {{"", file_.model().version()}};
  }

  SourceModel read() {
    const std::vector<int64_t> inputs = listOf<int64_t>(source_.inputs()),
                               outputs = listOf<int64_t>(source_.outputs());
    const Names inputNames =
        namePorts(inputs, signature_ ? signature_->inputs() : nullptr, "input");
    const Names outputNames =
        namePorts(outputs, signature_ ? signature_->outputs() : nullptr, "output");
    for (const auto [index, name] : llvm::zip(inputs, inputNames))
      model_.graph.inputs.push_back(
          declarationOf(name, tensorAt(index), expansion_.statementOf(index_, index)));
    for (const auto [index, name] : llvm::zip(outputs, outputNames)) {
      model_.graph.outputs.push_back({name});
      require(!expansion_.statementOf(index_, index).isComplex, "output ", quote(name),
              " holds complex numbers, which ingot does not give");
    }
    expansion_.expandMain(index_, inputNames, outputNames);
    for (const auto& [alias, name] : aliases_) {
      if (!expansion_.isTaken(alias)) model_.aliases.emplace(alias, name);
    }
    return std::move(model_);
  }

 private:
  const schema::Tensor& tensorAt(int64_t index) const {
    return entryOf(source_.tensors(), index, "tensor");
  }

  // By the signature, by the tensor, or else by position.
  Names namePorts(ArrayRef<int64_t> indices, const SignatureNames* signature, StringRef kind) {
    std::multimap<int64_t, std::string> given;
    for (int64_t i = 0; i < sizeOf(signature); ++i)
      given.emplace(signature->Get(i)->tensor_index(), textOf(signature->Get(i)->name()));
    Names names;
    for (const int64_t index : indices) {
      const std::string own = textOf(tensorAt(index).name());
      const auto entry = given.extract(index);
      const std::string name = entry && !entry.mapped().empty() ? entry.mapped() : own;
      names.push_back(expansion_.newName(name.empty() ? str(kind, "_", names.size()) : name));
      if (!own.empty()) aliases_.emplace_back(own, names.back());
    }
    return names;
  }

  FlatFile file_;
  const schema::SignatureDef* signature_;
  int64_t index_;
  const schema::SubGraph& source_;
  SourceModel model_;
  Expansion expansion_;
  std::vector<std::pair<std::string, std::string>> aliases_;
};

}  // namespace

SourceModel readModel(StringRef path, const ImportOptions& options) {
  return Reader(path, options).read();
}

}  // namespace ingot::tflite
