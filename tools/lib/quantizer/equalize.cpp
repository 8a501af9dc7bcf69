#include "tools/lib/quantizer/equalize.h"

#include "tools/lib/quantizer/layers.h"

namespace ingot::quantizer {
namespace {

using Array = Eigen::ArrayXd;

struct Channels {
  Array least, greatest, sums, squares;
  double count = 0;

  void add(const Tensor& tensor, int64_t axis) {
    const int64_t channels = tensor.shape()[axis],
                  run = product(tensor.shape().dropFront(axis + 1));
    if (least.size() == 0) least = greatest = sums = squares = Array::Zero(channels);
    for (int64_t first = 0; first < tensor.elements(); first += run) {
      const int64_t c = first / run % channels;
      for (const double x : tensor.as<float>().slice(first, run))
        least[c] = std::min(least[c], x), greatest[c] = std::max(greatest[c], x), sums[c] += x,
        squares[c] += x * x;
    }
    const int64_t each = tensor.elements() / channels;
    count += static_cast<double>(each);
  }
  Array variances() const { return (squares / count - (sums / count).square()).max(0); }
};

// A layer, and all those that its results reach through nodes which let a factor pass.
struct Link {
  const Layer* source;
  std::vector<const Layer*> readers = {};
};

bool keepsChannels(const Network& network, const SourceNode& reduction, int64_t rank) {
  const Tensor* given = network.constant(nameAt(reduction.inputs, 1));
  const IntList axes =
      given ? given->ints() : attrOf<IntList>(reduction, "axes").value_or(IntList());
  return attrOf<int64_t>(reduction, "keepdims") != 0 && !axes.empty() &&
         llvm::all_of(axes, [&](int64_t axis) { return (axis + rank) % rank >= 2; });
}

class LinkFinder {
 public:
  LinkFinder(const Network& network, ArrayRef<Layer> layers) : network_(network), wiring_(network) {
    for (const Layer& layer : layers) {
      if (wiring_.soleReader(layer.weights) && layer.node->op != "ConvTranspose")
        layers_[layer.node->name] = &layer;
    }
  }

  std::optional<Link> from(const Layer& source) const {
    Link link{&source};
    llvm::StringSet<> passed;
    if (!layers_.contains(source.node->name) || !follow(source.output, link, passed) ||
        link.readers.empty())
      return std::nullopt;
    return link;
  }

 private:
  bool follow(const std::string& tensor, Link& link, llvm::StringSet<>& passed) const {
    if (wiring_.exposed.contains(tensor)) return false;
    for (const SourceNode* node : wiring_.readers.lookup(tensor)) {
      if (llvm::count(node->inputs, tensor) > 1 || !passed.insert(node->name).second) return false;
      const Layer* reader = layers_.lookup(node->name);
      if (reader && reader->isConvolution() == link.source->isConvolution()) {
        link.readers.push_back(reader);
      } else if (!letsPass(*node, *link.source) || !follow(node->outputs[0], link, passed)) {
        return false;
      }
    }
    return true;
  }

  bool letsPass(const SourceNode& node, const Layer& source) const {
    if (isOneOf(node, {"Dropout", "Identity", "LeakyRelu", "Mul", "Relu"})) return true;
    if (!source.isConvolution()) return false;
    return isOneOf(node, {"AveragePool", "GlobalAveragePool", "GlobalMaxPool", "MaxPool"}) ||
           (isOneOf(node, {"ReduceMean"}) &&
            keepsChannels(network_, node, network_.constant(source.weights)->type().rank()));
  }

  const Network& network_;
  Wiring wiring_;
  llvm::StringMap<const Layer*> layers_;
};

// A layer that reads the channels.
struct Reader {
  const Layer* layer;
  const Channels* input;
  Matrix weights;

  // Calls visit(row, input channel, first column, columns).
  template <class Visit>
  void forEachRun(Visit visit) const {
    const int64_t inputs = input->least.size() / layer->groups(), taps = weights.cols() / inputs;
    for (Eigen::Index row = 0; row < weights.rows(); ++row) {
      for (int64_t i = 0; i < inputs; ++i)
        visit(row, row / (weights.rows() / layer->groups()) * inputs + i, i * taps, taps);
    }
  }

  Array squaredGains() const {
    Array gains = Array::Zero(input->least.size());
    forEachRun([&](int64_t row, int64_t c, int64_t first, int64_t taps) {
      gains[c] += weights.row(row).segment(first, taps).squaredNorm();
    });
    return gains;
  }

  // In its results, as a share of their variance, if its input is divided by the factors.
  double noise(const Array& factors, int weightBits, int activationBits) const {
    const Array gains = squaredGains(), variances = input->variances();
    Array largest = Array::Zero(weights.rows()), met = largest;
    forEachRun([&](int64_t row, int64_t c, int64_t first, int64_t taps) {
      largest[row] = std::max(
          largest[row], factors[c] * weights.row(row).segment(first, taps).cwiseAbs().maxCoeff());
      met[row] += static_cast<double>(taps) * variances[c] / (factors[c] * factors[c]);
    });
    const double step =
        std::ldexp((input->greatest / factors).maxCoeff() - (input->least / factors).minCoeff(),
                   -activationBits);
    return (step * step * (gains * factors.square()).sum() +
            std::ldexp((largest.square() * met).sum(), 2 - 2 * weightBits)) /
           ((gains * variances).sum() + 1e-30);
  }
};

// A channel that the samples hardly use may be larger in others.
Array withFloor(const Array& x, double share) {
  return x.max(x.maxCoeff() * share + 1e-30) / (x.maxCoeff() + 1e-30);
}

// Each is a power of its channel's range over a power of the gain that it meets.
Array bestFactors(ArrayRef<Reader> readers, int weightBits, int activationBits) {
  const Reader& main = *llvm::max_element(
      readers, [](const Reader& a, const Reader& b) { return a.input->count < b.input->count; });
  const Array ranges = withFloor(main.input->greatest.max(-main.input->least), 1.0 / 128),
              gains = withFloor(main.squaredGains().sqrt(), 1.0 / 128);
  Array best;
  double least = INFINITY;
  for (const double ofRange : {0.0, 0.25, 0.5, 0.7, 0.85}) {
    for (const double ofGain : {0.0, 0.15, 0.3, 0.5}) {
      const Array factors = ranges.pow(ofRange) / gains.pow(ofGain);
      double noise = 0;
      for (const Reader& reader : readers)
        noise += reader.noise(factors, weightBits, activationBits);
      if (best.size() == 0 || noise < least) least = noise, best = factors;
    }
  }
  return best;
}

void setWeights(Network& network, const Layer& layer, const Matrix& rows) {
  network.setConstant(layer.weights, layer.tensorOf(rows, network.constant(layer.weights)->type()));
}

}  // namespace

void equalize(Network& network, const Setting& setting, const Data& data, int weightBits,
              int activationBits) {
  const std::vector<Layer> layers = layersOf(network);
  const LinkFinder finder(network, layers);
  std::vector<Link> links;
  std::map<std::string, const Layer*> readerOf;
  for (const Layer& layer : layers) {
    if (const std::optional<Link> link = finder.from(layer)) links.push_back(*link);
  }
  for (const Link& link : links) {
    for (const Layer* reader : link.readers) readerOf[reader->input()] = reader;
  }
  if (links.empty()) return;
  llvm::StringMap<Channels> channels;
  const auto names = llvm::make_first_range(readerOf);
  forEachReading(network, {names.begin(), names.end()}, setting, data, "measuring channels",
                 [&](const Readings& readings) {
                   for (const auto& [name, tensor] : readings)
                     channels[name].add(tensor, readerOf[name.str()]->isConvolution()
                                                    ? 1
                                                    : tensor.type().rank() - 1);
                 });
  for (const Link& link : links) {
    const Layer& source = *link.source;
    const Matrix rows = source.matrixOf(*network.constant(source.weights));
    std::vector<Reader> readers;
    for (const Layer* layer : link.readers)
      readers.push_back(
          {layer, &channels[layer->input()], layer->matrixOf(*network.constant(layer->weights))});
    // A product may have spread one channel over many, or have given the channels another axis.
    const auto fits = [&](const Reader& reader) {
      return reader.input->least.size() == rows.rows() && reader.input->count > 0 &&
             reader.input->squares.allFinite() &&
             network.constant(reader.layer->weights)->type().rank() ==
                 network.constant(source.weights)->type().rank();
    };
    if (!llvm::all_of(readers, fits)) continue;
    const Array factors = bestFactors(readers, weightBits, activationBits);
    setWeights(network, source, factors.inverse().matrix().asDiagonal() * rows);
    network.setConstant(source.bias,
                        floatsOf(vectorOf(*network.constant(source.bias)).array() / factors));
    for (Reader& reader : readers) {
      reader.forEachRun([&](int64_t row, int64_t c, int64_t first, int64_t taps) {
        reader.weights.row(row).segment(first, taps) *= factors[c];
      });
      setWeights(network, *reader.layer, reader.weights);
    }
  }
}

}  // namespace ingot::quantizer
