#include "model/tuning.hpp"

#include <cstdio>

#include "linalg/descent.hpp"
#include "model/linearisation.hpp"

namespace termwise {
namespace {

// A model's constants, as `descend` moves them.
class ModelDescent {
 public:
  ModelDescent(const Regression& regression, Model& model, int only)
      : regression_(regression), model_(model), only_(only) {}

  double loss() const { return model_.rss; }
  double negligible() const { return kNegligibleGain * model_.rss / regression_.evidence; }
  bool linearise() { return model_.rss > kRoundingLoss && local_.emplace(regression_, model_, only_).size() > 0; }
  double propose(double damping) { return local_->step(damping, to_); }
  bool accept() {
    MaybeModel next = local_->model_at(to_);
    if (!next || !(next->rss < model_.rss)) return false;
    model_ = std::move(*next);
    return true;
  }

 private:
  static constexpr double kNegligibleGain = 0.05;  // in chi-square
  static constexpr double kRoundingLoss = 1e-26;

  const Regression& regression_;
  Model& model_;
  int only_;
  std::optional<Linearisation> local_;
  Vec to_;
};

double with_digits(double value, int digits) {
  char text[40];
  std::snprintf(text, sizeof text, "%.*e", digits - 1, value);
  return std::strtod(text, nullptr);
}

// The simplest number within `near` of the value, where whole numbers, halves and well-known constants may be as far
// as `far`. Outside an angle, a well-known constant needs a precise value to be more than chance.
double simplest(double value, double near, double far, bool angle) {
  const double size = std::abs(value);
  const double whole = size < 10 ? std::round(value) : with_digits(value, 1);
  for (double candidate : {whole, size < 5 ? std::round(2 * value) / 2 : whole}) {
    if (candidate != 0 && std::abs(candidate - value) <= far) return candidate;
  }
  if (std::abs(with_digits(value, 1) - value) <= near) return with_digits(value, 1);
  constexpr double kKnown[] = {0.25,    0.75,    1.0 / 3, 2.0 / 3,       4.0 / 3,       5.0 / 3,   kPi,       2 * kPi,
                               4 * kPi, kPi / 2, 1 / kPi, 1 / (2 * kPi), 1 / (4 * kPi), kPi * kPi, kPi / 180, kPi / 90};
  for (double known : kKnown) {
    if (far < (angle ? 0.02 : 1e-4) * size && std::abs(known - size) <= far) return std::copysign(known, value);
  }
  for (int digits = 2; digits < 17; ++digits) {
    if (std::abs(with_digits(value, digits) - value) <= near) return with_digits(value, digits);
  }
  return value;
}

bool is_mostly_offset(const Regression& regression, const Factor& factor) {
  return factor.function == Function::identity &&
         (regression.columns.argument(factor) - factor.offset).abs().mean() < std::abs(factor.offset);
}

Model in_normal_form(const Regression& regression, Model model) {
  Terms terms = model.terms;
  bool changed = false;
  for (TermPtr& term : terms) {
    if (term->constants == 0 || term->origin.is_given()) continue;
    Product product = normalised(term->product);
    if (key_of(product) != term->key) term = make_term(regression, std::move(product), term->origin), changed = true;
  }
  MaybeModel result = changed ? fit_model(regression, std::move(terms)) : MaybeModel{};
  return result ? std::move(*result) : std::move(model);
}

}  // namespace

Model tuned(const Regression& regression, Model model, int steps, int only) {
  ModelDescent descent(regression, model, only);
  descend(descent, DescentOptions{steps});
  return in_normal_form(regression, std::move(model));
}

Model simplified(const Regression& regression, Model model, bool all_powers) {
  // The second-order view may mislead far from the fit, so a batch that fails is halved.
  for (int most = 64, pass = 0; most > 0 && pass < 8; ++pass) {
    Linearisation local(regression, model);
    const double chi_square = std::max(model.rss, kPolicy.exact_error) / regression.evidence_at(model.rss);
    int fixed = 0;
    for (; fixed < most; ++fixed) {
      int best = -1;
      double best_price = kInfinity, best_value = 0;
      for (int i = 0; i < local.size(); ++i) {
        const Constant& constant = local.constant(i);
        const bool power = constant.kind == Constant::power;
        if (local.is_fixed(i) || constant.owner->name >= 0 ||
            (constant.kind == Constant::coefficient && count(constant.owner->addends) == 1))
          continue;
        double value = power ? std::round(2 * local.values[i]) / 2 : 0;
        if (constant.kind == Constant::offset && is_wave(constant.owner->function)) {
          value = std::round(local.values[i] / (kPi / 2)) * (kPi / 2);
        }
        const double price = std::pow(value - local.values[i], 2) * local.stiffness(i) /
                             (chi_square * (power ? kPolicy.free_power_cost : 3 * kPolicy.constant_cost));
        if (price < best_price && (price < 1 || (power && all_powers)))
          best = i, best_price = price, best_value = value;
      }
      if (best < 0) break;
      // An offset that the data cannot pin down is idle if it is small; if it dwarfs the rest, its factor is.
      if (const Constant& constant = local.constant(best);
          constant.kind == Constant::offset && is_mostly_offset(regression, *constant.owner)) {
        constant.owner->power = 0;
        constant.owner->free_power = false;
        best_value = local.values[best];
      }
      *local.constant(best).free = false;
      local.fix(best, best_value);
    }
    if (fixed == 0) break;
    MaybeModel next = local.model_at(local.values, true);
    if (next) next = tuned(regression, std::move(*next), 8);
    if (next && (all_powers || score_of(regression, *next) < score_of(regression, model))) {
      model = std::move(*next);
    } else {
      most = fixed / 2;
    }
  }
  return model;
}

Model with_half_integer_powers(const Regression& regression, Model model) {
  return simplified(regression, simplified(regression, std::move(model), true));
}

Model rounded(const Regression& regression, Model model, double caution) {
  // An exact fit must stay exact to far more digits than `kPolicy.exact_error` asks.
  const double chi_square = std::max(model.rss / regression.evidence, 1e-22);
  const double wide = std::min(9.0, 1 + regression.evidence / 50), budget = model.rss;
  // A law's round constants are likely to be the true ones. An approximation's are only easier to read.
  if (!regression.suggests_law(model.rss)) caution *= kPolicy.choice.rough_rounding;
  for (; caution > 1e-9; caution /= 4) {
    Linearisation local(regression, model);
    for (int i = 0; i < local.size(); ++i) {
      if (local.constant(i).owner->name >= 0) continue;  // a constant that the user named is reported as fitted
      const double value = local.values[i];
      const double error = caution * std::min(std::sqrt(chi_square / local.stiffness(i)), 0.1 * std::abs(value));
      local.fix(i, simplest(value, 0.5 * std::sqrt(wide) * error, std::sqrt(wide) * error,
                            is_wave(local.constant(i).owner->function)));
    }
    MaybeModel next = local.model_at(local.values);
    const auto is_allowed = [](const TermPtr& term) { return term->allowed; };
    if (next && next->rss <= budget + chi_square * (wide + 2 * local.size()) &&
        std::all_of(next->terms.begin(), next->terms.end(), is_allowed)) {
      return std::move(*next);
    }
  }
  return model;
}

}  // namespace termwise
