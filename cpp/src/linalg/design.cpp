#include "linalg/design.hpp"

#include "runtime/checks.hpp"

namespace termwise {

Sample::Sample(const Data& data, Indices candidates) : rows(std::move(candidates)), weighted(!data.weights.empty()) {
  if (weighted) {
    rows.erase(std::remove_if(rows.begin(), rows.end(), [&](int row) { return data.weights[row] == 0; }), rows.end());
    weights = as_vector(data.weights)(rows);
  } else {
    weights.setOnes(size());
  }
  roots = weights.cwiseSqrt();
  target = as_vector(data.target)(rows);
  total = weights.sum();
}

void Sample::gather(const Matrix& values, Index first, Index width, double* out, Index stride) const {
  if (values.row_stride == 1) {
    for (Index j = 0; j < width; ++j) {
      const double* column = &values(0, first + j);
      for (Index i = 0; i < size(); ++i) out[j * stride + i] = column[rows[i]];
    }
    return;
  }
  for (Index i = 0; i < size(); ++i) {
    const double* row = &values(rows[i], first);
    for (Index j = 0; j < width; ++j) out[j * stride + i] = row[j * values.column_stride];
  }
}

Scale standardise(const Sample& sample, const double* values, double* out) {
  const Eigen::Map<const Arr> x(values, sample.size());
  Eigen::Map<Arr> z(out, sample.size());
  // Measuring from the first value keeps a large offset from costing digits.
  const double origin = x[0];
  double shift, squares;
  if (sample.weighted) {
    shift = ((x - origin) * sample.weights.array()).sum() / sample.total;
    squares = ((x - origin - shift) * sample.roots.array()).square().sum();
  } else {
    shift = (x - origin).sum() / sample.total;
    squares = (x - origin - shift).square().sum();
  }
  const double variance = squares / sample.total;
  const bool constant = std::isfinite(variance) && is_constant(origin + shift, variance);
  const Scale scale{origin + shift, constant ? 0.0 : std::sqrt(variance)};
  const double unit = constant ? 0.0 : 1 / scale.spread;
  if (sample.weighted) {
    z = (x - origin - shift) * sample.roots.array() * unit;
  } else {
    z = (x - origin - shift) * unit;
  }
  return scale;
}

Design::Design(const Matrix& values, Sample rows, Monitor& monitor)
    : sample(std::move(rows)),
      scales(values.columns),
      moments(values.columns),
      length_(round_up(sample.size(), kLanes)),
      z_(length() * size()) {
  for (Index j = 0; j < size(); ++j) columns_.push_back(z_.data() + j * length());
  Eigen::Map<Mat> z(z_.data(), length(), size());
  Vec y = Vec::Zero(length());
  target_scale = standardise(sample, sample.target.data(), y.data());
  require(std::isfinite(target_scale.spread), "the target is too large to square");
  y *= target_scale.spread;
  target_squares = y.squaredNorm();

  constexpr Index kWidth = 8;
  const bool in_place = values.row_stride == 1 && sample.size() == values.rows;
  for (Index first = 0; first < size(); first += kWidth) {
    monitor.check();
    const Index width = std::min(kWidth, size() - first);
    if (!in_place) sample.gather(values, first, width, &z(0, first), length());
    for (Index j = first; j < first + width; ++j) {
      scales[j] = standardise(sample, in_place ? &values(0, j) : column(j), &z(0, j));
      if (!std::isfinite(scales[j].spread)) reject_column(j);
      z.col(j).tail(length() - sample.size()).setZero();
      moments[j] = z.col(j).dot(y);
    }
  }
}

Design::Design(Pointers units, const Arr& target)
    : scales(units.size(), {0, 1}),
      target_scale{0, 1},
      target_squares(target.matrix().squaredNorm()),
      moments(dots(units, {target.data()}, target.size())),
      length_(target.size()),
      columns_(std::move(units)) {}

Design::Design(const Matrix& standardised, Vec products, double squares, double total_weight)
    : target_scale{0, 1},
      target_squares(squares),
      moments(std::move(products)),
      length_(round_up(standardised.rows, kLanes)),
      z_(length() * standardised.columns) {
  sample.total = total_weight;
  for (Index j = 0; j < standardised.columns; ++j) {
    Eigen::Map<Vec> z(z_.data() + j * length(), length());
    for (Index i = 0; i < length(); ++i) z[i] = i < standardised.rows ? standardised(i, j) : 0;
    if (!z.allFinite()) reject_column(j);
    columns_.push_back(z.data());
    scales.push_back({0, z.isZero(0) ? 0.0 : 1.0});
  }
}

}  // namespace termwise
