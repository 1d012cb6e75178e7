#include "fit/ladder.hpp"

#include "fit/choice.hpp"
#include "growth/levels.hpp"
#include "model/rewriting.hpp"
#include "model/tuning.hpp"

namespace termwise {
namespace {

constexpr double kCautiousRounding = 0.01;  // of the usual, where that would break a mask

}  // namespace

Model polished(const Grower& grower, const Model& model) {
  const Regression& regression = grower.regression;
  const Archive& archive = grower.archive;
  const Model merged = with_fresh_lookups(regression, model, true);
  const Model given = factored(regression, archive.obeys_masks(merged) ? merged : model);
  const Model fitted = simplified(regression, tuned(regression, given, kPolicy.growth.final_steps));
  const auto merit = [&](const Model& version) {
    return score_of(regression, leave_one_out_error(regression, version), version.cost);
  };
  for (const Model* version : {&fitted, &given}) {
    if (version == &fitted && !fitted.is_exact() && merit(fitted) > merit(given)) continue;
    if (Model result = rounded(regression, *version); archive.obeys_masks(result)) return result;
  }
  const Model cautious = rounded(regression, given, kCautiousRounding);
  return archive.obeys_masks(cautious) ? cautious : model;
}

std::vector<Model> ladder_around(const Grower& grower, const Model& chosen, bool rounds) {
  const Regression& regression = grower.regression;
  const auto tidied = [&](const Model& model) {
    const Model simple = rounds && !grower.monitor.out_of_time() ? rounded(regression, model) : model;
    return grower.archive.obeys_masks(simple) ? simple : model;
  };
  std::vector<Model> ladder{chosen};
  for (int length = chosen.size() - 1; length >= count(grower.archive.required()); --length) {
    const Model* kept = grower.archive.at(length);
    const Model shorter = without_weakest_term(regression, ladder.back());
    const bool is_better = kept && kept->cost < ladder.back().cost && kept->rss < shorter.rss;
    ladder.push_back(is_better ? tidied(*kept) : shorter);
  }
  std::reverse(ladder.begin(), ladder.end());
  const int longest =
      std::min(chosen.size() + kPolicy.choice.further_lengths * !chosen.is_exact(), grower.archive.limit);
  for (int length = chosen.size() + 1; length <= longest; ++length) {
    if (grower.archive.at(length)) ladder.push_back(tidied(*grower.archive.at(length)));
  }
  return ladder;
}

}  // namespace termwise
