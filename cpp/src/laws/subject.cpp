#include "laws/subject.hpp"

#include "growth/relevance.hpp"
#include "laws/noise.hpp"
#include "laws/seeds.hpp"
#include "model/tuning.hpp"

namespace termwise::laws {
namespace {

constexpr int kScreenedColumns = 40, kScreeningRows = 256;
constexpr double kDecades = 30;       // between the first and ninth tenths of the sizes; normal values have 13
constexpr double kSmoothCurve = 0.2;  // noise leaves neighbours so alike about one time in six
constexpr double kTellingPower = 0.25;

// Where there are too many columns, those of a power law come first, since a product hides each of its factors.
Indices chosen_columns(const Subject& subject) {
  if (count(subject.columns) <= kLaw.most_columns) return subject.columns;
  const View view(subject, draw_view_rows(subject.sample(), kScreeningRows, 0), subject.regression.weights);
  Workspace space{view, kLaw.search_evidence};
  Indices columns;
  if (const PowerLaw law(space); law.error < 0.2 && 3 * count(subject.columns) < view.size()) {
    for (const Factor& factor : law.free) {
      if (factor.column >= 0 && std::abs(factor.power) > kTellingPower) columns.push_back(factor.column);
    }
  }
  for (int column : subject.columns) {
    if (!contains(columns, column)) columns.push_back(column);
  }
  columns.resize(kLaw.most_columns);
  return columns;
}

}  // namespace

Subject subject_of(const Regression& regression, Units units) {
  const Problem& problem = regression.problem;
  const Targets& targets = regression.sample.targets;
  Subject subject{regression, {}, units, targets.values / targets.exposure, {}};
  const double size = (subject.response * targets.weights.sqrt()).matrix().stableNorm();
  subject.response = transformed(regression.objective.transform, subject.in_units(subject.response, size));
  subject.is_computed = looks_computed(targets.values.head(regression.sample.size()));
  subject.is_restricted = !problem.dimensions.empty();
  for (const std::string& family : FitOptions{}.operators) subject.is_restricted |= !problem.allows(family.c_str());

  Terms required;
  for (int r = 0; r < count(problem.required); ++r) {
    Origin origin;
    origin.required = r;
    required.push_back(make_term(regression, problem.required[r], origin));
    if (!fit_model(regression, required)) required.pop_back();
  }
  const Model start = tuned(regression, *fit_model(regression, required), 50);
  for (const TermPtr& term : start.terms) subject.given.push_back(regression.columns.evaluate(term->product));
  const auto is_number = [&](int j) { return is_read(regression.sample, j); };
  subject.columns = leading_columns(regression, start, kScreenedColumns, is_number);
  subject.columns = chosen_columns(subject);
  const SearchSample& sample = regression.sample;
  if (sample.columns.size() == 1 && sample.size() < kLaw.few_rows && start.size() == 0) {
    const Arr target = regression.target.head(sample.size());
    const Remainder unexplained(sample, subject.columns, target, target);
    subject.is_short_curve = unexplained.has_pattern || unexplained.smoothness > kSmoothCurve;
  }
  return subject;
}

Indices draw_view_rows(const SearchSample& sample, int most, int draw) {
  Indices rows = iota(std::min(most, sample.size()));
  for (int& row : rows) row = static_cast<int>((row + std::int64_t{draw} * most) % sample.size());
  return rows;
}

bool spans_decades(const Subject& subject) {
  const Index rows = std::min<Index>(subject.sample().size(), kScreeningRows);
  const Arr sizes = subject.response.head(rows).abs(), counted = (sizes > 0).cast<double>();
  return counted.sum() > 0 &&
         weighted_quantile(sizes, counted, 0.9) > kDecades * weighted_quantile(sizes, counted, 0.1);
}

Arr levelling_weights(const Subject& subject, const Indices& rows) {
  Arr weights = subject.sample().targets.weights;
  const View view(subject, rows, weights);
  Workspace space{view, kLaw.search_evidence};
  const Arr sizes = PowerLaw(space).sizes.head(view.size()), y = view.response.head(view.size()).abs();
  // The power law says how large the target is around a row, even where it crosses zero.
  const Arr scales = (y.square() + sizes.square()).sqrt();
  weights(rows) *= (weighted_quantile(scales, Arr::Ones(view.size()), 0.5) / scales).min(1e12).square();
  return weights;
}

}  // namespace termwise::laws
