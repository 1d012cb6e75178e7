#include "fit/contest.hpp"

#include "fit/choice.hpp"
#include "fit/objectives.hpp"
#include "fit/verdict.hpp"

namespace termwise {
namespace {

Verdict verdict_on(const Track& track) { return {track.regression(), track.chosen()}; }

void grow_richer(Track& track) {
  const double gain = criterion(track.regression(), track.linear()) - criterion(track.regression(), track.chosen());
  const bool is_promising = gain > kPolicy.growth.least_curvature || track.chosen().rss < kPolicy.growth.close_error;
  if (is_promising || track.grower().least_terms() > 0) track.grow(Stage::shapes);
  // With so little left, a weaker wave may show.
  if (track.regression().suggests_law(track.chosen().rss)) track.grow(Stage::waves);
}

}  // namespace

Contest::Contest(const SearchSample& sample, const Law& law, Monitor& monitor) : sample_(sample), monitor_(monitor) {
  const bool has_law = !law.terms.empty() && (law.is_complete || law.error < kPolicy.lawlike_error);
  add(growth_objectives(sample)[0], Aim::approximation);
  std::unique_ptr<Track> lawful;
  if (has_law) {
    lawful = std::make_unique<Track>(sample, law.objective, Aim::law, monitor);
    lawful->offer(law.terms);
    if (law.is_complete && !sample.problem.options.terms) lawful->hold_length(count(law.terms));
  }
  // The masks or the user's settings may yet refuse a law, and small relative errors may hide a few large ones.
  is_decided_ = has_law && law.is_complete && !sample.problem.options.terms &&
                lawful->chosen().rss < std::max(2 * law.error, kPolicy.exact_error) &&
                (law.error > kPolicy.law_error || verdict_on(*lawful).squared_error < kPolicy.lawlike_error) &&
                !(has_unread_columns(sample) && lawful->lacks_a_column());
  if (!is_decided_ && sample.problem.options.grow) grow_approximations(law);
  if (lawful) {
    if (!is_decided_) {
      lawful->hold_length(std::nullopt);
      // A law pays less for a term than an approximation does, which must not be what decides between them.
      if (const Track& grown = leader(); grown.regression().suggests_law(grown.chosen().rss))
        lawful->offer(products_of(grown.chosen().terms));
      lawful->grow(Stage::products, kPolicy.growth.lesser_work);
    }
    tracks_.push_back(std::move(lawful));
  }
  winner_ = is_decided_ ? tracks_.back().get() : &leader();
}

Track& Contest::add(const Objective& objective, Aim aim) {
  return *tracks_.emplace_back(std::make_unique<Track>(sample_, objective, aim, monitor_));
}

void Contest::grow_approximations(const Law& law) {
  const std::vector<Objective> objectives = growth_objectives(sample_);
  for (int t = 0; t < count(objectives); ++t) {
    Track& track = t == 0 ? *tracks_[0] : add(objectives[t], Aim::approximation);
    if (objectives[t].transform == law.objective.transform) track.offer(law.terms);
    track.grow(Stage::curves);
  }
  // An objective that trails by both measures is given up, unless a product may yet make a close fit of the plain one.
  const Verdict lead = verdict_on(leader());
  for (const std::unique_ptr<Track>& track : tracks_) {
    const Verdict own = verdict_on(*track);
    const bool may_catch_up = track == tracks_[0] && lead.squared_error < kPolicy.growth.close_lead;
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
