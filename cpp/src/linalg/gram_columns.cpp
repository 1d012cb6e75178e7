#include "linalg/gram_columns.hpp"

namespace termwise {
namespace {

Indices rings_of(const Indices& groups) {
  Indices next = iota(count(groups));
  std::vector<std::pair<int, int>> grouped;
  for (int j = 0; j < count(groups); ++j) {
    if (groups[j] >= 0) grouped.emplace_back(groups[j], j);
  }
  std::sort(grouped.begin(), grouped.end());
  for (int at = 1; at < count(grouped); ++at) {
    if (grouped[at].first == grouped[at - 1].first) std::swap(next[grouped[at].second], next[grouped[at - 1].second]);
  }
  return next;
}

}  // namespace

template <class Real>
GramColumns<Real>::GramColumns(const Design& data, Indices terms, const Indices& groups, const SelectorOptions& options,
                               Source source)
    : design(data),
      pool(std::move(terms)),
      total(std::is_same_v<Real, float> ? 1 : data.sample.total),
      error(std::is_same_v<Real, float> ? SinglePanels::error(data.length()) : 0),
      penalty(options.penalty * (total / data.sample.total)),
      next_in_group_(groups.empty() ? iota(size()) : rings_of(pick(groups, pool))),
      max_correlation_(options.max_correlation),
      capacity_(options.memory_bytes / (sizeof(Real) * pool.size() * 11 / 8 + 512)),
      source_(std::move(source)),
      columns_(pool.size()) {
  const double unit = data.target_squares > 0 ? std::ldexp(1.0, -std::ilogb(data.target_squares) / 2) : 1;  // exact
  target_squares = data.target_squares * unit * unit;
  moments = data.moments(pool) * unit * std::sqrt(total / data.sample.total);
}

// One column at a time is bound by the memory's speed; all at once, by the processor's, at half the work.
template <class Real>
void GramColumns<Real>::expect(double columns, Monitor& monitor) const {
  if (size() < 4 * columns && static_cast<std::size_t>(size()) <= capacity_) fetch(iota(size()), monitor);
}

template <class Real>
void GramColumns<Real>::set_mask(int term, GramColumn<Real>& column) const {
  const Real* values = column.values();
  const double limit = max_correlation_ * total;
  // Where single precision cannot tell, the columns themselves decide.
  const auto collinear = [&](int other) {
    if (std::abs(values[other]) > limit + 2 * error) return true;
    const double exact = dots({design.column(pool[term])}, {design.column(pool[other])}, design.length())(0, 0);
    return std::abs(exact) > max_correlation_ * design.sample.total;
  };
  column.mask = Bitset(size());
  const Lanes<Real> suspect = static_cast<Real>(std::max(limit - 2 * error, 0.0));
  for (int first = 0; first < size(); first += kPanel<Real>) {
    std::uint64_t bits = 0;
    for (int j = 0; j < kPanel<Real>; j += Lanes<Real>::kCount) {
      bits |= std::uint64_t{lane_bits(magnitude(load(values + first + j)) > suspect)} << j;
    }
    for (; bits != 0; bits &= bits - 1) {
      const int other = first + lowest_bit(bits);
      if (other != term && collinear(other)) column.mask.set(other);
    }
  }
  for (int other = next_in_group_[term]; other != term; other = next_in_group_[other]) column.mask.set(other);
  column.mask.set(term);
}

template <class Real>
std::vector<ColumnPtr<Real>> GramColumns<Real>::fetch(const Indices& terms, Monitor& monitor) const {
  std::vector<ColumnPtr<Real>> result;
  Indices missing;
  {
    const std::lock_guard lock(mutex_);
    result = pick(columns_, terms);
    for (int term : terms) {
      if (!columns_[term]) missing.push_back(term);
    }
    if (missing.empty()) return result;
  }
  std::sort(missing.begin(), missing.end());
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
  const Index padded = round_up(size(), kPanel<Real>);
  std::vector<std::shared_ptr<GramColumn<Real>>> fresh(missing.size());
  std::vector<Real*> out;
  for (auto& column : fresh) {
    column = std::make_shared<GramColumn<Real>>();
    column->storage = Buffer::of<Real>(padded);
    out.push_back(column->storage.template as<Real>());
    std::fill(out.back() + size(), out.back() + padded, Real{0});
  }
  source_(missing, out.data(), monitor);
  for (int m = 0; m < count(missing); ++m) {
    if (error > 0 && out[m][missing[m]] > 0) out[m][missing[m]] = static_cast<Real>(total);  // known exactly
    set_mask(missing[m], *fresh[m]);
  }

  const std::lock_guard lock(mutex_);
  for (int m = 0; m < count(missing); ++m) {
    if (columns_[missing[m]]) continue;
    columns_[missing[m]] = std::move(fresh[m]);
    arrivals_.push_back(missing[m]);
  }
  for (int t = 0; t < count(terms); ++t) {
    if (!result[t]) result[t] = columns_[terms[t]];
  }
  for (; arrivals_.size() > capacity_; arrivals_.pop_front()) columns_[arrivals_.front()] = nullptr;
  return result;
}

template <class Real>
Mat GramColumns<Real>::block(const Indices& terms, const std::vector<ColumnPtr<Real>>& columns) const {
  Mat result(terms.size(), terms.size());
  if (!terms.empty()) result(terms.size() - 1, terms.size() - 1) = total;
  for (int a = 0; a < count(columns); ++a) {
    const Real* values = columns[a]->values();
    for (int b = a; b < count(terms); ++b) result(a, b) = result(b, a) = values[terms[b]];
  }
  return result;
}

template class GramColumns<double>;
template class GramColumns<float>;

}  // namespace termwise
