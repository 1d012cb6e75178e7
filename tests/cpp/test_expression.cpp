// Properties of the expression system, on random trees.
#include "expression/constants.hpp"
#include "expression/dimensions.hpp"
#include "expression/evaluation.hpp"
#include "expression/normal_form.hpp"
#include "expression/ranges.hpp"
#include "random_terms.hpp"
#include "support.hpp"

namespace {

using namespace termwise;

constexpr int kRows = 24, kTrials = 1500;
constexpr double kLow = 0.3, kHigh = 1.7, kStep = 1e-6;

Mat random_rows(RandomTerms& random) {
  Mat rows(kRows, RandomTerms::kColumns);
  for (Index i = 0; i < rows.size(); ++i) rows.data()[i] = random.uniform(kLow, kHigh);
  return rows;
}

// Rows where two one-sided differences agree, so that no kink, pole or edge is near.
auto is_smooth(const Arr& below, const Arr& at, const Arr& above) {
  return Eigen::Array<bool, Eigen::Dynamic, 1>(at.abs() < 1e3 && (above - 2 * at + below).abs() < 1e-9 &&
                                               (above - below).abs() < 1e-3);
}

void the_table_is_in_the_order_of_the_functions() {
  for (int at = 0; at < count(operators()); ++at) CHECK(static_cast<int>(operators()[at].function) == at);
}

void derivatives_equal_finite_differences() {
  RandomTerms random;
  const Mat rows = random_rows(random);
  const Columns columns(rows);
  Index compared = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    Product product = random.product(2);
    FreeConstants constants;
    constants.add(product);
    std::vector<Arr> slopes;
    columns.differentiate(product, Arr::Ones(kRows), slopes);
    CHECK(count(slopes) == constants.size() && count(slopes) == count_free_constants(product));
    const Vec start = constants.values();
    for (int c = 0; c < constants.size(); ++c) {
      const auto moved = [&](double by) {
        constants.set(start + by * Vec::Unit(start.size(), c));
        return columns.evaluate(product);
      };
      const Arr below = moved(-kStep), above = moved(kStep), at = moved(0);
      const auto smooth = (is_smooth(below, at, above) && at != 0 && slopes[c].isFinite()).eval();
      CHECK((!smooth || ((above - below) / (2 * kStep) - slopes[c]).abs() < 1e-5 * (1 + slopes[c].abs())).all());
      compared += smooth.count();
    }
  }
  CHECK(compared > 10 * kTrials);
}

void a_named_constant_is_one_constant() {
  Factor named = constant_factor(2, true);
  named.name = 0;
  Product product{named, column_factor(0), named};
  FreeConstants constants;
  constants.add(product);
  const Mat rows = Mat::Constant(1, 1, 5);
  std::vector<Arr> slopes;
  Columns(rows).differentiate(product, Arr::Ones(1), slopes);
  CHECK(constants.size() == 1 && constants.merged(slopes)[0][0] == 20);
}

void normal_forms_keep_values() {
  RandomTerms random;
  const Mat rows = random_rows(random);
  const Columns columns(rows);
  Index compared = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    Product product = random.product(2);
    const Arr before = columns.evaluate(product);
    const double pulled = normalise(product);
    const Arr after = pulled * columns.evaluate(product);
    const auto defined = before.abs() < 1e4 && before.abs() > 1e-4;
    CHECK((!defined || (after - before).abs() < 1e-6 * before.abs()).all());
    compared += defined.count();
  }
  CHECK(compared > 10 * kTrials);
}

void ranges_hold_every_value_and_slope() {
  RandomTerms random;
  const Mat rows = random_rows(random);
  Mat left = rows, right = rows;
  left.col(0).array() -= kStep;
  right.col(0).array() += kStep;
  const Box box(RandomTerms::kColumns, {kLow - kStep, kHigh + kStep});
  int bounded = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Product product = random.product(2);
    const Interval range = range_of(product, box), slope = slope_range(product, box, 0);
    if (!range.is_finite()) continue;
    ++bounded;
    const Arr at = Columns(rows).evaluate(product), slack = 1e-9 * (1 + at.abs());
    CHECK((at >= range.low - slack && at <= range.high + slack).all());
    const Arr below = Columns(left).evaluate(product), above = Columns(right).evaluate(product);
    const Arr measured = (above - below) / (2 * kStep), margin = 1e-4 * (1 + measured.abs());
    CHECK((!is_smooth(below, at, above) || (measured >= slope.low - margin && measured <= slope.high + margin)).all());
  }
  CHECK(bounded > kTrials / 3);
}

// 1/(1 + (K/x)^b) and 1/(1 + (x/K)^b) at x = 0, where no constant moves either.
void a_limit_has_derivatives() {
  const Mat rows = Mat::Zero(1, 1);
  const Columns columns(rows);
  for (const double side : {-1, 1}) {
    Factor constant = constant_factor(2, true);
    constant.power = -side;
    Factor power = applied(Function::power, kNone, kNone, {constant, column_factor(0, side)});
    power.second = {constant_factor(0.7, true)};
    Factor fraction = applied(Function::identity, kNone, kNone, {power}, -1);
    fraction.offset = 1;
    const Product product{constant_factor(3, true), fraction};
    std::vector<Arr> slopes;
    columns.differentiate(product, Arr::Ones(1), slopes);
    const double limit = side > 0;
    CHECK(columns.evaluate(product)[0] == 3 * limit);
    CHECK(count(slopes) == 3 && slopes[0][0] == limit && slopes[1][0] == 0 && slopes[2][0] == 0);
  }
}

void dimensions_follow_the_table() {
  const std::vector<Dimension> columns{{1, 0}, {1, 0}, {0, 1}};
  const Product ratio{column_factor(0), column_factor(1, -1)};
  CHECK(dimension_of({column_factor(0, 2), column_factor(2, -1)}, columns) == Dimension({2, -1}));
  CHECK(dimension_of({applied(Function::log, kNone, kNone, ratio)}, columns) == Dimension({0, 0}));
  CHECK(dimension_of({applied(Function::hinge, 1, kNone, {column_factor(2)})}, columns) == Dimension({0, 1}));
  CHECK(!dimension_of({applied(Function::exp, kNone, 1, {column_factor(2)})}, columns));
}

}  // namespace

int main() {
  the_table_is_in_the_order_of_the_functions();
  derivatives_equal_finite_differences();
  a_named_constant_is_one_constant();
  normal_forms_keep_values();
  ranges_hold_every_value_and_slope();
  a_limit_has_derivatives();
  dimensions_follow_the_table();
}
