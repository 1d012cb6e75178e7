// Each vector lane sorts a column of its own through one bitonic network, so sorting and tie-averaging need no branch
// that depends on the data.
#include "subsets/ranks.hpp"

namespace termwise {
namespace {

// A row of kLanes columns, with what travels with it: its weighted target rank and, if there are two, its weight.
template <int Payloads>
struct Entry {
  Pack value;
  Pack payload[Payloads];
};

template <int P>
inline void order(Entry<P>& low, Entry<P>& high) {
  const auto swap = high.value < low.value;
  const Entry<P> first = low;
  low.value = select(swap, high.value, first.value);
  high.value = select(swap, first.value, high.value);
  for (int i = 0; i < P; ++i) {
    low.payload[i] = select(swap, high.payload[i], first.payload[i]);
    high.payload[i] = select(swap, first.payload[i], high.payload[i]);
  }
}

// Two layers of the network on four entries, with one load and one store of each.
template <bool Mirrored, int P>
inline void order_four(Entry<P>& first, Entry<P>& second, Entry<P>& third, Entry<P>& fourth) {
  Entry<P> a = first, b = second, c = third, d = fourth;
  order(a, Mirrored ? d : c), order(b, Mirrored ? c : d);
  order(a, b), order(c, d);
  first = a, second = b, third = c, fourth = d;
}

// Sorts a bitonic run, or two sorted halves if `Mirrored`. Entries from `end` on are padding, and stay in place.
template <bool Mirrored, int P>
void merge_run(Entry<P>* e, Index size, const Entry<P>* end) {
  const Index q = size / 4;
  for (Index i = 0; i < q; ++i) {
    const Index j = Mirrored ? q - 1 - i : i;
    order_four<Mirrored>(e[i], e[q + i], e[2 * q + j], e[3 * q + j]);
  }
  if (q == 2) {
    for (Index i = 0; i < size; i += 2) order(e[i], e[i + 1]);
  } else if (q == 4) {
    for (Index i = 0; i < size; i += 4) order_four<false>(e[i], e[i + 1], e[i + 2], e[i + 3]);
  } else if (q > 4) {
    for (Index i = 0; i < size && e + i < end; i += q) merge_run<false>(e + i, q, end);
  }
}

template <int P>
void sort_run(Entry<P>* e, Index size, const Entry<P>* end) {
  if (size == 4) {
    order(e[0], e[1]), order(e[2], e[3]);
    return order_four<true>(e[0], e[1], e[2], e[3]);
  }
  sort_run(e, size / 2, end);
  if (e + size / 2 >= end) return;
  sort_run(e + size / 2, size / 2, end);
  merge_run<true>(e, size, end);
}

// Sorts `size` entries and calls visit(entry, its weight, its rank less the mean rank).
template <int P, class Visit>
void visit_ranks(std::vector<Entry<P>>& entries, Index size, double total, const Visit& visit) {
  std::fill(entries.begin() + size, entries.end(), Entry<P>{broadcast(kInfinity), {}});
  sort_run(entries.data(), count(entries), entries.data() + size);
  const auto weight = [&](Index i) { return P == 2 ? entries[i].payload[P - 1] : broadcast(1); };
  std::vector<Pack> below(size);
  Pack passed{};
  for (Index i = 0; i < size; passed += weight(i++)) {
    below[i] = i == 0 ? passed : select(entries[i].value == entries[i - 1].value, below[i - 1], passed);
  }
  Pack through = passed;
  for (Index i = size - 1; i >= 0; passed -= weight(i--)) {
    if (i + 1 < size) through = select(entries[i].value == entries[i + 1].value, through, passed);
    visit(entries[i], weight(i), (below[i] + through - total) * 0.5);
  }
}

template <int P>
std::vector<double> spearman_with(const Matrix& values, const Sample& sample, Monitor& monitor) {
  const Index size = sample.size();
  Index capacity = 4;
  while (capacity < size) capacity *= 2;
  const auto set_payload = [&](Entry<P>& entry, Index i, double first) {
    entry.payload[P - 1] = broadcast(sample.weights[i]);
    entry.payload[0] = broadcast(first);
  };

  Vec target_ranks(size);
  double target_squares = 0;
  {
    std::vector<Entry<P>> entries(capacity);
    for (Index i = 0; i < size; ++i) entries[i].value = broadcast(sample.target[i]), set_payload(entries[i], i, i);
    visit_ranks(entries, size, sample.total, [&](const Entry<P>& entry, Pack weight, Pack rank) {
      target_ranks[static_cast<Index>(entry.payload[0][0])] = weight[0] * rank[0];
      target_squares += weight[0] * rank[0] * rank[0];
    });
  }

  std::vector<double> result(values.columns);
  const Index share = round_up(values.columns / monitor.threads() + 1, kLanes);
  monitor.parallel_for(monitor.threads(), [&](int part) {
    std::vector<Entry<P>> entries(capacity);
    for (Index first = part * share; first < std::min(values.columns, (part + 1) * share); first += kLanes) {
      monitor.check();
      const Index width = std::min<Index>(kLanes, values.columns - first);
      const double* columns[kLanes];
      for (Index lane = 0; lane < kLanes; ++lane) columns[lane] = &values(0, first + std::min(lane, width - 1));
      for (Index i = 0; i < size; ++i) {
        Pack row;
        for (int lane = 0; lane < kLanes; ++lane) row[lane] = columns[lane][sample.rows[i] * values.row_stride];
        entries[i].value = row;
        set_payload(entries[i], i, target_ranks[i]);
      }
      Pack product{}, squares{};
      visit_ranks(entries, size, sample.total, [&](const Entry<P>& entry, Pack weight, Pack rank) {
        product += rank * entry.payload[0];
        squares += rank * rank * weight;
      });
      for (Index lane = 0; lane < width; ++lane) {
        const bool constant = entries[0].value[lane] == entries[size - 1].value[lane] || target_squares == 0;
        result[first + lane] = constant ? 0 : product[lane] / std::sqrt(squares[lane] * target_squares);
      }
    }
  });
  return result;
}

}  // namespace

std::vector<double> spearman(const Matrix& values, const Sample& sample, Monitor& monitor) {
  return sample.weighted ? spearman_with<2>(values, sample, monitor) : spearman_with<1>(values, sample, monitor);
}

}  // namespace termwise
