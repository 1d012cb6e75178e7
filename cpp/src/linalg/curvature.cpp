#include "linalg/curvature.hpp"

#include "linalg/ridge.hpp"

namespace termwise {

Curvature::Curvature(Mat gram, Vec descent, const Vec& least) : gram_(std::move(gram)), descent_(std::move(descent)) {
  const Arr own = gram_.diagonal();
  units_ =
      (own > least.array().max(std::numeric_limits<double>::min()) && own < kInfinity).select(own.sqrt().inverse(), 0);
  gram_ = units_.asDiagonal() * gram_ * units_.asDiagonal();
  descent_.array() *= units_.array();
}

Mat Curvature::factored(double damping) const {
  Mat factor = gram_;
  factor.diagonal().setConstant(1 + damping);
  Vec scratch(units_.size());
  factor_ldlt(factor.data(), count(units_), scratch.data());
  return factor;
}

double Curvature::step(double damping, Vec& change) const {
  change = descent_;
  solve_ldlt(factored(damping).data(), count(units_), count(units_), change.data());
  const double promised = change.dot(descent_) + damping * change.squaredNorm();
  change.array() *= units_.array();
  return promised;
}

const Mat& Curvature::covariance() {
  constexpr double kRidge = 1e-12;  // keeps it finite where constants repeat each other's work
  const int size = count(units_);
  if (covariance_.size() > 0) return covariance_;
  const Mat factor = factored(kRidge);
  covariance_.setIdentity(size, size);
  for (int j = 0; j < size; ++j) solve_ldlt(factor.data(), size, size, &covariance_(0, j));
  return covariance_;
}

double Curvature::stiffness(int index) {
  return units_[index] > 0 ? 1 / (std::abs(covariance()(index, index)) * units_[index] * units_[index]) : 0;
}

Vec Curvature::hold(int index, double shift) {
  if (units_[index] == 0) return shift * Vec::Unit(units_.size(), index);
  const Vec column = covariance().col(index), regression = column / column[index];
  covariance_ -= regression.lazyProduct(column.transpose());
  return regression.cwiseProduct(units_) * (shift / units_[index]);
}

}  // namespace termwise
