#include "linalg/basis.hpp"

namespace termwise {
namespace {

constexpr double kDependent = 1e-10;  // of a column's length; what is left below this is rounding
constexpr double kLossy = 1e-3;       // a column that shrinks to this share needs a second pass to be orthogonal

}  // namespace

void Basis::clear() {
  vectors_.clear();
  triangle_.clear();
}

bool Basis::add(Arr column) {
  const double length = column.matrix().norm();
  if (!(length > 0 && length < kInfinity)) return false;
  Vec coordinates = remove_from(column);
  double left = size() > 0 ? column.matrix().norm() : length;
  if (left < kLossy * length) {
    coordinates += remove_from(column);
    left = column.matrix().norm();
  }
  if (!(left > kDependent * length)) return false;
  triangle_.insert(triangle_.end(), coordinates.begin(), coordinates.end());
  triangle_.push_back(left);
  column *= 1 / left;
  vectors_.push_back(std::move(column));
  return true;
}

Vec Basis::remove_from(Arr& values) const {
  Vec coordinates(size());
  for (int i = 0; i < size(); ++i) {
    coordinates[i] = (vectors_[i] * values).sum();
    values -= coordinates[i] * vectors_[i];
  }
  return coordinates;
}

Vec Basis::weights_for(Vec coordinates) const {
  for (int j = size() - 1; j >= 0; --j) {
    const double* column = &triangle_[j * (j + 1) / 2];
    coordinates[j] /= column[j];
    for (int i = 0; i < j; ++i) coordinates[i] -= column[i] * coordinates[j];
  }
  return coordinates;
}

Mat Basis::triangle() const {
  Mat result = Mat::Zero(size(), size());
  for (int j = 0; j < size(); ++j) std::copy_n(&triangle_[j * (j + 1) / 2], j + 1, &result(0, j));
  return result;
}

}  // namespace termwise
