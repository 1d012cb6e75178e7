#include "forms/forms.hpp"

#include "expression/blocks.hpp"
#include "forms/errors.hpp"
#include "forms/parts.hpp"
#include "forms/profile.hpp"
#include "forms/solution.hpp"
#include "runtime/checks.hpp"

namespace termwise {
namespace {

constexpr int kMostConstants = 2000;      // a step takes a time that grows as their cube
constexpr double kLargestTarget = 1e110;  // beyond this, or below its inverse, squares of errors overflow or vanish
constexpr Index kBlockRows = 1024;

void require_readable(const Product& form, const Table& table) {
  require(table.rows >= 0 && table.rows <= std::numeric_limits<int>::max(), "the number of rows is out of range");
  for (const ColumnView& column : table.columns) require(column.data || table.rows == 0, "a column has no data");
  require_valid(form, count(table.columns));
}

void require_suited(const Targets& targets, Loss loss) {
  require(static_cast<int>(loss) >= 0 && loss <= Loss::poisson, "the loss is unknown");
  require(targets.values.size() > 0, "no row has a positive weight");
  require(std::isfinite((0 * targets.values + 0 * targets.weights + 0 * targets.exposure).sum()),
          "the target, the weights and the exposure must be finite");
  const double size = targets.values.abs().maxCoeff();
  require(size == 0 || (size < kLargestTarget && size > 1 / kLargestTarget),
          "the target's values are too large or too small; rescale them to between 1e-100 and 1e100");
  require(targets.exposure.minCoeff() > 0, "an exposure must be positive");
  require(loss != Loss::logistic || (targets.values.minCoeff() >= 0 && targets.values.maxCoeff() <= 1),
          "the logistic loss needs a target between 0 and 1");
  require(loss != Loss::poisson || (targets.values.minCoeff() >= 0 && targets.values.maxCoeff() > 0),
          "the Poisson loss needs counts: none negative, and some above zero");
}

// The rows of positive weight, with those of a level side by side if a constant varies by level.
Indices ordered_rows(const Curve& curve, const Table& table, ColumnView weights) {
  Indices rows;
  rows.reserve(table.rows);
  for (int row = 0; row < table.rows; ++row) {
    require(weights.value_or(row, 1) >= 0, "a weight must not be negative");
    if (weights.value_or(row, 1) > 0) rows.push_back(row);
  }
  int widest = -1;
  for (int name = 0; name < curve.names(); ++name) {
    if (curve.levels_of(name) >= 0 && (widest < 0 || curve.width_of(name) > curve.width_of(widest))) widest = name;
  }
  if (widest < 0) return rows;
  const ColumnView codes = table.columns[curve.levels_of(widest)];
  const auto key = [&](int row) { return std::isnan(codes[row]) ? -1 : codes[row]; };
  std::stable_sort(rows.begin(), rows.end(), [&](int a, int b) { return key(a) < key(b); });
  return rows;
}

// A level without rows takes the mean of those with some.
void fill_empty_levels(const Curve& curve, const Columns& columns, const ConstantBounds& bounds, Vec& constants) {
  const std::vector<Strip> supports = curve.supports(columns);
  for (int name = 0; name < curve.names(); ++name) {
    if (curve.levels_of(name) < 0) continue;
    Indices seen, empty;
    for (int index = curve.first_of(name); index < curve.first_of(name) + curve.width_of(name); ++index) {
      (supports[index].values.size() > 0 ? seen : empty).push_back(index);
    }
    const double mean = seen.empty() ? 0 : constants(seen).mean();
    for (int index : empty) constants[index] = bounds.clamp(index, mean);
  }
}

// The values that the product's named factors hold, by the curve's numbering, which this reads or writes.
template <class ProductType, class Visit>
void for_each_value(ProductType& product, const Curve& curve, const Visit& visit) {
  for_each_factor(product, [&](auto& factor) {
    if (factor.name < 0) return;
    for (int code = 0; code < curve.width_of(factor.name); ++code) {
      visit(curve.first_of(factor.name) + code, factor.levels.empty() ? factor.offset : factor.levels[0].by_code[code]);
    }
  });
}

// A form with its bounds and its rows, all checked.
struct FormProblem {
  FormProblem(const Product& form, const Observations& data, const FormOptions& options)
      : curve(checked(form, data)),
        bounds(ConstantBounds::unbounded(curve.size())),
        starts(Vec::Constant(curve.size(), std::nan(""))),
        order(ordered_rows(curve, data.table, data.weights)),
        rows(gather_rows(curve.form(), data, order)) {
    require(options.effort > 0 && std::isfinite(options.effort), "effort must be positive and finite");
    require(curve.size() > 0, "the form has no constant");
    require(curve.size() <= kMostConstants, "a form may have at most 2,000 constants, counting one for each level");
    read_constants(options.constants);
    require_suited(rows.targets, options.loss);
    read_noise(options);
  }

  static const Product& checked(const Product& form, const Observations& data) {
    require_readable(form, data.table);
    require(data.target.data, "there is no target");
    return form;
  }

  void read_constants(const std::vector<FormConstant>& constants) {
    if (!constants.empty()) require_length(constants.size(), curve.size(), "constants", "constants");
    for (int index = 0; index < count(constants); ++index) {
      const auto& [start, lowest, highest] = constants[index];
      require(lowest <= highest && lowest < kInfinity && highest > -kInfinity, "a constant's bounds hold no number");
      require(!start || (std::isfinite(*start) && *start >= lowest && *start <= highest),
              "a start must be finite, and within its bounds");
      bounds.lowest[index] = lowest;
      bounds.highest[index] = highest;
      if (start || bounds.is_fixed(index)) starts[index] = start.value_or(lowest);
    }
  }

  void read_noise(const FormOptions& options) {
    if (options.groups.data) noise.groups = cells_at(options.groups, order);
    require(noise.groups.allFinite(), "a group's id must be finite");
    if (options.sigma.data) {
      require(options.loss == Loss::squared || options.loss == Loss::robust, "sigma needs the squared or robust loss");
      const Arr sigma = cells_at(options.sigma, order);
      require(sigma.allFinite() && sigma.minCoeff() > 0, "sigma must be positive and finite");
      rows.targets.values /= sigma;
      rows.targets.exposure /= sigma;
      noise.is_known = true;
    }
    if (options.trials.data) {
      require(options.loss == Loss::logistic, "trials need the logistic loss");
      noise.trials = cells_at(options.trials, order);
      require(noise.trials.allFinite() && noise.trials.minCoeff() >= 1, "every row needs at least one trial");
      rows.targets.weights *= noise.trials;
    }
    for (const auto& [column, sigma] : options.column_errors) {
      require(noise.is_known && options.loss == Loss::squared, "errors in a column need sigma and the squared loss");
      require(contains(columns_of(curve.form()), column) && sigma.data,
              "errors are given for a column that is not read");
      const Arr& cells = rows.column_errors.emplace_back(MeasuredColumn{column, cells_at(sigma, order)}).sigma;
      require(cells.allFinite() && cells.minCoeff() >= 0, "a column's errors must be finite, and not negative");
    }
  }

  Curve curve;
  ConstantBounds bounds;
  Vec starts;
  Indices order;  // of the rows, in the table
  FormRows rows;
  Noise noise;
};

// Calls `visit(first row, columns, Jacobian)` on blocks of the table's rows.
template <class Visit>
void for_each_block(Curve& curve, const std::vector<double>& constants, const Table& table, const Visit& visit) {
  require(curve.size() > 0, "the form has no constant");
  require_length(constants.size(), curve.size(), "constants", "constants");
  curve.set(as_vector(constants));
  BlockReader reader(table, {curve.form()});
  for (Index first = 0; first < table.rows; first += kBlockRows) {
    const Columns columns = reader.read(first, std::min(kBlockRows, table.rows - first));
    std::vector<Strip> jacobian =
        curve.jacobian(columns, curve.supports(columns), iota(curve.size()), Arr::Ones(columns.length()));
    for (Strip& column : jacobian) column.zero_undefined();
    visit(first, columns, jacobian);
  }
}

}  // namespace

FormFit fit_given_form(const Product& form, const Observations& data, const FormOptions& options, Monitor& monitor) {
  FormProblem problem(form, data, options);
  auto& [curve, bounds, starts, order, rows, noise] = problem;
  FormFit fit;
  if (options.tune) {
    auto [best, likelihood] = solve_form(curve, rows, bounds, starts, options.loss, options.effort, monitor);
    if (!best.is_defined()) return {};
    fill_empty_levels(curve, rows.columns, bounds, best.constants);
    fit = assess(curve, likelihood, bounds, best.constants, noise);
    fit.converged = best.converged;
    for (const Vec& other : other_solutions(curve, rows.columns, bounds, best.constants, monitor)) {
      fit.other_solutions.emplace_back(other.begin(), other.end());
    }
  } else {
    require(starts.allFinite(), "every constant needs a value if none is to be tuned");
    curve.set(starts);
    fit = assess(curve, FormLikelihood(curve, rows, options.loss), bounds, starts, noise);
    fit.converged = true;
  }
  fit.outliers = sorted(pick(order, fit.outliers));
  return fit;
}

std::vector<FormInterval> profile_given_form(const Product& form, const Observations& data, const FormOptions& options,
                                             const std::vector<FormQuantity>& quantities, Monitor& monitor) {
  FormProblem problem(form, data, options);
  require(problem.starts.allFinite(), "a profile needs the fitted constants as starts");
  for (const FormQuantity& quantity : quantities) {
    require_valid(quantity.formula, 0);
    const auto is_unknown = [&](const Factor& factor) { return factor.name >= problem.curve.size(); };
    require(!any_factor(quantity.formula, is_unknown), "a quantity names a constant that the form does not have");
  }
  return profile_intervals(problem.curve, problem.rows, options.loss, problem.bounds, problem.starts, quantities,
                           monitor);
}

std::vector<double> form_jacobian(const Product& form, const std::vector<double>& constants, const Table& table) {
  require_readable(form, table);
  Curve curve(form);
  std::vector<double> result(table.rows * constants.size());
  Eigen::Map<Mat> matrix(result.data(), table.rows, count(constants));
  for_each_block(curve, constants, table, [&](Index first, const Columns&, const std::vector<Strip>& jacobian) {
    for (int index = 0; index < count(jacobian); ++index) {
      const Strip& column = jacobian[index];
      matrix.col(index).segment(first + column.first, column.values.size()) = column.values;
    }
  });
  return result;
}

std::vector<double> form_spread(const Product& form, const FormFit& fit, const Table& table) {
  require_readable(form, table);
  Curve curve(form);
  const std::vector<double>& root = fit.covariance_root;
  std::vector<double> result(table.rows);
  for_each_block(
      curve, fit.constants, table, [&](Index first, const Columns& columns, const std::vector<Strip>& jacobian) {
        require(root.size() % jacobian.size() == 0, "the root of the covariance needs a row for each constant");
        Eigen::Map<Arr> spread(&result[first], columns.length());
        for (std::size_t at = 0; at < root.size(); at += jacobian.size()) {
          Strip change{Arr::Zero(columns.length())};
          for (int index = 0; index < count(jacobian); ++index) {
            if (root[at + index] != 0) change.subtract(root[at + index], jacobian[index]);
          }
          spread = spread.binaryExpr(change.values, [](double a, double b) { return std::hypot(a, b); });
        }
        // Nothing is known of a level that has no constant.
        for (int name = 0; name < curve.names(); ++name) {
          if (curve.levels_of(name) < 0) continue;
          spread = (columns[curve.levels_of(name)] < curve.width_of(name)).select(spread, std::nan(""));
        }
      });
  return result;
}

bool find_starts(Form& terms, const Form& beside, const Columns& columns, const WorkingProblem& problem,
                 const Indices& started, bool intercept, Monitor& monitor) {
  Form all = terms;
  int names = 0;
  for (const Product& term : terms) {
    for_each_factor(term, [&](const Factor& factor) { names = std::max(names, factor.name + 1); });
  }
  for (Product term : beside) {
    for_each_factor(term, [](Factor& factor) { factor.name = -1; });
    all.push_back(std::move(term));
  }
  if (intercept) all.emplace_back();
  Factor sum;
  for (Product& term : all) {
    term.insert(term.begin(), constant_factor(1, true));
    term[0].name = names + count(sum.addends);
    sum.addends.push_back({1, std::move(term)});
  }
  // The weights have the highest names, but are the outermost constants, and so are the ones that are solved exactly.
  const Product form{std::move(sum)};
  Curve curve(form);
  Vec starts = Vec::Constant(curve.size(), std::nan(""));
  for_each_value(form, curve, [&](int index, double value) {
    if (curve.name_of(index) < names && contains(started, curve.name_of(index))) starts[index] = value;
  });

  Observations data{{}, problem.response.data(), problem.weights.data()};
  data.table.rows = columns.length();
  for (int column = 0; column < columns.size(); ++column) data.table.columns.emplace_back(columns[column].data());
  const FormRows rows = gather_rows(curve.form(), data, ordered_rows(curve, data.table, data.weights));
  const ConstantBounds bounds = ConstantBounds::unbounded(curve.size());
  Estimate best = solve_form(curve, rows, bounds, starts, Loss::squared, 1, monitor).estimate;
  if (!best.is_defined()) return false;
  fill_empty_levels(curve, rows.columns, bounds, best.constants);
  for (Product& term : terms) {
    for_each_value(term, curve, [&](int index, double& value) { value = best.constants[index]; });
  }
  return true;
}

}  // namespace termwise
