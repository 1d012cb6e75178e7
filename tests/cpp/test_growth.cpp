// The parts of growth, each against a plain way to get the same answer.
#include "bench.hpp"
#include "fit/choice.hpp"
#include "fit/validation.hpp"
#include "fit/verdict.hpp"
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
  const Verdict verdict(*bench.regression, model);
  for (int row : {0, 17, 99}) {
    Block block{{bench.sample->columns[0], bench.sample->columns[1]}, bench.sample->targets};
    block.targets.weights[row] = 0;
    CHECK(std::abs(fit_weights(block, {}, {}).predictor(block)[row] - verdict.predictions[row]) < 1e-9);
  }
}

void leaving_a_group_out_equals_a_refit_without_it() {
  const Bench bench(product_and_line, 1, 6);
  const Verdict verdict(*bench.regression, bench.fitted({kA, kB}));
  for (const Indices& rows : bench.regression->groups.members()) {
    Block block{{bench.sample->columns[0], bench.sample->columns[1]}, bench.sample->targets};
    block.targets.weights(rows).setZero();
    // The core keeps a thousandth of the rows' weight, which steadies a term that lives on one group.
    CHECK((fit_weights(block, {}, {}).predictor(block) - verdict.predictions)(rows).abs().maxCoeff() < 1e-2);
  }
  CHECK(bench.regression->groups.size() == 6);
}

void long_models_in_a_run_equal_those_fitted_alone() {
  const Bench bench(product_and_line, 1);
  Terms pool;
  std::mt19937 random(3);
  while (count(pool) < 60) {
    auto term = std::make_shared<Term>();
    term->unit = bench.regression->roots;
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
  Grower grower(*bench.regression, monitor);
  const Product both = times(kA, kB), idle{applied(Function::sin, 0.3, 2, kC)};
  for (const Form& form : {Form{kA}, Form{both}, Form{both, kA}, Form{both, kA, idle}}) grower.try_form(form);
  CHECK(key_of(choose_model(grower).terms) == key_of(bench.fitted({both, kA}).terms));
}

void a_term_that_may_be_undefined_in_the_box_is_no_approximation() {
  const Bench bench(product_and_line, 1);
  const Arr sums = bench.sample->columns[0] + bench.sample->columns[1];
  Factor root = applied(Function::identity, 0.01 - sums.minCoeff(), kNone, kA, 0.5);
  root.addends.push_back({1, kB});
  CHECK(!make_term(*bench.regression, {root})->allowed);
  root.offset = 0;
  CHECK(make_term(*bench.regression, {root})->allowed);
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
  long_models_in_a_run_equal_those_fitted_alone();
  tuning_finds_a_planted_rate();
  the_choice_takes_what_pays_and_nothing_more();
  a_term_that_may_be_undefined_in_the_box_is_no_approximation();
  each_loss_steps_along_its_own_gradient();
}
