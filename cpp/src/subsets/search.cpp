#include "subsets/search.hpp"

namespace termwise {
namespace {

// For each size, fitted subsets from best to worst.
using Fits = std::vector<std::vector<Subset>>;

SearchOptions by_position(const SearchOptions& options, const Indices& pool) {
  SearchOptions local = options;
  local.max_terms = std::min(options.max_terms, count(pool));
  if (!options.costs.empty()) local.costs = pick(options.costs, pool);
  if (!options.signs.empty()) local.signs = pick(options.signs, pool);
  if (std::count(local.signs.begin(), local.signs.end(), 0) == count(local.signs)) local.signs.clear();
  for (int& term : local.required) term = static_cast<int>(std::find(pool.begin(), pool.end(), term) - pool.begin());
  return local;
}

double expected_columns(const SearchOptions& options) { return options.max_terms * std::min(options.beam_width, 6); }

Fits search_in_doubles(const Gram& gram, const SearchOptions& local, Monitor& monitor) {
  if (!monitor.has_time_limit() && !gram.has_source()) gram.doubles().expect(expected_columns(local), monitor);
  const Rankings rankings = local.strategy == Strategy::classic ? classic_search(gram.doubles(), local, monitor)
                                                                : *thorough_search(gram.doubles(), local, monitor);
  Fits fits;
  for (const std::vector<Indices>& ranking : rankings) {
    std::vector<Subset>& ranked = fits.emplace_back();
    for (const Indices& terms : ranking) ranked.push_back(gram.fit(terms, monitor));
  }
  return fits;
}

// Single precision finds the contenders, and their fits in double precision rank them. `costs` are by column.
Fits search_in_singles(const Gram& gram, const SearchOptions& local, const std::vector<double>& costs,
                       Monitor& monitor) {
  if (!monitor.has_time_limit()) gram.singles()->expect(expected_columns(local), monitor);
  const std::optional<Rankings> found = thorough_search(*gram.singles(), local, monitor);
  if (!found) return search_in_doubles(gram, local, monitor);
  const Rankings& rankings = *found;
  std::vector<Indices> contenders;
  for (const auto& ranking : rankings) contenders.insert(contenders.end(), ranking.begin(), ranking.end());
  std::vector<Subset> fitted = gram.fit_directly(contenders, monitor);

  const auto merit = [&](const Subset& subset) {
    double cost = 0;
    for (int column : subset.indices) cost += costs.empty() ? 0 : costs[column];
    return -std::log(subset.rss + score_floor(gram.design.target_squares)) - cost;
  };
  Fits fits;
  Subset* first = fitted.data();
  for (const auto& ranking : rankings) {
    std::vector<double> merits(ranking.size());
    std::transform(first, first + ranking.size(), merits.begin(), merit);
    std::vector<Subset>& ranked = fits.emplace_back();
    for (int r : top(merits, Index{local.runners_up} + 1)) ranked.push_back(std::move(first[r]));
    first += ranking.size();
  }
  return fits;
}

}  // namespace

Indices with_required(Indices pool, const SearchOptions& options) {
  for (int column : options.required) {
    if (!contains(pool, column)) pool.push_back(column);
  }
  return pool;
}

SearchResult search(const Gram& gram, const SearchOptions& options, Monitor& monitor) {
  SearchResult result;
  if (gram.size() == 0) return result;
  const SearchOptions local = by_position(options, gram.pool);
  // The classic search's path, and the sign of a small weight, turn on differences that single precision loses.
  const bool singles = gram.singles() && local.strategy == Strategy::thorough && local.signs.empty();
  for (std::vector<Subset>& ranked :
       singles ? search_in_singles(gram, local, options.costs, monitor) : search_in_doubles(gram, local, monitor)) {
    result.best.push_back(std::move(ranked.front()));
    result.runners_up.emplace_back(std::move_iterator(ranked.begin() + 1), std::move_iterator(ranked.end()));
  }
  result.stopped_early = monitor.stopped_early();
  monitor.finish();
  return result;
}

}  // namespace termwise
