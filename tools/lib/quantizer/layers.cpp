#include "tools/lib/quantizer/layers.h"

#include "compiler/ops/indexing.h"

namespace ingot::quantizer {
namespace {

Ints firstTwoSwapped(int64_t rank) {
  Ints perm = iota(rank);
  std::swap(perm[0], perm[1]);
  return perm;
}

// The node as a layer whose bias is yet to be found.
std::optional<Layer> layerAt(const Network& network, const Wiring& wiring, const SourceNode& node) {
  if (!isOneOf(node, {"Conv", "ConvTranspose", "Gemm", "MatMul"})) return std::nullopt;
  const Layer layer{&node, node.inputs[1], nameAt(node.inputs, 2), node.outputs[0]};
  const Tensor *weights = network.constant(layer.weights), *bias = network.constant(layer.bias);
  if (!weights || weights->dtype() != DType::F32 || weights->elements() == 0 ||
      !wiring.variables.contains(layer.input()) ||
      (!layer.isConvolution() && weights->type().rank() != 2) ||
      attrOf<int64_t>(node, "transA") == 1 || (node.op == "ConvTranspose" && layer.groups() != 1))
    return std::nullopt;
  const bool biasFits = bias && (bias->elements() == 1 || bias->elements() == bias->shape().back());
  return layer.bias.empty() || biasFits ? std::optional(layer) : std::nullopt;
}

// Of each channel: times `scale`, plus `shift`.
struct Affine {
  Vector scale, shift;

  void then(const Affine& next) {
    scale = scale.cwiseProduct(next.scale);
    shift = shift.cwiseProduct(next.scale) + next.shift;
  }
};

class LayerTidier {
 public:
  LayerTidier(Network& network, const Wiring& wiring, SourceNode& node, Layer layer)
      : network_(network),
        wiring_(wiring),
        node_(node),
        layer_(std::move(layer)),
        weights_(*network.constant(layer_.weights)),
        channels_(weights_.shape()[layer_.weightAxis()]) {}

  // The nodes that it takes in are left without outputs, but for a MatMul's first.
  void run() {
    Affine all{Vector::Constant(channels_, takeAttr<double>(node_, "alpha").value_or(1)),
               Vector::Zero(channels_)};
    const double beta = takeAttr<double>(node_, "beta").value_or(1);
    if (!layer_.bias.empty()) all.shift = beta * spread(*network_.constant(layer_.bias));
    std::vector<SourceNode*> followers;
    while (SourceNode* next = wiring_.soleReader(layer_.output)) {
      const std::optional<Affine> step = affineOf(*next);
      if (!step || !step->scale.allFinite() || !step->shift.allFinite()) break;
      all.then(*step);
      layer_.output = next->outputs[0];
      followers.push_back(next);
    }
    for (SourceNode* follower : followers) follower->outputs.clear();
    if (!all.scale.isOnes(0))
      node_.inputs[1] = network_.addConstant(
          layer_.weights,
          layer_.tensorOf(all.scale.asDiagonal() * layer_.matrixOf(weights_), weights_.type()));
    const std::string bias = network_.addConstant(node_.name + "/bias", floatsOf(all.shift));
    if (node_.op == "MatMul") {
      *followers.front() = {followers.front()->name, "", "Add", "", {node_.outputs[0], bias},
                            {layer_.output}};
    } else {
      node_.inputs.resize(2);
      node_.inputs.push_back(bias);
      node_.outputs = {layer_.output};
    }
  }

 private:
  Vector spread(const Tensor& values) const {
    return values.elements() == 1 ? Vector::Constant(channels_, values.doubleAt(0))
                                  : vectorOf(values);
  }

  std::optional<Vector> perChannel(StringRef name) const {
    const Tensor* values = network_.constant(name);
    const int64_t rank = node_.op == "MatMul" ? 1 : weights_.type().rank();
    if (!values || values->type().rank() > rank) return std::nullopt;
    const int64_t axis = values->type().rank() - (layer_.isConvolution() ? rank - 1 : 1);
    const bool fits = values->elements() == 1 || (values->elements() == channels_ && axis >= 0 &&
                                                  values->shape()[axis] == channels_);
    return fits ? std::optional(spread(*values)) : std::nullopt;
  }

  std::optional<Affine> affineOf(const SourceNode& next) const {
    if (isOneOf(next, {"BatchNormalization"})) return affineOfNorm(next);
    if (!isOneOf(next, {"Add", "Sub", "Mul"})) return std::nullopt;
    const bool comesFirst = next.inputs[0] == layer_.output;
    const std::optional<Vector> other = perChannel(next.inputs[comesFirst]);
    if (!other) return std::nullopt;
    const Vector ones = Vector::Ones(channels_);
    if (next.op == "Mul") return Affine{*other, 0 * ones};
    if (next.op == "Add") return Affine{ones, *other};
    return comesFirst ? Affine{ones, -*other} : Affine{-ones, *other};
  }

  std::optional<Affine> affineOfNorm(const SourceNode& norm) const {
    std::vector<Vector> numbers;  // Gain, bias, mean and variance.
    for (const std::string& name : llvm::drop_begin(norm.inputs)) {
      const Tensor* values = network_.constant(name);
      if (!values || values->elements() != channels_) return std::nullopt;
      numbers.push_back(vectorOf(*values));
    }
    if (node_.op == "MatMul" || norm.outputs.size() != 1 ||
        attrOf<int64_t>(norm, "training_mode") == 1)
      return std::nullopt;
    const Vector scale =
        numbers[0].array() /
        (numbers[3].array() + attrOf<double>(norm, "epsilon").value_or(1e-5)).sqrt();
    return Affine{scale, numbers[1] - scale.cwiseProduct(numbers[2])};
  }

  Network& network_;
  const Wiring& wiring_;
  SourceNode& node_;
  Layer layer_;
  Tensor weights_;
  int64_t channels_;
};

void multiplyInsteadOfDividing(Network& network, SourceNode& node) {
  const Tensor* divisor = isOneOf(node, {"Div"}) ? network.constant(node.inputs[1]) : nullptr;
  if (!divisor || divisor->dtype() != DType::F32 ||
      vectorOf(*divisor).cwiseAbs().minCoeff() < 1e-30)
    return;
  node.op = "Mul";
  node.inputs[1] =
      network.addConstant(node.inputs[1] + "/reciprocal",
                          floatsOf(vectorOf(*divisor).cwiseInverse()).reshaped(divisor->shape()));
}

// So that each has an Add to hold its bias.
void addZeroAfterMatMuls(Network& network) {
  const Wiring wiring(network);
  std::vector<SourceNode> nodes;
  for (const SourceNode& node : network.graph().nodes) {
    nodes.push_back(node);
    if (node.op != "MatMul" || !layerAt(network, wiring, node)) continue;
    nodes.back().outputs = {network.newName(node.name + "/product")};
    NodeWriter{network, nodes, node.name}.add(
        "Add",
        {nodes.back().outputs[0], network.addConstant("zero", Tensor::filled({DType::F32, {}}, 0))},
        {}, node.outputs[0]);
  }
  network.graph().nodes = std::move(nodes);
}

}  // namespace

Matrix Layer::matrixOf(const Tensor& tensor) const {
  const Tensor byRows =
      weightAxis() == 0 ? tensor : transposed(tensor, firstTwoSwapped(tensor.type().rank()));
  const int64_t rows = byRows.shape()[0];
  return Eigen::Map<const Matrix>(byRows.doubles().data(), rows, byRows.elements() / rows);
}

Tensor Layer::tensorOf(const Matrix& rows, const Type& type) const {
  const Ints perm = weightAxis() == 0 ? iota(type.rank()) : firstTwoSwapped(type.rank());
  return transposed(Tensor::fromDoubles({type.dtype, permute(type.shape, perm)},
                                        ArrayRef(rows.data(), rows.size())),
                    perm);
}

Vector vectorOf(const Tensor& tensor) {
  return Eigen::Map<const Vector>(tensor.doubles().data(), tensor.elements());
}

Tensor floatsOf(const Vector& values) {
  return Tensor::fromDoubles({DType::F32, {values.size()}}, ArrayRef(values.data(), values.size()));
}

void tidyLayers(Network& network) {
  for (SourceNode* node : network.nodes()) multiplyInsteadOfDividing(network, *node);
  addZeroAfterMatMuls(network);
  const Wiring wiring(network);
  for (SourceNode* node : network.nodes()) {
    if (const auto layer = layerAt(network, wiring, *node))
      LayerTidier(network, wiring, *node, *layer).run();
  }
  network.dropUnreadNodes();
}

std::vector<Layer> layersOf(const Network& network) {
  const Wiring wiring(network);
  std::vector<Layer> layers;
  for (const SourceNode* node : network.nodes()) {
    std::optional<Layer> layer = layerAt(network, wiring, *node);
    if (layer && node->op == "MatMul") {
      const SourceNode& add = *wiring.soleReader(layer->output);
      layer->bias = add.inputs[1], layer->output = add.outputs[0];
    }
    if (layer) layers.push_back(*layer);
  }
  return layers;
}

}  // namespace ingot::quantizer
