// After thousands of rank-one updates, the running state still equals a fresh solve.
#include "linalg/ridge.hpp"
#include "subsets/state.hpp"
#include "support.hpp"

using namespace termwise;

int main() {
  const Planted planted(90, 50, 1);
  Monitor monitor{Control{}};
  const Design design(planted.data.values, Sample(planted.data), monitor);
  const double tolerance = 1e-9 * design.target_squares;
  for (double penalty : {0.0, 0.3}) {
    const Gram gram(design, iota(50), {}, {penalty, 1.0});
    const auto fresh = [&](const Indices& terms) {
      return fit_subset(design, terms, gram_of(design.columns(terms), design.length()), penalty);
    };
    StatePool states(gram, 12);
    StatePool::Handle state = states.holding({0, 1}, monitor);
    std::mt19937 random(2);
    for (int step = 0; step < 6000; ++step) {
      const int kind = state->size() == 12 ? 1 + random() % 2 : state->size() == 1 ? 0 : random() % 3;
      const Move move{kind == 0 ? -1 : int(random() % state->size()), kind == 1 ? -1 : int(random() % 50)};
      if (contains(state->members(), move.term)) continue;
      const Subset expected = fresh(state->members_after(move));
      CHECK(std::abs(state->rss_after(move) - expected.rss) < tolerance);

      const StatePool::Handle next = states.take();
      next->assign(*state, move, move.term < 0 ? nullptr : gram.fetch({move.term}, monitor)[0]);
      state = next;
      CHECK(sorted(state->members()) == expected.indices);
      CHECK(std::abs(state->rss() - expected.rss) < tolerance);
      CHECK(std::abs(state->objective() - expected.rss - penalty * as_vector(expected.weights).squaredNorm()) <
            tolerance);
    }
  }
}
