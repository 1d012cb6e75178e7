#include "dynamics/weak_form.hpp"

#include "dynamics/prices.hpp"
#include "expression/evaluation.hpp"
#include "linalg/dots.hpp"

namespace termwise::dynamics {
namespace {

// A bump's half width is this share of a time scale, unless that leaves too few bumps to tell terms apart.
constexpr double kHalfWidthShare = 0.15, kFewestBumps = 100;
constexpr int kNodesPerHalf = 4;  // of the quadrature; the smoother has already averaged the rows between them

constexpr double kFewestRateTerms = 3, kMostRateTerms = 14, kObservationsPerTerm = 3;  // the longest equation to try
// The errors of the integrals are not independent, so models are proposed at several multiples of their prices.
constexpr double kPriceMultiples[] = {1, 3, 9};
constexpr int kShortLengths = 4;
constexpr int kFrequenciesPerCycle = 4, kMostFrequencies = 4000;  // the first, for each further cycle over the record

Pointers pointers_to(const Mat& matrix) {
  Pointers columns;
  for (Index j = 0; j < matrix.cols(); ++j) columns.push_back(&matrix(0, j));
  return columns;
}

}  // namespace

// Integration by parts turns the integral of bump * rate into that of -bump' * state. On the smoothed curve the two
// are equal, and the first also holds for a bump that the end of a run cuts short, where a transient says most.
WeakForm::WeakForm(const Record& record, const Library& library) : library_(library), record_(record) {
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
  centres_.setZero(length);
  for (int i = 0; i < count(bumps); ++i)
    centres_[i] = record.times[rows[bumps[i].first - bumps[i].skipped + reach - 1]];
  bumps_ = count(bumps);
  observations_ = std::max(2.0, count(rows) * stride / std::max<double>(reach * stride, 2 * record.smoothing_rows));
}

Mat WeakForm::weighted_columns(int state, const Indices& terms) const {
  // The noise of the other states enters through the terms, so a state's own precision counts only in part.
  const Vec weights = weights_.col(state).cwiseSqrt();
  Mat weighted(terms_.rows(), count(terms) + 1);
  for (int j = 0; j <= count(terms); ++j) {
    weighted.col(j) = weights.cwiseProduct(j < count(terms) ? terms_.col(terms[j]) : rates_.col(state));
  }
  return weighted;
}

WeakForm::Proposals WeakForm::propose() const {
  const Indices all = iota(terms_.cols());
  std::vector<Indices> pools(1);
  std::copy_if(all.begin(), all.end(), std::back_inserter(pools[0]),
               [&](int j) { return library_.degree(j).has_value(); });
  if (pools[0] != all) pools.push_back(all);
  const int most = static_cast<int>(std::clamp(observations_ / kObservationsPerTerm, kFewestRateTerms, kMostRateTerms));

  Proposals result{std::vector<Model>(pools.size() * std::size(kPriceMultiples)),
                   std::vector<Model>(pools.size() * kShortLengths), std::vector<Indices>(record_.states())};
  for (int state = first_unknown_rate(record_); state < record_.states(); ++state) {
    Model candidates;
    for (int j : all) candidates.push_back({state, j, 0, library_[j]});
    const std::vector<double> costs = selection_costs(library_, candidates, observations_);
    const Mat columns = weighted_columns(state, all);
    const Regression regression(gram_of(pointers_to(columns), columns.rows()), std::move(candidates));
    auto model = result.favoured.begin(), short_model = result.short_models.begin();
    std::vector<Regression::Proposal> proposals;  // those of the narrower pool compete in the wider one too
    for (const Indices& pool : pools) {
      for (auto& proposal : regression.best_subsets(pool, {}, costs, most, 0)) {
        for (const Entry& entry : proposal.model) result.relevant[state].push_back(entry.index);
        proposals.push_back(std::move(proposal));
      }
      for (double multiple : kPriceMultiples) {
        std::vector<double> merits;
        for (const auto& proposal : proposals) {
          const double variance = proposal.squares / observations_ + std::numeric_limits<double>::min();
          const double price = expected_price(library_, proposal, variance, observations_);
          merits.push_back(-0.5 * observations_ * std::log(variance) - multiple * price);
        }
        for (int i : top(merits, 1)) model->insert(model->end(), proposals[i].model.begin(), proposals[i].model.end());
        ++model;
      }
      for (int length = 1; length <= kShortLengths; ++length, ++short_model) {
        const auto found =
            std::find_if(proposals.rbegin(), proposals.rend(), [&](const auto& p) { return count(p.model) == length; });
        if (found != proposals.rend())
          short_model->insert(short_model->end(), found->model.begin(), found->model.end());
      }
    }
  }
  return result;
}

// A periodogram of the residuals. A driven system moves at the driving frequency, so its own terms explain much of a
// wave there, and each wave is judged by the part of it that they do not.
std::optional<Product> WeakForm::strongest_wave(int state, const Indices& terms) const {
  constexpr double kDependent = 1e-6;  // of a column's squares, when it is projected off the others
  if (bumps_ < 2 * (count(terms) + 3)) return {};
  Mat basis = weighted_columns(state, terms);  // made orthonormal, and last the residuals
  const int size = count(terms);
  for (int j = 0; j <= size; ++j) {
    const double squares = basis.col(j).squaredNorm();
    for (int m = 0; m < j; ++m) basis.col(j) -= basis.col(m).dot(basis.col(j)) * basis.col(m);
    if (j < size)
      basis.col(j) =
          basis.col(j).squaredNorm() > kDependent * squares ? basis.col(j).normalized() : Vec::Zero(basis.rows());
  }
  const Pointers columns = pointers_to(basis);
  const Arr ones = weighted_columns(state, {0}).col(0);
  double best_gain = 0, best_frequency = 0, best_phase = 0;
  const auto scan = [&](double first, double step, int frequencies) {
    const Arr turn_cosine = (step * centres_).cos(), turn_sine = (step * centres_).sin();
    Arr cosine = ones * (first * centres_).cos(), sine = ones * (first * centres_).sin();
    for (int i = 0; i < frequencies; ++i) {
      const Mat products = dots(columns, {cosine.data(), sine.data()}, basis.rows());
      const auto c = products.col(0).head(size), s = products.col(1).head(size);
      const double cc = (1 + kDependent) * cosine.square().sum() - c.dot(c),
                   ss = (1 + kDependent) * sine.square().sum() - s.dot(s);
      const double cs = (cosine * sine).sum() - c.dot(s), cr = products(size, 0), sr = products(size, 1);
      const double of_cosine = ss * cr - cs * sr, of_sine = cc * sr - cs * cr;
      if (const double gain = (of_cosine * cr + of_sine * sr) / (cc * ss - cs * cs); gain > best_gain) {
        best_gain = gain, best_frequency = first + i * step, best_phase = std::atan(of_cosine / of_sine);
      }
      Arr turned = cosine * turn_cosine - sine * turn_sine;
      sine = sine * turn_cosine + cosine * turn_sine;
      cosine.swap(turned);
    }
  };
  const auto times = centres_.head(bumps_);
  const double step = 2 * kPi / (times.maxCoeff() - times.minCoeff()) / kFrequenciesPerCycle;
  // Up to a cycle in two bumps. Runs over the same times add bumps, but no higher frequencies.
  const double cycles =
      0.5 * bumps_ / record_.run_count() * (times.maxCoeff() - times.minCoeff()) / record_.longest_run();
  scan(step, step, static_cast<int>(std::min<double>(kFrequenciesPerCycle * cycles, kMostFrequencies)));
  if (best_gain == 0) return {};
  constexpr int kFineSteps = 16;
  scan(best_frequency - step, step / kFineSteps, 2 * kFineSteps);
  return Product{applied(Function::sin, best_phase, best_frequency, {column_factor(record_.time_column())})};
}

}  // namespace termwise::dynamics
