#include "tools/lib/quantizer/moments.h"

#include "compiler/ops/indexing.h"

namespace ingot::quantizer {
namespace {

constexpr int64_t kMostColumns = 2048, kLeastWindows = 16384;

// One spatial axis of a convolution.
struct WindowAxis {
  int64_t in, taps, stride, dilation, pad = 0, out = 0;

  static WindowAxis of(const SourceNode& conv, int64_t axis, const Shape& input,
                       const Shape& weights) {
    const auto setting = [&](StringRef name, int64_t index, int64_t usual) {
      const auto list = attrOf<IntList>(conv, name);
      return list && !list->empty() ? (*list)[index] : usual;
    };
    WindowAxis a{input[axis + 2], weights[axis + 2], setting("strides", axis, 1),
                 setting("dilations", axis, 1), setting("pads", axis, 0)};
    const int64_t span = (a.taps - 1) * a.dilation + 1;
    int64_t padding = a.pad + setting("pads", axis + std::ssize(input) - 2, 0);
    if (const std::string mode = attrOf<std::string>(conv, "auto_pad").value_or("");
        mode.starts_with("SAME")) {
      padding = std::max<int64_t>((divideUp(a.in, a.stride) - 1) * a.stride + span - a.in, 0);
      a.pad = (padding + (mode == "SAME_LOWER")) / 2;
    }
    a.out = (a.in + padding - span) / a.stride + 1;
    return a;
  }
};

// The rows that a layer's matrix is applied to, with the groups side by side.
class Windows {
 public:
  Windows(const Layer& layer, const Tensor& input, const Shape& weights)
      : input_(input.as<float>()) {
    channels_ = layer.isConvolution() ? input.shape()[1] : input.shape().back();
    for (int64_t axis = 0; layer.isConvolution() && axis + 2 < input.type().rank(); ++axis) {
      const WindowAxis& a =
          axes_.emplace_back(WindowAxis::of(*layer.node, axis, input.shape(), weights));
      pixels_ *= a.in, windows_ *= a.out;
    }
  }

  int64_t count() const { return std::ssize(input_) / (channels_ * pixels_) * windows_; }

  void copy(int64_t window, float* to) const {
    const float* image = input_.data() + window / windows_ * channels_ * pixels_;
    std::vector<int64_t> places{0};  // Negative in the padding.
    int64_t rest = windows_;
    for (const WindowAxis& a : axes_) {
      const int64_t start = window / (rest /= a.out) % a.out * a.stride - a.pad;
      for (const int64_t outer : std::exchange(places, {})) {
        for (int64_t tap = 0, x = start; tap < a.taps; ++tap, x += a.dilation)
          places.push_back(outer < 0 || x < 0 || x >= a.in ? -1 : outer * a.in + x);
      }
    }
    for (int64_t channel = 0; channel < channels_; ++channel) {
      for (const int64_t place : places) *to++ = place < 0 ? 0 : image[channel * pixels_ + place];
    }
  }

 private:
  ArrayRef<float> input_;
  std::vector<WindowAxis> axes_;
  int64_t channels_, pixels_ = 1, windows_ = 1;
};

}  // namespace

Moments::Moments(const Layer& layer, const Shape& weights, int64_t calls, Kind kind)
    : weights_(weights),
      depth_(product(weights) / weights[layer.weightAxis()]),
      windowsPerCall_(divideUp(std::max(kLeastWindows, 16 * depth_), calls)) {
  const int64_t width = divideUp(depth_, divideUp(depth_, kMostColumns));
  for (int64_t group = 0; group < layer.groups(); ++group) {
    for (int64_t first = 0; first < depth_; first += width) {
      const int64_t size = std::min(width, depth_ - first);
      blocks.push_back({group, first, Vector::Zero(size), {}});
      if (kind == Kind::Covariances) blocks.back().products.setZero(size, size);
    }
  }
}

void Moments::add(const Layer& layer, const Tensor& input) {
  // Each of its results meets only some of the taps, so its weights are rounded one by one.
  if (layer.node->op == "ConvTranspose" || input.elements() == 0) return;
  const Windows windows(layer, input, weights_);
  const int64_t all = windows.count(), taken = std::min(all, windowsPerCall_);
  Eigen::MatrixXf columns(layer.groups() * depth_, taken);
  for (int64_t i = 0; i < taken; ++i) {
    // Steps of the golden ratio fall into no pattern of the image.
    const double share = std::fmod((count_ + static_cast<double>(i)) * 0.6180339887498949, 1);
    windows.copy(taken == all ? i : static_cast<int64_t>(share * static_cast<double>(all)),
                 columns.col(i).data());
  }
  for (Block& block : blocks) {
    const Eigen::MatrixXd own =
        columns.middleRows(block.group * depth_ + block.first, block.sums.size()).cast<double>();
    block.sums += own.rowwise().sum();
    if (block.products.size() > 0) block.products.selfadjointView<Eigen::Lower>().rankUpdate(own);
  }
  count_ += static_cast<double>(taken);
}

Vector Moments::meanResults(const Matrix& weights) const {
  const int64_t rows = weights.rows() / (blocks.back().group + 1);
  Vector means = Vector::Zero(weights.rows());
  for (const Block& block : blocks)
    means.segment(block.group * rows, rows) +=
        weights.block(block.group * rows, block.first, rows, block.sums.size()) * meanOf(block);
  return means;
}

Eigen::MatrixXd Moments::covarianceOf(const Block& block) const {
  const Vector mean = meanOf(block);
  const double count = std::max<double>(count_, 1), size = static_cast<double>(mean.size());
  Eigen::MatrixXd covariance = block.products.selfadjointView<Eigen::Lower>();
  covariance = covariance / count - mean * mean.transpose();
  const Vector variances = covariance.diagonal().cwiseMax(0);
  const double usual = variances.mean() + 1e-6 * mean.squaredNorm() / size + 1e-30,
               chance = size / count;
  covariance.diagonal() = variances.array() * (1.002 + chance / 4) + usual * (0.002 + chance / 16);
  return covariance;
}

}  // namespace ingot::quantizer
