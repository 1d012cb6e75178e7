#include "fit/rivals.hpp"

#include "fit/finishing.hpp"
#include "model/tuning.hpp"

namespace termwise {
namespace {

// A search sees only a few of the forms that fit, each of which stands for many like it. So probabilities fall with
// exp(-length / kTemperature), three times as slowly as the posterior's would.
constexpr double kTemperature = 6;
constexpr double kLeastWeight = 0.01;  // beside the chosen form; less is no rival
constexpr int kProbeRows = 16;
constexpr double kAgreement = 0.03;  // of the range: forms that stay so close beyond the data are no rivals
constexpr double kSameForm = 0.06;   // of that: forms so close are one in other words
constexpr double kDoubt = 0.1;       // the most probability that forms which part from a law may have

// The best form with one more degree of freedom, in each of several ways. A search drops those that do not pay, but the
// data may not rule them out: a round exponent is not known to be round.
Candidates relaxations(const Candidate& best) {
  const SearchSample& sample = best.regression->sample;
  const bool lacks_intercept = !best.regression->intercept && sample.problem.options.intercept;
  Candidates result;
  const auto add = [&](const RegressionPtr& regression, Terms terms) {
    if (const MaybeModel model = fit_model(*regression, std::move(terms)))
      result.emplace_back(regression, tuned(*regression, *model, kFinalSteps));
  };
  if (lacks_intercept) {
    const auto regression = std::make_shared<Regression>(sample, best.regression->objective);
    add(regression, remade(*regression, best.model.terms));
  }
  for (int t = 0; t < best.model.size(); ++t) {
    const Term& term = *best.model.terms[t];
    if (term.origin.is_given() || term.origin.has_lookup() || !sample.problem.allows("power")) continue;
    for (int f = 0; f < count(term.product); ++f) {
      Product product = term.product;
      Factor base = product[f];
      base.power = 1;
      if (base.free_power || base.function != Function::identity || sample.columns.evaluate(base).minCoeff() <= 0)
        continue;
      if (base.column >= 0 && !sample.features[base.column].is_continuous()) continue;
      product[f].free_power = true;
      Terms terms = best.model.terms;
      terms[t] = make_term(*best.regression, std::move(product));
      add(best.regression, std::move(terms));
    }
  }
  for (int column : sample.read_by(products_of(best.model.terms))) {
    if (!sample.features[column].is_continuous() || !sample.problem.allows("power")) continue;
    Terms terms = best.model.terms;
    terms.push_back(make_term(*best.regression, {column_factor(sample.shifted(column), 2)}));
    add(best.regression, std::move(terms));
  }
  return result;
}

// Whether a term that is hard to state gains less than that costs. The form is then a shorter one, with an accident of
// the search added.
bool has_idle_term(const Candidate& candidate) {
  const Vec strengths = term_strengths(*candidate.regression, candidate.model);
  for (int t = 0; t < candidate.model.size(); ++t) {
    const Term& term = *candidate.model.terms[t];
    if (!term.origin.is_given() && strengths[t] < term.structure + term.risk - kConstantCost) return true;
  }
  return false;
}

// Some of the sample's rows, and then the same with one column at a time moved beyond its range by up to half of that.
// A column keeps its sign, and time runs only forward.
Mat probe_rows(const SearchSample& sample, const Indices& columns) {
  Indices rows = iota(kProbeRows);
  for (int& row : rows) row %= sample.size();
  std::vector<Mat> blocks{sample.values(rows, Eigen::placeholders::all)};
  for (int column : columns) {
    const Interval range = sample.box[column];
    for (double side : {1, -1}) {
      const double end = side > 0 ? range.high : range.low, furthest = end + side * range.width() / 2;
      const bool is_barred = range.low * range.high >= 0 && furthest * (range.low + range.high) <= 0;
      if (!sample.features[column].is_continuous() || is_barred || (side < 0 && sample.leaf(column).info.is_time))
        continue;
      Mat& block = blocks.emplace_back(Mat(blocks[0]));
      const Vec shift = Vec::LinSpaced(kProbeRows, (end + furthest) / 2, furthest) - block.col(column);
      block.col(column) += shift;
      if (sample.shifted(column) != column) block.col(sample.shifted(column)) += shift;
    }
  }
  Mat all(kProbeRows * count(blocks), sample.values.cols());
  for (int b = 0; b < count(blocks); ++b) all.middleRows(b * kProbeRows, kProbeRows) = blocks[b];
  return all;
}

// In the block of probes where they differ most: the distance that all but two rows keep to, over the range of the
// target or of the first values, whichever is wider. Rows on which the first are undefined do not count.
double distance(const Arr& first, const Arr& second, double range) {
  double largest = 0;
  for (Index start = 0; start < first.size(); start += kProbeRows) {
    const Arr own = first.segment(start, kProbeRows), gaps = (own - second.segment(start, kProbeRows)).abs();
    const Arr defined = own.isFinite().select(own, 0);
    const Arr counted = own.isFinite().select(gaps.isFinite().select(gaps, kInfinity), 0);
    const double width = std::max(range, own.allFinite() ? defined.maxCoeff() - defined.minCoeff() : 0);
    largest = std::max(largest, counted[top(counted, kProbeRows)[2]] / width);
  }
  return largest;
}

}  // namespace

Belief weigh_rivals(const Candidate& best, Candidates candidates, const Draft& chosen) {
  const SearchSample& sample = best.regression->sample;
  const int size = best.model.size() + best.model.constants();
  candidates.erase(std::remove_if(candidates.begin(), candidates.end(), has_idle_term), candidates.end());
  if (!best.is_exact() && size <= kMostLawColumns && sample.problem.options.grow && !sample.problem.options.terms) {
    for (Candidate& relaxed : relaxations(best)) candidates.push_back(std::move(relaxed));
  }
  std::vector<double> weights;
  Form terms;
  for (const Candidate& candidate : candidates) {
    weights.push_back(std::exp(-std::max(advantage(best, candidate), 0.0) / kTemperature));
    for (const TermPtr& term : weights.back() > kLeastWeight ? candidate.model.terms : Terms{})
      terms.push_back(term->product);
  }
  const Mat probes = probe_rows(sample, sample.read_by(terms));
  const Columns columns(probes);
  const Arr ones = Arr::Ones(probes.rows()), rates = sample.targets.values / sample.targets.exposure;
  BlockCache blocks(columns, {ones, ones, ones});
  const auto values_of = [&](const Candidate& candidate) {
    const Draft draft(*candidate.regression, candidate.model, 0);
    return predict_draft(draft, draft.start, blocks(draft.terms));
  };
  const double range = rates.maxCoeff() - rates.minCoeff() + kTiny;
  // Forms need agree no more closely than a measurement would with them.
  const double noise = std::sqrt(best.squared_error * best.regression->average((rates - rates.mean()).square()));
  const double agreement = std::clamp(noise / range, kAgreement, 2 * kAgreement);

  Belief belief{{{chosen, 1, 0}}};
  std::vector<Arr> values{values_of(best)};
  double total = 1, agreeing = 1;
  bool shows_named = best.kind == Candidate::named;
  for (int c : top(weights, count(weights))) {
    if (!(weights[c] > kLeastWeight)) break;
    const Candidate& candidate = candidates[c];
    const Arr own = values_of(candidate);
    const int members = count(values);
    int rival = members;
    double nearest = kInfinity;
    for (int m = members - 1; m >= 0; --m) {
      const double gap = distance(values[m], own, range);
      nearest = std::min(nearest, gap);
      if (gap < agreement && belief.ensemble[m].rival == m) rival = m;
    }
    // A named curve that fits as well is shown, even where it agrees with a form before it.
    const bool is_shown =
        candidate.kind == Candidate::named && weights[c] > kDoubt && !std::exchange(shows_named, true);
    // Equal forms in other words count once.
    if (nearest < kSameForm * agreement) continue;
    total += weights[c];
    agreeing += (rival == 0) * weights[c];
    values.push_back(own);
    belief.ensemble.push_back(
        {finished(*candidate.regression, candidate.model, candidate.error), weights[c], is_shown ? members : rival});
  }
  for (Belief::Member& member : belief.ensemble) member.probability /= total;

  // Each constant must earn its place: a long form with much noise left is one of many that no search has seen.
  const bool is_close = size * best.error * std::exp(best.cost / best.regression->sample_size) < kDoubt;
  belief.is_law = size > 0 && !best.regression->objective.function().is_of_chance() &&
                  agreeing >= (1 - kDoubt) * total &&
                  (best.leaves_only_rounding() || (is_close && !best.is_misfit && !best.residual_tests().has_pattern));
  return belief;
}

}  // namespace termwise
