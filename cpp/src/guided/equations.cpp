#include "guided/equations.hpp"

namespace termwise::mixed {
namespace {

constexpr double kLeastPivot = 1e-13;  // a smaller share of its diagonal entry is rounding

// Adds left * right to `out`. At the size of a form's constants, plain loops are several times as quick as Eigen's.
template <class Out, class Left, class Right>
void add_product(Out&& out, const Left& left, const Right& right) {
  for (Index j = 0; j < out.cols(); ++j) {
    for (Index i = 0; i < out.rows(); ++i) {
      double sum = 0;
      for (Index k = 0; k < left.cols(); ++k) sum += left(i, k) * right(k, j);
      out(i, j) += sum;
    }
  }
}

}  // namespace

// Gram-Schmidt on the unit vectors, in the inner product that the matrix defines.
Mat inverse_root(const Mat& matrix) {
  const Index size = matrix.rows();
  Mat root = Mat::Zero(size, size);
  for (Index j = 0; j < size; ++j) {
    double pivot = matrix(j, j);
    root(j, j) = 1;
    for (Index k = 0; k < j; ++k) {
      double overlap = 0;
      for (Index i = 0; i <= k; ++i) overlap += matrix(i, j) * root(i, k);
      for (Index i = 0; i <= k; ++i) root(i, j) -= overlap * root(i, k);
      pivot -= overlap * overlap;
    }
    const double scale = pivot > kLeastPivot * matrix(j, j) && pivot < kInfinity ? 1 / std::sqrt(pivot) : 0;
    for (Index i = 0; i <= j; ++i) root(i, j) = scale > 0 ? scale * root(i, j) : 0;
  }
  return root;
}

Solution::Solution(const std::vector<Moments>& moments, const Point& from, double damping)
    : point(from), levels(moments.size()) {
  const Index size = from.typical.size();
  Vec precisions = Vec::Zero(size), pull = Vec::Zero(size), own_pull(size), step(size);
  for (int j : from.varying) precisions[j] = from.precisions[j];
  information.setZero(size, size);
  Mat curvature, joint = Mat::Zero(size, size), covariance, lag;
  for (int l = 0; l < count(levels); ++l) {
    auto& [own_root, response] = levels[l];
    curvature = moments[l].curvature;
    curvature.diagonal() *= 1 + damping;
    for (int j : from.varying) {
      for (int i : from.varying) joint(i, j) = curvature(i, j);
      joint(j, j) += 2 * kLeastPivot * joint(j, j) + precisions[j];
    }
    own_root = inverse_root(joint);
    double determinant = 1;
    for (int j : from.varying) determinant *= own_root(j, j) * std::sqrt(precisions[j]);
    log_determinant -= 2 * std::log(determinant);
    add_product(covariance.setZero(size, size), own_root, own_root.transpose());
    // The response is the identity less the lag. Where a constant varies that would cancel, so it is worked out anew.
    add_product(lag.setZero(size, size), covariance, curvature);
    response = -lag;
    response.diagonal().array() += 1;
    for (int j : from.varying) response.col(j) = covariance.col(j) * precisions[j];
    add_product(information, response.transpose(), curvature);

    own_pull = moments[l].pull - precisions.cwiseProduct(from.deviations.col(l));
    add_product(step.setZero(), covariance, own_pull);
    point.deviations.col(l) += step;
    gain += step.dot(own_pull);
    add_product(pull, response.transpose(), moments[l].pull);
    add_product(pull, lag.transpose(), precisions.cwiseProduct(from.deviations.col(l)));
  }
  typical_root = inverse_root(information);
  Vec coordinates = Vec::Zero(size);
  add_product(coordinates, typical_root.transpose(), pull);
  add_product(step.setZero(), typical_root, coordinates);
  gain += coordinates.squaredNorm();
  point.typical += step;
  point.deviations.colwise() -= step;
  for (int l = 0; l < count(levels); ++l) add_product(point.deviations.col(l), levels[l].response, step);
}

}  // namespace termwise::mixed
