// Single-term laws, from regressions of log|y| on the logarithms of factors.
#include "laws/proposals.hpp"
#include "linalg/ridge.hpp"

namespace termwise {
namespace {

constexpr int kBentMonomials = 6;
constexpr int kFirstFactors = 5, kExtended = 2;
constexpr double kSmallestSize = 1e-12;  // beside the typical one
constexpr double kLawlikeLogError = 0.05;

// Fits y as a product of powers of the factors that it holds.
class LogRegression {
 public:
  // Noise swamps the logarithm of a small target, so rows below `cap` times the typical size count for less.
  LogRegression(const Regression& regression, const Indices& columns, double cap) : regression_(&regression) {
    const Arr size = regression.sample.targets.values.abs();
    const double typical = (size * regression.sample.targets.weights).sum();
    weights_ = regression.sample.targets.weights * (size / typical).min(cap).square();
    weights_ /= weights_.sum();
    roots_ = weights_.sqrt();
    residual_ = response_ =
        centred(exponent_of(regression.objective.transform) * size.max(kSmallestSize * typical).log());
    for (int column : columns) add(column_factor(column));
  }

  void add(const Factor& factor) {
    factors_.push_back(factor), logs_.push_back(logarithm(factor));
    const Arr fresh = novelty(logs_.back());
    if (fresh.size() == 0) return;
    basis_.push_back(fresh);
    residual_ -= fresh * (fresh * residual_).sum();
  }

  // The share of the variance of log|y| that is left.
  double error() const { return residual_.square().sum() / response_.square().sum(); }

  // The share of that error which one more factor, with these logarithms, would remove.
  double gain(const Arr& logs) const {
    regression_->work.add((4 + 0.3 * count(basis_)) * regression_->length());
    const Arr fresh = novelty(centred(logs));
    return fresh.size() == 0 ? 0 : std::pow((fresh * residual_).sum(), 2) / residual_.square().sum();
  }
  double gain(const Factor& factor) const { return gain(log_size(factor)); }

  Product product() const {
    std::vector<Arr> all = logs_;
    all.push_back(response_);
    const Mat gram = gram_of(pointers_to(all), regression_->length());
    const int width = count(factors_);
    const Vec powers = solve_ridge(gram.topLeftCorner(width, width), gram.col(width).head(width), 0);
    Product result = factors_;
    for (int f = 0; f < width; ++f) result[f] = with_free_power(result[f], powers[f]);
    return result;
  }

 private:
  Arr centred(const Arr& values) const { return (values - (values * weights_).sum()) * roots_; }

  Arr log_size(const Factor& factor) const {
    const Arr size = regression_->columns.evaluate(factor).abs();
    return factor.column >= 0 ? Arr(size.log()) : (size + kSmallestSize * size.mean()).log();
  }
  Arr logarithm(const Factor& factor) const { return centred(log_size(factor)); }

  // The part that the factors so far do not span, at length 1; empty if there is none.
  Arr novelty(Arr values) const {
    const double whole = values.square().sum();
    for (const Arr& unit : basis_) values -= unit * (unit * values).sum();
    const double rest = values.square().sum();
    return rest > 1e-14 * whole && std::isfinite(rest) ? Arr(values / std::sqrt(rest)) : Arr{};
  }

  const Regression* regression_;
  Arr weights_, roots_, response_, residual_;
  Product factors_;
  std::vector<Arr> logs_, basis_;
};

bool has_logarithm(const Regression& regression, const Indices& columns) {
  return !columns.empty() && exponent_of(regression.objective.transform) != 0 &&
         (regression.sample.targets.values.abs() * regression.sample.targets.weights).sum() > 0;
}

bool is_mostly_small(const Regression& regression, const Product& monomial) {
  return regression.columns.evaluate(monomial).log().mean() < 0;
}

// Functions of a monomial, which is taken as it is and at a few other scales.
void append_bends(const Regression& regression, const Product& monomial, Product& bends) {
  if (monomial[0].power > 0) bends.push_back(applied(Function::identity, 1, 1, monomial));
  if (is_mostly_small(regression, monomial)) bends.push_back(applied(Function::identity, 1, -1, monomial));
  if (std::abs(monomial[0].power) > 2) return;
  const Arr values = regression.columns.evaluate(monomial);
  const double typical = std::exp(values.log().mean()), highest = values.maxCoeff();
  for (double scale : {1.0, 0.3 / typical, 1 / typical, 3 / typical, 15 / typical}) {
    if (scale * typical < 1e-3 || scale * typical > 1e3) continue;
    if (scale != 1) bends.push_back(applied(Function::identity, 1, scale, monomial));
    if (regression.problem.allows("log")) bends.push_back(applied(Function::log, 1, scale, monomial));
    if (regression.problem.allows("tanh")) bends.push_back(applied(Function::tanh, kNone, scale, monomial));
    if (!regression.problem.allows("exp") || scale * highest > 100) continue;
    for (double rate : {-scale, scale}) {
      const Product growth{applied(Function::exp, kNone, rate, monomial)};
      bends.push_back(applied(Function::identity, rate < 0 ? 1 : -1, rate < 0 ? -1 : 1, growth));
      bends.push_back(applied(Function::identity, 1, 1, growth));
    }
  }
  for (double share : {0.5, 0.8}) bends.push_back(applied(Function::identity, 1, -share / highest, monomial));
  for (double scale : {1.0, 3 / values.minCoeff(), 30 / values.minCoeff()}) {
    if (regression.problem.allows("log") && scale * typical > 1)
      bends.push_back(applied(Function::log, kNone, scale, monomial));
  }
  if (regression.problem.allows("exp")) bends.push_back(applied(Function::exp, kNone, 1 / highest, monomial));
}

// Where y holds a function of a monomial, log|y| curves along that monomial's logarithm. These are the powers of the
// monomials with the most curvature.
Form curved_monomials(const Regression& regression, const LogRegression& logs_fit, const Form& monomials) {
  std::vector<double> merits;
  for (const Product& monomial : monomials) {
    Arr logs = Arr::Zero(regression.length());
    for (const Factor& factor : monomial) logs += factor.power * regression.columns.logarithm(factor.column);
    merits.push_back(logs_fit.gain((logs - logs.mean()).square()));
  }
  Form result;
  for (int m : top(merits, kBentMonomials)) {
    for (int power : {1, -1, 2, -2, 3, -3, 4, -4, 6, -6}) {
      for (Factor& factor : result.emplace_back(monomials[m])) factor.power *= power;
    }
  }
  return result;
}

// Those of the `bends` and of the monomials' functions that do most for the regression.
Product best_bends(const Regression& regression, const LogRegression& logs_fit, const Form& monomials, Product bends,
                   int keep) {
  for (const Product& monomial : monomials) append_bends(regression, monomial, bends);
  std::vector<double> merits;
  for (const Factor& bend : bends) merits.push_back(logs_fit.gain(bend));
  return pick(bends, top(merits, keep));
}

// Only a whole power suits a factor that comes near zero.
Product with_defined_powers(const Regression& regression, Product product) {
  for (Factor& factor : product) {
    if (!range_of({factor}, regression.sample.box).is_finite() && !regression.columns.evaluate(factor).allFinite()) {
      factor.power = std::round(factor.power);
      factor.free_power = false;
    }
  }
  return product;
}

}  // namespace

Form propose_power_laws(const Regression& regression, const Indices& columns) {
  if (!has_logarithm(regression, columns)) return {};
  Form result;
  for (double cap : {0.01, 1.0}) {
    const Product fitted = LogRegression(regression, columns, cap).product();
    for (double grain : {0.5, 1.0}) {
      for (Factor& factor : result.emplace_back(fitted))
        factor = column_factor(factor.column, grain * std::round(factor.power / grain));
    }
  }
  return result;
}

Form propose_bent_laws(const Regression& regression, const Indices& columns) {
  if (!has_logarithm(regression, columns)) return {};
  const LogRegression plain(regression, columns, 1);
  if (!(plain.error() < 0.7)) return {};
  // A monomial's powers curve along the same line, so one of them stands for all.
  Form monomials = small_monomials(columns);
  const auto is_power = [](const Product& monomial) { return monomial[0].power != 1; };
  monomials.erase(std::remove_if(monomials.begin(), monomials.end(), is_power), monomials.end());
  Product logarithms;
  for (Factor sum : sums_of_pairs(regression, columns)) {
    sum.function = Function::log;
    if (regression.problem.allows("log")) logarithms.push_back(std::move(sum));
  }

  Form result;
  const auto propose = [&](const LogRegression& logs_fit, double before) {
    if (logs_fit.error() < std::min(kLawlikeLogError, before / 2))
      result.push_back(normalised(with_defined_powers(regression, logs_fit.product())));
  };
  const Form curved = curved_monomials(regression, plain, monomials);
  const Product firsts = best_bends(regression, plain, curved, logarithms, kFirstFactors);
  for (int rank = 0; rank < count(firsts); ++rank) {
    LogRegression logs_fit = plain;
    logs_fit.add(firsts[rank]);
    propose(logs_fit, plain.error());
    const double error = logs_fit.error();
    if (error < kPolicy.exact_error) return result;
    if (rank >= kExtended || error > 0.8 * plain.error()) continue;
    logs_fit.add(best_bends(regression, logs_fit, curved_monomials(regression, logs_fit, monomials), logarithms, 1)[0]);
    propose(logs_fit, error);
  }
  // Two functions of one monomial, as in (a - b)/(a + b), may each do little alone.
  LogRegression paired = plain;
  paired.add(applied(Function::identity, 1, -1, curved[!is_mostly_small(regression, curved[0])]));
  paired.add(best_bends(regression, paired, {curved[0], curved[1]}, {}, 1)[0]);
  propose(paired, plain.error());
  return result;
}

Product sums_of_pairs(const Regression& regression, const Indices& columns) {
  Product sums;
  for (int a : columns) {
    for (int b : columns) {
      for (double sign : {1.0, -1.0}) {
        if ((sign > 0 && a >= b) || !(regression.columns[a] + sign * regression.columns[b] > 0).all()) continue;
        sums.emplace_back().addends = {{1, {column_factor(a)}}, {sign, {column_factor(b)}, true}};
      }
    }
  }
  return sums;
}

}  // namespace termwise
