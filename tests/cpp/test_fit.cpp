// A whole fit through the public interface, with every kind of column and loss, for the sanitizers to see.
#include <stdexcept>
#include <termwise/termwise.hpp>

#include "support.hpp"

namespace {

using namespace termwise;

// Two numbers, a column of six labels, and a number with gaps.
struct Mixed {
  explicit Mixed(int size) : rows(size) {
    for (int i = 0; i < rows; ++i) {
      for (double value : {uniform(1, 5), uniform(1, 5), double(i % 6), i % 7 == 0 ? NAN : uniform(0, 1)}) {
        cells.push_back(value);
      }
    }
    options.columns.resize(4);
    options.columns[2].levels = 6;
  }
  double uniform(double low, double high) { return low + (high - low) * (random() / 4294967296.0); }
  template <class Law>
  Observations observe(const Law& law) {
    target.clear();
    for (int i = 0; i < rows; ++i) target.push_back(law(cells[4 * i], cells[4 * i + 1], cells[4 * i + 2]));
    return {Matrix::row_major(cells.data(), rows, 4), target};
  }

  int rows;
  std::mt19937 random{3};
  std::vector<double> cells, target;
  FitOptions options;
};

void an_exact_law_predicts_exactly() {
  Mixed table(90);
  const Observations data = table.observe([](double a, double b, double) { return 2 + 3 * a / b; });
  const Fit fit = engine().fit(data, table.options);
  CHECK(fit.is_exact && fit.equation.terms.size() == 1 && fit.score.r2 > 1 - 1e-12);
  const Product& law = fit.equation.terms[0];
  CHECK(law.size() == 2 && law[0].column == 0 && law[0].power == 1 && law[1].column == 1 && law[1].power == -1);
  const std::vector<double> predicted = engine().predict(fit.equation, data.table);
  for (int i = 0; i < table.rows; ++i) CHECK(std::abs(predicted[i] - table.target[i]) < 1e-9);
  CHECK(std::abs(engine().refit(data, fit.equation).weights[0] - 3) < 1e-9);
}

void weights_groups_units_and_labels_on_any_threads() {
  Mixed table(150);
  Observations data = table.observe(
      [&](double a, double b, double level) { return a * b + 2 * std::fmod(level * level, 7) + table.uniform(-2, 2); });
  std::vector<double> weights;
  for (int i = 0; i < table.rows; ++i) {
    weights.push_back(i % 10 == 0 ? 0 : table.uniform(0.5, 2));
    table.options.row_groups.push_back(i / 5);
  }
  data.weights = weights;
  for (int j = 0; j < 4; ++j) table.options.columns[j].dimension = {double(j < 2)};
  table.options.target_dimension = {2};
  table.options.columns[0].monotone = 1;
  table.options.folds = 3;
  Control threads;
  threads.threads = 3;
  const Fit fit = engine().fit(data, table.options);
  CHECK(fit.score.r2 > 0.9 && fit.score.r2 > fit.linear.r2 && fit.curve.size() == fit.equations.size());
  CHECK(fit.score.predictions == engine().fit(data, table.options, {}, threads).score.predictions);
}

void outcomes_counts_and_a_slip_get_their_own_losses() {
  Mixed table(200);
  table.options.folds = 2;
  const Fit outcome = engine().fit(
      table.observe([&](double a, double, double) { return a + table.uniform(-2, 2) > 3; }), table.options);
  CHECK(outcome.loss == Loss::logistic && outcome.score.explained > 0.15);

  Observations counts =
      table.observe([&](double a, double b, double) { return std::floor(b * std::exp(a / 2) * table.uniform(0, 2)); });
  counts.exposure = counts.table.columns[1];
  const Fit rate = engine().fit(counts, table.options);
  CHECK(rate.loss == Loss::poisson && rate.score.explained > 0.1);

  const Observations slipped = table.observe([&](double a, double b, double) { return a + b + table.uniform(-1, 1); });
  table.target[11] *= 100;
  table.options.sample_rows = 100;
  CHECK(engine().fit(slipped, table.options).outliers == std::vector<int>{11});
}

void bad_input_is_refused() {
  Mixed table(30);
  const Observations data = table.observe([](double a, double, double) { return -a; });
  const auto is_refused = [&](const FitOptions& options) {
    return raises<std::logic_error>([&] { engine().fit(data, options); });
  };
  FitOptions options = table.options;
  options.loss = Loss::poisson;
  CHECK(is_refused(options));
  options = table.options;
  options.columns[2].levels = 3;
  CHECK(is_refused(options));
  options = table.options;
  options.include = {Product(1)};
  options.include[0][0].column = 9;
  CHECK(is_refused(options));
  table.cells[0] = INFINITY;
  CHECK(is_refused(table.options));
}

}  // namespace

int main() {
  if (raises<std::invalid_argument>(engine)) return 77;  // this processor lacks the instruction set
  an_exact_law_predicts_exactly();
  weights_groups_units_and_labels_on_any_threads();
  outcomes_counts_and_a_slip_get_their_own_losses();
  bad_input_is_refused();
}
