#include "linalg/strips.hpp"

namespace termwise {
namespace {

constexpr double kLeastNovelty = 1e-12;  // a column with less of its length outside the basis lies in it, to rounding
constexpr double kLeastPart = 1e-6;      // a smaller part in such a dependence is rounding too
constexpr double kSafeSquare = 1e280;    // sums of squares within this factor of 1 have lost nothing

}  // namespace

double Strip::dot(const Strip& other) const {
  const Index from = std::max(first, other.first), size = std::min(end(), other.end()) - from;
  if (size <= 0) return 0;
  return (values.segment(from - first, size) * other.values.segment(from - other.first, size)).sum();
}

double Strip::norm() const {
  if (values.size() == 0) return 0;
  const double square = dot(*this);
  if (std::isnan(square) || (square < kSafeSquare && square > 1 / kSafeSquare)) return std::sqrt(square);
  const double largest = values.abs().maxCoeff();
  return largest == 0 ? 0 : largest * std::sqrt((values / largest).square().sum());
}

void Strip::zero_undefined() {
  if (!std::isfinite(values.sum())) values = values.isFinite().select(values, 0);
}

void Strip::subtract(double times, const Strip& other) {
  if (other.first < first || other.end() > end()) {
    const Index from = std::min(first, other.first);
    Arr wider = Arr::Zero(std::max(end(), other.end()) - from);
    wider.segment(first - from, values.size()) = values;
    values = std::move(wider);
    first = from;
  }
  values.segment(other.first - first, other.values.size()) -= times * other.values;
}

Vec StripBasis::reduce(Strip& target) const {
  Vec coordinates(rank());
  for (int i = 0; i < rank(); ++i) {
    coordinates[i] = units_[i].dot(target);
    if (coordinates[i] != 0) target.subtract(coordinates[i], units_[i]);
  }
  return coordinates;
}

void StripBasis::add(Strip column) {
  const int index = count(norms_);
  if (index == 0) {
    units_.reserve(triangle_.cols());
    kept_.reserve(triangle_.cols());
    norms_.reserve(triangle_.cols());
  }
  norms_.push_back(column.norm());
  triangle_.col(index).setZero();
  triangle_.col(index).head(rank()) = reduce(column);
  const double length = rank() == 0 ? norms_.back() : column.norm();
  if (!(length > kLeastNovelty * norms_.back() && length >= std::numeric_limits<double>::min())) return;
  triangle_(rank(), index) = length;
  column.values *= 1 / length;
  units_.push_back(std::move(column));
  kept_.push_back(index);
}

Vec StripBasis::weights(const Vec& coordinates) const {
  Vec result = Vec::Zero(count(norms_)), left = coordinates;
  for (int i = rank() - 1; i >= 0; --i) {
    if (left[i] == 0) continue;
    result[kept_[i]] = left[i] / triangle_(i, kept_[i]);
    left.head(i) -= result[kept_[i]] * triangle_.col(kept_[i]).head(i);
  }
  return result;
}

std::vector<bool> StripBasis::redundant() const {
  std::vector<bool> result(norms_.size());
  for (int j = 0; j < count(norms_); ++j) {
    if (contains(kept_, j)) continue;
    result[j] = true;
    const Vec mix = weights(triangle_.col(j).head(rank()));
    for (int i : kept_) result[i] = result[i] || std::abs(mix[i]) * norms_[i] > kLeastPart * norms_[j];
  }
  return result;
}

}  // namespace termwise
