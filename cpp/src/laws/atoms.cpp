#include "laws/atoms.hpp"

#include "model/rules.hpp"

namespace termwise::laws {
namespace {

constexpr int kAtomPacks = 2, kPanelAtoms = kAtomPacks * kLanes;
constexpr int kTileProbes = 6;  // as many accumulators as the registers hold
constexpr double kAtomPasses = 34, kAtomWork = 300;

template <int Probes, bool Squared>
void multiply_tile(const double* panel, Index length, const Arr* probes, double* out, Index stride) {
  constexpr int kStrands = Probes == 1 ? 4 : Probes <= 3 ? 2 : 1;  // independent sums hide the latency of each
  Pack total[kStrands][Probes][kAtomPacks] = {};
  const double* columns[Probes];
  for (int c = 0; c < Probes; ++c) columns[c] = probes[c].data();
  for (Index t = 0; t < length; t += kStrands) {
#pragma GCC unroll 4
    for (int s = 0; s < kStrands; ++s, panel += kPanelAtoms) {
      Pack low = load(panel), high = load(panel + kLanes);
      if constexpr (Squared) {
        low *= low;
        high *= high;
      }
#pragma GCC unroll 6
      for (int c = 0; c < Probes; ++c) {
        const Pack value = columns[c][t + s];
        total[s][c][0] += low * value;
        total[s][c][1] += high * value;
      }
    }
  }
  for (int c = 0; c < Probes; ++c) {
    for (int p = 0; p < kAtomPacks; ++p) {
      for (int s = 1; s < kStrands; ++s) total[0][c][p] += total[s][c][p];
      store(out + c * stride + p * kLanes, total[0][c][p]);
    }
  }
}

}  // namespace

bool is_admitted(const View& view, const Product& product) {
  if (!view.subject.is_restricted || product.empty()) return true;
  Term term;
  term.product = normalised(product);
  return term.product.empty() || obeys_settings(view.subject.regression, term);
}

bool AtomTable::keep(Arr values) {
  const double largest = values.abs().maxCoeff();
  if (!(largest > 1e-150 && largest < 1e150) || std::isnan(values.sum())) return false;
  values *= 1 / largest;
  std::uint64_t fingerprint = 0;
  for (double telling : {values.abs().mean(), std::abs(values.mean()), std::abs(values[0] + 0.3 * values[1])}) {
    fingerprint = scramble(fingerprint + static_cast<std::uint64_t>(telling * 1e11));
  }
  if (!fingerprints_.insert(fingerprint).second) return false;
  const int lane = size() % kPanelAtoms;
  if (lane == 0) panels_.push_back(Arr::Zero(values.size() * kPanelAtoms));
  Eigen::Map<Arr, 0, Eigen::InnerStride<kPanelAtoms>>(panels_.back().data() + lane, values.size()) = values;
  return true;
}

void AtomTable::add(Workspace& space, Product product) {
  space.count_passes(kAtomPasses);
  space.work.add(kAtomWork);
  if (!is_admitted(view_, product) || !keep(view_.columns.evaluate(product))) return;
  const double cost = cost_of(view_, product);
  atoms_.push_back({std::move(product), -1, size(), cost});
}

void AtomTable::add(Workspace& space, const Product& inner, const Arr& values, std::vector<Form> shapes) {
  const Columns placeholder({values.data()}, values.size());
  const double extra = cost_of(view_, inner) - cost_of(view_, Product{column_factor(0)});
  inners_.push_back(inner);
  for (Form& starts : shapes) {
    if (starts.empty() || (view_.subject.is_restricted && !is_admitted(view_, substituted(starts[0], inner)))) continue;
    const int kin = size();
    const double cost = cost_of(view_, starts[0]) + extra;
    for (Product& shape : starts) {
      space.count_passes(kAtomPasses);
      space.work.add(kAtomWork);
      if (keep(placeholder.evaluate(shape))) atoms_.push_back({std::move(shape), count(inners_) - 1, kin, cost});
    }
  }
}

Product AtomTable::product(int index) const {
  const Atom& atom = atoms_[index];
  return atom.inner < 0 ? atom.shape : substituted(atom.shape, inners_[atom.inner]);
}

Arr AtomTable::values(int index) const {
  const double* first = panels_[index / kPanelAtoms].data() + index % kPanelAtoms;
  return Eigen::Map<const Arr, 0, Eigen::InnerStride<kPanelAtoms>>(first, view_.length());
}

Eigen::ArrayXXd AtomTable::dots(Workspace& space, const std::vector<Arr>& probes, int squared) const {
  constexpr decltype(&multiply_tile<1, false>) kTiles[] = {multiply_tile<1, false>, multiply_tile<2, false>,
                                                           multiply_tile<3, false>, multiply_tile<4, false>,
                                                           multiply_tile<5, false>, multiply_tile<6, false>};
  const int plain = count(probes) - squared;
  Eigen::ArrayXXd result(count(panels_) * kPanelAtoms, count(probes));
  for (int panel = 0; panel < count(panels_); ++panel) {
    for (int c = 0; c < count(probes);) {
      const int width = c < plain ? std::min(kTileProbes, plain - c) : 1;
      const auto tile = c < plain ? kTiles[width - 1] : multiply_tile<1, true>;
      tile(panels_[panel].data(), view_.length(), &probes[c], &result(panel * kPanelAtoms, c), result.rows());
      c += width;
    }
  }
  space.work.add(size() * (count(probes) + 3) * (0.5 + 0.02 * view_.length()));
  return result;
}

}  // namespace termwise::laws
