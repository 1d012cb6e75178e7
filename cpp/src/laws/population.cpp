#include "laws/population.hpp"

#include "laws/debug.hpp"

namespace termwise::laws {
namespace {

constexpr int kMostBetters = 60;          // a formula that so many beat would never have its turn
constexpr double kSameError = 0.97;       // a structure is admitted again only with less than this share of its error
constexpr double kErrorResolution = 3e4;  // formulas whose errors agree to one part in so many have equal values

bool beats(const Candidate& a, const Candidate& b) { return a.cost <= b.cost && a.error <= b.error; }

}  // namespace

bool Population::knows(std::uint64_t structure, double error) const {
  const auto known = error_by_structure_.find(structure);
  return known != error_by_structure_.end() && error > kSameError * known->second;
}

void Population::admit(Candidate candidate) {
  if (!(candidate.error < kInfinity) || candidate.formula.addends.empty()) return;
  if (candidate.cost > kLaw.most_cost && candidate.error > kLaw.rounding_error) return;
  if (candidate.error < kLaw.rounding_error) candidate.error = kLaw.least_error;
  const std::uint64_t structure = structure_of(candidate.formula);
  if (knows(structure, candidate.error)) return;
  error_by_structure_[structure] = candidate.error;
  const auto values = static_cast<std::uint64_t>(std::llround(kErrorResolution * std::log(candidate.error)));
  const auto [twin, is_new] = cost_by_values_.try_emplace(values, candidate.cost);
  if (!is_new && twin->second <= candidate.cost) return;
  twin->second = candidate.cost;

  Member member{std::move(candidate)};
  for (const Member& other : members_) member.betters += beats(other.candidate, member.candidate);
  if (member.betters > kMostBetters) return;
  for (Member& other : members_) other.betters += beats(member.candidate, other.candidate);
  least_error_ = std::min(least_error_, member.candidate.error);
  if (member.candidate.error < kLaw.rounding_error) exact_cost_ = std::min(exact_cost_, member.candidate.cost);
  members_.push_back(std::move(member));
}

std::optional<Population::Turn> Population::next(int stages, double evidence) {
  const auto is_outdone = [](const Member& member) { return member.betters > kMostBetters; };
  members_.erase(std::remove_if(members_.begin(), members_.end(), is_outdone), members_.end());
  // Some turns go deep, from the best score. The others go wide, from short formulas that few others beat.
  const int turn = turns_++;
  const bool goes_deep = turn % int(KNOB(deep, 2)) == 0;
  const double zeal = evidence / kLaw.search_evidence * KNOB(zeal, 12) * std::pow(1.7, turn / 2 % 3);
  Member* chosen = nullptr;
  double least = kInfinity;
  for (Member& member : members_) {
    const Candidate& candidate = member.candidate;
    if (member.stage >= stages || candidate.cost > exact_cost_) continue;
    // Each further digit that an approximation gets right says less for it.
    const double digits = -std::log(std::clamp(candidate.error, KNOB(floor, 1e-9), 0.999));
    const double rank = goes_deep
                            ? candidate.cost - zeal * std::pow(digits, 0.6) + KNOB(deeps, 2) * member.stage
                            : std::log(1 + member.betters + KNOB(stage, 0.5) * member.stage) +
                                  candidate.cost / KNOB(wide, 30) - KNOB(junk, 0.7) * std::log(std::min(digits, 2.0));
    if (rank < least) {
      least = rank;
      chosen = &member;
    }
  }
  if (!chosen) return {};
  return Turn{chosen->candidate, chosen->stage++};
}

Candidates Population::best(double evidence, int most) const {
  return lowest([&](const Candidate& candidate) { return candidate.score(evidence); }, most);
}

Candidates Population::plainest(int most) const { return lowest(&Candidate::faint_score, most); }

Candidates Population::lowest(const std::function<double(const Candidate&)>& score, int most) const {
  std::vector<double> merits;
  for (const Member& member : members_) merits.push_back(-score(member.candidate));
  Candidates result;
  for (int m : top(merits, most)) {
    if (merits[m] > -kInfinity) result.push_back(members_[m].candidate);
  }
  return result;
}

}  // namespace termwise::laws
