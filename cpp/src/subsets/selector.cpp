#include "subsets/selector.hpp"

#include <map>

#include "runtime/checks.hpp"
#include "subsets/search.hpp"

namespace termwise {
namespace {

class MemoisingSelector final : public Selector {
 public:
  MemoisingSelector(const Data& data, const SelectorOptions& options, Monitor& monitor)
      : design_(data.values, Sample(data), monitor),
        groups_(data.groups),
        options_(options),
        memo_bound_(options.memory_bytes / 8) {
    options_.memory_bytes -= memo_bound_;
  }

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

 private:
  // Searches of one pool share its Gram columns.
  std::shared_ptr<const Gram> gram_for(Indices pool) const {
    const std::lock_guard lock(mutex_);
    if (!gram_ || gram_->pool != pool) gram_ = std::make_shared<Gram>(design_, std::move(pool), groups_, options_);
    return gram_;
  }

  const Design design_;
  const Indices groups_;
  SelectorOptions options_;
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
  return std::make_unique<MemoisingSelector>(data, options, monitor);
}

}  // namespace termwise
