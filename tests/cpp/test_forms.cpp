// The parts of a form's fit, each against a plain computation or a planted solution.
#include <complex>

#include "forms/curve.hpp"
#include "forms/forms.hpp"
#include "linalg/fourier.hpp"
#include "linalg/ridge.hpp"
#include "support.hpp"

using namespace termwise;

namespace {

constexpr int kRows = 60;

Factor named(int name, double value = 1) {
  Factor factor = constant_factor(value, true);
  factor.name = name;
  return factor;
}

Factor by_level(int name, int column, int levels) {
  Factor factor = applied(Function::lookup, kNone, kNone, {column_factor(column)});
  factor.name = name;
  factor.levels.push_back({std::vector<double>(levels, 1.0), 0, 0});
  return factor;
}

// exp(-rate * x)
Factor decay(const Factor& rate) {
  Factor factor = applied(Function::exp, kNone, kNone, {rate, column_factor(0)});
  factor.addends[0].coefficient = -1;
  return factor;
}

// x, and the codes 0, 1 and 2 in turn. The target is 5 exp(-rate x), with rates of 0.2, 0.5 and 0.8 by code.
struct Decays {
  Decays() {
    for (int row = 0; row < kRows; ++row) values.row(row) << 0.1 * row, row % 3;
    target = 5 * (-(0.2 + 0.3 * values.col(1).array()) * values.col(0).array()).exp();
  }
  Observations observations() const { return {Matrix::column_major(values.data(), kRows, 2), target.data()}; }

  Mat values = Mat(kRows, 2);
  Arr target;
};

void strips_solve_least_squares() {
  Mat dense = Mat::Zero(kRows, 4);
  StripBasis basis(5);
  for (int j = 0; j < 4; ++j) {
    const Strip strip{Arr::Random(j < 3 ? 25 : kRows), j < 3 ? 15 * j : 0};
    dense.col(j).segment(strip.first, strip.values.size()) = strip.values;
    basis.add(strip);
  }
  basis.add({(dense.col(0) - 2 * dense.col(2)).array()});
  const Vec target = Vec::Random(kRows);
  Strip residual{target.array()};
  const Vec weights = basis.weights(basis.reduce(residual));
  const Vec expected = solve_ridge(dense.transpose() * dense, dense.transpose() * target, 0);
  CHECK(weights.head(4).isApprox(expected, 1e-10) && weights[4] == 0);
  CHECK(residual.values.matrix().isApprox(target - dense * expected, 1e-10));
  CHECK((basis.redundant() == std::vector<bool>{true, false, true, false, true}));
}

void the_spectrum_is_that_of_the_plain_sums() {
  const Arr values = Arr::Random(32), power = power_spectrum(values);
  for (int m = 0; m < 32; ++m) {
    std::complex<double> sum;
    for (int i = 0; i < 32; ++i) sum += values[i] * std::polar(1.0, 2 * kPi * m * i / 32);
    CHECK(std::abs(power[m] - std::norm(sum)) < 1e-10);
  }
}

void slopes_match_differences() {
  const Decays data;
  const Columns columns(data.values);
  Curve curve({named(0), decay(by_level(1, 1, 3)), decay(named(0))});
  CHECK(curve.size() == 4 && curve.linear_names({1, 1}) == NameSet(2));
  const Vec at = Vec::LinSpaced(4, 0.3, 0.9);
  curve.set(at);
  const std::vector<Strip> slopes = curve.jacobian(columns, curve.supports(columns), iota(4), Arr::Ones(kRows));
  for (int index = 0; index < 4; ++index) {
    const auto moved = [&](double step) {
      curve.set(at + step * Vec::Unit(4, index));
      return curve.evaluate(columns);
    };
    Strip gap{(moved(1e-6) - moved(-1e-6)) / 2e-6};
    gap.subtract(1, slopes[index]);
    CHECK(gap.norm() < 1e-8);
  }
}

void constants_by_level_are_found(Monitor& monitor) {
  const Decays data;
  const Product form{named(0), decay(by_level(1, 1, 4))};
  const FormFit fit = fit_given_form(form, data.observations(), {}, monitor);
  const std::vector<double> expected{5, 0.2, 0.5, 0.8, 0.5};  // the last level has no rows
  CHECK(as_vector(fit.constants).isApprox(as_vector(expected), 1e-9));
  CHECK(fit.converged && fit.freedom == kRows - 4 && std::isinf(fit.standard_errors[4]));
  CHECK(as_vector(form_spread(form, fit, data.observations().table)).maxCoeff() < 1e-9);
  FormOptions options;
  options.constants.resize(2);
  CHECK(raises<std::invalid_argument>([&] { fit_given_form(form, data.observations(), options, monitor); }));
  CHECK(raises<std::invalid_argument>([&] { fit_given_form({column_factor(0)}, data.observations(), {}, monitor); }));
  CHECK(raises<std::out_of_range>(
      [&] { fit_given_form({named(0), column_factor(2)}, data.observations(), {}, monitor); }));
}

// For a line, the profile is a parabola and the cluster sandwich of a mean is the standard error of the groups' means.
void errors_and_profiles_are_those_of_the_plain_formulas(Monitor& monitor) {
  const Decays data;
  FormOptions options;
  options.groups = data.values.col(1).data();
  const Product mean{named(0)};
  const FormFit fit = fit_given_form(mean, data.observations(), options, monitor);
  const Arr means = data.target.reshaped(3, kRows / 3).rowwise().mean();
  const double error = std::sqrt((means - means.mean()).square().sum() / 6);
  CHECK(fit.noise == NoiseModel::groups && std::abs(fit.error_freedoms[0] - 2) < 1e-9);
  CHECK(std::abs(fit.standard_errors[0] / error - 1) < 1e-6);
  options.constants = {{fit.constants[0]}};
  const FormInterval interval = profile_given_form(mean, data.observations(), options, {{mean, error}}, monitor)[0];
  CHECK(std::abs(interval.high - means.mean() - error) < 1e-6 && std::abs(interval.low - means.mean() + error) < 1e-6);
  CHECK(raises<std::invalid_argument>(
      [&] { profile_given_form(mean, data.observations(), options, {{{named(1)}, 1}}, monitor); }));
}

void errors_in_a_column_leave_an_exact_curve_exact(Monitor& monitor) {
  const Decays data;
  const Arr sigma = Arr::Constant(kRows, 0.05);
  FormOptions options;
  options.sigma = sigma.data();
  options.column_errors = {{0, sigma.data()}};
  const Product form{named(0), decay(by_level(1, 1, 3))};
  const FormFit fit = fit_given_form(form, data.observations(), options, monitor);
  CHECK(fit.converged && as_vector(fit.constants).isApprox(Eigen::Vector4d(5, 0.2, 0.5, 0.8), 1e-7));
  const std::vector<double> jacobian = form_jacobian(form, fit.constants, data.observations().table);
  CHECK((5 * as_vector(jacobian).head(kRows)).isApprox(data.target.matrix(), 1e-6));
}

void starts_are_found_beside_other_terms(Monitor& monitor) {
  const Decays data;
  const Arr x = data.values.col(0);
  const WorkingProblem problem{7 + 3 * x + 2 * (-1.7 * x).exp(), Arr::Ones(kRows)};
  Form terms{{decay(named(2))}};
  CHECK(find_starts(terms, {{column_factor(0)}}, Columns(data.values), problem, {}, true, monitor));
  CHECK(std::abs(terms[0][0].addends[0].product[0].offset - 1.7) < 1e-8);
}

}  // namespace

int main() {
  Monitor monitor{Control{}};
  strips_solve_least_squares();
  the_spectrum_is_that_of_the_plain_sums();
  slopes_match_differences();
  constants_by_level_are_found(monitor);
  errors_and_profiles_are_those_of_the_plain_formulas(monitor);
  errors_in_a_column_leave_an_exact_curve_exact(monitor);
  starts_are_found_beside_other_terms(monitor);
}
