#include "laws/jury.hpp"

#include "laws/fitting.hpp"
#include "laws/snapping.hpp"
#include "laws/wording.hpp"
#include "model/cost.hpp"
#include "model/model.hpp"

namespace termwise::laws {
namespace {

constexpr int kJurySteps = 15;
constexpr double kOddPowerShare = 0.7;  // of a row's error, which an exponent takes up even once it is snapped
constexpr double kFewRowsThrift = 1.5;
constexpr int kRowsOfAWave = 10;  // some wave passes through any fewer
constexpr int kCoursePoints = 24;
constexpr int kPatternRows = 1000;
constexpr double kOtherLossCost = 6;  // in chi-square: the first loss is the plainer
// An exact law is stated under the loss that keeps its small values right, if they are so much smaller than the rest.
constexpr double kExactLossGap = 4;
constexpr double kMostOfTwoRows = 0.9;  // of a term's variance,
constexpr int kRowsOfABulk = 20;        // where there are so many
constexpr double kWidestRoots = 1e60;
// The rows vouch for a law between them, so the most that its risks may cost falls with their number, to a floor.
constexpr double kMostRiskTimesRows = 4000, kLeastRiskLimit = 12;
// A formula so much longer than one that itself leaves a slight error, and no closer than this, only fits the data's
// faults.
constexpr double kPadding = 1.8, kPaddingGain = 100;

// Whether a formula of one column goes on in one direction from the last tenth of the range, for half the range again.
bool keeps_its_course(const Subject& subject, const Formula& formula) {
  const Interval range = (1 / subject.unit_of(0)) * subject.sample().box[0];
  const Arr points = Arr::LinSpaced(kCoursePoints, range.high - 0.1 * range.width(), range.high + 0.5 * range.width());
  const Arr values = Columns({points.data()}, kCoursePoints).argument(formula);
  const Arr steps = values.tail(kCoursePoints - 1) - values.head(kCoursePoints - 1);
  return (steps >= 0).all() || (steps <= 0).all();
}

int count_odd_powers(const Formula& formula) {
  int powers = 0;
  for (const Addend& addend : formula.addends) {
    for_each_factor(addend.product, [&](const Factor& factor) {
      const double size = std::abs(factor.power);
      powers += !factor.free_power && size != 1 && size != 2 && size != 0.5;
    });
  }
  return powers;
}

// Whether so many rows can vouch for a formula that is not exact.
bool is_supported(const Formula& formula, int rows) {
  const bool waves = any_factor(formula.addends, [](const Factor& factor) { return is_wave(factor.function); });
  return termwise::has_rows_to_spare(rows, count_constants(formula) + count_odd_powers(formula)) &&
         (!waves || rows >= kRowsOfAWave);
}

// A constant can always be tuned to put a pole or a spike on a gross error.
bool lives_on_a_row(const TermPtr& term) {
  const Arr shares = term->unit.square();
  return term->constants > 0 && shares(top(shares, 2)).sum() > kMostOfTwoRows;
}

}  // namespace

bool obeys_masks(const Model& model, int terms) {
  std::vector<std::uint64_t> groups;
  for (int t = 0; t < terms; ++t) {
    const Term& term = *model.terms[t];
    if (!term.allowed || term.sign * model.weights[t] < 0 || contains(groups, term.group)) return false;
    if (term.group != 0) groups.push_back(term.group);
  }
  return model.is_exact() || model.weights.norm() < kPolicy.most_law_weight;
}

Jury::Court::Court(const Subject& subject, const Objective& objective, int rows, WorkMeter& work)
    : regression(subject.sample(), objective, Aim::law, work), view(subject, iota(rows), regression.weights) {
  const Arr own = subject.sample().targets.weights.head(rows);
  log_unit = -(own * (view.roots.head(rows).square() / own).max(1e-300).log()).sum() / own.sum();
}

Jury::Jury(const Subject& subject, const std::vector<Objective>& objectives, int most_rows) : subject_(subject) {
  const SearchSample& sample = subject.sample();
  const int rows = std::min(sample.size(), most_rows);
  for (const Objective& objective : objectives) {
    auto court = std::make_unique<Court>(subject, objective, rows, work_);
    // Sizes that span the whole range of numbers leave no weights to speak of.
    const Arr roots = court->view.roots.head(rows);
    const bool is_sound = std::isfinite(court->log_unit) && roots.maxCoeff() < kWidestRoots * roots.minCoeff();
    if (courts_.empty() || is_sound) courts_.push_back(std::move(court));
  }
  evidence_ = std::min(sample.observations * rows / sample.size(), kLaw.most_evidence);
}

void Jury::choose_court(const Formula& formula) {
  const int before = court_;
  double least = kInfinity;
  for (int c = 0; c < count(courts_) && count(courts_) > 1; ++c) {
    Workspace space{courts_[c]->view, evidence_};
    const double error = fitted(space, formula, kJurySteps).error;
    work_.add(space.work.spent());
    const double handicap = error < kLaw.rounding_error ? kExactLossGap : kOtherLossCost / evidence_;
    const double loss = std::log(std::max(error, kLaw.rounding_error)) + courts_[c]->log_unit + (c > 0) * handicap;
    if (loss < least) {
      least = loss;
      court_ = c;
    }
  }
  if (court_ == before) return;
  const std::vector<Formula> earlier = favourites();
  entries_.clear();
  heard_.clear();
  for (const Formula& other : earlier) enter(other);
}

void Jury::enter(Formula formula) {
  Workspace space{courts_[court_]->view, evidence_};
  if (balance_brackets(space.view, formula)) tidy(space.view, formula);
  const Candidate given = fitted(space, formula, kJurySteps);
  if (given.error < kInfinity) {
    record(snapped(space, given));
    // Weights that a bracket puts side by side may turn out equal.
    const Formula shorter = collected(space.view, given.formula, -kLaw.addend_cost);
    if (count(shorter.addends) < count(given.formula.addends))
      record(snapped(space, fitted(space, shorter, kJurySteps)));
    // Constants that were snapped on a few rows may differ from their simple values on many.
    if (given.error > kLaw.rounding_error && given.error < kPolicy.lawlike_error) {
      const Candidate loose = fitted(space, loosened(space.view, given.formula, false), kJurySteps);
      if (evidence_ * std::log(given.error / loose.error) > kLaw.constant_cost) record(snapped(space, loose));
    }
  }
  work_.add(space.work.spent());
}

void Jury::record(const Candidate& candidate) {
  const Court& court = *courts_[court_];
  if (candidate.formula.addends.empty() || !(candidate.error < kInfinity) ||
      !has_rows_to_spare(court.view, candidate.formula))
    return;
  if (candidate.error > kLaw.rounding_error && !is_supported(candidate.formula, court.view.size())) return;
  Entry entry{candidate, worded(court.view, candidate.formula), 0, 0};
  Terms terms;
  for (Product& product : entry.terms) {
    normalise(product);
    terms.push_back(make_term(court.regression, product));
    if (!terms.back() || !terms.back()->allowed) return;
    entry.risk += terms.back()->cost - statement_cost(court.regression, product);
  }
  entry.risk = std::min(entry.risk, std::max(kMostRiskTimesRows / evidence_, kLeastRiskLimit));
  if (subject_.is_short_curve && !keeps_its_course(subject_, candidate.formula)) entry.risk += kLaw.wiggle_cost;
  for (const Product& required : subject_.problem().required) {
    terms.push_back(make_term(court.regression, required));
    if (!fit_model(court.regression, terms)) terms.pop_back();
  }
  const MaybeModel model = fit_model(court.regression, std::move(terms));
  if (!model || !obeys_masks(*model, count(entry.terms))) return;
  if (!model->is_exact() && court.view.size() >= kRowsOfABulk &&
      std::any_of(model->terms.begin(), model->terms.end(), lives_on_a_row))
    return;
  entry.error = model->rss;
  entries_.push_back(std::move(entry));
}

double Jury::score_of(const Entry& entry, double evidence) const {
  const Formula& formula = entry.candidate.formula;
  const double rows = subject_.sample().observations;
  const double spare = std::max(rows - count_constants(formula) - kOddPowerShare * count_odd_powers(formula), 0.5);
  const double error = std::max(entry.candidate.error, kLaw.rounding_error) * rows / spare;
  const double risk = entry.error < kLaw.slight_error ? 0 : entry.risk;
  // Several columns offer more formulas than their costs count, and on a few rows one of them fits by luck.
  const double choices = count(subject_.columns) > 1 && rows < 2 * kLaw.few_rows ? kFewRowsThrift : 1;
  // A constant that has cost a row of evidence has paid for half of itself.
  const double refund = spare < evidence ? (rows - spare) * kLaw.constant_cost / 2 : 0;
  return std::min(evidence, spare) * std::log(error) + choices * entry.candidate.cost + risk - refund;
}

const Jury::Entry* Jury::leader(double evidence) const {
  const Entry* best = nullptr;
  for (const Entry& entry : entries_) {
    if (score_of(entry, evidence) < (best ? score_of(*best, evidence) : subject_.is_short_curve * kLaw.curve_credit))
      best = &entry;
  }
  return best;
}

const Jury::Entry* Jury::plainest() const {
  const Entry* best = nullptr;
  for (const Entry& entry : entries_) {
    if (!best || entry.candidate.faint_score() < best->candidate.faint_score()) best = &entry;
  }
  return best;
}

Verdict Jury::verdict_on(const Entry& entry) {
  const Court& court = *courts_[court_];
  Workspace space{court.view, evidence_};
  Formula formula = entry.candidate.formula;
  const Fitter fitter(space, formula);
  const int rows = entry.error < kPolicy.exact_error ? 0 : std::min(court.view.size(), kPatternRows);
  const Arr values = court.view.response - fitter.residual / court.view.roots;
  Indices columns = columns_of({formula});
  if (count(subject_.columns) <= count(columns) + 2) columns = subject_.columns;
  work_.add(space.work.spent() + rows * (count(columns) + 2) * (60 + 0.06 * rows));
  return {entry.candidate,
          entry.terms,
          court.regression.objective,
          entry.error,
          score_of(entry, evidence_),
          Remainder(subject_.sample(), columns, fitter.residual.head(rows), values.head(rows),
                    subject_.is_computed ? subject_.columns : Indices{})};
}

void Jury::follow_curve(const Entry& misfit) {
  std::vector<double> merits;
  for (const Entry& entry : entries_) merits.push_back(-score_of(entry, evidence_));
  for (int e : top(merits, count(merits))) {
    if (-merits[e] > score_of(misfit, evidence_) + 2 * kLaw.curve_credit) return;
    if (entries_[e].error > misfit.error / 2) continue;
    verdict_ = verdict_on(entries_[e]);
    if (!verdict_->remainder.has_pattern) return;
    verdict_ = verdict_on(misfit);
  }
}

void Jury::hear(const Candidates& candidates) {
  if (candidates.empty()) return;
  choose_court(candidates[0].formula);
  for (const Candidate& candidate : candidates) {
    const std::pair mark(structure_of(candidate.formula), candidate.error);
    if (contains(heard_, mark)) continue;
    heard_.push_back(mark);
    enter(candidate.formula);
  }
  const Entry* best = leader(evidence_);
  if (!best) return verdict_.reset();
  verdict_ = verdict_on(*best);
  const Remainder& remainder = verdict_->remainder;
  const bool is_slight = best->candidate.error < kLaw.slight_error;
  verdict_->is_slight = is_slight;
  if (verdict_->error < kLaw.rounding_error) return;
  const Entry* short_one = is_slight ? plainest() : nullptr;
  const bool is_padded = short_one && short_one->candidate.error < kLaw.slight_error &&
                         best->candidate.cost > kPadding * short_one->candidate.cost &&
                         short_one->candidate.error < kPaddingGain * best->candidate.error;
  if (!remainder.has_pattern && !is_padded && (!is_slight || remainder.is_bell_shaped || !subject_.is_computed)) return;
  verdict_->remainder.has_pattern = true;
  if (subject_.is_short_curve && !is_slight) return follow_curve(*best);
  // What is left is misfit, of which any further term removes a part, and so the rows are little evidence for one.
  const Entry* plainer = is_slight ? short_one : leader(std::min(evidence_, kLaw.search_evidence));
  if (!plainer || plainer == best) return;
  verdict_ = verdict_on(*plainer);
  verdict_->is_slight = is_slight;
  verdict_->remainder.has_pattern = true;
}

std::vector<Formula> Jury::favourites() const {
  std::vector<const Entry*> chosen;
  std::vector<Formula> formulas;
  for (double evidence = evidence_; evidence > 1; evidence /= 2) {
    const Entry* best = leader(evidence);
    if (!best || contains(chosen, best)) continue;
    chosen.push_back(best);
    formulas.push_back(best->candidate.formula);
  }
  return formulas;
}

}  // namespace termwise::laws
