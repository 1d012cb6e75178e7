#include "subsets/search.hpp"

namespace termwise {

Indices with_required(Indices pool, const SearchOptions& options) {
  for (int column : options.required) {
    if (!contains(pool, column)) pool.push_back(column);
  }
  return pool;
}

SearchResult search(const Gram& gram, const SearchOptions& options, Monitor& monitor) {
  SearchResult result;
  if (gram.size() == 0) return result;
  SearchOptions local = options;
  local.max_terms = std::min(options.max_terms, gram.size());
  if (!options.costs.empty()) local.costs = pick(options.costs, gram.pool);
  for (int& term : local.required) {
    term = static_cast<int>(std::find(gram.pool.begin(), gram.pool.end(), term) - gram.pool.begin());
  }
  if (!monitor.has_time_limit()) gram.expect(local.max_terms * std::min(options.beam_width, 6), monitor);
  const auto strategy = options.strategy == Strategy::classic ? classic_search : thorough_search;
  for (const std::vector<Indices>& ranking : strategy(gram, local, monitor)) {
    result.best.push_back(gram.fit(ranking[0], monitor));
    auto& others = result.runners_up.emplace_back();
    for (int r = 1; r < count(ranking) && r <= options.runners_up; ++r) others.push_back(gram.fit(ranking[r], monitor));
  }
  result.stopped_early = monitor.stopped_early();
  monitor.finish();
  return result;
}

}  // namespace termwise
