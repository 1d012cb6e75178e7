#include "scoring/loss.hpp"

namespace termwise {
namespace {

constexpr double kTiny = 1e-300;          // keeps a logarithm finite
constexpr double kStudentFreedom = 4;     // tails heavy enough to ignore a wild row, at 90% efficiency on normal noise
constexpr double kLeastVariance = 1e-10;  // of a probability or a count, so that a certain row keeps a weight

// y * log(y / mean), which is 0 at y = 0.
Arr surprise(const Arr& y, const Arr& mean) { return y * (y.max(kTiny).log() - mean.max(kTiny).log()); }

class SquaredLoss final : public LossFunction {
  Arr deviance(const Arr& y, const Arr& mean, double) const override { return (y - mean).square(); }
  Arr variance(const Arr& y, const Arr&, double) const override { return Arr::Ones(y.size()); }
};

// The squared difference of asinh(value / scale): of logarithms for large values, and of the values near zero.
class RelativeLoss final : public LossFunction {
  static Arr stretched(const Arr& value, double scale) {
    const Arr size = value.abs() / scale;
    return value.sign() * (size + (size.square() + 1).sqrt()).log();
  }
  Arr deviance(const Arr& y, const Arr& mean, double scale) const override {
    return (stretched(y, scale) - stretched(mean, scale)).square();
  }
  Arr variance(const Arr&, const Arr& mean, double scale) const override { return mean.square() + scale * scale; }
  Arr error(const Arr& y, const Arr& mean, double scale) const override {
    return (stretched(y, scale) - stretched(mean, scale)) * variance(y, mean, scale).sqrt();
  }
  bool fits_median() const override { return true; }
};

// The likelihood of Student's t.
class RobustLoss final : public LossFunction {
  Arr deviance(const Arr& y, const Arr& mean, double scale) const override {
    const double knee = kStudentFreedom * scale * scale;
    return knee * ((y - mean).square() / knee).log1p();
  }
  Arr variance(const Arr& y, const Arr& mean, double scale) const override {
    return 1 + ((y - mean) / scale).square() / kStudentFreedom;
  }
  bool scale_follows_errors() const override { return true; }
};

class LogisticLoss final : public LossFunction {
  Arr deviance(const Arr& y, const Arr& mean, double) const override {
    return 2 * (surprise(y, mean) + surprise(1 - y, (1 - mean).max(std::numeric_limits<double>::epsilon())));
  }
  Arr variance(const Arr&, const Arr& mean, double) const override { return (mean * (1 - mean)).max(kLeastVariance); }
  Arr start(const Arr&, const Arr& usual) const override { return usual; }
  bool may_separate() const override { return true; }
  Arr likelihood_variance(const Arr& y, double) const override { return Arr::Ones(y.size()); }
  double dispersion(double) const override { return 1; }
  bool is_of_chance() const override { return true; }
};

class PoissonLoss final : public LossFunction {
  Arr deviance(const Arr& y, const Arr& mean, double) const override { return 2 * (surprise(y, mean) - y + mean); }
  Arr variance(const Arr&, const Arr& mean, double) const override { return mean.max(kLeastVariance); }
  Arr start(const Arr& y, const Arr& usual) const override { return (y + usual) / 2; }
  Arr likelihood_variance(const Arr& y, double) const override { return y + 1.0 / 6; }
  // A few large counts push Pearson's estimate too high.
  double dispersion(double pearson) const override { return 0.85 * pearson; }
  bool is_of_chance() const override { return true; }
};

}  // namespace

const LossFunction& loss_function(Loss loss) {
  static const SquaredLoss squared;
  static const RelativeLoss relative;
  static const RobustLoss robust;
  static const LogisticLoss logistic;
  static const PoissonLoss poisson;
  static const LossFunction* const all[] = {&squared, &relative, &robust, &logistic, &poisson};
  return *all[static_cast<int>(loss)];
}

}  // namespace termwise
