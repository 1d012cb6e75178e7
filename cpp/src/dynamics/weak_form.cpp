#include "dynamics/weak_form.hpp"

#include "expression/evaluation.hpp"
#include "linalg/dots.hpp"

namespace termwise::dynamics {
namespace {

// A bump's half width is this share of a time scale, unless that leaves too few bumps to tell terms apart.
constexpr double kHalfWidthShare = 0.15, kFewestBumps = 100;
constexpr int kNodesPerHalf = 4;  // of the quadrature; the smoother has already averaged the rows between them

}  // namespace

// Integration by parts turns the integral of bump * rate into that of -bump' * state. On the smoothed curve the two
// are equal, and the first also holds for a bump that the end of a run cuts short, where a transient says most.
WeakForm::WeakForm(const Record& record, const Library& library) : record_(record) {
  const double wanted = std::min(kHalfWidthShare * record.rows_per_time_scale(), record.rows() / kFewestBumps);
  const int half = static_cast<int>(std::max(1.0, wanted));
  const int stride = static_cast<int>(std::clamp<double>(half / kNodesPerHalf, 1, record.smoothing_rows));
  const int reach = half / stride;
  Indices rows, ends{0};
  for (int run = 0; run < record.run_count(); ++run) {
    for (int row = record.runs[run]; row < record.runs[run + 1]; row += stride) {
      if (record.supported[row] && record.observed_in(row) > 0) rows.push_back(row);
    }
    ends.push_back(count(rows));
  }
  struct Bump {
    int first, size, skipped;
  };
  std::vector<Bump> bumps;
  for (int run = 0; run < record.run_count(); ++run) {
    for (int centre = ends[run]; centre < ends[run + 1]; centre += reach) {
      const int first = std::max(ends[run], centre - reach + 1);
      bumps.push_back({first, std::min(ends[run + 1], centre + reach) - first, first - (centre - reach + 1)});
    }
  }
  const Arr shape = (1 - (Arr::LinSpaced(2 * reach - 1, 1 - reach, reach - 1) / reach).square()).square();
  const auto integrate = [&](const Arr& values, double* out) {
    for (const Bump& bump : bumps) {
      double sum = 0;
      for (int i = 0; i < bump.size; ++i) sum += shape[bump.skipped + i] * values[bump.first + i];
      *out++ = sum;
    }
  };

  const Index length = round_up(count(bumps) + 1, kLanes);
  const Mat points = points_at(record, rows);
  const Columns columns(points);
  terms_.setZero(length, library.size());
  for (int j = 0; j < library.size() && !rows.empty(); ++j) integrate(columns.evaluate(library[j]), &terms_(0, j));
  rates_.setZero(length, record.states());
  weights_ = rates_;
  Arr values(count(rows));
  for (int state = first_unknown_rate(record); state < record.states(); ++state) {
    for (int i = 0; i < count(rows); ++i) values[i] = record.slopes(state, rows[i]);
    integrate(values, &rates_(0, state));
    for (int i = 0; i < count(rows); ++i) values[i] = record.weights(state - first_unknown_rate(record), rows[i]);
    integrate(values, &weights_(0, state));
  }
  observations_ = count(rows) * stride / std::max<double>(reach * stride, 2 * record.smoothing_rows);
}

Mat WeakForm::gram(int state) const {
  // The noise of the other states enters through the terms, so a state's own precision counts only in part.
  const Vec weights = weights_.col(state).cwiseSqrt();
  Mat weighted(terms_.rows(), terms_.cols() + 1);
  Pointers columns;
  for (Index j = 0; j < weighted.cols(); ++j) {
    weighted.col(j) = weights.cwiseProduct(j < terms_.cols() ? terms_.col(j) : rates_.col(state));
    columns.push_back(&weighted(0, j));
  }
  return gram_of(columns, weighted.rows());
}

}  // namespace termwise::dynamics
