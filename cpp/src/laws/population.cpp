#include "laws/population.hpp"

namespace termwise::laws {
namespace {

constexpr int kMostBetters = 60;          // a formula that so many beat would never have its turn
constexpr double kSameError = 0.97;       // a structure is admitted again only with less than this share of its error
constexpr double kErrorResolution = 3e4;  // formulas whose errors agree to one part in so many have equal values

// Each further digit that an approximation gets right says less for it, and past this error nothing.
constexpr double kDigitsPower = 0.6, kDeepestError = 1e-9;
constexpr double kZeals[] = {12, 20.4, 34.7};          // what digits are worth in cost, in successive deep turns
constexpr double kStageCost = 2, kStageBetters = 0.5;  // of having been searched from before
constexpr double kCostPerWideStep = 30;  // a formula so much dearer waits as long as one with e times the betters
constexpr double kTellingDigits = 2, kVaguenessWeight = 0.7;  // one that explains less than this waits longer too

double digits_of(const Candidate& candidate) { return -std::log(std::clamp(candidate.error, kDeepestError, 0.999)); }

double deep_rank(const Candidate& candidate, int stage, double zeal) {
  return candidate.cost - zeal * std::pow(digits_of(candidate), kDigitsPower) + kStageCost * stage;
}

double wide_rank(const Candidate& candidate, int stage, int betters) {
  const double vagueness = -std::log(std::min(digits_of(candidate), kTellingDigits));
  return std::log(1 + betters + kStageBetters * stage) + candidate.cost / kCostPerWideStep +
         kVaguenessWeight * vagueness;
}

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
  // Every other turn goes deep, from a good score. The rest go wide, from short formulas that few others beat.
  const int turn = turns_++;
  const double zeal = evidence / kLaw.search_evidence * kZeals[turn / 2 % std::size(kZeals)];
  Member* chosen = nullptr;
  double least = kInfinity;
  for (Member& member : members_) {
    if (member.stage >= stages || member.candidate.cost > exact_cost_) continue;
    const double rank = turn % 2 == 0 ? deep_rank(member.candidate, member.stage, zeal)
                                      : wide_rank(member.candidate, member.stage, member.betters);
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
