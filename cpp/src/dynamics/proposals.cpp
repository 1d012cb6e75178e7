#include "dynamics/proposals.hpp"

#include "subsets/selector.hpp"

namespace termwise::dynamics {
namespace {

constexpr double kRoundingPivot = 1e-13;  // of a Gram matrix with a unit diagonal
constexpr double kLargestCost = 10;       // that the Selector takes

// A matrix L with L L' equal to the Gram matrix but for its last diagonal entry, by Cholesky's method with pivoting.
Mat square_root_of(const Mat& gram) {
  const Index size = gram.rows() - 1;
  Mat root = Mat::Zero(size + 1, size);
  Vec left = gram.diagonal().head(size);
  Index rank = 0;
  for (Index pivot = 0; rank < size && left.maxCoeff(&pivot) > kRoundingPivot; ++rank) {
    auto column = root.col(rank);
    column = gram.col(pivot);
    for (Index m = 0; m < rank; ++m) column -= root(pivot, m) * root.col(m);
    column /= std::sqrt(left[pivot]);
    left -= column.head(size).cwiseAbs2();
    left[pivot] = 0;
  }
  return root.leftCols(std::max<Index>(rank, 1));
}

}  // namespace

Regression::Regression(const Mat& gram, Model candidates) : candidates_(std::move(candidates)) {
  const int size = count(candidates_);
  norms_ = Vec::Ones(size + 1);
  for (int j = 0; j < size; ++j) norms_[j] = gram(j, j) > 0 && gram(j, j) < kInfinity ? std::sqrt(gram(j, j)) : 0;
  Mat scaled(size + 1, size + 1);
  for (int j = 0; j <= size; ++j) {
    for (int i = 0; i <= size; ++i) {
      const double entry = gram(i, j) / norms_[i] / norms_[j];
      scaled(i, j) = std::isfinite(entry) ? entry : 0;
    }
  }
  const Mat columns = square_root_of(scaled).transpose();
  Vec target = columns.col(size);
  const double unexplained = std::max(0.0, scaled(size, size) - target.squaredNorm());
  for (int j = 0; j < size; ++j) target += candidates_[j].weight * norms_[j] * columns.col(j);

  // A snapshot is taken as it is, where data would be centred; a rate need not have a constant term.
  SelectorSnapshot snapshot;
  snapshot.rows = columns.rows();
  snapshot.columns.assign(columns.data(), columns.data() + size * columns.rows());
  for (int j = 0; j < size; ++j) snapshot.moments.push_back(columns.col(j).dot(target));
  snapshot.target_squares = target.squaredNorm() + unexplained;
  snapshot.total_weight = 1;
  snapshot.options.penalty = 0;
  snapshot.options.max_correlation = 1;
  if (std::isfinite(snapshot.target_squares)) selector_ = restore_selector(snapshot);
}

std::vector<Regression::Proposal> Regression::best_subsets(const Indices& pool, const Indices& required,
                                                           const std::vector<double>& costs, int most,
                                                           int runners_up) const {
  const auto usable = [&](Indices indices) {
    indices.erase(std::remove_if(indices.begin(), indices.end(), [&](int j) { return norms_[j] == 0; }), indices.end());
    return indices;
  };
  if (!selector_ || usable(pool).empty()) return {};
  SearchOptions options;
  options.required = usable(required);
  options.max_terms = std::max(most, count(options.required) + 1);
  options.runners_up = runners_up;
  for (double cost : costs) options.costs.push_back(std::min(cost, kLargestCost));
  const SearchResult found = selector_->search(usable(pool), options);

  std::vector<Proposal> proposals;
  const auto propose = [&](const Subset& subset) {
    Proposal& proposal = proposals.emplace_back(Proposal{{}, subset.rss, {}});
    for (int i = 0; i < count(subset.indices); ++i) {
      proposal.model.push_back(candidates_[subset.indices[i]]);
      proposal.model.back().weight = subset.weights[i] / norms_[subset.indices[i]];
      proposal.signals.push_back(subset.weights[i] * subset.weights[i]);
    }
  };
  propose(selector_->evaluate(options.required));
  for (const Subset& subset : found.best) propose(subset);
  for (const std::vector<Subset>& others : found.runners_up) std::for_each(others.begin(), others.end(), propose);
  return proposals;
}

}  // namespace termwise::dynamics
