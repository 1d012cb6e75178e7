// Screens, searches and cross-validates 200 columns, of which three make the target.
#include <cmath>
#include <cstdio>
#include <random>
#include <termwise/termwise.hpp>

int main() {
  constexpr int kRows = 300, kColumns = 200, kFolds = 5;
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> values(kRows * kColumns);
  for (double& value : values) value = normal(random);

  termwise::Data data;
  data.values = termwise::Matrix::row_major(values.data(), kRows, kColumns);
  for (int i = 0; i < kRows; ++i) {
    data.target.push_back(3 * data.values(i, 10) - 2 * data.values(i, 20) + data.values(i, 30) + 0.5 * normal(random));
  }

  const termwise::Engine& engine = termwise::engine();
  std::printf("instruction set: %s\n", engine.instruction_set());

  termwise::SearchPlan plan;
  plan.pool_size = 50;
  plan.selector.penalty = 0.3;
  plan.search.max_terms = 5;
  const std::vector<int> pool = engine.screen(data, {plan.pool_size});
  const auto selector = engine.selector(data, plan.selector);
  for (const auto strategy : {termwise::Strategy::classic, termwise::Strategy::thorough}) {
    plan.search.strategy = strategy;
    const termwise::Subset three = selector->search(pool, plan.search).best[2];
    std::printf("%s: columns %d %d %d, rss %.1f\n", strategy == termwise::Strategy::classic ? "classic" : "thorough",
                three.indices[0], three.indices[1], three.indices[2], three.rss);
  }

  // Predictions come fold by fold, so with consecutive blocks they are in the order of the rows.
  std::vector<std::vector<int>> blocks(kFolds);
  for (int i = 0; i < kRows; ++i) blocks[i * kFolds / kRows].push_back(i);
  const termwise::SearchedFolds folds = engine.validate_search(data, plan, termwise::Folds::hold_out(blocks));
  for (int size = 0; size <= plan.search.max_terms; ++size) {
    double squares = 0;
    for (int i = 0; i < kRows; ++i) squares += std::pow(folds.predictions[size][i] - data.target[i], 2);
    std::printf("%d terms: out-of-fold RMSE %.3f\n", size, std::sqrt(squares / kRows));
  }
}
