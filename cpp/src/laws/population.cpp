#include "laws/population.hpp"

namespace termwise::laws {
namespace {

constexpr int kMostDominators = 60;  // a formula that so many beat would never have its turn

// Each further digit that an approximation gets right says less for it, and past this error nothing.
constexpr double kDigitsPower = 0.6;
constexpr double kFitWeightStep = 1.7;  // digits are worth so much more in each of three successive deep turns
constexpr double kTellingDigits = 2, kVaguenessWeight = 0.7;  // one that explains less than this waits longer too

double digits_of(const Fitted& candidate) {
  return -std::log(std::clamp(candidate.error, kNegligible, 1 - kRareShare));
}

double deep_rank(const Fitted& candidate, int stage, double fit_weight) {
  return candidate.cost - fit_weight * std::pow(digits_of(candidate), kDigitsPower) + kNodeCost * stage;
}

// A formula that is dearer by a typical law waits as long as one that e times as many beat.
double wide_rank(const Fitted& candidate, int stage, int dominators) {
  const double vagueness = -std::log(std::min(digits_of(candidate), kTellingDigits));
  return std::log(1 + dominators + stage / 2.0) + candidate.cost / kPlainCost + kVaguenessWeight * vagueness;
}

bool beats(const Fitted& a, const Fitted& b) { return a.cost <= b.cost && a.error <= b.error; }

}  // namespace

bool Population::knows(std::uint64_t structure, double error) const {
  const auto known = error_by_structure_.find(structure);
  return known != error_by_structure_.end() && error > (1 - kRareShare) * known->second;
}

void Population::admit(Fitted candidate) {
  if (!(candidate.error < kInfinity) || candidate.formula.addends.empty()) return;
  if (candidate.cost > kMostCost && candidate.error > exact_error_) return;
  if (candidate.error < exact_error_) candidate.error = kLeastError;
  const std::uint64_t structure = structure_of(candidate.formula);
  if (knows(structure, candidate.error)) return;
  error_by_structure_[structure] = candidate.error;
  const auto values = static_cast<std::uint64_t>(std::llround(std::log(candidate.error) / kSameError));
  const auto [twin, is_new] = cost_by_values_.try_emplace(values, candidate.cost);
  if (!is_new && twin->second <= candidate.cost) return;
  twin->second = candidate.cost;

  Member member{std::move(candidate)};
  for (const Member& other : members_) member.dominators += beats(other.candidate, member.candidate);
  if (member.dominators > kMostDominators) return;
  for (Member& other : members_) other.dominators += beats(member.candidate, other.candidate);
  least_error_ = std::min(least_error_, member.candidate.error);
  if (member.candidate.error < exact_error_) exact_cost_ = std::min(exact_cost_, member.candidate.cost);
  members_.push_back(std::move(member));
}

std::optional<Population::Turn> Population::next(int stages, double effective_rows) {
  const auto is_outdone = [](const Member& member) { return member.dominators > kMostDominators; };
  members_.erase(std::remove_if(members_.begin(), members_.end(), is_outdone), members_.end());
  // Every other turn goes deep, from a good score. The rest go wide, from short formulas that few others beat.
  const int turn = turns_++;
  const double fit_weight = effective_rows / 2 * std::pow(kFitWeightStep, turn / 2 % 3);
  Member* chosen = nullptr;
  double least = kInfinity;
  for (Member& member : members_) {
    if (member.stage >= stages || member.candidate.cost > exact_cost_) continue;
    const double rank = turn % 2 == 0 ? deep_rank(member.candidate, member.stage, fit_weight)
                                      : wide_rank(member.candidate, member.stage, member.dominators);
    if (rank < least) {
      least = rank;
      chosen = &member;
    }
  }
  if (!chosen) return {};
  return Turn{chosen->candidate, chosen->stage++};
}

FittedFormulas Population::best(double effective_rows, int most) const {
  std::vector<double> merits;
  for (const Member& member : members_) merits.push_back(-member.candidate.score(effective_rows));
  FittedFormulas result;
  for (int m : top(merits, most)) {
    if (merits[m] > -kInfinity) result.push_back(members_[m].candidate);
  }
  return result;
}

}  // namespace termwise::laws
