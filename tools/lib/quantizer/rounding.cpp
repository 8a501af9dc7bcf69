#include "tools/lib/quantizer/rounding.h"

#include <Eigen/Cholesky>
#include <numeric>

namespace ingot::quantizer {
namespace {

struct Levels {
  double low, high;

  double nearest(double steps) const { return std::clamp(std::nearbyint(steps), low, high); }
};

// Rounds the weights of a block one at a time, and has those that are left make up for each error
// (GPTQ). It then moves single weights for as long as that helps.
class Compensator {
 public:
  explicit Compensator(const Eigen::MatrixXd& covariance) : order_(covariance.rows()) {
    std::iota(order_.begin(), order_.end(), 0);
    llvm::stable_sort(order_, [&](int a, int b) { return covariance(a, a) > covariance(b, b); });
    covariance_ = covariance(order_, order_);
    // As U * U^T, by factoring it from the last row up.
    const Eigen::MatrixXd lower = covariance_.reverse().llt().matrixL();
    upper_ = lower.reverse();
  }

  // Rounds the steps in place. Gives the variance of the error, in squared steps.
  double round(Eigen::Ref<Eigen::RowVectorXd> steps, Levels levels) const {
    constexpr int kMostSweeps = 3;
    const Vector exact = steps(order_);
    Vector whole = exact, errors = exact;
    for (Eigen::Index i = 0; i < exact.size(); ++i) {
      whole[i] =
          levels.nearest(exact[i] + upper_.col(i).head(i).dot(errors.head(i)) / upper_(i, i));
      errors[i] = exact[i] - whole[i];
    }
    Vector pull = covariance_ * errors;
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      for (Eigen::Index i = 0; i < exact.size(); ++i) {
        const double move = levels.nearest(whole[i] + pull[i] / covariance_(i, i)) - whole[i];
        if (move != 0) whole[i] += move, pull -= move * covariance_.col(i);
      }
    }
    steps(order_) = whole;
    return (exact - whole).dot(pull);
  }

 private:
  std::vector<int> order_;  // The inputs that vary most come first.
  Eigen::MatrixXd covariance_, upper_;
};

}  // namespace

Rounded roundWeights(const Matrix& weights, int64_t groups, const Moments& moments, int bits,
                     const Vector& leastScales) {
  const Levels levels = bits == 4 ? Levels{-8, 7} : Levels{-127, 127};
  // A narrower range clips a few weights, and gives the others finer steps.
  const std::vector<double> shares =
      bits == 4 ? std::vector{1.0, 0.9, 0.8, 0.72, 0.64, 0.56, 0.48, 0.4} : std::vector{1.0, 0.9};
  std::vector<Compensator> compensators;
  for (const Moments::Block& block : moments.blocks)
    compensators.emplace_back(moments.covarianceOf(block));
  Rounded result{bits, weights, leastScales};
  const int64_t blocksOfAGroup = std::ssize(moments.blocks) / groups;
  for (Eigen::Index row = 0; row < weights.rows(); ++row) {
    const int64_t firstBlock = row / (weights.rows() / groups) * blocksOfAGroup;
    const ArrayRef<Moments::Block> blocks =
        ArrayRef(moments.blocks).slice(firstBlock, blocksOfAGroup);
    const double full = std::max(weights.row(row).maxCoeff() / levels.high,
                                 weights.row(row).minCoeff() / levels.low);
    double best = INFINITY;
    for (const double share : shares) {
      const double scale = static_cast<float>(std::max(share * full, leastScales[row]));
      Eigen::RowVectorXd steps = weights.row(row) / scale;
      double error = 0;
      for (const auto [index, block] : llvm::enumerate(blocks))
        error += scale * scale *
                 compensators[firstBlock + index].round(
                     steps.segment(block.first, block.sums.size()), levels);
      if (error < best) best = error, result.integers.row(row) = steps, result.scales[row] = scale;
    }
  }
  result.corrections = moments.meanResults(weights - result.reals());
  return result;
}

}  // namespace ingot::quantizer
