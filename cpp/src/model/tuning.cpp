#include "model/tuning.hpp"

#include <cstdio>

#include "linalg/descent.hpp"
#include "model/linearisation.hpp"

namespace termwise {
namespace {

constexpr int kLargestBatch = 64, kMostBatches = 8;  // enough to halve a batch down to one constant
constexpr int kStepsAfterBatch = 8;                  // the others start close to their new best values
constexpr double kSavingOfAZero = 3;                 // in constants: it takes an addend or a bracket with it

// A well-known constant may be meant if the value is known to this share: roughly in an angle, and else precisely.
constexpr double kKnownAngle = 0.02, kKnownNumber = 1e-4;
constexpr double kLargestWhole = 10, kLargestHalf = 5;  // beyond these, a whole number or a half is nothing special
constexpr int kAllDigits = 17;
constexpr double kLeastChiSquare = 1e-22;  // an exact fit must stay exact to far more digits than it is judged by
// Rounding may cost one chi-square, and one more for so many rows, up to three standard errors.
constexpr double kRowsPerChiSquare = 50, kMostChiSquare = 9;
constexpr double kLargestMove = 0.1;  // of a constant's size, for each standard error, however loosely it is known
constexpr double kLeastCaution = 1e-9, kCautionStep = 4;  // for each new attempt, after one that spoiled the fit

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
  const double whole = size < kLargestWhole ? std::round(value) : with_digits(value, 1);
  for (double candidate : {whole, size < kLargestHalf ? std::round(2 * value) / 2 : whole}) {
    if (candidate != 0 && std::abs(candidate - value) <= far) return candidate;
  }
  if (std::abs(with_digits(value, 1) - value) <= near) return with_digits(value, 1);
  constexpr double kKnown[] = {0.25,    0.75,    1.0 / 3, 2.0 / 3,       4.0 / 3,       5.0 / 3,   kPi,       2 * kPi,
                               4 * kPi, kPi / 2, 1 / kPi, 1 / (2 * kPi), 1 / (4 * kPi), kPi * kPi, kPi / 180, kPi / 90};
  for (double known : kKnown) {
    if (far < (angle ? kKnownAngle : kKnownNumber) * size && std::abs(known - size) <= far)
      return std::copysign(known, value);
  }
  for (int digits = 2; digits < kAllDigits; ++digits) {
    if (std::abs(with_digits(value, digits) - value) <= near) return with_digits(value, digits);
  }
  return value;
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
    const double saving = is_power ? kPolicy.free_power_cost : kSavingOfAZero * kPolicy.constant_cost;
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
  ModelDescent descent(regression, model, only);
  descend(descent, DescentOptions{steps});
  return in_normal_form(regression, std::move(model));
}

Model simplified(const Regression& regression, Model model) {
  // The second-order view may mislead far from the fit, so a batch that fails is halved.
  for (int most = kLargestBatch, pass = 0; most > 0 && pass < kMostBatches; ++pass) {
    Linearisation local(regression, model);
    const double chi_square = std::max(model.rss, kPolicy.exact_error) / regression.evidence_at(model.rss);
    int fixed = 0;
    while (fixed < most && fix_cheapest(regression, local, chi_square)) ++fixed;
    if (fixed == 0) break;
    MaybeModel next = local.model_at(local.values, true);
    if (next) next = tuned(regression, std::move(*next), kStepsAfterBatch);
    if (next && score_of(regression, *next) < score_of(regression, model)) {
      model = std::move(*next);
    } else {
      most = fixed / 2;
    }
  }
  return model;
}

Model rounded(const Regression& regression, Model model, double caution) {
  const double chi_square = std::max(model.rss / regression.evidence, kLeastChiSquare);
  const double wide = std::min(kMostChiSquare, 1 + regression.evidence / kRowsPerChiSquare), budget = model.rss;
  // A law's round constants are likely to be the true ones. An approximation's are only easier to read.
  if (!regression.suggests_law(model.rss)) caution *= kPolicy.choice.rough_rounding;
  for (; caution > kLeastCaution; caution /= kCautionStep) {
    Linearisation local(regression, model);
    for (int i = 0; i < local.size(); ++i) {
      if (local.constant(i).owner->name >= 0) continue;  // a constant that the user named is reported as fitted
      const double value = local.values[i];
      const double error =
          caution * std::min(std::sqrt(chi_square / local.stiffness(i)), kLargestMove * std::abs(value));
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
