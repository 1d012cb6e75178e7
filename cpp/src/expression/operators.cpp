#include "expression/operators.hpp"

#include "expression/evaluation.hpp"
#include "expression/ranges.hpp"

namespace termwise {
namespace {

using A = Arguments;
using R = ArgumentRanges;

constexpr Interval kNonNegative{0, kInfinity}, kUnit{-1, 1};
constexpr double kErfSlope = 1.1283791670955126;  // at 0: 2/sqrt(pi)

Arr ones_where(const Eigen::Array<bool, Eigen::Dynamic, 1>& condition) { return condition.cast<double>(); }

Interval sine_range(Interval angle, double shift) {
  angle = angle + Interval{shift, shift};
  const auto reaches = [&](double peak) {
    return std::ceil((angle.low - peak) / (2 * kPi)) <= std::floor((angle.high - peak) / (2 * kPi));
  };
  const Interval ends = between(std::sin(angle.low), std::sin(angle.high));
  return {reaches(-kPi / 2) ? -1 : ends.low, reaches(kPi / 2) ? 1 : ends.high};
}

Interval exp_range(const Interval& u) { return {std::exp(u.low), std::exp(u.high)}; }
Interval log_range(const Interval& u) { return between(std::log(u.low), std::log(u.high)); }
Interval tanh_range(const Interval& u) { return {std::tanh(u.low), std::tanh(u.high)}; }
Interval one_less_square(const Interval& u) { return Interval{1, 1} + -1 * raised(u, 2); }
Interval power_range(const R& r) { return r.u.low > 0 ? exp_range(r.v * log_range(r.u)) : kWholeLine; }

// Of a step from 0 to 1 where `first` passes `second`.
Interval exceeds_range(const Interval& first, const Interval& second) {
  return {first.low >= second.high ? 1.0 : 0.0, first.high > second.low || first.low >= second.high ? 1.0 : 0.0};
}

// Through the logarithm, which is several times as quick, except where that is undefined or a whole power is exact.
Arr power_of(const Arr& u, const Arr& v) {
  Arr result = (v * u.log()).exp();
  const bool is_plain = u.size() == 0 || (u.minCoeff<Eigen::PropagateNaN>() > 0 && (v - v.rint()).abs().minCoeff() > 0);
  for (Index i = 0; i < u.size() && !is_plain; ++i) {
    const bool is_finite = std::isfinite(u[i]) && std::isfinite(v[i]);
    if (is_finite && (u[i] <= 0 || v[i] == std::rint(v[i]))) result[i] = std::pow(u[i], v[i]);
  }
  return result;
}

Interval erf_slope_range(const R& r) { return kErfSlope * exp_range(-1 * raised(r.u, 2)); }

// NaN at the poles, which are 0 and the negative integers.
double gamma_of(double u) { return u <= 0 && u == std::floor(u) ? std::nan("") : std::tgamma(u); }

// The derivative of log(gamma), by its asymptotic series, which from kSeriesStart on is right to about 1e-14.
double digamma(double u) {
  constexpr double kSeriesStart = 10;
  if (u < 0) return digamma(1 - u) - kPi / std::tan(kPi * u);
  double shift = 0;
  for (; u < kSeriesStart; ++u) shift -= 1 / u;
  const double t = 1 / (u * u);
  const double series = t * (1. / 12 - t * (1. / 120 - t * (1. / 252 - t * (1. / 240 - t / 132))));
  return shift + std::log(u) - 0.5 / u - series;
}

Interval gamma_range(const R& r) {
  constexpr double kLowestAt = 1.4616321449683623;  // its one minimum over the positive numbers
  const double lowest = gamma_of(std::clamp(kLowestAt, r.u.low, r.u.high));
  return hull(between(gamma_of(r.u.low), gamma_of(r.u.high)), between(lowest, lowest));
}

double sign_of(double u) { return (u > 0) - (u < 0) + (u - u); }

void look_up(A& a) {
  const LevelValues& levels = a.factor.levels.at(0);
  for (double& code : a.u) {
    const bool known = code >= 0 && code < count(levels.by_code) && code == std::floor(code);
    code = known ? levels.by_code[static_cast<int>(code)] : std::isnan(code) ? levels.missing : levels.other;
  }
}

Interval lookup_range(const R& r) {
  const LevelValues& levels = r.factor.levels.at(0);
  Interval all{levels.other, levels.other};
  for (double value : levels.by_code) all = hull(all, {value, value});
  return all;
}

Arr defined_slope(const A& a) {
  std::vector<Arr> by_place;
  Arr total = Arr::Zero(a.u.size());
  Columns({a.u.data()}, a.u.size())
      .differentiate(substituted(*a.factor.definition, {shifted(0, 0)}), total + 1, by_place);
  for (const Arr& slope : by_place) total += slope;
  return total;
}

}  // namespace

const std::vector<Operator>& operators() {
  using D = DimensionRule;
  using F = Function;
  using L = LimitRule;
  using S = Symmetry;
  // clang-format off
  static const std::vector<Operator> table{
      {F::identity, "identity", "", 0, D::keeps, S::odd, false, L::any, kWholeLine,
       [](A&) {},
       {[](const A& a) -> Arr { return Arr::Ones(a.u.size()); }},
       [](const R& r) { return r.u; },
       {[](const R&) { return Interval{1, 1}; }}},
      {F::log, "log", "log", 2, D::needs_none, S::none, false, L::any, kNonNegative,
       [](A& a) { a.u = a.u.log(); },
       {[](const A& a) -> Arr { return a.u.inverse(); }},
       [](const R& r) { return log_range(r.u); },
       {[](const R& r) { return raised(r.u, -1); }}},
      {F::exp, "exp", "exp", 3, D::needs_none, S::none, true, L::one_sided, kWholeLine,
       [](A& a) { a.u = a.u.exp(); },
       {[](const A& a) -> Arr { return a.u.exp(); }},
       [](const R& r) { return exp_range(r.u); },
       {[](const R& r) { return exp_range(r.u); }}},
      {F::sin, "sin", "sin", 6, D::needs_none, S::odd, false, L::none, kWholeLine,
       [](A& a) { a.u = a.u.sin(); },
       {[](const A& a) -> Arr { return a.u.cos(); }},
       [](const R& r) { return sine_range(r.u, 0); },
       {[](const R& r) { return sine_range(r.u, kPi / 2); }}},
      {F::cos, "cos", "sin", 6, D::needs_none, S::even, false, L::none, kWholeLine,
       [](A& a) { a.u = a.u.cos(); },
       {[](const A& a) -> Arr { return -a.u.sin(); }},
       [](const R& r) { return sine_range(r.u, kPi / 2); },
       {[](const R& r) { return sine_range(r.u, kPi); }}},
      {F::tanh, "tanh", "tanh", 4, D::needs_none, S::odd, true, L::one_sided, kWholeLine,
       [](A& a) { a.u = a.u.tanh(); },
       {[](const A& a) -> Arr { return 1 - a.u.tanh().square(); }},
       [](const R& r) { return tanh_range(r.u); },
       {[](const R& r) { return one_less_square(tanh_range(r.u)); }}},
      {F::asin, "asin", "sin", 8, D::needs_none, S::odd, false, L::none, kUnit,
       [](A& a) { a.u = a.u.asin(); },
       {[](const A& a) -> Arr { return (1 - a.u.square()).sqrt().inverse(); }},
       [](const R& r) { return between(std::asin(r.u.low), std::asin(r.u.high)); },
       {[](const R& r) { return raised(one_less_square(r.u), -0.5); }}},
      {F::acos, "acos", "sin", 8, D::needs_none, S::none, false, L::none, kUnit,
       [](A& a) { a.u = a.u.acos(); },
       {[](const A& a) -> Arr { return -(1 - a.u.square()).sqrt().inverse(); }},
       [](const R& r) { return between(std::acos(r.u.low), std::acos(r.u.high)); },
       {[](const R& r) { return -1 * raised(one_less_square(r.u), -0.5); }}},
      {F::atan, "atan", "tanh", 6, D::needs_none, S::odd, true, L::one_sided, kWholeLine,
       [](A& a) { a.u = a.u.atan(); },
       {[](const A& a) -> Arr { return (1 + a.u.square()).inverse(); }},
       [](const R& r) { return Interval{std::atan(r.u.low), std::atan(r.u.high)}; },
       {[](const R& r) { return raised(Interval{1, 1} + raised(r.u, 2), -1); }}},
      {F::abs, "abs", "hinge", 3, D::keeps, S::even, false, L::any, kWholeLine,
       [](A& a) { a.u = a.u.abs(); },
       {[](const A& a) -> Arr { return a.u.sign(); }},
       [](const R& r) { return Interval{std::max({r.u.low, -r.u.high, 0.0}), std::max(-r.u.low, r.u.high)}; },
       {[](const R& r) { return 2 * exceeds_range(r.u, {}) + Interval{-1, -1}; }}},
      {F::hinge, "hinge", "hinge", 2, D::keeps, S::none, true, L::none, kWholeLine,
       [](A& a) { a.u = a.u.max<Eigen::PropagateNaN>(0.0); },
       {[](const A& a) { return ones_where(a.u > 0); }},
       [](const R& r) { return Interval{std::max(r.u.low, 0.0), std::max(r.u.high, 0.0)}; },
       {[](const R& r) { return exceeds_range(r.u, {}); }}},
      {F::is_zero, "is_zero", "hinge", 6, D::drops, S::even, true, L::none, kWholeLine,
       [](A& a) { a.u = ones_where(a.u == 0) + (a.u - a.u); },
       {},
       [](const R& r) { return Interval{r.u.low == 0 && r.u.high == 0 ? 1.0 : 0.0, r.u.holds(0) ? 1.0 : 0.0}; },
       {}},
      {F::minimum, "minimum", "hinge", 3, D::keeps, S::none, true, L::none, kWholeLine,
       [](A& a) { a.u = a.u.min<Eigen::PropagateNaN>(a.v); },
       {[](const A& a) { return ones_where(a.u < a.v); }, [](const A& a) { return ones_where(a.u >= a.v); }},
       [](const R& r) { return Interval{std::min(r.u.low, r.v.low), std::min(r.u.high, r.v.high)}; },
       {[](const R& r) { return exceeds_range(r.v, r.u); }, [](const R& r) { return exceeds_range(r.u, r.v); }}},
      {F::maximum, "maximum", "hinge", 3, D::keeps, S::none, true, L::none, kWholeLine,
       [](A& a) { a.u = a.u.max<Eigen::PropagateNaN>(a.v); },
       {[](const A& a) { return ones_where(a.u > a.v); }, [](const A& a) { return ones_where(a.u <= a.v); }},
       [](const R& r) { return Interval{std::max(r.u.low, r.v.low), std::max(r.u.high, r.v.high)}; },
       {[](const R& r) { return exceeds_range(r.u, r.v); }, [](const R& r) { return exceeds_range(r.v, r.u); }}},
      {F::power, "power", "power", 6, D::needs_none, S::none, true, L::any, kWholeLine,
       [](A& a) { a.u = power_of(a.u, a.v); },
       {[](const A& a) -> Arr { return (a.u == 0 && a.v < 1).select(0, a.v * power_of(a.u, a.v - 1)); },
        [](const A& a) -> Arr { return (a.u == 0).select(0, power_of(a.u, a.v) * a.u.log()); }},
       power_range,
       {[](const R& r) { return power_range(r) * r.v * raised(r.u, -1); },
        [](const R& r) { return power_range(r) * log_range(r.u); }}},
      {F::fill, "fill", "", 0, D::keeps, S::none, true, L::none, kWholeLine,
       [](A& a) { a.u = a.u.isNaN().select(a.v, a.u); },
       {[](const A& a) { return ones_where(!a.u.isNaN()); }, [](const A& a) { return ones_where(a.u.isNaN()); }},
       [](const R& r) { return hull(r.u, r.v); },
       {[](const R&) { return Interval{1, 1}; }, [](const R&) { return Interval{0, 1}; }}},
      {F::is_missing, "is_missing", "", 0, D::drops, S::even, true, L::none, kWholeLine,
       [](A& a) { a.u = ones_where(a.u.isNaN()); },
       {},
       [](const R&) { return Interval{0, 1}; },
       {}},
      {F::lookup, "lookup", "", 2, D::drops, S::none, false, L::none, kWholeLine,
       look_up,
       {},
       lookup_range,
       {}},
      {F::erf, "erf", "tanh", 8, D::needs_none, S::odd, true, L::one_sided, kWholeLine,
       [](A& a) { a.u = a.u.unaryExpr([](double u) { return std::erf(u); }); },
       {[](const A& a) -> Arr { return kErfSlope * (-a.u.square()).exp(); }},
       [](const R& r) { return Interval{std::erf(r.u.low), std::erf(r.u.high)}; },
       {erf_slope_range}},
      {F::gamma, "gamma", "exp", 8, D::needs_none, S::none, false, L::none, kNonNegative,
       [](A& a) { a.u = a.u.unaryExpr(&gamma_of); },
       {[](const A& a) -> Arr { return a.u.unaryExpr([](double u) { return gamma_of(u) * digamma(u); }); }},
       gamma_range,
       {[](const R& r) { return gamma_range(r) * between(digamma(r.u.low), digamma(r.u.high)); }}},
      {F::step, "step", "hinge", 6, D::drops, S::none, true, L::none, kWholeLine,
       [](A& a) { a.u = ones_where(a.u >= 0) + (a.u - a.u); },
       {},
       [](const R& r) { return Interval{r.u.low >= 0 ? 1.0 : 0.0, r.u.high >= 0 ? 1.0 : 0.0}; },
       {}},
      {F::sign, "sign", "hinge", 6, D::drops, S::odd, true, L::none, kWholeLine,
       [](A& a) { a.u = a.u.unaryExpr(&sign_of); },
       {},
       [](const R& r) { return Interval{sign_of(r.u.low), sign_of(r.u.high)}; },
       {}},
      {F::defined, "defined", "", 2, D::needs_none, S::none, true, L::none, kWholeLine,
       [](A& a) { a.u = Columns({a.u.data()}, a.u.size()).evaluate(*a.factor.definition); },
       {defined_slope},
       [](const R& r) { return range_of(*r.factor.definition, {r.u}); },
       {[](const R& r) { return slope_range(*r.factor.definition, {r.u}, 0); }}},
  };
  // clang-format on
  return table;
}

}  // namespace termwise
