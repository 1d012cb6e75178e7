// Fits an equation to noisy measurements, predicts with it, and searches the same columns as a fixed library.
#include <cstdio>
#include <random>
#include <termwise/termwise.hpp>
#include <termwise/text.hpp>

int main() {
  constexpr int kRows = 300, kColumns = 3;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(1, 5);
  std::normal_distribution<double> noise(0, 0.05);
  std::vector<double> values(kRows * kColumns), target;
  for (double& value : values) value = uniform(random);
  const auto matrix = termwise::Matrix::row_major(values.data(), kRows, kColumns);
  for (int i = 0; i < kRows; ++i) target.push_back(2 + 3 * matrix(i, 0) / matrix(i, 1) + noise(random));

  const termwise::Engine& engine = termwise::engine();
  std::printf("instruction set: %s\n", engine.instruction_set());

  const termwise::Fit fit = engine.fit({matrix, target});
  const termwise::Equation& equation = fit.equation;
  const termwise::Names names{{"power", "current", "temperature"}, "voltage"};
  std::puts(termwise::to_text(equation, names, 4).c_str());
  std::printf("cross-validated R2 %.4f (a linear model: %.4f)\n", fit.score.r2, fit.linear.r2);
  for (std::size_t at = 0; at < fit.equations.size(); ++at) {
    std::printf("  with %zu terms: %.4f\n", fit.equations[at].terms.size(), fit.curve[at].r2);
  }

  const double row[kColumns] = {4, 2, 1};
  std::printf("prediction: %.1f\n", engine.predict(equation, termwise::Matrix::row_major(row, 1, kColumns))[0]);

  termwise::SearchPlan plan;
  plan.search.max_terms = 2;
  const termwise::Subset pair = engine.search({matrix, target, {}, {}}, plan).best.back();
  std::printf("best two plain columns: %d and %d\n", pair.indices[0], pair.indices[1]);
}
