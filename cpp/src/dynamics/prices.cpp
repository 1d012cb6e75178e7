#include "dynamics/prices.hpp"

namespace termwise::dynamics {

double form_price(const Library& library, const Model& model) {
  constexpr double kSharedTermShare = 0.5;  // of the price of a term met before: what leaves one state enters another
  // Of having any terms. Of all the solutions of all systems, some follow a short random walk by chance.
  constexpr double kDynamicsPrice = 3;
  Indices seen;
  double price = model.empty() ? 0 : kDynamicsPrice;
  for (const Entry& entry : model) {
    price +=
        library.price(entry.index) * (contains(seen, entry.index) ? kSharedTermShare : 1) + library.sign_price(entry);
    seen.push_back(entry.index);
  }
  return price;
}

std::vector<double> selection_costs(const Library& library, const Model& candidates, double observations) {
  std::vector<double> costs;
  for (const Entry& entry : candidates) {
    const double constants = (1 + count_free_constants(entry.term)) * constant_price(0, observations);
    costs.push_back(2 * (library.price(entry.index) + constants) / observations);
  }
  return costs;
}

double expected_price(const Library& library, const Regression::Proposal& proposal, double variance,
                      double observations) {
  double price = form_price(library, proposal.model);
  for (int i = 0; i < count(proposal.model); ++i) {
    const int constants = 1 + count_free_constants(proposal.model[i].term);
    price += constants * constant_price(proposal.signals[i] / variance, observations);
  }
  return price;
}

}  // namespace termwise::dynamics
