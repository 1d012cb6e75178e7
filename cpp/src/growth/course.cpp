#include "growth/course.hpp"

#include "growth/predictor.hpp"

namespace termwise {
namespace {

// The first vocabulary that holds the form.
Vocabulary vocabulary_of(const Form& form) {
  Vocabulary needed = kPlain;
  for (const Product& product : form) {
    for_each_factor(product, [&](const Factor& factor) {
      const bool deep = count(factor.addends) > 1 || factor.function == Function::tanh ||
                        (factor.column < 0 && count(factor.addends[0].product) > 1);
      needed = std::max(needed, is_wave(factor.function) ? kPeriodic : deep ? kDeep : kPlain);
    });
  }
  return needed;
}

// `outdone` says that a law elsewhere leaves little hope for this grower.
Ladder grow_stage(Grower& grower, Vocabulary vocabulary, const Lead& lead, std::vector<Form> seeds, bool outdone) {
  for (const Form& form : lead.forms) {
    if (vocabulary_of(form) == vocabulary) seeds.push_back(form);
  }
  const bool awaited = lead.error < kLawError && vocabulary_of(lead.forms.back()) > vocabulary;
  return grower.grow(vocabulary, seeds, outdone || awaited ? 0.1 : 1);
}

bool is_skewed(const Frame& frame) { return (frame.target.cube() / frame.roots.max(1e-150)).sum() > 0.75; }

}  // namespace

Lead Course::look(Transform transform) const {
  Grower scout(data_, rows_, options_, transform, Scope::laws, true, monitor_);
  if (!scout.look_for_law()) return {transform, {}};
  const Model& best = scout.best();
  Lead lead{transform, {}, original_error(scout.frame(), best)};
  lead.score = score_of(scout.frame(), lead.error, best.cost + transform_cost(transform));
  for (const Terms& terms : scout.ladder().forms) lead.forms.push_back(products_of(terms));
  for (const TermPtr& term : best.terms) {
    for (const Factor& factor : term->product) {
      lead.nested = lead.nested || factor.function == Function::exp ||
                    (factor.column < 0 && factor.function == Function::identity && factor.power != 1);
    }
  }
  // Near a pole on other rows, the law will be refused, and must not keep a transform from stating it.
  if (lead.nested && lead.error < kLawError) {
    const Columns all(data_.values, rows_, options_.guard_points);
    bool tame = true;
    for (const TermPtr& term : best.terms) all.evaluate(term->product, &tame);
    if (!tame) lead.score = kInfinity;
  }
  return lead;
}

Lead Course::best_transformed(const Lead& plain) const {
  Lead winner;
  // A lone power law is the same law under any power of the target.
  const bool lone =
      count(plain.forms) == 2 && count(plain.forms[1]) == 1 && vocabulary_of(plain.forms[1]) != kDeep && !plain.nested;
  if (plain.error > 1.5 * kLawError || (plain.error < kExact && !plain.nested) || (lone && plain.error < kLawError))
    return winner;
  for (int t = 1; t < count(options_.transforms) && winner.error > kExact && !monitor_.out_of_time(); ++t) {
    Lead lead = look(options_.transforms[t]);
    if (lead.score < std::min(winner.score, plain.score)) winner = std::move(lead);
  }
  return winner;
}

// Under a transform, only a law is worth the richer vocabularies.
Ladder Course::grow_transformed(Grower& grower, const Lead& lead, const std::vector<Form>& seeds) const {
  grow_stage(grower, kLinear, lead, {}, false);
  const Ladder plain = grow_stage(grower, kPlain, lead, seeds, false);
  if (std::min(grower.best().rss, lead.error) > kLawlikeError) return plain;
  const Ladder deep = grow_stage(grower, kDeep, lead, {}, false);
  const bool periodic = !lead.forms.empty() && vocabulary_of(lead.forms.back()) == kPeriodic;
  return periodic ? grow_stage(grower, kPeriodic, lead, {}, false) : deep;
}

void Course::run_all(const Record& record) {
  const Lead plain = options_.vocabularies > 1 ? look(options_.transforms[0]) : Lead{};
  const Lead rival = options_.vocabularies > kTransformed ? best_transformed(plain) : Lead{};
  const bool outdone = rival.error < std::min(kLawError, plain.error / 100);
  Grower grower(data_, rows_, options_, options_.transforms[0], Scope::all, plain.error < kLawError, monitor_);
  std::vector<Ladder> ladders;
  for (Vocabulary vocabulary : {kLinear, kPlain, kDeep, kPeriodic}) {
    record(grower.frame(), ladders.emplace_back(grow_stage(grower, vocabulary, plain, {}, outdone)));
    if (count(ladders) == options_.vocabularies) return;
  }
  const bool logarithm = options_.transforms[0] == Transform::identity &&
                         contains(options_.transforms, Transform::log) && is_skewed(grower.frame()) &&
                         grower.best().rss > kLawError;
  if (rival.forms.empty() && !logarithm) {
    return record(grower.frame(), ladders[grower.is_lawlike() ? kPeriodic : kPlain]);
  }
  const Lead lead = rival.forms.empty() ? Lead{Transform::log, {}} : rival;
  Grower transformed(data_, rows_, options_, lead.transform, Scope::all, lead.error < kLawError, monitor_);
  record(transformed.frame(), grow_transformed(transformed, lead, {}));
}

void Course::run_one(Vocabulary vocabulary, const std::vector<Form>& seeds, const Record& record) {
  const Transform transform = options_.transforms[0];
  const Lead lead = vocabulary > kLinear ? look(transform) : Lead{};
  Grower grower(data_, rows_, options_, transform, Scope::all, lead.error < kLawError, monitor_);
  Ladder ladder;
  if (vocabulary == kTransformed && transform != Transform::identity) {
    ladder = grow_transformed(grower, lead, seeds);
  } else {
    for (Vocabulary stage : {kLinear, kPlain, kDeep, kPeriodic}) {
      const bool last = stage == vocabulary || stage == kPeriodic;
      ladder = grow_stage(grower, stage, lead, last ? seeds : std::vector<Form>{}, false);
      if (last) break;
    }
  }
  for (Terms& terms : ladder.forms) {
    monitor_.check();
    if (vocabulary > kLinear) terms = grower.polished(terms);
  }
  record(grower.frame(), ladder);
}

}  // namespace termwise
