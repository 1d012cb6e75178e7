#include "scoring/searched_folds.hpp"

#include <optional>

#include "runtime/checks.hpp"
#include "scoring/folds.hpp"
#include "subsets/screening.hpp"
#include "subsets/search.hpp"

namespace termwise {
namespace {

void require_valid_plan(const Data& data, const SearchPlan& plan) {
  require_valid(data);
  require(data.values.columns > 0, "the pool is empty");
  require_at_least(plan.pool_size, 0, "pool_size");
  require_valid(plan.selector);
  require_valid(plan.search, data.values.columns);
}

Indices choose_pool(const Data& data, const Design& design, const SearchPlan& plan, Monitor& monitor) {
  if (plan.pool_size == 0) return iota(design.size());
  return with_required(screen(data.values, design, {plan.pool_size}, monitor), plan.search);
}

// A fold's Gram columns, as the columns over all rows less the left-out rows' share. The folds of one call share
// `whole`, so each pass over all the rows serves them all.
class SubtractedColumns {
 public:
  SubtractedColumns(const Gram& whole, const Data& data, const Design& fold, const Indices& pool, Indices left_out)
      : whole_(whole), fold_(fold), pool_(pool), shift_(pool.size()), stretch_(pool.size()) {
    // Positions among the rows of positive weight.
    const Indices& rows = whole.design.sample.rows;
    Indices at;
    for (int row : Sample(data, std::move(left_out)).rows) {
      at.push_back(static_cast<int>(std::lower_bound(rows.begin(), rows.end(), row) - rows.begin()));
    }
    held_.setZero(round_up(count(at), kLanes), count(pool));
    for (int j = 0; j < count(pool); ++j) {
      const Scale all = whole.design.scales[pool[j]], here = fold.scales[pool[j]];
      for (int i = 0; i < count(at); ++i) held_(i, j) = whole.design.column(pool[j])[at[i]];
      held_columns_.push_back(held_.data() + j * held_.rows());
      const bool safe = here.spread * std::sqrt(fold.sample.total) >
                        all.spread * std::sqrt(kCancellationGuard * whole.design.sample.total);
      if (!safe || all.spread == 0) cancelled_.push_back(j);
      stretch_[j] = safe && all.spread > 0 ? all.spread / here.spread : 0;
      shift_[j] = stretch_[j] > 0 ? -held_.col(j).head(count(at)).dot(whole.design.sample.roots(at)) : 0;
    }
  }

  void operator()(const Indices& terms, double* const* out, Monitor& monitor) const {
    const std::vector<ColumnPtr<double>> totals = whole_.doubles().fetch(pick(pool_, terms), monitor);
    dots(held_columns_, pick(held_columns_, terms), held_.rows(), out);
    const Mat recomputed =
        dots(fold_.columns(pick(pool_, cancelled_)), fold_.columns(pick(pool_, terms)), fold_.length());
    for (int t = 0; t < count(terms); ++t) {
      const int term = terms[t];
      if (stretch_[term] == 0) {
        dots(fold_.columns(pool_), {fold_.column(pool_[term])}, fold_.length(), out + t);
        continue;
      }
      const double mean = shift_[term] / fold_.sample.total, stretch = stretch_[term];
      const double* total = totals[t]->values();
      for (int j = 0; j < count(pool_); ++j) {
        out[t][j] = (total[pool_[j]] - out[t][j] - shift_[j] * mean) * (stretch_[j] * stretch);
      }
      for (int c = 0; c < count(cancelled_); ++c) out[t][cancelled_[c]] = recomputed(c, t);
    }
  }

 private:
  const Gram& whole_;
  const Design& fold_;
  const Indices& pool_;
  Mat held_;
  Pointers held_columns_;
  Vec shift_;    // each column's sum over the training rows, in the whole design's units
  Vec stretch_;  // from those units to the fold's
  Indices cancelled_;
};

}  // namespace

SearchResult screen_and_search(const Data& data, const SearchPlan& plan, Monitor& monitor, int* pool_size) {
  require_valid_plan(data, plan);
  const Design design(data.values, Sample(data), monitor);
  const Gram gram(design, choose_pool(data, design, plan, monitor), data.groups, plan.selector);
  if (pool_size) *pool_size = gram.size();
  return search(gram, plan.search, monitor);
}

SearchedFolds validate_search(const Data& data, const SearchPlan& plan, const Folds& folds, Monitor& monitor) {
  require_valid_plan(data, plan);
  require_valid(folds, data);
  const Design everything(data.values, Sample(data), monitor);
  const Gram whole(everything, iota(everything.size()), {}, plan.selector);
  const std::vector<Index> offsets = test_offsets(folds);
  const int longest = static_cast<int>(std::min<Index>(plan.search.max_terms, data.values.columns));
  SearchedFolds result{std::vector(longest + 1, std::vector<double>(offsets.back())),
                       std::vector<std::vector<Subset>>(folds.folds.size())};
  monitor.expect(count(folds.folds));
  monitor.parallel_for(count(folds.folds), [&](int f) {
    Monitor nested(&monitor);
    Split split(folds, folds.folds[f], data.values.rows);
    const bool subtract = 2 * split.left_out.size() < split.training.size();
    const Design design(data.values, Sample(data, std::move(split.training)), nested);
    const Indices pool = choose_pool(data, design, plan, nested);
    std::optional<SubtractedColumns> source;
    if (subtract) source.emplace(whole, data, design, pool, std::move(split.left_out));
    const Gram gram(design, pool, data.groups, plan.selector, source ? std::cref(*source) : Gram::Source{});
    const std::vector<Subset>& best = result.subsets[f] = search(gram, plan.search, nested).best;

    const Indices& test = folds.blocks[folds.folds[f].test];
    for (int size = 0; size <= longest; ++size) {
      double* out = result.predictions[size].data() + offsets[f];
      std::fill_n(out, test.size(), design.target_scale.mean);
      if (size == 0 || best.empty()) continue;
      const auto too_long = [&](const Subset& other) { return count(other.indices) > size; };
      const Subset& subset = *std::prev(std::find_if(best.begin() + 1, best.end(), too_long));
      for (int m = 0; m < count(subset.indices); ++m) {
        const Scale scale = design.scales[subset.indices[m]];
        const double weight = subset.weights[m] / scale.spread;
        for (int i = 0; i < count(test); ++i) out[i] += weight * (data.values(test[i], subset.indices[m]) - scale.mean);
      }
    }
    monitor.advance();
  });
  monitor.finish();
  return result;
}

}  // namespace termwise
