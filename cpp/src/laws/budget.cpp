#include "laws/budget.hpp"

#include "laws/policy.hpp"

namespace termwise::laws {
namespace {

constexpr double kLongWork = 3e9;  // for data that look free of noise: under a second
constexpr double kFullRows = 200;  // on fewer less can be found, and the work shrinks with them

constexpr double kMostShare = 4;      // of the usual work, for the longest form
constexpr double kLeastShare = 0.12;  // of the usual work, for the fewest rows or the shortest form

bool has_ties(const Arr& column, int rows, bool may_underflow) {
  Arr values = column.head(std::min(rows, kNoisyRows));
  std::sort(values.begin(), values.end());
  const Index zeros = may_underflow ? (values == 0).count() : 0;
  const Index distinct = std::unique(values.begin(), values.end()) - values.begin() + zeros;
  return distinct < (1 - kRareShare) * values.size();
}

}  // namespace

Budget::Budget(const SearchSample& sample) : sample_(sample) {}

// Noise can be no less than the last recorded digit, and a formula of continuous columns hardly ever repeats a value.
bool Budget::may_be_exact(const Candidate& best) const {
  if (best.rounding > kNegligible * kNegligible || best.regression->objective.function().is_of_chance()) return false;
  if (!has_ties_) {
    int continuous = 0;
    for (int j = 0; j < std::min(sample_.width(), 2 * kMostLawColumns); ++j)
      continuous += !has_ties(sample_.columns[j], sample_.size(), false);
    has_ties_ = has_ties(sample_.targets.values, sample_.size(), true) ||
                2 * continuous < std::min(sample_.width(), kMostLawColumns);
  }
  return !*has_ties_;
}

bool Budget::is_outdone(const Candidate& best) const {
  return sample_.size() >= kFullRows && least_error_ < kNearLawError * best.error;
}

bool Budget::leaves_noise(const Candidate& best) const {
  // Errors that groups share pass for a pattern.
  if (sample_.groups.design_effect > 2 && best.error > kPreciseError) return true;
  const ResidualTests& tests = best.residual_tests();

  return !tests.has_pattern && !is_outdone(best) && (tests.is_normal || !may_be_exact(best));
}

double Budget::allowance(const Candidate& best, bool leads) const {
  const double effort = sample_.problem.options.effort;
  const double scale = effort * std::clamp(sample_.size() / kFullRows, kLeastShare, 1.0);
  // Classes that a model parts well may have a boundary that one formula draws.
  if (best.regression->objective.function().is_of_chance())
    return (best.regression->has_known_dispersion() && 2 * best.error < 1) * effort * kNoisyWork / kMostShare;
  // The longer a formula is, the likelier it is to stand in for a shorter one.
  double cost = 0;
  int mentions = 0;
  for (const TermPtr& term : best.model.terms) {
    if (term->origin.is_given()) continue;
    cost += kConstantCost + kNodeCost + form_cost(term->product, Prices::among(sample_.width()));
    mentions += term->mentions;
  }
  if (best.leaves_only_rounding()) return effort * kShorteningWork * std::max(cost - kPlainCost, 0.0) * 2;
  const bool is_hopeful = effort > 1 || may_be_exact(best);
  if (!is_hopeful && best.error > kCloseError) return 0;

  // The part of the error that neighbours share is misfit, which a better formula would remove.
  const ResidualTests& tests = best.residual_tests();
  const bool is_noise = leaves_noise(best);
  const double noise = best.error * (1 - (tests.has_pattern && !is_noise) * std::max(tests.correlation, 0.0));
  const double shortening =
      kNoisyWork * std::clamp(std::pow(cost / kPlainCost, 2), kLeastShare, leads || is_hopeful ? kMostShare : 1);
  if (is_hopeful && !is_noise) {
    // So slight a misfit is more often the data's own, as from finite differences, than the formula's.
    if (best.is_misfit && best.error < kPreciseError) return scale * std::min(2 * shortening, kLongWork);
    return scale * (tests.has_pattern || is_outdone(best) ? kLongWork
                    : 2 * best.error > 1                  ? kLongWork / 2
                                                          : shortening);
  }
  if (noise < (is_hopeful ? kNearLawError : kLawError)) return scale * shortening;
  // Measurements that stray far are seldom of a law, unless the model is pieced together from the same few columns, or
  // explains so little that it may have missed everything.
  const int columns = count(sample_.read_by(products_of(best.model.terms)));
  const bool is_pieced =
      leads ? best.error < kCloseError : 2 * (mentions - columns) > columns && columns <= kMostLawColumns;
  const bool is_blind = is_hopeful && 2 * best.error > 1 && sample_.size() > 2 * kFullRows;
  // On few rows, some formula would fit the noise.
  return (is_noise && ((is_pieced && 2 * sample_.size() >= kFullRows) || is_blind || effort > 1)) * scale * kNoisyWork /
         2;
}

}  // namespace termwise::laws
