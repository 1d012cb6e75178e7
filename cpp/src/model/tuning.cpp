#include "model/tuning.hpp"

#include "linalg/descent.hpp"
#include "model/linearisation.hpp"

namespace termwise {
namespace {

// A model's constants, as `descend` moves them.
class ModelDescent {
 public:
  ModelDescent(const Regression& regression, Model& model, int only, bool is_reported)
      : regression_(regression), model_(model), only_(only), is_reported_(is_reported) {}

  double loss() const { return model_.rss; }
  double negligible() const {
    return (is_reported_ ? kNegligible : kNegligibleGain) * model_.rss / regression_.effective_rows;
  }
  bool linearise() { return model_.rss > kLeastError && local_.emplace(regression_, model_, only_).size() > 0; }
  double propose(double damping) { return local_->step(damping, to_); }
  bool accept() {
    MaybeModel next = local_->model_at(to_);
    if (!next || !(next->rss < model_.rss)) return false;
    model_ = std::move(*next);
    return true;
  }

 private:
  const Regression& regression_;
  Model& model_;
  int only_;
  bool is_reported_;
  std::optional<Linearisation> local_;
  Vec to_;
};

// A simple fraction, or a simple multiple of pi or of its reciprocal, within `reach` of a positive value.
std::optional<double> known_near(double value, double reach) {
  for (double unit : {1.0, kPi, 1 / kPi, kPi * kPi, kPi / 180}) {
    for (double denominator = 1; denominator <= kLargestDenominator; ++denominator) {
      const double numerator = std::round(value * denominator / unit), known = numerator * unit / denominator;
      if (numerator > 0 && numerator <= (unit == 1 ? 2 * denominator : kLargestDenominator / denominator) &&
          std::abs(known - value) <= reach)
        return known;
    }
  }
  return {};
}

// The simplest number within half of `reach` of the value. Small whole numbers and halves may be twice as far, and so
// may a well-known constant, if the value is known well enough for that to be more than chance: roughly in an angle,
// and else precisely.
double simplest(double value, double reach, bool angle) {
  const double size = std::abs(value), one_digit = with_digits(value, 1);
  for (double candidate : {size < 1 ? std::round(value) : one_digit, size < 5 ? std::round(2 * value) / 2 : 0}) {
    if (candidate != 0 && std::abs(candidate - value) <= reach) return candidate;
  }
  if (std::abs(one_digit - value) <= reach / 2) return one_digit;
  const bool is_precise = reach < (angle ? kRareShare : kPreciseError) * size;
  if (const auto known = is_precise ? known_near(size, reach) : std::nullopt) return std::copysign(*known, value);
  return roundest_between(value - reach / 2, value + reach / 2);
}

bool is_mostly_offset(const Regression& regression, const Factor& factor) {
  return factor.function == Function::identity &&
         (regression.columns.argument(factor) - factor.offset).abs().mean() < std::abs(factor.offset);
}

// Fixes the constant whose simple value costs least error for what it saves, if any gains. Returns whether one did.
bool fix_cheapest(const Regression& regression, Linearisation& local, double chi_square) {
  int best = -1;
  double best_price = 1, best_value = 0;
  for (int i = 0; i < local.size(); ++i) {
    const Constant& constant = local.constant(i);
    const bool is_power = constant.kind == Constant::power;
    const bool is_scale = constant.kind == Constant::coefficient && count(constant.owner->addends) == 1;
    if (local.is_fixed(i) || constant.owner->name >= 0 || is_scale) continue;
    double value = is_power ? std::round(2 * local.values[i]) / 2 : 0;
    if (constant.kind == Constant::offset && is_wave(constant.owner->function)) {
      value = std::round(local.values[i] / (kPi / 2)) * (kPi / 2);
    }
    // A zero takes an addend or a bracket with it.
    const double saving = 2 * kConstantCost + (is_power ? 0 : 2 * kNodeCost);
    const double price = std::pow(value - local.values[i], 2) * local.stiffness(i) / (chi_square * saving);
    if (price < best_price) {
      best = i;
      best_price = price;
      best_value = value;
    }
  }
  if (best < 0) return false;
  // An offset that the data cannot pin down is idle if it is small; if it dwarfs the rest, its factor is.
  const Constant& constant = local.constant(best);
  if (constant.kind == Constant::offset && is_mostly_offset(regression, *constant.owner)) {
    constant.owner->power = 0;
    constant.owner->free_power = false;
    best_value = local.values[best];
  }
  *constant.free = false;
  local.fix(best, best_value);
  return true;
}

Model in_normal_form(const Regression& regression, Model model) {
  Terms terms = model.terms;
  bool changed = false;
  for (TermPtr& term : terms) {
    if (term->constants == 0 || term->origin.is_given()) continue;
    Product product = normalised(term->product);
    if (key_of(product) == term->key) continue;
    term = make_term(regression, std::move(product), term->origin);
    changed = true;
  }
  MaybeModel result = changed ? fit_model(regression, std::move(terms)) : MaybeModel{};
  return result ? std::move(*result) : std::move(model);
}

}  // namespace

Model tuned(const Regression& regression, Model model, int steps, int only) {
  // The user's constants are reported to more digits than the fit needs.
  const auto is_users = [](const TermPtr& term) { return term->origin.is_given() && term->constants > 0; };
  const bool is_reported = steps >= kFinalSteps && std::any_of(model.terms.begin(), model.terms.end(), is_users);
  ModelDescent descent(regression, model, only, is_reported);
  descend(descent, DescentOptions{steps});
  return in_normal_form(regression, std::move(model));
}

Model simplified(const Regression& regression, Model model) {
  // The second-order view may mislead far from the fit, so a batch that fails is halved.
  for (int most = model.constants(), pass = 0; most > 0 && pass < kRoughSteps; ++pass) {
    Linearisation local(regression, model);
    const double chi_square =
        std::max(model.rss, kExactError) / regression.effective_rows * readability_of(regression, model.rss);
    int fixed = 0;
    while (fixed < most && fix_cheapest(regression, local, chi_square)) ++fixed;
    if (fixed == 0) break;
    MaybeModel next = local.model_at(local.values, true);
    if (next) next = tuned(regression, std::move(*next), kRoughSteps);
    if (next && score_of(regression, *next) < score_of(regression, model)) {
      model = std::move(*next);
    } else {
      most = fixed / 2;
    }
  }
  return model;
}

Model rounded(const Regression& regression, Model model, double caution) {
  constexpr double kRowsPerChiSquare = 50;  // rounding may cost one chi-square, and one more for so many rows
  constexpr double kLargestMove = 0.1;  // of a constant's size, for each standard error, however loosely it is known
  constexpr double kCautionStep = 4;    // for each new attempt, after one that spoiled the fit
  // An exact fit must stay exact to far more digits than it is judged by.
  const double chi_square = std::max(model.rss / regression.effective_rows, kRoundingError);
  const double wide = std::min(kThreeErrors, 1 + regression.effective_rows / kRowsPerChiSquare), budget = model.rss;
  // A law's round constants are likely to be the true ones. An approximation's are only easier to read.
  if (!regression.suggests_law(model.rss)) caution /= kCautionStep;
  for (; caution > kNegligible && model.constants() > 0; caution /= kCautionStep) {
    Linearisation local(regression, model);
    for (int i = 0; i < local.size(); ++i) {
      if (local.constant(i).owner->name >= 0) continue;  // a constant that the user named is reported as fitted
      const double value = local.values[i];
      const double error =
          caution * std::min(std::sqrt(chi_square / local.stiffness(i)), kLargestMove * std::abs(value));
      local.fix(i, simplest(value, std::sqrt(wide) * error, is_wave(local.constant(i).owner->function)));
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
