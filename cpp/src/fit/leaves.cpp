#include "fit/leaves.hpp"

#include <stdexcept>

#include "expression/blocks.hpp"
#include "model/policy.hpp"
#include "runtime/checks.hpp"

namespace termwise {
namespace {

constexpr Index kSurveyRows = kPilotRows;  // a block of a row-major matrix stays in the cache while it is read
constexpr Index kMedianRows = 20000;       // give the median closely enough

// The median is one of the column's own values, and so reads as they do.
double median_of(const Observations& data, int column) {
  std::vector<double> values, weights;
  for (Index step : {std::max<Index>(data.table.rows / kMedianRows, 1), Index{1}}) {
    for (Index row = 0; row < data.table.rows && (step > 1 || count(values) < 2 * kMedianRows); row += step) {
      const double value = data.table.columns[column][row], weight = data.weights.value_or(row, 1);
      if (std::isnan(value) || !(weight > 0)) continue;
      values.push_back(value);
      weights.push_back(weight);
    }
    if (!values.empty()) return weighted_median(as_vector(values), as_vector(weights));
  }
  return 0;
}

Factor filled(Product inner, double value) {
  Factor factor = applied(Function::fill, kNone, kNone, std::move(inner));
  factor.second = {constant_factor(value, false)};
  return factor;
}

// The column of categories that a lookup or an indicator reads, if it has a level for its gaps; otherwise -1.
int categories_with_missing(const Problem& problem, const Factor& factor) {
  const bool reads_categories = factor.function == Function::lookup || factor.function == Function::is_zero;
  if (!reads_categories || count(factor.addends) != 1 || !is_bare(factor.addends[0].product)) return -1;
  const int column = factor.addends[0].product[0].column;
  return problem.leaves[column].info.levels > 0 && problem.leaves[column].source.column < 0 ? column : -1;
}

// Where the user's term has its own way with gaps, that part becomes a leaf.
void move_to_leaves(Problem& problem, Product& term) {
  for (Factor& factor : term) {
    const bool handles_gaps = factor.function == Function::fill || factor.function == Function::is_missing;
    if (const Indices columns = handles_gaps ? columns_of({factor}) : Indices{}; !columns.empty()) {
      const double power = std::exchange(factor.power, 1);
      const auto is_same = [&](const Leaf& leaf) { return key_of({leaf.source}) == key_of({factor}); };
      const int at = static_cast<int>(std::find_if(problem.leaves.begin(), problem.leaves.end(), is_same) -
                                      problem.leaves.begin());
      if (at == count(problem.leaves)) {
        ColumnInfo info = problem.leaves[columns[0]].info;
        info.levels = 0;
        problem.leaves.push_back({factor, columns[0], info});
      }
      factor = column_factor(at, power);
    } else if (const int column = categories_with_missing(problem, factor); column >= 0 && !factor.levels.empty()) {
      LevelValues& levels = factor.levels[0];
      levels.by_code.resize(problem.leaves[column].info.levels, levels.other);
      levels.by_code.back() = levels.missing;
    } else {
      for (Addend& addend : factor.addends) move_to_leaves(problem, addend.product);
      move_to_leaves(problem, factor.second);
    }
  }
}

}  // namespace

Survey::Survey(const Observations& data)
    : has_gaps(data.table.columns.size()), ranges(has_gaps.size() + 1, {kInfinity, -kInfinity}) {
  const int width = count(has_gaps);
  Indices lowest(ranges.size(), -1), highest = lowest, missing = lowest;
  for (Index first = 0; first < data.table.rows; first += kSurveyRows) {
    const Index size = std::min(kSurveyRows, data.table.rows - first);
    const Arr weights = read_block(data.weights, first, size);
    require(weights.allFinite() && (weights >= 0).all(), "the weights must be finite, and not negative");
    const Arr exposure = read_block(data.exposure, first, size);
    require(((exposure > 0 && exposure.isFinite()) || weights == 0).all(), "the exposure must be finite and positive");
    rows += (weights > 0).count();
    total_weight += weights.sum();
    for (int j = 0; j <= width; ++j) {
      const Arr values = read_block(j < width ? data.table.columns[j] : data.target, first, size);
      Interval& range = ranges[j];
      if (std::isfinite(values.sum()) && values.minCoeff() >= range.low && values.maxCoeff() <= range.high) continue;
      for (int i = 0; i < size; ++i) {
        if (weights[i] == 0) continue;
        const int row = static_cast<int>(first + i);
        require(j < width || std::isfinite(values[i]), "the target must be finite");
        if (std::isinf(values[i])) reject_column(j);
        if (values[i] < range.low) std::tie(range.low, lowest[j]) = std::pair(values[i], row);
        if (values[i] > range.high) std::tie(range.high, highest[j]) = std::pair(values[i], row);
        if (std::isnan(values[i])) std::tie(has_gaps[j], missing[j]) = std::pair(true, row);
      }
    }
  }
  for (int j = 0; j <= width; ++j) {
    for (int row : {lowest[j], highest[j], missing[j]}) {
      if (row >= 0) extremes.push_back(row);
    }
  }
}

void add_leaves(const Observations& data, const Survey& survey, Problem& problem) {
  const FitOptions& options = problem.options;
  std::vector<Leaf> marks;
  for (int j = 0; j < count(data.table.columns); ++j) {
    Leaf leaf{column_factor(j), j, options.columns.empty() ? ColumnInfo{} : options.columns[j]};
    if (leaf.info.levels > 0 && (survey.ranges[j].low < 0 || survey.ranges[j].high > leaf.info.levels - 1)) {
      throw std::out_of_range("column " + std::to_string(j) + " has a code beyond its levels");
    }
    if (survey.has_gaps[j] && leaf.info.levels > 0) {
      leaf.source = filled({leaf.source}, leaf.info.levels++);
    } else if (survey.has_gaps[j]) {
      ColumnInfo info;
      info.dimension.resize(leaf.info.dimension.size());
      marks.push_back({applied(Function::is_missing, kNone, kNone, {leaf.source}), j, info});
      leaf.source = filled({leaf.source}, median_of(data, j));
    }
    problem.leaves.push_back(std::move(leaf));
  }
  problem.leaves.insert(problem.leaves.end(), marks.begin(), marks.end());
  problem.required = options.include;
  problem.extra = options.extra_terms;
  for (Form* terms : {&problem.required, &problem.extra}) {
    for (Product& term : *terms) move_to_leaves(problem, term);
  }
  problem.width = count(problem.leaves);
  for (int j = 0; j < count(data.table.columns) && options.grow && problem.takes("origins"); ++j) {
    const Interval range = survey.ranges[j];
    const ColumnInfo info = problem.leaves[j].info;
    const bool is_far = std::max(range.low, -range.high) > kFarFromZero * range.width();
    if (!is_far || !(range.width() > 0) || info.levels > 0 || !info.periods.empty()) continue;
    Factor source = applied(Function::identity, kNone, kNone, {problem.leaves[j].source});
    source.offset = -roundest_between(range.low - range.width(), range.low);
    problem.leaves[j].shifted = count(problem.leaves);
    problem.leaves.push_back({source, j, info, -1, j});
    for (double& value : problem.leaves.back().info.domain) value += source.offset;
  }
  if (problem.leaves[0].info.dimension.empty()) return;
  for (const Leaf& leaf : problem.leaves) problem.dimensions.push_back(leaf.info.dimension);
}

Product over_table(const Problem& problem, Product term) {
  for (Factor& factor : term) {
    const int categories = categories_with_missing(problem, factor);
    const int gap = categories < 0 ? 0 : problem.leaves[categories].info.levels - 1;
    if (factor.column >= 0) {
      const Factor leaf = std::exchange(factor, problem.leaves[factor.column].source);
      factor.power = leaf.power;
      factor.free_power = leaf.free_power;
    } else if (categories < 0) {
      for (Addend& addend : factor.addends) addend.product = over_table(problem, std::move(addend.product));
      factor.second = over_table(problem, std::move(factor.second));
      if (factor.definition) factor = written_out(factor);
    } else if (factor.function == Function::lookup) {
      factor.levels[0].missing = factor.levels[0].by_code.back();
      factor.levels[0].by_code.pop_back();
    } else if (factor.offset == -gap) {
      factor = applied(Function::is_missing, kNone, kNone, {column_factor(categories)});
    } else {
      factor = filled({factor}, 0);
    }
  }
  return term;
}

}  // namespace termwise
