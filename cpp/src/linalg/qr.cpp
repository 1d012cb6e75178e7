#include "linalg/qr.hpp"

#include "runtime/checks.hpp"

namespace termwise {
namespace {

void solve_upper(const Mat& triangle, Vec& x) {
  for (Index j = x.size() - 1; j >= 0; --j) {
    x[j] /= triangle(j, j);
    x.head(j) -= x[j] * triangle.col(j).head(j);
  }
}

// The Householder reflection that leaves a column zero below row `first`.
class Reflection {
 public:
  Reflection(Mat& matrix, Index first) : first_(first), normal_(matrix.col(first).tail(matrix.rows() - first)) {
    const double head = -std::copysign(normal_.norm(), normal_[0]);
    normal_[0] -= head;
    normal_ /= normal_.norm();
    for (Index j = first + 1; j < matrix.cols(); ++j) apply(&matrix(0, j));
    matrix.col(first).tail(normal_.size()).setZero();
    matrix(first, first) = head;
  }

  void apply(double* column) const {
    Eigen::Map<Vec> part(column + first_, normal_.size());
    part -= 2 * normal_.dot(part) * normal_;
  }

 private:
  Index first_;
  Vec normal_;
};

}  // namespace

// A complete orthogonal decomposition: QR with column pivoting finds the rank, and a second QR, of the transpose of the
// rows that remain, finds the shortest solution.
Vec solve_least_norm(Mat system, Vec target, double tolerance) {
  const Index size = system.cols();
  Indices order = iota(size);
  Index rank = 0;
  for (; rank < size; ++rank) {
    Index pivot = rank;
    double longest = 0;
    for (Index j = rank; j < size; ++j) {
      const double length = system.col(j).tail(size - rank).norm();
      if (length > longest) longest = length, pivot = j;
    }
    if (!(longest > tolerance * (rank == 0 ? 0 : std::abs(system(0, 0))))) break;
    std::swap_ranges(&system(0, rank), &system(0, rank) + size, &system(0, pivot));
    std::swap(order[rank], order[pivot]);
    Reflection(system, rank).apply(target.data());
  }
  Mat rows = system.topRows(rank).transpose();
  std::vector<Reflection> reflections;
  Vec shortest = Vec::Zero(size), result(size);
  for (Index j = 0; j < rank; ++j) {
    reflections.emplace_back(rows, j);
    shortest[j] = (target[j] - rows.col(j).head(j).dot(shortest.head(j))) / rows(j, j);
  }
  for (Index j = rank - 1; j >= 0; --j) reflections[j].apply(shortest.data());
  for (Index j = 0; j < size; ++j) result[order[j]] = shortest[j];
  return result;
}

// Folds blocks of rows into R by Householder reflections, each block small enough to stay in the cache.
Mat qr_triangle(const Matrix& values) {
  constexpr Index kBlock = 128;
  const Index size = values.columns;
  Mat triangle = Mat::Zero(size, size);
  Eigen::Matrix<double, kBlock, Eigen::Dynamic> block(kBlock, size);
  for (Index first = 0; first < values.rows; first += kBlock) {
    const Index rows = std::min(kBlock, values.rows - first);
    if (rows < kBlock) block.setZero();
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i < rows; ++i) block(i, j) = values(first + i, j);
    }
    for (Index j = 0; j < size; ++j) {
      const double below = block.col(j).squaredNorm(), head = triangle(j, j);
      if (below < std::numeric_limits<double>::min()) continue;
      triangle(j, j) = -std::copysign(std::sqrt(head * head + below), head);
      const double tau = 1 - head / triangle(j, j);
      const Eigen::Matrix<double, kBlock, 1> reflector = block.col(j) * (1 / (head - triangle(j, j)));
      for (Index k = j + 1; k < size; ++k) {
        const double change = tau * (triangle(j, k) + reflector.dot(block.col(k)));
        triangle(j, k) -= change;
        block.col(k) -= change * reflector;
      }
    }
  }
  return triangle;
}

Subset fit_form(const Matrix& values, const Indices& form, double penalty) {
  constexpr double kRankTolerance = 1e-11;
  const int size = count(form);
  Mat system = Mat::Zero(values.rows + (penalty > 0 ? size : 0), size + 1);
  for (int j = 0; j <= size; ++j) {
    for (Index i = 0; i < values.rows; ++i) system(i, j) = values(i, j < size ? form[j] : values.columns - 1);
    if (penalty > 0 && j < size) system(values.rows + j, j) = std::sqrt(penalty);
  }
  const Mat triangle = qr_triangle(view(system));
  const Mat factor = triangle.topLeftCorner(size, size);
  Vec weights = triangle.col(size).head(size);
  if ((factor.diagonal().array().abs() > kRankTolerance * factor.colwise().norm().transpose().array()).all()) {
    solve_upper(factor, weights);
  } else {
    weights = solve_least_norm(factor, weights, kRankTolerance);
  }
  Vec residual = system.col(size).head(values.rows);
  for (int j = 0; j < size; ++j) residual -= weights[j] * system.col(j).head(values.rows);
  return {form, {weights.begin(), weights.end()}, residual.squaredNorm()};
}

std::vector<Subset> fit_forms(const Matrix& values, const std::vector<Indices>& forms, double penalty) {
  require_penalty(penalty);
  require(values.columns > 0, "the target's column is missing");
  std::vector<Subset> fits;
  for (const Indices& form : forms) {
    require_indices(form, values.columns - 1, "form");
    fits.push_back(fit_form(values, form, penalty));
  }
  return fits;
}

}  // namespace termwise
