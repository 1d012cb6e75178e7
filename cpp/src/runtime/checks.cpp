#include "runtime/checks.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace termwise {
namespace {

using std::to_string;

void require_finite(const std::vector<double>& values, const char* name) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) {
      throw std::invalid_argument(std::string(name) + " is not finite at position " + to_string(i));
    }
  }
}

void require_index(int index, std::ptrdiff_t size, const char* name) {
  if (index >= 0 && index < size) return;
  throw std::out_of_range(std::string(name) + ": index " + to_string(index) + " is out of range for " +
                          to_string(size) + " entries");
}

}  // namespace

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

void require_at_least(int value, int least, const char* name) {
  if (value >= least) return;
  throw std::invalid_argument(std::string(name) + " must be at least " + to_string(least) + ", not " +
                              to_string(value));
}

void require_length(std::size_t length, std::ptrdiff_t expected, const char* name, const char* unit) {
  if (static_cast<std::ptrdiff_t>(length) == expected) return;
  throw std::invalid_argument(std::string(name) + " has length " + to_string(length) + ", but there are " +
                              to_string(expected) + " " + unit);
}

void require_indices(const std::vector<int>& indices, std::ptrdiff_t size, const char* name) {
  for (int index : indices) require_index(index, size, name);
  std::vector<int> order = indices;
  if (!std::is_sorted(order.begin(), order.end())) std::sort(order.begin(), order.end());
  const auto repeat = std::adjacent_find(order.begin(), order.end());
  if (repeat != order.end()) {
    throw std::invalid_argument(std::string(name) + ": index " + to_string(*repeat) + " is repeated");
  }
}

void require_penalty(double penalty) {
  require(std::isfinite(penalty) && penalty >= 0, "penalty must be finite and not negative");
}

void reject_column(std::ptrdiff_t column) {
  throw std::invalid_argument("column " + to_string(column) +
                              " holds a value that is not finite, or too large to square");
}

void require_valid(const Data& data) {
  const Matrix& values = data.values;
  require(values.rows >= 2, "at least 2 rows are needed");
  require(values.columns >= 0 && (values.data != nullptr || values.columns == 0), "the matrix has no data");
  require(std::max(values.rows, values.columns) < std::numeric_limits<int>::max() / 2, "the matrix is too large");
  require_length(data.target.size(), values.rows, "target", "rows");
  require_finite(data.target, "target");
  if (!data.groups.empty()) require_length(data.groups.size(), values.columns, "groups", "columns");
  if (data.weights.empty()) return;
  require_length(data.weights.size(), values.rows, "sample_weight", "rows");
  require_finite(data.weights, "sample_weight");
  const auto [least, most] = std::minmax_element(data.weights.begin(), data.weights.end());
  require(*least >= 0, "sample_weight must not be negative");
  require(*most > 0, "every sample_weight is zero");
}

void require_valid(const SelectorOptions& options) {
  require_penalty(options.penalty);
  require(options.max_correlation > 0 && options.max_correlation <= 1, "max_correlation must lie in (0, 1]");
}

void require_valid(const SearchOptions& options, std::ptrdiff_t columns) {
  require_at_least(options.max_terms, std::max(1, static_cast<int>(options.required.size())), "max_terms");
  require_at_least(options.beam_width, 1, "beam_width");
  require_at_least(options.candidates, 1, "candidates");
  require_at_least(options.refine_rounds, 0, "refine_rounds");
  require_at_least(options.runners_up, 0, "runners_up");
  require_indices(options.required, columns, "required");
  if (!options.signs.empty()) require_length(options.signs.size(), columns, "signs", "columns");
  for (int sign : options.signs) require(sign >= -1 && sign <= 1, "signs must be -1, 0 or 1");
  if (options.costs.empty()) return;
  require(options.strategy == Strategy::thorough, "costs need the thorough strategy");
  require_length(options.costs.size(), columns, "costs", "columns");
  for (double cost : options.costs) require(cost >= 0 && cost <= 10, "costs must lie between 0 and 10");
}

void require_valid(const Folds& folds, const Data& data) {
  require(!folds.folds.empty(), "there are no folds");
  const auto blocks = static_cast<std::ptrdiff_t>(folds.blocks.size());
  const auto weighs = [&](std::ptrdiff_t row) { return data.weights.empty() || data.weights[row] > 0; };
  std::ptrdiff_t usable = 0;
  for (std::ptrdiff_t row = 0; row < data.values.rows; ++row) usable += weighs(row);
  std::vector<std::ptrdiff_t> usable_in;
  for (const auto& block : folds.blocks) {
    require_indices(block, data.values.rows, "fold rows");
    usable_in.push_back(std::count_if(block.begin(), block.end(), weighs));
  }
  std::vector<int> seen(data.values.rows, -1);
  int stamp = 0;
  for (const Folds::Fold& fold : folds.folds) {
    require_index(fold.test, blocks, "fold");
    require_index(fold.left_out, blocks, "fold");
    std::ptrdiff_t training = usable - usable_in[fold.left_out];
    for (int row : folds.blocks[fold.left_out]) seen[row] = stamp;
    if (fold.also_left_out != -1) {
      require_index(fold.also_left_out, blocks, "fold");
      std::size_t shared = 0;
      for (int row : folds.blocks[fold.also_left_out]) shared += seen[row] == stamp, seen[row] += seen[row] == stamp;
      require(shared == folds.blocks[fold.test].size(), "a fold must test the rows that its two blocks share");
      training += usable_in[fold.test] - usable_in[fold.also_left_out];
      ++stamp;
    }
    for (int row : folds.blocks[fold.test]) require(seen[row] == stamp, "a fold trains on a row that it tests");
    require(training >= 1, "a fold has no training rows: more rows or groups are needed");
    ++stamp;
  }
}

}  // namespace termwise
