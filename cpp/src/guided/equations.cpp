#include "guided/equations.hpp"

namespace termwise::mixed {
namespace {

constexpr double kLeastPivot = 1e-13;  // a smaller share of its diagonal entry is rounding

}  // namespace

Mat inverse_root(const Mat& matrix) {
  const Index size = matrix.rows();
  Mat root = Mat::Zero(size, size), lower = Mat::Zero(size, size);
  for (Index j = 0; j < size; ++j) {
    const double pivot = matrix(j, j) - lower.row(j).squaredNorm();
    if (!(pivot > kLeastPivot * matrix(j, j) && pivot < kInfinity)) continue;
    lower.col(j) = (matrix.col(j) - lower.lazyProduct(lower.row(j).transpose())).eval() / std::sqrt(pivot);
    root.col(j) =
        (Vec::Unit(size, j) - root.leftCols(j).lazyProduct(lower.row(j).head(j).transpose())) / std::sqrt(pivot);
  }
  return root;
}

Solution::Solution(const std::vector<Moments>& moments, const Point& from, double damping) : point(from) {
  const Index size = from.typical.size();
  const Indices& varying = from.varying;
  Vec precisions = Vec::Zero(size), pull = Vec::Zero(size);
  precisions(varying) = from.precisions(varying);
  information.setZero(size, size);
  levels.resize(moments.size());
  Mat curvature, joint, covariance, lag, weighted;
  for (int l = 0; l < count(levels); ++l) {
    auto& [own_root, response] = levels[l];
    curvature = moments[l].curvature;
    curvature.diagonal() *= 1 + damping;
    joint.setZero(size, size);
    joint(varying, varying) = curvature(varying, varying);
    joint.diagonal() = joint.diagonal() * (1 + 2 * kLeastPivot) + precisions;
    own_root = inverse_root(joint);
    for (int j : varying) log_determinant -= std::log(own_root(j, j) * own_root(j, j) * precisions[j]);
    covariance = own_root.lazyProduct(own_root.transpose());
    // The response is the identity less the lag. Where a constant varies that would cancel, so it is worked out anew.
    lag = covariance.lazyProduct(curvature);
    response = Mat::Identity(size, size) - lag;
    for (int j : varying) response.col(j) = covariance.col(j) * precisions[j];
    weighted = curvature.lazyProduct(response);
    information += response.transpose().lazyProduct(weighted);
    weighted = precisions.asDiagonal() * lag;
    information += lag.transpose().lazyProduct(weighted);
    pull +=
        response.transpose().lazyProduct(moments[l].pull) + weighted.transpose().lazyProduct(from.deviations.col(l));
    const Vec own_pull = moments[l].pull - precisions.cwiseProduct(from.deviations.col(l));
    const Vec step = covariance.lazyProduct(own_pull);
    point.deviations.col(l) += step;
    gain += step.dot(own_pull);
  }
  typical_root = inverse_root(information);
  const Vec coordinates = typical_root.transpose().lazyProduct(pull), step = typical_root.lazyProduct(coordinates);
  gain += coordinates.squaredNorm();
  point.typical += step;
  for (int l = 0; l < count(levels); ++l) point.deviations.col(l) += levels[l].response.lazyProduct(step) - step;
}

}  // namespace termwise::mixed
