#include "laws/subject.hpp"

#include "growth/relevance.hpp"
#include "laws/seeds.hpp"
#include "model/linearisation.hpp"
#include "model/tuning.hpp"

namespace termwise::laws {
namespace {

constexpr double kDecades = 30;  // between the first and ninth tenths of the sizes; normal values have 13

// Where there are too many columns, they are taken in turn by their relation to the target and by their exponents in
// a power law, since a product or a long tail hides each column from the former.
Indices chosen_columns(const Subject& subject, Indices columns) {
  if (count(subject.columns) <= kMostLawColumns) return subject.columns;
  const View view(subject, draw_view_rows(subject.sample(), kPilotRows, 0), subject.regression->weights);
  Workspace space{view, kSearchRowCredit};
  std::vector<double> effects(count(subject.columns));
  const PowerLaw law(space);
  for (int j = 0; j < count(effects); ++j) {
    const Arr logarithms = view.logarithms[subject.columns[j]].head(view.size());
    effects[j] = std::pow(law.exponents[j], 2) * (logarithms - logarithms.mean()).square().sum();
  }
  const Indices by_exponent = pick(subject.columns, top(effects, count(effects)));
  // Those of a close power law all come first.
  for (int rank = 0; law.error < kNearLawError && rank < count(effects); ++rank) {
    const int j = top(effects, rank + 1).back();
    if (effects[j] > kThreeErrors * law.variance && !contains(columns, subject.columns[j]))
      columns.push_back(subject.columns[j]);
  }
  for (int rank = 0; count(columns) < kMostLawColumns; ++rank) {
    for (int column : {by_exponent[rank], subject.columns[rank]}) {
      if (!contains(columns, column)) columns.push_back(column);
    }
  }
  columns.resize(kMostLawColumns);
  return columns;
}

}  // namespace

Subject subject_of(RegressionPtr shared, Units units, const Proposal& given, const Indices& preferred) {
  const Regression& regression = *shared;
  const SearchSample& sample = regression.sample;
  const Problem& problem = regression.problem;
  const Targets& targets = sample.targets;
  Subject subject{std::move(shared), {}, units, targets.values / targets.exposure, {}, {}};
  if (regression.objective.function().is_of_chance()) {
    subject.response = subject.in_units(predictor_of(regression, Arr::Zero(regression.length())), 1);
  } else {
    const double size = (subject.response * targets.weights.sqrt()).matrix().stableNorm();
    subject.response = transformed(regression.objective.transform, subject.in_units(subject.response, size));
  }
  subject.is_restricted = !problem.dimensions.empty();
  for (const std::string& family : FitOptions{}.operators) subject.is_restricted |= !problem.allows(family.c_str());

  Terms terms;
  for (int t = 0; t < count(given.terms); ++t) terms.push_back(make_term(regression, given.terms[t], given.origins[t]));
  MaybeModel start = terms.empty() ? MaybeModel{} : fit_model(regression, terms);
  if (!start) start = tuned(regression, *fit_model(regression, required_terms(regression)), 2 * kFinalSteps);
  for (const TermPtr& term : start->terms) {
    subject.given.terms.push_back(term->product);
    subject.given.origins.push_back(term->origin);
    subject.tangents.push_back(regression.columns.evaluate(term->product));
    regression.columns.differentiate(term->product, Arr::Ones(regression.length()), subject.tangents);
  }
  for (Arr& tangent : subject.tangents) tangent = tangent.isFinite().select(tangent, 0);
  const auto is_number = [&](int j) { return is_read(sample, j); };
  subject.columns =
      leading_columns(regression, *start, std::min(kMostConstants, sample.size() / 2 + kMostLawColumns), is_number);
  subject.columns = chosen_columns(subject, preferred);
  // The settings are checked on several threads, which must find these memoised.
  for (int column : subject.is_restricted ? subject.columns : Indices{})
    sample.order(column), sample.order(sample.shifted(column));
  return units == Units::standard ? with_origins(std::move(subject)) : subject;
}

Subject with_origins(Subject subject) {
  for (int& column : subject.columns) column = subject.sample().shifted(column);
  return subject;
}

Indices draw_view_rows(const SearchSample& sample, int most, int draw) {
  Indices rows = iota(std::min(most, sample.size()));
  for (int& row : rows) row = static_cast<int>((row + std::int64_t{draw} * most) % sample.size());
  return rows;
}

bool spans_decades(const Subject& subject) {
  const Index rows = std::min<Index>(subject.sample().size(), kNoisyRows);
  const Arr sizes = subject.response.head(rows).abs(), counted = (sizes > 0).cast<double>();
  return counted.sum() > 0 &&
         weighted_quantile(sizes, counted, 0.9) > kDecades * weighted_quantile(sizes, counted, 0.1);
}

Arr levelling_weights(const Subject& subject, const Indices& rows) {
  Arr weights = subject.sample().targets.weights;
  const View view(subject, rows, weights);
  Workspace space{view, kSearchRowCredit};
  const Arr sizes = PowerLaw(space).sizes.head(view.size()), y = view.response.head(view.size()).abs();
  // The power law says how large the target is around a row, even where it crosses zero.
  const Arr scales = (y.square() + sizes.square()).sqrt();
  weights(rows) *= (weighted_median(scales, Arr::Ones(view.size())) / scales).min(1 / kNegligible).square();
  return weights;
}

}  // namespace termwise::laws
