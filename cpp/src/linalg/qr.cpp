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

// Folds up to `Rows` rows into R by Householder reflections. They are few enough to stay in the cache, and a reflector
// in the registers.
template <int Rows>
void fold_rows(const Matrix& values, Index first, Mat& triangle) {
  constexpr int kCount = Rows / kLanes;
  const Index size = values.columns, rows = std::min<Index>(Rows, values.rows - first);
  Buffer block(Rows * size);
  for (Index j = 0; j < size; ++j) {
    double* column = block.data() + j * Rows;
    if (values.row_stride == 1) {
      std::copy_n(&values(first, j), rows, column);
    } else {
      for (Index i = 0; i < rows; ++i) column[i] = values(first + i, j);
    }
    std::fill(column + rows, column + Rows, 0.0);
  }
  for (Index j = 0; j < size; ++j) {
    Pack below[kCount];
#pragma GCC unroll 16
    for (int p = 0; p < kCount; ++p) below[p] = load(block.data() + j * Rows + p * kLanes);
    const auto dot = [&](const double* column) {
      Pack parts[4] = {};
#pragma GCC unroll 16
      for (int p = 0; p < kCount; ++p) parts[p % 4] += below[p] * load(column + p * kLanes);
      return sum((parts[0] + parts[1]) + (parts[2] + parts[3]));
    };
    const double squares = dot(block.data() + j * Rows), head = triangle(j, j);
    if (squares < std::numeric_limits<double>::min()) continue;
    triangle(j, j) = -std::copysign(std::sqrt(head * head + squares), head);
    const double tau = 1 - head / triangle(j, j), scale = 1 / (head - triangle(j, j));
    for (Index k = j + 1; k < size; ++k) {
      double* column = block.data() + k * Rows;
      const double change = tau * (triangle(j, k) + scale * dot(column));
      triangle(j, k) -= change;
      const Pack times = change * scale;
#pragma GCC unroll 16
      for (int p = 0; p < kCount; ++p) store(column + p * kLanes, load(column + p * kLanes) - times * below[p]);
    }
  }
}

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

Mat qr_triangle(const Matrix& values) {
  constexpr int kLong = 128, kShort = 32;
  Mat triangle = Mat::Zero(values.columns, values.columns);
  Index first = 0;
  for (; values.rows - first > 2 * kShort; first += kLong) fold_rows<kLong>(values, first, triangle);
  if (values.rows - first > kShort) {
    fold_rows<2 * kShort>(values, first, triangle);
  } else if (values.rows > first) {
    fold_rows<kShort>(values, first, triangle);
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
