#include "fit/contest.hpp"

#include "fit/choice.hpp"
#include "fit/objectives.hpp"
#include "fit/verdict.hpp"

namespace termwise {
namespace {

constexpr double kCloseLead = 0.2;  // of the variance; a logarithm may come so close only by standing in for a product

Verdict verdict_on(const Track& track) { return {track.regression(), track.chosen()}; }

// The forms with only their products of powers of columns, which are the same in any units. Those of one column are
// left to growth, which knows them all.
std::vector<Form> monomials_of(const std::vector<Form>& forms) {
  const auto is_monomial = [](const Product& term) {
    return std::all_of(term.begin(), term.end(), [](const Factor& factor) { return factor.column >= 0; });
  };
  std::vector<Form> result;
  for (const Form& form : forms) {
    Form kept;
    std::copy_if(form.begin(), form.end(), std::back_inserter(kept), is_monomial);
    const auto is_mixed = [](const Product& term) { return count(term) > 1; };
    if (std::any_of(kept.begin(), kept.end(), is_mixed)) result.push_back(std::move(kept));
  }
  return result;
}

void grow_richer(Track& track) {
  const double gain = criterion(track.regression(), track.linear()) - criterion(track.regression(), track.chosen());
  const bool is_promising = gain > kPolicy.growth.least_curvature || track.chosen().rss < kPolicy.growth.close_error;
  if (is_promising || track.grower().least_terms() > 0) track.grow(Stage::nestings);
  // With so little left, a weaker wave may show.
  if (track.regression().suggests_law(track.chosen().rss)) track.grow(Stage::waves);
}

}  // namespace

Contest::Contest(const SearchSample& sample, const Law& law, Monitor& monitor) : sample_(sample), monitor_(monitor) {
  // The search for laws favours round constants, and so depends on the units. A rough fit must not.
  const bool has_law = !law.forms.empty() && (law.is_complete || law.error < kPolicy.lawlike_error);
  add(growth_objectives(sample)[0], Aim::approximation);
  std::unique_ptr<Track> lawful;
  if (has_law) {
    lawful = std::make_unique<Track>(sample, law.objective, Aim::law, monitor);
    lawful->offer(law.forms);
    if (law.is_complete && !sample.problem.options.terms) lawful->hold_length(count(law.forms.back()));
  }
  // The masks or the user's settings may yet refuse a law, and small relative errors may hide a few large ones.
  is_decided_ = has_law && law.is_complete && !sample.problem.options.terms &&
                lawful->chosen().rss < std::max(2 * law.error, kPolicy.exact_error) &&
                (law.error > kPolicy.law_error || verdict_on(*lawful).squared_error < kPolicy.lawlike_error);
  if (!is_decided_ && sample.problem.options.grow) grow_approximations(law, has_law);
  if (lawful) {
    if (!is_decided_) {
      lawful->hold_length(std::nullopt);
      lawful->grow(Stage::products, kPolicy.growth.lesser_work);
    }
    tracks_.push_back(std::move(lawful));
  }
  winner_ = is_decided_ ? tracks_.back().get() : &leader();
}

Track& Contest::add(const Objective& objective, Aim aim) {
  return *tracks_.emplace_back(std::make_unique<Track>(sample_, objective, aim, monitor_));
}

void Contest::grow_approximations(const Law& law, bool has_law) {
  const std::vector<Objective> objectives = growth_objectives(sample_);
  for (int t = 0; t < count(objectives); ++t) {
    Track& track = t == 0 ? *tracks_[0] : add(objectives[t], Aim::approximation);
    if (has_law && objectives[t] == law.objective) track.offer(law.forms);
    if (objectives[t].transform == law.objective.transform) {
      if (!has_law) track.offer(monomials_of(law.forms));
      track.offer_beside_labels(law.forms);
    }
    track.grow(Stage::curves);
  }
  // An objective that trails by both measures is given up, unless a product may yet make a close fit of the plain one.
  const Verdict lead = verdict_on(leader());
  for (const std::unique_ptr<Track>& track : tracks_) {
    const Verdict own = verdict_on(*track);
    const bool may_catch_up = track == tracks_[0] && lead.squared_error < kCloseLead;
    if (own.likelihood > lead.likelihood && own.squared_error > lead.squared_error && !may_catch_up) continue;
    track->grow(Stage::waves);
    track->grow(Stage::products);
  }
  grow_richer(leader());
}

// A track that comes nearer to the length which the user asked for wins, and otherwise ties go to the earlier.
Track& Contest::leader() const {
  const auto reach = [&](const Track& track) { return std::min(track.chosen().size(), track.grower().least_terms()); };
  Track* best = tracks_[0].get();
  for (int t = 1; t < count(tracks_); ++t) {
    const int further = reach(*tracks_[t]) - reach(*best);
    if (further > 0 || (further == 0 && is_preferred(verdict_on(*tracks_[t]), verdict_on(*best))))
      best = tracks_[t].get();
  }
  return *best;
}

}  // namespace termwise
