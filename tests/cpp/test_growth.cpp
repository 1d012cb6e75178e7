// The parts of growth, each against a plain way to get the same answer.
#include "bench.hpp"
#include "fit/selection.hpp"
#include "model/draft.hpp"
#include "model/held_out.hpp"
#include "model/tuning.hpp"
#include "support.hpp"

namespace {

using namespace termwise;

double product_and_line(double a, double b) { return a * b + 2 * a; }

void the_best_priced_product_is_the_best_by_a_refit() {
  const Bench bench([](double a, double b) { return 3 * a / (b * b); }, 0.1);
  const Model model = bench.fitted({kA});
  Dictionary dictionary(*bench.regression);
  Atoms atoms;
  for (int column : {1, 2}) dictionary.append(column, kPlain, atoms);
  double by_refit = kInfinity, by_price = kInfinity;
  for (const Atom* atom : atoms) by_refit = std::min(by_refit, bench.fitted({times(kA, {atom->factor})}).rss);
  for (const Product& product : propose_products(*bench.regression, model, atoms, {}, 3, true)) {
    by_price = std::min(by_price, bench.fitted({product}).rss);
  }
  CHECK(by_price < by_refit + 1e-12 && by_refit < 0.01);
}

void leaving_a_row_out_equals_a_refit_without_it() {
  const Bench bench(product_and_line, 1);
  const Model model = bench.fitted({kA, kB});
  const Candidate candidate(bench.regression, model);
  for (int row : {0, 17, 99}) {
    Block block{{bench.sample->columns[0], bench.sample->columns[1]}, bench.sample->targets};
    block.targets.weights[row] = 0;
    CHECK(std::abs(fit_weights(block, {}, {}).predictor(block)[row] - candidate.predictions[row]) < 1e-9);
  }
}

void leaving_a_group_out_equals_a_refit_without_it() {
  const Bench bench(product_and_line, 1, 6);
  const Candidate candidate(bench.regression, bench.fitted({kA, kB}));
  for (const Indices& rows : bench.sample->groups.members) {
    Block block{{bench.sample->columns[0], bench.sample->columns[1]}, bench.sample->targets};
    block.targets.weights(rows).setZero();
    CHECK((fit_weights(block, {}, {}).predictor(block) - candidate.predictions)(rows).abs().maxCoeff() < 1e-3);
  }
  CHECK(bench.sample->groups.size() == 6);
}

void leaving_a_row_out_moves_the_inner_constants_too() {
  const Bench bench([](double a, double) { return 9 * std::exp(-0.7 * a); }, 0.05);
  const Regression& regression = *bench.regression;
  const Model model = tuned(regression, bench.fitted({{applied(Function::exp, kNone, -0.5, kA)}}), 30);
  const Arr held_out = predictor_of(regression, held_out_residual(regression, model, true));
  for (int row : {0, 17, 99}) {
    Indices others = iota(Bench::kRows);
    others.erase(others.begin() + bench.sample->rows[row]);
    const SearchSample rest(bench.problem, others);
    const Regression without(rest, {});
    const Draft draft(without, tuned(without, *fit_products(without, products_of(model.terms)), 30), 0);
    BlockCache blocks(bench.sample->columns, bench.sample->targets);
    CHECK(std::abs(draft.start.predictor(blocks(draft.terms))[row] - held_out[row]) < 1e-3);
  }
}

void digits_are_read_off_the_values() {
  const Arr cents = (Arr(3) << 12.25, 1043.5, 0.07).finished(), four = (Arr(3) << 1.234e-7, 5678, 0.9).finished();
  CHECK((Recording(cents).variance(Arr::Ones(1)) - 1e-4 / 12).abs()[0] < 1e-12);
  CHECK(std::abs(std::sqrt(12 * Recording(four).variance(Arr::Constant(1, 5000))[0]) - 1) < 1e-9);
  CHECK(roundest_between(1.6999e9, 1.7e9) == 1.7e9 && roundest_between(0.9793, 0.9811) == 0.98);
}

void long_models_in_a_run_equal_those_fitted_alone() {
  const Bench bench(product_and_line, 1);
  Terms pool;
  std::mt19937 random(3);
  while (count(pool) < 60) {
    auto term = std::make_shared<Term>();
    term->unit = bench.regression->sqrt_weights;
    for (double& value : term->unit) value *= random() % 100;
    bench.regression->centre(term->unit);
    term->unit.matrix().normalize();
    pool.push_back(term);
  }
  for (int step = 0; step < 100; ++step) {
    std::swap(pool[random() % 60], pool[random() % 60]);
    const Model model = *fit_model(*bench.regression, {pool.begin(), pool.begin() + 20 + step / 3});
    const Index length = bench.regression->length();
    CHECK(model.gram == gram_of(units_of(model.terms), length));
    const Arr leverages = bench.regression->recent.leverages(model.terms, model.factor, length);
    CHECK((leverages - model.basis().rowwise().squaredNorm().array()).abs().maxCoeff() < 1e-12);
  }
}

void tuning_finds_a_planted_rate() {
  const Bench bench([](double a, double b) { return b * std::exp(-0.7 * a); }, 0);
  const Model model =
      tuned(*bench.regression, bench.fitted({times(kB, {applied(Function::exp, kNone, -0.2, kA)})}), 30);
  CHECK(model.is_exact() && std::abs(model.terms[0]->product[1].addends[0].coefficient + 0.7) < 1e-7);
}

void the_choice_takes_what_pays_and_nothing_more() {
  const Bench bench(product_and_line, 3);
  Monitor monitor{Control{}};
  Selection selection(*bench.sample, monitor);
  const Product both = times(kA, kB), idle{applied(Function::sin, 0.3, 2, kC)};
  for (const Form& form : {Form{kA}, Form{both}, Form{both, kA}, Form{both, kA, idle}}) selection.add({{}, form, {}});
  CHECK(key_of(selection.best().model.terms) == key_of(bench.fitted({both, kA}).terms));
}

void a_term_that_may_be_undefined_in_the_box_is_a_risk() {
  const Bench bench(product_and_line, 1);
  const Arr sums = bench.sample->columns[0] + bench.sample->columns[1];
  Factor root = applied(Function::identity, 0.01 - sums.minCoeff(), kNone, kA, 0.5);
  root.addends.push_back({1, kB});
  CHECK(make_term(*bench.regression, {root})->risk > 2 * Bench::kRows * 0.8);
  root.offset = 0;
  CHECK(make_term(*bench.regression, {root})->risk < 10);
}

void each_loss_steps_along_its_own_gradient() {
  const Arr y = (Arr(4) << 0, 0.2, 0.7, 1).finished(), mean = (Arr(4) << 0.3, 0.6, 0.4, 0.9).finished();
  for (Loss loss : {Loss::squared, Loss::relative, Loss::robust, Loss::logistic, Loss::poisson}) {
    const LossFunction& function = loss_function(loss);
    const Arr slope = (function.deviance(y, mean + 1e-6, 0.1) - function.deviance(y, mean - 1e-6, 0.1)) / 2e-6;
    CHECK((slope + 2 * function.error(y, mean, 0.1) / function.variance(y, mean, 0.1)).abs().maxCoeff() < 1e-6);
    CHECK(function.deviance(y, y, 0.1).abs().maxCoeff() < 1e-12);
  }
}

}  // namespace

int main() {
  the_best_priced_product_is_the_best_by_a_refit();
  leaving_a_row_out_equals_a_refit_without_it();
  leaving_a_group_out_equals_a_refit_without_it();
  leaving_a_row_out_moves_the_inner_constants_too();
  digits_are_read_off_the_values();
  long_models_in_a_run_equal_those_fitted_alone();
  tuning_finds_a_planted_rate();
  the_choice_takes_what_pays_and_nothing_more();
  a_term_that_may_be_undefined_in_the_box_is_a_risk();
  each_loss_steps_along_its_own_gradient();
}
