#include "linalg/gram.hpp"

#include "linalg/ridge.hpp"

namespace termwise {
namespace {

constexpr Index kPartCells = 1 << 14;
// No pivot is less than the penalty, so a penalty this many times the worst rounding error keeps every one sound.
constexpr double kPenaltyOverError = 16;
constexpr int kLeastSinglePool = 128;   // a smaller pool does not repay the copy and the second fit
constexpr int kMostTermsAtOnce = 1024;  // bounds the Gram matrix of `fit_directly`

}  // namespace

Gram::Gram(const Design& data, Indices terms, const Indices& groups, const SelectorOptions& options, Source source)
    : design(data),
      pool(std::move(terms)),
      penalty(options.penalty),
      pointers_(design.columns(pool)),
      has_source_(source != nullptr) {
  SelectorOptions share = options;
  if (!has_source_ && size() >= kLeastSinglePool &&
      penalty >= kPenaltyOverError * SinglePanels::error(design.length()) * design.sample.total) {
    share.memory_bytes = options.memory_bytes / 3;
    singles_.emplace(design, pool, groups, share, [this](const Indices& wanted, float* const* out, Monitor& monitor) {
      count(wanted) == size() ? panels().multiply_all(out, monitor) : panels().multiply(wanted, out, monitor);
    });
    share.memory_bytes *= 2;
  }
  if (!has_source_) {
    source = [this](const Indices& wanted, double* const* out, Monitor& monitor) {
      count(wanted) == size() ? multiply_all(out, monitor) : multiply(wanted, out, monitor);
    };
  }
  doubles_.emplace(design, pool, groups, share, std::move(source));
}

const SinglePanels& Gram::panels() const {
  const std::lock_guard lock(panels_mutex_);
  if (!panels_) panels_.emplace(pointers_, design.length(), 1 / std::sqrt(design.sample.total));
  return *panels_;
}

void Gram::multiply(const Indices& terms, double* const* out, Monitor& monitor) const {
  const Pointers wanted = pick(pointers_, terms);
  const int share = static_cast<int>(round_up(kPartCells / design.length() + 1, 12)),
            parts = (size() + share - 1) / share;
  // Passes go back and forth, so that each starts with what the last one left in the cache.
  const bool backward = passes_++ % 2 == 1;
  monitor.share_out(parts, design.length() * size() * count(terms), [&](int part) {
    const int first = (backward ? parts - 1 - part : part) * share;
    std::vector<double*> shifted(out, out + terms.size());
    for (double*& column : shifted) column += first;
    dots({pointers_.begin() + first, pointers_.begin() + std::min(size(), first + share)}, wanted, design.length(),
         shifted.data());
  });
}

void Gram::multiply_all(double* const* out, Monitor& monitor) const {
  constexpr int kWidth = 24;
  monitor.share_out((size() + kWidth - 1) / kWidth, design.length() * size() * size() / 2, [&](int part) {
    const int first = part * kWidth, end = std::min(size(), first + kWidth);
    const Pointers strip(pointers_.begin() + first, pointers_.begin() + end);
    dots({pointers_.begin(), pointers_.begin() + first}, strip, design.length(), out + first);
    const Mat square = gram_of(strip, design.length());
    for (int j = first; j < end; ++j) std::copy_n(&square(0, j - first), end - first, out[j] + first);
    for (int i = 0; i < first; ++i) {
      for (int j = first; j < end; ++j) out[i][j] = out[j][i];
    }
  });
}

Indices Gram::in_design_order(Indices terms) const {
  std::sort(terms.begin(), terms.end(), [&](int a, int b) { return pool[a] < pool[b]; });
  return terms;
}

Subset Gram::fit(Indices terms, Monitor& monitor) const {
  terms = in_design_order(std::move(terms));
  return fit_subset(design, pick(pool, terms), doubles().block(terms, doubles().fetch(terms, monitor)), penalty);
}

std::vector<Subset> Gram::fit_directly(const std::vector<Indices>& subsets, Monitor& monitor) const {
  std::vector<Subset> fits;
  while (count(fits) < count(subsets)) {
    monitor.check();
    Indices used, place(pool.size(), -1);
    int end = count(fits);
    for (; end < count(subsets) && count(used) < kMostTermsAtOnce; ++end) {
      for (int term : subsets[end]) {
        if (place[term] >= 0) continue;
        place[term] = count(used);
        used.push_back(term);
      }
    }
    const Mat products = gram_of(pick(pointers_, used), design.length());
    while (count(fits) < end) {
      const Indices terms = in_design_order(subsets[fits.size()]), places = pick(place, terms);
      fits.push_back(fit_subset(design, pick(pool, terms), products(places, places), penalty));
    }
  }
  return fits;
}

Subset fit_subset(const Design& design, Indices indices, Mat gram, double penalty) {
  const Vec moments = design.moments(indices);
  const Vec weights = solve_ridge(std::move(gram), moments, penalty);
  return {std::move(indices),
          {weights.begin(), weights.end()},
          ridge_rss(design.target_squares, moments, weights, penalty)};
}

}  // namespace termwise
