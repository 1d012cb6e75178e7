#include "subsets/selector.hpp"

#include <map>

#include "runtime/checks.hpp"
#include "subsets/search.hpp"

namespace termwise {
namespace {

class MemoisingSelector final : public Selector {
 public:
  MemoisingSelector(Design design, Index rows, Indices groups, const SelectorOptions& options)
      : design_(std::move(design)),
        rows_(rows),
        groups_(std::move(groups)),
        options_(options),
        memo_bound_(options.memory_bytes / 8) {}

  Subset evaluate(const Indices& indices) const override {
    require_indices(indices, design_.size(), "indices");
    const Indices key = sorted(indices);
    {
      const std::lock_guard lock(mutex_);
      if (const auto known = memo_.find(key); known != memo_.end()) return known->second;
    }
    const Pointers columns = design_.columns(key);
    const Subset subset = fit_subset(design_, key, gram_of(columns, design_.length()), options_.penalty);
    const std::lock_guard lock(mutex_);
    memo_bytes_ += 160 + 16 * key.size();
    if (memo_bytes_ > memo_bound_) {
      memo_.clear(), memo_bytes_ = 0;
    } else {
      memo_.emplace(key, subset);
    }
    return subset;
  }

  SearchResult search(const Indices& pool, const SearchOptions& options, const Control& control) const override {
    require(!pool.empty(), "the pool is empty");
    require_indices(pool, design_.size(), "pool");
    require_valid(options, design_.size());
    Monitor monitor(control);
    return termwise::search(*gram_for(with_required(pool, options)), options, monitor);
  }

  SelectorSnapshot snapshot() const override {
    std::vector<double> columns(rows_ * design_.size()), moments(design_.moments.begin(), design_.moments.end());
    for (Index j = 0; j < design_.size(); ++j) std::copy_n(design_.column(j), rows_, &columns[j * rows_]);
    return {rows_,   std::move(columns), std::move(moments), design_.target_squares, design_.sample.total, groups_,
            options_};
  }

 private:
  // Searches of one pool share its Gram columns.
  std::shared_ptr<const Gram> gram_for(Indices pool) const {
    const std::lock_guard lock(mutex_);
    SelectorOptions share = options_;
    share.memory_bytes -= memo_bound_;
    if (!gram_ || gram_->pool != pool) gram_ = std::make_shared<Gram>(design_, std::move(pool), groups_, share);
    return gram_;
  }

  const Design design_;
  const Index rows_;
  const Indices groups_;
  const SelectorOptions options_;
  const std::size_t memo_bound_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Gram> gram_;
  mutable std::map<Indices, Subset> memo_;
  mutable std::size_t memo_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Selector> make_selector(const Data& data, const SelectorOptions& options) {
  require_valid(data);
  require_valid(options);
  Monitor monitor{Control{}};
  Design design(data.values, Sample(data), monitor);
  const Index rows = design.sample.size();
  return std::make_unique<MemoisingSelector>(std::move(design), rows, data.groups, options);
}

std::unique_ptr<Selector> restore_selector(const SelectorSnapshot& snapshot) {
  const Index rows = snapshot.rows, columns = count(snapshot.moments);
  require(rows >= 1 && rows < std::numeric_limits<int>::max(), "a snapshot's number of rows is out of range");
  require_length(snapshot.columns.size(), rows * columns, "a snapshot's matrix", "cells");
  if (!snapshot.groups.empty()) require_length(snapshot.groups.size(), columns, "groups", "columns");
  require(as_vector(snapshot.moments).allFinite() && std::isfinite(snapshot.target_squares) &&
              std::isfinite(snapshot.total_weight) && snapshot.target_squares >= 0 && snapshot.total_weight > 0,
          "a snapshot's sums are out of range");
  require_valid(snapshot.options);
  Design design(Matrix::column_major(snapshot.columns.data(), rows, columns), as_vector(snapshot.moments),
                snapshot.target_squares, snapshot.total_weight);
  return std::make_unique<MemoisingSelector>(std::move(design), rows, snapshot.groups, snapshot.options);
}

}  // namespace termwise
