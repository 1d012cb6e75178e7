#include "linalg/gram.hpp"

#include "linalg/ridge.hpp"

namespace termwise {
namespace {

constexpr Index kPartCells = 1 << 14;
constexpr Index kThreadedWork = 1 << 23;  // multiplications that pay for starting a thread

}  // namespace

Gram::Gram(const Design& data, Indices terms, const Indices& groups, const SelectorOptions& options, Source source)
    : design(data),
      pool(std::move(terms)),
      penalty(options.penalty),
      pointers_(design.columns(pool)),
      groups_(groups.empty() ? Indices(pool.size(), -1) : pick(groups, pool)),
      collinear_(options.max_correlation * data.sample.total),
      capacity_(options.memory_bytes / (11 * pool.size() + 256)),
      source_(std::move(source)),
      columns_(pool.size()) {}

void Gram::multiply(const Indices& terms, double* const* out, Monitor& monitor) const {
  if (count(terms) == size() && std::is_sorted(terms.begin(), terms.end())) return multiply_all(out, monitor);
  const Pointers wanted = pick(pointers_, terms);
  const int share = static_cast<int>(round_up(kPartCells / design.length() + 1, 12)),
            parts = (size() + share - 1) / share;
  // Passes go back and forth, so that each starts with what the last one left in the cache.
  const bool backward = passes_++ % 2 == 1;
  Monitor alone(&monitor);
  (design.length() * size() * count(terms) > kThreadedWork ? monitor : alone).parallel_for(parts, [&](int part) {
    const int first = (backward ? parts - 1 - part : part) * share;
    std::vector<double*> shifted(out, out + terms.size());
    for (double*& column : shifted) column += first;
    dots({pointers_.begin() + first, pointers_.begin() + std::min(size(), first + share)}, wanted, design.length(),
         shifted.data());
  });
}

void Gram::multiply_all(double* const* out, Monitor& monitor) const {
  constexpr int kWidth = 12;
  Monitor alone(&monitor);
  (design.length() * size() * size() > kThreadedWork ? monitor : alone)
      .parallel_for((size() + kWidth - 1) / kWidth, [&](int part) {
        const int first = part * kWidth, end = std::min(size(), first + kWidth);
        dots({pointers_.begin(), pointers_.begin() + end}, {pointers_.begin() + first, pointers_.begin() + end},
             design.length(), out + first);
        for (int i = 0; i < first; ++i) {
          for (int j = first; j < end; ++j) out[i][j] = out[j][i];
        }
      });
}

// One column at a time is bound by the memory's speed; all at once, by the processor's, at half the work.
void Gram::expect(double columns, Monitor& monitor) const {
  if (!source_ && size() < 4 * columns && static_cast<std::size_t>(size()) <= capacity_) fetch(iota(size()), monitor);
}

void Gram::set_mask(int term, GramColumn& column) const {
  column.mask = Bitset(size());
  const int group = groups_[term] >= 0 ? groups_[term] : std::numeric_limits<int>::min();
  for (int first = 0; first < size(); first += 64) {
    const double* values = column.values.data() + first;
    const int* groups = groups_.data() + first;
    std::uint64_t word = 0;
    for (std::uint64_t i = 0, end = std::min(64, size() - first); i < end; ++i) {
      word |= static_cast<std::uint64_t>((std::abs(values[i]) > collinear_) | (groups[i] == group)) << i;
    }
    column.mask.words[first / 64] = word;
  }
  column.mask.set(term);
}

std::vector<ColumnPtr> Gram::fetch(const Indices& terms, Monitor& monitor) const {
  std::vector<ColumnPtr> result;
  Indices missing;
  {
    const std::lock_guard lock(mutex_);
    result = pick(columns_, terms);
    for (int term : terms) {
      if (!columns_[term] && !contains(missing, term)) missing.push_back(term);
    }
    if (missing.empty()) return result;
  }
  std::vector<std::shared_ptr<GramColumn>> fresh;
  std::vector<double*> out;
  while (fresh.size() < missing.size()) {
    fresh.push_back(std::make_shared<GramColumn>());
    out.push_back((fresh.back()->values = Buffer(round_up(size(), kPanel))).data());
    std::fill(out.back() + size(), out.back() + round_up(size(), kPanel), 0.0);
  }
  source_ ? source_(missing, out.data(), monitor) : multiply(missing, out.data(), monitor);
  for (int m = 0; m < count(missing); ++m) set_mask(missing[m], *fresh[m]);

  const std::lock_guard lock(mutex_);
  for (int m = 0; m < count(missing); ++m) {
    if (!columns_[missing[m]]) columns_[missing[m]] = fresh[m], arrivals_.push_back(missing[m]);
  }
  for (int t = 0; t < count(terms); ++t) {
    if (!result[t]) result[t] = columns_[terms[t]];
  }
  for (; arrivals_.size() > capacity_; arrivals_.pop_front()) columns_[arrivals_.front()] = nullptr;
  return result;
}

Subset Gram::fit(Indices terms, Monitor& monitor) const {
  std::sort(terms.begin(), terms.end(), [&](int a, int b) { return pool[a] < pool[b]; });
  return fit_subset(design, pick(pool, terms), gram_block(terms, fetch(terms, monitor), design.sample.total), penalty);
}

Mat gram_block(const Indices& terms, const std::vector<ColumnPtr>& columns, double total) {
  Mat block(terms.size(), terms.size());
  if (!terms.empty()) block(terms.size() - 1, terms.size() - 1) = total;
  for (int a = 0; a < count(columns); ++a) {
    for (int b = a; b < count(terms); ++b) block(a, b) = block(b, a) = columns[a]->values[terms[b]];
  }
  return block;
}

Subset fit_subset(const Design& design, Indices indices, Mat gram, double penalty) {
  const Vec moments = design.moments(indices);
  const Vec weights = solve_ridge(std::move(gram), moments, penalty);
  return {std::move(indices),
          {weights.begin(), weights.end()},
          ridge_rss(design.target_squares, moments, weights, penalty)};
}

}  // namespace termwise
