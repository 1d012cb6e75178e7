#include "laws/atoms.hpp"

#include "model/rules.hpp"

namespace termwise::laws {

constexpr double kAtomPasses = 34;  // to evaluate and to store one

bool is_admitted(const View& view, const Product& product) {
  if (!view.subject.is_restricted || product.empty()) return true;
  Term term;
  term.product = normalised(product);
  return term.product.empty() || obeys_settings(*view.subject.regression, term);
}

bool AtomTable::keep(Arr values) {
  const double largest = values.abs().maxCoeff();
  if (!(largest > kTiny && largest < 1 / kTiny) || std::isnan(values.sum())) return false;
  values *= 1 / largest;
  std::uint64_t fingerprint = 0;
  for (double telling : {values.abs().mean(), std::abs(values.mean()), std::abs(values[0] + values[1] / kPi)}) {
    fingerprint = scramble(fingerprint + static_cast<std::uint64_t>(telling / kNegligible));
  }
  if (!fingerprints_.insert(fingerprint).second) return false;
  values_.add(values);
  return true;
}

void AtomTable::add(Workspace& space, Product product) {
  space.count_passes(kAtomPasses);
  space.work.add(kNodeWork);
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
    const int family = size();
    const double cost = cost_of(view_, starts[0]) + extra;
    for (Product& shape : starts) {
      space.count_passes(kAtomPasses);
      space.work.add(kNodeWork);
      if (keep(placeholder.evaluate(shape))) atoms_.push_back({std::move(shape), count(inners_) - 1, family, cost});
    }
  }
}

Product AtomTable::product(int index) const {
  const Atom& atom = atoms_[index];
  return atom.inner < 0 ? atom.shape : substituted(atom.shape, inners_[atom.inner]);
}

Eigen::ArrayXXd AtomTable::dots(Workspace& space, const std::vector<Arr>& probes, int squared) const {
  space.work.add(size() * (count(probes) + 2) * (1 + 0.02 * view_.length()));
  return values_.dots(probes, squared);
}

}  // namespace termwise::laws
