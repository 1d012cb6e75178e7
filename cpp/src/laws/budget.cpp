#include "laws/budget.hpp"

namespace termwise::laws {
namespace {

constexpr double kLeastTrace = 0.15;  // the correlation of neighbours' errors below which they share nothing
constexpr int kTargetRows = 256;      // on which the target itself is judged

// Whether a formula could have given the target: one of continuous columns hardly ever repeats a value.
bool is_continuous(const Subject& subject) {
  const SearchSample& sample = subject.sample();
  const auto repeats = [&](const Arr& all, bool may_vanish) {
    Arr values = all.head(std::min(sample.size(), kTargetRows));
    std::sort(values.begin(), values.end());
    const Index zeros = (values == 0).count();  // as underflow leaves them
    return std::unique(values.begin(), values.end()) - values.begin() + zeros * may_vanish <
           kLaw.distinct_share * values.size();
  };
  int continuous = 0;
  for (int column : subject.columns) continuous += !repeats(sample.columns[column], false);
  return !repeats(subject.response, true) && 2 * continuous >= std::min(sample.columns.size(), kLaw.most_columns);
}

bool is_target_like_noise(const Subject& subject) {
  const Arr target = subject.regression.target.head(std::min(subject.sample().size(), kTargetRows));
  const Remainder whole(subject.sample(), subject.columns, target,
                        subject.sample().columns[subject.columns[0]].head(target.size()));
  return whole.is_bell_shaped && !whole.has_pattern;
}

// The longer a formula is, the likelier it is to stand in for a shorter one.
double length_share(const Verdict& verdict) {
  return std::clamp(std::pow(verdict.candidate.cost / kLaw.plain_cost, 2), kLaw.least_length_share,
                    kLaw.most_length_share);
}

}  // namespace

Budget::Budget(const Subject& subject)
    : subject_(subject),
      effort_(subject.problem().options.effort),
      scale_(effort_ * std::clamp(subject.sample().size() / kLaw.full_rows, kLaw.least_row_share, 1.0)) {}

bool Budget::is_outdone(const Verdict& verdict) const {
  return subject_.sample().size() >= kLaw.full_rows && least_error_ < kLaw.outdone * verdict.error;
}

bool Budget::is_plain_with_noise(const Verdict& verdict) const {
  const Remainder& remainder = verdict.remainder;
  return !remainder.has_pattern && remainder.smoothness < kLeastTrace && verdict.error > kLaw.clean_error &&
         verdict.error < kPolicy.most_noise && verdict.candidate.cost < kLaw.plain_cost && !is_outdone(verdict);
}

bool Budget::leaves_noise(const Verdict& verdict) const {
  const Remainder& remainder = verdict.remainder;
  return !remainder.has_pattern && (!subject_.is_computed || (remainder.is_bell_shaped && !is_outdone(verdict)));
}

double Budget::blind_allowance(bool is_like_noise, double cost) const {
  if (effort_ > 1) return is_like_noise ? kLaw.noisy_work : kLaw.blind_work;
  if (!subject_.is_computed || !is_continuous(subject_)) return 0;
  if (!is_like_noise) return kLaw.blind_work;
  // A few rows with a plain line through them hide nothing that could be found.
  return cost > kLaw.plain_cost / 2 || subject_.sample().size() > 2 * kLaw.full_rows ? kLaw.noisy_work / 2 : 0;
}

double Budget::usual_allowance(const std::optional<Verdict>& verdict) const {
  if (verdict && verdict->error < kLaw.rounding_error) return 0;
  if (subject_.is_short_curve && !subject_.is_computed) return kLaw.noisy_work;
  if (!verdict) {
    if (subject_.is_computed && least_error_ < kPolicy.law_error) return kLaw.long_work;
    return subject_.is_computed || effort_ > 1 ? blind_allowance(is_target_like_noise(subject_), 0) : 0;
  }
  // The part of the error that neighbours share is misfit, which a better formula would remove.
  const double smoothness = verdict->remainder.smoothness, noise = verdict->error * (1 - std::max(smoothness, 0.0));
  if (noise > kPolicy.lawlike_error && least_error_ > kPolicy.law_error * kLaw.outdone) {
    if (subject_.is_computed && smoothness > kLaw.smooth_misfit && is_continuous(subject_)) return kLaw.long_work;
    return blind_allowance(leaves_noise(*verdict) || is_plain_with_noise(*verdict), verdict->candidate.cost);
  }
  // Measurements that stray this far are seldom of a law, and every fold would pay for the search.
  if (!subject_.is_computed && noise > kPolicy.law_error && effort_ <= 1) return 0;
  if (leaves_noise(*verdict) || (!subject_.is_computed && noise > kLaw.clean_error))
    return kLaw.noisy_work * length_share(*verdict);
  if (is_plain_with_noise(*verdict)) return kLaw.noisy_work;
  const double work = kLaw.long_work * (subject_.is_computed ? 1 : kLaw.measured_share);
  if (!verdict->is_slight) return work;
  // With nothing to tune, a formula does not come so close by chance.
  const auto is_rigid = [](const Product& term) { return count_free_constants(term) == 0; };
  const bool is_sure = std::all_of(verdict->terms.begin(), verdict->terms.end(), is_rigid);
  return std::min(work, kLaw.long_work * (is_sure ? kLaw.sure_share : kLaw.slight_share));
}

}  // namespace termwise::laws
