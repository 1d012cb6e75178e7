#include "fit/objectives.hpp"

#include "fit/drawing.hpp"

namespace termwise {
namespace {

// Judged on all the problem's rows, so that every fold has the same choices.
bool is_binary(const Problem& problem) {
  const Arr& y = problem.targets.values;
  return problem.sign > 0 && (y == 0 || y == 1).all() && y.minCoeff() < y.maxCoeff();
}

bool has_exposure(const Problem& problem) { return (problem.targets.exposure != 1).any(); }

// The loss that the user or the kind of target fixes.
std::optional<Loss> fixed_loss(const Problem& problem) {
  const FitOptions& options = problem.options;
  if (options.loss) return options.loss;
  if (has_exposure(problem)) return Loss::poisson;
  if (is_binary(problem) && options.transform.value_or(Transform::logit) == Transform::logit) return Loss::logistic;
  return {};
}

bool may_transform(const Problem& problem, Transform transform) {
  const FitOptions& options = problem.options;
  if (options.transform || transform == Transform::identity) return options.transform.value_or(transform) == transform;
  // A term that must be in the equation is meant to add to the target itself.
  if (!options.include.empty() || !options.grow || !options.intercept) return false;
  if (transform != Transform::log) return problem.allows("power");
  return problem.allows("log") && problem.allows("exp") && as_vector(options.target_dimension).isZero();
}

bool is_possible(const SearchSample& sample, Transform transform) {
  return may_transform(sample.problem, transform) &&
         (transform == Transform::identity || sample.problem.targets.values.minCoeff() > 0);
}

constexpr double kWideRatio = 100;  // of sizes, beyond which a target of both signs may have relative errors

// The ratio of large to small sizes of the target.
double size_ratio(const Targets& targets) {
  const Arr sizes = targets.values.abs(), weights = targets.weights * (sizes > 0).cast<double>();
  if (!(weights.sum() > 0)) return 1;
  constexpr double kDecile = 0.1;
  return weighted_quantile(sizes, weights, 1 - kDecile) / weighted_quantile(sizes, weights, kDecile);
}

}  // namespace

std::vector<Objective> growth_objectives(const SearchSample& sample) {
  const Problem& problem = sample.problem;
  const std::optional<Loss> loss = fixed_loss(problem);
  std::vector<Objective> result;
  const auto add = [&](Loss kind, Transform transform) {
    result.push_back(make_objective(kind, transform, sample.targets));
  };
  if (loss == Loss::logistic) {
    add(Loss::logistic, Transform::logit);
  } else if (loss == Loss::poisson) {
    add(Loss::poisson, problem.options.transform.value_or(Transform::log));
  } else if (const std::optional<Transform> transform = problem.options.transform;
             transform && transform != Transform::identity) {
    add(loss.value_or(transform == Transform::log ? Loss::relative : Loss::squared), *transform);
  } else {
    add(loss.value_or(Loss::squared), Transform::identity);
    const bool leans = skewness_of(sample.targets.values, sample.targets.weights) > kSkewed;
    if (!loss && problem.sign > 0 && may_transform(problem, Transform::log) && looks_like_counts(problem.targets)) {
      add(Loss::poisson, Transform::log);
    } else if (is_possible(sample, Transform::log) && loss != Loss::robust && (leans || loss == Loss::relative)) {
      add(loss.value_or(Loss::relative), Transform::log);
    } else if (!loss && size_ratio(sample.targets) > kWideRatio) {
      add(Loss::relative, Transform::identity);
    }
  }
  return result;
}

std::vector<Objective> law_objectives(const SearchSample& sample) {
  const std::optional<Loss> fixed = fixed_loss(sample.problem);
  std::vector<Objective> result;
  if (!sample.problem.options.grow || !sample.problem.takes("laws")) return result;
  if (fixed && loss_function(*fixed).is_of_chance()) return growth_objectives(sample);
  for (Transform transform :
       {Transform::identity, Transform::log, Transform::inverse, Transform::square, Transform::inverse_square}) {
    if (!is_possible(sample, transform)) continue;
    for (Loss loss : {Loss::squared, Loss::relative, Loss::robust}) {
      if (fixed ? loss == fixed : loss != Loss::robust)
        result.push_back(make_objective(loss, transform, sample.targets));
    }
  }
  return result;
}

}  // namespace termwise
