// After thousands of rank-one updates, the running state still equals a fresh solve, in either precision.
#include "linalg/gram.hpp"
#include "linalg/ridge.hpp"
#include "subsets/state.hpp"
#include "support.hpp"

using namespace termwise;

namespace {

constexpr int kTerms = 150;

// `precision` is a share of the target's sum of squares.
template <class Real>
void a_random_walk_stays_true(const GramColumns<Real>& gram, double penalty, double precision, Monitor& monitor) {
  const Design& design = gram.design;
  const double unit = design.target_squares / gram.target_squares;
  const auto close = [&](double scaled, double expected) {
    return std::abs(scaled * unit - expected) < precision * design.target_squares;
  };
  StatePool<Real> states(gram, 12);
  auto state = states.holding({0, 1}, monitor);
  std::mt19937 random(2);
  for (int step = 0; step < 6000; ++step) {
    const int kind = state->size() == 12 ? 1 + random() % 2 : state->size() == 1 ? 0 : random() % 3;
    const Move move{kind == 0 ? -1 : int(random() % state->size()), kind == 1 ? -1 : int(random() % kTerms)};
    if (contains(state->members(), move.term)) continue;
    const Indices terms = state->members_after(move);
    const Subset expected = fit_subset(design, terms, gram_of(design.columns(terms), design.length()), penalty);
    CHECK(close(state->rss_after(move), expected.rss));

    const auto next = states.take();
    next->assign(*state, move, move.term < 0 ? nullptr : gram.fetch({move.term}, monitor)[0]);
    state = next;
    CHECK(sorted(state->members()) == expected.indices);
    CHECK(close(state->rss(), expected.rss));
    CHECK(close(state->objective(), expected.rss + penalty * as_vector(expected.weights).squaredNorm()));
  }
}

void single_precision_keeps_within_its_bound(const Design& design, Monitor& monitor) {
  const Gram one_by_one(design, iota(kTerms), {}, {0.3, 0.5}), at_once(design, iota(kTerms), {}, {0.3, 0.5});
  const auto all = at_once.singles()->fetch(iota(kTerms), monitor);
  for (int term = 0; term < kTerms; ++term) {
    const auto single = one_by_one.singles()->fetch({term}, monitor)[0];
    const auto exact = one_by_one.doubles().fetch({term}, monitor)[0];
    CHECK(single->mask.words == exact->mask.words);
    for (int j = 0; j < kTerms; ++j) {
      CHECK(single->values()[j] == all[term]->values()[j] && single->values()[j] == all[j]->values()[term]);
      CHECK(std::abs(single->values()[j] - exact->values()[j] / design.sample.total) < at_once.singles()->error);
    }
  }
}

// Sizes on both sides of those at which the vector versions take over.
void factors_solve_their_system(const Design& design) {
  for (int size : {1, 7, 19, 20, 33, 64, 101}) {
    const Mat gram = gram_of(design.columns(iota(size)), design.length());
    const Vec moments = design.moments.head(size);
    Mat factor = gram, plain = gram;
    Vec scratch(size), weights = moments;
    const double least = factor_ldlt(factor.data(), size, scratch.data());
    CHECK(std::abs(least - factor_ldlt<double>(plain.data(), size, scratch.data())) < 1e-12);
    CHECK((factor - plain).norm() < 1e-12 * plain.norm());
    const Pointers columns = design.columns(iota(size));
    const Mat basis = orthonormal_basis(columns, design.length(), factor.data());
    CHECK(basis.transpose().lazyProduct(basis).isIdentity(1e-10));
    const Eigen::Map<const Vec> last(columns.back(), design.length());
    CHECK(std::abs(basis.transpose().lazyProduct(last).norm() - last.norm()) < 1e-10);
    solve_ldlt(factor.data(), size, size, weights.data());
    CHECK((gram.lazyProduct(weights) - moments).norm() < 1e-10 * moments.norm());
  }
}

}  // namespace

int main() {
  const Planted planted(211, kTerms, 1);
  Monitor monitor{Control{}};
  const Design design(planted.data.values, Sample(planted.data), monitor);
  const Gram plain(design, iota(kTerms), {}, {0, 1}), ridge(design, iota(kTerms), {}, {0.3, 1});
  CHECK(plain.singles() == nullptr && ridge.singles() != nullptr);
  a_random_walk_stays_true(plain.doubles(), 0, 1e-9, monitor);
  a_random_walk_stays_true(ridge.doubles(), 0.3, 1e-9, monitor);
  a_random_walk_stays_true(*ridge.singles(), 0.3, 1e-5, monitor);
  single_precision_keeps_within_its_bound(design, monitor);
  factors_solve_their_system(design);
}
