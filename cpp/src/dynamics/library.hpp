// The terms from which rates are built, and what it costs to state each.
#pragma once

#include "dynamics/record.hpp"
#include "expression/tree.hpp"
#include "runtime/monitor.hpp"

namespace termwise::dynamics {

// A term of the library in one state's rate, with its own values for any constants inside it.
struct Entry {
  int state, index;
  double weight = 0;
  Product term;
};

// A system under discovery, sorted by state and then by index.
using Model = std::vector<Entry>;

class Library {
 public:
  // Monomials, and unless the options forbid it the commonest other functions of one variable. Cheapest first.
  Library(const Record& record, const DynamicsOptions& options);

  int size() const { return count(terms_); }
  const Product& operator[](int index) const { return terms_[index]; }
  // Minus the logarithm of the term's prior probability, without the values of its constants.
  double price(int index) const { return prices_[index]; }
  // What the entry costs besides: an amount that stays positive seldom has a loss that goes on when it is used up.
  double sign_price(const Entry& entry) const;
  // Empty for a term that is no monomial.
  std::optional<int> degree(int index) const;
  // Of the terms that are 1 or a plain variable.
  Indices linear_terms() const;

  // Searches with `fit` for the state's smoothed rate, adds the terms found, and returns the equations among them.
  std::vector<Model> extend(int state, bool with_time, Monitor& monitor);
  // Returns the term's index.
  int add(Product term);

 private:
  double price_of(const Product& term) const;

  const Record& record_;
  const DynamicsOptions& options_;
  Indices variables_;  // the states and inputs that vary
  Indices amounts_;    // the states that stay positive, and yet come near zero for their range
  Form terms_;
  std::vector<double> prices_;
  std::vector<std::uint64_t> keys_;  // of the terms without free constants, so that none is added twice
};

// The first state whose rate is to be discovered; those before it have a velocity for a rate.
inline int first_unknown_rate(const Record& record) { return record.states() - record.states() / record.order; }

// The model as a system whose weights are free.
Form rates_of(const Record& record, const Model& model);

// Takes the weights and constants back from that system.
void read_constants(Model& model, const Form& rates);

// The smoothed states, the inputs and the time on these rows, as the rates' columns.
Mat points_at(const Record& record, const Indices& rows);

}  // namespace termwise::dynamics
