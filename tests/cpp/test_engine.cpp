// The public interface, with no Python and no Eigen.
#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "support.hpp"
#include "termwise/termwise.hpp"

using namespace termwise;

namespace {

const std::vector<int> kPlanted{3, 7};

Control threads(int count) {
  Control control;
  control.threads = count;
  return control;
}

Folds thirds(int rows) {
  std::vector<std::vector<int>> blocks(3);
  for (int row = 0; row < rows; ++row) blocks[row % 3].push_back(row);
  return Folds::hold_out(blocks);
}

void searches_recover_the_planted_columns() {
  Planted planted(101, 75, 0.1);
  planted.data.weights.assign(101, 1.5), planted.data.weights[4] = 0;
  const std::vector<int> pool = engine().screen(planted.data, {10});
  CHECK(pool.size() == 10 && pool[0] == 7);
  for (Strategy strategy : {Strategy::classic, Strategy::thorough}) {
    SearchPlan plan;
    plan.selector.penalty = 0.01, plan.selector.memory_bytes = 1 << 13;
    plan.search.strategy = strategy, plan.search.max_terms = 6, plan.search.runners_up = 2;
    const SearchResult found = engine().search(planted.data, plan);
    CHECK(found.best.size() == 6 && found.best[1].indices == kPlanted);

    plan.pool_size = 75;
    const SearchedFolds one = engine().validate_search(planted.data, plan, thirds(101));
    CHECK(one.predictions == engine().validate_search(planted.data, plan, thirds(101), threads(3)).predictions);
    const auto fixed = engine().validate_forms(planted.data, {kPlanted, {1}}, thirds(101), 0.01, threads(2));
    for (int i = 0; i < 101; ++i) CHECK(std::abs(one.predictions[2][i] - fixed[0][i]) < 1e-9);
  }
}

void threads_share_a_selector_and_a_search() {
  const Planted planted(400, 1500, 0.1);
  const auto selector = engine().selector(planted.data);
  std::vector<int> pool(1500);
  std::iota(pool.begin(), pool.end(), 0);
  SearchOptions options;
  options.max_terms = 3;
  const auto work = [&] {
    CHECK(selector->search(pool, options, threads(2)).best[1].indices == kPlanted);
    CHECK(selector->evaluate(kPlanted).rss < selector->evaluate({1, 3}).rss);
  };
  std::thread other(work);
  work();
  other.join();
}

void evaluation_marks_what_is_undefined_and_counts_what_is_unusual() {
  const std::vector<double> divisors{1, 0, 4, -2};
  Factor reciprocal;
  reciprocal.column = 0;
  reciprocal.power = -1;
  std::vector<double> out(4);
  const EvaluationCounts counts =
      engine().evaluate({{reciprocal}}, Matrix::row_major(divisors.data(), 4, 1), out.data(), {{0, 3}});
  CHECK(counts.undefined == 1 && counts.unusual == 2);
  CHECK(out[0] == 1 && std::isnan(out[1]) && out[2] == 0.25 && out[3] == -0.5);
}

void bad_input_and_callbacks_raise() {
  Planted planted(30, 9, 1);
  CHECK(raises<std::out_of_range>([&] { engine().selector(planted.data)->evaluate({9}); }));
  CHECK(raises<std::invalid_argument>([&] { engine().selector(planted.data, {-1}); }));
  CHECK(raises<std::out_of_range>([&] { engine().validate_forms(planted.data, {{0}}, thirds(31), 0); }));
  Control stop = threads(2);
  stop.progress = [](int, int) { throw std::runtime_error("stop"); };
  CHECK(raises<std::runtime_error>([&] { engine().validate_search(planted.data, {}, thirds(30), stop); }));
  planted.values[5] = NAN;
  CHECK(raises<std::invalid_argument>([&] { engine().search(planted.data, {}); }));
}

}  // namespace

int main() {
  if (raises<std::invalid_argument>(engine)) return 77;  // this processor lacks the instruction set
  searches_recover_the_planted_columns();
  threads_share_a_selector_and_a_search();
  evaluation_marks_what_is_undefined_and_counts_what_is_unusual();
  bad_input_and_callbacks_raise();
}
