// The parts of the search for laws, each against a plain way to get the same answer, or on a planted law.
#include "bench.hpp"
#include "laws/fitting.hpp"
#include "laws/moves.hpp"
#include "laws/population.hpp"
#include "laws/pursuit.hpp"
#include "laws/snapping.hpp"
#include "laws/subject.hpp"
#include "laws/wording.hpp"
#include "support.hpp"

namespace {

using namespace termwise;
using namespace termwise::laws;

struct LawBench : Bench {
  template <class Law>
  LawBench(const Law& law, double noise, Units units = Units::own)
      : Bench(law, noise),
        subject(subject_of(regression, units)),
        view(subject, iota(kRows), regression->weights),
        space{view, kSearchRowCredit} {}

  // With the weights solved, and no other constant moved.
  double error_of(Formula formula) { return Fitter(space, formula).error; }

  Subject subject;
  View view;
  Workspace space;
};

double decay(double a, double b) { return 3 * b * std::exp(-0.7 * a); }

// Random sums of two terms and an intercept, on whose rows nothing is undefined or extreme.
template <class Check>
void for_random_formulas(LawBench& bench, const Check& check) {
  RandomTerms random;
  for (int checked = 0; checked < 100;) {
    const Product first = random.product(2), second = random.product(1);
    const MaybeModel model = fit_products(*bench.regression, {first, second});
    const auto is_tame = [&](const TermPtr& term) {
      return term->spread > 1e-2 * std::abs(term->mean) && range_of(term->product, bench.sample->box).width() < 1e3;
    };
    if (!model || !std::all_of(model->terms.begin(), model->terms.end(), is_tame)) continue;
    check(sum_of({{}, first, second}), model->rss);
    ++checked;
  }
}

void solved_weights_equal_least_squares() {
  LawBench bench(decay, 1);
  for_random_formulas(
      bench, [&](const Formula& formula, double rss) { CHECK(std::abs(bench.error_of(formula) - rss) < 1e-8); });
}

void slopes_equal_finite_differences() {
  LawBench bench(decay, 1);
  for_random_formulas(bench, [&](Formula formula, double) {
    Trace trace(bench.space, formula);
    trace.evaluate();
    trace.differentiate(false);
    for (const Trace::Place& place : trace.places) {
      const double value = *place.value, step = 1e-6;
      const auto at = [&](double moved) -> Arr {
        *place.value = moved;
        return bench.view.columns.argument(formula) * bench.view.sqrt_weights;
      };
      const Arr above = at(value + step), difference = (above - at(value - step)) / (2 * step);
      *place.value = value;
      CHECK((trace.derivative(place) - difference).abs().maxCoeff() < 1e-4 * (1 + difference.abs().maxCoeff()));
    }
  });
}

void rewriting_keeps_the_error() {
  LawBench bench(decay, 1);
  for_random_formulas(bench, [&](Formula formula, double rss) {
    formula = fitted(bench.space, formula, 0).formula;
    if (formula.addends.empty()) return;  // the search refuses it
    for (const Formula& other : {formula, collected(bench.view, formula, 0), bracketed(bench.view, formula),
                                 loosened(bench.view, formula, true)}) {
      CHECK(bench.error_of(other) < rss + 1e-8);
    }
  });
}

void a_formula_in_standard_units_is_worded_in_the_tables_own() {
  LawBench bench(decay, 1, Units::standard);
  const Product wave{applied(Function::sin, kNone, kNone, times(kA, {column_factor(1, -1)}))};
  Factor least = applied(Function::minimum, kNone, kNone, kB);
  least.second = {column_factor(2, 2)};
  const Fitted found = fitted(bench.space, sum_of({{}, wave, {least}, {applied(Function::log, 1, kNone, kC)}}), 0);
  CHECK(std::abs(bench.fitted(worded(bench.view, found.formula)).rss - found.error) < 1e-6);
}

void tuning_and_snapping_find_a_planted_rate_and_exponent() {
  LawBench bench(decay, 0);
  const Product start{with_free_power(column_factor(1), 1.4), applied(Function::exp, kNone, -0.2, kA)};
  const Fitted found = snapped(bench.space, fitted(bench.space, sum_of({{}, start}), 30));
  const Product& term = found.formula.addends[0].product;
  CHECK(found.error < kRoundingError && !found.formula.free_offset && is_bare({term[0]}));
  CHECK(std::abs(term[1].addends[0].coefficient + 0.7) < 1e-9);
}

void a_pursuit_finds_a_planted_sum() {
  LawBench bench([](double a, double b) { return 2 * a / b - std::sin(a) + 0.5 * b * b; }, 0);
  const Vocabulary vocabulary(bench.space, false);
  Pursuit pursuit(bench.space, bench.view.response, bench.view.sqrt_weights);
  pursuit.offer(vocabulary.simple, {{}});
  pursuit.select(30);
  const SparseSum sum = pursuit.sums(3).front();
  CHECK(count(sum.terms) == 3 && bench.error_of(sum_of(sum.terms)) < kRoundingError);
}

void a_move_completes_a_formula_inside_its_function() {
  LawBench bench([](double a, double b) { return std::log(a + 0.2 * b * b); }, 0);
  const Vocabulary vocabulary(bench.space, false);
  double least = kInfinity;
  const Formula start = sum_of({{}, {applied(Function::log, kNone, kNone, kA)}});
  for (const Formula& trial : insertions(bench.space, start, {{&vocabulary.simple}, {}})) {
    least = std::min(least, fitted(bench.space, trial, 30).error);
  }
  CHECK(least < kRoundingError);
}

void formulas_with_equal_values_are_kept_once() {
  Population population;
  population.admit({sum_of({kA}), 0.5, 10});
  population.admit({sum_of({kB}), 0.5, 12});
  population.admit({sum_of({kA, kC}), 0.25, 20});
  CHECK(count(population.best(kSearchRowCredit, 5)) == 2 && population.least_error() == 0.25);
}

void misfit_has_a_pattern_and_noise_has_none() {
  const Bench bench(decay, 0.01);
  const auto has_pattern = [&](const Form& form) {
    const Model model = bench.fitted(form);
    const Arr values = predictor_of(*bench.regression, model.residual);
    return ResidualTests(*bench.sample, {0, 1}, model.residual, values).has_pattern;
  };
  CHECK(has_pattern({kA, kB}) && !has_pattern({times(kB, {applied(Function::exp, kNone, -0.7, kA)})}));
}

}  // namespace

int main() {
  solved_weights_equal_least_squares();
  slopes_equal_finite_differences();
  rewriting_keeps_the_error();
  a_formula_in_standard_units_is_worded_in_the_tables_own();
  tuning_and_snapping_find_a_planted_rate_and_exponent();
  a_pursuit_finds_a_planted_sum();
  a_move_completes_a_formula_inside_its_function();
  formulas_with_equal_values_are_kept_once();
  misfit_has_a_pattern_and_noise_has_none();
}
